//! `run --feedback`: what goes back to an agent that tries to stop on a false claim.

use anyhow::Result;

use super::Report;
use crate::claims::extract::read;
use crate::claims::message::Review;
use crate::claims::{Answer, Reason};
use crate::collector::hook::Stop;
use crate::collector::socket::client::enclosing_recording;
use crate::receipt::Recording;
use crate::receipt::timeline::TurnIx;

/// How many verdicts are spelled out. The agent pays for each word.
const MOST: usize = 20;

pub struct Objection {
    pub recording: &'static Recording,
    /// With only the contradicted claims, and the passes that have gone stale.
    pub review: Review,
    /// How many of those are left out.
    pub more: usize,
}

impl Objection {
    pub fn to(stop: &Stop) -> Result<Option<Objection>> {
        let reading = read(&stop.words);
        if reading.files.is_empty() && reading.outcomes.is_empty() {
            return Ok(None);
        }
        let Some(file) = enclosing_recording() else { return Ok(None) };
        let report = &*Report::open_for_good(&file)?;
        let turn = report.recording.timeline.turns.iter().rposition(|turn| {
            turn.said.as_ref() == Some(&stop.words)
                && stop.turn.as_ref().is_none_or(|id| *id == turn.id)
        });
        let Some(mut review) = report.verdicts_on(turn.map(TurnIx).as_slice())?.pop() else {
            return Ok(None);
        };
        review.verdicts.retain(|verdict| verdict.finding.answer == Answer::Contradicted);
        review.outcomes.retain(|it| {
            it.finding.answer == Answer::Contradicted
                || it.finding.reason == Reason::Stale && it.rerun.is_some()
        });
        // The part that was cut off may take a claim back.
        if review.verdicts.is_empty() && review.outcomes.is_empty() || review.cut {
            return Ok(None);
        }
        let more =
            review.verdicts.len().saturating_sub(MOST) + review.outcomes.len().saturating_sub(MOST);
        review.outcomes.truncate(MOST);
        review.verdicts.truncate(MOST);
        Ok(Some(Objection { recording: &report.recording, review, more }))
    }
}
