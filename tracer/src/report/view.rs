//! A receipt as people read it: which calls stand where, and what is shown under each.

use std::collections::BTreeMap;
use std::ops::Range;

use super::deeds::{Deed, deeds};
use super::folding::{Class, Folding};
use super::git::InGit;
use super::noise;
use super::patch::LineCounts;
use crate::claims::message::Review;
use crate::facts::Seq;
use crate::receipt::timeline::{Basis, CallIx, TurnIx};
use crate::receipt::{Cause, Change, Effect, Failure, Part, Receipt, Recording, Scope, checks};

/// More commands than this that belong to no call are shown as one.
const STRAY_COMMANDS: usize = 5;
/// This many quiet calls in a row share a line.
const QUIET: usize = 3;

/// What a receipt tells besides its changes.
#[derive(Default)]
pub struct Annotations {
    pub reviews: Vec<Review>,
    pub in_git: InGit,
    pub lines: LineCounts,
    pub folding: Folding,
}

impl Annotations {
    pub(super) fn reviews_of(&mut self, turns: &[Option<TurnIx>]) -> &mut [Review] {
        let range = reviews_among(&self.reviews, turns);
        &mut self.reviews[range]
    }
}

/// The review of a turn's words, among those of turns in order.
pub fn review_of(reviews: &[Review], turn: TurnIx) -> Option<&Review> {
    reviews[reviews_among(reviews, &[Some(turn)])].first()
}

/// The places of the reviews from the first of `turns` to the last.
pub(super) fn reviews_among(reviews: &[Review], turns: &[Option<TurnIx>]) -> Range<usize> {
    let before =
        |end| reviews.partition_point(|it| matches!(it.scope, Scope::Turn(at) if at.0 < end));
    match (turns.first(), turns.last()) {
        (Some(Some(first)), Some(Some(last))) => before(first.0)..before(last.0 + 1),
        _ => 0..0,
    }
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub recording: &'a Recording,
    pub scope: Scope,
    /// It has the [`Part::of_turn`] of the turns that are shown.
    pub receipt: &'a Receipt,
    pub annotations: &'a Annotations,
    /// Fold and hide nothing.
    pub all: bool,
}

pub type Shown<'a> = (Vec<&'a Change>, Vec<&'a Failure>);

pub enum Row {
    Call(CallIx),
    /// A run of calls that went well, and changed nothing but generated files and git's own.
    Quiet(Vec<CallIx>),
}

/// Who did what is no call's for certain.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Doer<'a> {
    OneOf(&'a [CallIx]),
    /// Whether it was housekeeping, and the exec's number and arguments.
    Command(bool, Option<(Seq, &'a [bstr::BString])>),
    Many(usize),
}

impl<'a> View<'a> {
    /// The calls of a turn, each under its parent, with how deep it is.
    pub fn rows(&self, turn: TurnIx) -> Vec<(Row, usize)> {
        let timeline = &self.recording.timeline;
        let listed: Vec<_> = self.scope.calls(timeline, turn).collect();
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for &call in &listed {
            let parent =
                timeline.calls[call.0].parent.filter(|it| listed.binary_search(it).is_ok());
            children.entry(parent).or_default().push(call);
        }
        let under = |parent| children.get(&parent).map_or(&[][..], Vec::as_slice);
        let (mut open, mut rows) = (vec![under(None)], Vec::new());
        while let Some(calls) = open.pop() {
            let depth = open.len();
            let idle = |call: &&CallIx| under(Some(**call)).is_empty() && self.is_quiet(**call);
            match (calls, calls.iter().take_while(idle).count()) {
                ([], _) => {}
                (_, idle @ QUIET..) => {
                    rows.push((Row::Quiet(calls[..idle].into()), depth));
                    open.push(&calls[idle..]);
                }
                ([call, rest @ ..], _) => {
                    rows.push((Row::Call(*call), depth));
                    open.extend([rest, under(Some(*call))]);
                }
            }
        }
        rows
    }

    fn is_quiet(&self, index: CallIx) -> bool {
        let call = &self.recording.timeline.calls[index.0];
        let (changes, failures) = self.visible(Part::Own(index), 0);
        let is_folded = |it: &&Change| {
            let class = self.annotations.folding.class(self.recording, it);
            matches!(class, Class::Generated | Class::Git) && it.effect != Effect::Deleted
        };
        !self.all
            && !call.denied
            && call.quiet.is_some()
            && call.exit.is_none_or(|exit| exit.code() == 0)
            && call.missing.is_complete()
            && changes.iter().all(is_folded)
            && failures.is_empty()
            && self.deeds(checks::Doer::Call(index), 0).is_empty()
    }

    /// What is shown of a part, after the fact numbered `after`.
    pub fn visible(&self, part: Part, after: Seq) -> Shown<'a> {
        let work = self.receipt.work(part);
        let shows = |it: &&Change| {
            it.cause.seq > after && (self.all || it.is_lasting() && !it.cause.owner.housekeeping)
        };
        let mut failures = match self.all {
            true => work.failed.iter().collect(),
            false => noise::notable(self.recording, work),
        };
        failures.retain(|failure| failure.cause.seq > after);
        (work.changes.iter().filter(shows).collect(), failures)
    }

    /// The news that a turn's words leave out.
    pub fn unclaimed(&self, review: &'a Review) -> Vec<&'a Change> {
        let Annotations { in_git, folding, .. } = self.annotations;
        let (_, mut major) = in_git.part(self.recording, &review.unclaimed);
        major.retain(|change| folding.class(self.recording, change).is_news());
        major
    }

    /// What its commands came to, after the fact numbered `after`.
    pub fn deeds(&self, doer: checks::Doer, after: Seq) -> Vec<Deed> {
        let mut all = deeds(self.recording, doer);
        // What no call did to files already stands under its command.
        let is_news = |it: &Deed| matches!(doer, checks::Doer::Call(_)) || !it.is_about_files;
        all.retain(|it| it.seq > after && is_news(it) && (self.all || !it.is_routine()));
        all
    }

    pub fn by_doer(
        &self,
        changes: Vec<&'a Change>,
        failures: Vec<&'a Failure>,
    ) -> BTreeMap<Doer<'a>, Shown<'a>> {
        let recording = self.recording;
        let doer = |cause: &'a Cause| match cause.owner.basis {
            Some(Basis::Ambiguous) => Doer::OneOf(&cause.owner.candidates),
            _ => {
                let command = recording.command_behind(cause);
                Doer::Command(
                    cause.owner.housekeeping,
                    command.map(|it| (it.seq, &it.exec.argv[..])),
                )
            }
        };
        let causes = changes.iter().map(|it| &it.cause).chain(failures.iter().map(|it| &it.cause));
        let doers: std::collections::BTreeSet<_> = causes.map(doer).collect();
        let commands = doers.iter().filter(|doer| matches!(doer, Doer::Command(..))).count();
        let key = |cause| match doer(cause) {
            Doer::Command(..) if commands > STRAY_COMMANDS && !self.all => Doer::Many(commands),
            doer => doer,
        };
        let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        changes.into_iter().for_each(|it| groups.entry(key(&it.cause)).or_default().0.push(it));
        failures.into_iter().for_each(|it| groups.entry(key(&it.cause)).or_default().1.push(it));
        groups
    }
}
