//! When a fact happened, and where it stands.

/// Nanoseconds since the recording began, on a clock that never steps and runs through suspend.
pub type Time = u64;

/// A fact's place in its recording, from 1. Facts are stored in the order of their effects, which
/// their times follow only roughly.
pub type Seq = u64;
