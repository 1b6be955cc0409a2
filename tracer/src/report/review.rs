//! The agent's words, held against an open recording.

use anyhow::Result;

use super::Report;
use super::folding::Folding;
use super::git::{self, InGit};
use super::patch::LineCounts;
use super::text::safe;
use super::view::Annotations;
use crate::claims::Judge;
use crate::claims::extract::Reading;
use crate::claims::message::{Recall, Review};
use crate::journal::conversations;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Effect, Part, Receipt, Scope};

/// What is going to be shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Only what needs a look. That takes no counts of lines, and no search of git's history for
    /// files that came and went.
    Findings,
    Everything,
}

impl Report {
    /// For each of the turns that has recorded words, their verdicts and the unclaimed changes.
    /// Their events are read together, so ask for all turns at once.
    pub fn reviews(&self, turns: &[TurnIx]) -> Result<Vec<Review>> {
        self.with_judge(|judge| self.recall(judge, judge.review_turns(turns)?))
    }

    /// The same for a message that was not recorded.
    pub fn review(&self, scope: Scope, text: &str, reading: Reading) -> Result<Vec<Review>> {
        self.with_judge(|judge| self.recall(judge, judge.review(scope, text, reading)?))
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

    /// Nets a receipt, and adds the verdicts on the words of `turns` and what git says of the changes
    /// in `parts`. The words take a pass of their own over the events, so the two run side by side.
    pub(super) fn annotated(
        &self,
        scope: Scope,
        net: impl FnOnce() -> Result<Receipt> + Send,
        turns: &[TurnIx],
        parts: &[Part],
        detail: Detail,
    ) -> Result<(Receipt, Annotations)> {
        let netted = || -> Result<_> {
            let receipt = net()?;
            let changes = || parts.iter().flat_map(|&part| &receipt.work(part).changes);
            let whole: Vec<_> = match parts.contains(&Part::Whole(scope)) {
                true => receipt.work(Part::Whole(scope)).changes.iter().collect(),
                false => changes().collect(),
            };
            let (lost, folding) = self.with_judge(|judge| -> Result<_> {
                let folding = Folding::new(judge, &whole, changes())?;
                let shown = changes().filter(|_| detail == Detail::Everything);
                let shown = shown.chain(whole.into_iter().filter(|_| detail == Detail::Findings));
                let deleted = shown.filter(|it| it.effect == Effect::Deleted);
                let news = deleted.filter(|it| folding.class(judge.recording, it).is_news());
                Ok((git::lost(judge, news), folding))
            })?;
            Ok((lost, folding, receipt))
        };
        let lines = match detail {
            Detail::Findings => LineCounts::default(),
            Detail::Everything => self.line_counts(scope, parts)?,
        };
        std::thread::scope(|scope| {
            let netted = std::thread::Builder::new().spawn_scoped(scope, netted)?;
            let reviews = self.reviews(turns)?;
            let unclaimed = reviews.iter().flat_map(|review| &review.unclaimed);
            let minor = self.with_judge(|judge| git::minor(judge, unclaimed));
            let (lost, folding, receipt) =
                netted.join().unwrap_or_else(|it| std::panic::resume_unwind(it))?;
            Ok((receipt, Annotations { reviews, in_git: InGit { minor, lost }, lines, folding }))
        })
    }

    /// The same for all that a summary needs: the scope as a whole, and each event's own part.
    pub fn reviewed(&self, scope: Scope) -> Result<(Receipt, Annotations)> {
        self.reviewed_in(scope, Detail::Everything)
    }

    pub(super) fn reviewed_in(
        &self,
        scope: Scope,
        detail: Detail,
    ) -> Result<(Receipt, Annotations)> {
        let timeline = &self.recording.timeline;
        let parts = [vec![Part::Whole(scope)], Part::disjoint(&self.recording, scope)].concat();
        let net = || self.receipt(scope.span(timeline), parts.clone());
        self.annotated(scope, net, &scope.whole_turns(timeline), &parts, detail)
    }
}
