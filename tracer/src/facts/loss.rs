//! What a recording is known to lack.

use super::{ProcessId, Time};

/// Events that happened between `from` and `to` and were not recorded. It is stored when the
/// collector learns of it, which can be after the process's exit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub from: Time,
    pub to: Time,
    /// No fewer than were lost. 0 for a stretch that was not recorded at all.
    pub count: u64,
    /// Whose events they were. Without one they may be anyone's, and forks and execs may be among
    /// them, so that whole calls can be missing.
    pub process: Option<ProcessId>,
    pub cause: LossCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LossCause {
    RingFull,
    /// A table of the probe was full. If it was that of tasks, a process went unrecorded.
    MapFull,
    /// The kernel skipped one of the probe's programs.
    ProgramSkipped,
    NameTooLong,
    /// The operation was seen, and which file it touched could not be told.
    Undecoded,
    /// The journal was at its size cap or could not be written.
    JournalFull,
    /// The sandbox was running, and turntrace was not yet or no longer attached to it.
    Detached,
    /// A newer release stored a fact, or a part of one, that this release cannot read.
    NewerRelease,
}

impl LossCause {
    /// Whether nothing at all was recorded in the stretch: `not_recorded` rather than `events_lost`.
    pub fn is_gap(self) -> bool {
        matches!(self, LossCause::JournalFull | LossCause::Detached)
    }
}
