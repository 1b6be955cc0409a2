//! Everything about a recording but its file events.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::checks::{self, Check, Outcomes, OwnCheck};
use super::names::Names;
use super::network::{Gathered, Network};
use super::programs::Scripts;
use super::timeline::{self, Command, Folder, Owner, Timeline};
use super::versions::Versions;
use super::{Cause, Placed};
use crate::facts::disk::Observation;
use crate::facts::{Commit, Conversation};
use crate::facts::{
    End, Event, Fact, Header, Loss, Operation, Origin, ProcessId, Seq, Start, Status, Time,
};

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
    commits: Vec<(Seq, Commit)>,
    /// The processes whose output was cut off.
    closed: HashSet<ProcessId>,
    outcomes: OnceLock<Outcomes>,
    parents: HashMap<ProcessId, ProcessId>,
    /// Each step of the wall clock, in order.
    steps: Vec<(Time, i64)>,
}

/// Takes the facts of the outline, in order.
pub struct Outline {
    recording: Recording,
    timeline: timeline::Builder,
    versions: Versions,
    network: Gathered,
    began: Option<Time>,
    missing_arguments: HashSet<(ProcessId, u32)>,
    /// Most commands have the same, and share one copy.
    variables: HashSet<Bytes>,
    /// The number of the latest mark.
    mark: Seq,
    latest: Time,
}

impl Outline {
    pub fn new(header: &Header, status: Status, agents: timeline::Agents) -> Outline {
        let recording = Recording {
            header: header.clone(),
            status,
            names: Names::new(header),
            timeline: Timeline::default(),
            versions: Arc::default(),
            scripts: Scripts::default(),
            network: Network::default(),
            losses: Vec::new(),
            failed_execs: Vec::new(),
            chdirs: Vec::new(),
            conversations: Vec::new(),
            links: BTreeMap::new(),
            observations: HashMap::default(),
            began: 0,
            own_checks: header.own_checks.iter().filter_map(|it| it.parse().ok()).collect(),
            commits: Vec::new(),
            closed: HashSet::default(),
            outcomes: OnceLock::new(),
            parents: HashMap::default(),
            steps: Vec::new(),
        };
        Outline {
            recording,
            versions: Versions::default(),
            network: Gathered::default(),
            timeline: timeline::Builder::new(header, agents),
            began: None,
            missing_arguments: HashSet::default(),
            variables: HashSet::default(),
            mark: 0,
            latest: 0,
        }
    }

    pub fn push(&mut self, seq: Seq, fact: Fact) {
        let mut fact = match fact {
            Fact::Observation(found) => {
                self.recording.observations.insert(self.mark, found);
                return;
            }
            Fact::Step(step) => return self.versions.add_step(*step),
            Fact::Stored(copy) => return self.versions.add_copy(copy),
            fact => fact,
        };
        if let Fact::Event(Event { operation: Operation::Exec(exec), .. }) = &mut fact {
            match self.variables.get(&exec.variables) {
                Some(known) => exec.variables = known.clone(),
                None => _ = self.variables.insert(exec.variables.clone()),
            }
        }
        let it = &mut self.recording;
        self.latest = self.latest.max(match &fact {
            Fact::Event(Event { time, .. }) | Fact::End(End { time, .. }) => *time,
            Fact::Mark(mark) => mark.time,
            _ => 0,
        });
        match &fact {
            Fact::Filesystem(filesystem) => it.names.add_filesystem(filesystem.clone()),
            Fact::Mount(mount) => it.names.add_mount(mount.clone()),
            Fact::Loss(loss) => it.losses.push((seq, loss.clone())),
            Fact::Clock { time, wall } => it.steps.push((*time, *wall)),
            Fact::Event(event) => {
                self.began.get_or_insert(event.time);
                self.network.push(seq, event);
                match event.operation {
                    Operation::FailedExec { .. } => it.failed_execs.push((seq, event.clone())),
                    Operation::MissingArgument { index } => {
                        self.missing_arguments.insert((event.process, index));
                    }
                    Operation::OutputClosed => _ = it.closed.insert(event.process),
                    Operation::Chdir { .. } => it.chdirs.push((seq, event.clone())),
                    Operation::Start(Start { origin: Origin::Forked { parent }, .. })
                        if parent < event.process =>
                    {
                        it.parents.insert(event.process, parent);
                    }
                    _ => {}
                }
            }
            Fact::Commit(commit) => it.commits.push((seq, commit.clone())),
            Fact::Conversation(found) => it.conversations.push(found.clone()),
            Fact::FoundLink(link) => _ = it.links.insert(link.path.clone(), link.inode),
            Fact::Mark(_) => self.mark = seq,
            _ => {}
        }
        self.timeline.push(seq, fact);
    }

    pub fn finish(mut self) -> Recording {
        // A gap that never closed lasts as long as the recording.
        let losses = self.recording.losses.iter_mut();
        losses.for_each(|(_, it)| {
            it.to = if it.to == Time::MAX { self.latest } else { it.to }.max(it.from)
        });
        let timeline = self.timeline.finish(self.recording.status == Status::Cut);
        let scripts = Scripts::new(&timeline, &self.missing_arguments);
        Recording {
            network: Network::new(self.network, &timeline),
            timeline,
            scripts,
            versions: self.versions.into(),
            began: self.began.unwrap_or(0),
            ..self.recording
        }
    }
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
