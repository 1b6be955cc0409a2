//! A message may recap: what the conversation did before, and whether that still held.

use super::judge::Question;
use super::sighting::Relation::{Above, At, Beneath, Link};
use super::sighting::{Act, Sighting, Standing};
use super::watch::Watch;
use super::{Answer, Finding, Kind, Reason, Then, Voice, rules};
use crate::facts::disk::Look;
use crate::facts::{Operation, Seq, Target};
use crate::receipt::names::below;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Recording, Scope};

/// Where another scope's event stands to the words.
#[derive(Clone, Copy, PartialEq)]
enum When {
    /// In an earlier turn of their conversation.
    Earlier,
    Later,
    /// Before them, and in another conversation or call, or in no turn.
    Apart,
}

/// What came before some words.
pub struct Past<'a> {
    recording: &'a Recording,
    conversation: Option<&'a str>,
    /// The turn and the mark of the words, unless they are in a later recording.
    turn: Option<TurnIx>,
    said_at: Seq,
}

impl<'a> Past<'a> {
    pub fn new(recording: &'a Recording, question: Question<'a>) -> Past<'a> {
        let (timeline, scope) = (&recording.timeline, question.scope);
        let turn = scope.turn(timeline);
        let record = turn.map(|turn| &timeline.turns[turn.0]);
        let said_at = record.filter(|_| matches!(scope, Scope::Turn(_))).and_then(|it| it.said_at);
        Past {
            recording,
            conversation: question.recalled_by.or(record.and_then(|it| it.conversation.as_deref())),
            turn,
            said_at: said_at.unwrap_or(*scope.span(timeline).end()),
        }
    }

    /// For one that is not the scope's own.
    fn when(&self, sighting: &Sighting) -> When {
        let (turns, theirs) = (&self.recording.timeline.turns, sighting.placed.owner.turn);
        let is_over = |turn: TurnIx| turns[turn.0].ended.is_some_and(|end| end <= sighting.time());
        match (theirs, self.turn) {
            _ if sighting.placed.seq > self.said_at => When::Later,
            _ if self.recording.timeline.are_side_by_side(theirs, self.turn) => When::Apart,
            // A harness may hand in the words of all its turns at the end.
            (Some(theirs), Some(ours)) if theirs > ours && is_over(ours) => When::Later,
            (Some(theirs), ours)
                if ours.is_none_or(|ours| theirs < ours)
                    && turns[theirs.0].conversation.as_deref() == self.conversation =>
            {
                When::Earlier
            }
            _ => When::Apart,
        }
    }

    pub fn then(&self, kind: Kind, watch: &Watch, to: Option<&Watch>) -> Then {
        let is_not = |watch: &Watch, present: bool| {
            let tells = |it: &&Sighting| {
                it.succeeded()
                    && it.is(Act::NAMING, &[At, Above])
                    && (self.when(it) != When::Later || watch.standing(it) != Standing::Outside)
            };
            let by_events = || {
                watch.sightings.iter().rfind(tells).and_then(|last| {
                    match (last.act, last.relation) {
                        (Act::Make | Act::Arrive, At) => Some(true),
                        (Act::Arrive, _) => None,
                        _ => Some(false),
                    }
                })
            };
            let by_disk = (*watch.look() != Look::Unknown).then(|| watch.look().stat().is_some());
            by_disk.or_else(by_events) == Some(!present)
        };
        let refutes = match kind {
            Kind::Deleted | Kind::Renamed => {
                is_not(watch, false) || to.is_some_and(|to| is_not(to, true))
            }
            _ => is_not(watch, true),
        };
        let changed = match to.unwrap_or(watch).look() {
            Look::Present(stat) | Look::Absent { stat, .. } => Some(stat.changed),
            Look::Unknown => None,
        };
        Then { refutes, changed }
    }

    /// What takes the place of `own`, by which the scope did not do it.
    pub fn recap(
        &self,
        kind: Kind,
        own: &Finding,
        watch: &Watch,
        to: Option<&Watch>,
        then: Then,
    ) -> Option<Finding> {
        let found = |when| deeds(kind, Voice::Message, watch, to, |it| self.when(it) == when);
        let cite = |finding: Finding, found: &[&Sighting]| {
            finding.citing(found.iter().map(|it| &it.placed))
        };
        let earlier = found(When::Earlier);
        if earlier.is_empty() {
            let apart = found(When::Apart);
            return (own.is_idle(kind) && !apart.is_empty())
                .then(|| cite(Finding::unknown(Reason::OtherScope), &apart));
        }
        let exact: Vec<_> =
            earlier.iter().copied().filter(|it| is_the_deed(kind, it, watch, to)).collect();
        // Without the disk, only a whole recording shows that nothing undid it.
        let is_seen =
            *watch.look() != Look::Unknown || self.recording.timeline.missing.is_complete();
        if !exact.is_empty() && !then.refutes && is_seen {
            return Some(cite(Finding::new(Answer::Confirmed, Reason::Earlier), &exact));
        }
        let mut finding = cite(Finding::unknown(Reason::OtherScope), &earlier);
        finding.notes.extend((!exact.is_empty() && then.refutes).then(|| UNDONE.into()));
        finding.notes.extend(failed_here(own));
        Some(finding.citing(&own.evidence))
    }
}

