//! From the kernel to facts: loading the probe, choosing the trees, decoding the ring.

mod arch;
mod btf;
pub mod decode;
mod losses;
mod probe;
mod programs;
mod selftest;
mod settings;

pub use losses::RawLoss;
pub use probe::{Options, Probe, Slot, now};
pub use selftest::Trial;
pub use settings::check_kernel;
