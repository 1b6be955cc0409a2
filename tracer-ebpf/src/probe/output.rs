//! Building a record in scratch space, and putting it into the ring.

use bytemuck::Pod;
use turntrace_ebpf::maps::{Member, SCRATCHES_PER_CPU};
use turntrace_ebpf::record::Header;

use crate::ctime::Names;
use crate::kernel::{self, Path, fresh, mix};
use crate::maps::{ARRIVALS, RING, SCRATCH, entry};
use crate::places::{Operand, Walk};
use crate::sockets::Transfer;

/// Offsets into a record are masked to stay below this, which no record reaches.
const RECORD: usize = 1 << 15;

/// The most that is written at one offset.
pub const PIECE: usize = 1 << 13;

const BPF_RB_AVAIL_DATA: u64 = 0;

#[repr(C)]
pub struct Scratch {
    busy: u64,
    /// How long the record is so far.
    pub length: u64,
    pub task: u64,
    pub root: Path,
    pub operands: [Operand; 3],
    pub walk: Walk,
    pub names: Names,
    pub transfer: Transfer,
    /// The position and the bounds of whichever other loop is running.
    pub cursor: [u64; 4],
    /// What to note about a write once it is in the ring, and where.
    pub stamp: (u64, u32),
    header: Header,
    rest: [u8; RECORD + PIECE],
}

/// Takes a free scratch space, and starts a record about `task` in it.
#[inline(always)]
pub fn begin(task: u64, member: &Member, kind: u8) -> Option<&'static mut Scratch> {
    let scratch = claim()?;
    scratch.task = task;
    scratch.root = Path::root(task);
    scratch.length = size_of::<Header>() as u64;
    scratch.operands.iter_mut().for_each(|operand| operand.present = 0);
    scratch.header = Header {
        kind,
        op: 0,
        slot: member.slot,
        execs: member.execs,
        serial: member.serial,
        process: member.process,
        time: kernel::now(),
        token: task,
        view: mix(scratch.root.mount) ^ scratch.root.dentry,
        result: 0,
        flags: 0,
        state: 0,
        unused: 0,
    };
    Some(scratch)
}

/// Takes a free scratch space, as it is.
#[inline(always)]
pub fn claim() -> Option<&'static mut Scratch> {
    let first = kernel::cpu() * SCRATCHES_PER_CPU;
    let mut claimed = u32::MAX;
    for index in 0..SCRATCHES_PER_CPU {
        if kernel::swap(&mut entry(&SCRATCH, first + index)?.busy, 1) == 0 {
            claimed = first + index;
            break;
        }
    }
    // One lookup for all four ways here, so that the verifier reads what follows only once.
    entry(&SCRATCH, fresh(&claimed))
}

impl Scratch {
    #[inline(always)]
    pub fn header(&mut self) -> &mut Header {
        &mut self.header
    }

    /// Drops all but the header.
    #[inline(always)]
    pub fn rewind(&mut self) {
        self.length = size_of::<Header>() as u64;
    }

    #[inline(always)]
    fn start(&mut self) -> *mut u8 {
        (&raw mut *self).cast::<u8>().wrapping_add(core::mem::offset_of!(Scratch, header))
    }

    /// The space at the record's end.
    #[inline(always)]
    pub fn end(&mut self) -> &'static mut [u8; PIECE] {
        let offset = fresh(&self.length) as usize & (RECORD - 1);
        // SAFETY: the mask keeps it within `header` and `rest`, which outlive the program.
        unsafe { &mut *self.start().add(offset).cast() }
    }

    /// The part that follows the header, as it is.
    #[inline(always)]
    pub fn first<T: Pod>(&mut self) -> &'static mut T {
        // SAFETY: `rest` is aligned and outlives the program, and any bytes are a `T`.
        unsafe { &mut *self.start().add(size_of::<Header>()).cast() }
    }

    /// Adds a part to the record, for the caller to fill.
    #[inline(always)]
    pub fn push<T: Pod>(&mut self) -> &'static mut T {
        let offset = (fresh(&self.length) as usize + 7) & (RECORD - 8);
        self.length = (offset + size_of::<T>()) as u64;
        // SAFETY: as in `end`; the offset is aligned, and any bytes are a `T`.
        unsafe { &mut *self.start().add(offset).cast() }
    }

    /// Puts the record into the ring. Unless it is `vital` it must leave room for those that are,
    /// because a lost fork or exec casts doubt on far more than one event.
    #[inline(always)]
    pub fn send(&mut self, vital: bool) -> bool {
        self.send_below(if vital { None } else { Some(config!(ring_limit)) })
    }

    /// Likewise for a socket or a signal, which must also leave room for files.
    #[inline(always)]
    pub fn send_last(&mut self) -> bool {
        self.send_below(Some(config!(socket_limit)))
    }

    #[inline(always)]
    fn send_below(&mut self, limit: Option<u32>) -> bool {
        const BPF_RB_NO_WAKEUP: u64 = 1;
        const BPF_RB_FORCE_WAKEUP: u64 = 2;
        let before = RING.query(BPF_RB_AVAIL_DATA);
        let length = fresh(&self.length) & (RECORD as u64 - 1);
        // The ring adds a header of 8 bytes, and rounds up to 8.
        let after = before + ((length + 15) & !7);
        if limit.is_some_and(|limit| after > limit.into()) {
            return false;
        }
        let wake = if (before ^ after) >> config!(wake_shift) == 0 {
            BPF_RB_NO_WAKEUP
        } else {
            BPF_RB_FORCE_WAKEUP
        };
        // SAFETY: as in `end`.
        let record = unsafe { core::slice::from_raw_parts(self.start(), length as usize) };
        RING.output::<[u8]>(record, wake).is_ok()
    }

    /// Puts the record into the ring for containers that arrive, unless that holds over `limit` bytes.
    #[inline(always)]
    pub fn announce(&mut self, limit: u32) -> bool {
        let length = fresh(&self.length) as usize & (RECORD - 1);
        // SAFETY: as in `end`.
        let record = unsafe { core::slice::from_raw_parts(self.start(), length) };
        ARRIVALS.query(BPF_RB_AVAIL_DATA) < limit.into()
            && ARRIVALS.output::<[u8]>(record, 0).is_ok()
    }

    /// Sends the record, and gives the space back.
    #[inline(always)]
    pub fn finish(&mut self, vital: bool) -> bool {
        let sent = self.send(vital);
        self.release();
        sent
    }

    #[inline(always)]
    pub fn release(&mut self) {
        kernel::swap(&mut self.busy, 0);
    }
}
