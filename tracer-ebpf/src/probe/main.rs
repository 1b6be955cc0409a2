//! The probe. It reports what the recorded trees do, and never changes or blocks anything.
//!
//! Kernel addresses are plain numbers here, read in ways that cannot fault. What changes
//! inside a loop lives in a map, where the verifier does not follow it, so that loading stays quick.
#![no_std]
#![no_main]
#![feature(asm_experimental_arch, core_intrinsics)]
#![expect(internal_features, reason = "the BPF target has atomic operations only as intrinsics")]
#![expect(unsafe_code, reason = "every helper of the kernel is unsafe to call")]

#[macro_use]
mod kernel;

mod arguments;
mod containers;
mod ctime;
mod exec;
mod files;
mod log;
mod loss;
mod mappings;
mod maps;
mod mounts;
mod output;
mod places;
mod signals;
mod sockets;
mod syscalls;
mod tree;
mod uring;
mod witness;

#[unsafe(no_mangle)]
#[unsafe(link_section = "license")]
static LICENSE: [u8; 13] = *b"Dual MIT/GPL\0";

/// Nothing may reach this: the verifier refuses a program that can.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
