//! Learns what the project's files held before and after the recorded tree altered them.
//!
//! The probe says what the tree did, and inotify what anybody did. Where the two agree on a file,
//! nobody else touched it, and what is read once both are quiet is the tree's own work.

mod act;
mod baseline;
mod comparer;
mod disk;
mod due;
mod feed;
mod git;
mod handle;
mod intake;
mod known;
mod limits;
mod mute;
mod pending;
mod project;
mod scratch;
mod settle;
mod steps;
mod tally;
mod watch;

pub use act::{Found, Pause, Sink, Site};
pub use feed::Feed;
pub use handle::{Handle, Settings};
