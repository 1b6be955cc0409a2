//! The project's files that a scope altered, each with its edits.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::{BStr, BString};
use foldhash::{HashMap, HashSet};

use super::net::Net;
use crate::contents::merge::Step;
use crate::contents::patch::Entry;
use crate::contents::restore::Reason;
use crate::facts::command::basename;
use crate::facts::generated::generated;
use crate::facts::version::{LARGEST_VERSION, State};
use crate::facts::{FileType, Name, View};
use crate::host::generated::is_generated;
use crate::host::git::Git;
use crate::paths::{components, upwards};
use crate::receipt::versions::Edit;
use crate::receipt::{Change, Effect, Recording, Scope};
use crate::report::open::Report;

#[derive(Default)]
pub struct Altered {
    /// Empty if it was not compared.
    pub edits: Vec<Edit>,
    /// The name that the file which was here at the start has at the end.
    pub moved_to: Option<BString>,
    /// It came from outside the project, or from what is passed over.
    pub is_moved_in: bool,
    /// A rename brought the edits of others here, by a way that is not followed.
    pub has_others_lines: bool,
    is_folder: bool,
}

/// Changes that are neither in a patch nor taken back.
#[derive(Default)]
pub struct PassedOver {
    pub in_git: usize,
    pub generated: usize,
    /// Sockets, FIFOs and devices.
    pub special: usize,
    pub outside: Vec<BString>,
}

/// Paths are as the recorded command saw them.
#[derive(Default)]
pub struct Alterations {
    pub files: BTreeMap<BString, Altered>,
    pub passed_over: PassedOver,
}

impl Altered {
    pub fn is_new(&self) -> bool {
        self.edits.first().is_some_and(|edit| edit.before == State::Absent)
    }

    pub fn is_gone(&self) -> bool {
        self.edits.last().is_some_and(|edit| edit.after == State::Absent)
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.edits.iter().flat_map(|edit| [&edit.before, &edit.after])
    }

    /// Why the recording cannot give all of its steps.
    pub fn lack(&self, recording: &Recording) -> Option<Reason> {
        let lack = |state: &State| match state {
            State::Absent => None,
            State::Present(held) if held.kind == FileType::Dir => None,
            State::Present(held) if held.size > LARGEST_VERSION => Some(Reason::TooLarge),
            State::Unknown if recording.versions.has_copies() => Some(Reason::NotKnown),
            _ => {
                let copy = state.held().and_then(|held| recording.versions.copy(held.version?));
                copy.is_none().then_some(Reason::NoCopy)
            }
        };
        if self.edits.is_empty() { Some(Reason::NoCopy) } else { self.states().find_map(lack) }
    }

    /// The outer error says that the recording is damaged.
    pub fn steps(&self, report: &Report) -> Result<Result<Vec<Step>, Reason>> {
        if let Some(reason) = self.lack(&report.recording) {
            return Ok(Err(reason));
        }
        let entry = |state: &State| -> Result<Entry> {
            let Some(held) = state.held() else { return Ok(Entry::Absent) };
            let mode = u32::from(held.mode) & 0o7777;
            let copy = held.version.and_then(|it| report.recording.versions.copy(it));
            Ok(match (held.kind, copy.map(|it| report.journal.copy(it)).transpose()?) {
                (FileType::Dir, _) | (_, None) => Entry::Folder { mode },
                (FileType::Symlink, Some(target)) => Entry::Link { target: target.into() },
                (_, Some(bytes)) => Entry::File { mode, bytes: bytes.into() },
            })
        };
        let step = |it: &Edit| Ok(Step { before: entry(&it.before)?, after: entry(&it.after)? });
        self.edits.iter().map(step).collect::<Result<_>>().map(Ok)
    }
}

impl Alterations {
    pub fn of(report: &Report, scope: Scope) -> Result<Alterations> {
        let (recording, timeline) = (&report.recording, &report.recording.timeline);
        let (mut own, mut shared) = (Net::new(recording), Net::new(recording));
        report.file_events(scope.span(timeline), |placed| {
            if scope.holds(timeline, &placed.owner) {
                own.push(recording, &placed);
            } else if scope.may_hold(timeline, &placed.owner) {
                shared.push(recording, &placed);
            }
        })?;
        let mut git = Git::default();
        let mut is_made =
            |root: &BString, path: &BString, is_folder| match on_host(recording, root)
                .zip(on_host(recording, path))
            {
                Some((root, path)) => is_generated(&mut git, &root, &path, is_folder),
                None => generated(path).is_some(),
            };
        let mut all = Alterations::new(recording, &own, &mut is_made);
        // What one of several calls did may or may not be the scope's.
        for (path, file) in Alterations::new(recording, &shared, &mut is_made).files {
            let (before, after) = (State::Unknown, State::Unknown);
            let edits = vec![Edit { first: 0, before, after }];
            all.files
                .insert(path, Altered { edits, is_folder: file.is_folder, ..Altered::default() });
        }
        Ok(all)
    }

