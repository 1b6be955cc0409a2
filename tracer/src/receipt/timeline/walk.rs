//! The one pass over the outline, and what forks, execs and exits mean in it.

use foldhash::HashMap;

use super::abridgement::Thing;
use super::process::{Branch, Doubt, Membership, Moment, Period, ProcessIx};
use super::windows::{Cover, TurnMarks, Window};
use super::{Basis, Call, CallIx, Folder, Missing, Timeline, Turn, TurnIx};
use crate::facts::{Mark, Origin, Seq};

pub enum Step {
    Start(ProcessIx),
    Exec(ProcessIx, usize),
    UnseenExec(ProcessIx),
    Exit(ProcessIx),
    Mark(Box<Mark>),
    /// A mark from the agent's protocol.
    Streamed(Box<Mark>),
}

#[derive(Default)]
pub struct Walk {
    pub timeline: Timeline,
    pub turns_by_id: HashMap<String, TurnIx>,
    pub calls_by_id: HashMap<(TurnIx, String), Vec<CallIx>>,
    pub latest_by_id: HashMap<String, CallIx>,
    /// The calls that each process keeps open.
    pub led: HashMap<ProcessIx, Vec<CallIx>>,
    /// The agent behind each hook process.
    pub agents: HashMap<ProcessIx, ProcessIx>,
    /// The conversation that the user named, which holds for every turn.
    pub conversation: Option<String>,
    /// Otherwise, the one that each agent is in, and the mark that said so.
    pub conversations: HashMap<Option<ProcessIx>, (String, Seq)>,
    /// The sender and the agent of the latest hook.
    pub hook: Option<(Option<ProcessIx>, ProcessIx)>,

    /// Whether calls are to be inferred, because no IDs were given.
    pub infer: bool,
    /// Where the marks are.
    marks: Vec<Seq>,
    /// The membership of the latest process without a fork, and how many calls there were then.
    orphans: Option<(usize, usize)>,
}

impl Walk {
    pub fn new(
        mut timeline: Timeline,
        agents: HashMap<ProcessIx, ProcessIx>,
        marks: Vec<Seq>,
        infer: bool,
    ) -> Walk {
        timeline.memberships.push(Membership::default());
        Walk { timeline, agents, marks, infer, ..Walk::default() }
    }

    pub fn step(&mut self, at: Moment, step: Step) {
        match step {
            Step::Start(process) => self.start(process, at),
            Step::Exec(process, command) => {
                if self.read_ahead(process) != Some(command) {
                    self.read_labels(process, command);
                }
                self.read_start(process, command);
                self.read_command(process, command);
            }
            Step::UnseenExec(process) => self.unseen_exec(process, at),
            Step::Exit(process) => self.exit(process, at),
            Step::Mark(mark) => self.mark(at, *mark),
            Step::Streamed(mark) => self.streamed(at, *mark),
        }
    }

    fn start(&mut self, process: ProcessIx, at: Moment) {
        let record = &self.timeline.processes[process];
        let (parent, origin, agent) = (record.parent, record.start.origin, record.agent);
        let mut period = Period { from: at, membership: 0, branch: None };
        if let Some(parent) = parent {
            period = Period { from: at, ..self.timeline.processes[parent].period() };
            if let Some(branch) = period.branch.as_mut().filter(|branch| branch.agent == parent) {
                branch.root = process;
            }
            // An agent has turns of its own, and is in a harness's call only if that is certain.
            let covering = self.timeline.covering(parent, at.seq);
            if let Some((open, basis)) = covering.filter(|it| !agent || it.1 != Basis::Ambiguous) {
                period.membership =
                    self.add_membership(self.one_of(open, basis, period.membership));
            }
        } else if origin == Origin::Unknown {
            period.membership = self.orphan_membership(at);
        }
        if agent {
            period.branch = Some(Branch { agent: process, root: process });
        }
        self.timeline.processes[process].periods.push(period);
        if let Some(command) = self.read_ahead(process) {
            self.read_labels(process, command);
        }
    }

