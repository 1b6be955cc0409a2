use bstr::BString;
use bytes::Bytes;

use super::layout::{record, variants};
use crate::facts::network::{Connect, Listener, Signal};
use crate::facts::{
    Errno, Event, Exec, ExitStatus, File, Name, Operation, Origin, ProcessId, Start, Target,
};
use crate::journal::wire::{Fault, Input, Output, Stored};

variants!(Operation {
    0 => Start(start: Start),
    1 => Exec(exec: Box<Exec>),
    2 => FailedExec { program: BString },
    3 => UnseenExec,
    4 => Exit(status: ExitStatus),
    5 => Chdir { to: Name },
    6 => Open { file: File, read: bool, write: bool, created: bool, truncated: bool },
    7 => Write { file: File, mapped: bool },
    8 => Truncate { file: File },
    9 => Unlink { file: File },
    10 => Rmdir { file: File },
    11 => Mkdir { file: File },
    12 => Mknod { file: File },
    13 => Rename { from: File, to: Name, target: Box<Target> },
    14 => Link { from: File, to: Name },
    15 => Symlink { file: File, target: BString },
    16 => Chmod { file: File },
    17 => Chown { file: File },
    18 => Utime { file: File },
    19 => Xattr { file: File },
    20 => OutputClosed,
    21 => MissingArgument { index: u32 },
    22 => Connect(connect: Box<Connect>),
    23 => Listen(listener: Box<Listener>),
    24 => Unlisten { number: u32 },
    25 => Signal(signal: Box<Signal>),
});

variants!(Target {
    0 => Free,
    1 => Replaced(file: File),
    2 => Exchanged(file: File),
    3 => Same,
    4 => Unknown,
});

record!(Start { origin: Origin, pid: u32, inner_pid: u32 });

variants!(Origin {
    0 => Forked { parent: ProcessId },
    1 => Launched,
    2 => Found { parent: Option<ProcessId> },
    3 => Entered,
    4 => Unknown,
} else Unknown);

record!(Exec {
    program: BString,
    argv: Vec<BString>,
    argv_cut: bool,
    cwd: Option<Name>,
    uid: u32,
    host: BString,
    variables: Bytes,
    labels: Vec<(String, String)>;
    executable: Option<BString>,
    script_at: Option<u32>,
});

variants!(ExitStatus {
    0 => Code(code: u8),
    1 => Signal(signal: u8),
});

/// Events are the bulk, so their time and process are stored only once, in the frame.
impl Stored for Event {
    const PARTS: u32 = Operation::PARTS;

    fn put(&self, out: &mut Output) {
        self.operation.put(out);
        self.errno.put(out);
    }

    #[inline]
    fn take(input: &mut Input) -> Result<Event, Fault> {
        let (time, process) = (input.place.from, input.place.process.ok_or(Fault::Malformed)?);
        Ok(Event { time, process, operation: input.take()?, errno: input.take::<Option<Errno>>()? })
    }
}
