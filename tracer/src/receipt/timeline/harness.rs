//! A harness that sends its own marks, and does the work of its calls in its own process.
//!
//! The kernel cannot tell that process's threads and tasks apart. So the harness says whose each
//! file and each child is, and what it says nothing of is certain only where nothing else was going on.

use bstr::BString;

use super::abridgement::Thing;
use super::parties::{Party, Start};
use super::process::{Membership, Moment, ProcessIx};
use super::walk::Walk;
use super::windows::{CROWD, Cover};
use super::{Basis, CallIx, Owner, Timeline, TurnIx};
use crate::facts::command::basename;
use crate::facts::{Exec, Seq};

impl Walk {
    pub fn party(&self, harness: ProcessIx, turn: &str, call: Option<&str>) -> Option<Party> {
        let turn = *self.turns_by_id.get(turn)?;
        let mut open = self.timeline.open_calls(Cover::Process(harness), Seq::MAX).iter().copied();
        let call = open.find(|it| {
            let it = &self.timeline.calls[it.0];
            it.turn == turn && Some(it.id.as_str()) == call
        });
        Some(Party { turn, call })
    }

    pub fn touch(&mut self, harness: ProcessIx, seq: Seq, by: Option<Party>, paths: Vec<String>) {
        let touches = self.timeline.harnesses.touches.entry(harness).or_default();
        paths.into_iter().for_each(|path| touches.entry(path.into()).or_default().push((seq, by)));
    }

    pub fn announce(&mut self, harness: ProcessIx, seq: Seq, by: Option<Party>, argv: Vec<String>) {
        let starts = self.timeline.harnesses.starts.entry(harness).or_default();
        starts.push(Start { seq, party: by, argv });
        if starts.len() > CROWD {
            starts.remove(0);
        }
    }

    /// Forgets what a turn or call that has ended announced and never started.
    pub fn withdraw(&mut self, harness: Option<ProcessIx>, turn: TurnIx, call: Option<CallIx>) {
        if let Some(starts) = harness.and_then(|it| self.timeline.harnesses.starts.get_mut(&it)) {
            starts.retain(|it| it.party != Some(Party { turn, call }));
        }
    }

    /// A harness that dies takes its turns and calls with it.
    pub fn end_harness(&mut self, process: ProcessIx, at: Moment) {
        if !self.timeline.harnesses.processes.contains(&process) {
            return;
        }
        self.abandon(Cover::Process(process), at, |_| true);
        for (turn, _) in self.timeline.harnesses.turns.iter().filter(|it| *it.1 == process) {
            self.timeline.turn_marks[turn.0].ended.get_or_insert(at);
        }
    }

    /// Gives a harness's child to the party that announced it, if no other announced the same words.
    pub fn read_start(&mut self, process: ProcessIx, command: usize) {
        let timeline = &self.timeline;
        let (record, at) = (&timeline.processes[process], &timeline.commands[command]);
        let Some(harness) = record.parent.filter(|_| record.execs[0].0 == at.seq) else { return };
        let Some(starts) = timeline.harnesses.starts.get(&harness) else { return };
        let (from, bound) = (record.began, self.membership(process).bound);
        // One whose variables name a call is not announced.
        if bound != self.membership(harness).bound {
            return;
        }
        let fits = |it: &Start| it.seq < from.seq && runs(&at.exec, &it.argv);
        let fitting: Vec<_> = (0..starts.len()).filter(|&it| fits(&starts[it])).collect();
        let Some(&last) = fitting.last() else { return };
        let party = starts[last].party;
        let party = party.filter(|_| fitting.iter().all(|&it| starts[it].party == party));
        let starts = self.timeline.harnesses.starts.entry(harness).or_default();
        fitting.iter().for_each(|&it| starts[it].party = party);
        // The earlier ones also fit a child that was forked before this one, and has yet to exec.
        let mark = starts.remove(last).seq;
        self.timeline.rests_on(Thing::Process(process), [Thing::Mark(mark)]);
        if let Some(party) = party {
            self.join(process, command, from, party, bound);
        }
    }

    /// It is not bound to the call, since it may be a shell that serves later ones too.
    fn join(
        &mut self,
        process: ProcessIx,
        command: usize,
        from: Moment,
        Party { turn, call }: Party,
        bound: Option<CallIx>,
    ) {
        let Some(call) = call else { return self.enter_turn(process, from, turn) };
        self.lead(call, process, command, from);
        self.reassign(
            process,
            from,
            Membership { bound, ..Membership::firm(call, Basis::Command) },
        );
    }
}

