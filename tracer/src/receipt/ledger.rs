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
            Part::Whole(scope) => scope,
            Part::Own(call) => Scope::Call(call),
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
            Part::Whole(scope) => {
                network.all.iter().filter(|it| scope.holds(timeline, &it.owner)).collect()
            }
        }
    }

    /// Parts that share no event, and together have all of the scope's.
    pub fn disjoint(recording: &Recording, scope: Scope) -> Vec<Part> {
        let timeline = &recording.timeline;
        let mut parts = Vec::new();
        for turn in scope.turns(timeline) {
            parts.extend(scope.calls(timeline, turn).map(Part::Own));
            parts.push(Part::NoCall(Some(turn)));
        }
        parts.extend((scope == Scope::All).then_some(Part::NoCall(None)));
        parts
    }
}

#[derive(Debug, Default)]
pub struct Work {
    pub changes: Vec<Change>,
    pub failed: Vec<Failure>,
}

/// The work of each part that was asked for.
pub struct Receipt {
    parts: HashMap<Part, Work>,
    nothing: Work,
}

impl Receipt {
    pub fn work(&self, part: Part) -> &Work {
        self.parts.get(&part).unwrap_or(&self.nothing)
    }
}

/// Takes file events, in order.
pub struct Ledger<'a> {
    recording: &'a Recording,
    index: HashMap<Part, usize>,
    accounts: Vec<(NetEffects, Vec<Failure>)>,
    /// The one scope that an event's owner does not lead to.
    namesakes: Option<Scope>,
    /// The last event's owner, and the accounts that its events go to.
    route: Option<(Arc<Owner>, Vec<usize>)>,
}

impl<'a> Ledger<'a> {
    pub fn new(recording: &'a Recording, parts: impl IntoIterator<Item = Part>) -> Ledger<'a> {
        let (mut index, mut accounts) = (HashMap::default(), Vec::new());
        for part in parts {
            index.entry(part).or_insert_with(|| {
                let net = NetEffects::new(recording.header.witness);
                accounts.push((net.comparing(&recording.versions), Vec::new()));
                accounts.len() - 1
            });
        }
        let namesakes = index.keys().find_map(|part| match part {
            Part::Whole(scope @ Scope::Namesakes(_)) => Some(*scope),
            _ => None,
        });
        Ledger { recording, index, accounts, namesakes, route: None }
    }

    pub fn push(&mut self, placed: &Placed) {
        let known = self.route.take().filter(|(owner, _)| Arc::ptr_eq(owner, &placed.owner));
        let route = known.unwrap_or_else(|| (placed.owner.clone(), self.route(&placed.owner)));
        for &account in &route.1 {
            let (net, failed) = &mut self.accounts[account];
            net.push(placed);
            failed.extend(Failure::of(placed));
        }
        self.route = Some(route);
    }

    fn route(&self, owner: &Owner) -> Vec<usize> {
        let timeline = &self.recording.timeline;
        let mut scopes = vec![Scope::All];
        scopes.extend(owner.turn.map(Scope::Turn));
        for call in timeline.lineage(owner.call) {
            scopes.extend([Scope::Call(call), Scope::Turn(timeline.calls[call.0].turn)]);
        }
        scopes.extend(self.namesakes.filter(|scope| scope.holds(timeline, owner)));
        let parts = scopes.into_iter().map(Part::Whole).chain([Part::innermost(owner)]);
        let mut route: Vec<_> = parts.filter_map(|part| self.index.get(&part).copied()).collect();
        route.sort_unstable();
        route.dedup();
        route
    }

    pub fn finish(self) -> Receipt {
        let mut parts: Vec<_> = self.index.into_iter().collect();
        parts.sort_unstable_by_key(|(_, account)| *account);
        let settle = |(net, failed): (NetEffects, _)| Work { changes: net.changes(), failed };
        let works = self.accounts.into_iter().map(settle);
        let parts = parts.into_iter().map(|(part, _)| part).zip(works).collect();
        Receipt { parts, nothing: Work::default() }
    }
}
