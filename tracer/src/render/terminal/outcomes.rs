//! Checks and git's work under a call, and the verdicts on outcomes.

use super::work::LABEL;
use super::{DIM, Layout, Line, MARGIN, PLAIN, REMARKS, YELLOW, answer, style};
use crate::claims::Answer;
use crate::claims::outcomes::Outcome;
use crate::facts::Operation;
use crate::receipt::Recording;
use crate::report::deeds::Deed;
use crate::report::text::{self, clip, count, safe};
use crate::report::wording::outcome_headline;

/// A loop may run a check a thousand times. The last ones count.
const MOST: usize = 12;

pub(super) fn deeds(deeds: &[Deed], indent: usize, all: bool, out: &mut String) {
    let hidden = if all { 0 } else { deeds.len().saturating_sub(MOST) };
    if hidden > 0 {
        Line::at(indent)
            .add(DIM, format!("… {} before these (--all)", count(hidden, "result")))
            .end(out);
    }
    for Deed { label, tone, text, result, .. } in &deeds[hidden..] {
        let text = if all { text.clone() } else { clip(text, 70) };
        let line = Line::at(indent).add(style(*tone), label).pad(indent + LABEL).add(PLAIN, text);
        line.pad(REMARKS).note(style(*tone), result).end(out);
    }
}

fn tests_changed(recording: &Recording, outcome: &Outcome) -> Option<String> {
    const NAMED: usize = 3;
    let paths = &outcome.tests_changed;
    let named: Vec<_> =
        paths.iter().take(NAMED).map(|it| text::path(&recording.header, it)).collect();
    let more = if paths.len() > NAMED {
        format!(" and {} more", paths.len() - NAMED)
    } else {
        String::new()
    };
    (!paths.is_empty())
        .then(|| format!("Tests that were changed or deleted: {}{more}.", named.join(", ")))
}

pub(super) fn outcomes(recording: &Recording, outcomes: &[Outcome], layout: &Layout) -> String {
    let mut out = String::new();
    for outcome in outcomes {
        let headline = layout.phrase(&outcome_headline(outcome));
        answer(outcome.finding.answer).add(PLAIN, headline).end(&mut out);
        let started = outcome
            .finding
            .evidence
            .iter()
            .rfind(|it| matches!(it.event.operation, Operation::Exec(_)));
        let place = started.map(|it| {
            let call = it
                .owner
                .call
                .map(|call| format!(", call {}", safe(&recording.timeline.calls[call.0].id)));
            format!(
                "({}{})",
                layout.clock(recording.timestamp(it.event.time)),
                call.unwrap_or_default()
            )
        });
        for (index, note) in outcome.finding.notes.iter().enumerate() {
            let place = place.as_deref().filter(|_| index + 1 == outcome.finding.notes.len());
            Line::at(MARGIN)
                .add(PLAIN, safe(note))
                .note(DIM, place.unwrap_or_default())
                .end(&mut out);
        }
        if let Some(text) = tests_changed(recording, outcome)
            .filter(|_| outcome.finding.answer != Answer::Contradicted)
        {
            Line::at(MARGIN).add(YELLOW, text).end(&mut out);
        }
        if let Some(rerun) = &outcome.rerun {
            Line::at(MARGIN).add(PLAIN, format!("To run it again: {}", safe(rerun))).end(&mut out);
        }
    }
    out
}
