//! Connections, listeners and signals.

use schemars::JsonSchema;
use serde::Serialize;

use super::{is_false, lossy};
use crate::facts::Operation;
use crate::facts::network::{Address, Protocol};
use crate::receipt::network::{Folded, fold};
use crate::receipt::{Part, Recording};

#[derive(Default, Serialize, JsonSchema)]
pub struct Effects {
    pub connections: Vec<Connection>,
    pub listeners: Vec<Listener>,
    /// Those to a process that is not the call's own.
    pub signals: Vec<Signal>,
}

#[derive(Serialize, JsonSchema)]
pub struct Socket {
    /// `tcp`, `udp`, `unix`, or `ip` for any other, such as ping's.
    pub protocol: &'static str,
    /// Null for a Unix socket, and where a process used too many addresses to keep apart.
    pub address: Option<String>,
    pub port: Option<u16>,
    /// Of a Unix socket. An abstract name begins with `@`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Peer {
    /// The name that the program used.
    pub host: Option<String>,
    /// `dns`, `tls`, `http` or `proxy`.
    pub host_from: Option<&'static str>,
    /// Through a proxy: the port that it was asked for, and whether it agreed, if that was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_port: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<bool>,
    /// Loopback or a Unix socket, and no proxy.
    pub local: bool,
}

impl Peer {
    pub fn is_proxied(&self) -> bool {
        self.host_from == Some("proxy")
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Connection {
    #[serde(flatten)]
    pub socket: Socket,
    #[serde(flatten)]
    pub peer: Peer,
    /// Null on success, and `EINPROGRESS` if the result was not seen.
    pub errno: Option<String>,
    pub count: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Listener {
    #[serde(flatten)]
    pub socket: Socket,
    /// It was still there after its call.
    #[serde(skip_serializing_if = "is_false")]
    #[schemars(default)]
    pub outlived: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Signal {
    pub signal: String,
    pub pid: Option<u32>,
    pub program: Option<String>,
    /// The process is not in the recorded tree.
    pub outside: bool,
    pub errno: Option<String>,
    pub count: u64,
}

pub enum Effect {
    Connection(Connection),
    Listener(Listener),
    Signal(Signal),
}

impl Effect {
    pub fn new(recording: &Recording, &Folded { first, count }: &Folded) -> Option<Effect> {
        let errno = first.event.errno.map(|errno| errno.name().into_owned());
        Some(match &first.event.operation {
            Operation::Connect(connect) => {
                let it = &connect.connection;
                let (host_port, accepted) = it.proxied().unzip();
                let peer = Peer {
                    host: it.name().map(String::from),
                    host_from: it.host.as_ref().map(|it| it.source.name()),
                    host_port: host_port.and(it.port()),
                    accepted: accepted.flatten(),
                    local: it.is_local(),
                };
                Effect::Connection(Connection {
                    socket: socket(it.protocol, &it.address),
                    peer,
                    errno,
                    count,
                })
            }
            Operation::Listen(it) => Effect::Listener(Listener {
                socket: socket(it.protocol, &it.address),
                outlived: errno.is_none() && recording.network.outlived(&recording.timeline, first),
            }),
            Operation::Signal(it) => Effect::Signal(Signal {
                signal: it.name().into(),
                pid: it.pid,
                program: it.program.as_ref().map(|it| lossy(it)),
                outside: it.target.is_none(),
                errno,
                count,
            }),
            _ => return None,
        })
    }
}

impl Effects {
    pub fn new(recording: &Recording, part: Part) -> Effects {
        let mut all = Effects::default();
        for folded in fold(part.beyond_files(recording).into_iter()) {
            match Effect::new(recording, &folded) {
                Some(Effect::Connection(it)) => all.connections.push(it),
                Some(Effect::Listener(it)) => all.listeners.push(it),
                Some(Effect::Signal(it)) => all.signals.push(it),
                None => {}
            }
        }
        all
    }
}

fn socket(protocol: Protocol, address: &Address) -> Socket {
    Socket {
        protocol: protocol.name(),
        address: address.ip().map(|it| it.to_string()),
        port: address.port(),
        path: address.path().map(|it| lossy(it)),
    }
}
