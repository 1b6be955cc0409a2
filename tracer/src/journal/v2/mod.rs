//! Format 2: how each type of `facts` is stored. `docs/format.md` says how to add to it.

mod commit;
mod event;
mod fact;
mod file;
mod header;
mod layout;
mod loss;
mod mark;
mod network;
mod project;
mod version;

pub use fact::{put_frame, take_frame};
pub use header::{put_header, take_header};
