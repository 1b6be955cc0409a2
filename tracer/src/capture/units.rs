//! The probe's terms: its slots, its clock, and the values of its maps.

use bytemuck::Pod;

/// Stands for one recorded tree.
pub type Slot = u16;

/// The clock of the probe's records.
pub fn now() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Lets aya take the shared types, which know only bytemuck.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(super) struct AsPod<T>(pub T);

#[expect(unsafe_code, reason = "the two traits say the same")]
// SAFETY: `T` is plain data with no padding, and the wrapper adds nothing.
unsafe impl<T: Pod> aya::Pod for AsPod<T> {}
