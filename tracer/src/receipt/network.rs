//! A recording's connections, listeners and signals, each with its owner.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Placed;
use super::timeline::{Basis, CallIx, Owner, Timeline, TurnIx};
use crate::facts::network::{Address, Connect, Connection, Listener, Protocol, Signal};
use crate::facts::{Errno, Event, Operation, Origin, ProcessId, Seq, Start, Time};

/// A server that a call's last command kills may take this long to go.
const GRACE: Time = 100_000_000;

/// How many UDP and Unix listeners of one process are followed through its forks.
const MOST_HELD: usize = 64;

/// Takes the events of the outline, in order.
#[derive(Default)]
pub struct Gathered {
    events: Vec<(Seq, Event)>,
    /// When each listener was closed, by its number.
    closed: HashMap<u32, Time>,
    /// The kernel tells only of TCP's closing. Any other is taken to last while a program that had it does.
    holders: HashMap<ProcessId, Vec<u32>>,
    holds: HashMap<u32, usize>,
}

impl Gathered {
    pub fn push(&mut self, seq: Seq, event: &Event) {
        let held = match &event.operation {
            Operation::Unlisten { number } => {
                self.closed.insert(*number, event.time);
                return;
            }
            Operation::Listen(it) if it.protocol != Protocol::Tcp => vec![it.number],
            Operation::Start(Start { origin: Origin::Forked { parent }, .. }) => {
                let held = self.holders.get(parent).into_iter().flatten();
                held.rev().take(MOST_HELD).copied().collect()
            }
            Operation::Exec(_) | Operation::Exit(_) => {
                for number in self.holders.remove(&event.process).unwrap_or_default() {
                    let holds = self.holds.entry(number).or_insert(1);
                    *holds -= 1;
                    self.closed.extend((*holds == 0).then_some((number, event.time)));
                }
                return;
            }
            _ => Vec::new(),
        };
        for number in held {
            self.holders.entry(event.process).or_default().push(number);
            *self.holds.entry(number).or_default() += 1;
        }
        self.events.extend(event.operation.is_beyond_files().then(|| (seq, event.clone())));
    }
}

#[derive(Default)]
pub struct Network {
    /// In order, as they turned out. A signal to a process of the sender's own call is none.
    pub all: Vec<Placed>,
    /// Each connection that may have reached a daemon, and the recorded listener that took it, if any.
    daemons: Vec<(usize, Option<usize>)>,
    closed: HashMap<u32, Time>,
    /// With those of nested calls.
    by_call: HashMap<CallIx, Vec<usize>>,
    by_turn: HashMap<Option<TurnIx>, Vec<usize>>,
}

impl Network {
    pub fn new(gathered: Gathered, timeline: &Timeline) -> Network {
        let mut all = place(gathered.events, timeline);
        all.retain(|it| match &it.event.operation {
            Operation::Connect(connect) => connect.count > 0,
            Operation::Signal(signal) => {
                let target = signal.target.and_then(|id| timeline.owner_at(ProcessId(id), it.seq));
                target.is_none_or(|target| match it.owner.call {
                    Some(call) => !timeline.lineage(target.call).any(|it| it == call),
                    None => target.call.is_some(),
                })
            }
            _ => true,
        });
        tell_own_traffic(&mut all, timeline);
        let mut network = Network { closed: gathered.closed, ..Network::default() };
        let mut listeners = HashMap::default();
        for (index, placed) in all.iter().enumerate() {
            let mut turns = vec![placed.owner.turn];
            for call in timeline.lineage(placed.owner.call) {
                network.by_call.entry(call).or_default().push(index);
                let turn = Some(timeline.calls[call.0].turn);
                turns.extend((!turns.contains(&turn)).then_some(turn));
            }
            turns.into_iter().for_each(|turn| network.by_turn.entry(turn).or_default().push(index));
            if let Some(it) = placed.listener().filter(|_| placed.event.errno.is_none()) {
                listeners.insert(door(it.protocol, &it.address), index);
            }
            if let Some(it) = placed.connection().filter(|it| it.may_reach_a_daemon())
                && placed.event.errno.is_none_or(|errno| errno == Errno::EINPROGRESS)
            {
                let bound = it.bound.clone().map(Address::Path);
                let mut doors = bound.iter().chain([&it.address]).filter(|_| it.is_local());
                let is_open = |listener: &usize| {
                    network.closed_at(&all[*listener]).is_none_or(|time| time >= placed.event.time)
                };
                let listener = doors
                    .find_map(|to| listeners.get(&door(it.protocol, to)).copied())
                    .filter(is_open);
                network.daemons.push((index, listener));
            }
        }
        Network { all, ..network }
    }

    /// The event with this number, as it turned out.
    pub fn at(&self, seq: Seq) -> Option<&Placed> {
        self.all.get(self.all.binary_search_by_key(&seq, |it| it.seq).ok()?)
    }

    pub fn of_call(&self, call: CallIx) -> impl Iterator<Item = &Placed> {
        self.by_call.get(&call).into_iter().flatten().map(|&index| &self.all[index])
    }

    pub fn of_turn(&self, turn: Option<TurnIx>) -> impl Iterator<Item = &Placed> {
        self.by_turn.get(&turn).into_iter().flatten().map(|&index| &self.all[index])
    }

