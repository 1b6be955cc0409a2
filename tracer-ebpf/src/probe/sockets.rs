//! Reporting an operation on a socket, whether it came by a syscall or by io_uring.
//!
//! Every connect and listen is reported. A send is reported if it is a process's first to that peer
//! since its last exec or the last mark, or among a connection's first few, which name its host, or to a
//! proxy that takes whole URLs. Of what is received, only the answers of resolvers and proxies are.

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::config::form;
use turntrace_ebpf::maps::{Member, cause};
use turntrace_ebpf::record::{FIRST_BYTES, Header, Socket, SocketName, is_stream, kind, op, tcp};

use crate::files::index;
use crate::kernel::{self, Step, fresh, mix, repeat, user_word};
use crate::loss::lose;
use crate::maps::{ASKERS, CONTROL, SOCKETS, STAMP_BITS, WRITTEN, entry};
use crate::output::{self, Scratch};

pub const AF_UNIX: u16 = 1;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;
const EAGAIN: i32 = 11;
const ECONNABORTED: i32 = 103;
const EISCONN: i32 = 106;
const EALREADY: i32 = 114;
const ERESTARTSYS: i32 = 512;
const MSG_PEEK: u64 = 2;

/// A request may be written a line at a time, and SOCKS takes three sends to name its host.
const FIRST_SENDS: u16 = 6;
/// Enough for the status of an HTTP proxy, and for all three replies of SOCKS.
const PROXY_REPLY: u32 = 16;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tracked {
    /// Tells it from an earlier socket at the same address.
    inode: u64,
    member: Member,
    /// How many more bytes are to be reported of what it receives, and of how many more sends.
    awaited: u32,
    bytes: u16,
    sends: u16,
}

/// The arguments of the operation, which [`begin`]'s caller fills in, and how far they have been read.
#[repr(C)]
pub struct Transfer {
    pub form: u64,
    /// That of the program's pointers.
    pub width: u64,
    /// The two arguments that the form begins with.
    pub data: u64,
    pub count: u64,
    pub flags: u64,
    member: Member,
    socket: u64,
    message: u64,
    /// How many bytes were moved, and then how many of them are still to be copied.
    left: u64,
}

#[inline(always)]
fn tracked(socket: u64) -> Option<&'static mut Tracked> {
    // SAFETY: as in `maps::value`.
    SOCKETS.get_ptr_mut(socket).map(|value| unsafe { &mut *value })
}

#[inline(always)]
fn asker() -> Option<(&'static mut u32, u32)> {
    let pid = kernel::read_typed::<u32>(kernel::current_typed(), config!(layout.task_tgid));
    Some((entry(&ASKERS, pid % (1 << STAMP_BITS))?, pid))
}

/// Whether the running process may await an answer. Every read on the machine pays for this.
#[inline(always)]
pub fn has_asked() -> bool {
    asker().is_some_and(|(known, pid)| *known == pid)
}

/// Starts a record, if the operation is of interest. [`finish`] must follow.
#[inline(always)]
pub fn begin(member: &Member, file: u64, op: u8, result: i32) -> Option<&'static mut Scratch> {
    let op = if op == op::WRITE { op::SEND } else { op };
    if kernel::type_of(file) != kernel::S_IFSOCK {
        // Another thread closed it first.
        if file == 0 && result >= 0 && (op::CONNECT..=op::SEND).contains(&op) {
            lose(member, cause::UNDECODED);
        }
        return None;
    }
    let owner = field!(file, file_private);
    let (socket, inode) = (field!(owner, socket_state), field!(owner, socket_inode));
    if !matters(socket, inode, op, result) {
        return None;
    }
    let Some(scratch) = output::begin(kernel::current(), member, kind::SOCKET) else {
        lose(member, cause::MAP_FULL);
        return None;
    };
    let header = scratch.header();
    (header.op, header.token, header.result) = (op, inode, result);
    (scratch.transfer.member, scratch.transfer.socket) = (*member, socket);
    scratch.first::<Socket>().asked = bytemuck::Zeroable::zeroed();
    Some(scratch)
}

