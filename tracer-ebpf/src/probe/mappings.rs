//! Syscalls that reach a file through memory, or that let it be written later.

use turntrace_ebpf::maps::Member;

use crate::files::{FMODE_WRITE, Outcome};
use crate::kernel::{self, Step, file_of, read_user, repeat};
use crate::maps::{STATE, entry};
use crate::syscalls::Syscall;

const PROT_WRITE: u32 = 2;
const VM_WRITE: u64 = 2;
/// Only set if the file is open for writing.
const VM_SHARED: u64 = 8;

/// The file that an `mmap` lets the process write to.
#[inline(always)]
pub fn mapped(
    syscall: Syscall,
    task: u64,
    member: &Member,
    in_memory: bool,
) -> Result<u64, Outcome> {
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

/// The file that an `mprotect` lets the process write to, or in which `MADV_REMOVE` punched a hole.
/// Either may have done part of its work when it fails.
#[inline(always)]
pub fn reached(
    syscall: Syscall,
    member: &Member,
    punches: bool,
    result: i32,
) -> Result<u64, Outcome> {
    /// `madvise` passes over addresses that are not mapped, and then gives this.
    const ENOMEM: i32 = -12;
    let is_dormant = || entry(&STATE, member.slot.into()).is_some_and(|it| it.dormant_mapping != 0);
    if !punches && (syscall.argument(2) as u32 & PROT_WRITE == 0 || !is_dormant()) {
        return Err(Outcome::Nothing);
    }
    let flags = if punches { VM_SHARED } else { VM_SHARED | VM_WRITE };
    let at = kernel::untagged(syscall.argument(0));
    let end = at.wrapping_add(syscall.argument(1));
    let mut range = hide(Range { at, end, flags, file: 0, several: 0 });
    repeat::<Range>(1 << 12, &mut range);
    // The walk also stops if other threads are mapping, as allocators do all the time. They protect
    // private memory too, and try in vain to punch holes in it. Calling that a loss would leave
    // hardly a receipt complete, so for `mprotect` it is a documented limit.
    let is_cut_short =
        range.at < range.end && range.flags == VM_SHARED && matches!(result, 0 | ENOMEM);
    match range.file {
        _ if is_cut_short || range.several != 0 => Err(Outcome::Undecoded),
        0 => Err(Outcome::Nothing),
        file => Ok(file),
    }
}

/// Goes through the mappings of a range of addresses, up to a gap, for the file of those with `flags`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Range {
    at: u64,
    end: u64,
    flags: u64,
    file: u64,
    /// Not 0 if there is another file.
    several: u64,
}

impl Step for Range {
    type State = Range;

    #[inline(always)]
    fn step(range: &mut Range) -> bool {
        if range.at >= range.end {
            return false;
        }
        let Some([flags, file, end]) = kernel::mapping_at(range.at) else { return false };
        if flags & range.flags == range.flags && file != 0 {
            if range.file != 0 {
                range.several |= field!(range.file, file_inode) ^ field!(file, file_inode);
            }
            range.file = file;
        }
        range.at = end;
        true
    }
}

/// A copy hides the values from the verifier, which would otherwise follow them through a loop.
#[inline(always)]
fn hide<T: bytemuck::Pod>(value: T) -> T {
    kernel::read(&raw const value as u64)
}

/// The file that an `io_submit` writes to. Its result comes later, so this counts as a mapping.
#[inline(always)]
pub fn submitted_write(syscall: Syscall, task: u64, count: u32) -> Result<u64, Outcome> {
    let mut scan =
        Scan { next: syscall.argument(2), abi: syscall.abi as u64, lowest: u32::MAX, highest: 0 };
    scan = hide(scan);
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
