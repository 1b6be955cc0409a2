//! Single events: the rows of `export --events`, and the evidence of a verdict.

use schemars::JsonSchema;
use serde::Serialize;

use super::effects::{Effect, Peer};
use super::{Attribution, Path, Source, is_false, words};
use crate::facts::{Loss, LossCause, Operation, Seq};
use crate::receipt::network::Folded;
use crate::receipt::timeline::Owner;
use crate::receipt::{Placed, Recording, op};

#[derive(Serialize, JsonSchema)]
pub struct Event {
    pub seq: Seq,
    /// RFC 3339.
    pub time: String,
    pub turn: Option<String>,
    pub call: Option<String>,
    pub pid: Option<u32>,
    pub op: &'static str,
    /// For a rename or a link the new name, for an exec the program, for a Unix socket its name.
    #[serde(flatten)]
    pub path: Path,
    #[serde(flatten)]
    pub from: Source,
    /// Null on success.
    pub errno: Option<String>,
    /// False when the kernel did not resolve the names.
    pub certain: bool,
    #[serde(flatten)]
    pub attribution: Attribution,
    #[serde(flatten)]
    pub detail: Detail,
}

/// What only some operations have.
#[derive(Default, Serialize, JsonSchema)]
pub struct Detail {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argv: Option<Vec<String>>,
    /// The status of an exit, as a shell reports it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<u8>,
    /// For an open: `read`, `write`, `create` and `truncate`, as they apply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<&'static str>,
    /// The write is a shared, writable mapping, which may not have been used.
    #[serde(skip_serializing_if = "is_false")]
    pub mapped: bool,
    /// For `connect` and `listen`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    #[serde(flatten)]
    pub peer: Option<Peer>,
    /// The connection was open already, and the process sent on it.
    #[serde(skip_serializing_if = "is_false")]
    pub reused: bool,
    /// For `signal`: its name, and the process that it was sent to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outside: Option<bool>,
    /// How many connections or signals the event stands for. For `lost`: how many events, or 0 for a
    /// stretch that was not recorded at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// For `lost`: why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<&'static str>,
}

impl Detail {
    /// Gives the name of a Unix socket.
    fn beyond_files(&mut self, recording: &Recording, first: &Placed) -> Option<String> {
        let count = first.connect().map(|it| it.count).or(first.signal().map(|it| it.count));
        self.count = count.map(u64::from);
        self.reused = first.connect().is_some_and(|it| it.reused);
        let socket = match Effect::new(recording, &Folded { first, count: 0 })? {
            Effect::Connection(it) => {
                self.peer = Some(it.peer);
                it.socket
            }
            Effect::Listener(it) => it.socket,
            Effect::Signal(it) => {
                (self.signal, self.outside) = (Some(it.signal), Some(it.outside));
                (self.target_pid, self.program) = (it.pid, it.program);
                return None;
            }
        };
        (self.protocol, self.address, self.port) =
            (Some(socket.protocol), socket.address, socket.port);
        socket.path
    }
}

impl Event {
    /// `None` for the recording's own bookkeeping, such as a fork.
    pub fn new(recording: &Recording, placed: &Placed) -> Option<Event> {
        let Placed { seq, event, owner } = placed;
        let (timeline, operation) = (&recording.timeline, &event.operation);
        let source = operation.file().map(|file| &file.name);
        let mut name = operation.destination().or(source);
        let (mut program, mut detail) = (None, Detail::default());
        match operation {
            Operation::Exec(exec) => {
                (program, detail.argv) = (Some(exec.program.clone()), Some(words(&exec.argv)));
            }
            Operation::FailedExec { program: asked } => program = Some(asked.clone()),
            Operation::Exit(status) => detail.exit = Some(status.code()),
            Operation::Chdir { to } => name = Some(to),
            Operation::Write { mapped, .. } => detail.mapped = *mapped,
            Operation::Open { read, write, created, truncated, .. } => {
                let flags = [
                    (read, "read"),
                    (write, "write"),
                    (created, "create"),
                    (truncated, "truncate"),
                ];
                detail.flags = flags.iter().filter(|(set, _)| **set).map(|(_, it)| *it).collect();
            }
            _ => program = detail.beyond_files(recording, placed).map(Into::into),
        }
        let path = name.map(|name| recording.names.shown(name)).or(program);
        Some(Event {
            seq: *seq,
            time: recording.timestamp(event.time).to_string(),
            turn: owner.turn.map(|turn| timeline.turns[turn.0].id.clone()),
            call: owner.call.map(|call| timeline.calls[call.0].id.clone()),
            pid: timeline.pid(event.process),
            op: op(operation)?,
            path: path.map(Path::new).unwrap_or_default(),
            from: Source::new(recording, operation.destination().and(source)),
            errno: event.errno.map(|errno| errno.name().into_owned()),
            certain: name.into_iter().chain(source).all(|name| name.certain),
            attribution: Attribution::new(recording, owner),
            detail,
        })
    }

    pub fn lost(recording: &Recording, seq: Seq, loss: &Loss) -> Event {
        let (count, cause) = (Some(loss.count), Some(cause(loss.cause)));
        Event {
            seq,
            time: recording.timestamp(loss.from).to_string(),
            turn: None,
            call: None,
            pid: loss.process.and_then(|process| recording.timeline.pid(process)),
            op: "lost",
            path: Path::default(),
            from: Source::default(),
            errno: None,
            certain: true,
            attribution: Attribution::new(recording, &Owner::default()),
            detail: Detail { count, cause, ..Detail::default() },
        }
    }
}

pub(super) fn cause(cause: LossCause) -> &'static str {
    match cause {
        LossCause::RingFull => "ring_full",
        LossCause::MapFull => "map_full",
        LossCause::ProgramSkipped => "program_skipped",
        LossCause::NameTooLong => "name_too_long",
        LossCause::Undecoded => "undecoded",
        LossCause::JournalFull => "journal_full",
        LossCause::Detached => "detached",
        LossCause::NewerRelease => "newer_release",
    }
}
