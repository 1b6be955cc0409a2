//! The end of every syscall: the backbone, which gives each operation's result.

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::config::{ABSENT, NONE, SYSCALLS, Shape};
use turntrace_ebpf::maps::Member;
use turntrace_ebpf::record::{kind, op, state};

use crate::files::{FMODE_WRITE, Outcome, Report, open_matters};
use crate::kernel::{self, CONFIG, Path, Step, file_of, fresh, read_user, repeat};
use crate::maps::{STATE, entry, recorded};
use crate::places::{AT_FDCWD, NO_BASE, Operand};

/// A syscall of interest that the running task is in.
#[derive(Clone, Copy)]
pub struct Syscall {
    registers: u64,
    /// 1 in a 32-bit syscall.
    abi: usize,
    pub shape: &'static Shape,
}

impl Syscall {
    /// Every syscall on the machine pays for this, so it calls no helper that reads memory.
    #[inline(always)]
    pub fn current(registers: u64) -> Option<Syscall> {
        let number = kernel::read_typed::<u64>(registers, config!(arch.number)) as u32
            & config!(arch.number_mask);
        let compat = kernel::read_typed::<u32>(kernel::current_typed(), config!(arch.compat_word));
        let abi = usize::from(compat & config!(arch.compat_bit) != 0);
        let number = fresh(&(number as usize));
        if number >= SYSCALLS {
            return None;
        }
        let shape = &CONFIG.arch.calls[abi][number];
        (fresh(&shape.op) != 0).then_some(Syscall { registers, abi, shape })
    }

