//! The end of every syscall: the backbone, which gives each operation's result.

use core::ffi::c_void;

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::config::{ABSENT, Ioctl, NONE, SYSCALLS, Shape, form};
use turntrace_ebpf::maps::Member;
use turntrace_ebpf::record::{kind, op, state};

use crate::files::{MADV_REMOVE, Outcome, Report, open_matters};
use crate::kernel::{self, CONFIG, Path, file_of, fresh, read_user};
use crate::mappings::{mapped, reached, submitted_write};
use crate::maps::recorded;
use crate::places::{AT_FDCWD, NO_BASE, Operand};
use crate::{arguments, sockets};

const EPERM: i32 = 1;
const ENOENT: i32 = 2;
const EINVAL: i32 = 22;
const SYS_BIND: u32 = 2;

/// A syscall of interest that the running task is in.
#[derive(Clone, Copy)]
pub struct Syscall {
    registers: u64,
    /// 1 in a 32-bit syscall.
    pub abi: usize,
    /// Where its arguments are among the registers, and which of their bits count.
    arguments: &'static [u32; 6],
    mask: u64,
    pub shape: &'static Shape,
}

impl Syscall {
    /// Every syscall on the machine pays for this, so it calls no helper that reads memory.
    #[inline(always)]
    pub fn current(registers: u64) -> Option<Syscall> {
        let number =
            kernel::read_typed::<u32>(registers, config!(arch.number)) & config!(arch.number_mask);
        let compat = kernel::read_typed::<u32>(kernel::current_typed(), config!(arch.compat_word));
        let abi = usize::from(compat & config!(arch.compat_bit) != 0);
        let number = fresh(&(number as usize));
        if number >= SYSCALLS {
            return None;
        }
        let shape = &CONFIG.arch.calls[abi][number];
        let (arguments, mask) = (&CONFIG.arch.arguments[abi], u64::MAX >> (abi * 32));
        (fresh(&shape.op) != 0).then_some(Syscall { registers, abi, arguments, mask, shape })
    }

    /// 0 for [`NONE`].
    #[inline(always)]
    pub fn argument(self, index: u8) -> u64 {
        let Some(offset) = self.arguments.get(usize::from(index)) else { return 0 };
        kernel::read::<u64>(self.registers + u64::from(fresh(offset))) & self.mask
    }

    /// The address of an operand's string.
    #[inline(always)]
    pub fn text(self, operand: usize) -> u64 {
        self.argument(fresh(&self.shape.text[operand]))
    }

    #[inline(always)]
    fn fd(self, operand: usize) -> u32 {
        match fresh(&self.shape.fd[operand]) {
            NONE => AT_FDCWD,
            index => self.argument(index) as u32,
        }
    }

    /// Whether it binds a socket to a name in the filesystem.
    #[inline(always)]
    pub fn binds_a_path(self) -> bool {
        const AF_UNIX: u8 = 1;
        self.argument(2) > 2
            && matches!(read_user::<[u8; 3]>(self.text(0)), Some([AF_UNIX, 0, 1..=255]))
    }
}

/// Whether seccomp or ptrace could fake the task's results.
#[inline(always)]
pub fn is_filtered(task: u64) -> bool {
    let seccomp =
        if config!(layout.task_seccomp) == ABSENT { 0 } else { field!(task, task_seccomp as u32) };
    seccomp | field!(task, task_ptrace as u32) != 0
}

#[btf_tracepoint]
fn syscall_exit(context: BtfTracePointContext) {
    let Some(syscall) = Syscall::current(context.arg(0)) else { return };
    match fresh(&syscall.shape.op) {
        op::LOOKUP if context.arg::<i64>(1) != i64::from(-ENOENT) => return,
        op::RECEIVE if !sockets::has_asked() => return,
        _ => {}
    }
    let Some(member) = recorded(kernel::current()) else { return };
    if on_file(context.as_ptr(), member) == Outcome::Socket {
        on_socket(context.as_ptr(), member);
    }
}

