//! What closes a receipt: totals, and warnings about the whole of it.

use std::collections::BTreeMap;

use super::work::amount;
use super::{BOLD, DIM, Line, PLAIN, Page, RED, YELLOW};
use crate::facts::{ProcessId, Seq, Status, Witness};
use crate::paths::{split, within};
use crate::receipt::names::Durability;
use crate::receipt::timeline::Missing;
use crate::receipt::{Effect, Part, Receipt, Recording, Scope, Work};
use crate::render::fold::fold;
use crate::render::noise::Tally;
use crate::render::text::{self, clip, count, safe};

pub(super) fn footer(page: &mut Page) {
    let (recording, scope) = (page.recording, page.scope);
    let works = works(recording, scope, page.receipt);
    let tally = tally(recording, &works);
    let hidden = [(tally.temporary, "temporary file"), (tally.routine, "routine failure")];
    let hidden = hidden.iter().filter(|(amount, _)| *amount > 0 && !page.all);
    let hidden: Vec<_> = hidden.map(|(amount, noun)| count(*amount, noun)).collect();
    let style = if scope.missing(&recording.timeline).is_complete() { PLAIN } else { RED };
    let mut line = Line::default().add(style, totals(recording, scope, Some(&tally)) + ".");
    if !hidden.is_empty() {
        line = line.add(DIM, format!(" {} hidden (--all).", hidden.join(" and ")));
    }
    line.end(&mut page.out);

    let mut warnings = losses(page);
    warnings.extend(silent_hooks(recording));
    warnings.extend(fleeting(recording, &works));
    if scope == Scope::All {
        warnings.extend(survivors(recording).map(|it| format!("Still running at the end: {it}.")));
    }
    for warning in warnings {
        Line::default()
            .add(YELLOW.bold(), "warning")
            .add(PLAIN, ": ")
            .add(PLAIN, warning)
            .end(&mut page.out);
    }
    let guessed = works.iter().flat_map(|work| &work.changes).any(|it| !it.certain);
    if guessed && recording.header.witness == Witness::None {
        let note = ": This kernel did not resolve every name. `turntrace doctor` says why.";
        Line::default().add(BOLD, "note").add(PLAIN, note).end(&mut page.out);
    }
}

/// A line or two without colours, for the end of `run`.
/// Without a receipt, it leaves the number of changes out.
pub fn summary(recording: &Recording, receipt: Option<&Receipt>) -> String {
    let id = safe(&recording.header.id);
    let tally = receipt.map(|receipt| tally(recording, &works(recording, Scope::All, receipt)));
    let totals = totals(recording, Scope::All, tally.as_ref());
    let mut lines = vec![format!("{totals}. See them with `turntrace show --recording {id}`.")];
    lines.extend(silent_hooks(recording));
    lines.extend(
        survivors(recording).map(|it| format!("Still running, and no longer recorded: {it}.")),
    );
    lines.join("\n")
}

fn works<'a>(recording: &Recording, scope: Scope, receipt: &'a Receipt) -> Vec<&'a Work> {
    let ours = |part: &Part| scope.call().is_none() || matches!(part, Part::Own(_));
    Part::disjoint(recording, scope).into_iter().filter(ours).map(|it| receipt.work(it)).collect()
}

fn tally(recording: &Recording, works: &[&Work]) -> Tally {
    let mut tally = Tally::default();
    works.iter().for_each(|work| tally.add(recording, work));
    tally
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

fn losses(page: &Page) -> Vec<String> {
    let (recording, scope) = (page.recording, page.scope);
    let mut causes = BTreeMap::new();
    for (_, loss) in scope.losses(recording) {
        let (from, to) = causes.entry(text::loss(loss.cause)).or_insert((loss.from, loss.to));
        (*from, *to) = (loss.from.min(*from), loss.to.max(*to));
    }
    let clock = |time| page.layout.clock(recording, time);
    let mut warnings = Vec::new();
    for (cause, (from, to)) in causes {
        let when = match (clock(from), clock(to)) {
            (from, to) if from == to => format!("at {from}"),
            (from, to) => format!("between {from} and {to}"),
        };
        warnings.push(format!("Events are missing {when}: {cause}."));
    }
    if recording.ended_early() && !scope.missing(&recording.timeline).is_complete() {
        warnings.push("The recording ended early. What happened after that is not in it.".into());
    }
    warnings
}

fn silent_hooks(recording: &Recording) -> Option<String> {
    let agent = safe(recording.header.agent.as_ref()?);
    let so_far = if recording.status == Status::Live { "has arrived yet" } else { "ever arrived" };
    (!recording.timeline.heard_from_agent).then(|| {
        format!("The agent is {agent}, but none of its hooks {so_far}: its own turns and calls are not known.")
    })
}

/// Work that will go with its container, or with the machine's memory.
fn fleeting(recording: &Recording, works: &[&Work]) -> Vec<String> {
    let names = &recording.names;
    let mut last = BTreeMap::new();
    for change in works.iter().flat_map(|work| &work.changes) {
        let durability = names.durability(&change.name);
        if matches!(durability, Durability::Container | Durability::Memory)
            && change.is_lasting()
            && change.effect != Effect::Metadata
            && !change.cause.owner.housekeeping
            && names.is_own(&change.name)
        {
            let kept = last.entry((durability, names.shown(&change.name))).or_insert(change);
            if kept.cause.seq < change.cause.seq {
                *kept = change;
            }
        }
    }
    let mut places = BTreeMap::<_, Vec<_>>::new();
    for ((durability, path), change) in last {
        // Outside a container, nobody expects these to last.
        let scratch =
            ["/tmp", "/run", "/dev"].iter().any(|it| within(&path, it.as_bytes()).is_some());
        if change.effect != Effect::Deleted && (names.is_container() || !scratch) {
            places.entry(durability).or_default().push((path, change));
        }
    }
    let mut warnings = Vec::new();
    for (durability, mut items) in places {
        let fate = match (durability, names.is_container()) {
            (Durability::Container, _) => {
                "in the container's own layer, and will go when it is recreated"
            }
            (_, true) => "in memory, and will go when the container stops",
            (_, false) => "in memory, and will go when the machine restarts",
        };
        for group in fold(b"/", &mut items, 3) {
            let amount = amount(group.items.iter().map(|(_, change)| *change));
            let verb = if amount.starts_with("1 ") { "is" } else { "are" };
            warnings.push(match (group.items.len(), group.rest) {
                (_, true) => format!("{amount} elsewhere {verb} {fate}."),
                (1, _) => format!("{} is {fate}.", safe(&group.path)),
                _ => format!("{amount} under {} {verb} {fate}.", safe(&group.path)),
            });
        }
    }
    warnings
}

fn survivors(recording: &Recording) -> Option<String> {
    processes(recording, &recording.timeline.end.as_ref()?.survivors, Seq::MAX)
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
                *program = split(program).map_or(&program[..], |(_, last)| last).into();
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
