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
        for (lines, room) in [(&summary.contradicted, CONTRADICTED), (&summary.unknown, UNKNOWN)] {
            self.listing(&Listing::new(lines.clone(), self.room(room)), None);
        }
    }

    pub fn concerns(&mut self) {
        let concerns = self.summary.concerns(self.room(TOPIC), self.room(TOPIC));
        self.heading("needs a look", if concerns.is_empty() { "nothing" } else { "" });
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
    let claim = |it: &line::Line| match remark(it) {
        why if why.is_empty() => layout.phrase(&it.text),
        why => format!("{} ({why})", layout.phrase(&it.text)),
    };
    let concerns = summary.concerns(TOPIC, TOPIC);
    // Each false claim has a line of its own, as far as the other kinds leave room.
    let others = concerns.len() + usize::from(!summary.unknown.is_empty());
    let alone = ENDING.saturating_sub(others).max(2).min(summary.contradicted.len());
    let (alone, rest) = summary.contradicted.split_at(alone.saturating_sub(1));
    let claims = alone.chunks(1).chain([rest, &summary.unknown]).filter_map(|lines| {
        let items: Vec<_> = match lines {
            [only] => vec![(claim(only), 1)],
            _ => lines.iter().map(|it| (layout.phrase(&it.text), 1)).collect(),
        };
        Some((lines.first()?.label, lines.len(), items))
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
    for (label, count, items) in kinds {
        // A false claim is worth a second row on the screen.
        let room = if label == "contradicted" { 2 * columns } else { columns };
        lines.push(format!("{label:MARGIN$}{}", joined(items, count, room)));
    }
    let also = also
        .into_iter()
        .map(|(label, count, items)| format!("{label}: {}", joined(items, count, 24)));
    let also = also.collect::<Vec<_>>().join(". ");
    lines.extend((!also.is_empty()).then(|| format!("{:MARGIN$}{also}", "also")));
    lines
}

/// The items that fit in about `room` columns, each with how many it stands for, out of `count`.
fn joined(items: Vec<(String, usize)>, mut count: usize, room: usize) -> String {
    let mut text = String::new();
    for (item, many) in items {
        if !text.is_empty() && text.width() + item.width() + "; and 9 more".len() > room {
            break;
        }
        text += if text.is_empty() { "" } else { "; " };
        text += &clip(&item, 2 * room);
        count -= many;
    }
    if count > 0 { format!("{text}, and {} more", number(count as u64)) } else { text }
}