/// It is a function of its own, since a chain of calls has 512 bytes of stack, and this takes over half.
#[inline(never)]
fn on_file(context: *mut c_void, member: &mut Member) -> Outcome {
    let Some(syscall) = Syscall::current(BtfTracePointContext::new(context).arg(0)) else {
        return Outcome::Nothing;
    };
    let (task, result) = (kernel::current(), result(context));
    let mut report = Report::new(kind::DONE, fresh(&syscall.shape.op), task, result);
    let report = report.in_memory();
    let mut outcome = describe(syscall, task, member, report);
    if outcome == Outcome::Socket {
        return outcome;
    }
    if outcome != Outcome::Nothing && !(has_answered(task, report) && is_wanted(member, report)) {
        outcome = Outcome::Nothing;
    }
    report.state |= u32::from(member.dropped) * state::DROPPED;
    report.conclude(outcome, task, member);
    member.serial = member.serial.wrapping_add(1);
    member.dropped = 0;
    Outcome::Nothing
}

#[inline(always)]
fn result(context: *mut c_void) -> i32 {
    let result = kernel::argument(context, 1) as i64;
    // A count or an address may not fit, and only its sign matters.
    if (-4095..0x7fff_ffff).contains(&result) { result as i32 } else { 1 }
}

/// It reads the syscall anew, so that the verifier reads this once however it was reached.
#[inline(never)]
fn on_socket(context: *mut c_void, member: &Member) {
    let Some(syscall) = Syscall::current(BtfTracePointContext::new(context).arg(0)) else { return };
    let (mut shape, mut listed) = (syscall.shape, 0);
    if fresh(&shape.op) == op::SOCKET_CALL {
        shape = &CONFIG.arch.socket_calls[syscall.argument(0) as usize % 32];
        listed = syscall.argument(1);
    }
    let argument = |index: u8| match fresh(&listed) {
        0 => syscall.argument(index),
        listed => kernel::user_word(listed, index.into(), 4),
    };
    // The descriptor of a bind is no operand of it.
    let fd = if fresh(&shape.op) == op::BIND { 0 } else { fresh(&shape.fd[0]) };
    let file = file_of(kernel::current(), argument(fd) as u32);
    let Some(scratch) = sockets::begin(member, file, fresh(&shape.op), result(context)) else {
        return;
    };
    let transfer = &mut scratch.transfer;
    (transfer.form, transfer.width) = (fresh(&shape.form).into(), 8 >> syscall.abi);
    (transfer.data, transfer.count) = (argument(1), argument(2));
    transfer.flags = argument(fresh(&shape.flags).min(5)) * u64::from(fresh(&shape.flags) != NONE);
    if fresh(&shape.form) == form::ADDRESSED {
        sockets::read_address(scratch, argument(4), argument(5));
    }
    sockets::finish(scratch);
}

/// False when the syscall will be restarted, or seccomp trapped it and the result means nothing.
#[inline(always)]
fn has_answered(task: u64, report: &mut Report) -> bool {
    const SIGSYS: u64 = 31;
    if is_filtered(task) {
        report.state |= state::FILTERED;
        if field!(task, task_pending) & 1 << (SIGSYS - 1) != 0 {
            return false;
        }
    }
    !(-516..=-512).contains(&report.result)
}

