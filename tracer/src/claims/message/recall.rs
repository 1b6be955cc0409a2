//! Claims that a recording does not bear out, held against the earlier ones of their conversation.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::review::Review;
use crate::claims::judge::Question;
use crate::claims::recap::{UNDONE, failed_here};
use crate::claims::{Answer, Finding, Judge, Kind, Reason, Verdict};
use crate::receipt::{Recording, Scope};

pub struct Recall<'a> {
    judge: Judge<'a>,
    conversation: &'a str,
    reviews: Vec<&'a mut Review>,
    /// Some of the conversation is in no recording that can be read.
    has_gap: bool,
    /// The oldest recording so far says that the conversation had begun before it.
    is_resumed: bool,
    /// When each recording was made, by the wall clock.
    spans: Vec<RangeInclusive<i128>>,
}

/// Whether an earlier recording could change it.
fn is_open(Verdict { claim, finding, .. }: &Verdict) -> bool {
    claim.kind != Kind::Untouched
        && finding.answer != Answer::Confirmed
        && !matches!(finding.reason, Reason::OtherScope | Reason::Ambiguous)
}

impl<'a> Recall<'a> {
    /// One for each conversation that the `reviews` are of.
    pub fn all(judge: Judge<'a>, reviews: &'a mut [Review]) -> Vec<Recall<'a>> {
        let (recording, mut all) = (judge.recording, Vec::<Recall>::new());
        for review in reviews {
            let turns = &recording.timeline.turns;
            let turn =
                review.scope.turn(&recording.timeline).map(|it| &turns[it.0]).or(turns.last());
            let own = turn
                .and_then(|it| it.conversation.as_ref())
                .or(recording.header.conversation.as_ref());
            let Some(conversation) = own.map(String::as_str) else { continue };
            match all.iter_mut().rfind(|it| it.conversation == conversation) {
                Some(known) => known.reviews.push(review),
                None => {
                    let mut recall = Recall {
                        judge,
                        conversation,
                        reviews: vec![review],
                        has_gap: false,
                        is_resumed: false,
                        spans: Vec::new(),
                    };
                    recall.pass(recording);
                    all.push(recall);
                }
            }
        }
        all
    }

    /// The IDs of the earlier recordings, newest first.
    pub fn earlier(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        self.judge.recording.earlier(self.conversation).into_iter().flatten().rev()
    }

    pub fn is_settled(&self) -> bool {
        !self.reviews.iter().flat_map(|review| &review.verdicts).any(is_open)
    }

    fn pass(&mut self, recording: &Recording) {
        self.is_resumed = recording.timeline.resumed.iter().any(|it| it == self.conversation);
        self.has_gap |= recording.earlier(self.conversation).is_none();
        let end = recording.timeline.end.as_ref().map_or(i128::MAX, |end| recording.wall(end.time));
        self.spans.push(recording.wall(0)..=end);
    }

    /// Takes each of [`Recall::earlier`] in turn, or `None` for one that cannot be read.
    pub fn look_back(&mut self, earlier: Option<Judge>) -> Result<()> {
        let Some(earlier) = earlier else {
            self.has_gap = true;
            return Ok(());
        };
        self.pass(earlier.recording);
        let ask = |review: &&mut Review| {
            let disk = if review.is_recorded {
                self.judge.disk_at_words(review.scope)
            } else {
                earlier.disk
            };
            let open = review.stated.iter().zip(&review.verdicts).filter(|(_, it)| is_open(it));
            let question = Question {
                recalled_by: Some(self.conversation),
                ..Question::new(Scope::All, disk)
            };
            (question, open.map(|(stated, _)| stated.clone()).collect())
        };
        let answers = earlier.review_stated(self.reviews.iter().map(ask).collect())?;
        let open = self.reviews.iter_mut().flat_map(|it| &mut it.verdicts).filter(|it| is_open(it));
        for (verdict, past) in open.zip(answers.into_iter().flat_map(|it| it.verdicts)) {
            let (own, timeline) = (&mut verdict.finding, &earlier.recording.timeline);
            let turn = past.finding.evidence.iter().rev().find_map(|it| it.owner.turn);
            let turn =
                turn.map(|it| format!(", in turn {}", timeline.label(it))).unwrap_or_default();
            let place = format!("See recording {}{turn}.", earlier.recording.header.id);
            let refutes = own.then.refutes || past.finding.then.refutes && past.fits;
            let then = crate::claims::Then { refutes, ..own.then };
            *own = match past.finding.reason {
                Reason::Earlier if !refutes => {
                    (verdict.path, verdict.to_path) = (past.path, past.to_path);
                    Finding::new(Answer::Confirmed, Reason::Earlier).noting(place)
                }
                reason @ (Reason::Earlier | Reason::OtherScope) => {
                    let undone = (reason == Reason::Earlier).then(|| UNDONE.into());
                    let notes = undone
                        .into_iter()
                        .chain(past.finding.notes)
                        .chain(failed_here(own))
                        .chain([place]);
                    Finding { notes: notes.collect(), ..own.clone().doubted(Reason::OtherScope) }
                }
                Reason::Outside
                    if own.answer == Answer::Contradicted
                        && !timeline.elsewhere.is_empty()
                        && !past.finding.notes.is_empty()
                        && !refutes =>
                {
                    Finding { notes: past.finding.notes, ..own.clone().doubted(Reason::Outside) }
                        .noting(place)
                }
                reason @ (Reason::EventsLost | Reason::NotRecorded | Reason::Ambiguous)
                    if !refutes && own.answer == Answer::Contradicted =>
                {
                    let note = format!(
                        "The earlier recording {} cannot tell.",
                        earlier.recording.header.id
                    );
                    own.clone()
                        .doubted(if reason == Reason::Ambiguous {
                            reason
                        } else {
                            Reason::NotRecorded
                        })
                        .noting(note)
                }
                _ => own.clone(),
            };
            own.then = then;
        }
        Ok(())
    }

    /// What is left may have been done in a part of the conversation that was not recorded.
    pub fn finish(self) {
        let recording = self.judge.recording;
        // An agent can also be resumed without turntrace, between two recordings.
        let was_resumed = recording.timeline.resumed.iter().any(|it| it == self.conversation);
        let is_between = |time: i128| {
            self.spans.iter().any(|it| *it.end() < time)
                && self.spans.iter().any(|it| time < *it.start())
                && !self.spans.iter().any(|it| it.contains(&time))
        };
        for Verdict { finding, .. } in
            self.reviews.into_iter().flat_map(|it| &mut it.verdicts).filter(|it| is_open(it))
        {
            let is_unseen = self.has_gap
                || self.is_resumed
                || was_resumed && finding.then.changed.is_some_and(is_between);
            if is_unseen && !finding.then.refutes && finding.reason != Reason::EventsLost {
                let note =
                    "The conversation has a part that is not recorded, which may have done it.";
                let notes = [note.into()].into_iter().chain(failed_here(finding)).collect();
                *finding = Finding { notes, ..finding.clone().doubted(Reason::NotRecorded) };
            }
        }
    }
}
