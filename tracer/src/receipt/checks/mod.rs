//! Outcomes: the checks that ran, each with its own result, and what git was asked to do.
//!
//! `tree` reads every command once, with what started it. `results` works out how each ended, and
//! `list` which of them are checks. `git` tells git's work by its meaning, and `outcomes` has it all.

mod check;
mod git;
mod list;
mod names;
mod outcomes;
mod results;
mod selection;
#[cfg(test)]
mod tests;
mod tree;

pub use check::{Check, Ending, Kind, Lead, OwnCheck, Unseen, Work};
pub use git::{Action, Commit, GitWork};
pub use list::Sources;
pub use names::kind_of;
pub use outcomes::{Doer, Outcomes};
pub use selection::Selection;
pub use tree::typed;
