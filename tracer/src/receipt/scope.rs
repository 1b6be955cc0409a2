//! The stretch of a recording that a question is about.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::Recording;
use super::timeline::{Basis, CallIx, Elsewhere, Missing, Owner, Places, Timeline, TurnIx};
use crate::error::{hinted, nearest, suggesting};
use crate::facts::span::joined;
use crate::facts::{Loss, Seq, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    All,
    Turn(TurnIx),
    /// With the calls nested in it.
    Call(CallIx),
    /// This call, and the later ones of its turn that have its ID. An ID that is used inside two
    /// unrelated calls gives a call in each.
    Namesakes(CallIx),
}

impl Scope {
    /// The scope that `--turn` and `--call` name.
    pub fn find(recording: &Recording, turn: Option<&str>, call: Option<&str>) -> Result<Scope> {
        let Timeline { turns, calls, .. } = &recording.timeline;
        let turn = turn.map(|wanted| {
            let numbered = || match wanted {
                "last" => turns.len().checked_sub(1),
                _ => recording.timeline.numbered(wanted.parse().ok()?).map(|turn| turn.0),
            };
            let found = turns.iter().position(|turn| turn.id == wanted).or_else(numbered);
            found.map(TurnIx).ok_or_else(|| no_turn(recording, wanted))
        });
        let turn = turn.transpose()?;
        let Some(wanted) = call else { return Ok(turn.map_or(Scope::All, Scope::Turn)) };
        let fits = |index: &usize| {
            calls[*index].id == wanted && turn.is_none_or(|turn| calls[*index].turn == turn)
        };
        match (0..calls.len()).filter(fits).collect::<Vec<_>>()[..] {
            [call] => Ok(Scope::Call(CallIx(call))),
            [] => {
                let place = turn
                    .map(|turn| format!(" in turn {}", recording.timeline.label(turn)))
                    .unwrap_or_default();
                let hint = "`turntrace show` prints each call with its ID.".into();
                let error = unknown(recording, format!("call {wanted:?}{place}"), hint);
                let ids = calls.iter().filter(|it| turn.is_none_or(|turn| it.turn == turn));
                Err(suggesting(error, meant(wanted, ids.map(|it| it.id.as_str()).collect())))
            }
            [first, .., last] if calls[first].turn == calls[last].turn => {
                Ok(Scope::Namesakes(CallIx(first)))
            }
            ref several => {
                let numbers = several
                    .iter()
                    .map(|&call| recording.timeline.label(calls[call].turn).to_string());
                let numbers = numbers.collect::<Vec<_>>().join(", ");
                let message = format!("turns {numbers} each have a call {wanted:?}");
                Err(hinted(message, "Say which one with --turn."))
            }
        }
    }

    /// The same scope in the whole of an abridged timeline.
    pub fn in_whole(self, timeline: &Timeline) -> Scope {
        self.renumbered(timeline, |places, index| Some(places.of(index))).unwrap_or(self)
    }

    /// And the other way, unless it was left out.
    pub fn in_abridged(self, timeline: &Timeline) -> Option<Scope> {
        self.renumbered(timeline, Places::find)
    }

    fn renumbered(
        self,
        timeline: &Timeline,
        number: fn(&Places, usize) -> Option<usize>,
    ) -> Option<Scope> {
        let call = |it: CallIx| number(&timeline.abridgement.calls, it.0).map(CallIx);
        Some(match self {
            Scope::All => Scope::All,
            Scope::Turn(it) => Scope::Turn(TurnIx(number(&timeline.abridgement.turns, it.0)?)),
            Scope::Call(it) => Scope::Call(call(it)?),
            Scope::Namesakes(it) => Scope::Namesakes(call(it)?),
        })
    }

    pub fn innermost(turn: Option<TurnIx>, call: Option<CallIx>) -> Scope {
        call.map(Scope::Call).or(turn.map(Scope::Turn)).unwrap_or(Scope::All)
    }

