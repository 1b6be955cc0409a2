//! The real binary on a real kernel. `kernel` holds what may differ from one kernel to the next,
//! and runs in QEMU too, but for the tests named `natively`.

mod commands;
mod kernel;
