//! Turns and calls that marks begin and end.

use super::abridgement::Thing;
use super::process::{Moment, ProcessIx};
use super::walk::Walk;
use super::windows::{Cover, Window};
use super::{CallIx, Elsewhere, Folder, TurnIx};
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};
use crate::facts::{ExitStatus, Mark, Seq};

/// Who made a statement.
#[derive(Clone, Copy)]
struct Speaker {
    /// The agent whose hook it is.
    agent: Option<ProcessIx>,
    /// The harness that speaks for itself.
    harness: Option<ProcessIx>,
    /// The call that the statement was made from.
    inside: Option<CallIx>,
    cover: Cover,
    /// The turn that the variables of the sender's parent name.
    label: Option<TurnIx>,
    at: Moment,
    /// The hook had given up on a stalled collector, so the agent had gone on before this moment.
    stale: bool,
}

impl Walk {
    pub fn mark(&mut self, at: Moment, mark: Mark) {
        let speaker = self.speaker(at, &mark);
        let about = self.state(speaker, mark.statement);
        self.timeline.note_mark(at.seq, [mark.sender, mark.process], about);
    }

    pub fn streamed(&mut self, at: Moment, mark: Mark) {
        let agent = self.timeline.stream;
        let cover = agent.map_or(Cover::Loose(None), Cover::Agent);
        let speaker =
            Speaker { agent, harness: None, inside: None, cover, label: None, at, stale: false };
        self.state(speaker, mark.statement);
    }

    /// Gives what the statement is about.
    fn state(&mut self, speaker: Speaker, statement: Statement) -> Option<Thing> {
        let at = speaker.at;
        match statement {
            Statement::Hook { .. } | Statement::Streamed { .. } => None,
            Statement::Elsewhere { work, subject } => {
                self.timeline.elsewhere.push(Elsewhere { time: at.time, work, subject });
                None
            }
            Statement::TurnBegan { turn, prompt } => {
                self.begin_turn(speaker, turn, prompt).map(Thing::Turn)
            }
            Statement::TurnEnded { turn } => self.end_turn(speaker, turn).map(Thing::Turn),
            Statement::Said { turn, text } => Some(Thing::Turn(self.say(speaker, turn, text))),
            Statement::SentBack { turn } => {
                let turn = self.turn_of(speaker, turn.as_deref(), None);
                self.timeline.turn_marks[turn.0].ended = None;
                let record = &mut self.timeline.turns[turn.0];
                record.said_before.extend(record.said.take());
                record.said_at = None;
                Some(Thing::Turn(turn))
            }
            Statement::Conversation { id, resumed } => {
                let id = self.conversation.clone().unwrap_or(id);
                let is_known =
                    || self.timeline.turns.iter().any(|it| it.conversation.as_ref() == Some(&id));
                if resumed && !self.timeline.resumed.contains(&id) && !is_known() {
                    self.timeline.resumed.push(id.clone());
                }
                self.conversations.insert(speaker.agent, (id, at.seq));
                None
            }
            Statement::CallBegan(call) => Some(Thing::Call(self.begin_call(speaker, call))),
            Statement::CallEnded(call, outcome) => {
                self.end_call(speaker, call, outcome).map(Thing::Call)
            }
            Statement::SubagentEnded { subagent } => {
                let starter = self.timeline.subagents.get(&subagent).copied();
                let caller = Caller::Subagent(Some(subagent));
                self.abandon(speaker.cover, at, |window| window.caller == caller);
                starter.map(Thing::Call)
            }
            Statement::Touches { turn, call, paths } => {
                let harness = speaker.harness?;
                let party = turn.and_then(|turn| self.party(harness, &turn, call.as_deref()));
                self.touch(harness, at.seq, party, paths);
                party.map(|it| it.call.map_or(Thing::Turn(it.turn), Thing::Call))
            }
            Statement::Starts { turn, call, argv } => {
                let harness = speaker.harness?;
                let party = turn.and_then(|turn| self.party(harness, &turn, call.as_deref()));
                self.announce(harness, at.seq, party, argv);
                None
            }
        }
    }

