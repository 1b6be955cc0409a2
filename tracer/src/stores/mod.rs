//! The present state of disk, git and mounts.

pub mod git;
pub mod mountinfo;
