//! The agent's words, held against an open recording.

use anyhow::Result;

use super::source::Source;
use crate::claims::message::Review;
use crate::claims::{Bench, Events};
use crate::facts::{Contents, Fact};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Placed, Receipt};
use crate::render::terminal::Annex;
use crate::stores::disk::Local;
use crate::whereabouts::backing::{self, Backing};

impl Events for Source {
    fn each(&self, wanted: &dyn Fn(Contents) -> bool, visit: &mut dyn FnMut(Placed)) -> Result<()> {
        let mut placer = self.recording.placer();
        self.journal.file_events(wanted, |seq, fact| {
            if let Fact::Event(event) = fact {
                visit(placer.place(seq, event));
            }
            Ok(())
        })
    }
}

impl Source {
    /// Runs `work` with the recording, its events and this machine's disk.
    pub fn with_bench<T>(&self, work: impl FnOnce(Bench) -> T) -> T {
        let disk = &Local::new(&self.recording.header);
        work(Bench { recording: &self.recording, events: self, disk })
    }

    /// For each of the turns that has recorded words, their verdicts and the unclaimed changes.
    /// Their events are read together, so ask for all turns at once.
    pub fn reviews(&self, turns: &[TurnIx]) -> Result<Vec<Review>> {
        self.with_bench(|bench| bench.review_turns(turns))
    }

    /// Nets a receipt, and adds the verdicts on the words of `turns` and what git says of the changes
    /// in `parts`. The words take a pass of their own over the events, so the two run side by side.
    pub fn annotated(
        &self,
        net: impl FnOnce() -> Result<Receipt> + Send,
        turns: &[TurnIx],
        parts: &[Part],
    ) -> Result<(Receipt, Annex)> {
        let netted = || -> Result<_> {
            let receipt = net()?;
            let changes = parts.iter().flat_map(|&part| &receipt.work(part).changes);
            Ok((self.with_bench(|bench| backing::lost(bench, changes)), receipt))
        };
        std::thread::scope(|scope| {
            let netted = std::thread::Builder::new().spawn_scoped(scope, netted)?;
            let reviews = self.reviews(turns)?;
            let unclaimed = reviews.iter().flat_map(|review| &review.unclaimed);
            let minor = self.with_bench(|bench| backing::minor(bench, unclaimed));
            let (lost, receipt) =
                netted.join().unwrap_or_else(|it| std::panic::resume_unwind(it))?;
            Ok((receipt, Annex { reviews, backing: Backing { minor, lost } }))
        })
    }
}
