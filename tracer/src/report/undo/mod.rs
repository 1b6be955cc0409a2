//! `undo`: what taking a scope back would change, and doing it.

mod backup;
mod command;
mod plan;

pub use command::{bringing_back, command};
pub use plan::Undo;
