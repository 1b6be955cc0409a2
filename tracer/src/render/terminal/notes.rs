//! What closes a receipt, and what closes a turn.

use super::{BOLD, DIM, Line, PLAIN, RED};
use crate::facts::{ProcessId, Seq, Witness};
use crate::receipt::{Part, Recording};
use crate::report::effects::{Kind, effects};
use crate::report::noise::Tally;
use crate::report::summary::Totals;
use crate::report::text::{self, clip, count};
use crate::report::view::{View, works};

pub(super) fn footer(view: View, totals: &Totals, out: &mut String) {
    let View { recording, scope, receipt, .. } = view;
    let works = works(recording, scope, receipt);
    let tally = Tally::of(recording, &works);
    let hidden = [
        (tally.temporary, "temporary file", ""),
        (tally.routine, "routine failure", ""),
        (tally.housekeeping, "change", " to the agent's own files"),
    ];
    let hidden = hidden.iter().filter(|it| it.0 > 0 && !view.all);
    let mut hidden: Vec<_> =
        hidden.map(|(amount, noun, rest)| count(*amount, noun) + rest).collect();
    let style = if totals.missing.is_complete() { PLAIN } else { RED };
    let mut line = Line::default().add(style, totals.in_words() + ".");
    if let Some(last) = hidden.pop() {
        let others = if hidden.is_empty() { String::new() } else { hidden.join(", ") + " and " };
        line = line.add(DIM, format!(" {others}{last} hidden (--all)."));
    }
    line.end(out);

    let effects = effects(recording, Part::Whole(scope));
    if let Some(own) = effects.iter().find(|it| it.kind == Kind::OwnTraffic) {
        Line::default().add(DIM, format!("The agent itself talked to {}.", own.text)).end(out);
    }
    let guessed = works.iter().flat_map(|work| &work.changes).any(|it| !it.certain);
    if guessed && recording.header.witness == Witness::None {
        let note = ": This kernel did not resolve every name. `turntrace doctor` says why.";
        Line::default().add(BOLD, "note").add(PLAIN, note).end(out);
    }
}

/// Such as `npm run dev (pid 71) and 2 more`.
pub(super) fn processes(
    recording: &Recording,
    processes: &[ProcessId],
    seq: Seq,
) -> Option<String> {
    const NAMED: usize = 3;
    let describe = |&process: &ProcessId| {
        let pid = recording.timeline.pid(process).map(|pid| format!(" (pid {pid})"));
        clip(&text::process(recording, process, seq), 32) + &pid.unwrap_or_default()
    };
    let named = processes.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(", ");
    match processes.len() {
        0 => None,
        1..=NAMED => Some(named),
        all => Some(format!("{named} and {} more", all - NAMED)),
    }
}
