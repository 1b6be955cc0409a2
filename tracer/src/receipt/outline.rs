//! Gathers the facts that are not file events, and makes a recording of them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::Recording;
use super::names::Names;
use super::network::{Gathered, Network};
use super::programs::Scripts;
use super::timeline::{self, Abridgement, Timeline};
use super::versions::Versions;
use crate::facts::{
    End, Event, Fact, Header, Operation, Origin, ProcessId, Seq, Start, Status, Time,
};

/// Takes the facts of the outline, in order.
pub struct Outline {
    recording: Recording,
    timeline: timeline::Builder,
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
    pub fn new(header: &Header, agents: timeline::Agents) -> Outline {
        let recording = Recording {
            header: header.clone(),
            status: Status::Live,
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
            network: Gathered::default(),
            timeline: timeline::Builder::new(header, agents),
            began: None,
            missing_arguments: HashSet::default(),
            variables: HashSet::default(),
            mark: 0,
            latest: 0,
        }
    }

    /// For the facts of a [`Recent`](super::Recent), which has the versions apart.
    pub(super) fn abridged(mut self, abridgement: Abridgement, versions: Arc<Versions>) -> Outline {
        self.timeline.abridged(abridgement);
        self.recording.versions = versions;
        self
    }

    pub fn push(&mut self, seq: Seq, fact: Fact) {
        let mut fact = match Versions::absorb(&mut self.recording.versions, fact) {
            Some(Fact::Observation(found)) => {
                self.recording.observations.insert(self.mark, found);
                return;
            }
            Some(fact) => fact,
            None => return,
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

    pub fn finish(mut self, status: Status) -> Recording {
        // A gap that never closed lasts as long as the recording.
        let losses = self.recording.losses.iter_mut();
        losses.for_each(|(_, it)| {
            it.to = if it.to == Time::MAX { self.latest } else { it.to }.max(it.from)
        });
        let timeline = self.timeline.finish(status == Status::Cut);
        let scripts = Scripts::new(&timeline, &self.missing_arguments);
        Recording {
            status,
            network: Network::new(self.network, &timeline),
            timeline,
            scripts,
            began: self.began.unwrap_or(0),
            ..self.recording
        }
    }
}