    /// 0 for [`NONE`].
    #[inline(always)]
    pub fn argument(self, index: u8) -> u64 {
        let Some(offset) = CONFIG.arch.arguments[self.abi].get(usize::from(index)) else {
            return 0;
        };
        let value = kernel::read::<u64>(self.registers + u64::from(fresh(offset)));
        value & (u64::MAX >> (self.abi * 32))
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
    let task = kernel::current();
    let Some(member) = recorded(task) else { return };
    let result = kernel::argument(context.as_ptr(), 1) as i64;
    // A count or an address may not fit, and only its sign matters.
    let result = if (-4095..0x7fff_ffff).contains(&result) { result as i32 } else { 1 };
    let mut report = Report::new(kind::DONE, fresh(&syscall.shape.op), task, result);
    let mut outcome = describe(syscall, task, member, &mut report);
    if outcome != Outcome::Nothing && !has_answered(task, &mut report) {
        outcome = Outcome::Nothing;
    }
    report.state |= u32::from(member.dropped) * state::DROPPED;
    report.conclude(outcome, task, member);
    member.serial = member.serial.wrapping_add(1);
    member.dropped = 0;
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
        op::IOCTL => match report.flags {
            // FICLONE and FICLONERANGE. Programs try them, and copy if they fail.
            0x4004_9409 | 0x4020_940D if result >= 0 => {
                report.op = op::WRITE;
                file_of(task, syscall.fd(0))
            }
            // FS_IOC_SETFLAGS in both widths, and FS_IOC_FSSETXATTR.
            0x4008_6602 | 0x4004_6602 | 0x401C_5820 => {
                report.op = op::ATTRIBUTES;
                return report.on_file(file_of(task, syscall.fd(0)));
            }
            // btrfs makes or removes a subvolume, or xfs exchanges the contents of two files.
            0x5000_9401 | 0x5000_940E | 0x5000_940F | 0x5000_9417 | 0x5000_9418 | 0x5000_943F
            | 0x4028_5881 | 0x4058_5883
                if result >= 0 =>
            {
                return Outcome::Undecoded;
            }
            _ => return Outcome::Nothing,
        },
        op::MAP | op::OLD_MAP | op::PROTECT | op::AIO => {
            if result < 0 {
                return Outcome::Nothing;
            }
            let file = match report.op {
                op::PROTECT => made_writable(syscall, member),
                op::AIO => submitted_write(syscall, task, result as u32),
                _ => mapped(syscall, task, member, report.op == op::OLD_MAP),
            };
            report.op = op::MAP;
            match file {
                Ok(file) => file,
                Err(outcome) => return outcome,
            }
        }
        op::OPEN | op::OPEN_HOW => {
            if report.op == op::OPEN_HOW {
                let Some(flags) = read_user::<u32>(flags) else {
                    return if result < 0 { Outcome::Nothing } else { Outcome::Undecoded };
                };
                (report.op, report.flags) = (op::OPEN, flags);
            }
            return match open_matters(report.flags) {
                false => Outcome::Nothing,
                true if result >= 0 => report.opened(file_of(task, result as u32)),
                true => named(syscall, task, report),
            };
        }
        op::CHDIR if result == 0 => {
            report.operands[0] = Operand::at(Path::cwd(task));
            return Outcome::Report;
        }
        op::OPAQUE => return if result > 0 { Outcome::Undecoded } else { Outcome::Nothing },
        op::EXEC if result == 0 => return Outcome::Nothing,
        op::BIND if !syscall.binds_a_path() => return Outcome::Nothing,
        _ => return named(syscall, task, report),
    };
    let outcome = report.written(member, written);
    if fresh(&syscall.shape.op) == op::PROTECT {
        report.operands[0].path = Path::of_mapped_file(written);
    }
    outcome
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

const PROT_WRITE: u32 = 2;

/// The file that an `mmap` lets the process write to.
#[inline(always)]
fn mapped(syscall: Syscall, task: u64, member: &Member, in_memory: bool) -> Result<u64, Outcome> {
    const MAP_SHARED: u32 = 1;
    const MAP_ANONYMOUS: u32 = 0x20;
    let [protection, flags, fd] = if in_memory {
        read_user::<[u32; 3]>(syscall.argument(0) + 8).ok_or(Outcome::Undecoded)?
    } else {
        [syscall.argument(2) as u32, syscall.argument(3) as u32, syscall.argument(4) as u32]
    };
    if flags & (MAP_SHARED | MAP_ANONYMOUS) != MAP_SHARED {
        return Err(Outcome::Nothing);
    }
    let file = file_of(task, fd);
    if protection & PROT_WRITE != 0 {
        return Ok(file);
    }
    if field!(file, file_mode as u32) & FMODE_WRITE != 0
        && let Some(state) = entry(&STATE, member.slot.into())
    {
        state.dormant_mapping = 1;
    }
    Err(Outcome::Nothing)
}

/// The file that an `mprotect` lets the process write to.
#[inline(always)]
fn made_writable(syscall: Syscall, member: &Member) -> Result<u64, Outcome> {
    const VM_SHARED: u64 = 8;
    let possible =
        entry(&STATE, member.slot.into()).is_some_and(|state| state.dormant_mapping != 0);
    if !possible || syscall.argument(2) as u32 & PROT_WRITE == 0 {
        return Err(Outcome::Nothing);
    }
    match kernel::mapping_at(syscall.argument(0)) {
        Some((flags, file)) if flags & VM_SHARED != 0 && file != 0 => Ok(file),
        // A taken lock means that other threads are mapping, as allocators do all the time. Calling
        // that a loss would leave hardly a receipt complete, so it is a documented limit.
        _ => Err(Outcome::Nothing),
    }
}

/// The file that an `io_submit` writes to. Its result comes later, so this counts as a mapping.
#[inline(always)]
fn submitted_write(syscall: Syscall, task: u64, count: u32) -> Result<u64, Outcome> {
    let mut scan =
        Scan { next: syscall.argument(2), abi: syscall.abi as u64, lowest: u32::MAX, highest: 0 };
    // A copy hides the values from the verifier, which would otherwise follow them through the loop.
    scan = kernel::read(&raw const scan as u64);
    repeat::<Scan>(count, &mut scan);
    match (scan.lowest, scan.highest) {
        (u32::MAX, 0) => Err(Outcome::Nothing),
        (lowest, highest) if lowest == highest => Ok(file_of(task, lowest)),
        _ => Err(Outcome::Undecoded),
    }
}

/// Goes through the requests of an `io_submit`, for the range of descriptors that they write to.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Scan {
    next: u64,
    abi: u64,
    lowest: u32,
    highest: u32,
}

impl Step for Scan {
    type State = Scan;

    #[inline(always)]
    fn step(scan: &mut Scan) -> bool {
        const IOCB_CMD_PWRITE: u16 = 1;
        const IOCB_CMD_PWRITEV: u16 = 8;
        let request = read_user::<u64>(scan.next).unwrap_or(0) & (u64::MAX >> (scan.abi * 32 % 64));
        scan.next += 8 >> (scan.abi % 2);
        match read_user::<[u32; 2]>(request + 16) {
            Some([opcode, fd]) if matches!(opcode as u16, IOCB_CMD_PWRITE | IOCB_CMD_PWRITEV) => {
                (scan.lowest, scan.highest) = (scan.lowest.min(fd), scan.highest.max(fd));
            }
            Some(_) => {}
            None => (scan.lowest, scan.highest) = (0, u32::MAX),
        }
        true
    }
}
