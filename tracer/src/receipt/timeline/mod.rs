//! Attribution: the turns and calls of a recording, and which of them each event belongs to.
//!
//! A [`Timeline`] is built from the outline alone. File events are then placed one by one, in any
//! order, with [`Timeline::owner`].
//!
//! `builder` gathers the processes. `walk` then goes through the outline once and ties each stretch
//! of a process's life to a call, with `labels` for variables, `marks` for statements and `commands`
//! for command text, and `harness` for work in a harness's own process. `settle` and `loss` add what only hindsight shows.
//! For a follower, `grounds` finds the facts that still matter, `abridge` leaves out the rest, and
//! `outlook` shows that it made no difference.

mod abridge;
mod abridgement;
mod builder;
mod calls;
mod checkout;
mod commands;
mod denials;
mod grounds;
mod harness;
mod housekeeping;
mod labels;
mod loss;
mod marks;
mod numbers;
mod outlook;
mod owner;
mod parties;
mod process;
mod project;
mod sandbox;
mod settle;
mod stream;
#[cfg(test)]
mod tests;
mod walk;
mod why;
mod windows;

use foldhash::HashMap;

pub use abridge::Past;
use abridgement::Thing;
pub use abridgement::{Abridgement, Places};
pub use builder::{Agents, Builder};
pub use calls::{Basis, Call, CallIx, Command, Elsewhere, Folder, Missing, Owner, Turn, TurnIx};
pub use housekeeping::{Housekeeping, Role};
use process::{Membership, Processes};
pub use project::Project;
use windows::{Cover, Openings, Window};

use crate::facts::{End, FilesystemId, ProcessId, Seq, Time};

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
    pub project: Project,
    /// The conversations that had begun before this recording did, by the agent's word.
    pub resumed: Vec<String>,
    /// What the agent had done outside the recorded tree, in order.
    pub elsewhere: Vec<Elsewhere>,
    pub abridgement: Abridgement,

    /// The agent whose protocol was read.
    stream: Option<process::ProcessIx>,
    labels: Vec<usize>,
    /// The call that started each subagent.
    subagents: HashMap<String, CallIx>,
    /// What rests on what. Only a follower's timeline has that.
    grounds: Option<Vec<(Thing, Thing)>>,
    processes: Processes,
    memberships: Vec<Membership>,
    /// For each call, when it was open and what its marks said.
    windows: Vec<Window>,
    /// The marked calls that were open at each moment, by the processes that they cover.
    covers: HashMap<Cover, Openings<CallIx>>,
    open_turns: Openings<TurnIx>,
    turn_marks: Vec<windows::TurnMarks>,
    /// The turn that calls join: for each agent, and for everything else.
    current_turn: HashMap<Option<process::ProcessIx>, TurnIx>,
    /// For each turn, the agent whose hooks began it.
    speakers: Vec<Option<process::ProcessIx>>,
    harnesses: parties::Harnesses,
    /// Whether each filesystem shows in sandboxes alone.
    is_private: HashMap<FilesystemId, bool>,
    pub housekeeping: Housekeeping,
}

impl Timeline {
    /// The number that people know a turn by. It is never another turn's ID, so `--turn` takes it back.
    pub fn label(&self, turn: TurnIx) -> usize {
        self.labels[turn.0]
    }

    /// The turn that a number stands for, where no turn has it as its ID.
    pub fn numbered(&self, number: usize) -> Option<TurnIx> {
        let place = number.checked_sub(1).filter(|&place| place < self.turns.len());
        place.or_else(|| self.labels.iter().position(|&label| label == number)).map(TurnIx)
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

    /// The index of the command that its process ran before it, or else its parent.
    pub fn command_before(&self, command: &Command) -> Option<usize> {
        self.processes.get(command.process)?.command_at(command.seq - 1)
    }

    /// The index of [`Timeline::command_at`].
    pub fn command_index(&self, process: ProcessId, seq: Seq) -> Option<usize> {
        self.processes.get(process)?.command_at(seq)
    }

    /// When the process ended, if it has.
    pub fn ended(&self, process: ProcessId) -> Option<(Seq, Time)> {
        let ended = self.processes.get(process)?.ended;
        Some((ended.seq, ended.known()?))
    }

    /// Whose the process is at `seq`.
    pub fn owner_at(&self, process: ProcessId, seq: Seq) -> Option<Owner> {
        Some(self.owner_of_process(self.processes.find(process)?, seq))
    }

    /// Whether there are calls to tell an agent's own work from.
    pub fn knows_calls(&self) -> bool {
        self.heard_from_agent || !self.calls.is_empty()
    }

    /// The call, and then each call that it ran inside.
    pub fn lineage(&self, call: Option<CallIx>) -> impl Iterator<Item = CallIx> {
        std::iter::successors(call, |call| self.calls[call.0].parent)
    }
}
