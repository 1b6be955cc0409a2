//! Format 1, which is only read. It is frozen: a field that a type of `facts` gains since has its
//! default here, and nothing here may use the layouts of a later format.

#![allow(clippy::needless_update, reason = "the types of `facts` may gain fields")]

mod fact;
mod header;

pub use fact::take_frame;
pub use header::take_header;
