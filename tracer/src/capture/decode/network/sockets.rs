//! Following each socket from its connect to its result and its name.

use std::hash::BuildHasher;
use std::net::IpAddr;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use turntrace_ebpf::record::FIRST_BYTES;

use super::fold::{Fold, Known};
use super::hosts::{self, Opening};
use super::usage::{Act, Seen, Usage};
use crate::facts::network::{Connection, Host, Listener, Protocol, Source};
use crate::facts::{Errno, Event, Operation, ProcessId, Time};

/// At least this many of the sockets that were used last are remembered, and at most twice as many.
const REMEMBERED: usize = 4096;
/// For one process: how many addresses are remembered with their names, and how many names for each.
const MOST_ADDRESSES: usize = 4096;
const MOST_NAMES: usize = 8;

#[derive(Default)]
pub struct Sockets {
    pub fold: Fold,
    /// By their inode, which for datagrams is mixed with the peer. The newer ones are in the first.
    open: [HashMap<u64, Open>; 2],
    /// Results that overtook their connect.
    early: HashMap<u64, Option<Errno>>,
    /// Of TCP: the process, the number of the fact, and the port.
    listeners: HashMap<u64, (ProcessId, u32, u16)>,
    /// What each process has looked up, the latest last.
    names: HashMap<ProcessId, HashMap<IpAddr, Vec<String>>>,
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
    sent: Vec<u8>,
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
        self.names.remove(&process);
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
        let name = self.names_of(usage.process, usage.connection.address.ip()).last().cloned();
        let host = name.map(|name| Host { name, source: Source::Dns });
        let connection = Connection { host, ..usage.connection.clone() };
        let known = Known { process: usage.process, connection, errno, reused };
        Open {
            number: self.fold.connect(usage.time, &known, None),
            known,
            user: (usage.process, usage.execs, self.marks),
            is_unfinished: usage.is_unfinished,
            is_read: false,
            sent: Vec::new(),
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
        match self.take_out(socket).filter(|it| it.known.errno == Some(Errno::EINPROGRESS)) {
            Some(mut open) => {
                self.conclude(time, &mut open, errno);
                self.put_back(socket, open);
            }
            None => _ = self.early.insert(socket, errno),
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
            return self.ask_again(usage, open);
        }
        open.sent.extend(&usage.bytes);
        let Some(Opening { host, service }) = hosts::opening(&open.sent) else { return };
        open.is_read = true;
        open.sent = open.sent[..open.sent.len().min(8)].into();
        let Known { process, connection, .. } = &open.known;
        let host = host.and_then(|host| match (host.source, host.name.parse().ok()) {
            (Source::Proxy { .. }, address) => {
                let name = self.names_of(*process, address).last().cloned();
                Some(Host { name: name.unwrap_or(host.name), ..host })
            }
            _ if connection.protocol == Protocol::Unix => None,
            // A program can put any name into a request. The one that it looked up is where that went.
            _ => {
                let names = self.names_of(*process, connection.address.ip());
                (names.is_empty() || names.contains(&host.name)).then_some(host)
            }
        });
        self.amend(usage.time, open, |Known { connection, .. }| {
            connection.host = host.or(connection.host.take());
            connection.service = connection.service.or(service);
        });
    }

    /// A proxy that takes whole URLs can be asked for one host after another.
    fn ask_again(&mut self, usage: &Usage, open: &mut Open) {
        let connection = &open.known.connection;
        let forwards = connection.proxied().is_some() && hosts::asks_for_a_url(&open.sent);
        let next = forwards.then(|| hosts::opening(&usage.bytes)?.host).flatten();
        let next = Connection { host: next, ..connection.clone() };
        if next.proxied().is_none() {
            return;
        }
        open.received.clear();
        if next.to_string() != connection.to_string() {
            open.known =
                Known { process: usage.process, connection: next, errno: None, reused: true };
            open.number = self.fold.connect(usage.time, &open.known, None);
            open.user = (usage.process, usage.execs, self.marks);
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
        } else if let Some(answer) = hosts::accepted(&open.sent, &open.received) {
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
        let known = self.names.entry(process).or_default();
        if known.len() > MOST_ADDRESSES {
            known.clear();
        }
        for address in addresses {
            let names = known.entry(address).or_default();
            names.retain(|it| *it != name);
            names.drain(..names.len().saturating_sub(MOST_NAMES - 1));
            names.push(name.clone());
        }
    }

    fn names_of(&self, process: ProcessId, address: Option<IpAddr>) -> &[String] {
        let names = address.and_then(|address| self.names.get(&process)?.get(&address));
        names.map_or(&[], Vec::as_slice)
    }
}
