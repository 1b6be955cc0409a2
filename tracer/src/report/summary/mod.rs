//! The answer that every view leads with: what was false, what needs a look, and what changed.

mod concerns;
mod entry;
mod files;
mod gathered;
#[cfg(test)]
pub mod tests;
mod topic;

use std::collections::BTreeMap;

use serde::Serialize;

pub use self::entry::{Entry, listing, without_folders};
use self::files::Files;
pub use self::gathered::Gathered;
pub use self::topic::Topic;
use super::deeds::Tone;
use super::line::{Line, Listing, Piece};
use super::noise::Tally;
use super::text::{self, count, number, safe};
use super::view::{Annotations, View};
use super::wording::claims;
use crate::receipt::timeline::Missing;
use crate::receipt::{Recording, Scope};

const UNSEARCHED: &str = "very many changes (only `show` searches them)";

pub struct Summary {
    /// The claims that are contradicted, and those that are unknown.
    pub contradicted: Vec<Line>,
    pub unknown: Vec<Line>,
    pub totals: Totals,
    pub tally: Tally,
    /// The last check of each kind, and the commits and pushes.
    pub results: Vec<Line>,
    files: Files,
    others: BTreeMap<Topic, Vec<Line>>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub turns: usize,
    pub calls: usize,
    /// `None` where there were too many to count.
    pub changes: Option<usize>,
    pub confirmed: usize,
    /// The sentences that gave no claim.
    pub unchecked: usize,
    /// The turns that have no words to read claims from.
    pub wordless: usize,
    #[serde(skip)]
    pub missing: Missing,
}

/// What there is to look at under one topic.
#[derive(Serialize)]
pub struct Concern {
    pub topic: Topic,
    pub title: &'static str,
    pub tone: Tone,
    #[serde(flatten)]
    pub listing: Listing,
}

impl Summary {
    /// The view has the scope's [`Part::Lasting`](crate::receipt::Part::Lasting), and all of its reviews.
    pub fn new(view: View, gathered: Gathered) -> Summary {
        let View { recording, scope, annotations: Annotations { reviews, .. }, .. } = view;
        let (timeline, turns) = (&recording.timeline, scope.turns(&recording.timeline));
        let mut lines: Vec<_> = reviews.iter().flat_map(|it| claims(recording, it)).collect();
        let mut answered = |tone| lines.extract_if(.., |it| it.tone == tone).collect();
        let (contradicted, unknown) = (answered(Tone::Bad), answered(Tone::Warn));
        let whole = reviews.iter().filter(|review| !review.cut).count();
        let totals = Totals {
            turns: turns.len(),
            calls: turns.iter().map(|&turn| scope.calls(timeline, turn).count()).sum(),
            changes: gathered.changed.is_some().then_some(gathered.tally.changes),
            confirmed: lines.len(),
            unchecked: reviews.iter().map(|review| review.unchecked.len()).sum(),
            wordless: scope.whole_turns(timeline).len().saturating_sub(whole),
            missing: scope.missing(timeline),
        };
        Summary {
            contradicted,
            unknown,
            totals,
            tally: gathered.tally,
            results: concerns::results(recording, scope),
            files: Files::new(view, gathered),
            others: concerns::concerns(view),
        }
    }

    /// The claims that are contradicted, and those that are unknown. One that is made again and
    /// again has one line, so that it buries no other.
    pub fn distinct_claims(&self) -> [Vec<Line>; 2] {
        [&self.contradicted, &self.unknown].map(|all| {
            let (mut lines, mut places) = (Vec::<Line>::new(), foldhash::HashMap::default());
            for line in all {
                let pieces = line.text.iter().chain(&line.remarks).map(Piece::text);
                let place = *places.entry(pieces.collect::<Vec<_>>()).or_insert(lines.len());
                match lines.get_mut(place) {
                    Some(first) => first.count += 1,
                    None => lines.push(line.clone()),
                }
            }
            for line in lines.iter_mut().filter(|it| it.count > 1) {
                let times = Piece::words(format!("said {}", count(line.count, "time")));
                line.remarks.insert(line.remarks.len().min(1), times);
            }
            lines
        })
    }

    /// Each topic that has anything, folded to fit `room` lines and cut after `most`.
    pub fn concerns(&self, room: usize, most: usize) -> Vec<Concern> {
        let files =
            self.files.concerns.iter().map(|(topic, all)| (*topic, listing(all, room, most)));
        let others =
            self.others.iter().map(|(topic, all)| (*topic, Listing::new(all.clone(), most)));
        let concern = |(topic, listing): (Topic, _)| Concern {
            topic,
            title: topic.names().1,
            tone: topic.tone(),
            listing,
        };
        files.chain(others).collect::<BTreeMap<_, _>>().into_iter().map(concern).collect()
    }

    /// The net list of the project's files.
    pub fn files(&self, room: usize, most: usize) -> Listing {
        listing(&self.files.project, room, most)
    }

    /// The one line for caches, build output and what commands printed.
    pub fn generated(&self) -> Option<&Line> {
        self.files.generated.as_ref()
    }

