//! Opens a recording, and builds the one view that every format shows.
//!
//! What comes first ([`summary`]), what is folded ([`folding`], [`changes`]) and what is noise
//! ([`noise`]) is decided here, and `render` only draws it.

pub mod answers;
pub mod changes;
pub mod deeds;
pub mod effects;
mod explain;
pub mod feedback;
mod fleeting;
pub mod fold;
pub mod folding;
pub mod follow;
pub mod git;
pub mod line;
pub mod locate;
pub mod noise;
mod open;
mod outcomes;
mod passes;
pub mod patch;
mod redirects;
mod review;
pub mod section;
pub mod suggest;
pub mod summary;
mod sweep;
pub mod text;
pub mod undo;
pub mod verification;
pub mod view;
pub mod walk;
pub mod whereabouts;
pub mod wording;
pub mod writers;

pub use open::{Report, find, is_live};
pub use sweep::Detail;
