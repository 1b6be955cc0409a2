//! Reporting an operation on files, whether it came by a syscall or by io_uring.

use turntrace_ebpf::config::ABSENT;
use turntrace_ebpf::maps::{Member, cause};
use turntrace_ebpf::record::{flag, op, state};

use crate::kernel::{self, Path, mix};
use crate::loss::lose;
use crate::maps::{CONTROL, OPENED, STAMP_BITS, STATE, WRITTEN, entry};
use crate::places::{Operand, push_operands};
use crate::sockets::AF_UNIX;
use crate::{log, output};

pub const MADV_REMOVE: u32 = 9;
const EPIPE: i32 = 32;
const FMODE_READ: u32 = 1;
pub const FMODE_WRITE: u32 = 2;
const FMODE_CREATED: u32 = 0x10_0000;

#[repr(C)]
pub struct Report {
    pub operands: [Operand; 2],
    pub token: u64,
    /// What to note in `WRITTEN`, and where, once the report is in the ring. 0 for nothing.
    stamp: u64,
    stamp_index: u32,
    pub result: i32,
    pub flags: u32,
    pub state: u32,
    pub kind: u8,
    pub op: u8,
}

/// What became of a look at an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Report,
    Nothing,
    Undecoded,
    /// It is for `sockets` to judge.
    Socket,
}

/// Whether an open with these flags is of interest.
#[inline(always)]
pub fn open_matters(flags: u32) -> bool {
    flags & flag::O_PATH == 0
        && (config!(reads) != 0 || flags & (flag::O_ACCMODE | flag::O_CREAT | flag::O_TRUNC) != 0)
}

/// Whether the file is the running task's standard output or error, by whichever descriptor.
#[inline(always)]
fn is_output(file: u64) -> bool {
    let task = kernel::current();
    file == kernel::file_of(task, 1) || file == kernel::file_of(task, 2)
}

#[inline(always)]
pub fn index(word: u64) -> u32 {
    (mix(word) >> (64 - STAMP_BITS)) as u32
}

impl Report {
    #[inline(always)]
    pub fn new(kind: u8, op: u8, token: u64, result: i32) -> Report {
        Report {
            operands: [Operand::NONE; 2],
            token,
            stamp: 0,
            stamp_index: 0,
            result,
            flags: 0,
            state: 0,
            kind,
            op,
        }
    }

    /// Keeps the compiler from taking it apart, and then setting every part anew on each branch.
    #[inline(always)]
    pub fn in_memory(&mut self) -> &mut Report {
        core::hint::black_box(&raw mut *self);
        self
    }

    #[inline(always)]
    pub fn on_file(&mut self, file: u64) -> Outcome {
        if file == 0 {
            return self.vanished();
        }
        self.operands[0] = Operand::at(Path::of_file(file));
        self.state |= state::OPEN_FILE;
        Outcome::Report
    }

    /// The descriptor is not what the operation used. If that succeeded, another thread closed it first.
    #[inline(always)]
    fn vanished(&self) -> Outcome {
        if self.result < 0 { Outcome::Nothing } else { Outcome::Undecoded }
    }

    /// Describes an open that gave `file`.
    #[inline(always)]
    pub fn opened(&mut self, file: u64) -> Outcome {
        let mode = field!(file, file_mode as u32);
        // The flags ask for 0, 1 or 2, and the mode then has the bits 1, 2 or both.
        if file == 0 || mode & (FMODE_READ | FMODE_WRITE) != (self.flags + 1) & flag::O_ACCMODE {
            return self.vanished();
        }
        if let Some(count) = entry(&OPENED, index(file)) {
            kernel::add(count, 1);
        }
        if !kernel::is_regular(field!(file, file_inode)) {
            return Outcome::Nothing;
        }
        if mode & FMODE_CREATED != 0 {
            self.state |= state::CREATED;
        }
        self.on_file(file)
    }

    /// Describes a bind that succeeded, by the name that the socket now has.
    #[inline(always)]
    pub fn bound(&mut self, file: u64) -> Outcome {
        if kernel::type_of(file) != kernel::S_IFSOCK {
            return Outcome::Undecoded;
        }
        let socket = field!(field!(file, file_private), socket_state);
        if field!(socket, socket_family as u16) != AF_UNIX {
            return Outcome::Socket;
        }
        if config!(layout.socket_path) == ABSENT {
            return Outcome::Undecoded;
        }
        let path = Path::at(member!(socket, socket_path));
        (self.op, self.operands[0]) = (op::BIND, Operand::at(path));
        self.state |= state::OPEN_FILE;
        // An abstract address is no file.
        if path.dentry == 0 { Outcome::Nothing } else { Outcome::Report }
    }

    /// Describes a write to `file`, unless nothing has happened since the last was reported.
    #[inline(always)]
    pub fn written(&mut self, member: &Member, file: u64) -> Outcome {
        let slot = member.slot.into();
        let inode = field!(file, file_inode);
        self.stamp_index = index(file ^ member.process);
        let (Some(control), Some(state)) = (entry(&CONTROL, slot), entry(&STATE, slot)) else {
            return Outcome::Nothing;
        };
        let (Some(opens), Some(last)) =
            (entry(&OPENED, index(file)), entry(&WRITTEN, self.stamp_index))
        else {
            return Outcome::Nothing;
        };
        // The three counts only grow, so their sum changes when any does.
        let epoch = control.epoch + state.epoch + *opens;
        let how = u64::from(self.result.min(0) as u32) << 8 | u64::from(self.op);
        let stamp = mix(mix(mix(mix(file) ^ member.process) ^ inode) ^ epoch) ^ how;
        if *last == stamp {
            return Outcome::Nothing;
        }
        if file == 0 || field!(file, file_mode as u32) & FMODE_WRITE == 0 {
            return self.vanished();
        }
        if self.result == -EPIPE && is_output(file) {
            (self.op, self.stamp) = (op::OUTPUT_CLOSED, stamp);
            return Outcome::Report;
        }
        if !kernel::is_regular(inode) {
            if kernel::type_of(file) == kernel::S_IFSOCK {
                return Outcome::Socket;
            }
            *last = stamp;
            return Outcome::Nothing;
        }
        self.stamp = stamp;
        self.on_file(file)
    }

    #[inline(always)]
    pub fn conclude(&self, outcome: Outcome, task: u64, member: &Member) {
        match outcome {
            Outcome::Report => self.send(task, member),
            Outcome::Undecoded => {
                log::undecoded(member.process, self.op, self.flags);
                lose(member, cause::UNDECODED);
            }
            Outcome::Nothing | Outcome::Socket => {}
        }
    }

    #[inline(always)]
    fn send(&self, task: u64, member: &Member) {
        let Some(scratch) = output::begin(task, member, self.kind) else {
            return lose(member, cause::MAP_FULL);
        };
        let header = scratch.header();
        (header.op, header.token, header.result) = (self.op, self.token, self.result);
        (header.flags, header.state) = (self.flags, self.state);
        if self.op <= op::LAST_WITNESSED && self.state & state::OPEN_FILE == 0 {
            let shared = field!(field!(task, task_mm), mm_users as u32) > 1;
            header.state |= if shared { state::SHARED } else { 0 };
        }
        [scratch.operands[0], scratch.operands[1]] = self.operands;
        scratch.stamp = (self.stamp, self.stamp_index);
        push_operands(scratch);
        let (stamp, index) = scratch.stamp;
        if !scratch.finish(false) {
            return lose(member, cause::RING_FULL);
        }
        if stamp != 0
            && let Some(last) = entry(&WRITTEN, index)
        {
            *last = stamp;
        }
    }
}
