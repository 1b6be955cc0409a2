//! What only the whole outline shows: how doubts came out, and where calls and turns end.

use foldhash::HashSet;

use super::loss::Losses;
use super::process::{Doubt, Extent, Moment, ProcessIx};
use super::walk::{Step, Walk};
use super::windows::Cover;
use super::{Basis, CallIx, Folder, Timeline, TurnIx, denials};
use crate::facts::Loss;
use crate::facts::mark::{Caller, Work};

impl Walk {
    /// `last` is where the outline stops.
    pub fn settle(mut self, last: Moment, losses: &[Loss], cut: bool) -> Timeline {
        let early = cut || self.timeline.end.as_ref().is_some_and(|end| end.early);
        let over = self.timeline.end.is_some() && !early;
        let losses = Losses::new(losses);
        self.end_the_unseen(last, &losses);
        self.adopt_subagents();
        self.resolve_doubts();
        self.end_calls(over.then_some(last));
        let memberships = self.membership_extents();
        let calls = self.call_extents(&memberships);
        self.suspect(&losses, &calls);
        let turns = self.end_turns(&memberships, &calls, over.then_some(last));
        self.list_commands();
        self.timeline.find_commands_elsewhere();
        self.place(&losses, &calls, &turns, early);
        denials::find(&mut self.timeline);
        self.note_what_holds();
        self.timeline
    }

    /// A process that neither exited nor survived had its exit lost.
    fn end_the_unseen(&mut self, last: Moment, losses: &Losses) {
        let Some(end) = self.timeline.end.as_ref().filter(|end| !end.early) else { return };
        let survivors: HashSet<_> = end.survivors.iter().copied().collect();
        let all = self.timeline.processes.all.iter().enumerate();
        let gone =
            all.filter(|(_, process)| process.exit.is_none() && !survivors.contains(&process.id));
        let mut gone: Vec<_> = gone
            .map(|(index, process)| {
                let time = losses.last_of(process.id).filter(|&time| time >= process.began.time);
                (Moment { time: time.unwrap_or(last.time), ..last }, index)
            })
            .collect();
        gone.sort();
        for (at, process) in gone {
            self.timeline.processes[ProcessIx(process)].ended = at;
            self.step(at, Step::Exit(ProcessIx(process)));
        }
    }

    /// A call says which subagent it started only when it ends, often after that one's calls.
    fn adopt_subagents(&mut self) {
        let Timeline { calls, windows, subagents, .. } = &mut self.timeline;
        for (index, (call, window)) in calls.iter_mut().zip(windows).enumerate() {
            if let Caller::Subagent(Some(subagent)) = &window.caller
                && let Some(&parent) = subagents.get(subagent).filter(|parent| parent.0 < index)
            {
                call.parent = Some(parent);
            }
        }
    }

    fn resolve_doubts(&mut self) {
        let Timeline { memberships, windows, processes, stream, .. } = &mut self.timeline;
        let shared = memberships
            .iter()
            .filter(|membership| matches!(membership.doubt, Some(Doubt::Among(_))));
        let shared: HashSet<_> =
            shared.flat_map(|membership| membership.candidates.iter().copied()).collect();
        for membership in memberships.iter_mut() {
            let ran = |call: &CallIx| !windows[call.0].abandoned;
            let unclaimed = |call: &CallIx| windows[call.0].leader.is_none();
            match membership.doubt {
                Some(Doubt::Among(basis)) => {
                    if basis == Basis::Window {
                        membership
                            .candidates
                            .retain(|call| windows[call.0].work == Work::Any || unclaimed(call));
                    }
                    if membership.candidates.iter().any(ran) {
                        membership.candidates.retain(ran);
                    }
                    match membership.candidates[..] {
                        [] => {
                            (membership.call, membership.basis) =
                                (membership.bound, membership.bound.map(|_| Basis::Env))
                        }
                        [call] => {
                            (membership.call, membership.basis) = (Some(call), Some(basis));
                            membership.candidates.clear();
                        }
                        _ => {}
                    }
                }
                Some(Doubt::Unrecognised) => {
                    membership
                        .candidates
                        .retain(|call| ran(call) && unclaimed(call) && !shared.contains(call));
                    // Under an editor, a call need not give its command's text at all.
                    if let ([call], Some(_)) = (&membership.candidates[..], &stream) {
                        (membership.call, membership.basis) = (Some(*call), Some(Basis::Window));
                        membership.candidates.clear();
                    } else if !membership.candidates.is_empty() {
                        (membership.call, membership.basis) = (None, Some(Basis::Ambiguous));
                    }
                }
                _ => {}
            }
        }
        // The shell that turned out to be a call's gives that call its exit status.
        for (index, process) in processes.all.iter().enumerate() {
            let call = memberships[process.period().membership].call;
            if let Some(window) = call.map(|call| &mut windows[call.0])
                && window.work == Work::Shell
            {
                window.leader.get_or_insert(ProcessIx(index));
            }
        }
    }

    fn end_calls(&mut self, over: Option<Moment>) {
        let Timeline { calls, windows, processes, harnesses, .. } = &mut self.timeline;
        for (call, window) in calls.iter_mut().zip(windows) {
            let leader = window.leader.map(|leader| &processes[leader]);
            // An agent may never report on a command that it left running.
            if window.work == Work::Shell && (window.abandoned || window.is_open()) {
                window.close(leader.map_or(Moment::NEVER, |leader| leader.ended));
            }
            if let Some(over) = over.filter(|_| window.cover.is_some()) {
                window.close(over);
            }
            let named = match window.cover {
                Some(Cover::Process(process)) if !harnesses.processes.contains(&process) => {
                    Some(&processes[process])
                }
                _ => None,
            };
            call.process = leader.or(named).map(|process| process.id);
            call.exit = leader.and_then(|leader| leader.exit).or(call.exit);
            (call.started, call.ended) = (window.began().time, window.ended().known());
        }
    }