#[inline(always)]
fn describe(syscall: Syscall, task: u64, member: &Member, report: &mut Report) -> Outcome {
    let result = report.result;
    let flags = syscall.argument(fresh(&syscall.shape.flags));
    report.flags = flags as u32 | u32::from(fresh(&syscall.shape.implied));
    let written = match report.op {
        op::WRITE if result == 0 => return Outcome::Nothing,
        op::WRITE => file_of(task, syscall.fd(0)),
        op::ALLOCATE => {
            report.op = op::WRITE;
            file_of(task, syscall.fd(0))
        }
        op::IOCTL => {
            let known = &CONFIG.ioctls[Ioctl::index(report.flags)];
            if fresh(&known.request) != Ioctl::key(report.flags) {
                return Outcome::Nothing;
            }
            let file = file_of(task, syscall.fd(0));
            // A device may mean something else by the same number.
            if file != 0 && !matches!(kernel::type_of(file), kernel::S_IFREG | kernel::S_IFDIR) {
                return Outcome::Nothing;
            }
            report.op = match fresh(&known.op) as u8 {
                op::ATTRIBUTES => {
                    report.op = op::ATTRIBUTES;
                    return report.on_file(file);
                }
                // Programs try to clone a file, and copy it if that fails.
                op::WRITE if result >= 0 => op::WRITE,
                op::OPAQUE if result >= 0 => return Outcome::Undecoded,
                _ => return Outcome::Nothing,
            };
            file
        }
        op::MAP | op::OLD_MAP | op::AIO if result < 0 => return Outcome::Nothing,
        op::ADVISE | op::ADVISE_ELSEWHERE if report.flags != MADV_REMOVE => {
            return Outcome::Nothing;
        }
        op::ADVISE_ELSEWHERE if result == -EINVAL => return Outcome::Nothing,
        op::ADVISE_ELSEWHERE => return Outcome::Undecoded,
        op::MAP | op::OLD_MAP | op::AIO | op::PROTECT | op::ADVISE => {
            let file = match report.op {
                op::PROTECT | op::ADVISE => {
                    reached(syscall, member, report.op == op::ADVISE, result)
                }
                op::AIO => submitted_write(syscall, task, result as u32),
                _ => mapped(syscall, task, member, report.op == op::OLD_MAP),
            };
            report.op = if (report.op, result) == (op::ADVISE, 0) { op::WRITE } else { op::MAP };
            report.result = 0;
            match file {
                Ok(file) => file,
                Err(outcome) => return outcome,
            }
        }
        op::SOCKET_CALL if (report.flags, result) == (SYS_BIND, 0) => {
            let Some(fd) = read_user(syscall.argument(1)) else { return Outcome::Undecoded };
            return report.bound(file_of(task, fd));
        }
        op::SOCKET_CALL..=op::RECEIVE => return Outcome::Socket,
        // One that was sent has a tracepoint of its own.
        op::KILL if result != -EPERM || report.flags == 0 => return Outcome::Nothing,
        op::KILL => {
            report.token = syscall.argument(fresh(&syscall.shape.fd[0]));
            return Outcome::Report;
        }
        op::OPEN | op::OPEN_HOW => {
            if report.op == op::OPEN_HOW {
                let Some(flags) = read_user::<u32>(flags) else {
                    return if result < 0 { Outcome::Nothing } else { Outcome::Undecoded };
                };
                (report.op, report.flags) = (op::OPEN, flags);
            }
            return match open_matters(report.flags) {
                false if result == -ENOENT => not_found(syscall, report),
                false => Outcome::Nothing,
                true if result >= 0 => report.opened(file_of(task, result as u32)),
                true => named(syscall, task, report),
            };
        }
        op::LOOKUP => return not_found(syscall, report),
        op::CHDIR if result == 0 => {
            report.operands[0] = Operand::at(Path::cwd(task));
            return Outcome::Report;
        }
        op::OPAQUE => return if result > 0 { Outcome::Undecoded } else { Outcome::Nothing },
        op::EXEC if result == 0 => return Outcome::Nothing,
        op::BIND if !syscall.binds_a_path() => return Outcome::Socket,
        _ => return named(syscall, task, report),
    };
    let outcome = report.written(member, written);
    if matches!(fresh(&syscall.shape.op), op::PROTECT | op::ADVISE) {
        report.operands[0].path = Path::of_mapped_file(written);
    }
    outcome
}

#[inline(always)]
fn not_found(syscall: Syscall, report: &mut Report) -> Outcome {
    report.op = op::LOOKUP;
    report.operands[0] = Operand::named(syscall.fd(0), syscall.text(0), false);
    Outcome::Report
}

/// Of the files that were not found, only those that the arguments may name are.
#[inline(always)]
fn is_wanted(member: &Member, report: &Report) -> bool {
    report.op != op::LOOKUP || arguments::may_include(member, report.operands[0].text)
}

/// Describes an operation by its descriptors and strings.
#[inline(always)]
fn named(syscall: Syscall, task: u64, report: &mut Report) -> Outcome {
    let (fd, text) = (syscall.fd(0), syscall.text(0));
    if text == 0 && fd != AT_FDCWD && report.op > op::LAST_NAMING {
        return report.on_file(file_of(task, fd));
    }
    // The path of a socket's address comes after its family.
    report.operands[0] =
        Operand::named(fd, text + if report.op == op::BIND { 2 } else { 0 }, false);
    if fresh(&syscall.shape.text[1]) != NONE {
        let fd = if report.op == op::SYMLINK { NO_BASE } else { syscall.fd(1) };
        report.operands[1] = Operand::named(fd, syscall.text(1), false);
    }
    Outcome::Report
}
