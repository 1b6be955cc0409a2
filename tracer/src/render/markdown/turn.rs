//! One turn, at one of several levels of detail.

use super::parts::{block, code, folded, line, list, listed, sign};
use crate::receipt::checks::Doer;
use crate::receipt::timeline::CallIx;
use crate::receipt::{Failure, Recording};
use crate::report::deeds::deeds;
use crate::report::folding::{Class, generated_line};
use crate::report::line::{Line, Place};
use crate::report::noise;
use crate::report::section::Section;
use crate::report::summary::{Entry, listing, without_folders};
use crate::report::text::{self, clip, count, one_line};
use crate::report::view::{Annotations, review_of};
use crate::report::wording::claims;

/// How much is told of each turn.
pub struct Detail {
    lines: usize,
    calls: usize,
    words: usize,
    /// How the document owns up to it.
    pub left_out: &'static str,
}

/// The first that fits is used.
pub const DETAILS: [Detail; 3] = [
    Detail { lines: 12, calls: 50, words: 2_000, left_out: "" },
    Detail { lines: 3, calls: 0, words: 0, left_out: "the calls and the agent's words" },
    Detail { lines: 0, calls: 0, words: 0, left_out: "each turn's changes, calls and words" },
];

pub fn turn(section: &Section, annotations: &Annotations, detail: &Detail) -> String {
    let recording = section.excerpt.recording;
    let of_class = |wanted: fn(Class) -> bool| -> Vec<_> {
        let net = section.net().into_iter().flat_map(|work| &work.changes);
        net.filter(|change| wanted(annotations.folding.class(recording, change))).collect()
    };
    let (mut news, generated) = (of_class(Class::is_news), of_class(|it| it == Class::Generated));
    let failed: Vec<_> =
        section.works().flat_map(|(_, it)| noise::notable(recording, it)).collect();
    let calls: Vec<_> = section.works().filter_map(|(call, _)| call).collect();
    let doers =
        section.works().map(|(call, _)| call.map_or(Doer::NoCall(section.turn), Doer::Call));
    let results = doers.flat_map(|it| deeds(recording, it)).filter(|it| !it.is_routine());
    let results: Vec<_> = results.map(|it| Line::of(it, Place::default())).collect();
    let about = section.turn.map(|turn| &recording.timeline.turns[turn.0]);
    let mut title = match section.turn {
        None if news.is_empty() && failed.is_empty() && results.is_empty() => return String::new(),
        None => "Outside every turn".to_owned(),
        Some(turn) => format!("Turn {}", recording.timeline.label(turn)),
    };
    if let Some(prompt) = about.and_then(|turn| turn.prompt.as_ref()) {
        title += &format!(": {}", code(&clip(&one_line(prompt.as_bytes()), 100)));
    }
    let doubt = if section.is_complete(None) { "" } else { " **Events are missing.**" };
    let totals = format!("{}, {}.{doubt}", count(calls.len(), "call"), count(news.len(), "change"));
    if detail.lines == 0 {
        return format!("{title} {totals}\n\n");
    }

    let mut out = format!("### {title}\n\n{totals}\n\n");
    let signed = |it: &Line| format!("{} {}", sign(it.tone), line(it));
    // The last ones count.
    let earlier = results.len().saturating_sub(detail.lines);
    let skipped = (earlier > 0).then(|| format!("… {} before these", count(earlier, "result")));
    let told: Vec<_> = skipped.into_iter().chain(results[earlier..].iter().map(signed)).collect();
    out += &list(told.into_iter(), usize::MAX);
    without_folders(recording, &mut news);
    let entries: Vec<_> = news.iter().map(|change| Entry::new(recording, change)).collect();
    let mut files = listing(&entries, detail.lines, detail.lines);
    files.lines.extend(generated_line(recording, &generated));
    out += &listed(&files, usize::MAX, line);
    out += &list(failed.iter().map(|it| failure(recording, it)), detail.lines);
    if detail.calls > 0 && !calls.is_empty() {
        let items = calls.iter().map(|&it| call(recording, it));
        out += &folded(&count(calls.len(), "call"), &list(items, detail.calls));
    }
    if let Some(said) = about.and_then(|turn| turn.said.as_ref()).filter(|_| detail.words > 0) {
        let mut body = block(said, detail.words);
        if let Some(review) = section.turn.and_then(|it| review_of(&annotations.reviews, it)) {
            let skipped =
                |it: &String| format!("➖ Not checked: {}", code(&one_line(it.as_bytes())));
            body += &list(claims(recording, review).iter().map(signed), detail.calls);
            body += &list(review.unchecked.iter().map(skipped), detail.lines);
        }
        out += &folded("What the agent said", &body);
    }
    out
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
    let end =
        exit.map(|code| format!("**exit {code}**")).or(call.denied.then(|| "**denied**".into()));
    words.chain(end).collect::<Vec<_>>().join(" ")
}
