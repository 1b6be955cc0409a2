//! From facts to receipts. Nothing here does I/O.
//!
//! A [`Recording`] is built from the outline. A [`Ledger`] then takes the file events, and nets
//! them for each [`Part`] that was asked for.

mod change;
pub mod checks;
pub mod effects;
mod ledger;
pub mod names;
pub mod network;
mod outline;
pub mod programs;
mod recent;
mod recording;
#[cfg(test)]
pub mod scenario;
mod scope;
pub mod shells;
pub mod timeline;
pub mod versions;

pub use change::{Cause, Change, Comparison, Effect, Failure, Placed, op};
pub use ledger::{Ledger, Part, Receipt, Work};
pub use outline::Outline;
pub use recent::Recent;
pub use recording::{Placer, Recording};
pub use scope::Scope;
