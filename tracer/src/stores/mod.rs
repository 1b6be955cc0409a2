//! The present state of disk, git and mounts.

pub mod disk;
pub mod git;
pub mod mountinfo;
