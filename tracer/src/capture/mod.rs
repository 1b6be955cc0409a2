//! From the kernel to facts: loading the probe, choosing the trees, decoding the ring.

mod arch;
mod btf;
mod calls;
mod containers;
pub mod decode;
mod ioctls;
mod load;
mod losses;
mod object;
mod options;
mod probe;
mod programs;
mod settings;
mod units;
mod uring;

pub use containers::{Arrivals, Containers};
pub use losses::RawLoss;
pub use options::Options;
pub use probe::{Probe, SelfTest};
pub use settings::check_kernel;
pub use units::{Slot, now};
