//! Reads a recording for an export, a piece at a time, and remembers how far it has come.

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Report;
use super::passes::Pass;
use super::section::{Excerpt, Section, Written};
use super::view::{review_of, reviews_among};
use crate::facts::{Fact, FileType, Loss, Operation, Seq, Status, Time};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Ledger, Part, Placed, Recording, Scope};

/// Reading fewer facts is over before a bar could be read.
const LONG: Seq = 50_000;

#[derive(Clone, Default)]
pub struct Walk {
    /// Show progress, if standard error is a terminal.
    pub watched: bool,
    /// Also net each turn as a whole.
    pub nets: bool,
    /// Also give the verdicts on each turn's words.
    pub reviews: bool,
    /// Also give the files that were read.
    pub reads: bool,
    /// The turns that were visited, as they were then.
    turns: HashMap<TurnIx, (Stage, Written)>,
    facts: Seq,
}

/// When a turn ended, and when it had its say.
type Stage = (Option<Time>, Option<Seq>);

pub enum Happening<'a> {
    /// With whether nothing was lost in its call, else turn, else recording.
    Event(&'a Placed, bool),
    Loss(Seq, &'a Loss),
}

pub fn excerpt(report: &Report, scope: Scope) -> Excerpt<'_> {
    let digest = (report.journal.status() != Status::Live).then(|| report.journal.digest());
    Excerpt { recording: &report.recording, scope, digest }
}

impl Walk {
    /// Visits, in order, the turns that are over and were not visited yet. A turn with a background
    /// job is over once that is. With `rest`, it visits all others too, and what is outside them.
    pub fn sections(
        &mut self,
        report: &Report,
        scope: Scope,
        rest: bool,
        visit: impl FnMut(&Section) -> Result<()>,
    ) -> Result<()> {
        if !rest && self.due(&report.recording, scope, rest).is_empty() {
            return Ok(());
        }
        report.with_whole(scope, |report, scope| self.visit_due(report, scope, rest, visit))
    }

    fn wants_reviews(&self, scope: Scope) -> bool {
        self.reviews && scope.call().is_none()
    }

    fn stage(&self, recording: &Recording, scope: Scope, turn: TurnIx) -> Stage {
        // A harness may pass on the words of a turn when the next has begun.
        let said = recording.timeline.turns[turn.0].said_at.filter(|_| self.wants_reviews(scope));
        (Scope::Turn(turn).period(recording).1, said)
    }

    fn due(&self, recording: &Recording, scope: Scope, rest: bool) -> Vec<TurnIx> {
        let (timeline, mut due) = (&recording.timeline, scope.turns(&recording.timeline));
        due.retain(|&turn| {
            let now = self.stage(recording, scope, turn);
            // An abridged timeline knows of an old turn whether it has ended, but not always when.
            let is_old = timeline.abridgement.touches(&timeline.turns[turn.0].span);
            let is_same = |then: &Stage| then.1 == now.1 && (is_old || then.0 == now.0);
            let visited = self.turns.get(&TurnIx(timeline.turn_place(turn)));
            !visited.is_some_and(|(then, _)| is_same(then)) && (rest || now.0.is_some())
        });
        due
    }

    fn visit_due(
        &mut self,
        report: &Report,
        scope: Scope,
        rest: bool,
        mut visit: impl FnMut(&Section) -> Result<()>,
    ) -> Result<()> {
        let (recording, excerpt) = (&report.recording, excerpt(report, scope));
        let (due, wants_reviews) = (self.due(recording, scope, rest), self.wants_reviews(scope));
        let mut reviews = if wants_reviews { report.verdicts_on(&due)? } else { Vec::new() };
        let mut passes = report.passes(scope, &due);
        if rest && scope == Scope::All {
            passes.push(Pass { span: 1..=report.journal.facts(), turns: vec![None] });
        }
        let bar = self.bar(passes.iter().map(Pass::length).sum());
        let now = Written { facts: report.journal.facts(), calls: recording.timeline.calls.len() };
        for pass in passes {
            let (length, Pass { span, turns }) = (pass.length(), pass);
            let nets = turns.iter().filter_map(|&turn| excerpt.net(turn).filter(|_| self.nets));
            let parts = turns.iter().flat_map(|&turn| excerpt.parts(turn)).chain(nets);
            let words = report.parts_for_words(scope, &turns).into_iter().filter(|_| wants_reviews);
            let parts = parts.chain(words);
            let (mut ledger, mut times) = (Ledger::new(recording, parts), Vec::new());
            let (mut reads, mut read) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
            let before = bar.position();
            report.file_events(span.clone(), |placed| {
                ledger.push(&placed);
                if turns.binary_search(&placed.owner.turn).is_ok() {
                    times.push((placed.seq, placed.event.time));
                    let part = Part::innermost(&placed.owner);
                    if let Operation::Open { file, write: false, created: false, .. } =
                        &placed.event.operation
                        && self.reads
                        && placed.event.errno.is_none()
                        && file.kind != FileType::Dir
                        && read.insert((part, file.name.clone()))
                    {
                        reads.entry(part).or_default().push((placed.seq, file.name.clone()));
                    }
                }
                bar.set_position(before + placed.seq - span.start());
            })?;
            let (receipt, ours) = (&ledger.finish(), reviews_among(&reviews, &turns));
            let mut reviews: Vec<_> = reviews.drain(ours).collect();
            reviews.iter_mut().for_each(|review| review.find_unclaimed(recording, receipt));
            for turn in turns {
                let earlier = turn.and_then(|turn| {
                    self.turns.insert(turn, (self.stage(recording, scope, turn), now))
                });
                let written = earlier.map(|(_, written)| written);
                let review = turn.and_then(|turn| review_of(&reviews, turn));
                let (times, reads) = (&times[..], &reads);
                visit(&Section { excerpt, turn, receipt, times, reads, review, written })?;
            }
            bar.set_position(before + length);
        }
        Ok(())
    }

    /// Visits, in order, the scope's events and losses that were not visited yet.
    pub fn events(
        &mut self,
        report: &Report,
        scope: Scope,
        mut visit: impl FnMut(Happening) -> Result<()>,
    ) -> Result<()> {
        let (recording, timeline) = (&report.recording, &report.recording.timeline);
        let losses: HashSet<_> = scope.losses(recording).map(|(seq, _)| *seq).collect();
        let visited = std::mem::replace(&mut self.facts, report.journal.facts());
        let (bar, mut placer) = (self.bar(self.facts), recording.placer());
        report.journal.all_after(visited, |seq, fact| {
            bar.set_position(seq);
            match fact {
                Fact::Loss(loss) if losses.contains(&seq) => visit(Happening::Loss(seq, &loss)),
                Fact::Event(event) => {
                    let placed = match event.operation.is_beyond_files() {
                        true => recording.network.at(seq).cloned(),
                        false => Some(placer.place(seq, event)),
                    };
                    let Some(placed) = placed.filter(|it| scope.holds(timeline, &it.owner)) else {
                        return Ok(());
                    };
                    let own = Scope::innermost(placed.owner.turn, placed.owner.call);
                    visit(Happening::Event(&placed, own.missing(timeline).is_complete()))
                }
                _ => Ok(()),
            }
        })
    }

    fn bar(&self, facts: Seq) -> ProgressBar {
        let style = ProgressStyle::with_template("exporting {wide_bar} {percent}%");
        match style {
            Ok(style) if self.watched && facts >= LONG => {
                ProgressBar::new(facts).with_style(style).with_finish(ProgressFinish::AndClear)
            }
            _ => ProgressBar::hidden(),
        }
    }
}
