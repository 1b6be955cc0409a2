//! Reading commands: which programs an exec really ran, and what their arguments mean.
//!
//! `table` is all that is known of particular programs. `program` reads one exec with it, `scripts`
//! tells whether the script that an interpreter was given was there, and `wanted` holds a command
//! that someone names against one that ran.

mod arguments;
mod program;
mod scripts;
mod table;
#[cfg(test)]
mod tests;
mod wanted;

pub use arguments::Word;
pub use program::{Program, Role, programs};
pub use scripts::{Scripts, Sure};
pub use table::{Entry, Key, Trait};
pub use wanted::{Fit, Wanted};