#[inline(always)]
fn matters(socket: u64, inode: u64, op: u8, result: i32) -> bool {
    let family = field!(socket, socket_family as u16);
    let is_stream = is_stream(field!(socket, socket_kind as u16));
    // One that was accepted has its listener's backlog. The other end of a Unix one has no name.
    let is_inbound = || match family {
        AF_UNIX => field!(field!(socket, unix_peer), unix_address) == 0,
        _ => field!(socket, socket_backlog as u32) != 0,
    };
    match op {
        _ if !matches!(family, AF_UNIX | AF_INET | AF_INET6) => false,
        // Connecting for datagrams sends nothing, and `getaddrinfo` does it to sort addresses.
        op::CONNECT => is_stream && result != -EALREADY && result != -EISCONN,
        op::LISTEN => true,
        op::BIND => family != AF_UNIX && (result < 0 || !is_stream),
        op::SEND => result != -EAGAIN && result > -ERESTARTSYS && !(is_stream && is_inbound()),
        op::RECEIVE => {
            result > 0 && tracked(socket).is_some_and(|it| it.inode == inode && it.awaited > 0)
        }
        _ => false,
    }
}

#[inline(always)]
fn room(name: &mut SocketName, length: u64) -> &mut [u8] {
    (name.length, name.words) = (length & 0xFFFF_FFFF, [0; 14]);
    let bytes = bytemuck::bytes_of_mut(&mut name.words);
    let length = (fresh(&name.length) as usize).min(bytes.len());
    &mut bytes[..length]
}

/// Notes the address that the program gave.
#[inline(always)]
pub fn read_address(scratch: &mut Scratch, address: u64, length: u64) {
    kernel::copy_user(room(&mut scratch.first::<Socket>().asked, length), address);
}

#[inline(always)]
pub fn finish(scratch: &mut Scratch) {
    let moved = fresh(&scratch.header().result).max(0) as u32;
    let transfer = &mut scratch.transfer;
    (transfer.message, transfer.left) = (transfer.data, moved.into());
    let messages = if fresh(&transfer.form) == form::MESSAGES.into() { moved.max(1) } else { 1 };
    scratch.cursor[0] = messages.into();
    repeat::<Messages>(fresh(&scratch.cursor[0]) as u32, scratch);
    scratch.release();
}

struct Messages;

impl Step for Messages {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        next_message(scratch);
        let Some(known) = track(scratch) else {
            lose(&scratch.transfer.member, cause::MAP_FULL);
            return false;
        };
        let record = describe(scratch);
        let is_stream = is_stream(fresh(&record.kind));
        scratch.stamp = (0, u32::MAX);
        let wanted = match fresh(&scratch.header().op) {
            op::RECEIVE if scratch.transfer.flags & MSG_PEEK != 0 => return false,
            op::RECEIVE => known.awaited,
            op::SEND => match (is_first_send(scratch, record), is_stream) {
                (_, true) if known.sends > 0 && known.bytes > 0 => known.bytes.into(),
                (false, _) => return true,
                (true, true) => 0,
                (true, false) => 8,
            },
            _ => 0,
        };
        scratch.transfer.left = scratch.transfer.left.min(wanted.into());
        let (start, head) = (scratch.length, scratch.end());
        head[..8].fill(0);
        repeat::<Pieces>(8, scratch);
        let copied = (fresh(&scratch.length) - start) as u32;
        let head = kernel::word_at(head, 0);
        count(known, record, fresh(&scratch.header().op), copied, head);
        if !scratch.send_last() {
            lose(&scratch.transfer.member, cause::RING_FULL);
        } else if let Some(last) = entry(&WRITTEN, fresh(&scratch.stamp.1)) {
            *last = scratch.stamp.0;
        }
        true
    }
}