    /// The first exec, if its variables are read at the fork. That puts calls in the order in which
    /// they were started. A mark in between may be about the call, and must come first.
    fn read_ahead(&self, process: ProcessIx) -> Option<usize> {
        let process = &self.timeline.processes[process];
        let &(seq, command) = process.execs.first()?;
        let next_mark =
            self.marks.get(self.marks.partition_point(|&mark| mark < process.began.seq));
        let clear =
            process.start.origin != Origin::Unknown && next_mark.is_none_or(|&mark| mark > seq);
        command.filter(|_| clear)
    }

    fn orphan_membership(&mut self, at: Moment) -> usize {
        let calls = self.timeline.calls.len();
        let membership = match self.orphans {
            Some((membership, then)) if then == calls => membership,
            _ => self.add_membership(Membership {
                basis: Some(Basis::Ambiguous),
                ..Membership::default()
            }),
        };
        self.timeline.memberships[membership].doubt = Some(Doubt::LostFork(at.time));
        self.orphans = Some((membership, calls));
        membership
    }

    fn unseen_exec(&mut self, process: ProcessIx, at: Moment) {
        let mut membership = self.membership(process).clone();
        if membership.is_blind() {
            return;
        }
        let from = self.timeline.processes[process].counts_from(at);
        if membership.bound.is_none() || membership.call != membership.bound {
            membership.candidates.extend(membership.call.take());
            membership.basis = Some(Basis::Ambiguous);
        }
        membership.doubt = Some(Doubt::LostExec(at.time));
        self.reassign(process, from, membership);
    }

    fn exit(&mut self, process: ProcessIx, at: Moment) {
        for call in self.led.remove(&process).unwrap_or_default() {
            let window = &mut self.timeline.windows[call.0];
            window.leaders -= 1;
            if window.leaders == 0 && window.cover.is_none() {
                window.close(at);
            }
        }
        self.end_harness(process, at);
        // The last marks of a stream can come after its agent's end.
        if self.timeline.processes[process].agent && self.timeline.stream != Some(process) {
            self.abandon(Cover::Agent(process), at, |_| true);
            if let Some(turn) = self.timeline.current_turn.get(&Some(process)) {
                self.timeline.turn_marks[turn.0].ended.get_or_insert(at);
            }
        }
    }

    pub fn membership(&self, process: ProcessIx) -> &Membership {
        &self.timeline.memberships[self.timeline.processes[process].period().membership]
    }

    fn add_membership(&mut self, membership: Membership) -> usize {
        self.timeline.memberships.push(membership);
        self.timeline.memberships.len() - 1
    }

    /// A membership to one of `calls`, for a process that had the membership `before`.
    pub fn one_of(&self, calls: Vec<CallIx>, basis: Basis, before: usize) -> Membership {
        let Membership { turn, bound, .. } = self.timeline.memberships[before];
        let membership = Membership { turn, bound, ..Membership::default() };
        match calls[..] {
            _ if basis == Basis::Ambiguous => {
                let doubt = Some(Doubt::Shared);
                Membership { basis: Some(basis), candidates: calls, doubt, ..membership }
            }
            [call] => Membership { call: Some(call), basis: Some(basis), ..membership },
            _ => {
                let doubt = Some(Doubt::Among(basis));
                Membership { basis: Some(Basis::Ambiguous), candidates: calls, doubt, ..membership }
            }
        }
    }

    pub fn reassign(&mut self, process: ProcessIx, from: Moment, membership: Membership) {
        let placed = membership.call != self.membership(process).call
            || matches!(membership.doubt, Some(Doubt::Among(_)));
        let membership = self.add_membership(membership);
        let process = &mut self.timeline.processes[process];
        let branch = process.period().branch.filter(|_| process.agent || !placed);
        process.periods.pop_if(|period| period.from >= from);
        process.periods.push(Period { from, membership, branch });
    }

