//! From a scope's edits to a plan for this machine's disk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use anyhow::Result;
use bstr::BString;

use super::backup;
use crate::contents::merge::Step;
use crate::contents::restore::{self, History, Plan, Reason};
use crate::error::hinted;
use crate::facts::disk::{Disk, Look};
use crate::facts::{Commit, Fact, Status};
use crate::host::disk::Local;
use crate::journal::store::Store;
use crate::paths::{split, within};
use crate::receipt::{Recording, Scope};
use crate::report::open::Report;
use crate::report::patch::PassedOver;
use crate::report::patch::altered::Alterations;
use crate::report::patch::file::{Altered, on_host, renamed_to};
use crate::report::patch::select::select;
use crate::report::suggest::suggestions;

/// How many bytes are read of the versions between a scope's own steps.
const MOST_IN_BETWEEN: u64 = 128 << 20;

/// The plan's paths are this machine's.
#[derive(Default)]
pub struct Undo {
    pub plan: Plan,
    /// Where this machine has the project.
    pub root: BString,
    /// The recording is live, and this call of it has not ended. `None` within stands for its command.
    pub running: Option<Option<String>>,
    pub passed_over: PassedOver,
    pub commits: Vec<Commit>,
    /// Work trees that the scope changed, and that have been removed since.
    pub gone: BTreeSet<BString>,
    /// Events were lost, so the scope may have changed more.
    pub is_partial: bool,
    /// The ID of the recording that holds what it overwrote.
    pub recording: Option<String>,
    /// It ended at a conflict after it had begun to write.
    pub is_cut_short: bool,
    /// Every path that it looked at, with the root around it.
    roots: BTreeMap<BString, BString>,
}

impl Undo {
    /// Plans for the files at or below `paths`, or for all.
    pub fn new(report: &Report, scope: Scope, paths: &[OsString]) -> Result<Undo> {
        let recording = &report.recording;
        let (header, project) = (&recording.header, &recording.timeline.project);
        if Local::new(header).look(b"/") == Look::Unknown {
            return Err(hinted(
                format!("recording {} was made on another machine, {}", header.id, header.host),
                "In a copy of the project, `turntrace diff | git apply -R` takes its changes back.",
            ));
        }
        let root = on_host(recording, &header.project).unwrap_or(header.project.clone());
        let mut undo = Undo { root, running: running(recording), ..Undo::default() };
        if undo.running.is_some() {
            return Ok(undo);
        }
        let mut all = Alterations::of(report, scope)?;
        if let Some(path) = select(&mut all, recording, paths)?.first() {
            let mut hints = suggestions(Some(report), [path.as_slice()].into_iter());
            hints.push("`turntrace diff --stat`, with the same scope, lists the files.".into());
            return Err(hinted(
                format!("there is no change to take back at {path}"),
                hints.join(" "),
            ));
        }
        let (mut histories, mut unreachable) = (BTreeMap::new(), Vec::new());
        let mut room = MOST_IN_BETWEEN;
        for (path, file) in &all.files {
            let tree = project.locate(path).map_or(&header.project, |it| it.0);
            let Some((here, root)) = bounded(recording, path, tree) else {
                unreachable.push((path.clone(), Reason::OutOfReach));
                continue;
            };
            let was_there = || all.files.get(tree).is_some_and(|it| !it.is_new());
            if *tree != header.project && !restore::is_folder(&root) && !was_there() {
                undo.gone.insert(root);
                continue;
            }
            let steps = steps(report, file, &mut room)?;
            let moved_to = renamed_to(&all.files, path).and_then(|to| on_host(recording, to));
            histories.insert(here, History { root, steps, is_new: file.is_new(), moved_to });
        }
        undo.plan = Plan::new(&histories);
        for (path, reason) in std::mem::take(&mut undo.plan.conflicts) {
            let root = histories.get(&path).filter(|_| reason == Reason::ProjectGone);
            undo.plan.conflicts.insert(root.map_or(path, |it| it.root.clone()), reason);
        }
        undo.plan.conflicts.extend(unreachable);
        undo.roots = histories.into_iter().map(|(path, it)| (path, it.root)).collect();
        undo.is_partial = !scope.missing(&recording.timeline).is_complete();
        undo.commits =
            if all.passed_over.in_git > 0 { commits(report, scope)? } else { Vec::new() };
        undo.passed_over = all.passed_over;
        Ok(undo)
    }

    pub fn is_blocked(&self) -> bool {
        self.running.is_some() || !self.plan.conflicts.is_empty()
    }

    /// Removes what a run that was killed left behind.
    pub fn tidy(&self, store: &Store) {
        restore::sweep(self.roots.iter().filter(|(path, root)| path != root).map(|it| it.0));
        backup::sweep(store);
    }

    /// After an error nothing has changed.
    pub fn carry_out(&mut self, store: &Store, undone: &Recording) -> Result<()> {
        let roots = self.roots.values().collect();
        self.recording =
            Some(backup::store(store, &undone.header, &self.root, &roots, &self.plan)?);
        if let Err((path, reason)) = restore::apply(&self.plan) {
            self.plan.conflicts.insert(path, reason);
            self.is_cut_short = true;
        }
        Ok(())
    }
}

/// With the versions in between where they fit in `room`, since a part of the scope may be undone already.
fn steps(report: &Report, file: &Altered, room: &mut u64) -> Result<Result<Vec<Step>, Reason>> {
    if file.is_moved_in {
        return Ok(Err(Reason::MovedIn));
    }
    let pieces = Altered { edits: file.pieces.clone(), ..Altered::default() };
    match room.checked_sub(pieces.size()).filter(|_| pieces.lack(&report.recording).is_none()) {
        Some(rest) => {
            *room = rest;
            pieces.steps(report)
        }
        None => file.steps(report),
    }
}

fn running(recording: &Recording) -> Option<Option<String>> {
    let calls = &recording.timeline.calls;
    let open = calls.iter().find(|call| call.ended.is_none()).map(|call| call.id.clone());
    let is_at_work = open.is_some() || calls.is_empty();
    (recording.status == Status::Live && is_at_work).then_some(open)
}

/// Where this machine has `path`, and the topmost folder of `tree` that is on the same volume.
fn bounded(recording: &Recording, path: &BString, tree: &BString) -> Option<(BString, BString)> {
    if !recording.names.is_container() {
        return Some((path.clone(), tree.clone()));
    }
    let here = on_host(recording, path)?;
    let (mut inside, mut outside) = (&path[..], &here[..]);
    while let Some(((inner, _), (outer, _))) = split(inside).zip(split(outside))
        && within(inner, tree).is_some()
        && on_host(recording, inner).is_some_and(|it| it == outer)
    {
        (inside, outside) = (inner, outer);
    }
    let root = outside.into();
    Some((here, root))
}

fn commits(report: &Report, scope: Scope) -> Result<Vec<Commit>> {
    let (timeline, mut commits) = (&report.recording.timeline, Vec::new());
    report.journal.outline(|seq, fact| {
        if let Fact::Commit(commit) = fact
            && timeline
                .command_at(commit.process, seq)
                .is_some_and(|it| scope.holds(timeline, &it.owner))
        {
            commits.push(commit);
        }
        Ok(())
    })?;
    Ok(commits)
}