    /// The scopes that hold an event with this owner, each once. Namesakes are among them only as `wanted`.
    pub fn holding(timeline: &Timeline, owner: &Owner, wanted: Option<Scope>) -> Vec<Scope> {
        let mut scopes = vec![Scope::All];
        scopes.extend(owner.turn.map(Scope::Turn));
        for call in timeline.lineage(owner.call) {
            let turn = Some(Scope::Turn(timeline.calls[call.0].turn));
            scopes.extend(turn.filter(|it| !scopes.contains(it)));
            scopes.push(Scope::Call(call));
        }
        scopes.extend(wanted.filter(|it| !scopes.contains(it) && it.holds(timeline, owner)));
        scopes
    }

    /// Whether an event with this owner is known to be the scope's.
    pub fn holds(self, timeline: &Timeline, owner: &Owner) -> bool {
        match self {
            Scope::All => true,
            Scope::Turn(turn) if owner.turn == Some(turn) => true,
            _ => owner.call.is_some_and(|call| self.holds_call(timeline, call)),
        }
    }

    /// Whether an ambiguous event has a candidate in the scope.
    pub fn may_hold(self, timeline: &Timeline, owner: &Owner) -> bool {
        owner.candidates.iter().any(|&call| self.holds_call(timeline, call))
    }

    /// Whether an event can be the scope's, for all that a verdict may assume. The agent did not wait
    /// for the marks of a call under an editor, so timing rules out nothing in the same turn.
    pub fn could_hold(self, timeline: &Timeline, owner: &Owner) -> bool {
        let is_loose = !matches!(owner.basis, Some(Basis::Env | Basis::Command | Basis::Path));
        self.holds(timeline, owner)
            || self.may_hold(timeline, owner)
            || self.call().is_some_and(|call| timeline.is_streamed(call))
                && is_loose
                && !owner.housekeeping
                && owner.turn == self.turn(timeline)
    }

    /// What the agent had done outside the recorded tree meanwhile, or with `earlier`, also before.
    pub fn elsewhere(self, recording: &Recording, earlier: bool) -> &[Elsewhere] {
        let (all, (start, end)) = (&recording.timeline.elsewhere, self.period(recording));
        let all = &all[..all.partition_point(|it| end.is_none_or(|end| it.time <= end))];
        &all[all.partition_point(|it| !earlier && it.time < start)..]
    }

    /// Whether an event is the scope's whichever of its candidates made it.
    pub fn must_hold(self, timeline: &Timeline, owner: &Owner) -> bool {
        self.holds(timeline, owner)
            && owner.candidates.iter().all(|&call| self.holds_call(timeline, call))
    }

    fn holds_call(self, timeline: &Timeline, call: CallIx) -> bool {
        timeline.lineage(Some(call)).any(|call| match self {
            Scope::All => true,
            Scope::Turn(turn) => timeline.calls[call.0].turn == turn,
            Scope::Call(wanted) => call == wanted,
            Scope::Namesakes(first) => {
                let (call, first) = (&timeline.calls[call.0], &timeline.calls[first.0]);
                (call.turn, &call.id) == (first.turn, &first.id)
            }
        })
    }

    /// The call that names the scope, if one does.
    pub fn call(self) -> Option<CallIx> {
        match self {
            Scope::All | Scope::Turn(_) => None,
            Scope::Call(call) | Scope::Namesakes(call) => Some(call),
        }
    }

    /// The turn that it is, or is in.
    pub fn turn(self, timeline: &Timeline) -> Option<TurnIx> {
        match self {
            Scope::Turn(turn) => Some(turn),
            _ => Some(timeline.calls[self.call()?.0].turn),
        }
    }

    /// The turns that a receipt of the scope lists.
    pub fn turns(self, timeline: &Timeline) -> Vec<TurnIx> {
        let all = (0..timeline.turns.len()).map(TurnIx);
        match self {
            Scope::All => all.collect(),
            Scope::Turn(turn) => vec![turn],
            _ => all.filter(|&it| self.calls(timeline, it).next().is_some()).collect(),
        }
    }

    /// The turns whose words are about it. A turn's words say nothing of one call.
    pub fn whole_turns(self, timeline: &Timeline) -> Vec<TurnIx> {
        if self.call().is_some() { Vec::new() } else { self.turns(timeline) }
    }

