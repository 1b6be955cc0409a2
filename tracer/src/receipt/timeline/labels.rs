//! Calls that are named by environment variables.

use super::abridgement::Thing;
use super::process::{Doubt, Membership, Moment, ProcessIx};
use super::walk::Walk;
use super::windows::Cover;
use super::{Basis, CallIx, TurnIx};
use crate::facts::Seq;
use crate::facts::command::{CALL_LABEL, CALL_LABELS, TOOL_LABEL, TURN_LABEL};

impl Walk {
    /// Only a value that differs from the one before says anything: the rest were inherited.
    pub fn read_labels(&mut self, process: ProcessIx, command: usize) {
        let (record, commands) = (&self.timeline.processes[process], &self.timeline.commands);
        let now = &commands[command];
        let before =
            record.command_at(now.seq.saturating_sub(1)).map(|before| &commands[before].exec);
        if now.exec.labels.is_empty() || before.is_some_and(|exec| exec.labels == now.exec.labels) {
            return;
        }
        let from = record.counts_from(Moment { seq: now.seq, time: now.time });
        let value = |name| now.exec.label(name).map(String::from);
        let is_new = |name| now.exec.label(name) != before.and_then(|exec| exec.label(name));
        let (turn, new_turn) = (value(TURN_LABEL), is_new(TURN_LABEL));
        let tool = value(TOOL_LABEL)
            .filter(|_| is_new(TOOL_LABEL) || self.membership(process).bound.is_none());
        let named =
            |&name| value(name).filter(|_| is_new(name) || (name == CALL_LABEL && new_turn));
        let ids: Vec<_> = CALL_LABELS.iter().filter_map(named).collect();
        let known = self.timeline.turns.len();

        for id in &ids {
            if let Some(call) = self.enter(process, command, from, turn.as_deref(), id) {
                let call = &mut self.timeline.calls[call.0];
                call.tool = call.tool.take().or_else(|| tool.clone());
            }
        }
        let Membership { call, bound, .. } = *self.membership(process);
        if let Some(turn) = turn.filter(|_| new_turn && (call.is_none() || call != bound)) {
            let turn = self.turn_named(&turn, None, from);
            self.enter_turn(process, from, turn);
        }
        for new in known..self.timeline.turns.len() {
            self.timeline.rests_on(Thing::Turn(TurnIx(new)), [Thing::Process(process)]);
        }
    }

    /// The process leaves any call of another turn that only a mark had put it in.
    pub fn enter_turn(&mut self, process: ProcessIx, from: Moment, turn: TurnIx) {
        let mut membership = Membership { turn: Some(turn), ..self.membership(process).clone() };
        let fits = |call: &CallIx| self.timeline.calls[call.0].turn == turn;
        let leaves = match membership.doubt {
            Some(Doubt::Among(_) | Doubt::Shared) => {
                membership.candidates.retain(fits);
                membership.candidates.is_empty()
            }
            _ => membership.call.is_some_and(|call| !fits(&call)),
        };
        if leaves {
            let outer = membership.bound.map(|call| Membership::firm(call, Basis::Env));
            membership = Membership { turn: Some(turn), ..outer.unwrap_or_default() };
        }
        self.reassign(process, from, membership);
    }

    /// Puts the process in the call `id`, unless it is inside that call already.
    fn enter(
        &mut self,
        process: ProcessIx,
        command: usize,
        from: Moment,
        turn: Option<&str>,
        id: &str,
    ) -> Option<CallIx> {
        let period = self.timeline.processes[process].period();
        let Membership { call: around, bound, .. } = self.timeline.memberships[period.membership];
        let blind = self.timeline.memberships[period.membership].is_blind();
        let latest = self.latest_by_id.get(id).copied();
        let turn = turn.map(|turn| (turn, self.turns_by_id.get(turn).copied()));
        let is_named = |call: CallIx| {
            let call = &self.timeline.calls[call.0];
            call.id == id && turn.is_none_or(|(_, turn)| turn == Some(call.turn))
        };
        if latest.is_some() && self.timeline.lineage(bound).any(is_named) {
            return None;
        }

        let agent = period.branch.map(|branch| branch.agent);
        let announced = agent.and_then(|agent| self.announced(Cover::Agent(agent), id));
        // Without its fork, a process is more likely part of a call that we know than of a new one.
        let known = announced.or(latest.filter(|_| blind && turn.is_none() && bound.is_none()));
        let call = known.unwrap_or_else(|| {
            let turn = match turn {
                Some((turn, _)) => self.turn_named(turn, None, from),
                None => self.default_turn(agent, around, from),
            };
            self.reopened(turn, id, bound).unwrap_or_else(|| self.add_call(turn, id.into(), around))
        });
        if blind {
            self.timeline.memberships[period.membership].candidates.push(call);
        }
        let window = &self.timeline.windows[call.0];
        if !(blind && window.is_open() && window.leader.is_some()) {
            self.lead(call, process, command, from);
        }
        self.reassign(process, from, Membership::firm(call, Basis::Env));
        Some(call)
    }

    /// The open call with this ID among those that marks began.
    pub fn announced(&self, cover: Cover, id: &str) -> Option<CallIx> {
        let open = self.timeline.open_calls(cover, Seq::MAX);
        open.iter().copied().find(|call| self.timeline.calls[call.0].id == id)
    }

    /// The call of this name that a process can join without leaving `bound`.
    pub fn reopened(&self, turn: TurnIx, id: &str, bound: Option<CallIx>) -> Option<CallIx> {
        let same = self.calls_by_id.get(&(turn, id.into()))?;
        let Some(bound) = bound else { return same.first().copied() };
        // A call comes after those around it, which ends both searches early.
        let mut later = same.iter().rev().copied().take_while(|&call| call >= bound);
        later.find(|&call| self.timeline.lineage(Some(call)).find(|&up| up <= bound) == Some(bound))
    }
}
