//! Versions of files: the baseline, comparing, patches and merging.

pub mod compare;
