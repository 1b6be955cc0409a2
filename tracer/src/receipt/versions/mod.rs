//! What a scope's own work made of the bytes of the project's files.

mod index;
mod share;
#[cfg(test)]
mod tests;

pub use index::Versions;
pub use share::{Edit, Share};
