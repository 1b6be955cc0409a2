//! Following each socket from its connect to its result and its name.

use std::hash::BuildHasher;
use std::net::IpAddr;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use turntrace_ebpf::record::FIRST_BYTES;

use super::fold::{Fold, Known};
use super::hosts::{self, Opening};
use super::lookups::Lookups;
use super::usage::{Act, Seen, Usage};
use crate::facts::network::{Connection, Host, Listener, Protocol, Source};
use crate::facts::{Errno, Event, Operation, ProcessId, Time};

/// At least this many of the sockets that were used last are remembered, and at most twice as many.
const REMEMBERED: usize = 4096;

#[derive(Default)]
pub struct Sockets {
    pub fold: Fold,
    /// By their inode, which for datagrams is mixed with the peer. The newer ones are in the first.
    open: [HashMap<u64, Open>; 2],
    /// Results that overtook their connect.
    early: HashMap<u64, Option<Errno>>,
    /// Of TCP: the process, the number of the fact, and the port.
    listeners: HashMap<u64, (ProcessId, u32, u16)>,
    lookups: HashMap<ProcessId, Lookups>,
    marks: u32,
}

struct Open {
    known: Known,
    /// The fact that counts it.
    number: u32,
    /// Who used it last: the process, its execs, and the marks so far.
    user: (ProcessId, u16, u32),
    /// The next connect only collects the result of this one.
    is_unfinished: bool,
    /// Whether its first bytes have told what they will.
    is_read: bool,
    /// A proxy was asked again before it answered, so its replies cannot be told apart.
    is_pipelined: bool,
    sent: Vec<u8>,
    /// What may be the start of the next request to a proxy.
    unread: Vec<u8>,
    received: Vec<u8>,
}

impl Sockets {
    pub fn take(&mut self, seen: &Seen) {
        match seen {
            &Seen::Settled { time, socket, errno } => self.settle(time, socket, errno),
            Seen::Usage(usage) => match (usage.act, usage.is_stream) {
                (Act::Listen, _) => self.listen(usage),
                (Act::Connect, _) => self.connect(usage),
                (Act::Send, true) => self.send(usage),
                (Act::Send, false) => self.datagram(usage),
                (Act::Receive, true) => self.receive(usage),
                (Act::Receive, false) => self.learn(usage.process, &usage.bytes),
            },
        }
    }

    pub fn pass_mark(&mut self) {
        self.marks = self.marks.wrapping_add(1);
        self.fold.peers.clear();
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.lookups.remove(&process);
        self.fold.peers.remove(&process);
    }

    fn take_out(&mut self, key: u64) -> Option<Open> {
        self.open.iter_mut().find_map(|open| open.remove(&key))
    }

    fn put_back(&mut self, key: u64, open: Open) {
        if self.open[0].len() >= REMEMBERED {
            self.open.swap(0, 1);
            self.open[0].clear();
            self.early.clear();
        }
        self.open[0].insert(key, open);
    }

    fn begin(&mut self, usage: &Usage, errno: Option<Errno>, reused: bool) -> Open {
        let name = self.name(usage.process, usage.connection.address.ip());
        let host = name.map(|name| Host { name, source: Source::Dns });
        let connection = Connection { host, ..usage.connection.clone() };
        let known = Known { process: usage.process, connection, errno, reused };
        Open {
            number: self.fold.connect(usage.time, &known, None),
            known,
            user: (usage.process, usage.execs, self.marks),
            is_unfinished: usage.is_unfinished,
            is_read: false,
            is_pipelined: false,
            sent: Vec::new(),
            unread: Vec::new(),
            received: Vec::new(),
        }
    }

    fn amend(&mut self, time: Time, open: &mut Open, change: impl FnOnce(&mut Known)) {
        let before = open.known.clone();
        change(&mut open.known);
        if open.known != before {
            open.number = self.fold.connect(time, &open.known, Some(open.number));
        }
    }

    fn conclude(&mut self, time: Time, open: &mut Open, errno: Option<Errno>) {
        if open.known.errno == Some(Errno::EINPROGRESS) {
            self.amend(time, open, |it| it.errno = errno);
        }
    }

    fn connect(&mut self, usage: &Usage) {
        let early = self.early.remove(&usage.socket);
        let errno =
            early.filter(|_| usage.errno == Some(Errno::EINPROGRESS)).unwrap_or(usage.errno);
        let open = match self.take_out(usage.socket).filter(|it| it.is_unfinished) {
            Some(mut open) => {
                self.conclude(usage.time, &mut open, errno);
                Open { is_unfinished: usage.is_unfinished, ..open }
            }
            None => self.begin(usage, errno, false),
        };
        self.put_back(usage.socket, open);
    }

    fn settle(&mut self, time: Time, socket: u64, errno: Option<Errno>) {
        if let Some((process, number, _)) = self.listeners.remove(&socket) {
            let operation = Operation::Unlisten { number };
            return self.fold.push(Event { time, process, operation, errno: None });
        }
        match self.take_out(socket) {
            // Its connect may have seen already that it was made.
            Some(mut open) if open.known.errno.is_none_or(|it| it == Errno::EINPROGRESS) => {
                self.conclude(time, &mut open, errno);
                self.put_back(socket, open);
            }
            _ => _ = self.early.insert(socket, errno),
        }
    }

