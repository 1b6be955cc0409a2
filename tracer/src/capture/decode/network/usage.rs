//! What one record says of a socket.

use std::net::IpAddr;

use bstr::{BString, ByteSlice};
use turntrace_ebpf::record::{Header, Socket, SocketName, is_stream, op, tcp};

use crate::facts::network::{Address, Connection, Protocol};
use crate::facts::{Errno, ProcessId, SOCKET_PREFIX, Time};
use crate::paths::normalize;

/// The kernel's own errors, for a syscall that a signal has interrupted, begin here.
const ERESTARTSYS: i32 = 512;

pub enum Seen {
    Usage(Usage),
    /// The socket has stopped connecting, or listening.
    Settled {
        time: Time,
        socket: u64,
        errno: Option<Errno>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Connect,
    Listen,
    Send,
    Receive,
}

pub struct Usage {
    pub act: Act,
    pub time: Time,
    pub process: ProcessId,
    pub execs: u16,
    pub socket: u64,
    pub is_stream: bool,
    pub own_port: u16,
    /// For a listener, its own address.
    pub connection: Connection,
    /// The program gave the address with this very operation.
    pub is_addressed: bool,
    pub errno: Option<Errno>,
    /// The syscall returned before the connection was made or refused.
    pub is_unfinished: bool,
    pub bytes: Vec<u8>,
}

pub fn errno(result: i32) -> Option<Errno> {
    (result < 0).then(|| Errno(result.unsigned_abs() as u16))
}

impl Usage {
    /// Fails for a record that is of no interest, and says whether it stood for one that is.
    pub fn read(
        header: &Header,
        process: ProcessId,
        socket: &Socket,
        bytes: &[u8],
        folder: Option<&BString>,
    ) -> Result<Usage, bool> {
        let is_stream = is_stream(socket.kind);
        let protocol = match (i32::from(socket.family), i32::from(socket.protocol)) {
            (libc::AF_UNIX, _) => Protocol::Unix,
            _ if i32::from(socket.kind) == libc::SOCK_RAW => Protocol::Ip,
            (_, libc::IPPROTO_TCP | libc::IPPROTO_MPTCP) => Protocol::Tcp,
            (_, libc::IPPROTO_UDP | libc::IPPROTO_UDPLITE) => Protocol::Udp,
            _ => Protocol::Ip,
        };
        let ip = |short: u32, long: [u64; 2], port| match i32::from(socket.family) {
            libc::AF_INET => Some(at(short.to_ne_bytes().into(), port)),
            libc::AF_INET6 => Some(at(bytemuck::cast::<_, [u8; 16]>(long).into(), port)),
            _ => None,
        };
        let peer = ip(socket.peer, socket.peer6, u16::from_be(socket.peer_port)).filter(|it| {
            socket.peer_port != 0
                || protocol == Protocol::Ip && it.ip().is_some_and(|ip| !ip.is_unspecified())
        });
        let own = ip(socket.own, socket.own6, socket.own_port);
        let (asked, bound) = (address(&socket.asked), address(&socket.bound));
        let (is_addressed, has_failed) = (asked.is_some(), header.result < 0);
        let has_port = asked.as_ref().is_some_and(|it| it.port() > Some(0));
        let (act, address) = match header.op {
            // Any client may bind to a port that the kernel chooses.
            op::BIND if !has_port => return Err(false),
            op::BIND => (Act::Listen, asked),
            op::LISTEN => (Act::Listen, own.or(bound.clone())),
            // An answer is known by its bytes.
            op::RECEIVE => (Act::Receive, Some(Address::Many { local: true })),
            op::CONNECT => (Act::Connect, peer.or(asked).or(bound.clone())),
            _ if is_stream => (Act::Send, peer.or(asked).or(bound.clone())),
            _ => (Act::Send, asked.or(peer).or(bound.clone())),
        };
        let is_lost = act == Act::Send && !is_stream && protocol != Protocol::Unix && !has_failed;
        let address = match address.ok_or(is_lost)? {
            Address::Path(path) if is_ours(&path) => return Err(false),
            Address::Path(path) => {
                Address::Path(match folder.filter(|_| !path.starts_with(b"@")) {
                    Some(folder) => normalize(folder, &path),
                    None => path,
                })
            }
            address => address,
        };
        let is_unfinished =
            matches!(-header.result, libc::EINPROGRESS | libc::EINTR | ERESTARTSYS..);
        let errno = match (socket.state, socket.error) {
            // TCP's fast open reports success before it knows.
            (tcp::SYN_SENT, _) if !has_failed => Some(Errno::EINPROGRESS),
            _ if !is_unfinished => errno(header.result),
            _ if protocol == Protocol::Unix || !is_stream => return Err(false),
            (tcp::SYN_SENT, _) | (tcp::CLOSE, 0) => Some(Errno::EINPROGRESS),
            // Only a connection that was made can be broken.
            (tcp::CLOSE, libc::ECONNRESET | libc::EPIPE) => None,
            (tcp::CLOSE, error) => Some(Errno(error as u16)),
            _ => None,
        };
        let bound = bound.filter(|it| *it != address).and_then(|it| it.path().cloned());
        Ok(Usage {
            act,
            time: header.time,
            process,
            execs: header.execs,
            socket: header.token,
            is_stream,
            own_port: socket.own_port,
            connection: Connection { protocol, address, bound, host: None, service: None },
            is_addressed,
            errno,
            is_unfinished,
            bytes: if is_stream || act == Act::Receive { bytes.into() } else { Vec::new() },
        })
    }
}

fn at(ip: IpAddr, port: u16) -> Address {
    Address::Ip { ip: ip.to_canonical(), port }
}

/// Whether it is a collector's, which hooks and marks connect to.
fn is_ours(path: &[u8]) -> bool {
    path.strip_prefix(b"@").is_some_and(|name| name.starts_with(SOCKET_PREFIX.as_bytes()))
}

fn address(name: &SocketName) -> Option<Address> {
    let bytes = bytemuck::bytes_of(&name.words);
    let (family, rest) = bytes[..bytes.len().min(name.length as usize)].split_first_chunk()?;
    let port = rest.first_chunk().map(|port| u16::from_be_bytes(*port));
    let path = match (i32::from(u16::from_ne_bytes(*family)), rest) {
        (libc::AF_INET, _) => return Some(at((*rest.get(2..)?.first_chunk::<4>()?).into(), port?)),
        (libc::AF_INET6, _) => {
            return Some(at((*rest.get(6..)?.first_chunk::<16>()?).into(), port?));
        }
        (libc::AF_UNIX, [0, name @ ..]) => [b"@", name.trim_end_with(|it| it == '\0')].concat(),
        (libc::AF_UNIX, [_, ..]) => rest.split_str("\0").next()?.into(),
        _ => return None,
    };
    Some(Address::Path(path.into()))
}
