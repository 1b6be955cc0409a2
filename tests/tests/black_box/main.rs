//! The real binary on a real kernel.
