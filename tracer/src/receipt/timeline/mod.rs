//! Attribution: the turns and calls of a recording, and which of them each event belongs to.
//!
//! A [`Timeline`] is built from the outline alone. File events are then placed one by one, in any
//! order, with [`Timeline::owner`].
//!
//! `builder` gathers the processes. `walk` then goes through the outline once and ties each stretch
//! of a process's life to a call, with `labels` for variables, `marks` for statements and `commands`
//! for command text. `settle` and `loss` add what only hindsight shows.

mod builder;
mod commands;
mod labels;
mod loss;
mod marks;
mod owner;
mod process;
mod settle;
#[cfg(test)]
mod tests;
mod walk;
mod windows;

use bstr::BString;
use foldhash::HashMap;

pub use builder::Builder;
use process::{Processes, Tie};
use windows::{Cover, Openings, Window};

use crate::agents::Upkeep;
use crate::facts::{End, ExitStatus, Name, ProcessId, Seq, Time};

/// An index into [`Timeline::turns`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TurnIx(pub usize);

/// An index into [`Timeline::calls`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallIx(pub usize);

#[derive(Debug, Default)]
pub struct Timeline {
    /// In order of their start. A turn's number is its index plus one.
    pub turns: Vec<Turn>,
    /// In order of their start.
    pub calls: Vec<Call>,
    /// Every successful exec, in order.
    pub commands: Vec<Command>,
    /// What the recording as a whole lacks.
    pub missing: Missing,
    pub end: Option<End>,
    /// Whether any hook of an agent got through.
    pub heard_from_agent: bool,

    /// Whether every turn's ID is a plain number.
    is_numbered: bool,
    processes: Processes,
    ties: Vec<Tie>,
    /// For each call, when it was open and what its marks said.
    windows: Vec<Window>,
    /// The marked calls that were open at each moment, by the processes that they cover.
    covers: HashMap<Cover, Openings<CallIx>>,
    open_turns: Openings<TurnIx>,
    /// For each turn, the agent whose hooks began it.
    speakers: Vec<Option<process::ProcessIx>>,
    upkeep: Upkeep,
}

#[derive(Debug)]
pub struct Turn {
    pub id: String,
    pub prompt: Option<String>,
    pub said: Option<String>,
    pub started: Time,
    pub ended: Option<Time>,
    /// Nested calls too.
    pub calls: Vec<CallIx>,
    /// Every event of the turn is numbered within this, late ones too.
    pub span: std::ops::RangeInclusive<Seq>,
    pub missing: Missing,
    /// Its processes that were alive when it ended.
    pub survivors: Vec<ProcessId>,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub turn: TurnIx,
    /// The call that this one ran inside, which comes before it and may be in another turn. Nothing
    /// leaves its call, so an ID that is named inside two unrelated calls gives a call in each.
    pub parent: Option<CallIx>,
    pub tool: Option<String>,
    pub command: Option<String>,
    /// Where it started: by the kernel, or for a call with no process, by the agent's word.
    pub cwd: Option<Folder>,
    pub started: Time,
    pub ended: Option<Time>,
    /// When the last of its processes, or of a nested call's, ended. `None` while one is alive.
    pub quiet: Option<Time>,
    /// Its first process, such as the shell, and how that ended.
    pub process: Option<ProcessId>,
    pub exit: Option<ExitStatus>,
    /// Indexes into [`Timeline::commands`], without those of nested calls.
    pub commands: Vec<usize>,
    /// Counts the losses of nested calls too.
    pub missing: Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Folder {
    Seen(Name),
    Told(BString),
}

/// One program that a process ran.
#[derive(Debug)]
pub struct Command {
    pub seq: Seq,
    pub time: Time,
    pub process: ProcessId,
    pub exec: Box<crate::facts::Exec>,
    /// How its process ended, also when that ran another program in between.
    pub exit: Option<ExitStatus>,
    pub owner: Owner,
}

/// What a scope may lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Missing {
    /// How many events that may be the scope's were lost.
    pub lost: u64,
    /// Whether a stretch of it was not recorded at all.
    pub gap: bool,
}

impl Missing {
    pub fn is_complete(self) -> bool {
        self == Missing::default()
    }
}

/// How an event was tied to its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Basis {
    Env,
    Pid,
    Command,
    Path,
    Window,
    Inferred,
    Ambiguous,
}

/// Whose an event is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub turn: Option<TurnIx>,
    /// The innermost call. The event also counts for that call's ancestors, and for their turns.
    /// `None` for an ambiguous event, which is shown under no call.
    pub call: Option<CallIx>,
    /// `None` when it is known to belong to no call.
    pub basis: Option<Basis>,
    /// With [`Basis::Ambiguous`], the calls that it may belong to.
    pub candidates: Vec<CallIx>,
    /// It happened after its call ended.
    pub late: bool,
    /// It belongs to no call, and is the agent's own upkeep: its logs, settings and placeholders.
    pub housekeeping: bool,
}

impl Timeline {
    /// What people know a turn by. A harness may count from 0, and `--turn` takes an ID first, so
    /// its own numbers are used if it has them.
    pub fn label(&self, turn: TurnIx) -> usize {
        let own = self.turns[turn.0].id.parse().ok().filter(|_| self.is_numbered);
        own.unwrap_or(turn.0 + 1)
    }

    /// The process's ID in the collector's namespace.
    pub fn pid(&self, process: ProcessId) -> Option<u32> {
        Some(self.processes.get(process)?.start.pid)
    }

    /// The process's ID in its own namespace.
    pub fn inner_pid(&self, process: ProcessId) -> Option<u32> {
        Some(self.processes.get(process)?.start.inner_pid)
    }

    /// The program that the process was running at `seq`, which may be one that it inherited.
    pub fn command_at(&self, process: ProcessId, seq: Seq) -> Option<&Command> {
        Some(&self.commands[self.processes.get(process)?.command_at(seq)?])
    }

    /// The call, and then each call that it ran inside.
    pub fn lineage(&self, call: Option<CallIx>) -> impl Iterator<Item = CallIx> {
        std::iter::successors(call, |call| self.calls[call.0].parent)
    }
}