    /// The connections to what may have worked for its client, but for those whose listener `is_seen`.
    pub fn daemons(&self, is_seen: impl Fn(&Placed) -> bool) -> impl Iterator<Item = &Placed> {
        let unseen =
            self.daemons.iter().filter(move |it| !it.1.is_some_and(|it| is_seen(&self.all[it])));
        unseen.map(|it| &self.all[it.0])
    }

    /// Whether it is among those, and no recorded listener took it.
    pub fn is_to_a_daemon(&self, connection: &Placed) -> bool {
        let found = self.daemons.binary_search_by_key(&connection.seq, |it| self.all[it.0].seq);
        found.is_ok_and(|it| self.daemons[it].1.is_none())
    }

    /// Whether a listener was still there after the call that made it.
    pub fn outlived(&self, timeline: &Timeline, listener: &Placed) -> bool {
        let call = listener.owner.call.map(|call| &timeline.calls[call.0]);
        let Some((call, ended)) = call.and_then(|it| Some((it, it.ended?))) else { return false };
        let is_later = |time: Option<Time>| time.is_none_or(|it| it > ended.saturating_add(GRACE));
        // Its closing can be missed, and then no process is left that could have it.
        let exited = timeline.ended(listener.event.process).map(|it| it.1);
        is_later(self.closed_at(listener)) && (is_later(call.quiet) || is_later(exited))
    }

    fn closed_at(&self, listener: &Placed) -> Option<Time> {
        self.closed.get(&listener.listener()?.number).copied()
    }
}

/// What a listener and a local connection to it have in common.
fn door(protocol: Protocol, address: &Address) -> (Protocol, Option<bstr::BString>, Option<u16>) {
    (protocol, address.path().cloned(), address.port())
}

/// An amendment takes its connections out of the earlier fact, and has that one's owner.
fn place(events: Vec<(Seq, Event)>, timeline: &Timeline) -> Vec<Placed> {
    let (mut all, mut numbers) = (Vec::<Placed>::new(), HashMap::<u32, usize>::default());
    for (seq, event) in events {
        let mut owner = None;
        if let Operation::Connect(connect) = &event.operation {
            if let Some(&index) = connect.amends.and_then(|number| numbers.get(&number))
                && let Operation::Connect(earlier) = &mut all[index].event.operation
            {
                earlier.count = earlier.count.saturating_sub(connect.count);
                owner = Some(all[index].owner.clone());
            }
            numbers.insert(connect.number, all.len());
        }
        let owner =
            owner.unwrap_or_else(|| timeline.owner(seq, &event, &|it| it.path.clone()).into());
        all.push(Placed { seq, event, owner });
    }
    all
}

/// What an agent talks to while it fetches a page is its own if it does so at other times too, as with
/// its model. A remote MCP server is one of those as well, so with other tools it stays in doubt.
fn tell_own_traffic(all: &mut [Placed], timeline: &Timeline) {
    let peer = |it: &Placed| it.connection().map(|peer| (it.event.process, peer.to_string()));
    let own: HashSet<_> =
        all.iter().filter(|it| it.owner.basis.is_none()).filter_map(peer).collect();
    for placed in all.iter_mut().filter(|it| it.owner.basis == Some(Basis::Ambiguous)) {
        let is_in_no_call = |it: &Owner| it.basis.is_none();
        if placed.owner.candidates.iter().all(|call| timeline.calls[call.0].fetches())
            && peer(placed).is_some_and(|it| own.contains(&it))
            && let Some(owner) =
                timeline.owner_at(placed.event.process, placed.seq).filter(is_in_no_call)
        {
            placed.owner = Arc::new(owner);
        }
    }
}

impl Placed {
    pub fn connect(&self) -> Option<&Connect> {
        if let Operation::Connect(it) = &self.event.operation { Some(it) } else { None }
    }

    pub fn connection(&self) -> Option<&Connection> {
        self.connect().map(|it| &it.connection)
    }

    pub fn listener(&self) -> Option<&Listener> {
        if let Operation::Listen(it) = &self.event.operation { Some(it) } else { None }
    }

    pub fn signal(&self) -> Option<&Signal> {
        if let Operation::Signal(it) = &self.event.operation { Some(it) } else { None }
    }
}

/// Events that are alike: the first, and how many connections, listeners or signals they stand for.
pub struct Folded<'a> {
    pub first: &'a Placed,
    pub count: u64,
}

/// In the order of the first of each. Using a connection again does not count it again, and a
/// listener that was refused is none.
pub fn fold<'a>(events: impl Iterator<Item = &'a Placed>) -> Vec<Folded<'a>> {
    let (mut folded, mut places) = (Vec::<Folded>::new(), HashMap::default());
    for first in events.filter(|it| it.listener().is_none() || it.event.errno.is_none()) {
        let signal = first.signal().map(|it| (it.number, it.pid, &it.program));
        let listener = first.listener().map(|it| (it.protocol, &it.address, first.owner.call));
        let key = (first.connection(), listener, signal, first.event.errno);
        let place = *places.entry(key).or_insert(folded.len());
        folded.extend((place == folded.len()).then_some(Folded { first, count: 0 }));
        folded[place].count += u64::from(match &first.event.operation {
            Operation::Connect(it) => it.count * u32::from(!it.reused),
            Operation::Signal(it) => it.count,
            _ => 1,
        });
    }
    folded.iter_mut().for_each(|it| it.count = it.count.max(1));
    folded
}