/// The kernel puts a script's interpreter before these words, and the script's path in place of its name.
fn runs(exec: &Exec, argv: &[String]) -> bool {
    let Some((name, arguments)) = argv.split_first() else { return false };
    let Some(at) = exec.argv.len().checked_sub(argv.len()) else { return false };
    let is_named = |it: &[u8]| basename(it) == basename(name.as_bytes());
    is_named(&exec.argv[at])
        && (at == 0 || is_named(&exec.program))
        && exec.argv[at + 1..].iter().eq(arguments)
}

impl Timeline {
    /// The owner of a harness's work on a file that it has named.
    pub(super) fn touched_for(
        &self,
        harness: ProcessIx,
        seq: Seq,
        path: impl FnOnce() -> Option<BString>,
    ) -> Option<Owner> {
        let touches = self.harnesses.touches.get(&harness)?.get(&path()?)?;
        let before = &touches[..touches.partition_point(|it| it.0 < seq)];
        let open = self.open_calls(Cover::Process(harness), seq);
        let goes_on = |it: &Party| match it.call {
            Some(call) => open.contains(&call),
            None => self.open_turns.at(seq).contains(&it.turn),
        };
        let last = before.last()?.1.filter(goes_on)?;
        // Any of the others may still have the file open.
        let others = before.iter().rev().take(CROWD).filter_map(|it| it.1).filter(goes_on);
        let rivals: Vec<_> = others
            .filter(|it| *it != last && (it.call.is_some() || it.turn != last.turn))
            .collect();
        if rivals.iter().any(|it| it.turn != last.turn) {
            return None;
        }
        let owner = Owner { turn: Some(last.turn), ..Owner::default() };
        if last.call.is_some() && rivals.is_empty() {
            return Some(Owner { call: last.call, basis: Some(Basis::Path), ..owner });
        }
        let candidates: Vec<_> =
            open.iter().copied().filter(|it| self.calls[it.0].turn == last.turn).collect();
        let basis = (!candidates.is_empty()).then_some(Basis::Ambiguous);
        Some(Owner { basis, candidates, ..owner })
    }

    /// The open turns that a process may be working for.
    pub(super) fn turns_of(&self, process: ProcessIx, seq: Seq) -> Vec<TurnIx> {
        let open = self.open_turns.at(seq);
        let own = open.iter().copied().filter(|it| self.harnesses.turns.get(it) == Some(&process));
        Some(own.collect::<Vec<_>>()).filter(|it| !it.is_empty()).unwrap_or_else(|| open.to_vec())
    }

    /// The open calls that a process in no call may be serving, as a harness's server or worker does.
    pub(super) fn helped(&self, process: ProcessIx, seq: Seq) -> Option<Vec<CallIx>> {
        let is_harness = |it: &ProcessIx| self.harnesses.processes.contains(it);
        let period = self.processes[process].period_at(seq);
        let Membership { basis, turn, .. } = self.memberships[period.membership];
        let is_free = basis.is_none() && period.branch.is_none() && !is_harness(&process);
        if !is_free || self.harnesses.processes.is_empty() {
            return None;
        }
        let harness = self.processes.ancestors(process).find(is_harness)?;
        let mut open = self.open_calls(Cover::Process(harness), seq).to_vec();
        open.retain(|call| turn.is_none_or(|turn| self.calls[call.0].turn == turn));
        (!open.is_empty()).then_some(open)
    }

    /// Work that is one of these calls' or none's is in their turn only if it can be in no other.
    pub(super) fn shared_by(&self, calls: &[CallIx], process: ProcessIx, seq: Seq) -> Owner {
        let owner = self.ambiguous(calls.iter(), seq);
        let named = self.memberships[self.processes[process].period_at(seq).membership].turn;
        let is_sure = |turn: &TurnIx| {
            named == Some(*turn) || self.turns_of(process, seq).iter().all(|it| it == turn)
        };
        Owner { turn: owner.turn.filter(is_sure), ..owner }
    }

    /// Whether two turns went on at once, so that neither can recap the other.
    pub fn are_side_by_side(&self, a: Option<TurnIx>, b: Option<TurnIx>) -> bool {
        let Some((a, b)) = a.zip(b).filter(|(a, b)| a != b) else { return false };
        let is_bounded =
            |it: TurnIx| self.harnesses.turns.contains_key(&it) || self.speakers[it.0].is_some();
        let is_one_agent = self.speakers[a.0].is_some() && self.speakers[a.0] == self.speakers[b.0];
        let (first, second) = (&self.turns[a.min(b).0], &self.turns[a.max(b).0]);
        is_bounded(a)
            && is_bounded(b)
            && !is_one_agent
            && first.ended.is_none_or(|end| end > second.started)
    }
}
