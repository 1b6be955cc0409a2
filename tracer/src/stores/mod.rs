//! Where things live: the disk, git, mounts, and the environment of a call's shell.

pub mod copies;
pub mod disk;
pub mod git;
pub mod mountinfo;
pub mod shell;