/// Finds the address and the bytes of the next message.
#[inline(always)]
fn next_message(scratch: &mut Scratch) {
    let Transfer { form, width, message, .. } = scratch.transfer;
    let word = |index| user_word(message, index, width);
    let (address, length) = match form as u8 {
        form::ADDRESS => (message, scratch.transfer.count),
        form::MESSAGE | form::MESSAGES => {
            let transfer = &mut scratch.transfer;
            (transfer.data, transfer.count) = (word(2), word(3));
            transfer.message += 8 * width;
            if form == form::MESSAGES.into() {
                transfer.left = word(7) & 0xFFFF_FFFF;
            }
            (word(0), word(1))
        }
        _ => return,
    };
    read_address(scratch, address, length);
}

/// The socket's entry, which a connect starts afresh. From now on [`socket_state`] reports on it.
#[inline(always)]
fn track(scratch: &mut Scratch) -> Option<&'static mut Tracked> {
    let Header { token: inode, op, .. } = *scratch.header();
    let Transfer { member, socket, .. } = scratch.transfer;
    let new = Tracked { inode, member, awaited: 0, bytes: FIRST_BYTES as u16, sends: FIRST_SENDS };
    match tracked(socket) {
        #[expect(clippy::needless_borrows_for_generic_args, reason = "a copy would take stack")]
        None => _ = SOCKETS.insert(socket, &new, 0),
        Some(known) if known.inode != inode || op == op::CONNECT => {
            *known = new;
            // A barrier: either the tracepoint finds the entry, or we find the state that it saw.
            kernel::swap(&mut known.inode, inode);
        }
        Some(_) => {}
    }
    tracked(socket)
}

#[inline(always)]
fn describe(scratch: &mut Scratch) -> &'static mut Socket {
    let (socket, record) = (fresh(&scratch.transfer.socket), scratch.first::<Socket>());
    scratch.length = (size_of::<Header>() + size_of::<Socket>()) as u64;
    record.state = field!(socket, socket_phase as u8).into();
    record.error = field!(socket, socket_error as i32);
    record.family = field!(socket, socket_family as u16);
    record.kind = field!(socket, socket_kind as u16);
    record.protocol = field!(socket, socket_protocol as u16);
    record.peer = field!(socket, socket_peer as u32);
    record.own = field!(socket, socket_own as u32);
    record.peer_port = field!(socket, socket_peer_port as u16);
    record.own_port = field!(socket, socket_own_port as u16);
    record.peer6 = field!(socket, socket_peer6 as [u64; 2]);
    record.own6 = field!(socket, socket_own6 as [u64; 2]);
    record.bound.length = 0;
    if fresh(&record.family) == AF_UNIX {
        let is_own = fresh(&scratch.header().op) == op::LISTEN;
        let address = field!(if is_own { socket } else { field!(socket, unix_peer) }, unix_address);
        let length = field!(address, address_length as u32).into();
        kernel::copy(room(&mut record.bound, length), member!(address, address_name));
        // The peer is a part of a send's stamp.
        record.peer6 = [address, 0];
    }
    record
}

/// Whether anything has happened since the last send to this peer was reported.
#[inline(always)]
fn is_first_send(scratch: &mut Scratch, record: &Socket) -> bool {
    let Header { token, process, slot, execs, result, .. } = *scratch.header();
    let peer = u64::from(record.peer) << 16 | u64::from(record.peer_port);
    let parts = [token, process, peer].into_iter().chain(record.peer6);
    let key = parts.fold(0, |sum, word| mix(sum ^ word));
    let key = record.asked.words.iter().fold(key, |sum, word| mix(sum ^ word));
    let (Some(control), Some(last)) = (entry(&CONTROL, slot.into()), entry(&WRITTEN, index(key)))
    else {
        return false;
    };
    let how = u64::from((result & (result >> 31)) as u32) << 16 | u64::from(execs);
    scratch.stamp = (mix(key ^ control.epoch) ^ how, index(key));
    *last != scratch.stamp.0
}

