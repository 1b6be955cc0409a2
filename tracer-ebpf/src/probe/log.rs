//! The probe's own log. Only the portable probe has it, since even code that is switched off slows the start.
//!
//! Each message is a function of its own, so that the object holds its code once.

use aya_log_ebpf::trace;

const IS_BUILT: bool = !cfg!(feature = "direct");

#[inline(never)]
pub fn admitted(process: u64, slot: u16, origin: u32) {
    if IS_BUILT {
        trace!((), "slot {} admits host PID {} with origin {}", slot, host_pid(process), origin);
    }
}

#[inline(never)]
pub fn undecoded(process: u64, op: u8, flags: u32) {
    if IS_BUILT {
        let pid = host_pid(process);
        trace!((), "host PID {}: cannot decode op {} with flags 0x{:x}", pid, op, flags);
    }
}

#[inline(always)]
fn host_pid(process: u64) -> u32 {
    process as u32 & ((1 << 22) - 1)
}
