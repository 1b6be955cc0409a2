//! Connections, listeners and signals as every view tells them: one line for each host.

use super::text::{self, count, safe};
use crate::facts::network::{Connection, Listener, Protocol, Service, Signal, Source};
use crate::facts::{Errno, Operation};
use crate::receipt::network::{Folded, fold};
use crate::receipt::{Part, Placed, Recording};

/// How many hosts, listeners or signals get a line of their own, and how many things a line names.
const MOST_LINES: usize = 8;
const NAMED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Another machine, or whatever a proxy was asked for.
    Host,
    Loopback,
    /// Something on this machine and outside the recording, which may have worked for the call.
    Daemon,
    Listener,
    Signal,
    /// All that the agent itself talked to.
    OwnTraffic,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Kind::Host => "host",
            Kind::Loopback => "local",
            Kind::Daemon => "daemon",
            Kind::Listener => "listened",
            Kind::Signal => "signal",
            Kind::OwnTraffic => "traffic",
        }
    }
}

pub struct Effect<'a> {
    pub kind: Kind,
    /// A listener that outlived its call, or a signal to a process outside the recording.
    pub is_warning: bool,
    /// From the traced side, and [`safe`].
    pub text: String,
    /// It never quotes the traced side.
    pub result: String,
    pub first: &'a Placed,
}

/// What a part did beyond files. It leaves out what a program does without meaning to: asking the
/// resolver or a name service, logging, and talking to its own processes by Unix sockets.
pub fn effects(recording: &Recording, part: Part) -> Vec<Effect<'_>> {
    shortened(every_effect(recording, part))
}

/// The same, however many there are.
pub fn every_effect(recording: &Recording, part: Part) -> Vec<Effect<'_>> {
    let Recording { timeline, network, .. } = recording;
    let is_own = |it: &Placed| it.owner.basis.is_none() && timeline.knows_calls();
    let (mut all, mut groups, mut places) =
        (Vec::new(), Vec::<(Kind, Vec<Folded>)>::new(), foldhash::HashMap::default());
    for folded in fold(part.beyond_files(recording).into_iter()) {
        let first = folded.first;
        match &first.event.operation {
            Operation::Listen(it) if !is_own(first) => all.push(listener(recording, first, it)),
            Operation::Signal(it) if !is_own(first) || it.target.is_none() => {
                all.push(signal(&folded, it));
            }
            Operation::Connect(connect) => {
                let it = &connect.connection;
                let kind = match it.is_local() {
                    _ if it.service == Some(Service::Resolver) => continue,
                    true if network.is_to_a_daemon(first) && !is_own(first) => Kind::Daemon,
                    true if it.protocol == Protocol::Unix => continue,
                    _ if is_own(first) => Kind::OwnTraffic,
                    true => Kind::Loopback,
                    false => Kind::Host,
                };
                let peer = (kind != Kind::OwnTraffic).then(|| it.peer());
                let place = *places.entry((kind.label(), peer)).or_insert(groups.len());
                groups.extend((place == groups.len()).then_some((kind, Vec::new())));
                groups[place].1.push(folded);
            }
            _ => {}
        }
    }
    all.extend(groups.iter().map(|(kind, group)| connections(*kind, group)));
    all.sort_by_key(|it| (it.kind, !it.is_warning));
    all
}

fn shortened(all: Vec<Effect>) -> Vec<Effect> {
    let mut kept = Vec::<Effect>::new();
    let mut rest = all.into_iter().peekable();
    while let Some(kind) = rest.peek().map(|it| it.kind) {
        let mut alike: Vec<_> = std::iter::from_fn(|| rest.next_if(|it| it.kind == kind)).collect();
        if alike.len() > MOST_LINES {
            let more = alike.len() - (MOST_LINES - 1);
            alike.truncate(MOST_LINES);
            let last = &mut alike[MOST_LINES - 1];
            (last.text, last.result) =
                (format!("… and {} more", text::number(more as u64)), String::new());
        }
        kept.extend(alike);
    }
    kept
}

/// The first few that differ.
fn few(items: impl Iterator<Item = String>) -> String {
    let mut named = Vec::new();
    for item in items {
        match named.len() {
            _ if named.contains(&item) => {}
            NAMED => return named.join(", ") + ", …",
            _ => named.push(item),
        }
    }
    named.join(", ")
}