    fn say(&mut self, speaker: Speaker, id: Option<String>, mut text: String) -> TurnIx {
        let index = self.turn_of(speaker, id.as_deref(), None);
        let turn = &mut self.timeline.turns[index.0];
        // With permanent hooks beside those of `run`, an agent says everything twice.
        if turn.said_before.len() > 1 && turn.said_before.last() == Some(&text) {
            turn.said_before.pop();
        }
        // Where Gemini CLI has no transcript, its words begin with those that were sent back.
        for before in turn.said_before.iter().filter(|_| id.is_none()) {
            if let Some(rest) = text.strip_prefix(before).and_then(|it| it.strip_prefix('\n')) {
                text = rest.into();
            }
        }
        (turn.said, turn.said_at) = (Some(text), Some(speaker.at.seq));
        index
    }

    fn speaker(&mut self, at: Moment, mark: &Mark) -> Speaker {
        let processes = &self.timeline.processes;
        let find = |id| processes.find(id).filter(|&process| processes[process].began < at);
        let (sender, named) = (mark.sender.and_then(find), mark.process.and_then(find));
        if let Statement::Hook { .. } = mark.statement {
            // A hook whose fork was lost is taken for one of the agent that spoke last.
            let agent = sender.and_then(|sender| self.agents.get(&sender).copied());
            self.hook = agent.or(self.hook.map(|hook| hook.1)).map(|agent| (sender, agent));
        }
        let agent = self.hook.filter(|hook| hook.0 == sender).map(|hook| hook.1);
        // A harness's marks are sent from within each other's windows, and that does not nest them.
        let inside = match agent {
            Some(agent) => self.membership(agent).call,
            None => named.or(sender).and_then(|process| self.membership(process).bound),
        };
        let cover = agent.map(Cover::Agent).or(named.map(Cover::Process));
        let stale = agent.is_some() && sender.is_none_or(|sender| processes[sender].ended < at);
        let parent = sender.and_then(|sender| processes[sender].parent);
        let label = parent.and_then(|parent| self.membership(parent).turn);
        let (cover, harness) =
            (cover.unwrap_or(Cover::Loose(inside)), sender.filter(|_| mark.is_own()));
        Speaker { agent, harness, inside, cover, label, at, stale }
    }

    fn turn_of(&mut self, speaker: Speaker, id: Option<&str>, parent: Option<CallIx>) -> TurnIx {
        match (id, parent) {
            (Some(id), _) => self.turn_named(id, speaker.agent, speaker.at),
            (None, Some(parent)) => self.timeline.calls[parent.0].turn,
            (None, None) => self.default_turn(speaker.agent, speaker.inside, speaker.at),
        }
    }

    fn begin_turn(
        &mut self,
        speaker: Speaker,
        id: Option<String>,
        prompt: Option<String>,
    ) -> Option<TurnIx> {
        // With permanent hooks beside those of `run`, an agent says everything twice.
        let is_repeated = self.open_turn(speaker.agent).is_some_and(|turn| {
            let turn = &self.timeline.turns[turn.0];
            turn.calls.is_empty()
                && turn.said.is_none()
                && prompt.is_some()
                && turn.prompt == prompt
        });
        if id.is_none() && speaker.agent.is_some() && is_repeated {
            return None;
        }
        let id = id.unwrap_or_else(|| {
            let place = self.timeline.abridgement.turns.of(self.timeline.turn_marks.len());
            let mut numbers = (place + 1..).map(|number| number.to_string());
            numbers.find(|id| !self.turns_by_id.contains_key(id)).unwrap_or_default()
        });
        // An agent has one turn at a time, and says nothing when one is cut short. Under an
        // editor it has one for each session.
        if speaker.agent.is_some()
            && speaker.agent != self.timeline.stream
            && let Some(before) = self.timeline.current_turn.get(&speaker.agent)
            && self.timeline.turns[before.0].id != id
        {
            self.end_turn(speaker, None);
        }
        let turn = self.turn_named(&id, speaker.agent, speaker.at);
        self.make_current(turn, speaker.agent, speaker.at);
        if let Some(harness) = speaker.harness {
            self.timeline.harnesses.turns.insert(turn, harness);
            // It names the conversation with each turn, since it may hold several at once.
            self.conversations.remove(&None);
        }
        let term = &mut self.timeline.turn_marks[turn.0];
        (term.marked, term.ended) = (true, None);
        let record = &mut self.timeline.turns[turn.0];
        record.prompt = record.prompt.take().or(prompt.filter(|prompt| !prompt.is_empty()));
        Some(turn)
    }

