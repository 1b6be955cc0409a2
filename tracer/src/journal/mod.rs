//! Recordings on disk: one SQLite file each, holding batches of facts.
//!
//! `docs/format.md` describes the file.

mod batch;
mod copies;
mod index;
mod reader;
pub mod store;
#[cfg(test)]
mod tests;
mod verify;
mod writer;

pub use copies::Packed;
pub use index::Index;
pub use reader::{Journal, is_damage};
pub use verify::{Intact, verify};
pub use writer::Writer;

/// The version of the format that this release writes, kept in `PRAGMA user_version`.
pub const FORMAT: u32 = 1;

/// `PRAGMA application_id`: "TTRC".
const APPLICATION_ID: u32 = 0x5454_5243;

pub const EXTENSION: &str = "turntrace";
