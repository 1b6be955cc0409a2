//! Which processes and marks it takes to attribute whatever a live recording has next.

use foldhash::{HashMap, HashSet};

use super::abridgement::Thing;
use super::process::ProcessIx;
use super::walk::Walk;
use super::{CallIx, Timeline, TurnIx};
use crate::facts::mark::Statement;
use crate::facts::{Fact, ProcessId, Seq};

impl Walk {
    /// The grounds that only the walk knows of.
    pub fn note_what_holds(&mut self) {
        if self.timeline.grounds.is_none() {
            return;
        }
        let timeline = &self.timeline;
        let conversations = self.conversations.iter().filter(|it| timeline.may_speak(*it.0));
        let marks: Vec<_> = conversations.map(|(_, (_, seq))| Thing::Mark(*seq)).collect();
        self.timeline.rests_on(Thing::Future, marks);
        // It takes two hooks to tell an agent from what is around it.
        let mut hooks: Vec<_> = self.agents.iter().map(|(hook, agent)| (agent.0, hook.0)).collect();
        hooks.sort_unstable();
        let process = |index| Thing::Process(ProcessIx(index));
        for own in hooks.chunk_by(|a, b| a.0 == b.0) {
            self.timeline.rests_on(process(own[0].0), own.iter().take(2).map(|it| process(it.1)));
        }
    }
}

impl Timeline {
    pub(super) fn rests_on(&mut self, thing: Thing, others: impl IntoIterator<Item = Thing>) {
        if let Some(grounds) = &mut self.grounds {
            grounds.extend(others.into_iter().map(|other| (thing, other)));
        }
    }

    /// `named` are the mark's sender, and the process that it is for.
    pub(super) fn note_mark(
        &mut self,
        seq: Seq,
        named: [Option<ProcessId>; 2],
        about: Option<Thing>,
    ) {
        if self.grounds.is_none() {
            return;
        }
        let named = named.map(|id| self.process(id?));
        self.rests_on(Thing::Mark(seq), named.into_iter().flatten().chain(about));
        about.inspect(|&it| self.rests_on(it, [Thing::Mark(seq)]));
    }

    pub(super) fn process(&self, id: ProcessId) -> Option<Thing> {
        self.processes.find(id).map(Thing::Process)
    }

    /// All that went on after the fact numbered `cut` or that lacks something, and what that rests on.
    pub(super) fn needed(&self, facts: &[(Seq, Fact)], cut: Seq) -> HashSet<Thing> {
        let mut grounds = HashMap::<_, Vec<_>>::default();
        for &(thing, other) in self.grounds.iter().flatten() {
            grounds.entry(thing).or_default().push(other);
        }
        // Its first mark tells whether a process is a hook, a harness or a messenger.
        let mut senders = HashSet::default();
        for (seq, fact) in facts {
            if let Fact::Mark(mark) = fact
                && let Some(sender) = mark.sender.and_then(|it| self.process(it))
                && senders.insert(sender)
            {
                grounds.entry(sender).or_default().push(Thing::Mark(*seq));
            }
        }
        let (mut needed, mut open) = (HashSet::default(), self.lasting(cut));
        let mut agents = HashSet::default();
        open.extend(facts.iter().filter_map(|(seq, fact)| match fact {
            Fact::Event(event) if *seq > cut => self.process(event.process),
            Fact::Loss(loss) => self.process(loss.process?),
            // An agent's first hook tells of its habits.
            Fact::Mark(mark) => {
                let is_first =
                    matches!(&mark.statement, Statement::Hook { agent } if agents.insert(agent));
                (is_first || *seq > cut).then_some(Thing::Mark(*seq))
            }
            _ => None,
        }));
        while let Some(thing) = open.pop() {
            if needed.insert(thing) {
                open.extend(grounds.remove(&thing).unwrap_or_default());
                open.extend(self.around(thing));
            }
        }
        needed
    }

    fn lasting(&self, cut: Seq) -> Vec<Thing> {
        let processes = self.processes.all.iter().enumerate().filter(|it| it.1.ended.seq > cut);
        let calls = (0..self.calls.len()).filter(|&index| {
            let is_last = index + 1 == self.calls.len();
            is_last
                || self.windows[index].ended().seq > cut
                || !self.calls[index].missing.is_complete()
        });
        // Where no marks bound a turn, its neighbours say which losses may be its own.
        let turns = self.turns.iter().enumerate().filter(|&(index, turn)| {
            let mut near = self.turns[index.saturating_sub(1)..].iter().take(3);
            turn.ended.is_none()
                || *turn.span.end() > cut
                || near.any(|it| !it.missing.is_complete())
        });
        (processes.map(|it| Thing::Process(ProcessIx(it.0))))
            .chain(calls.map(|it| Thing::Call(CallIx(it))))
            .chain(turns.map(|it| Thing::Turn(TurnIx(it.0))))
            .chain([Thing::Future])
            .collect()
    }

    fn may_speak(&self, agent: Option<ProcessIx>) -> bool {
        agent.is_none_or(|it| self.processes[it].exit.is_none())
    }

    /// What it rests on by its own fields.
    fn around(&self, thing: Thing) -> Vec<Thing> {
        let mut all = Vec::new();
        match thing {
            Thing::Mark(_) => {}
            Thing::Future => {
                let current = self.current_turn.iter().filter(|it| self.may_speak(*it.0));
                all.extend(current.map(|it| Thing::Turn(*it.1)));
                // Also those that hindsight has ended with their shell, and no mark yet.
                let open = self.covers.values().flat_map(|it| it.at(Seq::MAX));
                all.extend(open.copied().map(Thing::Call));
                all.extend(self.harnesses.starts.values().flatten().map(|it| Thing::Mark(it.seq)));
            }
            Thing::Turn(turn) => {
                // Without its agent's latest turn, it would pass for that.
                all.extend(self.current_turn.get(&self.speakers[turn.0]).copied().map(Thing::Turn));
                let calls = &self.turns[turn.0].calls;
                all.extend(calls.first().into_iter().chain(calls.last()).copied().map(Thing::Call));
            }
            Thing::Call(call) => {
                all.push(Thing::Turn(self.calls[call.0].turn));
                all.extend(self.calls[call.0].parent.map(Thing::Call));
                all.extend(self.windows[call.0].leader.map(Thing::Process));
            }
            Thing::Process(process) => {
                let process = &self.processes[process];
                all.extend(process.parent.map(Thing::Process));
                for it in process.periods.iter().map(|it| &self.memberships[it.membership]) {
                    let calls = it.call.iter().chain(&it.bound).chain(&it.candidates);
                    all.extend(calls.copied().map(Thing::Call).chain(it.turn.map(Thing::Turn)));
                }
            }
        }
        all
    }
}
