//! Checks and git's work under a call, and the verdicts on outcomes.

use anstyle::Style;

use super::work::{LABEL, REMARKS};
use super::{DIM, GREEN, Layout, Line, MARGIN, PLAIN, RED, YELLOW, answer};
use crate::claims::Answer;
use crate::claims::outcomes::Outcome;
use crate::facts::Operation;
use crate::receipt::Recording;
use crate::report::deeds::{Deed, Tone};
use crate::report::text::{self, clip, count, safe};
use crate::report::wording::headline;

/// A loop may run a check a thousand times. The last ones count.
const MOST: usize = 12;

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GREEN,
        Tone::Bad => RED.bold(),
        Tone::Warn => YELLOW,
        Tone::Plain => PLAIN,
    }
}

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

/// A verdict, with the first thing that is to be said of it if that is `brief`.
pub(super) fn first_line(outcome: &Outcome, brief: bool) -> Line {
    let why = outcome
        .finding
        .notes
        .first()
        .filter(|_| brief)
        .map(|it| format!("({})", safe(it.trim_end_matches('.'))));
    answer(outcome.finding.answer).add(PLAIN, headline(outcome)).note(DIM, why.unwrap_or_default())
}

pub(super) fn tests_changed(recording: &Recording, outcome: &Outcome) -> Option<String> {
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
        first_line(outcome, false).end(&mut out);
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
