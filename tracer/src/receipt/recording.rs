//! Everything about a recording but its file events.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::checks::{self, Check, Outcomes, OwnCheck};
use super::names::Names;
use super::network::Network;
use super::programs::Scripts;
use super::timeline::{Command, Folder, Owner, Timeline};
use super::versions::Versions;
use super::{Cause, Placed};
use crate::facts::disk::Observation;
use crate::facts::{Commit, Conversation, Event, Header, Loss, ProcessId, Seq, Status, Time};

pub struct Recording {
    pub header: Header,
    pub status: Status,
    pub names: Names,
    pub timeline: Timeline,
    pub versions: Arc<Versions>,
    pub scripts: Scripts,
    pub network: Network,
    pub losses: Vec<(Seq, Loss)>,
    pub failed_execs: Vec<(Seq, Event)>,
    pub chdirs: Vec<(Seq, Event)>,
    pub conversations: Vec<Conversation>,
    /// The project's links at the start, by their paths: the inode of a hard one.
    pub links: BTreeMap<BString, Option<u64>>,
    /// What the disk showed at words, by the number of their mark.
    pub observations: HashMap<Seq, Observation>,
    /// When the first process appeared.
    pub began: Time,
    /// More can be added until [`Recording::outcomes`] is first asked for.
    pub own_checks: Vec<OwnCheck>,
    pub(super) commits: Vec<(Seq, Commit)>,
    /// The processes whose output was cut off.
    pub(super) closed: HashSet<ProcessId>,
    pub(super) outcomes: OnceLock<Outcomes>,
    pub(super) parents: HashMap<ProcessId, ProcessId>,
    /// Each step of the wall clock, in order.
    pub(super) steps: Vec<(Time, i64)>,
}

impl Recording {
    /// What the wall clock read, in nanoseconds since 1970.
    pub fn wall(&self, time: Time) -> i128 {
        let step = self.steps.iter().rev().find(|(at, _)| *at <= time);
        let (at, wall) = step.copied().unwrap_or((0, self.header.started_at));
        i128::from(wall) + i128::from(time - at)
    }

    pub fn timestamp(&self, time: Time) -> Timestamp {
        Timestamp::from_nanosecond(self.wall(time)).unwrap_or(Timestamp::MAX)
    }

    /// A stretch by the wall clock, which may have been set back in between.
    pub fn stretch(&self, from: Time, to: Time) -> [Timestamp; 2] {
        [self.timestamp(from), self.timestamp(to).max(self.timestamp(from))]
    }

    /// Whether recording stopped while its subject was still at work.
    pub fn ended_early(&self) -> bool {
        self.status == Status::Cut || self.timeline.end.as_ref().is_some_and(|end| end.early)
    }

    /// The ID of the recording that its first conversation goes on from.
    pub fn continues(&self) -> Option<&String> {
        self.conversations.iter().find_map(|conversation| conversation.earlier.last())
    }

    /// The IDs of a conversation's recordings before this one, oldest first, if that is known.
    pub fn earlier(&self, conversation: &str) -> Option<&[String]> {
        Some(&self.conversations.iter().find(|it| it.id == conversation)?.earlier)
    }

    pub fn folder(&self, folder: &Folder) -> BString {
        match folder {
            Folder::Seen(name) => self.names.shown(name),
            Folder::Told(path) => path.clone(),
        }
    }

    /// The command that someone gave: `git stash`, and not the `git reset` that it ran.
    pub fn command_behind(&self, cause: &Cause) -> Option<&Command> {
        let ancestors =
            std::iter::successors(Some(cause.process), |it| self.parents.get(it).copied());
        let mut commands =
            ancestors.map_while(|process| self.timeline.command_at(process, cause.seq));
        let own = commands.next()?;
        let program = |command: &Command| {
            crate::paths::components(&command.exec.program).next_back().map(Vec::from)
        };
        // A shell or an interpreter that starts its like is running something else.
        let is_helper =
            own.exec.program.contains_str("exec/") || own.exec.program.contains_str("/lib/");
        let outermost = commands.take_while(|it| is_helper && program(it) == program(own)).last();
        outermost.or(Some(own))
    }

    pub fn outcomes(&self) -> &Outcomes {
        self.outcomes.get_or_init(|| Outcomes::new(self.sources()))
    }

    /// Any command as a check, unless it did no work of its own.
    pub fn as_check(&self, command: usize) -> Option<Check> {
        self.outcomes().as_check(self.sources(), command)
    }

    fn sources(&self) -> checks::Sources<'_> {
        let Recording { timeline, names, scripts, network, commits, own_checks: own, .. } = self;
        // Format 1 has neither fact.
        let closed = timeline.commands.iter().take(8).any(|it| it.exec.executable.is_some());
        checks::Sources {
            timeline,
            names,
            scripts,
            network,
            closed: closed.then_some(&self.closed),
            commits,
            own,
        }
    }

    pub fn parent(&self, process: ProcessId) -> Option<ProcessId> {
        self.parents.get(&process).copied()
    }

    pub fn placer(&self) -> Placer<'_> {
        Placer { recording: self, previous: Arc::default() }
    }
}

/// Finds the owner of each event. Runs of events have one owner, which they then share.
pub struct Placer<'a> {
    recording: &'a Recording,
    previous: Arc<Owner>,
}

impl Placer<'_> {
    pub fn place(&mut self, seq: Seq, event: Event) -> Placed {
        let Recording { timeline, names, .. } = self.recording;
        let owner = timeline.owner(seq, &event, &|name| names.shown(name));
        if owner != *self.previous {
            self.previous = Arc::new(owner);
        }
        Placed { seq, event, owner: self.previous.clone() }
    }
}
