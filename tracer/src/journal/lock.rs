//! The lock by which a collector shows that it is still writing a recording.
//!
//! Anyone can listen at a dead collector's address. Only one who may write the file can take this
//! lock, and it ends with the process. It is on the log, because SQLite locks the other two files.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{FlockType, fcntl_getlk};

use super::database::log_of;

/// It is held until this process closes any descriptor of the log.
pub fn take(recording: &Path) -> io::Result<File> {
    let log = File::options().write(true).custom_flags(libc::O_NOFOLLOW).open(log_of(recording))?;
    fcntl_lock(&log, FlockOperation::NonBlockingLockExclusive)?;
    Ok(log)
}

/// Whether another process holds it.
pub fn is_held(recording: &Path) -> bool {
    let log = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(log_of(recording));
    log.is_ok_and(|log| fcntl_getlk(log, &FlockType::ReadLock.into()).is_ok_and(|it| it.is_some()))
}
