//! The process that the user starts, which launches a collector and stays the user.

mod advice;
pub mod attach;
mod check;
mod child;
mod copying;
pub mod diagnosis;
mod elevator;
pub mod launch;
pub mod privilege;
mod relay;
pub mod run;
pub mod scratch;
mod watcher;
