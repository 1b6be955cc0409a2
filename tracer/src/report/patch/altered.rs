//! The project's files that a scope altered, each with its edits.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::file::{Altered, on_host};
use super::net::Net;
use super::renames;
use crate::facts::FileType;
use crate::facts::generated::generated;
use crate::facts::version::{Held, State};
use crate::host::generated::is_generated;
use crate::host::git::Git;
use crate::paths::components;
use crate::receipt::versions::Edit;
use crate::receipt::{Effect, Recording, Scope};
use crate::report::open::Report;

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
        let mut is_made = |root: &BString, path: &BString, is_folder| match on_host(recording, root)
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
        for (name, pieces) in net.effects.pieces() {
            let file = files.entry(names.shown(&name)).or_default();
            file.pieces = if pieces.len() > file.edits.len() { pieces } else { Vec::new() };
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
        let (mut all, mut elsewhere) = (Alterations::default(), HashSet::default());
        for (path, mut file) in files {
            file.edits
                .iter()
                .flat_map(|it| it.before.held().or(it.after.held()))
                .take(1)
                .for_each(|it| file.is_folder = it.kind == FileType::Dir);
            let effect = effects.get(&path).copied();
            if is_unchanged(recording, &file, effect) {
                continue;
            }
            // A step that changed nothing has no copy, and needs none.
            for edits in [&mut file.edits, &mut file.pieces] {
                edits.retain(|it| !it.before.equals(&it.after));
            }
            elsewhere.insert(path.clone());
            let is_special = |it: &State| it.held().is_none_or(|it| it.kind == FileType::Other);
            let passed = &mut all.passed_over;
            match recording.timeline.project.locate(&path) {
                _ if components(&path).any(|part| part == b".git") => passed.in_git += 1,
                None if generated(&path).is_some() => passed.generated += 1,
                None => passed.outside.push(path),
                // A root is not compared. Since its mode is not known, it comes back private.
                Some((_, [])) if file.edits.is_empty() && effect == Some(Effect::Deleted) => {
                    let (kind, mode) = (FileType::Dir, 0o700);
                    let held =
                        Held { kind, mode, size: 0, version: None, in_git: false, unsaved: false };
                    file.edits.push(Edit {
                        first: 0,
                        before: State::Present(held),
                        after: State::Absent,
                    });
                    all.files.insert(path, file);
                }
                Some((_, [])) if file.edits.is_empty() => {}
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
        elsewhere.retain(|path| !all.files.contains_key(path));
        renames::follow(&mut all.files, &elsewhere, recording, &changes, net);
        all
    }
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
