//! Which turns and calls a loss touches.

use foldhash::{HashMap, HashSet};

use super::process::{Doubt, Extent, Membership, ProcessIx};
use super::walk::Walk;
use super::windows::{CROWD, Cover};
use super::{CallIx, Missing, TurnIx};
use crate::facts::{Loss, ProcessId, Time};

impl Missing {
    fn of(loss: &Loss) -> Missing {
        Missing { lost: loss.count, gap: loss.cause.is_gap() || loss.count == 0 }
    }

    fn add(&mut self, other: Missing) {
        *self = Missing { lost: self.lost.saturating_add(other.lost), gap: self.gap || other.gap };
    }
}

/// Running totals of events and gaps, in order of time.
struct Tally(Vec<(Time, u128, usize)>);

impl Tally {
    fn new(losses: &[&Loss], time: fn(&Loss) -> Time) -> Tally {
        let mut sorted = losses.to_vec();
        sorted.sort_by_key(|loss| time(loss));
        let (mut lost, mut gaps) = (0, 0);
        let total = |loss: &Loss| {
            lost += u128::from(loss.count);
            gaps += usize::from(Missing::of(loss).gap);
            (time(loss), lost, gaps)
        };
        Tally(sorted.into_iter().map(total).collect())
    }

    /// The last entry of those that `early` holds for.
    fn up_to(&self, early: impl Fn(Time) -> bool) -> Option<(Time, u128, usize)> {
        self.0[..self.0.partition_point(|entry| early(entry.0))].last().copied()
    }
}

pub struct Losses<'a> {
    all: &'a [Loss],
    /// Those that may be anyone's, by their start and by their end.
    starts: Tally,
    ends: Tally,
    /// When each process last lost an event.
    latest: HashMap<ProcessId, Time>,
}

impl<'a> Losses<'a> {
    pub fn new(all: &'a [Loss]) -> Losses<'a> {
        let anyones: Vec<_> = all.iter().filter(|loss| loss.process.is_none()).collect();
        let mut latest = HashMap::<ProcessId, Time>::default();
        for (process, loss) in all.iter().filter_map(|loss| Some((loss.process?, loss))) {
            let time = latest.entry(process).or_default();
            *time = loss.to.max(*time);
        }
        let starts = Tally::new(&anyones, |loss| loss.from);
        Losses { all, starts, ends: Tally::new(&anyones, |loss| loss.to.max(loss.from)), latest }
    }

    /// The latest time at which an event of the process may have been lost.
    pub fn last_of(&self, process: ProcessId) -> Option<Time> {
        self.latest.get(&process).copied().max(self.ends.0.last().map(|entry| entry.0))
    }

    /// What anyone may have lost between the two times.
    fn between(&self, from: Time, to: Time) -> Missing {
        let begun = self.starts.up_to(|start| start <= to).unwrap_or_default();
        let over = self.ends.up_to(|end| end < from).unwrap_or_default();
        let lost = u64::try_from(begun.1.saturating_sub(over.1)).unwrap_or(u64::MAX);
        Missing { lost, gap: begun.2 > over.2 }
    }
}

impl Walk {
    /// Adds the calls that a process may be in, when its fork or exec was lost.
    pub fn suspect(&mut self, losses: &Losses, extents: &[Extent]) {
        let timeline = &mut self.timeline;
        let lost_at = |membership: &Membership| match membership.doubt {
            Some(Doubt::LostFork(at) | Doubt::LostExec(at)) => Some(at),
            _ => None,
        };
        let mut blind: Vec<_> = timeline
            .memberships
            .iter_mut()
            .filter_map(|membership| Some((lost_at(membership)?, membership)))
            .collect();
        blind.sort_by_key(|membership| membership.0);
        let mut upcoming: Vec<_> = (0..extents.len()).map(CallIx).collect();
        upcoming.sort_by_key(|call| std::cmp::Reverse(extents[call.0].from.time));
        // The calls at work, and those that seem over but may have lost a fork.
        let (mut active, mut lossy) = (Vec::new(), Vec::new());
        for (at, membership) in blind {
            // So far these are the calls that it or a descendant went on to name. Their start may be lost.
            for call in &membership.candidates {
                timeline.calls[call.0].missing.lost = 1;
            }
            if membership.call.is_some() {
                continue;
            }
            active.extend(std::iter::from_fn(|| {
                upcoming.pop_if(|call| extents[call.0].from.time <= at)
            }));
            let over = active.extract_if(.., |call| extents[call.0].to.time < at);
            lossy.extend(over.filter(|call| {
                !losses.between(extents[call.0].from.time, extents[call.0].to.time).is_complete()
            }));
            if let Some(Doubt::LostFork(_)) = membership.doubt {
                // Those that are left out are incomplete, so no verdict on them rests on this list.
                membership.candidates.extend(active.iter().chain(lossy.iter().rev().take(CROWD)));
            } else {
                let is_marked = |call: &&CallIx| {
                    let window = &timeline.windows[call.0];
                    window.cover.is_some() && window.ended().time >= at
                };
                membership.candidates.extend(active.iter().filter(is_marked));
            }
            membership.candidates.sort();
            membership.candidates.dedup();
        }
    }