fn connections<'a>(kind: Kind, group: &[Folded<'a>]) -> Effect<'a> {
    let all = || group.iter().filter_map(|it| Some((it, it.first.connection()?)));
    // Both ends of a relay to a proxy are in the recording.
    let is_relayed = all().any(|it| it.1.protocol != Protocol::Unix);
    let each = || all().filter(|it| !is_relayed || it.1.protocol != Protocol::Unix);
    let first = group[0].first;
    let text = match kind {
        Kind::OwnTraffic => few(each().map(|it| it.1.peer())),
        _ => few(each().map(|it| it.1.to_string())),
    };
    let mut remarks = match each().map(|it| it.0.count).sum() {
        1 => Vec::new(),
        times => vec![count(times, "connection")],
    };
    let is_made = |(it, peer): &(&Folded, &Connection)| outcome(it.first, peer).is_none();
    match kind {
        Kind::OwnTraffic => remarks.insert(0, "the agent's own".into()),
        _ => {
            let is_udp = each().all(|it| it.1.protocol == Protocol::Udp);
            remarks.extend(is_udp.then(|| "UDP".into()));
            remarks
                .push(few(each().filter_map(|it| Some(source(it.1.host.as_ref()?.source).into()))));
            // Programs try one address after another.
            let made: foldhash::HashSet<_> = each().filter(is_made).map(|it| it.1.port()).collect();
            let failed = each().filter(|it| !made.contains(&it.1.port()));
            remarks.push(few(failed.filter_map(|(it, peer)| {
                let port =
                    peer.port().filter(|_| !made.is_empty()).map(|it| format!("port {it}: "));
                Some(port.unwrap_or_default() + &outcome(it.first, peer)?)
            })));
            remarks.extend((!first.owner.candidates.is_empty()).then(|| "perhaps a call's".into()));
        }
    }
    remarks.retain(|it| !it.is_empty());
    Effect { kind, is_warning: false, text: safe(text), result: remarks.join(", "), first }
}

fn source(source: Source) -> &'static str {
    match source {
        Source::Dns => "named by DNS",
        Source::Tls => "named in TLS",
        Source::Http => "named in HTTP",
        Source::Proxy { .. } => "through a proxy",
    }
}

/// Why it was not made.
fn outcome(placed: &Placed, connection: &Connection) -> Option<String> {
    match (placed.event.errno, connection.proxied()) {
        (Some(Errno::EINPROGRESS), _) => Some("no answer seen".into()),
        (Some(Errno::ECONNABORTED), _) => Some("given up".into()),
        (Some(errno), _) => Some(errno.meaning()),
        (None, Some((_, Some(false)))) => Some("refused".into()),
        (None, _) => None,
    }
}

fn listener<'a>(recording: &Recording, first: &'a Placed, listener: &Listener) -> Effect<'a> {
    let is_warning = recording.network.outlived(&recording.timeline, first);
    let text = match listener.address.path() {
        Some(path) if path.starts_with(b"/") => text::path(&recording.header, path),
        _ => safe(listener.address.to_string()),
    };
    let result = match (listener.protocol, is_warning) {
        (Protocol::Tcp, true) => "still listening after the call",
        (Protocol::Udp, true) => "UDP, by a process that outlived the call",
        (_, true) => "by a process that outlived the call",
        (Protocol::Udp, false) => "UDP",
        (_, false) => "",
    };
    Effect { kind: Kind::Listener, is_warning, text, result: result.into(), first }
}

fn signal<'a>(&Folded { first, count: times }: &Folded<'a>, signal: &Signal) -> Effect<'a> {
    let program = signal.program.as_ref().map_or("a process".into(), safe);
    let pid = signal.pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
    let is_warning = signal.target.is_none();
    let place = if is_warning { "outside the recording" } else { "not the call's own" };
    let remarks = [
        Some(place.into()),
        first.event.errno.map(Errno::meaning),
        (times > 1).then(|| count(times, "time")),
    ];
    let result = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    Effect {
        kind: Kind::Signal,
        is_warning,
        text: format!("{} to {program}{pid}", signal.name()),
        result,
        first,
    }
}
