//! Sorts the file events of a recording into the parts of a receipt.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;

use super::effects::NetEffects;
use super::timeline::{CallIx, Owner, Timeline, TurnIx};
use super::{Change, Failure, Placed, Recording, Scope};
use crate::facts::Seq;

/// A set of events that is netted as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole(Scope),
    /// The same, for one who wants only the changes that lasted. It may lack the others.
    Lasting(Scope),
    /// What the scope answers for: no checkout, and nothing that may be another scope's.
    Certain(Scope),
    /// A call without the calls nested in it.
    Own(CallIx),
    /// What no call is known to have done, in a turn or outside every turn.
    NoCall(Option<TurnIx>),
}

impl Part {
    /// The one part that has the event and no nested call's.
    pub fn innermost(owner: &Owner) -> Part {
        owner.call.map_or(Part::NoCall(owner.turn), Part::Own)
    }

    /// Every event of it is numbered within this.
    pub fn span(self, timeline: &Timeline) -> RangeInclusive<Seq> {
        match self {
            Part::Whole(scope) | Part::Lasting(scope) | Part::Certain(scope) => scope,
            Part::Own(call) => {
                let call = &timeline.calls[call.0];
                let turn = &timeline.turns[call.turn.0].span;
                return call.first.max(*turn.start())..=*turn.end();
            }
            Part::NoCall(turn) => Scope::innermost(turn, None),
        }
        .span(timeline)
    }

    /// Its connections, listeners and signals, in order.
    pub fn beyond_files(self, recording: &Recording) -> Vec<&Placed> {
        let Recording { network, timeline, .. } = recording;
        let is_own = |it: &&Placed| Part::innermost(&it.owner) == self;
        match self {
            Part::Own(call) => network.of_call(call).filter(is_own).collect(),
            Part::NoCall(turn) => network.of_turn(turn).filter(is_own).collect(),
            Part::Whole(Scope::Call(call)) => network.of_call(call).collect(),
            Part::Whole(Scope::Turn(turn)) => network.of_turn(Some(turn)).collect(),
            Part::Whole(scope) | Part::Lasting(scope) | Part::Certain(scope) => {
                network.all.iter().filter(|it| scope.holds(timeline, &it.owner)).collect()
            }
        }
    }

    /// Parts that share no event, and together have all of the scope's.
    pub fn disjoint(recording: &Recording, scope: Scope) -> Vec<Part> {
        let turns = scope.turns(&recording.timeline).into_iter().map(Some);
        let turns = turns.chain((scope == Scope::All).then_some(None));
        turns.flat_map(|turn| Part::of_turn(recording, scope, turn)).collect()
    }

    /// Those of them that are in a turn, or outside every turn.
    pub fn of_turn(
        recording: &Recording,
        scope: Scope,
        turn: Option<TurnIx>,
    ) -> impl Iterator<Item = Part> {
        let calls = turn.into_iter().flat_map(move |turn| scope.calls(&recording.timeline, turn));
        calls.map(Part::Own).chain([Part::NoCall(turn)])
    }
}

#[derive(Debug, Default)]
pub struct Work {
    pub changes: Vec<Change>,
    pub failed: Vec<Failure>,
}

/// The work of each part that was asked for.
pub struct Receipt {
    parts: HashMap<Part, usize>,
    works: Vec<Work>,
    nothing: Work,
}

impl Receipt {
    pub fn work(&self, part: Part) -> &Work {
        self.parts.get(&part).map_or(&self.nothing, |&at| &self.works[at])
    }
}

/// Takes file events, in order. Parts share an account for as long as they have the same events,
/// as a turn and its only call do.
pub struct Ledger<'a> {
    recording: &'a Recording,
    /// The place of each part's account.
    index: HashMap<Part, usize>,
    accounts: Vec<Account>,
    /// The one scope that an event's owner does not lead to.
    namesakes: Option<Scope>,
    /// The last event's owner, and the accounts that its events go to.
    route: Option<(Arc<Owner>, Vec<usize>)>,
}

#[derive(Clone)]
struct Account {
    net: NetEffects,
    failed: Vec<Failure>,
    /// How many parts share it.
    parts: usize,
}

impl<'a> Ledger<'a> {
    pub fn new(recording: &'a Recording, parts: impl IntoIterator<Item = Part>) -> Ledger<'a> {
        let index: HashMap<_, _> = parts.into_iter().map(|part| (part, 0)).collect();
        let net = NetEffects::new(recording.header.witness).comparing(&recording.versions);
        let accounts = vec![Account { net, failed: Vec::new(), parts: index.len() }];
        let namesakes = index.keys().find_map(|part| match *part {
            Part::Whole(scope) | Part::Lasting(scope) | Part::Certain(scope) => {
                matches!(scope, Scope::Namesakes(_)).then_some(scope)
            }
            _ => None,
        });
        Ledger { recording, index, accounts, namesakes, route: None }
    }

    pub fn push(&mut self, placed: &Placed) {
        let known = self.route.take().filter(|(owner, _)| Arc::ptr_eq(owner, &placed.owner));
        let route = known.unwrap_or_else(|| (placed.owner.clone(), self.route(&placed.owner)));
        for &account in &route.1 {
            let Account { net, failed, .. } = &mut self.accounts[account];
            net.push(placed);
            failed.extend(Failure::of(placed));
        }
        self.route = Some(route);
    }

    /// The parts that have the owner's events, each once.
    fn parts(&self, owner: &Owner) -> Vec<Part> {
        let timeline = &self.recording.timeline;
        let mut parts = vec![Part::innermost(owner)];
        for scope in Scope::holding(timeline, owner, self.namesakes) {
            parts.extend([Part::Whole(scope), Part::Lasting(scope)]);
            let is_certain = self.index.contains_key(&Part::Certain(scope))
                && !owner.checkout
                && scope.must_hold(timeline, owner);
            parts.extend(is_certain.then_some(Part::Certain(scope)));
        }
        parts
    }

    /// Parts that get the owner's events leave those that do not, with a copy of their account.
    fn route(&mut self, owner: &Owner) -> Vec<usize> {
        let placed = |part| Some((*self.index.get(&part)?, part));
        let mut parts: Vec<_> = self.parts(owner).into_iter().filter_map(placed).collect();
        parts.sort_unstable_by_key(|(account, _)| *account);
        let part = |group: &[(usize, Part)]| {
            let shared = &mut self.accounts[group[0].0];
            if shared.parts == group.len() {
                return group[0].0;
            }
            shared.parts -= group.len();
            let (own, place) =
                (Account { parts: group.len(), ..shared.clone() }, self.accounts.len());
            self.accounts.push(own);
            self.index.extend(group.iter().map(|(_, part)| (*part, place)));
            place
        };
        parts.chunk_by(|a, b| a.0 == b.0).map(part).collect()
    }

    pub fn finish(self) -> Receipt {
        let mut wants_all = vec![false; self.accounts.len()];
        for (part, &account) in &self.index {
            wants_all[account] |= !matches!(part, Part::Lasting(_) | Part::Certain(_));
        }
        let settle = |(Account { net, failed, .. }, all)| Work {
            changes: if all { net.changes() } else { net.lasting_changes() },
            failed,
        };
        let works = self.accounts.into_iter().zip(wants_all).map(settle).collect();
        Receipt { parts: self.index, works, nothing: Work::default() }
    }
}
