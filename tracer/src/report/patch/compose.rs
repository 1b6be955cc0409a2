//! From a scope's edits to its patch.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use anyhow::Result;
use bstr::BString;
use foldhash::HashSet;

use super::altered::{Alterations, PassedOver};
use super::file::renamed_to;
use super::select::select;
use crate::contents::merge::{joined, replay};
use crate::contents::patch::FilePatch;
use crate::contents::restore::Reason;
use crate::paths::within;
use crate::receipt::Scope;
use crate::report::open::Report;

/// Why a file is missing from a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    Lacks(Reason),
    /// The scope's edits touch those that someone else made in between.
    Tangled,
}

#[derive(Default)]
pub struct Patch {
    pub files: Vec<FilePatch>,
    /// By the whole path, as the recorded command saw it.
    pub gaps: BTreeMap<BString, Gap>,
    pub passed_over: PassedOver,
    /// The other work trees from whose roots some of the paths are.
    pub work_trees: BTreeSet<BString>,
    /// The paths that were asked for, and that the scope did not change.
    pub unused: Vec<BString>,
    /// Events were lost, so it may have changed more.
    pub is_partial: bool,
}

impl Report {
    /// Of the files at or below `paths`, or of all.
    pub fn patch(&self, scope: Scope, paths: &[OsString]) -> Result<Patch> {
        let (recording, mut all) = (&self.recording, Alterations::of(self, scope)?);
        let unused = select(&mut all, recording, paths)?;
        let is_partial = !scope.missing(&recording.timeline).is_complete();
        let mut patch = Patch { unused, is_partial, ..Patch::default() };
        compose(self, &all, &|_| true, &mut |path, outcome| match outcome {
            Ok(file) => patch.files.push(file),
            Err(gap) => _ = patch.gaps.insert(path.clone(), gap),
        })?;
        patch.passed_over = all.passed_over;

        let project = &recording.timeline.project;
        let root_of = |path: &BString| project.locate(path).map_or(&project.roots[0], |it| it.0);
        let is_one_tree =
            patch.files.windows(2).all(|it| root_of(&it[0].path) == root_of(&it[1].path));
        for path in patch.files.iter_mut().flat_map(|it| [&mut it.from, &mut it.path]) {
            let first = &project.roots[0];
            let root =
                if !is_one_tree && within(path, first).is_some() { first } else { root_of(path) };
            patch.work_trees.extend((root != first).then(|| root.clone()));
            *path = within(path, root).unwrap_or(path).into();
        }
        Ok(patch)
    }
}

/// Gives each file's patch, with whole paths, and in their order.
pub(super) fn compose(
    report: &Report,
    all: &Alterations,
    is_wanted: &dyn Fn(&BString) -> bool,
    take: &mut dyn FnMut(&BString, Result<FilePatch, Gap>),
) -> Result<()> {
    let is_whole = |path: &BString| all.files[path].lack(&report.recording).is_none();
    let project = &report.recording.timeline.project;
    let root = |path: &BString| project.locate(path).map(|it| it.0);
    let renames = all.files.keys().filter_map(|from| Some((renamed_to(&all.files, from)?, from)));
    let (origins, mut unfollowed): (BTreeMap<_, _>, BTreeMap<_, _>) =
        renames.partition(|(to, from)| is_whole(from) && root(to) == root(from));
    unfollowed.retain(|_, from| all.files[*from].after_others().is_some());
    let left: HashSet<_> = origins.values().copied().collect();
    for (path, file) in all.files.iter().filter(|it| !left.contains(it.0) && is_wanted(it.0)) {
        let from = origins.get(path).copied().unwrap_or(path);
        let mut steps = match file.steps(report)? {
            Ok(steps) => steps,
            Err(reason) => {
                take(path, Err(Gap::Lacks(reason)));
                continue;
            }
        };
        if from != path
            && let Ok(earlier) = all.files[from].steps(report)?
        {
            steps = joined(&earlier, &steps);
        }
        let has_others_lines = file.others_from.is_some() || unfollowed.contains_key(path);
        let before = steps[0].before.clone();
        let after = steps.iter().try_fold(before.clone(), |own, step| replay(&own, step));
        let after = after.filter(|after| !has_others_lines || after.bytes().is_none());
        let patch =
            after.map(|after| FilePatch { from: from.clone(), path: path.clone(), before, after });
        if !patch.as_ref().is_some_and(FilePatch::is_empty) {
            take(path, patch.ok_or(Gap::Tangled));
        }
    }
    Ok(())
}
