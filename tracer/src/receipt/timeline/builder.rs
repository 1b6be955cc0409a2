//! Gathers the outline, so that the walk over it can look ahead.

use foldhash::{HashMap, HashSet};

use super::housekeeping::Housekeeping;
use super::process::{Moment, ProcessIx};
use super::stream::Stream;
use super::walk::{Step, Walk};
use super::{Abridgement, Command, Owner, Project, Timeline};
use crate::facts::Habits;
use crate::facts::command::CALL_LABELS;
use crate::facts::mark::Statement;
use crate::facts::{Event, Fact, Header, Loss, Mark, Operation, Origin, Seq, Start, View};

/// How many processes may stand between an agent and its hook.
const HOOK_DEPTH: usize = 6;

/// How many processes may have a hand in making a sandbox's first one.
const SANDBOX_DEPTH: usize = 3;

/// Gives the habits of the agent with this name.
pub type Agents = fn(&str) -> Option<&'static dyn Habits>;

/// Takes the facts of the outline, in order.
pub struct Builder {
    agents: Agents,
    conversation: Option<String>,
    timeline: Timeline,
    steps: Vec<(Moment, Step)>,
    losses: Vec<Loss>,
    hooks: Vec<ProcessIx>,
    stream: Stream,
    /// Whether anything named a call, or would have.
    ids: bool,
    last: Moment,
}

impl Builder {
    pub fn new(header: &Header, agents: Agents) -> Builder {
        let mut housekeeping = Housekeeping::new(header);
        header.agent.as_deref().and_then(agents).inspect(|&it| housekeeping.learn(it));
        Builder {
            agents,
            conversation: header.conversation.clone(),
            timeline: Timeline {
                housekeeping,
                project: Project::new(&header.project),
                ..Timeline::default()
            },
            steps: Vec::new(),
            losses: Vec::new(),
            hooks: Vec::new(),
            stream: Stream::default(),
            ids: false,
            last: Moment::default(),
        }
    }

    /// The facts will be a follower's, which lack what `abridgement` says.
    pub fn abridged(&mut self, abridgement: Abridgement) {
        (self.timeline.abridgement, self.timeline.grounds) = (abridgement, Some(Vec::new()));
    }

    pub fn push(&mut self, seq: Seq, fact: Fact) {
        self.last.seq = seq;
        match fact {
            Fact::Event(event) => self.event(Moment { seq, time: event.time }, event),
            Fact::Mark(mark) => self.mark(Moment { seq, time: mark.time }, mark),
            Fact::Loss(loss) => self.losses.push(loss),
            Fact::End(end) => {
                self.last.time = self.last.time.max(end.time);
                self.timeline.end = Some(end);
            }
            Fact::Mount(mount) if mount.view != View::Host => {
                let is_private = self.timeline.is_private.entry(mount.filesystem).or_insert(true);
                *is_private &= mount.view == View::Sandbox;
            }
            Fact::WorkTree(tree) => self.timeline.project.add(seq, tree),
            _ => {}
        }
    }

    /// With `cut`, the collector died without ending the recording.
    pub fn finish(mut self, cut: bool) -> Timeline {
        self.timeline.housekeeping.project = self.timeline.project.clone();
        let agents = self.find_agents();
        self.prefer_stream(&agents);
        self.drop_false_prompts(&agents);
        let marks =
            self.steps.iter().filter(|step| matches!(step.1, Step::Mark(_) | Step::Streamed(_)));
        let marks = marks.map(|step| step.0.seq).collect();
        let mut walk = Walk::new(self.timeline, agents, marks, !self.ids);
        walk.conversation = self.conversation;
        for (at, step) in self.steps {
            walk.step(at, step);
        }
        let timeline = walk.settle(self.last, &self.losses, cut);
        let ids: Vec<_> = timeline.turns.iter().map(|turn| &turn.id[..]).collect();
        Timeline { labels: super::numbers::labels(&ids), ..timeline }
    }

    fn event(&mut self, at: Moment, event: Event) {
        self.last.time = self.last.time.max(at.time);
        let Timeline { processes, commands, .. } = &mut self.timeline;
        let process = processes.find(event.process).unwrap_or_else(|| {
            let start = match &event.operation {
                Operation::Start(start) => start.clone(),
                _ => Start { origin: Origin::Unknown, pid: 0, inner_pid: 0 },
            };
            let is_first = start.inner_pid == 1 && matches!(start.origin, Origin::Forked { .. });
            let process = processes.add(event.process, start, at);
            if is_first {
                let makers: Vec<_> = processes.ancestors(process).take(SANDBOX_DEPTH).collect();
                makers.into_iter().chain([process]).for_each(|it| processes[it].confines = true);
            }
            self.steps.push((at, Step::Start(process)));
            process
        });
        let record = &mut processes[process];
        let step = match event.operation {
            Operation::Exec(exec) => {
                self.ids |= CALL_LABELS.iter().any(|&name| exec.label(name).is_some());
                record.shell |= exec.script().is_some();
                record.execs.push((at.seq, Some(commands.len())));
                commands.push(Command {
                    seq: at.seq,
                    time: at.time,
                    process: event.process,
                    exec,
                    exit: None,
                    owner: Owner::default(),
                });
                Step::Exec(process, commands.len() - 1)
            }
            Operation::UnseenExec => {
                record.execs.push((at.seq, None));
                Step::UnseenExec(process)
            }
            Operation::Exit(status) if record.exit.is_none() => {
                (record.ended, record.exit) = (at, Some(status));
                Step::Exit(process)
            }
            _ => return,
        };
        self.steps.push((at, step));
    }

