//! `export --format markdown`: a summary that fits a comment on a pull request.
//!
//! Text from the traced side stands only in code spans and code blocks, where GitHub makes no link,
//! mention or image of it.

use crate::claims::Answer;
use crate::receipt::timeline::CallIx;
use crate::receipt::{Failure, Recording};
use crate::report::changes;
use crate::report::findings::{self, Claim, Findings, Line};
use crate::report::noise;
use crate::report::patch::{Diffs, FileDiff};
use crate::report::section::Section;
use crate::report::text::{self, clip, count, number, one_line, safe};

/// GitHub takes 65,536 characters. This many bytes leave room for a bot's own words.
const LIMIT: usize = 60_000;
/// For each list at the top.
const LIST: usize = 5_000;
/// For `--diffs`.
const DIFFS: usize = 30_000;

/// How much is told of each turn. The first that fits is used.
struct Detail {
    lines: usize,
    calls: usize,
    words: usize,
    /// How the summary owns up to it.
    left_out: &'static str,
}

const DETAILS: [Detail; 3] = [
    Detail { lines: 12, calls: 50, words: 2_000, left_out: "" },
    Detail { lines: 3, calls: 0, words: 0, left_out: "the calls and the agent's words" },
    Detail { lines: 0, calls: 0, words: 0, left_out: "each turn's changes, calls and words" },
];

pub struct Summary<'a> {
    findings: Findings<'a>,
    /// The turns at each level of detail. One that has outgrown the limit takes no more.
    drafts: [Vec<String>; DETAILS.len()],
    sections: usize,
}

