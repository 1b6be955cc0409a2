//! What a receipt lists: changes and failed attempts.

use std::sync::Arc;

use super::timeline::{Command, Owner};
use crate::facts::{Errno, Event, FileType, Name, Operation, ProcessId, Seq};

/// An event, with its number and whose it is.
#[derive(Clone, Debug)]
pub struct Placed {
    pub seq: Seq,
    pub event: Event,
    pub owner: Arc<Owner>,
}

impl Placed {
    pub fn of(command: &Command) -> Placed {
        let operation = Operation::Exec(command.exec.clone());
        let event = Event { time: command.time, process: command.process, operation, errno: None };
        Placed { seq: command.seq, event, owner: command.owner.clone().into() }
    }

    pub fn cause(&self) -> Cause {
        Cause { seq: self.seq, process: self.event.process, owner: self.owner.clone() }
    }
}

/// The event behind a change or a failure.
#[derive(Clone, Debug)]
pub struct Cause {
    pub seq: Seq,
    pub process: ProcessId,
    pub owner: Arc<Owner>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Deleted,
    Renamed,
    Created,
    Modified,
    Written,
    Metadata,
    Transient,
}

impl Effect {
    pub fn name(self) -> &'static str {
        match self {
            Effect::Deleted => "deleted",
            Effect::Renamed => "renamed",
            Effect::Created => "created",
            Effect::Modified => "modified",
            Effect::Written => "written",
            Effect::Metadata => "metadata",
            Effect::Transient => "transient",
        }
    }
}

/// The net effect of a scope on one name.
#[derive(Clone, Debug)]
pub struct Change {
    pub effect: Effect,
    /// For a delete the name at the start of the scope, else the name at its end.
    pub name: Name,
    /// For a rename, the name at the start.
    pub from: Option<Name>,
    pub kind: FileType,
    /// Whether it took the name of another file. `None` where the kernel did not show that.
    pub replaced: Option<bool>,
    /// It was renamed, and also written.
    pub modified: bool,
    pub certain: bool,
    /// The event that decided the effect.
    pub cause: Cause,
    /// Apart, since most changes of a large receipt have none. See [`Change::compared`].
    pub comparison: Option<Box<Comparison>>,
}

/// What the scope's own work made of a file. `None` stands for what is not known, or does not apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// Whether it has the type and the bytes that it had just before the scope's first write.
    pub same: Option<bool>,
    pub size_before: Option<u64>,
    pub size: Option<u64>,
    /// It held work that git had no copy of and that the agent had not written, and it was deleted,
    /// emptied or put back to git's version.
    pub discarded: bool,
    /// Only if it has another type now.
    pub type_before: Option<FileType>,
    pub mode_changed: Option<bool>,
}

impl Change {
    pub fn compared(&self) -> Comparison {
        self.comparison.as_deref().copied().unwrap_or_default()
    }

    /// Whether it left other bytes, or another name, type or mode.
    pub fn differs(&self) -> Option<bool> {
        let Comparison { same, mode_changed, type_before, .. } = self.compared();
        let keeps_bytes = self.effect == Effect::Metadata || self.kind == FileType::Dir;
        match self.effect {
            Effect::Created | Effect::Deleted | Effect::Renamed => Some(true),
            Effect::Transient => Some(false),
            _ if same == Some(false) || type_before.is_some() => Some(true),
            _ => mode_changed.filter(|&changed| changed || keeps_bytes || same.is_some()),
        }
    }

    /// It was written, and has the bytes that it had.
    pub fn is_same(&self) -> bool {
        matches!(self.effect, Effect::Modified | Effect::Written)
            && self.compared().same == Some(true)
    }

    pub fn was_emptied(&self) -> bool {
        let Comparison { size_before, size, .. } = self.compared();
        size == Some(0) && size_before > Some(0)
    }

    pub fn is_lasting(&self) -> bool {
        self.effect != Effect::Transient
    }
}

/// An operation on a file that the kernel refused.
#[derive(Clone, Debug)]
pub struct Failure {
    pub op: &'static str,
    /// For a rename or a link, the new name.
    pub name: Name,
    pub from: Option<Name>,
    pub errno: Errno,
    /// It was an open for reading, and no attempt to change anything.
    pub read_only: bool,
    pub cause: Cause,
}

impl Failure {
    pub fn of(placed: &Placed) -> Option<Failure> {
        let (errno, operation) = (placed.event.errno?, &placed.event.operation);
        let source = &operation.file()?.name;
        Some(Failure {
            op: op(operation)?,
            name: operation.destination().unwrap_or(source).clone(),
            from: operation.destination().map(|_| source.clone()),
            errno,
            read_only: matches!(
                operation,
                Operation::Open { write: false, created: false, truncated: false, .. }
            ),
            cause: placed.cause(),
        })
    }
}

/// What outputs call an operation. Those without a name are the recording's own bookkeeping.
pub fn op(operation: &Operation) -> Option<&'static str> {
    use Operation::*;
    Some(match operation {
        Start(_) | UnseenExec | OutputClosed | MissingArgument { .. } | Unlisten { .. } => {
            return None;
        }
        Exec(_) | FailedExec { .. } => "exec",
        Exit(_) => "exit",
        Chdir { .. } => "chdir",
        Connect(_) => "connect",
        Listen(_) => "listen",
        Signal(_) => "signal",
        Open { .. } => "open",
        Write { .. } => "write",
        Truncate { .. } => "truncate",
        Unlink { .. } => "unlink",
        Rmdir { .. } => "rmdir",
        Mkdir { .. } => "mkdir",
        Mknod { .. } => "mknod",
        Rename { .. } => "rename",
        Link { .. } => "link",
        Symlink { .. } => "symlink",
        Chmod { .. } => "chmod",
        Chown { .. } => "chown",
        Utime { .. } => "utime",
        Xattr { .. } => "xattr",
    })
}
