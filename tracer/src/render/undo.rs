//! An undo's plan and outcome, for a person and as JSON.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use bstr::BString;
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use super::diff;
use super::json::Path;
use crate::contents::patch::{Entry, FilePatch, Stat};
use crate::contents::restore::{Reason, Restore};
use crate::facts::Header;
use crate::paths::{split, within};
use crate::receipt::names::from_home;
use crate::report::text::{count, safe};
use crate::report::undo::Undo;

const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();

/// How many steps are listed, unless all are asked for.
const LISTED: usize = 40;
/// How many names a note gives.
const NAMED: usize = 3;

#[derive(Serialize, JsonSchema)]
pub struct Document {
    pub schema: &'static str,
    /// The recording that takes this undo back. Null only if nothing changed.
    pub recording: Option<String>,
    /// What was planned. With a conflict and no recording, none of it was done.
    pub steps: Vec<Step>,
    pub conflicts: Vec<Conflict>,
    /// What is not taken back, in words.
    pub notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Step {
    pub action: Action,
    /// On this machine.
    #[serde(flatten)]
    pub path: Path,
    /// `file`, `dir` or `symlink`: what it will be, or what is removed.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// It keeps what others have changed.
    pub merged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Restore,
    Revert,
    Chmod,
    Remove,
}

#[derive(Serialize, JsonSchema)]
pub struct Conflict {
    /// Null where a call is still running.
    #[serde(flatten)]
    pub path: Path,
    /// `no_copy`, `not_known`, `edited`, `deleted`, `in_the_way`, `moved_in`, `out_of_reach`, `refused` or `running`.
    pub reason: &'static str,
    pub note: String,
}

fn action(it: &Restore) -> Action {
    match (&it.now, &it.wanted) {
        (Entry::Absent, _) => Action::Restore,
        (_, Entry::Absent) => Action::Remove,
        (now, wanted) if now.is_same_type(wanted) && now.bytes() == wanted.bytes() => Action::Chmod,
        _ => Action::Revert,
    }
}

fn subject(it: &Restore) -> &Entry {
    if it.wanted.is_absent() { &it.now } else { &it.wanted }
}

fn short(undo: &Undo, path: &[u8]) -> String {
    safe(within(path, &undo.root).filter(|it| !it.is_empty() && undo.root != "/").unwrap_or(path))
}

fn explain(undo: &Undo, reason: &Reason) -> (&'static str, String) {
    let (code, words) = match reason {
        Reason::NoCopy | Reason::TooLarge => return ("no_copy", diff::lack(reason)),
        Reason::NotKnown => return ("not_known", diff::lack(reason)),
        Reason::Refused(why) => return ("refused", format!("it cannot be changed: {why}")),
        Reason::NoFolder(folder) => {
            return ("in_the_way", format!("{} is no longer a folder", short(undo, folder)));
        }
        Reason::Edited => ("edited", "it was edited since, and the two changes conflict"),
        Reason::ChangedMeanwhile => ("edited", "it changed while undo was at work"),
        Reason::Deleted => ("deleted", "it was deleted or moved since"),
        Reason::Taken => ("in_the_way", "something else has that name now"),
        Reason::NotEmpty => ("in_the_way", "it is a folder that holds other files"),
        Reason::MovedIn => ("moved_in", "it was moved in from elsewhere, and may be the only copy"),
        Reason::OutOfReach => ("out_of_reach", "it is on no volume that this machine shows"),
        Reason::ProjectGone => {
            ("out_of_reach", "the project's folder is gone, or cannot be reached")
        }
    };
    (code, words.into())
}

fn running(undo: &Undo) -> Option<String> {
    Some(match undo.running.as_ref()? {
        Some(call) => format!("call {} of the recording is still running", safe(call)),
        None => "the recorded command is still running".into(),
    })
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let more = (names.len() > NAMED).then(|| "…".into());
    names.take(NAMED).chain(more).collect::<Vec<_>>().join(", ")
}

fn notes(undo: &Undo, header: &Header) -> Vec<String> {
    let (mut notes, outside, kept) = (Vec::new(), &undo.passed_over.outside, &undo.plan.kept);
    if !undo.commits.is_empty() {
        let commits =
            undo.commits.iter().map(|it| format!("{:.7} {}", safe(&it.id), safe(&it.subject)));
        notes.push(format!(
            "cannot take back {}: {}",
            count(undo.commits.len(), "commit"),
            some_of(commits)
        ));
    }
    if !outside.is_empty() {
        let (changes, paths) =
            (count(outside.len(), "change"), outside.iter().map(|it| safe(from_home(header, it))));
        notes.push(format!("cannot take back {changes} outside the project: {}", some_of(paths)));
    }
    if !kept.is_empty() {
        let (folders, paths) =
            (count(kept.len(), "new folder"), kept.iter().map(|it| short(undo, it)));
        notes.push(format!("keeps {folders} with other files inside: {}", some_of(paths)));
    }
    notes.extend(
        undo.gone.iter().map(|it| format!("passed over the work tree {}, which is gone", safe(it))),
    );
    notes.extend(diff::passed_over(&undo.passed_over, 0));
    if undo.passed_over.in_git > 0 {
        notes.push("git's commits, branches and index stay as they are".into());
    }
    notes.extend(undo.is_partial.then(|| diff::PARTIAL.into()));
    let lacks_copies =
        !header.contents && undo.plan.conflicts.values().any(|it| *it == Reason::NoCopy);
    notes.extend(lacks_copies.then(|| diff::RECORD_CONTENTS.into()));
    notes
}

/// `header` is that of the recording which is undone.
pub fn json(undo: &Undo, header: &Header) -> Document {
    let step = |(path, it): (&BString, &Restore)| Step {
        action: action(it),
        path: Path::new(path.clone()),
        kind: match subject(it) {
            Entry::Folder { .. } => "dir",
            Entry::Link { .. } => "symlink",
            _ => "file",
        },
        merged: it.is_merged,
    };
    let conflict = |(path, reason): (&BString, &Reason)| {
        let (reason, note) = explain(undo, reason);
        Conflict { path: Path::new(path.clone()), reason, note }
    };
    let running =
        running(undo).map(|note| Conflict { path: Path::default(), reason: "running", note });
    Document {
        schema: "turntrace.undo/1",
        recording: undo.recording.clone(),
        steps: undo.plan.restores.iter().map(step).collect(),
        conflicts: undo.plan.conflicts.iter().map(conflict).chain(running).collect(),
        notes: notes(undo, header),
    }
}

/// `scope` names what is undone, such as `turn 2 of `.
pub fn plan(undo: &Undo, header: &Header, scope: &str, all: bool) -> String {
    let bold = Style::new().bold();
    let (id, root) = (safe(&header.id), safe(from_home(header, &undo.root)));
    let mut out = format!("{bold}Undo {scope}recording {id}{bold:#}  {DIM}in {root}{DIM:#}\n");
    let mut rows = rows(undo, all);
    if !all && rows.len() > LISTED {
        let more = count(rows.len() - LISTED, "more step");
        rows.splice(LISTED.., [format!("  {DIM}… {more} (--dry-run){DIM:#}\n")]);
    }
    out.extend(rows);
    for (path, reason) in &undo.plan.conflicts {
        out += &format!(
            "  {RED}conflict{RED:#}  {}: {}\n",
            short(undo, path),
            explain(undo, reason).1
        );
    }
    out.extend(notes(undo, header).iter().map(|note| format!("  {DIM}note{DIM:#}      {note}\n")));
    out
}

/// Unless `all` are wanted, a folder goes without saying, and files that only move together are one row.
fn rows(undo: &Undo, all: bool) -> Vec<String> {
    let restores = &undo.plan.restores;
    let moved: HashSet<_> = restores.values().filter_map(|it| it.from.as_ref()).collect();
    let folders: HashSet<_> = restores.keys().filter_map(|it| Some(split(it)?.0)).collect();
    let is_implied = |path: &BString, it: &Restore| {
        !all && folders.contains(&path[..])
            && matches!(action(it), Action::Restore | Action::Remove)
    };
    let (mut rows, mut together) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (path, it) in restores.iter().filter(|it| !moved.contains(it.0) && !is_implied(it.0, it.1))
    {
        let is_plain = |from: &&BString| {
            !all && !it.is_merged && restores.get(*from).is_some_and(|there| there.now == it.wanted)
        };
        match it.from.as_ref().filter(is_plain).map(|from| diff::common_end(from, path)) {
            Some([from, to, _]) => together.entry((from, to)).or_default().push((path, it)),
            None => rows.push(step(undo, path, it)),
        }
    }
    rows.extend(together.into_iter().map(|((from, to), files)| match files[..] {
        [(path, it)] => step(undo, path, it),
        _ => {
            let (from, to, files) =
                (short(undo, from), short(undo, to), count(files.len(), "file"));
            let style = AnsiColor::Green.on_default();
            format!("  {style}move{style:#}      {from}/ → {to}/  {DIM}{files}{DIM:#}\n")
        }
    }));
    rows
}

fn step(undo: &Undo, path: &BString, it: &Restore) -> String {
    let mut name = short(undo, path) + if subject(it).is_folder() { "/" } else { "" };
    let (colour, mut verb) = match action(it) {
        Action::Restore => (AnsiColor::Green, "restore"),
        Action::Revert => (AnsiColor::Cyan, "revert"),
        Action::Chmod => (AnsiColor::Cyan, "chmod"),
        Action::Remove => (AnsiColor::Red, "remove"),
    };
    let moved = it.from.as_ref().and_then(|from| Some((from, undo.plan.restores.get(from)?)));
    if let Some((from, _)) = moved {
        (verb, name) = ("move", format!("{} → {name}", short(undo, from)));
    }
    let (now, mut remarks) = (moved.map_or(&it.now, |it| &it.1.now), Vec::new());
    if now.is_same_type(&it.wanted) {
        let (before, after) = (now.clone(), it.wanted.clone());
        match (FilePatch { from: path.clone(), path: path.clone(), before, after }).stat() {
            Stat::Lines { added: 0, removed: 0 } | Stat::Binary { .. } => {}
            Stat::Lines { added, removed } => remarks.push(format!("+{added} -{removed}")),
        }
        let modes = now.mode().zip(it.wanted.mode()).filter(|it| it.0 != it.1);
        remarks.extend(modes.map(|(now, wanted)| format!("mode {now:o} → {wanted:o}")));
    }
    remarks.extend(it.is_merged.then(|| "keeps other edits".into()));
    let (style, remarks) = (colour.on_default(), remarks.join(", "));
    let remarks = if remarks.is_empty() { remarks } else { format!("  {DIM}{remarks}{DIM:#}") };
    format!("  {style}{verb:8}{style:#}  {name}{remarks}\n")
}

/// The last words. `back` is the command that takes the undo back, if it changed anything.
pub fn outcome(undo: &Undo, back: Option<&str>) -> String {
    let (steps, mut conflicts) = (undo.plan.restores.len(), undo.plan.conflicts.iter());
    let back = back.map(|command| format!("To take this back: {command}\n"));
    match (back, conflicts.next()) {
        (Some(back), Some((path, reason))) => {
            let (path, why) = (short(undo, path), explain(undo, reason).1);
            format!(
                "{RED}Stopped at {path}{RED:#}: {why}.\nEvery file is whole. To finish, run this again.\n{back}"
            )
        }
        (Some(back), None) => format!("Changed {}. {back}", count(steps, "path")),
        _ if let Some(why) = running(undo) => format!("Nothing was changed: {why}.\n"),
        (None, Some(_)) if steps > 0 => {
            "Nothing was changed. To undo the rest, give their paths.\n".into()
        }
        (None, None) if steps == 0 => "There is nothing to undo.\n".into(),
        _ => "Nothing was changed.\n".into(),
    }
}