impl<'a> Summary<'a> {
    pub fn new(findings: Findings<'a>) -> Summary<'a> {
        Summary { findings, drafts: Default::default(), sections: 0 }
    }

    pub fn add(&mut self, section: &Section) {
        self.findings.add(section);
        self.sections += 1;
        for (draft, detail) in self.drafts.iter_mut().zip(&DETAILS) {
            if size(draft) <= LIMIT {
                draft.push(turn(section, &self.findings, detail));
            }
        }
    }

    pub fn finish(mut self) -> String {
        let (head, excerpt) = (head(&self.findings), self.findings.excerpt);
        let diffs = self.findings.diffs.as_ref().map(diffs).unwrap_or_default();
        let room = LIMIT.saturating_sub(head.len() + diffs.len() + 1_000);
        let level = self.drafts.iter().position(|draft| size(draft) <= room);
        let level = level.unwrap_or(DETAILS.len() - 1);
        let draft = &mut self.drafts[level];
        while size(draft) > room {
            draft.pop();
        }
        let mut left_out = vec![
            "temporary files, routine failures, and the upkeep of git and the agent".to_owned(),
        ];
        left_out
            .extend((level > 0).then(|| format!("to fit a comment, {}", DETAILS[level].left_out)));
        if draft.len() < self.sections {
            left_out.push(format!("all that follows the first {}", count(draft.len(), "turn")));
        }
        let digest = excerpt.digest.map(|digest| format!(", digest `{digest}`"));
        format!(
            "{head}{}{diffs}---\n\nLeft out: {}. `turntrace export --format html` has everything.\n\n\
             <sub>Recording {}, {}{}.</sub>\n",
            draft.concat(),
            left_out.join("; "),
            code(&safe(&excerpt.recording.header.id)),
            if excerpt.is_complete() { "complete" } else { "**not complete**" },
            digest.unwrap_or_default(),
        )
    }
}

fn size(draft: &[String]) -> usize {
    draft.iter().map(String::len).sum()
}

fn head(findings: &Findings) -> String {
    let part = findings.part().map(|part| format!(" ({part})")).unwrap_or_default();
    let mut out =
        format!("## What {} did{part}\n\n{}. ", code(&findings.title()), findings.totals());
    let [confirmed, contradicted, unknown] =
        [Answer::Confirmed, Answer::Contradicted, Answer::Unknown]
            .map(|answer| findings.answered(answer).count());
    if !findings.claims.is_empty() {
        out += &format!(
            "Claims: {confirmed} confirmed, {contradicted} contradicted, {unknown} unknown. "
        );
    }
    if findings.wordless() > 0 {
        out += &format!("No words were checked for {}.", count(findings.wordless(), "turn"));
    }
    out = format!("{}\n\n", out.trim_end());

    let placed = |it: &Line| {
        let place = it.turn.map_or("Outside every turn".into(), |turn| format!("Turn {turn}"));
        format!("{place}: {}", line(it))
    };
    let refuted = findings.answered(Answer::Contradicted);
    let lists: [(_, Vec<_>); 5] = [
        (
            "❌ Discarded work that git had no copy of",
            findings.discarded.iter().map(placed).collect(),
        ),
        (
            "❌ Contradicted claims",
            refuted.map(|it| format!("Turn {}: {}", it.turn, claim(it))).collect(),
        ),
        ("⚠️ Unclaimed deletes", findings.deletes.iter().map(placed).collect()),
        ("⚠️ Changes outside the project", findings.outside.iter().map(placed).collect()),
        ("⚠️ Gaps in the recording", findings.gaps()),
    ];
    if lists.iter().all(|(_, items)| items.is_empty()) {
        out += "✅ No contradicted claims, unclaimed deletes, changes outside the project or lost events.\n\n";
    }
    for (title, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        let mut bytes = 0;
        let fits = |item: &&String| {
            bytes += item.len() + 3;
            bytes <= LIST
        };
        let most = items.iter().take(20).take_while(fits).count();
        out += &format!("**{title}**\n\n{}", list(items.iter().cloned(), most));
    }
    out
}

fn turn(section: &Section, findings: &Findings, detail: &Detail) -> String {
    let recording = section.excerpt.recording;
    let net = section.net().into_iter().flat_map(|work| &work.changes);
    let news: Vec<_> = net.filter(|change| changes::is_news(recording, change)).collect();
    let failed: Vec<_> =
        section.works().flat_map(|(_, it)| noise::notable(recording, it)).collect();
    let calls: Vec<_> = section.works().filter_map(|(call, _)| call).collect();
    let about = section
        .turn
        .map(|turn| (recording.timeline.label(turn), &recording.timeline.turns[turn.0]));
    let mut title = match about {
        None if news.is_empty() && failed.is_empty() => return String::new(),
        None => "Outside every turn".to_owned(),
        Some((number, _)) => format!("Turn {number}"),
    };
    if let Some(prompt) = about.and_then(|(_, turn)| turn.prompt.as_ref()) {
        title += &format!(": {}", code(&clip(&one_line(prompt.as_bytes()), 100)));
    }
    let doubt = if section.is_complete(None) { "" } else { " **Events are missing.**" };
    let totals = format!("{}, {}.{doubt}", count(calls.len(), "call"), count(news.len(), "change"));
    if detail.lines == 0 {
        return format!("{title} {totals}\n\n");
    }

    let mut out = format!("### {title}\n\n{totals}\n\n");
    let lines = findings::lines(recording, section.turn, news.into_iter(), detail.lines);
    let changes =
        lines.iter().map(|it| line(it) + if it.outside { ", outside the project" } else { "" });
    let items: Vec<_> = changes.chain(failed.iter().map(|it| failure(recording, it))).collect();
    out += &list(items.into_iter(), lines.len() + detail.lines);
    if detail.calls > 0 && !calls.is_empty() {
        let items = calls.iter().map(|&it| call(recording, it));
        out += &folded(&count(calls.len(), "call"), &list(items, detail.calls));
    }
    if let Some((number, turn)) = about.filter(|_| detail.words > 0)
        && let Some(said) = &turn.said
    {
        let claims = findings.claims.iter().filter(|it| it.turn == number);
        let verdicts: Vec<_> =
            claims.map(|it| format!("{} {}", mark(it.answer), claim(it))).collect();
        let body = block(said, detail.words) + &list(verdicts.into_iter(), detail.calls);
        out += &folded("What the agent said", &body);
    }
    out
}

/// Each file's patch that there is room for, whole, and the names of the others.
fn diffs(diffs: &Diffs) -> String {
    let (mut out, mut left_out) = (String::new(), Vec::new());
    for FileDiff { path, amount, lines } in &diffs.files {
        let text = lines.join("\n");
        let entry =
            format!("{0} {amount}\n\n{1}diff\n{text}\n{1}\n\n", code(path), fence(&text, 3));
        match out.len() + entry.len() <= DIFFS {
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

fn line(line: &Line) -> String {
    let from = line.from.as_ref().map(|from| code(from) + " → ").unwrap_or_default();
    let amount = number(line.changes as u64);
    let subject = match (&line.path, line.changes) {
        (Some(path), 1) => from + &code(path),
        (Some(path), _) => format!("{} ({amount} paths)", code(path)),
        (None, _) => format!("{amount} more paths"),
    };
    let same = if line.same { " (same as before)" } else { "" };
    format!("{} {subject}{same}{}", line.effect, if line.certain { "" } else { " (uncertain)" })
}

fn claim(claim: &Claim) -> String {
    let text =
        format!("the agent said that it {} {}. {}", claim.deed, code(&claim.subject), claim.why);
    text.trim_end().into()
}

fn mark(answer: Answer) -> &'static str {
    match answer {
        Answer::Confirmed => "✅ Confirmed:",
        Answer::Contradicted => "❌ Contradicted:",
        Answer::Unknown => "❔ Unknown:",
    }
}

fn failure(recording: &Recording, failure: &Failure) -> String {
    let name = code(&text::name(recording, &failure.name));
    format!("**failed** to {} {name}: {}", failure.op, failure.errno.meaning())
}

fn call(recording: &Recording, call: CallIx) -> String {
    let call = &recording.timeline.calls[call.0];
    let words = [call.tool.as_ref(), call.command.as_ref().or(Some(&call.id))];
    let words = words.into_iter().flatten().map(|it| code(&clip(&one_line(it.as_bytes()), 120)));
    let exit = call.exit.map(|exit| exit.code()).filter(|&code| code != 0);
    words.chain(exit.map(|code| format!("**exit {code}**"))).collect::<Vec<_>>().join(" ")
}

fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().checked_sub(most).filter(|&more| more > 0);
    let more = more.map(|more| format!("… and {} more", number(more as u64)));
    let text: String = items.take(most).chain(more).map(|item| format!("- {item}\n")).collect();
    if text.is_empty() { text } else { text + "\n" }
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{body}</details>\n\n")
}

/// A run of backticks that `text` does not hold.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Safe text as a code span.
fn code(text: &str) -> String {
    // Counted in characters, since marks that combine have no width.
    let text = cut(text, 200);
    let fence = fence(&text, 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn block(text: &str, most: usize) -> String {
    let text = cut(text, most).lines().map(safe).collect::<Vec<_>>().join("\n");
    format!("{0}text\n{text}\n{0}\n\n", fence(&text, 3))
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_stays_code(text in "(`{1,4}|~~~|<b>|\\[a\\]\\(b\\)|[a*_|#@\\\\ \n\r-]){0,12}") {
            let document = list([code(&one_line(text.as_bytes()))].into_iter(), 1) + &block(&text, 99);
            let mut in_block = false;
            for event in Parser::new_ext(&document, Options::all()) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => in_block = true,
                    Event::End(TagEnd::CodeBlock) => in_block = false,
                    Event::Text(_) if in_block => {}
                    Event::Start(Tag::List(_) | Tag::Item) | Event::End(_) | Event::Code(_) => {}
                    other => prop_assert!(false, "{other:?} in {document:?}"),
                }
            }
        }
    }
}
