//! The live side: the privileged process that records, and the ways to talk to it.
//!
//! The front process (`run`, `attach`) stays the user. It [`launch`]es a collector and gives it
//! [`orders`]. In the collector one thread drains the ring, and another, with the user's rights,
//! decodes and stores. Hooks and readers are [`client`](crate::client)s of a socket for each recording.

pub mod attach;
pub mod launch;
pub mod orders;
mod recorder;
mod recording;
pub mod rights;
pub mod service;
mod socket;
mod storage;
mod view;