    fn end_turn(&mut self, speaker: Speaker, id: Option<String>) -> Option<TurnIx> {
        let turn = match id {
            Some(id) => self.turns_by_id.get(&id),
            None => self.timeline.current_turn.get(&speaker.agent),
        };
        let &turn = turn.filter(|turn| self.timeline.turn_marks[turn.0].ended.is_none())?;
        self.timeline.turn_marks[turn.0].ended = Some(speaker.at);
        self.withdraw(speaker.harness, turn, None);
        for call in self.timeline.turns[turn.0].calls.clone() {
            let window = &self.timeline.windows[call.0];
            let outlives = matches!(window.caller, Caller::Subagent(Some(_)));
            if window.cover.is_some() && window.is_open() && !outlives {
                self.close(call, speaker.at, true);
            }
        }
        Some(turn)
    }

    fn begin_call(&mut self, speaker: Speaker, told: ToolCall) -> CallIx {
        let parent = self.caller(speaker, &told.caller);
        let turn = self.turn_of(speaker, told.turn.as_deref(), parent);
        if speaker.agent.is_some() && told.caller == Caller::Agent {
            // The agent was sent back to work when it tried to stop.
            self.timeline.turn_marks[turn.0].ended = None;
        }
        let id = told.id.unwrap_or_else(|| self.invent_id("call"));
        let is_it = |call: &CallIx| {
            let call = &self.timeline.calls[call.0];
            call.turn == turn && call.id == id
        };
        let own = self.timeline.lineage(speaker.inside).find(is_it);
        let call = (own.or_else(|| self.reopened(turn, &id, speaker.inside)))
            .unwrap_or_else(|| self.add_call(turn, id, parent.or(speaker.inside)));

        let record = &mut self.timeline.calls[call.0];
        record.missing.gap |= speaker.stale;
        record.tool = told.tool.or(record.tool.take());
        record.command = told.command.or(record.command.take());
        record.cwd = record.cwd.take().or(told.cwd.map(|cwd| Folder::Told(cwd.into())));
        if own.is_some() && speaker.cover == Cover::Loose(speaker.inside) {
            // The call's own process only described it.
            return call;
        }
        let window = &mut self.timeline.windows[call.0];
        if let Some(before) =
            window.cover.replace(speaker.cover).filter(|&cover| cover != speaker.cover)
        {
            self.timeline.covers.entry(before).or_default().remove(speaker.at, call);
        }
        (window.work, window.paths) = (told.work, told.paths);
        // A harness that serves an agent's tool does not know which subagent asked.
        if speaker.harness.is_none() {
            window.caller = told.caller;
        }
        (window.abandoned, window.label) = (false, speaker.label);
        window.open(speaker.at);
        let open = self.timeline.covers.entry(speaker.cover).or_default();
        if let Some(crowded_out) = open.add(speaker.at, call) {
            self.close(crowded_out, speaker.at, true);
            self.timeline.calls[crowded_out.0].missing.gap = true;
        }
        call
    }

