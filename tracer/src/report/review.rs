//! The agent's words, held against an open recording.

use anyhow::Result;

use super::Report;
use super::passes::Pass;
use super::text::safe;
use super::view::reviews_among;
use crate::claims::Judge;
use crate::claims::extract::{Reading, read};
use crate::claims::message::{Recall, Review};
use crate::host::cores::side_by_side;
use crate::journal::conversations;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Scope};

const MOST_THREADS: usize = 8;
/// So much text takes some tens of milliseconds to read, which pays for a thread.
const BYTES_FOR_A_THREAD: usize = 8 << 10;

fn read_all(texts: &[&str]) -> Vec<Reading> {
    let threads = texts.iter().map(|it| it.len()).sum::<usize>() / BYTES_FOR_A_THREAD;
    side_by_side(texts, threads.min(MOST_THREADS), || true, |_, text| read(text))
}

impl Report {
    /// For each of the turns that has recorded words, their verdicts. Their events are read
    /// together, so ask for all turns at once.
    pub fn verdicts_on(&self, turns: &[TurnIx]) -> Result<Vec<Review>> {
        self.with_judge(|judge| self.recall(judge, judge.review_turns(turns, read_all)?))
    }

    /// The same, with the unclaimed changes.
    pub fn reviews(&self, turns: &[TurnIx]) -> Result<Vec<Review>> {
        let passes = self.passes(Scope::All, turns);
        let parts = |it: &Pass| (it.span.clone(), self.parts_for_words(Scope::All, &it.turns));
        self.netting(passes.iter().map(parts).collect(), |next| {
            let mut reviews = self.verdicts_on(turns)?;
            for pass in &passes {
                let (receipt, range) = (next()?, reviews_among(&reviews, &pass.turns));
                reviews[range]
                    .iter_mut()
                    .for_each(|it| it.find_unclaimed(&self.recording, &receipt));
            }
            Ok(reviews)
        })
    }

    /// The same for a message that was not recorded.
    pub fn review(&self, scope: Scope, text: &str, reading: Reading) -> Result<Vec<Review>> {
        let wanted = (scope.span(&self.recording.timeline), vec![Part::Certain(scope)]);
        self.netting(vec![wanted], |next| {
            let mut reviews =
                self.with_judge(|judge| self.recall(judge, judge.review(scope, text, reading)?))?;
            let receipt = next()?;
            reviews.iter_mut().for_each(|it| it.find_unclaimed(&self.recording, &receipt));
            Ok(reviews)
        })
    }

    /// The parts among whose changes are those that the turns' words leave out.
    pub(super) fn parts_for_words(&self, scope: Scope, turns: &[Option<TurnIx>]) -> Vec<Part> {
        let has_words = |it: &&TurnIx| self.recording.timeline.turns[it.0].said.is_some();
        let turns = turns.iter().flatten().filter(|_| scope.call().is_none());
        turns.filter(has_words).map(|&turn| Part::Certain(Scope::Turn(turn))).collect()
    }

    /// An earlier recording of the conversation, unless it has gone or cannot be read.
    pub fn earlier(&self, id: &str) -> Option<Report> {
        let report = Report::peek(&conversations::beside(self.journal.path(), id)?);
        let report = report.inspect_err(|error| tracing::debug!("{}", safe(format!("{error:#}"))));
        report.ok().filter(|it| it.recording.header.id == id)
    }

    fn recall(&self, judge: Judge, mut reviews: Vec<Review>) -> Result<Vec<Review>> {
        for mut recall in Recall::all(judge, &mut reviews) {
            for id in recall.earlier() {
                if recall.is_settled() {
                    break;
                }
                let earlier = self.earlier(id);
                if earlier
                    .is_none_or(|it| it.with_judge(|judge| recall.look_back(Some(judge))).is_err())
                {
                    recall.look_back(None)?;
                }
            }
            recall.finish();
        }
        self.conclude(reviews)
    }
}
