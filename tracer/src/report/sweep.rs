//! Goes once through a scope's turns: what each is shown with, and the summary of them all.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;

use super::Report;
use super::folding::Folding;
use super::git;
use super::passes::Pass;
use super::summary::{Gathered, Summary};
use super::view::{Annotations, View};
use crate::claims::Judge;
use crate::facts::Seq;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Effect, Part, Receipt, Scope};

/// Netting more facts than this would keep the user waiting.
const QUICK: Seq = 300_000;

/// What is going to be shown.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// Only the words, and the files that they leave out.
    Words,
    /// What needs a look. That takes no counts of lines, and no search of git's history for files
    /// that came and went.
    Findings,
    /// Every turn, as the sweep comes to it.
    Turns,
    /// Every turn, afterwards. The annotations of all of them are kept.
    Kept,
}

impl Report {
    /// The summary of a whole recording, with no lines counted. Of a very large one, it has no
    /// files but the unclaimed.
    pub fn quick_summary(&self) -> Result<Summary> {
        let detail = if self.journal.facts() <= QUICK { Detail::Findings } else { Detail::Words };
        Ok(self.sweep(Scope::All, detail, |_, _| Ok(()))?.0)
    }

    /// Visits the scope's turns in order, a few at a time, and last what lies outside them. Each view
    /// has the [`Part::disjoint`] of its turns.
    pub fn sweep(
        &self,
        scope: Scope,
        detail: Detail,
        mut visit: impl FnMut(View, &[Option<TurnIx>]) -> Result<()>,
    ) -> Result<(Summary, Annotations)> {
        let (recording, timeline) = (&self.recording, &self.recording.timeline);
        let mut passes = self.passes(scope, &scope.turns(timeline));
        let outside = (scope == Scope::All).then_some(None);
        passes.push(Pass { span: scope.span(timeline), turns: outside.into_iter().collect() });
        let shown = |pass: &Pass| -> Vec<_> {
            let turns = pass.turns.iter().filter(|_| detail > Detail::Words);
            turns.flat_map(|&turn| Part::of_turn(recording, scope, turn)).collect()
        };
        let needed = |pass: &Pass| [shown(pass), self.parts_for_words(scope, &pass.turns)].concat();
        // The whole takes every event, so the first turns and the last pass are netted along with it.
        let last = passes.len() - 1;
        let whole = Some(Part::Lasting(scope)).filter(|_| detail > Detail::Words);
        let first = [&passes[0], &passes[last]].into_iter().flat_map(needed).chain(whole);
        let mut wanted = vec![(scope.span(timeline), first.collect())];
        wanted.extend(passes[..last].iter().skip(1).map(|it| (it.span.clone(), needed(it))));

        let mut sweep = |judge: Judge, next: &dyn Fn() -> Result<Arc<Receipt>>| {
            let reviews = self.verdicts_on(&scope.whole_turns(timeline))?;
            let (mut notes, first) = (Annotations { reviews, ..Annotations::default() }, next()?);
            let (net, span) = (&first.work(Part::Lasting(scope)).changes, scope.span(timeline));
            if detail > Detail::Words {
                notes.folding = Folding::new(judge, scope, &span, net.iter())?;
            }
            if detail >= Detail::Turns {
                self.count_lines(scope, span, &[Part::Whole(scope)], &mut notes.lines)?;
            }
            let mut gathered = Gathered::new(recording, whole.map(|_| &net[..]));
            for (at, pass) in passes.iter().enumerate() {
                let own = (at > 0 && at < last).then(next).transpose()?;
                let (receipt, parts) = (own.as_ref().unwrap_or(&first), shown(pass));
                let also = whole.filter(|_| at == 0);
                self.annotate(judge, (scope, detail), (pass, &parts), receipt, also, &mut notes)?;
                let view = View { recording, scope, receipt, annotations: &notes, all: false };
                gathered.add(view, &pass.turns, &parts);
                visit(view, &pass.turns)?;
                if detail < Detail::Kept {
                    notes.reviews_of(&pass.turns).iter_mut().for_each(|it| it.unclaimed = vec![]);
                    notes.in_git.minor.clear();
                    notes.in_git.lost.retain(|path, _| gathered.has_changed(path));
                }
            }
            let view = View { recording, scope, receipt: &first, annotations: &notes, all: false };
            Ok((Summary::new(view, gathered), notes))
        };
        self.netting(wanted, |next| self.with_judge(|judge| sweep(judge, next)))
    }

    /// What it takes to show some parts of these turns, and the `words` of some of them.
    pub(super) fn piece(
        &self,
        scope: Scope,
        span: RangeInclusive<Seq>,
        parts: &[Part],
        words: &[TurnIx],
    ) -> Result<(Receipt, Annotations)> {
        let pass = Pass { span, turns: words.iter().copied().map(Some).collect() };
        let needed = [parts, &self.parts_for_words(scope, &pass.turns)].concat();
        let receipt = self.receipt(pass.span.clone(), needed)?;
        let mut notes = Annotations { reviews: self.verdicts_on(words)?, ..Annotations::default() };
        self.with_judge(|judge| {
            let changes = parts.iter().flat_map(|&part| &receipt.work(part).changes);
            notes.folding = Folding::new(judge, scope, &pass.span, changes)?;
            self.annotate(judge, (scope, Detail::Turns), (&pass, parts), &receipt, None, &mut notes)
        })?;
        Ok((receipt, notes))
    }

    /// Adds what the words of a pass leave out, and what git and the copies say of its parts.
    fn annotate(
        &self,
        judge: Judge,
        (scope, detail): (Scope, Detail),
        (pass, parts): (&Pass, &[Part]),
        receipt: &Receipt,
        whole: Option<Part>,
        notes: &mut Annotations,
    ) -> Result<()> {
        let recording = &self.recording;
        let reviews = notes.reviews_of(&pass.turns);
        reviews.iter_mut().for_each(|review| review.find_unclaimed(recording, receipt));
        let minor = git::minor(judge, reviews.iter().flat_map(|review| &review.unclaimed));
        notes.in_git.minor.extend(minor);

        let changes = |part: &Part| &receipt.work(*part).changes;
        notes.folding.learn(judge, parts.iter().flat_map(changes));
        let told = parts.iter().filter(|_| detail >= Detail::Turns).chain(&whole);
        let deleted = told.flat_map(changes).filter(|it| it.effect == Effect::Deleted);
        let news = deleted.filter(|it| notes.folding.class(recording, it).is_news());
        notes.in_git.lost.extend(git::lost(judge, news));
        if detail >= Detail::Turns {
            self.count_lines(scope, pass.span.clone(), parts, &mut notes.lines)?;
        }
        Ok(())
    }
}
