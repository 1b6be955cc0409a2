//! Searches commits for many paths at once, reading only the trees that lead to them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use gix::ObjectId;

use super::Source;
use super::database::Database;
use super::names::folders_above;

pub struct Search<'a> {
    database: &'a Database,
    /// The relative paths that are still to find.
    wanted: HashSet<&'a [u8]>,
    folders: HashSet<&'a [u8]>,
    /// Most trees recur from commit to commit.
    searched: HashSet<(ObjectId, &'a [u8])>,
    /// Where each path was first found, and the object that it was there.
    pub found: HashMap<&'a [u8], (Source, ObjectId)>,
}

/// A commit to search: its time, how it is named if it is a stash, and its ID.
type Pending = (i64, Option<Reverse<(usize, &'static str)>>, ObjectId);

impl<'a> Search<'a> {
    pub fn new(database: &'a Database, names: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let wanted: HashSet<_> = names.into_iter().collect();
        let folders = wanted.iter().flat_map(|name| folders_above(name)).collect();
        Self { database, wanted, folders, searched: HashSet::default(), found: HashMap::default() }
    }

    /// Searches HEAD, unless it is unborn.
    pub fn in_head(&mut self) -> Result<()> {
        match self.database.head()? {
            Some(head) => self.in_commit(head, &Source::Head),
            None => Ok(()),
        }
    }

    pub fn in_commit(&mut self, commit: ObjectId, source: &Source) -> Result<()> {
        let tree = self
            .database
            .git
            .find_commit(commit)?
            .tree_id()
            .map_err(|it| it.into_error())?
            .detach();
        if self.wanted.remove(&b""[..]) {
            self.found.insert(b"", (source.clone(), tree));
        }
        let mut trees = vec![(tree, &b""[..])];
        let mut path = BString::default();
        while let Some((tree, folder)) = trees.pop() {
            if self.wanted.is_empty() || !self.searched.insert((tree, folder)) {
                continue;
            }
            for entry in self.database.git.find_tree(tree)?.iter() {
                let entry = entry.map_err(|it| it.into_error())?;
                path.clear();
                path.extend_from_slice(folder);
                path.extend((!folder.is_empty()).then_some(b'/'));
                path.extend_from_slice(entry.filename());
                // A submodule's files are not in this repository.
                if !entry.mode().is_commit()
                    && let Some(name) = self.wanted.take(path.as_bytes())
                {
                    self.found.insert(name, (source.clone(), entry.object_id()));
                }
                if entry.mode().is_tree()
                    && let Some(folder) = self.folders.get(path.as_bytes())
                {
                    trees.push((entry.object_id(), folder));
                }
            }
        }
        Ok(())
    }

    /// Searches the stashes and HEAD's ancestors, newest first; then the other branches, the tags
    /// and the commits that HEAD has left. Returns whether that took at most `most_commits`.
    pub fn in_history(&mut self, most_commits: usize) -> Result<bool> {
        let mut queued = HashSet::default();
        let mut budget = most_commits;
        for starts in [Self::own_line, Self::other_lines] {
            if self.wanted.is_empty() {
                break;
            }
            let mut queue: BinaryHeap<_> =
                starts(self)?.into_iter().filter(|(.., id)| queued.insert(*id)).collect();
            while let Some((_, stash, id)) = queue.pop().filter(|_| !self.wanted.is_empty()) {
                let Some(left) = budget.checked_sub(1) else { return Ok(false) };
                budget = left;
                let source = match stash {
                    Some(Reverse((number, part))) => {
                        Source::Stash(format!("stash@{{{number}}}{part}"))
                    }
                    None => Source::Commit(id.to_hex_with_len(12).to_string()),
                };
                self.in_commit(id, &source)?;
                let parents = self.parents(id).into_iter().filter(|parent| queued.insert(*parent));
                queue.extend(parents.filter_map(|parent| self.pending(parent)));
            }
        }
        Ok(true)
    }

    fn own_line(&self) -> Result<Vec<Pending>> {
        let head = self.database.head()?;
        let mut starts: Vec<_> = head.and_then(|head| self.pending(head)).into_iter().collect();
        for (number, stash) in self.log("refs/stash")?.into_iter().enumerate() {
            // A stash's second parent is the index, and its third holds the untracked files.
            let parts = [stash].into_iter().chain(self.parents(stash).into_iter().skip(1));
            starts.extend(parts.zip(["", "^2", "^3"]).filter_map(|(id, part)| {
                Some((self.pending(id)?.0, Some(Reverse((number, part))), id))
            }));
        }
        Ok(starts)
    }

    fn other_lines(&self) -> Result<Vec<Pending>> {
        let mut tips = self.log("HEAD")?;
        let refs = self.database.refs()?.into_iter();
        tips.extend(refs.filter(|(name, _)| !name.starts_with(b"refs/notes/")).map(|(_, id)| id));
        Ok(tips.into_iter().filter_map(|tip| self.pending(tip)).collect())
    }

    /// The commits that a reference has pointed to, newest first.
    fn log(&self, name: &str) -> Result<Vec<ObjectId>> {
        Ok(self.database.log(name)?.into_iter().map(|entry| entry.new).collect())
    }

    /// Nothing for a commit that is not here, as at the edge of a shallow clone.
    fn pending(&self, id: ObjectId) -> Option<Pending> {
        let commit = self.database.git.find_commit(id).ok()?;
        Some((commit.time().map_or(0, |time| time.seconds), None, id))
    }

    fn parents(&self, id: ObjectId) -> Vec<ObjectId> {
        let commit = self.database.git.find_commit(id);
        commit.map(|commit| commit.parent_ids().map(gix::Id::detach).collect()).unwrap_or_default()
    }
}
