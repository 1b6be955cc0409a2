//! A message's verdicts and what it left out: in full for `check`, and in brief for `show`.

use super::outcomes::outcomes;
use super::summary::remark;
use super::verdicts::verdicts;
use super::work::Lines;
use super::{BOLD, DIM, GREEN, Layout, Line, MARGIN, PLAIN, YELLOW, style};
use crate::claims::message::Review;
use crate::facts::FileType;
use crate::receipt::{Change, Effect, Scope};
use crate::report::answers::{Answers, Words};
use crate::report::deeds::Tone;
use crate::report::git::InGit;
use crate::report::text::{self, clip, count, one_line};
use crate::report::view::View;
use crate::report::wording::claims;

/// How many of the sentences that were not checked `check` quotes.
const UNCHECKED: usize = 8;
const CUT: &str = "Only the start of these words was stored. The rest is not checked.";

/// Recorded words stand each under their turn.
pub fn answers(answers: &Answers, in_git: &InGit, layout: &Layout) -> String {
    let Answers { recording, scope, words, reviews, .. } = answers;
    let flagged = verdicts(recording, *scope, &answers.verdicts, layout)
        + &outcomes(recording, &answers.outcomes, layout);
    if answers.is_silent() {
        return flagged
            + "The agent's words were not recorded here. Pass them with --text FILE, \
            or record them with `turntrace mark say`.\n";
    }
    let (headed, mut out) = (*words == Some(Words::Recorded), String::new());
    for review in reviews {
        if let (Scope::Turn(turn), true) = (review.scope, headed) {
            out += if out.is_empty() { "" } else { "\n" };
            let said = recording.timeline.turns[turn.0].said.as_deref().unwrap_or_default();
            let said = clip(&one_line(said.as_bytes()), layout.columns() - 16);
            let line =
                Line::default().add(BOLD, format!("turn {}", recording.timeline.label(turn)));
            line.note(DIM, format!("\"{said}\"")).end(&mut out);
        }
        out += &verdicts(recording, review.scope, &review.verdicts, layout);
        out += &outcomes(recording, &review.outcomes, layout);
        let (minor, major) = in_git.part(recording, &review.unclaimed);
        if !review.unclaimed.is_empty() {
            let line = Line::default()
                .add(if major.is_empty() { DIM } else { YELLOW.bold() }, "unclaimed");
            let folded =
                format!("{} to ignored or generated files (--json)", count(minor.len(), "change"));
            if major.is_empty() {
                line.pad(MARGIN).add(DIM, folded).end(&mut out);
            } else {
                let text = format!("the words leave out {}", count(major.len(), "change"));
                line.pad(MARGIN).add(PLAIN, text).end(&mut out);
                Lines {
                    recording,
                    in_git,
                    counts: &Default::default(),
                    all: false,
                    indent: MARGIN,
                    out: &mut out,
                }
                .changes(&major);
                if !minor.is_empty() {
                    Line::at(MARGIN).add(DIM, format!("and {folded}")).end(&mut out);
                }
            }
        }
        unchecked(review, 0, layout.columns(), UNCHECKED, &mut out);
        if review.cut {
            Line::default().add(YELLOW, CUT).end(&mut out);
        }
    }
    flagged + &out
}

/// How many claims there were, and the first few of the sentences that gave none.
fn unchecked(review: &Review, indent: usize, columns: usize, most: usize, out: &mut String) {
    let (claims, rest) = (review.verdicts.len() + review.outcomes.len(), &review.unchecked);
    let checked = match claims {
        0 => "These words make no claim that can be checked.".into(),
        _ => format!("{} checked.", count(claims, "claim")),
    };
    if rest.is_empty() {
        return Line::at(indent).add(DIM, checked).end(out);
    }
    let text = format!("{checked} Not checked: {}", count(rest.len(), "sentence"));
    Line::at(indent).add(DIM, text + if most == 0 { " (--all)." } else { "." }).end(out);
    for sentence in rest.iter().take(most) {
        let room = columns.saturating_sub(indent + 4);
        Line::at(indent + 2)
            .add(DIM, format!("\"{}\"", clip(&one_line(sentence.as_bytes()), room)))
            .end(out);
    }
    if most > 0 && rest.len() > most {
        Line::at(indent + 2)
            .add(DIM, format!("… and {} more (--json)", rest.len() - most))
            .end(out);
    }
}

/// The lines under a turn's words. The changes themselves stand above them.
pub(super) fn under_turn(view: View, review: &Review, layout: &Layout, out: &mut String) {
    const CONFIRMED: usize = 4;
    const NAMED: usize = 3;
    let recording = view.recording;
    let mut lines = claims(recording, review);
    let confirmed = lines.iter().filter(|line| line.tone == Tone::Good).count();
    if confirmed > CONFIRMED && !view.all {
        lines.retain(|line| line.tone != Tone::Good);
        let line = Line::at(4).add(GREEN, "confirmed").pad(4 + MARGIN);
        line.add(PLAIN, count(confirmed, "claim")).end(out);
    }
    for line in &lines {
        let why = Some(remark(line)).filter(|it| !it.is_empty()).map(|it| format!("({it})"));
        let start = Line::at(4).add(style(line.tone), line.label).pad(4 + MARGIN);
        start.add(PLAIN, layout.phrase(&line.text)).note(DIM, why.unwrap_or_default()).end(out);
    }
    let mut major = view.unclaimed(review);
    if major.iter().any(|it| it.kind != FileType::Dir) {
        major.retain(|it| it.kind != FileType::Dir || it.effect != Effect::Deleted);
    }
    major.sort_by_key(|change| change.effect);
    if !major.is_empty() {
        let name = |it: &&Change| {
            format!(
                "{} {}",
                it.effect.name(),
                text::name(recording, it.from.as_ref().unwrap_or(&it.name))
            )
        };
        let mut list = major.iter().take(NAMED).map(name).collect::<Vec<_>>().join(", ");
        if major.len() > NAMED {
            list += &format!(" and {} more", text::number((major.len() - NAMED) as u64));
        }
        Line::at(4).add(YELLOW.bold(), "unclaimed").pad(4 + MARGIN).add(PLAIN, list).end(out);
    }
    if !review.unchecked.is_empty() {
        let most = if view.all { usize::MAX } else { 0 };
        unchecked(review, 4, usize::MAX, most, out);
    }
    if review.cut {
        Line::at(4).add(YELLOW, CUT).end(out);
    }
}
