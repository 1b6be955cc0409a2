//! What verdicts are drawn from, and which scopes each of its events concerns.

use std::sync::Arc;

use anyhow::Result;
use bstr::BString;
use foldhash::HashMap;

use super::ignore::Ignore;
use crate::facts::disk::Disk;
use crate::facts::{BatchIndex, Key, Operation};
use crate::receipt::timeline::{Owner, TurnIx};
use crate::receipt::{Placed, Recording, Scope};

/// A recording's file events, which can be read more than once.
pub trait Events {
    /// Visits, in order, the events of each run that is `wanted`.
    fn each(
        &self,
        wanted: &dyn Fn(BatchIndex) -> bool,
        visit: &mut dyn FnMut(Placed),
    ) -> Result<()>;
}

/// What one scope's claims are held against.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub scope: Scope,
    /// For recorded words, the disk as it was when they were said.
    pub disk: &'a dyn Disk,
    pub ignore: &'a Ignore,
    /// The words are from a later recording of this conversation, so no event here is theirs.
    pub recalled_by: Option<&'a str>,
}

impl<'a> Question<'a> {
    pub fn new(scope: Scope, disk: &'a dyn Disk) -> Question<'a> {
        Question { scope, disk, ignore: Ignore::NOTHING, recalled_by: None }
    }
}

/// All that a verdict can rest on.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub recording: &'a Recording,
    pub events: &'a dyn Events,
    pub disk: &'a dyn Disk,
}

impl Judge<'_> {
    /// Visits each attempt at a change, with its paths and the scopes that it may belong to.
    /// With `keys`, it may leave out those that have none of them.
    pub(super) fn survey(
        self,
        scopes: &[Scope],
        keys: Option<Vec<Key>>,
        mut visit: impl FnMut(&Placed, &[BString], &[usize]),
    ) -> Result<()> {
        let mut router = Router::new(self.recording, scopes);
        let wanted =
            |run: BatchIndex| keys.as_ref().is_none_or(|it| it.iter().any(|&it| run.has(it)));
        self.events.each(&wanted, &mut |placed| {
            let operation = &placed.event.operation;
            if operation.file().is_some_and(|file| !file.unlinked)
                && !placed.owner.checkout
                && !matches!(
                    operation,
                    Operation::Open { write: false, created: false, truncated: false, .. }
                )
            {
                let paths: Vec<_> =
                    operation.names().map(|name| self.recording.names.shown(name)).collect();
                visit(&placed, &paths, router.route(&placed.owner));
            }
        })
    }
}

/// Finds the scopes that an event may belong to. Runs of events share an owner, and so an answer.
pub(super) struct Router<'a> {
    recording: &'a Recording,
    scopes: &'a [Scope],
    /// The places of the scopes that are turns, and under `None` those of the others.
    by_turn: HashMap<Option<TurnIx>, Vec<usize>>,
    owner: Option<Arc<Owner>>,
    route: Vec<usize>,
}

impl<'a> Router<'a> {
    pub fn new(recording: &'a Recording, scopes: &'a [Scope]) -> Router<'a> {
        let mut by_turn = HashMap::<_, Vec<_>>::default();
        for (place, scope) in scopes.iter().enumerate() {
            let turn = if let Scope::Turn(turn) = scope { Some(*turn) } else { None };
            by_turn.entry(turn).or_default().push(place);
        }
        Router { recording, scopes, by_turn, owner: None, route: Vec::new() }
    }

    pub fn route(&mut self, owner: &Arc<Owner>) -> &[usize] {
        if !self.owner.replace(owner.clone()).is_some_and(|last| Arc::ptr_eq(&last, owner)) {
            let timeline = &self.recording.timeline;
            let has = |it: Scope| it.could_hold(timeline, owner);
            let calls = owner.call.iter().chain(&owner.candidates);
            let calls = calls.flat_map(|&call| timeline.lineage(Some(call)));
            let turns =
                calls.map(|call| Some(timeline.calls[call.0].turn)).chain([owner.turn, None]);
            let places = turns.filter_map(|turn| self.by_turn.get(&turn)).flatten().copied();
            self.route = places.filter(|&it| has(self.scopes[it])).collect();
            self.route.sort_unstable();
            self.route.dedup();
        }
        &self.route
    }
}
