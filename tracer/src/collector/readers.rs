//! What turntrace's own readers do to the store from inside a recording, which is no change of the
//! agent's. To read a recording, SQLite opens its log for writing and maps the log's index.

use std::os::unix::fs::MetadataExt;

use bstr::BString;
use foldhash::HashMap;
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};

use crate::facts::{Fact, Operation, ProcessId};

#[derive(Default)]
pub struct Readers {
    /// What each living process runs.
    programs: HashMap<ProcessId, BString>,
}

impl Readers {
    /// Takes every fact. What empties, removes or plainly writes a file is never routine.
    pub fn is_routine(&mut self, fact: &Fact) -> bool {
        let Fact::Event(event) = fact else { return false };
        let (file, ends): (_, &[&str]) = match &event.operation {
            Operation::Exec(exec) => {
                self.programs.insert(event.process, exec.program.clone());
                return false;
            }
            Operation::Exit(_) | Operation::UnseenExec => {
                self.programs.remove(&event.process);
                return false;
            }
            Operation::Write { file, mapped: true } => (file, &[".turntrace-shm"]),
            Operation::Open { file, truncated: false, .. }
            | Operation::Chown { file }
            | Operation::Chmod { file } => (file, &[".turntrace-shm", ".turntrace-wal"]),
            _ => return false,
        };
        ends.iter().any(|end| file.name.path.ends_with(end.as_bytes()))
            && self.programs.get(&event.process).is_some_and(|it| is_this_binary(it) == Some(true))
    }
}

/// By its inode, since any program can take the name.
fn is_this_binary(program: &[u8]) -> Option<bool> {
    // `/proc/self/exe` would lead to us, whoever ran it.
    let (flags, how) = (OFlags::PATH | OFlags::CLOEXEC, ResolveFlags::NO_MAGICLINKS);
    let theirs = rustix::fs::openat2(CWD, program, flags, Mode::empty(), how).ok()?;
    let theirs = std::fs::File::from(theirs).metadata().ok()?;
    let ours = std::fs::metadata("/proc/self/exe").ok()?;
    Some((theirs.dev(), theirs.ino()) == (ours.dev(), ours.ino()))
}