    /// With `early`, nothing was recorded after the last fact.
    pub fn place(&mut self, losses: &Losses, calls: &[Extent], turns: &[Extent], early: bool) {
        let reaches = self.reaches(turns);
        let mut of_calls = vec![Missing::default(); calls.len()];
        let mut of_turns = vec![Missing::default(); turns.len()];
        for loss in losses.all {
            self.timeline.missing.add(Missing::of(loss));
            let Some(process) = loss.process else { continue };
            let (touched, open) = match self.timeline.processes.find(process) {
                Some(process) => self.touched(process, loss, &reaches),
                None => self.overlapping(loss, calls, &reaches),
            };
            touched.iter().for_each(|call| of_calls[call.0].add(Missing::of(loss)));
            open.iter().for_each(|turn| of_turns[turn.0].add(Missing::of(loss)));
        }

        let timeline = &mut self.timeline;
        timeline.missing.gap |= early;
        let mut busy = reaches;
        for index in (0..calls.len()).rev() {
            let (from, to) = (calls[index].from.time, calls[index].to.time);
            let call = &mut timeline.calls[index];
            let mut missing = of_calls[index];
            missing.add(losses.between(from, to));
            missing.gap |= call.missing.gap || (early && call.quiet.is_none());
            missing.lost = missing.lost.max(call.missing.lost);
            call.missing = missing;
            let turn = call.turn.0;
            busy[turn] = (busy[turn].0.min(from), busy[turn].1.max(to));
            let parent = call.parent.map(|parent| &mut timeline.calls[parent.0].missing);
            for around in parent.into_iter().chain([&mut timeline.turns[turn].missing]) {
                *around =
                    Missing { lost: around.lost.max(missing.lost), gap: around.gap || missing.gap };
            }
        }
        for ((turn, mut missing), (from, to)) in timeline.turns.iter_mut().zip(of_turns).zip(busy) {
            missing.add(losses.between(from, to));
            turn.missing.lost = turn.missing.lost.max(missing.lost);
            turn.missing.gap |= missing.gap || (early && turn.ended.is_none());
        }
    }

    /// When each turn could have had a call. Where no mark bounds it, that is as far as the turns
    /// on either side.
    fn reaches(&self, turns: &[Extent]) -> Vec<(Time, Time)> {
        let reach = |(index, term): (usize, &super::windows::TurnMarks)| {
            let Extent { from, to } = turns[index];
            let before = index.checked_sub(1).map_or(0, |before| self.last_seen(before, turns));
            let after = turns.get(index + 1).map_or(Time::MAX, |next| next.from.time);
            (
                if term.marked { from.time } else { before.min(from.time) },
                if term.ended.is_some() { to.time } else { after.max(to.time) },
            )
        };
        self.timeline.turn_marks.iter().enumerate().map(reach).collect()
    }

    /// The last time at which the turn is known to have been open.
    fn last_seen(&self, turn: usize, turns: &[Extent]) -> Time {
        let timeline = &self.timeline;
        let seen = |call: &CallIx| {
            let (call, window) = (&timeline.calls[call.0], &timeline.windows[call.0]);
            let end_lost = window.cover.is_none() && call.exit.is_none();
            call.ended.filter(|_| !end_lost).unwrap_or(call.started)
        };
        let by_calls = || timeline.turns[turn].calls.iter().map(seen).max();
        self.timeline.turn_marks[turn]
            .ended
            .map(|ended| ended.time)
            .or_else(by_calls)
            .unwrap_or(turns[turn].from.time)
    }

    /// The calls and turns that the process could have been in during the loss.
    fn touched(
        &self,
        process: ProcessIx,
        loss: &Loss,
        reaches: &[(Time, Time)],
    ) -> (HashSet<CallIx>, HashSet<TurnIx>) {
        let timeline = &self.timeline;
        let during = |cover| {
            timeline.covers.get(&cover).into_iter().flat_map(|open| open.during(loss.from, loss.to))
        };
        let mut inner: Vec<_> = during(Cover::Process(process)).collect();
        let mut turns = HashSet::default();
        let periods = &timeline.processes[process].periods;
        let first =
            periods.partition_point(|period| period.from.time < loss.from).saturating_sub(1);
        let later = periods[first + 1..].iter().take_while(|period| period.from.time <= loss.to);
        for period in later.chain([&periods[first]]) {
            let membership = &timeline.memberships[period.membership];
            inner.extend(
                membership.call.iter().chain(&membership.bound).chain(&membership.candidates),
            );
            if membership.is_loose() {
                inner.extend(during(Cover::Loose(membership.bound)));
            }
            if let Some(branch) = period.branch {
                let open = during(Cover::Agent(branch.agent));
                inner.extend(open.filter(|&call| timeline.works_for(branch, call)));
            }
            if membership.call.is_none() && membership.is_blind() {
                turns.extend(reaching(reaches, loss));
            } else if membership.call.is_none() {
                turns.extend(membership.turn);
                turns.extend(timeline.open_turns.during(loss.from, loss.to));
            }
        }
        let mut calls = HashSet::default();
        for call in inner {
            for call in timeline.lineage(Some(call)).take_while(|&call| calls.insert(call)) {
                turns.insert(timeline.calls[call.0].turn);
            }
        }
        (calls, turns)
    }

    /// For a process of which nothing else was recorded.
    fn overlapping(
        &self,
        loss: &Loss,
        calls: &[Extent],
        reaches: &[(Time, Time)],
    ) -> (HashSet<CallIx>, HashSet<TurnIx>) {
        let overlaps =
            |call: &usize| calls[*call].from.time <= loss.to && loss.from <= calls[*call].to.time;
        ((0..calls.len()).filter(overlaps).map(CallIx).collect(), reaching(reaches, loss).collect())
    }
}

fn reaching(reaches: &[(Time, Time)], loss: &Loss) -> impl Iterator<Item = TurnIx> {
    let overlaps = |turn: &usize| reaches[*turn].0 <= loss.to && loss.from <= reaches[*turn].1;
    (0..reaches.len()).filter(overlaps).map(TurnIx)
}
