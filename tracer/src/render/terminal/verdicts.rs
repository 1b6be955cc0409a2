//! `check`: each verdict, and why.

use super::outcomes::outcomes;
use super::{Layout, Line, MARGIN, PLAIN, answer};
use crate::claims::{Answer, Kind, Reason, Verdict};
use crate::facts::Operation;
use crate::facts::command::basename;
use crate::facts::disk::Look;
use crate::receipt::{Placed, Recording, Scope, op};
use crate::report::feedback::Objection;
use crate::report::text::{self, clip, count, safe};
use crate::report::wording::headline;

/// How many events are spelled out for one verdict.
const TOLD: usize = 3;

pub fn verdicts(
    recording: &Recording,
    scope: Scope,
    verdicts: &[Verdict],
    layout: &Layout,
) -> String {
    let mut out = String::new();
    for verdict in verdicts {
        let finding = &verdict.finding;
        answer(finding.answer)
            .add(PLAIN, layout.phrase(&headline(recording, verdict)))
            .end(&mut out);
        let mut told: Vec<_> =
            finding.evidence.iter().map(|it| event(recording, scope, it, layout)).collect();
        told.dedup();
        if told.len() > TOLD {
            told.splice(1..=told.len() - TOLD, ["…".to_owned()]);
        }
        let mut words: Vec<_> = why(recording, scope, verdict).into_iter().collect();
        // A note may end in a command to copy.
        words.extend(disk(verdict).map(String::from));
        words.extend(finding.notes.iter().map(safe));
        let mut lines: Vec<String> = Vec::new();
        for sentence in words {
            match lines.last_mut() {
                Some(line) if MARGIN + line.len() + sentence.len() < layout.columns() => {
                    *line += &format!(" {sentence}")
                }
                _ => lines.push(sentence),
            }
        }
        for text in told.into_iter().chain(lines) {
            Line::at(MARGIN).add(PLAIN, text).end(&mut out);
        }
    }
    out
}

fn why(recording: &Recording, scope: Scope, verdict: &Verdict) -> Option<String> {
    let place = match scope {
        Scope::All => "the recording".into(),
        Scope::Turn(turn) => format!("turn {}", recording.timeline.label(turn)),
        Scope::Call(call) | Scope::Namesakes(call) => {
            format!("call {}", safe(&recording.timeline.calls[call.0].id))
        }
    };
    let unexplained = verdict.finding.notes.is_empty();
    Some(match verdict.finding.reason {
        Reason::NeverAttempted => format!("Nothing in {place} asked the kernel to do that."),
        Reason::Outside if unexplained => {
            format!("Nothing in {place} did it, but by the disk another program may have.")
        }
        Reason::Earlier => "An earlier turn did it.".into(),
        Reason::OtherScope => format!("That was not in {place}."),
        Reason::AlreadyAbsent => "There was no such file.".into(),
        Reason::Unchanged => "It was written, and is the same as before.".into(),
        Reason::Recreated => "The name was taken again.".into(),
        Reason::Moved if unexplained => "It was renamed.".into(),
        Reason::Existed if unexplained => "It was there before.".into(),
        Reason::EventsLost => {
            format!(
                "Of {place}, {} may be missing.",
                count(scope.missing(&recording.timeline).lost.max(1), "event")
            )
        }
        Reason::NotRecorded if unexplained => format!("Not all of {place} was recorded."),
        _ => return None,
    })
}

/// What is on the disk now, where that adds to the verdict.
fn disk(verdict: &Verdict) -> Option<&'static str> {
    let (kind, answer) = (verdict.claim.kind, verdict.finding.answer);
    let removal = matches!(kind, Kind::Deleted | Kind::Renamed);
    let again = answer == Answer::Confirmed;
    match verdict.disk {
        _ if matches!(
            verdict.finding.reason,
            Reason::Recreated
                | Reason::Moved
                | Reason::Removed
                | Reason::AlreadyAbsent
                | Reason::Changed
        ) =>
        {
            None
        }
        Look::Present(_) if removal && again => Some("The name has been taken again since."),
        Look::Present(_) if removal => Some("It is still there."),
        Look::Absent { .. } if removal && again => None,
        Look::Absent { .. } if again && kind != Kind::Untouched => Some("It is gone now."),
        Look::Absent { .. } if verdict.claim.subject.written.contains(&b'*') => {
            Some("No file fits that now.")
        }
        Look::Absent { .. } => Some("There is no such file now."),
        Look::Present(_) | Look::Unknown => None,
    }
}

