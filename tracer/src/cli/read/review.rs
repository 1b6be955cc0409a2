//! The agent's words, held against an open recording.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::source::Source;
use crate::claims::message::Review;
use crate::claims::{Bench, Events};
use crate::facts::Seq;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Placed, Receipt};
use crate::render::terminal::Annex;
use crate::stores::backing::Backing;
use crate::stores::disk::Local;

impl Events for Source {
    fn each(&self, span: RangeInclusive<Seq>, visit: &mut dyn FnMut(Placed)) -> Result<()> {
        self.file_events(span, visit)
    }
}

impl Source {
    /// Runs `work` with the recording, its events and this machine's disk.
    pub fn with_bench<T>(&self, work: impl FnOnce(Bench) -> T) -> T {
        let disk = &Local::new(&self.recording.header);
        work(Bench { recording: &self.recording, events: self, disk })
    }

    /// For each of the turns that has recorded words, their verdicts and the unclaimed changes.
    /// It reads the events at most twice, so ask for all turns together.
    pub fn reviews(&self, turns: &[TurnIx]) -> Result<Vec<Review>> {
        self.with_bench(|bench| bench.review_turns(turns))
    }

    /// The verdicts on the words of `turns`, and what git says of the changes in `parts`.
    pub fn annex(&self, turns: &[TurnIx], receipt: &Receipt, parts: &[Part]) -> Result<Annex> {
        let reviews = self.reviews(turns)?;
        let unclaimed = reviews.iter().flat_map(|review| &review.unclaimed);
        let changes = parts.iter().flat_map(|&part| &receipt.work(part).changes);
        let backing = self.with_bench(|it| Backing::new(it.recording, it.disk, unclaimed, changes));
        Ok(Annex { reviews, backing })
    }
}
