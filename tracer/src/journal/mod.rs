//! Recordings on disk: one SQLite file each, holding batches of facts.
//!
//! `docs/format.md` describes the file.

mod chain;
mod column;
pub mod conversations;
mod copies;
mod database;
mod index;
mod lock;
mod reader;
pub mod store;
#[cfg(test)]
mod tests;
mod v1;
mod v2;
mod verify;
mod wire;
mod writer;

pub use copies::Packed;
pub use database::{EXTENSION, FORMAT, is_damage};
pub use index::Index;
pub use lock::is_held as is_being_written;
pub use reader::{Bookmark, Journal};
pub use verify::{Intact, verify};
pub use writer::Writer;
