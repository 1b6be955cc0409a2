//! What closes a receipt: totals, and warnings about the whole of it.

use super::{BOLD, DIM, Layout, Line, PLAIN, RED, YELLOW};
use crate::facts::command::basename;
use crate::facts::{ProcessId, Seq, Status, Witness};
use crate::receipt::timeline::Missing;
use crate::receipt::{Receipt, Recording, Scope};
use crate::report::noise::Tally;
use crate::report::text::{self, clip, count, safe};
use crate::report::view::{View, works};
use crate::report::warnings::{ENDED_EARLY, Gap, fleeting, gaps};

pub(super) fn footer(view: View, layout: &Layout, out: &mut String) {
    let View { recording, scope, receipt, .. } = view;
    let works = works(recording, scope, receipt);
    let tally = Tally::of(recording, &works);
    let hidden = [(tally.temporary, "temporary file"), (tally.routine, "routine failure")];
    let hidden = hidden.iter().filter(|(amount, _)| *amount > 0 && !view.all);
    let hidden: Vec<_> = hidden.map(|(amount, noun)| count(*amount, noun)).collect();
    let style = if scope.missing(&recording.timeline).is_complete() { PLAIN } else { RED };
    let mut line = Line::default().add(style, totals(recording, scope, Some(&tally)) + ".");
    if !hidden.is_empty() {
        line = line.add(DIM, format!(" {} hidden (--all).", hidden.join(" and ")));
    }
    line.end(out);

    let (mut warnings, mut running) = (Vec::new(), None);
    for gap in gaps(recording, scope) {
        match gap {
            Gap::Lost { cause, from, to } => {
                let when = match recording.stretch(from, to).map(|time| layout.clock(time)) {
                    [from, to] if from == to => format!("at {from}"),
                    [from, to] => format!("between {from} and {to}"),
                };
                warnings.push(format!("Events are missing {when}: {cause}."));
            }
            // The totals say as much.
            Gap::Unexplained => {}
            Gap::EndedEarly => warnings.push(ENDED_EARLY.into()),
            Gap::NoHooks => warnings.push(silent_hooks(recording)),
            Gap::Survivors(all) => running = processes(recording, all, Seq::MAX),
        }
    }
    warnings.extend(fleeting(recording, &works));
    warnings.extend(running.map(|it| format!("Still running at the end: {it}.")));
    for warning in warnings {
        Line::default().add(YELLOW.bold(), "warning").add(PLAIN, ": ").add(PLAIN, warning).end(out);
    }
    let guessed = works.iter().flat_map(|work| &work.changes).any(|it| !it.certain);
    if guessed && recording.header.witness == Witness::None {
        let note = ": This kernel did not resolve every name. `turntrace doctor` says why.";
        Line::default().add(BOLD, "note").add(PLAIN, note).end(out);
    }
}

/// A line or two without colours, for the end of `run`.
/// Without a receipt, it leaves the number of changes out.
pub fn summary(recording: &Recording, receipt: Option<&Receipt>) -> String {
    let id = safe(&recording.header.id);
    let tally = receipt.map(|receipt| Tally::of(recording, &works(recording, Scope::All, receipt)));
    let totals = totals(recording, Scope::All, tally.as_ref());
    let mut lines = vec![format!("{totals}. See them with `turntrace show --recording {id}`.")];
    let all = receipt.map(|receipt| works(recording, Scope::All, receipt));
    lines.extend(all.and_then(|works| super::discarded::sentence(recording, &works)));
    lines.extend(gaps(recording, Scope::All).into_iter().filter_map(|gap| match gap {
        Gap::NoHooks => Some(silent_hooks(recording)),
        Gap::Survivors(all) => Some(format!(
            "Still running, and no longer recorded: {}.",
            processes(recording, all, Seq::MAX)?
        )),
        _ => None,
    }));
    lines.join("\n")
}

fn totals(recording: &Recording, scope: Scope, tally: Option<&Tally>) -> String {
    let timeline = &recording.timeline;
    let turns = scope.turns(timeline);
    let calls: usize = turns.iter().map(|&turn| scope.calls(timeline, turn).count()).sum();
    let mut parts = Vec::new();
    parts.extend((turns.len() > 1).then(|| count(turns.len(), "turn")));
    parts.push(count(calls, "call"));
    parts.push(tally.map_or("very many changes".into(), |it| count(it.changes, "change")));
    let housekeeping = tally.map(|it| it.housekeeping as u64).filter(|&it| it > 0);
    parts.extend(housekeeping.map(|it| format!("{} for housekeeping", text::number(it))));
    parts.push(match scope.missing(timeline) {
        Missing { lost: 0, gap: false } => "no events lost".into(),
        Missing { lost: 0, .. } => "not all recorded".into(),
        Missing { lost, .. } => format!("{} lost", count(lost, "event")),
    });
    parts.join(", ")
}

fn silent_hooks(recording: &Recording) -> String {
    let agent = safe(recording.header.agent.as_deref().unwrap_or_default());
    let so_far = if recording.status == Status::Live { "has arrived yet" } else { "ever arrived" };
    format!(
        "The agent is {agent}, but none of its hooks {so_far}: its own turns and calls are not known."
    )
}

/// Such as `npm run dev (pid 71) and 2 more`.
pub(super) fn processes(
    recording: &Recording,
    processes: &[ProcessId],
    seq: Seq,
) -> Option<String> {
    const NAMED: usize = 3;
    let timeline = &recording.timeline;
    let describe = |&process: &ProcessId| {
        let command = timeline.command_at(process, seq).map(|it| {
            let mut argv = it.exec.argv.clone();
            if let Some(program) = argv.first_mut() {
                *program = basename(program).into();
            }
            text::command(&argv)
        });
        let pid = timeline.pid(process).map(|pid| format!(" (pid {pid})")).unwrap_or_default();
        clip(command.as_deref().unwrap_or("a process"), 32) + &pid
    };
    let named = processes.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(", ");
    match processes.len() {
        0 => None,
        1..=NAMED => Some(named),
        all => Some(format!("{named} and {} more", all - NAMED)),
    }
}
