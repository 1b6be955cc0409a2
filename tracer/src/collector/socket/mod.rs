//! A recording's socket: what is said over it, and its two ends.

pub mod client;
pub mod inside;
pub mod protocol;
pub mod server;
