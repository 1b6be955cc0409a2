//! What the probe and its loader share: the settings that go in, and the records that come out.
//!
//! None of it is stored, so it may change with every build of the probe.
#![no_std]

pub mod config;
pub mod maps;
pub mod record;

/// The built probe. `cargo xtask probe` makes it from `src/probe`.
#[cfg(not(target_arch = "bpf"))]
pub static OBJECT: &[u8] = {
    /// The ELF reader casts in place.
    #[repr(C, align(32))]
    struct Aligned<T: ?Sized>(T);
    static ALIGNED: &Aligned<[u8]> = &Aligned(*include_bytes!("../probe.bpf.o"));
    &ALIGNED.0
};
