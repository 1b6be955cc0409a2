//! A timeline without the turns, calls and processes that are long over.
//!
//! It stands in for the whole only while it can be shown to agree with it: [`Past::agree`] is asked
//! when facts are left out, and [`Past::admit`] whenever more have come.

use foldhash::HashSet;

use super::abridgement::{Abridgement, Thing};
use super::{CallIx, Timeline, TurnIx, numbers};
use crate::facts::mark::{Caller, Statement};
use crate::facts::{Fact, Origin, ProcessId, Seq, Time};

/// How a fact can name a turn or a call.
#[derive(PartialEq, Eq, Hash)]
enum Name {
    Turn(String),
    /// With its turn's place.
    Call(usize, String),
    AnyCall(String),
    Subagent(String),
}

impl Name {
    /// What a statement only looks up, and so does not bring back.
    fn looked_up_by(statement: &Statement) -> Option<Name> {
        let call = match statement {
            Statement::CallBegan(call) | Statement::CallEnded(call, _) => call,
            Statement::TurnEnded { turn } => return turn.clone().map(Name::Turn),
            _ => return None,
        };
        match call.caller.clone() {
            Caller::Agent => None,
            Caller::Call(id) => Some(Name::AnyCall(id)),
            Caller::Subagent(id) => id.map(Name::Subagent),
        }
    }
}

/// What is remembered of the turns and calls that were left out.
#[derive(Default)]
pub struct Past {
    pub abridgement: Abridgement,
    /// The last fact that there was then.
    last: Seq,
    gone: HashSet<Name>,
    /// The ID of every turn, on which the number of each depends.
    turn_ids: Vec<String>,
    /// Those of the turns and of the calls that were kept.
    kept_ids: [Vec<String>; 2],
    /// See [`Timeline::old_turns`].
    old_turns: Vec<(Option<Time>, usize)>,
    old_agents: Vec<ProcessId>,
}

impl Timeline {
    /// The `facts` of this timeline that the next ones need, with all after the one numbered `cut`.
    pub fn abridge(&self, facts: &[(Seq, Fact)], cut: Seq) -> (Abridgement, Vec<(Seq, Fact)>) {
        let needed = self.needed(facts, cut);
        let has = |id| self.process(id).is_some_and(|it| needed.contains(&it));
        let keeps = |(seq, fact): &&(Seq, Fact)| match fact {
            _ if *seq > cut => true,
            Fact::Event(event) => has(event.process),
            Fact::Commit(commit) => has(commit.process),
            Fact::Mark(_) => needed.contains(&Thing::Mark(*seq)),
            // Only verdicts rest on these, and they are drawn from the whole.
            Fact::Observation(_) | Fact::FoundLink(_) => false,
            _ => true,
        };
        let Abridgement { turns, calls, .. } = &self.abridgement;
        let turns = turns.keeping(self.turns.len(), |it| needed.contains(&Thing::Turn(TurnIx(it))));
        let calls = calls.keeping(self.calls.len(), |it| needed.contains(&Thing::Call(CallIx(it))));
        (Abridgement { cut, turns, calls }, facts.iter().filter(keeps).cloned().collect())
    }

    /// A protocol's marks are moved about among the facts, and a late one can change an old call.
    pub fn can_be_abridged(&self) -> bool {
        self.stream.is_none()
    }

    /// The names by which a call may have been taken for an earlier one.
    fn names_sought(&self, index: usize) -> impl Iterator<Item = Name> {
        let (call, window) = (&self.calls[index], &self.windows[index]);
        // An end without a beginning, and a process whose fork was lost, name a call by its ID alone.
        let is_loose = window.began() == window.ended() || !call.missing.is_complete();
        let own = Name::Call(self.turn_place(call.turn), call.id.clone());
        [own].into_iter().chain(is_loose.then(|| Name::AnyCall(call.id.clone())))
    }

    /// The end and the number of calls of each turn that began before the cut. What ended such a
    /// turn may have been left out, and would count again if it were reopened.
    fn old_turns(&self) -> Vec<(Option<Time>, usize)> {
        let old = self.turns.iter().filter(|it| self.abridgement.touches(&it.span));
        old.map(|it| (it.ended, it.calls.len())).collect()
    }

    /// A new hook can show that an old process is an agent, which changes whose the old hooks were.
    fn old_agents(&self) -> Vec<ProcessId> {
        let old = self.processes.all.iter().filter(|it| it.began.seq <= self.abridgement.cut);
        old.filter(|it| it.agent).map(|it| it.id).collect()
    }

