//! Putting earlier versions back on the disk: a [`Plan`] that only reads, and then [`apply`].

mod disk;
mod plan;
mod reason;
#[cfg(test)]
mod tests;
mod write;

pub use disk::is_folder;
pub use plan::{History, Plan, Restore};
pub use reason::Reason;
pub use write::{apply, sweep};
