//! Opens a recording, and builds the one view that every format shows.
//!
//! What is folded ([`changes`]), what is noise ([`noise`]), what comes first ([`findings`]) and what
//! must be warned of ([`warnings`]) is decided here, and `render` only draws it.

pub mod answers;
pub mod changes;
pub mod deeds;
pub mod effects;
mod explain;
pub mod feedback;
pub mod findings;
pub mod fold;
pub mod follow;
pub mod git;
pub mod locate;
pub mod noise;
mod open;
mod outcomes;
pub mod patch;
mod review;
pub mod section;
pub mod text;
pub mod undo;
pub mod verification;
pub mod view;
pub mod walk;
pub mod warnings;
pub mod whereabouts;
pub mod wording;
pub mod writers;

pub use open::{Report, find, is_live};
