//! The live side: the privileged process that records, and the ways to talk to it.

pub mod client;
pub mod protocol;
