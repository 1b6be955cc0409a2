//! The changes that `--ignore` and `--ignore-generated` make a gate pass over.

use super::glob::{Glob, reachable};
use crate::facts::FileType;
use crate::facts::disk::{Blind, Disk};
use crate::receipt::{Change, Effect, Recording};

#[derive(Clone, Default)]
pub struct Ignore {
    pub globs: Vec<Glob>,
    pub generated: bool,
}

impl Ignore {
    pub const NOTHING: &Ignore = &Ignore { globs: Vec::new(), generated: false };

    /// `path` is as the recorded command sees it.
    pub fn covers(
        &self,
        recording: &Recording,
        disk: &dyn Disk,
        path: &[u8],
        is_folder: bool,
    ) -> bool {
        self.globs.iter().any(|glob| glob.fit(path).is_some())
            || self.generated && is_generated(recording, disk, path, is_folder)
    }

    /// A rename needs both of its names covered.
    pub fn passes_over(&self, recording: &Recording, disk: &dyn Disk, change: &Change) -> bool {
        let is_folder = change.kind == FileType::Dir;
        let makes_way = |path: &[u8]| {
            is_folder
                && change.effect == Effect::Created
                && self.globs.iter().any(|it| it.starts_within(path))
        };
        let paths = change.from.iter().chain([&change.name]).map(|it| recording.names.shown(it));
        (self.generated || !self.globs.is_empty())
            && paths
                .into_iter()
                .all(|it| makes_way(&it) || self.covers(recording, disk, &it, is_folder))
    }

    pub fn note(count: usize) -> Option<String> {
        let changes = if count == 1 { "change was" } else { "changes were" };
        (count > 0).then(|| format!("{count} ignored {changes} passed over."))
    }
}

/// Whether a path of the recording is a cache, build output or git's own.
pub fn is_generated(recording: &Recording, disk: &dyn Disk, path: &[u8], is_folder: bool) -> bool {
    let root = recording.timeline.project.locate(path).map_or(&recording.header.project, |it| it.0);
    match reachable(recording, disk, root).zip(reachable(recording, disk, path)) {
        Some((root, path)) => disk.is_generated(&root, &path, is_folder),
        None => Blind.is_generated(root, path, is_folder),
    }
}
