//! The summary: at the top of `show`, and in a few lines at the end of `run`.

use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, GREEN, Layout, Line, MARGIN, PLAIN, RED, REMARKS, signed, style};
use crate::report::line::{self, Listing, Piece};
use crate::report::summary::{Concern, Summary, Topic};
use crate::report::text::{clip, number};

/// How many lines each list gets.
const CONTRADICTED: usize = 10;
const UNKNOWN: usize = 3;
const TOPIC: usize = 5;
const FILES: usize = 12;
/// For the findings at the end of `run`. With the totals, the command and the digest, that is ten.
const ENDING: usize = 7;

pub(super) struct Top<'a> {
    pub summary: &'a Summary,
    pub layout: &'a Layout,
    pub all: bool,
    pub out: &'a mut String,
}

impl Top<'_> {
    pub fn claims(&mut self) {
        let summary = self.summary;
        self.heading("claims", &summary.claims_in_words());
        let claims = match self.all {
            true => [summary.contradicted.clone(), summary.unknown.clone()],
            false => summary.distinct_claims(),
        };
        for (lines, room) in claims.into_iter().zip([CONTRADICTED, UNKNOWN]) {
            self.listing(&Listing::new(lines, self.room(room)), None);
        }
    }

    pub fn concerns(&mut self) {
        let concerns = self.summary.concerns(self.room(TOPIC), self.room(TOPIC));
        let nothing = if self.summary.contradicted.is_empty() { "nothing" } else { "nothing else" };
        self.heading("needs a look", if concerns.is_empty() { nothing } else { "" });
        concerns.iter().for_each(|concern| self.listing(&concern.listing, Some(concern)));
    }

    pub fn files(&mut self) {
        let summary = self.summary;
        self.heading("files", &summary.files_in_words());
        self.listing(&summary.files(self.room(FILES), self.room(FILES)), None);
        summary.generated().into_iter().for_each(|line| self.line(line, None));
    }

    fn room(&self, lines: usize) -> usize {
        if self.all { usize::MAX } else { lines }
    }

    fn heading(&mut self, title: &str, words: &str) {
        Line::default().add(BOLD, title).pad(2 + MARGIN).add(PLAIN, words).end(self.out);
    }

    fn listing(&mut self, listing: &Listing, concern: Option<&Concern>) {
        listing.lines.iter().for_each(|line| self.line(line, concern));
        if listing.more > 0 {
            let more = format!("… and {} more (--all)", number(listing.more as u64));
            Line::at(2 + MARGIN).add(DIM, more).end(self.out);
        }
    }

    fn line(&mut self, line: &line::Line, concern: Option<&Concern>) {
        let (label, tone, text) = match concern {
            Some(it) => (it.topic.names().0, it.tone, told(line, self.layout)),
            None => (line.label, line.tone, self.layout.phrase(&line.text)),
        };
        let (added, removed) = signed(line.lines.unwrap_or_default());
        let mut shown = Line::at(2).add(style(tone), label).pad(2 + MARGIN).add(PLAIN, text);
        shown = shown.note(GREEN, added).note(RED, removed);
        let turn = line.place.turn.filter(|_| self.summary.totals.turns > 1);
        let turn = turn.map(|turn| format!("turn {turn}"));
        let call = line.place.call.as_ref().map(|call| format!("call {call}"));
        let (remark, columns) = (remark(line), self.layout.columns());
        let short = turn.clone().unwrap_or_default();
        let is_beside = shown.width + remark.width() + short.width() + 6 <= columns;
        if is_beside && !remark.is_empty() {
            shown = shown.note(DIM, format!("({remark})"));
        }
        let long = turn.into_iter().chain(call).collect::<Vec<_>>().join(", ");
        let fits = self.all || shown.width.max(REMARKS) + 2 + long.width() <= columns;
        shown.pad(REMARKS).note(DIM, if fits { long } else { short }).end(self.out);
        if !is_beside && !remark.is_empty() {
            Line::at(2 + MARGIN).add(DIM, remark).end(self.out);
        }
    }
}

/// The first remark, and the others that are our own and so short.
pub(super) fn remark(line: &line::Line) -> String {
    let (own, first) = (|it: &&Piece| matches!(it, Piece::Words(_)), line.remarks.first());
    let kept = first.into_iter().chain(line.remarks.iter().skip(1).filter(own));
    kept.map(Piece::text).collect::<Vec<_>>().join("; ")
}

