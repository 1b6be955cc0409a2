//! Connections, listeners and signals.

use std::borrow::Cow;
use std::net::{IpAddr, SocketAddr};

use bstr::BString;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    Tcp,
    Udp,
    Unix,
    /// Any other over IP, such as ping's.
    Ip,
}

impl Protocol {
    pub fn name(self) -> &'static str {
        match self {
            Protocol::Tcp => "tcp",
            Protocol::Udp => "udp",
            Protocol::Unix => "unix",
            Protocol::Ip => "ip",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// Never IPv4-mapped.
    Ip { ip: IpAddr, port: u16 },
    /// As the process sees it. An abstract name begins with `@`.
    Path(BString),
    /// Stands for those of a process that has used too many to keep apart.
    Many { local: bool },
}

impl Address {
    pub fn ip(&self) -> Option<IpAddr> {
        if let Address::Ip { ip, .. } = self { Some(*ip) } else { None }
    }

    pub fn port(&self) -> Option<u16> {
        if let Address::Ip { port, .. } = self { Some(*port) } else { None }
    }

    pub fn path(&self) -> Option<&BString> {
        if let Address::Path(path) = self { Some(path) } else { None }
    }

    pub fn is_local(&self) -> bool {
        match self {
            Address::Ip { ip, .. } => ip.is_loopback() || ip.is_unspecified(),
            Address::Path(_) => true,
            Address::Many { local } => *local,
        }
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Address::Ip { ip, port: 0 } => ip.fmt(out),
            Address::Ip { ip, port } => SocketAddr::new(*ip, *port).fmt(out),
            Address::Path(path) => path.fmt(out),
            Address::Many { local: true } => out.write_str("many other local addresses"),
            Address::Many { local: false } => out.write_str("many other addresses"),
        }
    }
}

/// Where a socket leads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Connection {
    pub protocol: Protocol,
    pub address: Address,
    /// The name that a Unix socket's listener gave it, if that is another.
    pub bound: Option<BString>,
    pub host: Option<Host>,
    pub service: Option<Service>,
}

impl Connection {
    pub fn is_local(&self) -> bool {
        self.address.is_local() && self.proxied().is_none()
    }

    /// The port that a proxy was asked for, and whether it agreed, if that was seen.
    pub fn proxied(&self) -> Option<(u16, Option<bool>)> {
        match self.host.as_ref()?.source {
            Source::Proxy { port, accepted } => Some((port, accepted)),
            _ => None,
        }
    }

    /// That of the host, also behind a proxy.
    pub fn port(&self) -> Option<u16> {
        self.proxied().map_or(self.address.port(), |(port, _)| (port != 0).then_some(port))
    }

    pub fn name(&self) -> Option<&str> {
        self.host.as_ref().map(|it| it.name.as_str()).filter(|it| !it.is_empty())
    }

    /// The host's name, or else the address without its port.
    pub fn peer(&self) -> String {
        match (&self.host, self.address.ip()) {
            (Some(_), _) => self.name().unwrap_or("an unknown host").into(),
            (None, Some(ip)) => ip.to_string(),
            (None, None) => self.address.to_string(),
        }
    }
}

impl std::fmt::Display for Connection {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.name(), self.port()) {
            (Some(name), Some(port @ 1..)) if name.contains(':') => write!(out, "[{name}]:{port}"),
            (Some(name), Some(port @ 1..)) => write!(out, "{name}:{port}"),
            _ if self.host.is_some() => out.write_str(&self.peer()),
            _ => self.address.fmt(out),
        }
    }
}

/// The name that a program used, in lower case. A proxy may be asked for an address instead.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Host {
    /// Empty if a proxy's target could not be read. Its port may then be 0.
    pub name: String,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Dns,
    Tls,
    Http,
    Proxy { port: u16, accepted: Option<bool> },
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Source::Dns => "dns",
            Source::Tls => "tls",
            Source::Http => "http",
            Source::Proxy { .. } => "proxy",
        }
    }
}

/// What the peer is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// One that `/etc/resolv.conf` names.
    Resolver,
    /// It was spoken to as a container engine or an SSH server is, or is among [many](Address::Many).
    Daemon,
}

/// Connections of one process that are alike. The event's `errno` is their result, and
/// [`EINPROGRESS`](super::Errno::EINPROGRESS) until that is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Connect {
    /// No other of the recording has it.
    pub number: u32,
    /// These were among the connections of that earlier fact, and more is known of them now.
    pub amends: Option<u32>,
    pub count: u32,
    /// They were open already, and the process sent on them, for the first time since the last mark.
    pub reused: bool,
    pub connection: Connection,
}

/// For UDP, a socket that was bound to a port of the program's choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listener {
    /// No other of the recording has it.
    pub number: u32,
    pub protocol: Protocol,
    pub address: Address,
}

/// Signals to another process that are alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signal {
    pub number: u8,
    /// In the collector's PID namespace.
    pub pid: Option<u32>,
    /// The name that the kernel has for the process.
    pub program: Option<BString>,
    /// The [process](super::ProcessId), if it is one of the recording's.
    pub target: Option<u32>,
    pub count: u32,
}

impl Signal {
    /// Such as `SIGKILL`.
    pub fn name(&self) -> Cow<'static, str> {
        let name = match self.number.into() {
            libc::SIGSTKFLT => Some("SIGSTKFLT"),
            libc::SIGPWR => Some("SIGPWR"),
            number => signal_hook::low_level::signal_name(number),
        };
        name.map_or_else(|| format!("SIG{}", self.number).into(), Cow::from)
    }
}
