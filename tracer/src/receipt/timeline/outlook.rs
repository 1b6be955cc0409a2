//! How things stand at a timeline's end, in terms that do not depend on what it lacks.

use super::process::ProcessIx;
use super::{Abridgement, CallIx, Owner, Timeline, TurnIx};
use crate::facts::Seq;

impl Timeline {
    /// It has the turns and calls that `within` keeps, the commands after its cut, and the processes
    /// that are alive.
    pub(super) fn outlook(&self, within: &Abridgement) -> impl PartialEq {
        let turns = (0..self.turns.len()).map(TurnIx);
        let turns = turns.filter(|&it| within.turns.find(self.turn_place(it)).is_some());
        let calls = (0..self.calls.len()).map(CallIx);
        let calls = calls.filter(|&it| within.calls.find(self.call_place(it)).is_some());
        let commands = self.commands.iter().filter(|it| it.seq > within.cut);
        let alive = (0..self.processes.all.len()).map(ProcessIx);
        let alive = alive.filter(|&it| self.processes[it].exit.is_none());
        (
            Vec::from_iter(turns.map(|it| self.of_turn(it))),
            Vec::from_iter(calls.map(|it| self.of_call(it))),
            Vec::from_iter(commands.map(|it| self.of_owner(&it.owner))),
            Vec::from_iter(alive.map(|it| self.of_process(it))),
        )
    }

    pub fn turn_place(&self, turn: TurnIx) -> usize {
        self.abridgement.turns.of(turn.0)
    }

    pub fn call_place(&self, call: CallIx) -> usize {
        self.abridgement.calls.of(call.0)
    }

    fn places(&self, turn: Option<TurnIx>, call: Option<CallIx>) -> [Option<usize>; 2] {
        [turn.map(|it| self.turn_place(it)), call.map(|it| self.call_place(it))]
    }

    fn of_turn(&self, index: TurnIx) -> impl PartialEq {
        let it = &self.turns[index.0];
        let tellers = [self.speakers[index.0], self.harnesses.turns.get(&index).copied()];
        let tellers = tellers.map(|it| Some(self.processes[it?].id));
        let course = (it.started, it.said_at, it.ended.is_some(), it.missing);
        let marks = &self.turn_marks[index.0];
        let joined_by = self.current_turn.values().filter(|it| **it == index).count();
        let marks = (marks.marked, marks.ended.is_some(), marks.followed.is_some(), joined_by);
        (&it.id, &it.prompt, &it.conversation, tellers, course, marks)
    }

    fn of_call(&self, index: CallIx) -> impl PartialEq {
        let it = &self.calls[index.0];
        let course = (it.started, it.ended.is_some(), it.quiet.is_some(), it.missing);
        (&it.id, &it.tool, &it.command, self.places(Some(it.turn), it.parent), course)
    }

    fn of_owner(&self, it: &Owner) -> impl PartialEq + use<> {
        let candidates = it.candidates.iter().map(|&call| self.call_place(call));
        (self.places(it.turn, it.call), it.basis, Vec::from_iter(candidates))
    }

    fn of_process(&self, index: ProcessIx) -> impl PartialEq {
        let it = &self.processes[index];
        let roles = [it.agent, it.messenger, self.harnesses.processes.contains(&index)];
        let root = it.period().branch.map(|branch| self.processes[branch.root].id);
        let membership = &self.memberships[it.period().membership];
        let owner = self.of_owner(&self.owner_of_process(index, Seq::MAX));
        let starts = self.harnesses.starts.get(&index).into_iter().flatten();
        let starts =
            starts.map(|it| (it.seq, it.party.map(|it| self.places(Some(it.turn), it.call))));
        let ties = self.places(membership.turn, membership.bound);
        (it.id, roles, root, ties, owner, Vec::from_iter(starts))
    }
}
