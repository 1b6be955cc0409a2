//! The probe's own log. While it is off, the verifier drops these functions' bodies.
//!
//! Each message is a function of its own, so that the object holds its code once.

use aya_log_ebpf::trace;

#[inline(never)]
pub fn admitted(process: u64, slot: u16, origin: u32) {
    trace!((), "slot {} admits host PID {} with origin {}", slot, host_pid(process), origin);
}

#[inline(never)]
pub fn undecoded(process: u64, op: u8, flags: u32) {
    trace!((), "host PID {}: cannot decode op {} with flags 0x{:x}", host_pid(process), op, flags);
}

#[inline(always)]
fn host_pid(process: u64) -> u32 {
    process as u32 & ((1 << 22) - 1)
}