/// A line whose label is not in the margin.
fn told(line: &line::Line, layout: &Layout) -> String {
    format!("{} {}", line.label, layout.phrase(&line.text)).trim_start().into()
}

/// The totals, and then what was false and what needs a look. It has no colours.
pub fn ending(summary: &Summary, layout: &Layout) -> Vec<String> {
    let columns = layout.columns().saturating_sub("turntrace: ".len() + MARGIN).max(60);
    let claim = |it: &line::Line| {
        let why = Some(remark(it)).filter(|it| !it.is_empty()).map(|why| format!(" ({why})"));
        let turn = it.place.turn.filter(|_| summary.totals.turns > 1);
        let turn = turn.map(|turn| format!(", turn {turn}"));
        [layout.phrase(&it.text)].into_iter().chain(why).chain(turn).collect::<String>()
    };
    let [contradicted, unknown] = summary.distinct_claims();
    let concerns = summary.concerns(TOPIC, TOPIC);
    // Each false claim has a line of its own, as far as the other kinds leave room.
    let others = concerns.len() + usize::from(!unknown.is_empty());
    let alone = ENDING.saturating_sub(others).max(2).min(contradicted.len());
    let (alone, rest) = contradicted.split_at(alone.saturating_sub(1));
    let claims = alone.chunks(1).chain([rest, &unknown]).filter_map(|lines| {
        let items: Vec<_> = match lines {
            [only] => vec![(claim(only), only.count)],
            _ => lines.iter().map(|it| (layout.phrase(&it.text), it.count)).collect(),
        };
        Some((lines.first()?.label, lines.iter().map(|it| it.count).sum(), items))
    });
    let topics = concerns.iter().flat_map(|Concern { topic, listing, .. }| {
        let items = listing.lines.iter().map(|it| (told(it, layout), it.count));
        match topic {
            // Each gap has a remedy of its own.
            Topic::Missing => items.map(|it| (topic.names().0, it.1, vec![it])).collect(),
            _ => vec![(topic.names().0, listing.count, items.collect())],
        }
    });
    let mut kinds: Vec<_> = claims.chain(topics).collect();
    let also = kinds.split_off(if kinds.len() > ENDING { ENDING - 1 } else { kinds.len() });
    let claims = (summary.totals.wordless < summary.totals.turns)
        .then(|| format!(" Claims: {}.", summary.claims_in_words()));
    let mut lines = vec![format!("{}.{}", summary.totals.in_words(), claims.unwrap_or_default())];
    let mut spare = ENDING - kinds.len() - usize::from(!also.is_empty());
    for (label, mut count, mut items) in kinds {
        // A false claim is worth a second row on the screen.
        let room = if label == "contradicted" { 2 * columns } else { columns };
        let fit = fitting(&items, room);
        if fit < items.len() && spare > 0 {
            let first: Vec<_> = items.drain(..fit).collect();
            let shown = first.iter().map(|it| it.1).sum();
            lines.push(format!("{label:MARGIN$}{}", joined(first, shown, room)));
            (count, spare) = (count - shown, spare - 1);
        }
        lines.push(format!("{label:MARGIN$}{}", joined(items, count, room)));
    }
    let also = also
        .into_iter()
        .map(|(label, count, items)| format!("{label}: {}", joined(items, count, 24)));
    let also = also.collect::<Vec<_>>().join(". ");
    lines.extend((!also.is_empty()).then(|| format!("{:MARGIN$}{also}", "also")));
    lines
}

/// How many of the items fit in about `room` columns. The first always does.
fn fitting(items: &[(String, usize)], room: usize) -> usize {
    let mut width = 0;
    let fits = |(item, _): &&(String, usize)| {
        let fits = width == 0 || width + item.width() + "; and 9 more".len() <= room;
        width += item.width() + if width == 0 { 0 } else { "; ".len() };
        fits
    };
    items.iter().take_while(fits).count()
}

/// Those, each with how many it stands for, out of `count`.
fn joined(mut items: Vec<(String, usize)>, count: usize, room: usize) -> String {
    items.truncate(fitting(&items, room));
    let text = items.iter().map(|it| clip(&it.0, 2 * room)).collect::<Vec<_>>().join("; ");
    match count - items.iter().map(|it| it.1).sum::<usize>() {
        0 => text,
        more => format!("{text}, and {} more", number(more as u64)),
    }
}