    fn listen(&mut self, usage: &Usage) {
        let Connection { protocol, address, .. } = usage.connection.clone();
        let Usage { time, process, errno, .. } = *usage;
        let number = self.fold.next();
        if self.listeners.contains_key(&usage.socket) {
            return;
        }
        if (protocol, errno) == (Protocol::Tcp, None) {
            self.listeners.insert(usage.socket, (process, number, usage.own_port));
        }
        let operation = Operation::Listen(Listener { number, protocol, address }.into());
        self.fold.push(Event { time, process, operation, errno });
    }

    fn datagram(&mut self, usage: &Usage) {
        let key = FixedState::default().hash_one((usage.socket, &usage.connection, usage.errno));
        let mut open = self.take_out(key).unwrap_or_else(|| self.begin(usage, usage.errno, false));
        self.reuse(usage, &mut open);
        self.put_back(key, open);
    }

    fn send(&mut self, usage: &Usage) {
        // The probe cannot tell a socket that was accepted if its listener has a backlog of 0.
        let is_inbound = |it: &Sockets| it.listeners.values().any(|it| it.2 == usage.own_port);
        let mut open = match self.take_out(usage.socket) {
            Some(open) => open,
            // TCP's fast open connects with its first send.
            None if usage.is_addressed => self.begin(usage, usage.errno, false),
            None if usage.errno.is_some() || is_inbound(self) => return,
            None => self.begin(usage, None, true),
        };
        if usage.errno.is_none_or(|it| it == Errno::EINPROGRESS) {
            self.read(usage, &mut open);
            self.reuse(usage, &mut open);
        }
        self.put_back(usage.socket, open);
    }

    /// Counts the connection for one more user, if it is another.
    fn reuse(&mut self, usage: &Usage, open: &mut Open) {
        let user = (usage.process, usage.execs, self.marks);
        if std::mem::replace(&mut open.user, user) != user {
            let (process, errno) = (usage.process, usage.errno);
            let known = Known { process, errno, reused: true, ..open.known.clone() };
            let number = self.fold.connect(usage.time, &known, None);
            // What comes to light from now on is this user's doing.
            (open.known, open.number) = (known, number);
        }
    }

    fn read(&mut self, usage: &Usage, open: &mut Open) {
        self.conclude(usage.time, open, usage.errno);
        if usage.bytes.is_empty() {
            return;
        }
        if open.is_read {
            return self.ask_again(usage, open, &usage.bytes, 0);
        }
        open.sent.extend(&usage.bytes);
        let Some(Opening { host, service }) = hosts::opening(&open.sent) else { return };
        open.is_read = true;
        let sent = std::mem::take(&mut open.sent);
        open.sent = sent[..sent.len().min(8)].into();
        let Known { process, connection, .. } = &open.known;
        let host = host.and_then(|host| match (host.source, host.name.parse().ok()) {
            (Source::Proxy { .. }, address) => {
                Some(Host { name: self.name(*process, address).unwrap_or(host.name), ..host })
            }
            _ => {
                let address = connection.address.ip()?;
                let lookups = self.lookups.get_mut(process);
                lookups.is_none_or(|it| it.bears_out(address, &host.name)).then_some(host)
            }
        });
        self.amend(usage.time, open, |Known { connection, .. }| {
            connection.host = host.or(connection.host.take());
            connection.service = connection.service.or(service);
        });
        self.ask_again(usage, open, &sent, 1);
    }

    /// A proxy that takes whole URLs can be asked for one host after another. The first `counted`
    /// requests in the bytes are known.
    fn ask_again(&mut self, usage: &Usage, open: &mut Open, bytes: &[u8], counted: usize) {
        if open.known.connection.proxied().is_none() || !hosts::asks_for_a_url(&open.sent) {
            return;
        }
        for host in hosts::requests(&mut open.unread, bytes).into_iter().skip(counted) {
            open.is_pipelined |= std::mem::take(&mut open.received).is_empty();
            let next = Connection { host: Some(host), ..open.known.connection.clone() };
            if next.to_string() != open.known.connection.to_string() {
                open.known =
                    Known { process: usage.process, connection: next, errno: None, reused: true };
                open.number = self.fold.connect(usage.time, &open.known, None);
                open.user = (usage.process, usage.execs, self.marks);
            }
        }
    }

    fn receive(&mut self, usage: &Usage) {
        let Some(mut open) = self.take_out(usage.socket) else { return };
        open.received.extend(&usage.bytes);
        open.received.truncate(FIRST_BYTES as usize);
        if open.known.connection.address.port() == Some(53) {
            // Over TCP, each message is led by its length.
            while let Some((length, rest)) = open.received.split_first_chunk()
                && let Some((message, rest)) =
                    rest.split_at_checked(u16::from_be_bytes(*length).into())
            {
                self.learn(usage.process, message);
                open.received = rest.into();
            }
        } else if !open.is_pipelined
            && let Some(answer) = hosts::accepted(&open.sent, &open.received)
        {
            self.amend(usage.time, &mut open, |it| {
                if let Some(Host { source: Source::Proxy { accepted, .. }, .. }) =
                    &mut it.connection.host
                {
                    *accepted = Some(answer);
                }
            });
        }
        self.put_back(usage.socket, open);
    }

    fn learn(&mut self, process: ProcessId, message: &[u8]) {
        let Some((name, addresses)) = hosts::answer(message) else { return };
        self.lookups.entry(process).or_default().learn(&name, &addresses);
    }

    fn name(&mut self, process: ProcessId, address: Option<IpAddr>) -> Option<String> {
        self.lookups.get_mut(&process)?.name(address?)
    }
}
