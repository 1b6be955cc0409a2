//! Reading the probe's counts of what it could not report, and the kernel's of the runs that it skipped.

use std::os::fd::{AsFd, AsRawFd};

use anyhow::Result;
use aya::maps::{Array, HashMap, MapData};
use aya::programs::ProgramFd;
use turntrace_ebpf::maps::{Control, LossKey, Lost, State, cause};

use super::units::{AsPod, Slot, now};
use crate::facts::LossCause;

/// A loss in the probe's terms: its clock, and its name for the process.
#[derive(Clone, Copy, Debug)]
pub struct RawLoss {
    pub slot: Slot,
    pub process: Option<u64>,
    pub from: u64,
    pub to: u64,
    pub count: u64,
    pub cause: LossCause,
}

pub struct Losses {
    total: Array<MapData, u64>,
    placed: HashMap<MapData, AsPod<LossKey>, AsPod<Lost>>,
    state: Array<MapData, AsPod<State>>,
    programs: Vec<ProgramFd>,
    slots: Vec<Slot>,
    /// What had been counted at the last look, and when that was.
    seen_total: u64,
    seen_placed: foldhash::HashMap<LossKey, u64>,
    seen_skips: u64,
    looked: u64,
}

impl Losses {
    pub fn new(
        total: Array<MapData, u64>,
        placed: HashMap<MapData, AsPod<LossKey>, AsPod<Lost>>,
        state: Array<MapData, AsPod<State>>,
    ) -> Losses {
        let (programs, slots, seen_placed) = Default::default();
        Losses {
            total,
            placed,
            state,
            programs,
            slots,
            seen_total: 0,
            seen_placed,
            seen_skips: 0,
            looked: now(),
        }
    }

    pub fn watch(&mut self, program: ProgramFd) {
        self.programs.push(program);
    }

    pub fn open(&mut self, slot: Slot) {
        if self.slots.is_empty() {
            self.seen_skips = self.skips();
        }
        self.slots.push(slot);
    }

    pub fn close(&mut self, slot: Slot) {
        self.slots.retain(|open| *open != slot);
    }

    /// The losses since the last call. The counts of the processes that have `exited` are final.
    pub fn collect(
        &mut self,
        control: &mut Array<MapData, AsPod<Control>>,
        exited: &[u64],
    ) -> Result<Vec<RawLoss>> {
        let (since, mut losses) = (std::mem::replace(&mut self.looked, now()), Vec::new());
        let total = self.total.get(&0, 0)?;
        if std::mem::replace(&mut self.seen_total, total) != total {
            self.collect_placed(since, &mut losses);
            self.collect_unplaced(control, &mut losses)?;
        }
        if !self.seen_placed.is_empty() {
            let exited: foldhash::HashSet<_> = exited.iter().collect();
            self.seen_placed.retain(|key, _| {
                !exited.contains(&key.process) || self.placed.remove(&AsPod(*key)).is_err()
            });
        }
        // The kernel does not say whose syscall it skipped, or even whether it was a recorded one.
        let skips = self.skips();
        let count = skips.saturating_sub(std::mem::replace(&mut self.seen_skips, skips));
        if count > 0 {
            let cause = LossCause::ProgramSkipped;
            losses.extend(self.slots.iter().map(|&slot| RawLoss {
                slot,
                process: None,
                from: since,
                to: now(),
                count,
                cause,
            }));
        }
        Ok(losses)
    }

    fn collect_placed(&mut self, since: u64, losses: &mut Vec<RawLoss>) {
        for (AsPod(key), AsPod(lost)) in self.placed.iter().filter_map(Result::ok) {
            let count =
                lost.count.saturating_sub(self.seen_placed.insert(key, lost.count).unwrap_or(0));
            if count > 0 {
                let (from, to) = (lost.first.max(since).min(lost.last), lost.last);
                let (slot, process) = (key.slot as Slot, Some(key.process));
                losses.push(RawLoss { slot, process, from, to, count, cause: named(key.cause) });
            }
        }
    }

    fn collect_unplaced(
        &self,
        controls: &mut Array<MapData, AsPod<Control>>,
        losses: &mut Vec<RawLoss>,
    ) -> Result<()> {
        for &slot in &self.slots {
            let (AsPod(state), AsPod(control)) =
                (self.state.get(&slot.into(), 0)?, controls.get(&slot.into(), 0)?);
            let Lost { count, first: from, last: to } = state.unplaced;
            if count > control.acknowledged {
                controls.set(slot.into(), AsPod(Control { acknowledged: count, ..control }), 0)?;
                let (count, cause) =
                    (count - control.acknowledged, named(state.unplaced_cause as u32));
                losses.push(RawLoss { slot, process: None, from, to, count, cause });
            }
        }
        Ok(())
    }

    fn skips(&self) -> u64 {
        self.programs.iter().map(recursion_misses).sum()
    }
}

fn named(cause: u32) -> LossCause {
    match cause {
        cause::RING_FULL => LossCause::RingFull,
        cause::MAP_FULL => LossCause::MapFull,
        _ => LossCause::Undecoded,
    }
}

/// How often the kernel skipped the program, because it was already running on that processor.
#[expect(unsafe_code, reason = "aya does not give this member of `bpf_prog_info`")]
fn recursion_misses(program: &ProgramFd) -> u64 {
    const BPF_OBJ_GET_INFO_BY_FD: libc::c_int = 15;
    const WORD: usize = 26;
    #[repr(C)]
    struct Request {
        fd: i32,
        length: u32,
        info: *mut u64,
    }
    let mut info = [0_u64; WORD + 1];
    let mut request = Request {
        fd: program.as_fd().as_raw_fd(),
        length: size_of_val(&info) as u32,
        info: info.as_mut_ptr(),
    };
    // SAFETY: the kernel writes `request`, and at most `length` bytes of `info`, whose own pointers are null.
    unsafe {
        libc::syscall(libc::SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &raw mut request, size_of::<Request>())
    };
    info[WORD]
}
