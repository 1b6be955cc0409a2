//! The summary, and the patch.

use super::parts::{code, fence, folded, line, list, listed, sign};
use crate::report::line::{Line, Listing};
use crate::report::patch::{Diffs, FileDiff};
use crate::report::section::Excerpt;
use crate::report::summary::{Concern, Summary, part, title};
use crate::report::text::{count, number};

/// How many lines and bytes each list gets. With every topic, they come to 42,000 bytes.
const CLAIMS: (usize, usize) = (20, 4_000);
const TOPIC: (usize, usize) = (8, 1_700);
const FILES: (usize, usize) = (30, 6_000);
const RESULTS: (usize, usize) = (10, 2_000);

pub fn summary(Excerpt { recording, scope, .. }: Excerpt, summary: &Summary) -> String {
    let placed = |it: &Line| match it.place.turn.filter(|_| summary.totals.turns > 1) {
        Some(turn) => format!("{} · turn {turn}", line(it)),
        None => line(it),
    };
    let signed = |it: &Line| format!("{} {}", sign(it.tone), placed(it));
    let part = part(recording, scope).map(|part| format!(" ({part})")).unwrap_or_default();
    let mut out = format!("## What {} did{part}\n\n", code(&title(recording)));
    out += &format!("{}.\n\n", summary.totals.in_words());

    if scope.call().is_none() && summary.totals.turns > 0 {
        out += &format!("**Claims**: {}.\n\n", summary.claims_in_words());
    }
    for lines in summary.distinct_claims() {
        out += &listed(&Listing::new(lines, CLAIMS.0), CLAIMS.1, signed);
    }
    let concerns = summary.concerns(TOPIC.0, TOPIC.0);
    if concerns.is_empty() {
        out += "✅ Nothing else needs a look.\n\n";
    }
    for Concern { title, tone, listing, .. } in &concerns {
        out += &format!("{} **{title}** ({})\n\n", sign(*tone), number(listing.count as u64));
        out += &listed(listing, TOPIC.1, placed);
    }
    let mut files = summary.files(FILES.0, FILES.0);
    files.lines.extend(summary.generated().cloned());
    out +=
        &format!("**Files**: {}.\n\n{}", summary.files_in_words(), listed(&files, FILES.1, line));
    if !summary.results.is_empty() {
        let results = Listing::new(summary.results.clone(), RESULTS.0);
        out += &format!(
            "**Last checks, commits and pushes**\n\n{}",
            listed(&results, RESULTS.1, signed)
        );
    }
    out
}

/// Each file's patch that there is `room` for, whole, and the names of the others.
pub fn diffs(diffs: &Diffs, room: usize) -> String {
    let (mut out, mut left_out) = (String::new(), Vec::new());
    for FileDiff { path, amount, lines } in &diffs.files {
        let text = lines.join("\n");
        let entry =
            format!("{0} {amount}\n\n{1}diff\n{text}\n{1}\n\n", code(path), fence(&text, 3));
        match out.len() + entry.len() <= room {
            true => out += &entry,
            false => left_out.push(format!("{} {amount}: left out, to fit a comment", code(path))),
        }
    }
    left_out.extend(
        diffs
            .missing
            .iter()
            .map(|path| format!("{}: the recording has no patch for it", code(path))),
    );
    let body = out + &list(left_out.into_iter(), 10);
    let files = count(diffs.files.len() + diffs.missing.len(), "file");
    folded(&format!("What changed in {files}"), &body)
}
