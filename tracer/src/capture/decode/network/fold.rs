//! Counting the connections and signals that are alike, between two stores.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use crate::facts::network::{Address, Connect, Connection, Service, Signal};
use crate::facts::{Errno, Event, Operation, ProcessId, Time};

/// How many peers of one process are kept apart between two marks.
const MOST_PEERS: usize = 1024;

/// What one connection is known to be.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Known {
    pub process: ProcessId,
    pub connection: Connection,
    pub errno: Option<Errno>,
    pub reused: bool,
}

#[derive(Default)]
pub struct Fold {
    /// Each has the number that follows the one before, and the first has `first`.
    events: Vec<Event>,
    first: u32,
    connections: HashMap<(Known, Option<u32>), usize>,
    signals: HashMap<(ProcessId, Signal, Option<Errno>), usize>,
    pub peers: HashMap<ProcessId, HashSet<u64>>,
}

impl Fold {
    /// Counts a connection, and gives the number of the fact that has it. It is taken out of the
    /// one that had it `before`.
    pub fn connect(&mut self, time: Time, known: &Known, before: Option<u32>) -> u32 {
        let held = before.and_then(|it| self.events.get_mut(it.wrapping_sub(self.first) as usize));
        let (time, amends) = match held {
            Some(Event { time, operation: Operation::Connect(it), .. }) => {
                it.count -= 1;
                (*time, it.amends)
            }
            _ => (time, before),
        };
        let (key, next) = ((self.blurred(known), amends), self.next());
        let index = *self.connections.entry(key).or_insert_with_key(|(known, _)| {
            let Known { process, connection, errno, reused } = known.clone();
            let connect = Connect { number: next, amends, count: 0, reused, connection };
            self.events.push(Event {
                time,
                process,
                operation: Operation::Connect(connect.into()),
                errno,
            });
            self.events.len() - 1
        });
        self.count(index);
        self.first.wrapping_add(index as u32)
    }

    pub fn signal(&mut self, time: Time, process: ProcessId, signal: Signal, errno: Option<Errno>) {
        let index = *self.signals.entry((process, signal, errno)).or_insert_with_key(|key| {
            let operation = Operation::Signal(key.1.clone().into());
            self.events.push(Event { time, process, operation, errno });
            self.events.len() - 1
        });
        self.count(index);
    }

    /// The number of the event that is added next.
    pub fn next(&self) -> u32 {
        self.first.wrapping_add(self.events.len() as u32)
    }

    /// Adds one that is not folded.
    pub fn push(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn events(&mut self) -> Vec<Event> {
        self.first = self.next();
        self.connections.clear();
        self.signals.clear();
        let mut events = std::mem::take(&mut self.events);
        events.retain(|it| !matches!(&it.operation, Operation::Connect(it) if it.count == 0));
        events.sort_by_key(|it| it.time);
        events
    }

    fn count(&mut self, index: usize) {
        match &mut self.events[index].operation {
            Operation::Connect(it) => it.count += 1,
            Operation::Signal(it) => it.count += 1,
            _ => {}
        }
    }

    /// Without its peer, if the process has had too many: a scan must not fill the recording.
    fn blurred(&mut self, known: &Known) -> Known {
        let Connection { address, host, .. } = &known.connection;
        let peer = FixedState::default().hash_one((address, host.as_ref().map(|it| &it.name)));
        let peers = self.peers.entry(known.process).or_default();
        if peers.len() < MOST_PEERS {
            peers.insert(peer);
        }
        let mut known = known.clone();
        if !peers.contains(&peer) {
            let it = &known.connection;
            let (protocol, address) = (it.protocol, Address::Many { local: it.is_local() });
            let service = it.may_reach_a_daemon().then_some(Service::Daemon).or(it.service);
            known.connection = Connection { protocol, address, host: None, bound: None, service };
        }
        known
    }
}