    fn membership_extents(&self) -> Vec<Extent> {
        let mut extents = vec![Extent::EMPTY; self.timeline.memberships.len()];
        for (period, to) in
            self.timeline.processes.all.iter().flat_map(|process| process.stretches())
        {
            extents[period.membership].take_in(Extent { from: period.from, to });
        }
        extents
    }

    /// When each call, with its processes and nested calls, was at work.
    fn call_extents(&mut self, lives: &[Extent]) -> Vec<Extent> {
        let Timeline { calls, windows, memberships, stream, .. } = &mut self.timeline;
        let mut extents: Vec<_> = windows
            .iter()
            .map(|window| Extent { from: window.began(), to: window.ended() })
            .collect();
        for (membership, &extent) in memberships.iter().zip(lives) {
            let possible = membership.candidates.iter().filter(|_| !membership.is_blind());
            for call in membership.call.iter().chain(&membership.bound).chain(possible) {
                extents[call.0].take_in(extent);
            }
        }
        for (index, call) in calls.iter_mut().enumerate().rev() {
            let extent = extents[index];
            call.quiet = extent.to.known();
            // An agent under an editor may tell of a call after its work.
            call.first = if stream.is_some() { 0 } else { extent.from.seq };
            call.parent.inspect(|parent| extents[parent.0].take_in(extent));
        }
        extents
    }

    /// Returns when each turn was open.
    fn end_turns(
        &mut self,
        memberships: &[Extent],
        calls: &[Extent],
        over: Option<Moment>,
    ) -> Vec<Extent> {
        let timeline = &mut self.timeline;
        let mut open: Vec<_> = timeline
            .turn_marks
            .iter()
            .map(|term| Extent { from: term.began, to: term.began })
            .collect();
        let mut spans = open.clone();
        let mut reaches = calls.to_vec();
        for (membership, &extent) in timeline.memberships.iter().zip(memberships) {
            if let Some(turn) = membership.turn {
                open[turn.0].take_in(extent);
            }
            membership.candidates.iter().for_each(|call| reaches[call.0].take_in(extent));
        }
        for (index, (call, window)) in
            timeline.calls.iter().zip(&timeline.windows).enumerate().rev()
        {
            let reach = reaches[index];
            call.parent.inspect(|parent| reaches[parent.0].take_in(reach));
            spans[call.turn.0].take_in(reach);
            open[call.turn.0].take_in(Extent { from: window.began(), to: window.ended() });
        }

        let mut changes = Vec::new();
        for (index, (turn, term)) in timeline.turns.iter_mut().zip(&timeline.turn_marks).enumerate()
        {
            let open = &mut open[index];
            // A harness's turn does not end because another begins.
            let is_own = timeline.harnesses.turns.contains_key(&TurnIx(index));
            spans[index].take_in(*open);
            if let Some(ended) = term.ended {
                open.to = ended;
            } else if term.marked {
                open.to = open.to.max(term.followed.filter(|_| !is_own).unwrap_or(Moment::NEVER));
            }
            open.to = open.to.min(over.unwrap_or(Moment::NEVER));
            spans[index].take_in(*open);
            // Until another turn follows, more calls may come.
            let current =
                timeline.current_turn.get(&timeline.speakers[index]) == Some(&TurnIx(index));
            let is_over = term.ended.is_some() || !(current || is_own) || over.is_some();
            (turn.started, turn.ended) = (open.from.time, open.to.known().filter(|_| is_over));
            turn.span = spans[index].from.seq..=spans[index].to.seq;
            changes.extend([(open.from, false, index), (open.to, true, index)]);
        }
        changes.sort();
        for (at, ends, turn) in changes.into_iter().filter(|change| change.0 != Moment::NEVER) {
            if ends {
                let after = Moment { seq: at.seq.saturating_add(1), ..at };
                timeline.open_turns.remove(after, TurnIx(turn));
            } else {
                timeline.open_turns.add(at, TurnIx(turn));
            }
        }

        for process in timeline.processes.all.iter().filter(|process| !process.messenger) {
            let Some(call) = timeline.memberships[process.period().membership].call else {
                continue;
            };
            let turn = timeline.calls[call.0].turn.0;
            let end = open[turn].to;
            if timeline.turns[turn].ended.is_some() && process.began <= end && end < process.ended {
                timeline.turns[turn].survivors.push(process.id);
            }
        }
        open
    }

    fn list_commands(&mut self) {
        let timeline = &mut self.timeline;
        for index in 0..timeline.commands.len() {
            let command = &timeline.commands[index];
            let Some(process) = timeline.processes.find(command.process) else { continue };
            let owner = timeline.owner_of_process(process, command.seq);
            let process = &timeline.processes[process];
            if let Some(call) =
                owner.call.filter(|_| !process.messenger || owner.basis == Some(Basis::Env))
            {
                if command.exec.script().is_some() {
                    timeline.windows[call.0].first_shell.get_or_insert(command.seq);
                }
                let call = &mut timeline.calls[call.0];
                call.commands.push(index);
                call.process.get_or_insert(process.id);
                call.cwd = call.cwd.take().or_else(|| command.exec.cwd.clone().map(Folder::Seen));
            }
            let command = &mut timeline.commands[index];
            (command.owner, command.exit) = (owner, process.exit);
        }
    }
}