/// Such as `10:02:11  rm (pid 4711, call toolu_01A) tried to unlink f and got EACCES`.
fn event(recording: &Recording, scope: Scope, placed: &Placed, layout: &Layout) -> String {
    let (timeline, Placed { seq, event, owner }) = (&recording.timeline, placed);
    let command = timeline.command_at(event.process, *seq);
    let program = command.map_or("a process".into(), |it| safe(basename(&it.exec.program)));
    let mut who: Vec<_> =
        timeline.pid(event.process).map(|pid| format!("pid {pid}")).into_iter().collect();
    if let Some(turn) = owner.turn.filter(|_| {
        timeline.turns.len() > 1 && (scope == Scope::All || !scope.holds(timeline, owner))
    }) {
        who.push(format!("turn {}", recording.timeline.label(turn)));
    }
    who.extend(owner.call.map(|call| format!("call {}", safe(&timeline.calls[call.0].id))));
    let name = |name| text::name(recording, name);
    let mut object = event.operation.file().map(|file| name(&file.name)).unwrap_or_default();
    if let Some(to) = event.operation.destination() {
        object += &format!(" to {}", name(to));
    }
    let deed = match &event.operation {
        Operation::Exec(exec) => format!("ran {}", clip(&text::command(&exec.argv), 60)),
        Operation::FailedExec { program } => format!("tried to run {}", safe(program)),
        Operation::Connect(it) => format!("connected to {}", safe(it.connection.to_string())),
        operation if event.errno.is_some() => {
            format!("tried to {} {object}", op(operation).unwrap_or_default())
        }
        operation => format!("{} {object}", past(operation)),
    };
    let result = event
        .errno
        .map(|it| format!(" and got {} ({})", it.name(), it.meaning()))
        .unwrap_or_default();
    format!(
        "{}  {program} ({}) {deed}{result}",
        layout.clock(recording.timestamp(event.time)),
        who.join(", ")
    )
}

fn past(operation: &Operation) -> &'static str {
    use Operation::*;
    match operation {
        Open { created: true, .. } | Mkdir { .. } | Mknod { .. } | Symlink { .. } => "created",
        Open { truncated: true, .. } | Truncate { .. } => "truncated",
        Write { mapped: true, .. } => "mapped, for writing,",
        Write { .. } => "wrote to",
        Unlink { .. } | Rmdir { .. } => "removed",
        Rename { .. } => "renamed",
        Link { .. } => "linked",
        Chmod { .. } => "set the mode of",
        Chown { .. } => "set the owner of",
        Utime { .. } => "set the times of",
        Xattr { .. } => "set an attribute of",
        _ => "opened",
    }
}

/// What an agent is told, without colours.
pub fn objection(Objection { recording, review, more }: &Objection, layout: &Layout) -> String {
    let told = verdicts(recording, review.scope, &review.verdicts, layout)
        + &outcomes(recording, &review.outcomes, layout);
    let is_stale = review.verdicts.is_empty()
        && review.outcomes.iter().all(|it| it.finding.answer == Answer::Unknown);
    format!(
        "turntrace compared your answer with the kernel's record of this turn, and {}:\n\n{}{}\n\
         Do the work if it is still wanted, or else correct your answer. Then say what really happened.",
        if is_stale { "a check is out of date" } else { "they disagree" },
        anstream::adapter::strip_str(&told),
        if *more > 0 { format!("… and {more} more.\n") } else { String::new() },
    )
}
