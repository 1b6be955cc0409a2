//! What the kernel saw a process do.

use bstr::BString;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::network::{Connect, Listener, Signal};
use super::{Errno, File, FilesystemId, Inode, Name, Time};

/// Numbers the processes of one recording, from 0 in order of appearance. Unlike a PID it is never
/// reused. Threads count as their process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub time: Time,
    pub process: ProcessId,
    pub operation: Operation,
    /// Why the kernel refused. A failed operation changed nothing, and its names are seldom certain.
    pub errno: Option<Errno>,
}

impl Event {
    /// Whether it succeeded on a name that the kernel did not resolve.
    pub fn is_guessed(&self) -> bool {
        self.errno.is_none() && self.operation.names().any(|name| !name.certain)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The first event of every process.
    Start(Start),
    Exec(Box<Exec>),
    /// An exec that failed, with the program's path as it was spelled, made absolute.
    FailedExec {
        program: BString,
    },
    /// The process is running another program, and the record of that exec was lost.
    UnseenExec,
    /// The last thread ended.
    Exit(ExitStatus),
    /// A write to standard output or error failed with `EPIPE`. It is noted once for each program
    /// that a process runs.
    OutputClosed,
    /// The process's last program looked for the file that this word of its `argv` names, by an open
    /// for reading or a `stat`, and there was none. It is only noted if the process then failed, just
    /// before its [`Exit`](Operation::Exit), and has the time of the lookup.
    MissingArgument {
        index: u32,
    },
    Chdir {
        to: Name,
    },
    Connect(Box<Connect>),
    Listen(Box<Listener>),
    /// The TCP listener with this number was closed, by whichever process had it last.
    Unlisten {
        number: u32,
    },
    Signal(Box<Signal>),
    /// Opens that can neither write, create nor truncate are only recorded with `--reads`.
    /// `created` says that the name was free, and `truncated` that an existing file was emptied.
    /// After a failure the two say what was asked for.
    Open {
        file: File,
        read: bool,
        write: bool,
        created: bool,
        truncated: bool,
    },
    /// The first write to an open file by a process since its last exec or the last mark. With
    /// `mapped` the process only made a shared, writable mapping, and may not have used it.
    Write {
        file: File,
        mapped: bool,
    },
    Truncate {
        file: File,
    },
    Unlink {
        file: File,
    },
    Rmdir {
        file: File,
    },
    Mkdir {
        file: File,
    },
    Mknod {
        file: File,
    },
    Rename {
        from: File,
        to: Name,
        target: Box<Target>,
    },
    /// `from` is `unlinked` when an `O_TMPFILE` file gets its first name.
    Link {
        from: File,
        to: Name,
    },
    Symlink {
        file: File,
        target: BString,
    },
    Chmod {
        file: File,
    },
    Chown {
        file: File,
    },
    Utime {
        file: File,
    },
    Xattr {
        file: File,
    },
}

/// Serves both kinds of reference.
macro_rules! file_of {
    ($operation:expr) => {{
        use Operation::*;
        match $operation {
            Start(_) | Exec(_) | FailedExec { .. } | UnseenExec | Exit(_) | Chdir { .. } => None,
            OutputClosed | MissingArgument { .. } => None,
            Connect(_) | Listen(_) | Unlisten { .. } | Signal(_) => None,
            Rename { from, .. } | Link { from, .. } => Some(from),
            Open { file, .. } | Write { file, .. } | Symlink { file, .. } => Some(file),
            Truncate { file }
            | Unlink { file }
            | Rmdir { file }
            | Mkdir { file }
            | Mknod { file } => Some(file),
            Chmod { file } | Chown { file } | Utime { file } | Xattr { file } => Some(file),
        }
    }};
}

impl Operation {
    pub fn is_on_file(&self) -> bool {
        self.file().is_some()
    }

    /// Whether it is about a socket or a signal.
    pub fn is_beyond_files(&self) -> bool {
        use Operation::*;
        matches!(self, Connect(_) | Listen(_) | Unlisten { .. } | Signal(_))
    }

    /// The file that was worked on: for a rename or a link, the source.
    pub fn file(&self) -> Option<&File> {
        file_of!(self)
    }

    pub fn file_mut(&mut self) -> Option<&mut File> {
        file_of!(self)
    }

    /// The new name that a rename or a link gives.
    pub fn destination(&self) -> Option<&Name> {
        match self {
            Operation::Rename { to, .. } | Operation::Link { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The file's name, and then the destination.
    pub fn names(&self) -> impl Iterator<Item = &Name> + Clone {
        self.file().map(|file| &file.name).into_iter().chain(self.destination())
    }

    /// Those of the file, and of the one that a rename displaced.
    pub fn inodes(&self) -> impl Iterator<Item = (FilesystemId, Inode)> {
        let displaced =
            if let Operation::Rename { target, .. } = self { target.file() } else { None };
        self.file()
            .into_iter()
            .chain(displaced)
            .filter_map(|it| Some((it.name.filesystem, it.inode?)))
    }
}

/// What held the new name of a rename.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Free,
    /// This file, which lost the name.
    Replaced(File),
    /// This file, which took the old name in exchange.
    Exchanged(File),
    /// The source itself, maybe through a hard link. The kernel then reports success and does nothing.
    Same,
    /// The kernel did not show whether the name was taken.
    Unknown,
}

impl Target {
    /// The file that lost the name.
    pub fn file(&self) -> Option<&File> {
        match self {
            Target::Replaced(file) | Target::Exchanged(file) => Some(file),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub origin: Origin,
    /// In the collector's PID namespace.
    pub pid: u32,
    /// In the process's own PID namespace.
    pub inner_pid: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Forked {
        parent: ProcessId,
    },
    /// It is the command that `run` started.
    Launched,
    /// It was running when `attach` began. An [`Exec`] follows that describes it as it was then.
    Found {
        parent: Option<ProcessId>,
    },
    /// It came into the attached sandbox from outside, as with `docker exec`.
    Entered,
    /// The record of its fork was lost.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exec {
    /// The file that was asked for: for a script, the script and not its interpreter. For a
    /// descriptor, the path of its file.
    pub program: BString,
    /// Redacted. Where it was too long, its middle is left out and `…` stands in its place.
    pub argv: Vec<BString>,
    pub argv_cut: bool,
    pub cwd: Option<Name>,
    /// As the process's own user namespace numbers it.
    pub uid: u32,
    pub host: BString,
    /// The names in the environment, each followed by a NUL. Values are never stored.
    pub variables: Bytes,
    /// The variables that name a turn, a call or a tool ([`crate::agents::LABELS`]), with their values.
    pub labels: Vec<(String, String)>,
    /// The binary that the kernel mapped, with all links resolved, as the process sees it. There is
    /// none in format 1, or for one that has no path there, such as a `memfd`.
    pub executable: Option<BString>,
    /// If the kernel ran an interpreter for `program`: which word of `argv` stands for that script.
    /// The kernel wrote those before it, from the shebangs.
    pub script_at: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExitStatus {
    Code(u8),
    Signal(u8),
}

impl ExitStatus {
    /// The status as a shell reports it.
    pub fn code(self) -> u8 {
        match self {
            ExitStatus::Code(code) => code,
            ExitStatus::Signal(signal) => signal.saturating_add(128),
        }
    }
}
