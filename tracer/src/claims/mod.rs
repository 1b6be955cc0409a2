//! Claims about files, and whether a recording bears them out.

pub mod extract;