    /// Makes the process that runs `command` one that keeps the call open.
    pub fn lead(&mut self, call: CallIx, process: ProcessIx, command: usize, from: Moment) {
        let Timeline { calls, windows, commands, housekeeping, .. } = &mut self.timeline;
        let (record, window, exec) =
            (&mut calls[call.0], &mut windows[call.0], &commands[command].exec);
        if window.cover.is_none() {
            window.open(from);
        }
        window.leaders += 1;
        self.led.entry(process).or_default().push(call);
        if window.leader.is_none() {
            window.leader = Some(process);
            record.command.get_or_insert_with(|| housekeeping.command_text(exec));
            record.cwd = exec.cwd.clone().map(Folder::Seen).or(record.cwd.take());
        }
    }

    pub fn add_call(&mut self, turn: TurnIx, id: String, parent: Option<CallIx>) -> CallIx {
        let call = CallIx(self.timeline.calls.len());
        self.calls_by_id.entry((turn, id.clone())).or_default().push(call);
        self.latest_by_id.insert(id.clone(), call);
        self.timeline.turns[turn.0].calls.push(call);
        self.timeline.windows.push(Window::default());
        self.timeline.calls.push(Call {
            id,
            turn,
            parent,
            tool: None,
            command: None,
            cwd: None,
            first: 0,
            started: 0,
            ended: None,
            quiet: None,
            process: None,
            exit: None,
            commands: Vec::new(),
            missing: Missing::default(),
            denied: false,
        });
        call
    }

    /// An ID for a call that was given none.
    pub fn invent_id(&self, prefix: &str) -> String {
        format!("{prefix}-{}", self.timeline.abridgement.calls.of(self.timeline.calls.len()) + 1)
    }

    /// The turn with this ID. A new one follows the current turn of `speaker`.
    pub fn turn_named(&mut self, id: &str, speaker: Option<ProcessIx>, at: Moment) -> TurnIx {
        if let Some(&turn) = self.turns_by_id.get(id) {
            return turn;
        }
        let turn = TurnIx(self.timeline.turn_marks.len());
        self.turns_by_id.insert(id.into(), turn);
        self.timeline.turn_marks.push(TurnMarks {
            began: at,
            marked: false,
            ended: None,
            followed: None,
        });
        self.timeline.speakers.push(speaker);
        let (conversation, mark) = self.conversations.get(&speaker).cloned().unzip();
        self.timeline.rests_on(Thing::Turn(turn), mark.map(Thing::Mark));
        self.timeline.turns.push(Turn {
            id: id.into(),
            prompt: None,
            conversation: self.conversation.clone().or(conversation),
            said: None,
            said_at: None,
            said_before: Vec::new(),
            started: at.time,
            ended: None,
            calls: Vec::new(),
            span: at.seq..=at.seq,
            missing: Missing::default(),
            survivors: Vec::new(),
        });
        // A turn that a variable names does not displace one that a mark holds open.
        if self.open_turn(speaker).is_none_or(|open| !self.timeline.turn_marks[open.0].marked) {
            self.make_current(turn, speaker, at);
        }
        turn
    }

    pub fn make_current(&mut self, turn: TurnIx, speaker: Option<ProcessIx>, at: Moment) {
        if let Some(before) = self.timeline.current_turn.insert(speaker, turn) {
            self.timeline.turn_marks[before.0].followed = Some(at);
        }
        self.timeline.turn_marks[turn.0].followed = None;
    }

    pub fn open_turn(&self, speaker: Option<ProcessIx>) -> Option<TurnIx> {
        self.timeline
            .current_turn
            .get(&speaker)
            .copied()
            .filter(|turn| self.timeline.turn_marks[turn.0].ended.is_none())
    }

    /// The turn of a call that names none: that of its agent, that of the call around it, the open
    /// one, or else turn 1.
    pub fn default_turn(
        &mut self,
        agent: Option<ProcessIx>,
        around: Option<CallIx>,
        at: Moment,
    ) -> TurnIx {
        (agent.and_then(|_| self.timeline.current_turn.get(&agent).copied()))
            .or(around.map(|call| self.timeline.calls[call.0].turn))
            .or_else(|| self.open_turn(None))
            .or_else(|| self.open_turn(Some(self.hook?.1)))
            .unwrap_or_else(|| self.turn_named("1", agent, at))
    }
}
