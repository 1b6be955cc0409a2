//! The difference between two versions of a file, as lines and in git's format.

mod binary;
mod entry;
mod format;
pub mod lines;
#[cfg(test)]
pub mod tests;

pub use entry::Entry;
pub use format::{Audience, FilePatch, LineKind, Stat};
