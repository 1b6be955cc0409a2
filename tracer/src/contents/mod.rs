//! Versions of files: the baseline, comparing, patches and merging.

pub mod compare;
pub mod merge;
pub mod patch;
pub mod restore;
