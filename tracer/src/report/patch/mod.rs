//! A scope's own net change to the project's files, line by line.

pub(super) mod altered;
mod compose;
mod counts;
pub(super) mod file;
mod net;
mod redacted;
mod renames;
pub(super) mod select;
#[cfg(test)]
mod tests;

pub use altered::PassedOver;
pub use compose::{Gap, Patch};
pub use counts::LineCounts;
pub use redacted::{Diffs, FileDiff};
