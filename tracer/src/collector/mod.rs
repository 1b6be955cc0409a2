//! The live side: the privileged process that records, and the ways to talk to it.
//!
//! The [`front`] process (`run`, `attach`) stays the user. It launches a collector and gives it
//! [`orders`]. In the collector one thread drains the ring, and another, with the user's rights,
//! decodes and stores. Hooks and readers are clients of a [`socket`] for each recording.

mod attach;
mod commits;
mod compare;
mod early;
pub mod engine;
pub mod front;
pub mod hook;
mod observers;
pub mod orders;
mod readers;
mod recorder;
mod recording;
pub mod serve;
mod service;
pub mod socket;
mod storage;
mod view;
mod work_trees;
