//! From the records about sockets and signals to facts.
//!
//! `usage` reads a record. The records then wait in a queue, because the bytes that come with some
//! are the traced side's, and `hosts` reads those on a thread without rights. `sockets` follows each
//! socket from its connect to its name, with the help of `lookups`, and `fold` counts those that are alike.

mod fold;
pub mod hosts;
mod lookups;
mod sockets;
#[cfg(test)]
mod tests;
mod usage;

use std::net::IpAddr;

use bstr::BString;
use turntrace_ebpf::record::{Header, Socket};

use self::sockets::Sockets;
use self::usage::{Seen, Usage, errno};
use super::system::LiveSystem;
use crate::facts::network::{Service, Signal};
use crate::facts::{Fact, Loss, LossCause, ProcessId, Time};

/// The queue is read when it weighs this much.
const QUEUE_BYTES: usize = 1 << 20;
const DNS_PORT: u16 = 53;
/// How long the resolvers are taken to stay as they were.
const SETTINGS_LAST: Time = 1_000_000_000;

#[derive(Default)]
pub struct Network {
    queue: Vec<Seen>,
    weight: usize,
    has_bytes: bool,
    sockets: Sockets,
    /// From the oldest record that is not yet in a fact to the newest.
    waiting: Option<(Time, Time)>,
    /// How many records could not be read.
    unread: u64,
    resolvers: Option<(Time, Vec<IpAddr>)>,
}

impl Network {
    /// False if something was sent, and it cannot be told where. `folder` is the process's.
    pub fn take(
        &mut self,
        header: &Header,
        process: ProcessId,
        socket: &Socket,
        bytes: &[u8],
        folder: Option<&BString>,
        system: &dyn LiveSystem,
    ) -> bool {
        let mut usage = match Usage::read(header, process, socket, bytes, folder) {
            Ok(usage) => usage,
            Err(is_lost) => return !is_lost,
        };
        let address = &usage.connection.address;
        if let (Some(ip), Some(DNS_PORT)) = (address.ip(), address.port()) {
            self.resolvers.take_if(|(read, _)| header.time > read.saturating_add(SETTINGS_LAST));
            let (_, known) =
                self.resolvers.get_or_insert_with(|| (header.time, system.resolvers()));
            usage.connection.service = known.contains(&ip).then_some(Service::Resolver);
        }
        self.weight += size_of::<Seen>() + usage.bytes.len();
        self.has_bytes |= !usage.bytes.is_empty();
        self.queue.push(Seen::Usage(usage));
        self.wait(header.time);
        if self.weight > QUEUE_BYTES {
            self.read_queue(system);
        }
        true
    }

    pub fn settle(&mut self, header: &Header) {
        let (time, socket) = (header.time, header.token);
        self.queue.push(Seen::Settled { time, socket, errno: errno(header.result) });
        self.wait(time);
    }

    pub fn signal(&mut self, header: &Header, process: ProcessId, signal: Signal) {
        self.sockets.fold.signal(header.time, process, signal, errno(header.result));
        self.wait(header.time);
    }

    fn wait(&mut self, time: Time) {
        let (_, newest) = self.waiting.get_or_insert((time, time));
        *newest = time.max(*newest);
    }

    pub fn has_waited(&self, since: Time) -> bool {
        self.waiting.is_some_and(|(oldest, _)| oldest < since)
    }

    fn read_queue(&mut self, system: &dyn LiveSystem) {
        let Network { queue, sockets, .. } = self;
        queue.reverse();
        let mut work = || {
            while let Some(seen) = queue.last() {
                sockets.take(seen);
                queue.pop();
            }
        };
        if self.has_bytes {
            system.without_rights(&mut work);
        } else {
            work();
        }
        self.unread += self.queue.drain(..).count() as u64;
        (self.weight, self.has_bytes) = (0, false);
    }

    /// The facts of all that was taken.
    pub fn facts(&mut self, system: &dyn LiveSystem) -> impl Iterator<Item = Fact> + use<> {
        let mut facts = Vec::new();
        if let Some((from, to)) = self.waiting.take() {
            self.read_queue(system);
            facts.extend(self.sockets.fold.events().into_iter().map(Fact::Event));
            let (count, cause) = (std::mem::take(&mut self.unread), LossCause::Undecoded);
            let loss = Loss { from, to, count, process: None, cause };
            facts.extend((count > 0).then_some(Fact::Loss(loss)));
        }
        facts.into_iter()
    }

    /// What follows [`Network::facts`] may be another call's.
    pub fn pass_mark(&mut self) {
        self.sockets.pass_mark();
    }

    /// The process's program has ended, after [`Network::facts`].
    pub fn forget(&mut self, process: Option<ProcessId>) {
        process.inspect(|&it| self.sockets.forget(it));
    }
}