/// Copies what is left, from one buffer or from the next of several.
struct Pieces;

impl Step for Pieces {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let Transfer { form, width, data, count, left, .. } = scratch.transfer;
        let (start, length) = match form as u8 {
            _ if left == 0 || count == 0 => return false,
            form::BUFFER | form::ADDRESSED => (data, left),
            form::VECTOR.. => (user_word(data, 0, width), user_word(data, 1, width)),
            _ => return false,
        };
        (scratch.transfer.data, scratch.transfer.count) = (data + 2 * width, count - 1);
        let length = fresh(&length.min(left)).min(FIRST_BYTES.into());
        if !kernel::copy_user(&mut scratch.end()[..length as usize], start) {
            return false;
        }
        scratch.length += length;
        scratch.transfer.left -= length;
        form >= form::VECTOR.into()
    }
}

/// Takes the bytes that were `copied` off what is still wanted. `head` is the first eight.
#[inline(always)]
fn count(known: &mut Tracked, record: &Socket, op: u8, copied: u32, head: u64) {
    let awaited = match (op, is_stream(fresh(&record.kind))) {
        _ if copied == 0 => return,
        (op::RECEIVE, true) => return known.awaited = known.awaited.saturating_sub(copied),
        (op::SEND, true) => {
            let is_first = known.sends == FIRST_SENDS;
            if known.sends > FIRST_SENDS || is_first && asks_for_a_url(head) {
                // The next request may be for another host.
                known.sends = u16::MAX;
            } else {
                known.sends = known.sends.saturating_sub(1);
                known.bytes = known.bytes.saturating_sub(copied as u16);
            }
            match record.peer_port.swap_bytes() {
                _ if fresh(&known.sends) > FIRST_SENDS => PROXY_REPLY,
                _ if !is_first => return,
                53 => FIRST_BYTES,
                // The second is the version of SOCKS.
                _ if head == u64::from_le_bytes(*b"CONNECT ") || head as u8 | 1 == 5 => PROXY_REPLY,
                _ => return,
            }
        }
        // A DNS query has one question and no answer.
        (op::SEND, false) if head & 0xFFFF_FFFF_0080_0000 == 0x0100 << 32 => FIRST_BYTES,
        _ => return,
    };
    known.awaited = awaited;
    if let Some((known, pid)) = asker() {
        *known = pid;
    }
}

/// Whether it may be a request to a proxy: a method, and then the `h` of a URL.
#[inline(always)]
fn asks_for_a_url(head: u64) -> bool {
    let has_it_at = |at: u32| (head >> (8 * at)) as u16 == u16::from_le_bytes(*b" h");
    (3..=6).fold(head == u64::from_le_bytes(*b"OPTIONS "), |found, at| found | has_it_at(at))
}

/// A TCP socket changes its state, perhaps in an interrupt and long after its syscall.
#[btf_tracepoint]
fn socket_state(context: BtfTracePointContext) {
    let (old, new) = (context.arg::<i32>(1) as u16, context.arg::<i32>(2) as u16);
    if old != tcp::SYN_SENT && (old, new) != (tcp::LISTEN, tcp::CLOSE) {
        return;
    }
    let socket = kernel::argument(context.as_ptr(), 0);
    let inode = field!(field!(socket, socket_owner), socket_inode);
    let Some(known) = tracked(socket).filter(|it| it.inode == inode) else { return };
    let Some(scratch) = output::begin(kernel::current(), &known.member, kind::SETTLED) else {
        return lose(&known.member, cause::MAP_FULL);
    };
    scratch.header().token = inode;
    // As a blocking connect would answer.
    scratch.header().result = match field!(socket, socket_error as i32) {
        _ if new != tcp::CLOSE => 0,
        0 => -ECONNABORTED,
        error => -error,
    };
    if !scratch.send_last() {
        lose(&known.member, cause::RING_FULL);
    }
    scratch.release();
}
