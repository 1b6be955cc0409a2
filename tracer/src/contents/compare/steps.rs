//! Turns what was read into the states of steps, and into the copies that these need.

use std::collections::VecDeque;

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use gix::ObjectId;

use super::known::{Digest, Known};
use super::limits::Cap;
use super::project::{Keeper, Project, Tools};
use crate::facts::FileType;
use crate::facts::version::{Held, Version};

#[derive(Default)]
pub struct Steps {
    pub count: usize,
    /// The names that lost others' work and have had no bytes since. Git removes a file before it
    /// puts its own version there, and a step may end in between.
    pub emptied: HashSet<BString>,
    versions: HashMap<ObjectId, Version>,
    /// For each version, whether its copy has gone to the recording or is on its way.
    is_kept: Vec<bool>,
    /// Those on their way, with where each begins in the scratch file, and its size.
    copies: VecDeque<(Version, u64, u64)>,
}

impl Steps {
    /// What a file held before a step.
    pub fn before(
        &mut self,
        project: &mut Project,
        tools: &mut Tools,
        path: &[u8],
        known: &mut Known,
    ) -> Held {
        let in_git = matches!(known.digest, Digest::Indexed(_));
        let mut held = Held { in_git, ..self.held(project, tools, path, known) };
        if known.is_others && held.size > 0 {
            // The tree may have given git a copy since the file was read, as `git stash` does.
            let size = match (project.keeper(path), known.digest) {
                (Keeper::Git(repository), Digest::Read(id)) => repository.size(id),
                (Keeper::Unreadable, _) => Err(()),
                _ => Ok(None),
            };
            (held.in_git, held.unsaved) = (matches!(size, Ok(Some(_))), size == Ok(None));
        }
        held
    }

    /// What it holds after one. `unsaved` says that it held others' work before.
    pub fn after(
        &mut self,
        project: &mut Project,
        tools: &mut Tools,
        path: &[u8],
        known: &mut Known,
        unsaved: bool,
    ) -> Held {
        let mut held = self.held(project, tools, path, known);
        let is_refilled = held.size > 0 && self.emptied.remove(path.as_bstr());
        if (unsaved || is_refilled)
            && let (Digest::Read(id), Keeper::Git(repository)) =
                (known.digest, project.keeper(path))
        {
            // A blob that is younger than the file was made from it, and nothing was put back.
            held.in_git = repository.had(id, known.stat.changed);
        }
        // The tree's lines in it do not make the rest any less theirs.
        held.unsaved = unsaved && !held.in_git && held.size > 0;
        known.is_others = held.unsaved;
        held
    }

    fn held(
        &mut self,
        project: &mut Project,
        tools: &mut Tools,
        path: &[u8],
        known: &mut Known,
    ) -> Held {
        let stat = known.stat;
        if let (Digest::None | Digest::Indexed(_), Some(start)) = (known.digest, known.copy)
            && let Some(bytes) = tools.scratch.as_ref().and_then(|it| it.read(start, stat.size))
        {
            known.digest = tools.digest(&bytes);
        }
        let id = match known.digest {
            Digest::Read(id) => Some(id),
            Digest::Indexed(id) => match project.keeper(path) {
                Keeper::Git(repository) => repository.digest_of_file(id, stat.size),
                _ => None,
            },
            Digest::None => None,
        };
        let version =
            id.filter(|_| matches!(stat.kind, FileType::File | FileType::Symlink)).map(|id| {
                *self.versions.entry(id).or_insert_with(|| {
                    self.is_kept.push(false);
                    Version(self.is_kept.len() as u32 - 1)
                })
            });
        Held {
            kind: stat.kind,
            mode: stat.mode,
            size: stat.size,
            version,
            in_git: false,
            unsaved: false,
        }
    }

    /// Sends the copy of a version on its way, unless the recording has it.
    pub fn keep(&mut self, tools: &mut Tools, held: Option<&Held>, known: Option<&mut Known>) {
        let (Some(version), Some(known)) = (held.and_then(|it| it.version), known) else { return };
        let Some(start) = known.copy else { return };
        match std::mem::replace(&mut self.is_kept[version.0 as usize], true) {
            true => tools.release(Some(*known)),
            false => self.copies.push_back((version, start, known.stat.size)),
        }
        known.copy = None;
    }

    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Passes the next copy on to the recording.
    pub fn store(&mut self, tools: &mut Tools) {
        let (Some((version, start, size)), Some(scratch)) =
            (self.copies.pop_front(), &mut tools.scratch)
        else {
            return;
        };
        let bytes = scratch.read(start, size);
        scratch.release(start, size);
        if !bytes.is_some_and(|bytes| tools.sink.copy(version, &bytes)) {
            tools.reach(Cap::Copies);
        }
    }
}
