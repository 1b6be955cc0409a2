//! The pieces in which an export sees a recording, so that it never holds the whole of one.

use foldhash::HashMap;

use crate::claims::message::Review;
use crate::facts::{Name, Seq, Time};
use crate::receipt::network::{Folded, fold};
use crate::receipt::timeline::{CallIx, TurnIx};
use crate::receipt::{Part, Receipt, Recording, Scope, Work};

/// What is being exported.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub recording: &'a Recording,
    pub scope: Scope,
    /// `None` while the recording is live, since it would still change.
    pub digest: Option<&'a str>,
}

impl Excerpt<'_> {
    pub fn is_complete(&self) -> bool {
        self.scope.missing(&self.recording.timeline).is_complete()
    }

    /// The parts that share a section's events, each event once.
    pub fn parts(&self, turn: Option<TurnIx>) -> impl Iterator<Item = Part> {
        let is_ours = |part: &Part| self.scope.call().is_none() || matches!(part, Part::Own(_));
        Part::of_turn(self.recording, self.scope, turn).filter(is_ours)
    }

    /// The part that nets a section as a whole.
    pub fn net(&self, turn: Option<TurnIx>) -> Option<Part> {
        match (turn, self.scope.call()) {
            (None, _) => Some(Part::NoCall(None)),
            (Some(turn), None) => Some(Part::Whole(Scope::Turn(turn))),
            _ => (self.scope.turn(&self.recording.timeline) == turn)
                .then_some(Part::Whole(self.scope)),
        }
    }
}

/// One turn, or what happened outside every turn.
pub struct Section<'a> {
    pub excerpt: Excerpt<'a>,
    pub turn: Option<TurnIx>,
    /// Has the section's [`Excerpt::parts`], and its [`Excerpt::net`] if the format asked for it.
    pub receipt: &'a Receipt,
    /// When each of its file events happened, in order.
    pub times: &'a [(Seq, Time)],
    /// The files that each part opened only to read, if the format asked for them.
    pub reads: &'a HashMap<Part, Vec<(Seq, Name)>>,
    /// Of the turn's words, if the format asked for that.
    pub review: Option<&'a Review>,
    /// Set for a turn that was written, and then reopened.
    pub written: Option<Written>,
}

/// How much the recording held when a turn was written.
#[derive(Clone, Copy)]
pub struct Written {
    pub facts: Seq,
    pub calls: usize,
}

impl<'a> Section<'a> {
    /// The work of each call, and last that of no call.
    pub fn works(&self) -> impl Iterator<Item = (Option<CallIx>, &'a Work)> {
        self.excerpt.parts(self.turn).map(|part| {
            let call = if let Part::Own(call) = part { Some(call) } else { None };
            (call, self.receipt.work(part))
        })
    }

    /// The connections, listeners and signals of one of those. Of a reopened turn, the new ones.
    pub fn beyond_files(&self, call: Option<CallIx>) -> Vec<Folded<'a>> {
        let events =
            call.map_or(Part::NoCall(self.turn), Part::Own).beyond_files(self.excerpt.recording);
        fold(events.into_iter().filter(|it| self.written.is_none_or(|then| it.seq > then.facts)))
    }

    pub fn net(&self) -> Option<&'a Work> {
        Some(self.receipt.work(self.excerpt.net(self.turn)?))
    }

    pub fn time(&self, seq: Seq) -> Time {
        let found = self.times.binary_search_by_key(&seq, |(seq, _)| *seq);
        found.map_or(0, |index| self.times[index].1)
    }

    /// Whether nothing was lost in the call, else the turn, else the recording.
    pub fn is_complete(&self, call: Option<CallIx>) -> bool {
        Scope::innermost(self.turn, call).missing(&self.excerpt.recording.timeline).is_complete()
    }
}
