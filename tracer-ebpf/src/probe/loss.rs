//! Counting what could not be reported.

use turntrace_ebpf::maps::{LossKey, Lost, Member};

use crate::kernel::{add, now};
use crate::maps::{CONTROL, LOSSES, LOST, STATE, entry, value};

/// One event of this process is lost.
#[inline(never)]
pub fn lose(member: &Member, cause: u32) {
    let key = LossKey { process: member.process, slot: member.slot.into(), cause };
    let time = now();
    const BPF_NOEXIST: u64 = 1;
    let _ = LOSSES.insert(key, Lost { count: 0, first: time, last: time }, BPF_NOEXIST);
    let Some(lost) = value(&LOSSES, &key) else { return lose_unplaced(member.slot, cause) };
    lost.last = time;
    add(&mut lost.count, 1);
    signal();
}

/// An event is lost that may have been anyone's, or have begun a call.
#[inline(always)]
pub fn lose_unplaced(slot: u16, cause: u32) {
    let (Some(state), Some(control)) = (entry(&STATE, slot.into()), entry(&CONTROL, slot.into()))
    else {
        return;
    };
    let time = now();
    if state.unplaced.count == control.acknowledged {
        state.unplaced.first = time;
    }
    state.unplaced.last = time;
    state.unplaced_cause = cause.into();
    add(&mut state.unplaced.count, 1);
    signal();
}

#[inline(always)]
fn signal() {
    if let Some(total) = entry(&LOST, 0) {
        add(total, 1);
    }
}