    fn mark(&mut self, at: Moment, mark: Box<Mark>) {
        self.last.time = self.last.time.max(at.time);
        let sender = mark.sender.and_then(|sender| self.timeline.processes.find(sender));
        if mark.is_own() {
            self.ids = true;
            self.timeline.harnesses.processes.extend(sender);
        } else if let Some(sender) = sender {
            self.timeline.processes[sender].messenger = true;
        }
        match &mark.statement {
            Statement::Hook { agent } => {
                self.ids = true;
                self.timeline.heard_from_agent = true;
                (self.agents)(agent).inspect(|&it| self.timeline.housekeeping.learn(it));
                self.hooks.extend(sender);
            }
            Statement::Streamed { .. } if mark.sender.is_none() => {
                (self.ids, self.timeline.heard_from_agent) = (true, true);
                let processes = &self.timeline.processes;
                let first = (!processes.all.is_empty()).then_some(ProcessIx(0));
                let named = mark.process.and_then(|process| processes.find(process));
                self.stream.agent = self.stream.agent.or(named).or(first);
            }
            Statement::CallBegan(_) => self.ids = true,
            _ => {}
        }
        if let Some(mark) = self.stream.take(at, mark, &mut self.steps) {
            self.steps.push((at, Step::Mark(mark)));
        }
    }

    /// Permanent hooks would tell of the same turns and calls again, under other names.
    fn prefer_stream(&mut self, hooks: &HashMap<ProcessIx, ProcessIx>) {
        let Some(agent) = self.stream.agent else { return };
        let processes = &mut self.timeline.processes;
        hooks.values().for_each(|&other| processes[other].agent = false);
        (processes[agent].agent, self.timeline.stream) = (true, Some(agent));
        let is_hook = |mark: &Mark| {
            mark.sender.and_then(|it| processes.find(it)).is_some_and(|it| hooks.contains_key(&it))
        };
        self.steps.retain(|(_, step)| !matches!(step, Step::Mark(mark) if is_hook(mark)));
        self.stream.describe(&mut self.steps);
    }

    /// An agent without IDs for its turns takes the reason for sending it back for a new prompt, and
    /// only says so when it stops again.
    fn drop_false_prompts(&mut self, agents: &HashMap<ProcessIx, ProcessIx>) {
        let (mut answered, mut prompts) = (HashSet::default(), HashMap::default());
        let mut dropped = HashSet::default();
        for (at, step) in &self.steps {
            let Step::Mark(mark) = step else { continue };
            let sender = mark.sender.and_then(|sender| self.timeline.processes.find(sender));
            let Some(agent) = sender.and_then(|sender| agents.get(&sender)) else { continue };
            match mark.statement {
                Statement::TurnBegan { turn: None, .. } if answered.remove(agent) => {
                    prompts.insert(agent, at.seq);
                }
                Statement::SentBack { turn: None } => dropped.extend(prompts.remove(agent)),
                Statement::TurnEnded { .. } => {
                    answered.insert(agent);
                    prompts.remove(agent);
                }
                _ => {}
            }
        }
        self.steps.retain(|(at, _)| !dropped.contains(&at.seq));
    }

    /// The agent behind each hook: the nearest ancestor that ran another hook too. Unlike a list of
    /// names, that sees through any wrapper.
    fn find_agents(&mut self) -> HashMap<ProcessIx, ProcessIx> {
        let processes = &mut self.timeline.processes;
        let hooks: HashSet<_> = self.hooks.iter().copied().collect();
        let mut counts = HashMap::<ProcessIx, usize>::default();
        for ancestor in hooks.iter().flat_map(|&hook| processes.ancestors(hook).take(HOOK_DEPTH)) {
            *counts.entry(ancestor).or_default() += 1;
        }
        let mut agents = HashMap::default();
        for hook in hooks {
            let line: Vec<_> = processes.ancestors(hook).take(HOOK_DEPTH).collect();
            let found = (line.iter().position(|ancestor| counts[ancestor] > 1))
                .or_else(|| line.iter().position(|&ancestor| !processes[ancestor].shell))
                .or_else(|| line.len().checked_sub(1));
            let Some(found) = found else { continue };
            line[..found].iter().for_each(|&between| processes[between].messenger = true);
            processes[line[found]].agent = true;
            agents.insert(hook, line[found]);
        }
        agents
    }
}
