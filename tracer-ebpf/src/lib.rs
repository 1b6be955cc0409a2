//! What the probe and its loader share: the settings that go in, and the records that come out.
//!
//! None of it is stored, so it may change with every build of the probe.
#![no_std]

pub mod config;
pub mod maps;
pub mod record;

/// The built probe. `cargo xtask probe` makes both variants from `src/probe`.
#[cfg(not(target_arch = "bpf"))]
pub mod object {
    /// Reads the kernel's memory through a helper, which every kernel has.
    pub static PORTABLE: &[u8] = include_bytes!("../probe.bpf.o");

    /// Reads it several times as fast, once each [`placeholder`](crate::config::placeholder) is filled in.
    pub static DIRECT: &[u8] = include_bytes!("../probe-direct.bpf.o");
}