pub const UNDONE: &str = "An earlier turn did that, and it no longer held.";

pub fn failed_here(own: &Finding) -> Option<String> {
    own.errno.map(|it| format!("This turn's attempt failed with {} ({}).", it.name(), it.meaning()))
}

/// Whether the event is the claimed thing itself. That an earlier turn edited a file does not show
/// that it made the edit which the words speak of.
fn is_the_deed(kind: Kind, sighting: &Sighting, watch: &Watch, to: Option<&Watch>) -> bool {
    let (placed, operation) = (&sighting.placed, &sighting.placed.event.operation);
    sighting.is_certain()
        && match kind {
            Kind::Deleted => sighting.is(&[Act::Remove], &[At]),
            Kind::Renamed => {
                let rest = operation.file().and_then(|from| below(watch.name(), &from.name));
                let arrives =
                    to.zip(operation.destination()).and_then(|(to, it)| below(to.name(), it));
                sighting.act == Act::Leave && rest.is_some() && rest == arrives
            }
            Kind::Created | Kind::Written => {
                let replaces = matches!(operation, Operation::Rename { target, .. } if **target != Target::Free);
                // A file that is removed and made again in one turn was rewritten.
                let precedes = |it: &Sighting| {
                    it.placed.seq < placed.seq
                        && it.placed.owner.turn == placed.owner.turn
                        && it.succeeded()
                        && it.is(Act::NAMING, &[At])
                };
                sighting.is(&[Act::Make, Act::Arrive], &[At])
                    && !replaces
                    && !watch.sightings.iter().any(precedes)
            }
            _ => false,
        }
}

/// The events of other scopes that may be what is claimed, among those that `counts` picks.
pub fn deeds<'w>(
    kind: Kind,
    voice: Voice,
    watch: &'w Watch,
    to: Option<&Watch>,
    counts: impl Fn(&Sighting) -> bool,
) -> Vec<&'w Sighting> {
    let counts = |watch: &Watch, it: &Sighting| {
        it.succeeded()
            && watch.standing(it) == Standing::Outside
            && !it.placed.owner.checkout
            && counts(it)
    };
    let mut arrivals = to.iter().flat_map(|to| to.sightings.iter().filter(|it| counts(to, it)));
    let has_arrived = arrivals.any(|it| it.is(rules::acts(Kind::Written), &[At, Above]));
    let did_it = |it: &Sighting| match kind {
        Kind::Untouched => false,
        Kind::Created if voice == Voice::Flag => it.is(rules::acts(kind), &[At]),
        Kind::Renamed => has_arrived && it.is(&[Act::Leave, Act::Remove], &[At, Above]),
        Kind::Deleted => it.is(&[Act::Remove], &[At]),
        Kind::Read => it.is(rules::acts(kind), &[At, Beneath]),
        _ => it.is(rules::acts(Kind::Written), &[At, Beneath]) || it.is(&[Act::Write], &[Link]),
    };
    // Prose may sum up a rename and what followed it in one word.
    let may_have = |it: &Sighting| match kind {
        Kind::Untouched | Kind::Renamed => false,
        Kind::Deleted => it.is(&[Act::Leave], &[At, Above]),
        _ => it.is(&[Act::Arrive], &[At, Above]),
    };
    watch
        .sightings
        .iter()
        .filter(|it| did_it(it) || voice == Voice::Message && may_have(it))
        .filter(|it| counts(watch, it))
        .collect()
}
