//! Processes, and what each stretch of their lives is tied to.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;

use super::{Basis, CallIx, TurnIx};
use crate::facts::{ExitStatus, Origin, ProcessId, Seq, Start, Time};

/// A fact's place and time. Order goes by the place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub seq: Seq,
    pub time: Time,
}

impl Moment {
    /// The end of something that has not ended.
    pub const NEVER: Moment = Moment { seq: Seq::MAX, time: Time::MAX };

    pub fn known(self) -> Option<Time> {
        (self != Moment::NEVER).then_some(self.time)
    }
}

/// From the first moment of something to its last.
#[derive(Clone, Copy)]
pub struct Extent {
    pub from: Moment,
    pub to: Moment,
}

impl Extent {
    pub const EMPTY: Extent = Extent { from: Moment::NEVER, to: Moment { seq: 0, time: 0 } };

    pub fn take_in(&mut self, other: Extent) {
        *self = Extent { from: self.from.min(other.from), to: self.to.max(other.to) };
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessIx(pub usize);

#[derive(Debug)]
pub struct Process {
    pub id: ProcessId,
    pub start: Start,
    pub parent: Option<ProcessIx>,
    pub began: Moment,
    pub ended: Moment,
    pub exit: Option<ExitStatus>,
    /// The command that its parent was running at the fork.
    pub inherited: Option<usize>,
    /// Its own commands. `None` stands for an exec that was lost.
    pub execs: Vec<(Seq, Option<usize>)>,
    pub periods: Vec<Period>,
    /// It ran `sh -c` or the like.
    pub shell: bool,
    /// It only carries a mark: `turntrace mark`, or a hook and the shell around it.
    pub messenger: bool,
    /// It is an agent that runs our hooks.
    pub agent: bool,
    /// It made a PID namespace, or had one made, or is the first process in it.
    pub confines: bool,
}

impl Process {
    pub fn command_at(&self, seq: Seq) -> Option<usize> {
        match self.execs.partition_point(|exec| exec.0 <= seq) {
            0 => self.inherited,
            after => self.execs[after - 1].1,
        }
    }

    pub fn period_at(&self, seq: Seq) -> Period {
        let after = self.periods.partition_point(|period| period.from.seq <= seq);
        self.periods[after.saturating_sub(1)]
    }

    pub fn period(&self) -> Period {
        self.period_at(Seq::MAX)
    }

    /// Each period with its end.
    pub fn stretches(&self) -> impl Iterator<Item = (Period, Moment)> {
        let ends = self.periods.iter().skip(1).map(|period| period.from).chain([self.ended]);
        self.periods.iter().copied().zip(ends)
    }

    /// From when the exec at `at` counts: from the fork if it is the first.
    pub fn counts_from(&self, at: Moment) -> Moment {
        let first = self.execs.first().is_some_and(|exec| exec.0 == at.seq);
        if first && self.start.origin != Origin::Unknown { self.began } else { at }
    }
}

#[derive(Debug, Default)]
pub struct Processes {
    pub all: Vec<Process>,
    index: HashMap<ProcessId, ProcessIx>,
}

impl Processes {
    pub fn find(&self, id: ProcessId) -> Option<ProcessIx> {
        self.index.get(&id).copied()
    }

    pub fn get(&self, id: ProcessId) -> Option<&Process> {
        Some(&self[self.find(id)?])
    }

    pub fn add(&mut self, id: ProcessId, mut start: Start, began: Moment) -> ProcessIx {
        let parent = match start.origin {
            Origin::Forked { parent } | Origin::Found { parent: Some(parent) } => self.find(parent),
            _ => None,
        };
        if parent.is_none() && matches!(start.origin, Origin::Forked { .. }) {
            start.origin = Origin::Unknown;
        }
        let process = ProcessIx(self.all.len());
        self.all.push(Process {
            id,
            start,
            parent,
            began,
            ended: Moment::NEVER,
            exit: None,
            inherited: parent.and_then(|parent| self[parent].command_at(began.seq)),
            execs: Vec::new(),
            periods: Vec::new(),
            shell: false,
            messenger: false,
            agent: false,
            confines: false,
        });
        self.index.insert(id, process);
        process
    }

    /// The process's parent, its parent, and so on.
    pub fn ancestors(&self, process: ProcessIx) -> impl Iterator<Item = ProcessIx> {
        std::iter::successors(self[process].parent, |&process| self[process].parent)
    }
}

impl Index<ProcessIx> for Processes {
    type Output = Process;

    fn index(&self, process: ProcessIx) -> &Process {
        &self.all[process.0]
    }
}

impl IndexMut<ProcessIx> for Processes {
    fn index_mut(&mut self, process: ProcessIx) -> &mut Process {
        &mut self.all[process.0]
    }
}

/// A stretch of a process's life, up to its next period.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub from: Moment,
    /// An index into the timeline's memberships. Children share their parent's, so that what hindsight
    /// shows about one process holds for its descendants.
    pub membership: usize,
    /// Set while the process is part of an agent, and not of one of that agent's calls.
    pub branch: Option<Branch>,
}

#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub agent: ProcessIx,
    /// The agent's child that the process descends from, or for the agent, itself.
    pub root: ProcessIx,
}

/// What a process belongs to.
#[derive(Clone, Debug, Default)]
pub struct Membership {
    /// The turn that it names, for when it is in no call.
    pub turn: Option<TurnIx>,
    pub call: Option<CallIx>,
    pub basis: Option<Basis>,
    /// The innermost call that it is in by its variables or its command, which it cannot leave.
    pub bound: Option<CallIx>,
    pub candidates: Vec<CallIx>,
    pub doubt: Option<Doubt>,
}

/// What is left to hindsight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// It is in one of the candidates. If all but one were abandoned, it is in that on this basis.
    Among(Basis),
    /// The agent started this shell while the candidates waited for theirs. That matters only for
    /// one that ran, and whose shell we never found.
    Unrecognised,
    /// It is in one of the candidates, or in no call: a harness started it, and did not say for whom.
    Shared,
    /// Its fork was lost, at some time before this.
    LostFork(Time),
    /// An exec, which may have named a call, was lost at this time.
    LostExec(Time),
}

impl Membership {
    pub fn firm(call: CallIx, basis: Basis) -> Membership {
        Membership {
            call: Some(call),
            basis: Some(basis),
            bound: Some(call),
            ..Membership::default()
        }
    }

    pub fn is_blind(&self) -> bool {
        matches!(self.doubt, Some(Doubt::LostFork(_) | Doubt::LostExec(_)))
    }

    /// Whether a mark without `--pid` can cover the process.
    pub fn is_loose(&self) -> bool {
        self.call == self.bound && self.basis != Some(Basis::Ambiguous)
    }
}