    /// Such as `3 changed, +20 -4; 1 written and the same as before`.
    pub fn files_in_words(&self) -> String {
        let Files { project, same, .. } = &self.files;
        let mut words = match project.len() {
            0 => "none of the project's changed".into(),
            files => format!("{} changed", number(files as u64)),
        };
        if let Some((added, removed)) = entry::total(project.iter()) {
            words += &format!(", +{} -{}", number(added as u64), number(removed as u64));
        }
        if *same > 0 {
            words += &format!("; {} written and the same as before", number(*same as u64));
        }
        words
    }

    /// Such as `1 contradicted, 4 confirmed. Not checked: 2 sentences`.
    pub fn claims_in_words(&self) -> String {
        let Totals { confirmed, unchecked, wordless, turns, .. } = self.totals;
        let counts = [self.contradicted.len(), self.unknown.len(), confirmed];
        let counts = counts.into_iter().zip(["contradicted", "unknown", "confirmed"]);
        let counts =
            counts.filter(|it| it.0 > 0).map(|it| format!("{} {}", number(it.0 as u64), it.1));
        let counts = counts.collect::<Vec<_>>().join(", ");
        let skipped = [(unchecked, "sentence", ""), (wordless, "turn", " without recorded words")];
        let skipped = skipped.iter().filter(|it| it.0 > 0).map(|it| count(it.0, it.1) + it.2);
        match (counts.as_str(), skipped.collect::<Vec<_>>().join(", ").as_str()) {
            ("", _) if wordless == turns => "the agent's words were not recorded".into(),
            ("", "") => "none found".into(),
            ("", skipped) => format!("none found. Not checked: {skipped}"),
            (counts, "") => counts.into(),
            (counts, skipped) => format!("{counts}. Not checked: {skipped}"),
        }
    }

    /// Goes on with the summary of the conversation's recording at the place `recording`.
    pub fn join(&mut self, mut later: Summary, recording: usize) {
        let Summary { contradicted, unknown, results, others, files, totals, .. } = &mut later;
        let lines = [contradicted, unknown, results].into_iter().chain(others.values_mut());
        let entries = files.concerns.values_mut().chain([&mut files.project]);
        let places = lines
            .flatten()
            .map(|it| &mut it.place)
            .chain(entries.flatten().map(|it| &mut it.place));
        places.for_each(|place| place.recording = recording);
        self.totals.add(*totals);
        self.contradicted.extend(later.contradicted);
        self.unknown.extend(later.unknown);
        // A check that failed may have passed since.
        let is_rerun = |line: &Line| later.results.iter().any(|it| it.label == line.label);
        self.results.retain(|it| ["commit", "push"].contains(&it.label) || !is_rerun(it));
        self.others
            .get_mut(&Topic::Failing)
            .into_iter()
            .for_each(|all| all.retain(|it| !is_rerun(it)));
        self.others.retain(|_, lines| !lines.is_empty());
        self.results.extend(later.results);
        later
            .others
            .into_iter()
            .for_each(|(at, all)| self.others.entry(at).or_default().extend(all));
        self.files.join(later.files);
    }
}

impl Totals {
    fn add(&mut self, other: Totals) {
        self.turns += other.turns;
        self.calls += other.calls;
        self.changes = self.changes.zip(other.changes).map(|(a, b)| a + b);
        self.confirmed += other.confirmed;
        self.unchecked += other.unchecked;
        self.wordless += other.wordless;
        self.missing.lost = self.missing.lost.saturating_add(other.missing.lost);
        self.missing.gap |= other.missing.gap;
    }

    /// Such as `2 turns, 5 calls, 14 changes, no events lost`.
    pub fn in_words(&self) -> String {
        let turns = (self.turns > 1).then(|| count(self.turns, "turn"));
        let changes = self.changes.map_or(UNSEARCHED.into(), |it| count(it, "change"));
        let missing = lacking(self.missing).unwrap_or("no events lost".into());
        let parts = turns.into_iter().chain([count(self.calls, "call"), changes, missing]);
        parts.collect::<Vec<_>>().join(", ")
    }
}

/// What is missing, if anything is.
pub fn lacking(missing: Missing) -> Option<String> {
    match missing {
        Missing { lost: 0, gap: false } => None,
        Missing { lost: 0, .. } => Some("not all recorded".into()),
        Missing { lost, .. } => Some(format!("{} lost", count(lost, "event"))),
    }
}

/// The recording's name, else what it recorded.
pub fn title(recording: &Recording) -> String {
    let header = &recording.header;
    let named = header.name.clone().or(header.subject.target()).or(header.agent.clone());
    text::clip(&named.map_or_else(|| text::command(&header.command), safe), 100)
}

/// Which part of the recording a scope is, unless it is all.
pub fn part(recording: &Recording, scope: Scope) -> Option<String> {
    let turn = recording.timeline.label(scope.turn(&recording.timeline)?);
    Some(format!("only {}turn {turn}", if scope.call().is_some() { "a call of " } else { "" }))
}