    /// `is_made` says whether a path in a work tree is a cache or build output.
    pub(super) fn new(
        recording: &Recording,
        net: &Net,
        is_made: &mut dyn FnMut(&BString, &BString, bool) -> bool,
    ) -> Alterations {
        let (names, mut changes) = (&recording.names, net.effects.changes());
        changes.retain(|it| names.is_own(&it.name));
        let mut files = BTreeMap::<BString, Altered>::new();
        for (name, edits) in net.effects.edits() {
            files.entry(names.shown(&name)).or_default().edits = edits;
        }
        let mut effects = HashMap::default();
        for change in &changes {
            let from = change.from.iter().map(|from| (from, Effect::Deleted));
            for (name, effect) in from.chain([(&change.name, change.effect)]) {
                let path = names.shown(name);
                files.entry(path.clone()).or_default().is_folder = change.kind == FileType::Dir;
                effects
                    .entry(path)
                    .and_modify(|it: &mut Effect| *it = effect.min(*it))
                    .or_insert(effect);
            }
        }
        let mut all = Alterations::default();
        for (path, mut file) in files {
            file.edits
                .iter()
                .flat_map(|it| it.before.held().or(it.after.held()))
                .take(1)
                .for_each(|it| file.is_folder = it.kind == FileType::Dir);
            if is_unchanged(recording, &file, effects.get(&path).copied()) {
                continue;
            }
            let is_special = |it: &State| it.held().is_none_or(|it| it.kind == FileType::Other);
            let passed = &mut all.passed_over;
            match recording.timeline.project.locate(&path) {
                _ if components(&path).any(|part| part == b".git") => passed.in_git += 1,
                None if generated(&path).is_some() => passed.generated += 1,
                None => passed.outside.push(path),
                Some((root, _))
                    if file.lack(recording).is_some() && is_made(root, &path, file.is_folder) =>
                {
                    passed.generated += 1;
                }
                _ if file.states().any(|it| it.held().is_some())
                    && file.states().all(|it| *it != State::Unknown && is_special(it)) =>
                {
                    passed.special += 1;
                }
                _ => _ = all.files.insert(path, file),
            }
        }
        all.follow_renames(recording, &changes, net);
        all
    }

    fn follow_renames(&mut self, recording: &Recording, changes: &[Change], net: &Net) {
        let shown = |name: &Name| recording.names.shown(name);
        let renames =
            changes.iter().filter_map(|it| Some((shown(it.from.as_ref()?), shown(&it.name))));
        let renames: HashMap<_, _> = renames.collect();
        let mut moved_in: HashSet<_> = renames
            .iter()
            .filter(|it| !self.files.contains_key(it.0))
            .map(|it| it.1.clone())
            .collect();
        // From another filesystem, `mv` copies and deletes.
        let is_fetched = |it: &&Change| {
            let command = || recording.timeline.command_at(it.cause.process, it.cause.seq);
            it.effect == Effect::Deleted
                && !recording.timeline.project.holds(&shown(&it.name))
                && command()
                    .is_some_and(|it| it.exec.argv.first().is_some_and(|it| basename(it) == b"mv"))
        };
        let movers: HashSet<_> =
            changes.iter().filter(is_fetched).map(|it| it.cause.process).collect();
        let copies =
            changes.iter().filter(|it| it.from.is_none() && movers.contains(&it.cause.process));
        moved_in.extend(copies.filter(|it| it.effect != Effect::Deleted).map(|it| shown(&it.name)));

        for (path, file) in &mut self.files {
            let above = || upwards(path).map(BStr::new);
            file.is_moved_in = !file.is_gone() && above().any(|it| moved_in.contains(it));
            let moved = |it: &BStr| Some([renames.get(it)?, &path[it.len()..]].concat().into());
            file.moved_to = above().find_map(moved).filter(|_| !file.is_new());
        }
        let mut reached = Vec::new();
        for (path, file) in self.files.iter().filter(|it| it.1.edits.len() > 1) {
            let names = net.travels(path, file.edits[1].first);
            if !self.renamed_to(path).is_some_and(|to| names == std::slice::from_ref(to)) {
                reached.extend(names);
            }
        }
        for path in reached {
            self.files.get_mut(&path).into_iter().for_each(|it| it.has_others_lines = true);
        }
    }

    /// The new name of a file that left this one free, and took one that was free.
    pub fn renamed_to(&self, path: &BString) -> Option<&BString> {
        let old = self.files.get(path).filter(|it| it.is_gone() && !it.is_folder)?;
        let new = self.files.get(old.moved_to.as_ref()?)?;
        old.moved_to.as_ref().filter(|_| new.is_new() && !new.is_gone() && !new.is_folder)
    }
}

/// Where this machine has one of the recorded command's paths.
pub fn on_host(recording: &Recording, path: &[u8]) -> Option<BString> {
    let names = &recording.names;
    if names.is_container() { names.host_path(&names.at(path, View::Own)?) } else { Some(path.into()) }
}

fn is_unchanged(recording: &Recording, file: &Altered, effect: Option<Effect>) -> bool {
    let has_its_mode =
        |it: &Edit| it.before.held().zip(it.after.held()).is_some_and(|(a, b)| a.mode == b.mode);
    match effect {
        _ if !file.edits.is_empty() && file.edits.iter().all(|it| it.before.equals(&it.after)) => {
            true
        }
        Some(Effect::Transient) => file.lack(recording).is_some(),
        Some(Effect::Metadata) if file.edits.is_empty() => file.is_folder,
        Some(Effect::Metadata) => file
            .edits
            .iter()
            .all(|it| has_its_mode(it) && it.before.has_bytes_of(&it.after) != Some(false)),
        _ => false,
    }
}
