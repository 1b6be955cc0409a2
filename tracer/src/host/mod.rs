//! This machine now: its disk, git repositories, mounts and users.

pub mod copies;
pub mod cores;
pub mod disk;
pub mod generated;
pub mod git;
pub mod invoker;
pub mod mountinfo;
pub mod observe;
pub mod process;
pub mod rights;
