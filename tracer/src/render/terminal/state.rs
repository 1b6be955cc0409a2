//! `state` and `where --env`: what each call's shell had, in plain sentences.

use bstr::{BStr, BString};

use super::{BOLD, DIM, Line, PLAIN, YELLOW};
use crate::receipt::Recording;
use crate::receipt::names::from_home;
use crate::receipt::shells::Shell;
use crate::render::json::state::{Presence, State, Variable, VariableInCall};
use crate::report::text::{count, safe};

const MISSING: &str = "Some events are missing, so a command or a `cd` may be too.";

/// `listed` are the shells of `state`'s calls, among `all`.
pub fn state(recording: &Recording, state: &State, listed: &[&Shell], all: &[Shell]) -> String {
    let (timeline, mut out) = (&recording.timeline, String::new());
    let folder = |path: &BString| safe(from_home(&recording.header, path));
    let mut turn = None;
    for (row, shell) in state.calls.iter().zip(listed).filter(|(_, it)| it.exec.is_some()) {
        let (call, id) = (&timeline.calls[shell.call.0], safe(&row.id));
        if turn.replace(call.turn) != Some(call.turn) {
            Line::default()
                .add(BOLD, format!("turn {}", recording.timeline.label(call.turn)))
                .end(&mut out);
        }
        let mut place =
            shell.cwd.as_ref().map(|it| format!("in {}", folder(it))).unwrap_or_default();
        if let Some(end) = shell.cwd_at_end.as_ref().filter(|_| shell.cwd_at_end != shell.cwd) {
            place += &format!(", ended in {}", folder(end));
        }
        let known = |it: &Option<String>| safe(it.as_deref().unwrap_or_default());
        let who =
            format!("pid {}  {}@{}", row.pid.unwrap_or(0), known(&row.user), known(&row.host));
        Line::at(2).add(BOLD, format!("call {id}")).note(DIM, who).note(PLAIN, place).end(&mut out);

        let mut say = |style, text: String| Line::at(4).add(style, text).end(&mut out);
        if let Some(before) = shell.previous.map(|it| &all[it.0]) {
            let earlier = safe(&timeline.calls[before.call.0].id);
            if let (Some(start), Some(end)) = (&shell.cwd, &before.cwd_at_end)
                && start != end
            {
                let (start, end) = (folder(start), folder(end));
                say(
                    YELLOW,
                    format!(
                        "call {id} started in {start}, not in {end} where call {earlier} ended"
                    ),
                );
            }
            let has = |name: &BStr| shell.started_with.contains(name) || shell.set.contains(name);
            let gone = before.exported.union(&before.unseen).copied().filter(|name| !has(name));
            if let Some((names, many)) = list(gone) {
                let (was, is) = if many { ("were", "are") } else { ("was", "is") };
                say(
                    YELLOW,
                    format!("{names} {was} set in call {earlier} and {is} gone in call {id}"),
                );
            }
        }
        if let Some((names, _)) = list(shell.exported.iter().copied()) {
            say(PLAIN, format!("set {names}"));
        }
        if let Some((names, _)) = list(shell.set.difference(&shell.exported).copied()) {
            say(DIM, format!("its programs set {names} for their own children"));
        }
        if let Some((names, _)) = list(shell.unseen.iter().copied()) {
            say(
                PLAIN,
                format!(
                    "the export of {names} reached no program: it shows only in the command's text"
                ),
            );
        }
    }
    let inside = listed.iter().filter(|it| it.exec.is_none()).count();
    if listed.is_empty() {
        out += "There are no calls here.\n";
    } else if inside > 0 {
        let text = format!("{} started no program, and had no shell.", count(inside, "call"));
        Line::default().add(DIM, text).end(&mut out);
    }
    if !state.complete {
        Line::default().add(YELLOW, MISSING).end(&mut out);
    }
    out
}

/// The names in a few words, and whether there are several.
fn list<'a>(names: impl Iterator<Item = &'a BStr>) -> Option<(String, bool)> {
    const NAMED: usize = 6;
    let mut names: Vec<_> = names.map(safe).collect();
    if names.len() > NAMED {
        let more = format!("{} more", names.len() - NAMED + 1);
        names.splice(NAMED - 1.., [more]);
    }
    let last = names.pop()?;
    Some(match names.is_empty() {
        true => (last, false),
        false => (format!("{} and {last}", names.join(", ")), true),
    })
}

pub fn variable(it: &Variable) -> String {
    let (name, mut out) = (safe(&it.name), String::new());
    let calls = |run: &[VariableInCall]| match run {
        [only] => format!("call {}", safe(&only.id)),
        [first, .., last] => format!("calls {} to {}", safe(&first.id), safe(&last.id)),
        [] => String::new(),
    };
    let runs: Vec<_> = it.calls.chunk_by(|a, b| a.state == b.state).collect();
    let mut say = |style, text: String| Line::default().add(style, text).end(&mut out);
    for (index, run) in runs.iter().enumerate() {
        let gone = runs.get(index + 1).filter(|next| next[0].state == Presence::Absent);
        let fate = gone.map(|next| format!(" and is gone in {}", calls(&next[..1])));
        let (fate, during) = (fate.unwrap_or_default(), calls(run));
        match run[0].state {
            Presence::Inherited => {
                say(PLAIN, format!("{name} was there at the start of {during}{fate}."))
            }
            Presence::Set => say(PLAIN, format!("{name} was set in {during}{fate}.")),
            Presence::Unseen => {
                say(PLAIN, format!("{name} was exported in {during}{fate}."));
                say(
                    PLAIN,
                    "That export reached no program: it shows only in the command's text.".into(),
                );
            }
            Presence::Absent if runs.len() == 1 => say(PLAIN, format!("No call had {name}.")),
            Presence::Absent => {}
        }
    }
    let lost = |pair: &[VariableInCall]| {
        matches!(pair[0].state, Presence::Set | Presence::Unseen)
            && pair[1].state == Presence::Absent
    };
    if runs.is_empty() {
        say(PLAIN, "No call of this recording ran a program.".into());
    } else if it.calls.windows(2).any(lost) {
        say(DIM, "A variable ends with its shell. Set it in the call that needs it.".into());
    }
    if !it.complete {
        say(YELLOW, MISSING.into());
    }
    out
}