    /// The call that made this one, as far as is known yet.
    fn caller(&self, speaker: Speaker, caller: &Caller) -> Option<CallIx> {
        let subagent = match caller {
            Caller::Agent => return None,
            Caller::Call(id) => return self.latest_by_id.get(id).copied(),
            Caller::Subagent(subagent) => subagent.as_ref(),
        };
        subagent.and_then(|subagent| self.timeline.subagents.get(subagent).copied()).or_else(|| {
            let open = self.timeline.open_calls(speaker.cover, Seq::MAX).iter().copied();
            let mut open = open.filter(|call| self.timeline.windows[call.0].work == Work::Delegate);
            open.next().filter(|_| open.next().is_none())
        })
    }

    fn end_call(&mut self, speaker: Speaker, told: ToolCall, outcome: Outcome) -> Option<CallIx> {
        let known = self.timeline.calls.len();
        // A transcript also tells of calls that no hook was for, and only by their IDs.
        let is_unheard = told.id.as_ref().is_some_and(|id| !self.latest_by_id.contains_key(id));
        if speaker.agent.is_some() && outcome.denied.is_some() && told.tool.is_none() && is_unheard
        {
            return None;
        }
        let call = self.ending(speaker, told)?;
        // It ran, and the hook for its beginning did not get through.
        self.timeline.calls[call.0].missing.gap |=
            call.0 == known && speaker.agent.is_some() && !outcome.abandoned;
        if let Some(subagent) = outcome.subagent {
            self.timeline.subagents.entry(subagent).or_insert(call);
        }
        self.withdraw(speaker.harness, self.timeline.calls[call.0].turn, Some(call));
        let record = &mut self.timeline.calls[call.0];
        record.exit = record.exit.or(outcome.exit.map(ExitStatus::Code));
        let window = &mut self.timeline.windows[call.0];
        if window.cover.is_some() && window.is_open() {
            // One that never began was mostly invalid.
            window.denied = outcome.denied.or((call.0 == known).then_some(false));
            window.was_ended = true;
            self.close(call, speaker.at, outcome.abandoned);
        }
        Some(call)
    }

    /// The call that an end is for. One that was refused before it began is added now.
    fn ending(&mut self, speaker: Speaker, told: ToolCall) -> Option<CallIx> {
        let Some(id) = &told.id else {
            let open = self.timeline.open_calls(speaker.cover, Seq::MAX);
            return open.iter().rev().copied().find(|call| {
                let record = &self.timeline.calls[call.0];
                (&record.tool, &record.command) == (&told.tool, &told.command)
                    && self.timeline.windows[call.0].paths == told.paths
            });
        };
        let in_turn = |turn| self.calls_by_id.get(&(*self.turns_by_id.get(turn)?, id.clone()));
        let known = match (&told.turn, speaker.agent) {
            (Some(turn), None) => in_turn(turn).and_then(|same| {
                let open = same.iter().find(|call| self.timeline.windows[call.0].is_open());
                open.or(same.last()).copied()
            }),
            _ => self.announced(speaker.cover, id).or(self.latest_by_id.get(id).copied()),
        };
        Some(known.unwrap_or_else(|| self.begin_call(speaker, told)))
    }

    /// Closes the open calls that `which` picks, which will now never give a result.
    pub fn abandon(&mut self, cover: Cover, at: Moment, which: impl Fn(&Window) -> bool) {
        for call in self.timeline.open_calls(cover, Seq::MAX).to_vec() {
            if which(&self.timeline.windows[call.0]) {
                self.close(call, at, true);
            }
        }
    }

    fn close(&mut self, call: CallIx, at: Moment, abandoned: bool) {
        let window = &mut self.timeline.windows[call.0];
        window.close(at);
        // A harness may leave the end of its calls to the end of their turn.
        window.abandoned = abandoned && !matches!(window.work, Work::Any | Work::Shared);
        if let Some(open) = window.cover.and_then(|cover| self.timeline.covers.get_mut(&cover)) {
            open.remove(at, call);
        }
    }
}