    /// The calls that it lists for one of them.
    pub fn calls(self, timeline: &Timeline, turn: TurnIx) -> impl Iterator<Item = CallIx> {
        let calls = timeline.turns[turn.0].calls.iter().copied();
        calls.filter(move |&call| self.holds_call(timeline, call))
    }

    /// Every event of those turns is numbered within this.
    pub fn span(self, timeline: &Timeline) -> RangeInclusive<Seq> {
        let spans =
            self.turns(timeline).into_iter().map(|turn| timeline.turns[turn.0].span.clone());
        let union = spans.reduce(|a, b| joined(&a, &b));
        union.filter(|_| self != Scope::All).unwrap_or(1..=Seq::MAX)
    }

    pub fn missing(self, timeline: &Timeline) -> Missing {
        match self {
            Scope::All => timeline.missing,
            Scope::Turn(turn) => timeline.turns[turn.0].missing,
            Scope::Call(call) => timeline.calls[call.0].missing,
            Scope::Namesakes(call) => timeline.turns[timeline.calls[call.0].turn.0].missing,
        }
    }

    /// The losses that may be among what it lacks.
    pub fn losses(self, recording: &Recording) -> impl Iterator<Item = &(Seq, Loss)> {
        let (start, end) = self.period(recording);
        let lacks = !self.missing(&recording.timeline).is_complete();
        recording.losses.iter().filter(move |(_, loss)| {
            let during = loss.to >= start && end.is_none_or(|end| loss.from <= end);
            self == Scope::All || lacks && during
        })
    }

    /// When it began, and when the last of its work ended, if that has happened.
    pub fn period(self, recording: &Recording) -> (Time, Option<Time>) {
        let timeline = &recording.timeline;
        let over = timeline.end.as_ref().map(|end| end.time);
        let quiet = |call: &CallIx| {
            let call = &timeline.calls[call.0];
            Some(call.ended?.max(call.quiet?))
        };
        let (start, end) = match self {
            Scope::All => (recording.began, over),
            Scope::Call(call) => (timeline.calls[call.0].started, quiet(&call)),
            Scope::Namesakes(call) => {
                let call = &timeline.calls[call.0];
                (call.started, Scope::Turn(call.turn).period(recording).1)
            }
            Scope::Turn(turn) => {
                let turn = &timeline.turns[turn.0];
                let latest = |end: Time, call| Some(end.max(quiet(call)?));
                (turn.started, turn.ended.and_then(|end| turn.calls.iter().try_fold(end, latest)))
            }
        };
        (start, end.or(over))
    }
}

fn no_turn(recording: &Recording, wanted: &str) -> anyhow::Error {
    let timeline = &recording.timeline;
    let labels = || (0..timeline.turns.len()).map(|turn| timeline.label(TurnIx(turn)));
    let hint = match labels().min().zip(labels().max()) {
        None => "It has no turns.".into(),
        Some((first, last)) if first == last => format!("Its one turn is {first}, or `last`."),
        Some((first, last)) => format!("It has turns {first} to {last}; `last` is the latest."),
    };
    let ids = timeline.turns.iter().map(|turn| turn.id.as_str()).chain(["last"]);
    let ids = ids.filter(|_| wanted.parse::<usize>().is_err() && !timeline.turns.is_empty());
    let meant = meant(wanted, ids.collect()).or((wanted == "latest").then_some("last"));
    suggesting(unknown(recording, format!("turn {wanted:?}"), hint), meant)
}

/// Agents' IDs are long, so people also give the start or the end of one.
fn meant<'a>(wanted: &str, ids: Vec<&'a str>) -> Option<&'a str> {
    let mut longer = ids.iter().filter(|id| id.starts_with(wanted) || id.ends_with(wanted));
    let only = longer.next().filter(|_| longer.next().is_none() && !wanted.is_empty());
    only.copied().or_else(|| nearest(wanted, ids))
}

fn unknown(recording: &Recording, what: String, mut hint: String) -> anyhow::Error {
    let Missing { lost, gap } = recording.timeline.missing;
    if lost > 0 {
        hint += &format!(" The recording lost {lost} events, and this may have been among them.");
    } else if gap {
        hint += " A stretch was not recorded, and this may have been in it.";
    }
    hinted(format!("recording {} has no {what}", recording.header.id), hint)
}