    fn ids(&self) -> [Vec<String>; 2] {
        let turns = self.turns.iter().map(|it| it.id.clone()).collect();
        [turns, self.calls.iter().map(|it| it.id.clone()).collect()]
    }
}

impl Past {
    /// Whether `short`, which has some of the facts of `long`, can stand in for it. If so, this
    /// takes in the turns and calls that it lacks. `last` is the last fact of both.
    pub fn agree(&mut self, long: &Timeline, short: &Timeline, last: Seq) -> bool {
        let (before, now) = (&long.abridgement, &short.abridgement);
        let counts = (short.turns.len(), short.calls.len());
        if counts != (now.turns.kept.len(), now.calls.kept.len())
            || long.outlook(now) != short.outlook(now)
        {
            return false;
        }
        for (index, turn) in long.turns.iter().enumerate() {
            let place = before.turns.of(index);
            self.turn_ids.extend((place >= before.turns.count).then(|| turn.id.clone()));
            self.gone.extend(now.turns.find(place).is_none().then(|| Name::Turn(turn.id.clone())));
        }
        let is_gone = |call: usize| now.calls.find(before.calls.of(call)).is_none();
        for (_, call) in long.calls.iter().enumerate().filter(|it| is_gone(it.0)) {
            let own = Name::Call(long.turn_place(call.turn), call.id.clone());
            self.gone.extend([own, Name::AnyCall(call.id.clone())]);
        }
        let subagents = long.subagents.iter().filter(|it| is_gone(it.1.0));
        self.gone.extend(subagents.map(|it| Name::Subagent(it.0.clone())));
        (self.abridgement, self.last, self.kept_ids) = (now.clone(), last, short.ids());
        (self.old_turns, self.old_agents) = (short.old_turns(), short.old_agents());
        true
    }

    /// Whether none of the timeline's `facts` leads back to what was left out. If so, its turns get
    /// the numbers that they have in the whole.
    pub fn admit(&self, timeline: &mut Timeline, facts: &[(Seq, Fact)]) -> bool {
        if self.abridgement.cut == 0 {
            return true;
        }
        let [turns, calls] = timeline.ids();
        let is_in_order =
            turns.starts_with(&self.kept_ids[0]) && calls.starts_with(&self.kept_ids[1]);
        let mut new = facts.iter().rev().take_while(|it| it.0 > self.last);
        if !is_in_order
            || self.is_stirred(timeline)
            || new.any(|it| self.is_led_to(timeline, &it.1))
        {
            return false;
        }
        let ids = self.turn_ids.iter().chain(&turns[self.kept_ids[0].len()..]);
        let labels = numbers::labels(&ids.map(String::as_str).collect::<Vec<_>>());
        timeline.labels =
            (0..turns.len()).map(|it| labels[self.abridgement.turns.of(it)]).collect();
        true
    }

    /// Whether a turn or a call has the name of one that has gone, a turn that was over goes on,
    /// or the agents are others.
    fn is_stirred(&self, timeline: &Timeline) -> bool {
        let turns = timeline.turns.iter().map(|it| Name::Turn(it.id.clone()));
        let calls = (0..timeline.calls.len()).flat_map(|it| timeline.names_sought(it));
        let mut old = self.old_turns.iter().zip(timeline.old_turns());
        turns.chain(calls).any(|it| self.gone.contains(&it))
            || old.any(|(then, now)| then.0.is_some() && *then != now)
            || self.old_agents != timeline.old_agents()
    }

    fn is_led_to(&self, timeline: &Timeline, new: &Fact) -> bool {
        let is_strange = |id| {
            let process = timeline.processes.get(id);
            process.is_none_or(|it| it.start.origin == Origin::Unknown && it.began.seq > self.last)
        };
        match new {
            Fact::Event(event) => is_strange(event.process),
            // It can join a turn to the one before.
            Fact::Mark(mark) if mark.statement == Statement::SentBack { turn: None } => true,
            Fact::Mark(mark) => {
                mark.sender.into_iter().chain(mark.process).any(is_strange)
                    || Name::looked_up_by(&mark.statement).is_some_and(|it| self.gone.contains(&it))
                    || !timeline.can_be_abridged()
            }
            // It may lie anywhere in time.
            Fact::Loss(_) => true,
            _ => false,
        }
    }
}
