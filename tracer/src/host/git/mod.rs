//! What a git repository holds of a path.
//!
//! The agent controls the repository, so it is only read, with `gix`: git is never run, and nothing
//! that its configuration names. Paths are absolute, with the links in their folders resolved.

mod command;
pub mod database;
mod history;
mod ignore;
mod names;
mod reftable;
mod repository;
mod standing;
#[cfg(test)]
mod tests;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use crate::paths;
pub use command::quote;
use repository::Repository;
pub use standing::{Restorable, Source, Standing, State};

/// How many commits are searched for a path before giving up.
pub const MOST_COMMITS: usize = 20_000;

/// Answers questions about paths in any number of repositories, each of which is opened once.
/// It sees each index as it was then.
pub struct Git {
    /// For each folder seen, the root of its work tree.
    roots: HashMap<BString, Option<BString>>,
    repositories: HashMap<BString, Result<Repository>>,
    most_commits: usize,
}

impl Default for Git {
    fn default() -> Self {
        Self {
            roots: HashMap::default(),
            repositories: HashMap::default(),
            most_commits: MOST_COMMITS,
        }
    }
}

impl Git {
    /// One that gives up after this many commits.
    pub fn searching(most_commits: usize) -> Git {
        Git { most_commits, ..Git::default() }
    }

    /// The standing of `path`, which need not exist. Its command works from the folder `caller`.
    pub fn standing(&mut self, path: &[u8], caller: &[u8]) -> Result<Standing> {
        let own_root = repository::is_root(path).then(|| path.into());
        let Some(root) = own_root.or_else(|| self.root_around(path)) else {
            return Ok(Standing::default());
        };
        let caller = (self.root_of(caller).as_ref() == Some(&root)).then_some(caller);
        let most_commits = self.most_commits;
        match self.repository(&root) {
            Ok(repository) => repository.standing(path, caller, most_commits),
            Err(error) => Err(anyhow::anyhow!("{error:#}")),
        }
    }

    /// Whether an ignore rule covers `path` and git does not track it; false when that cannot be
    /// told. Cheap, and cheapest when the paths come sorted.
    pub fn is_ignored(&mut self, path: &[u8], is_folder: bool) -> bool {
        let Some(root) = self.root_around(path) else { return false };
        self.repository(&root)
            .as_mut()
            .is_ok_and(|repository| repository.is_ignored(path, is_folder))
    }

    /// Whether the index has `path`, or something in it. `None` outside every repository.
    pub fn tracks(&mut self, path: &[u8]) -> Option<bool> {
        let root = self.root_around(path)?;
        // What cannot be read may hold anything.
        Some(self.repository(&root).as_ref().map_or(true, |repository| repository.tracks(path)))
    }

    /// For each of `paths`, whether the index, a stash or a commit holds a version of it. Each
    /// repository's history is walked at most once, so ask for all paths together.
    pub fn restorable(&mut self, paths: &[&[u8]]) -> Vec<Restorable> {
        let (mut by_root, mut first) = (HashMap::<BString, Vec<usize>>::default(), 0);
        for run in paths.chunk_by(|a, b| folder_around(a) == folder_around(b)) {
            if let Some(root) = self.root_around(run[0]) {
                by_root.entry(root).or_default().extend(first..first + run.len());
            }
            first += run.len();
        }
        let mut answers = vec![Restorable::No; paths.len()];
        let most_commits = self.most_commits;
        for (root, indices) in by_root {
            let asked: Vec<_> = indices.iter().map(|&index| paths[index]).collect();
            let repository = self.repository(&root).as_ref().ok();
            let found = repository.and_then(|it| it.restorable(&asked, most_commits).ok());
            for (at, index) in indices.into_iter().enumerate() {
                answers[index] = found.as_ref().map_or(Restorable::Unknown, |found| found[at]);
            }
        }
        answers
    }

    fn repository(&mut self, root: &BString) -> &mut Result<Repository> {
        self.repositories.entry(root.clone()).or_insert_with(|| Repository::open(root))
    }

    /// The root of the work tree that holds `path`. What is in `.git` is in none.
    fn root_around(&mut self, path: &[u8]) -> Option<BString> {
        self.root_of(folder_around(path)?)
    }

    fn root_of(&mut self, mut folder: &[u8]) -> Option<BString> {
        let mut passed = Vec::new();
        let root = loop {
            if let Some(root) = self.roots.get(folder.as_bstr()) {
                break root.clone();
            }
            passed.push(folder);
            match paths::split(folder) {
                _ if repository::is_root(folder) => break Some(folder.into()),
                Some((parent, name)) if name != b".git" => folder = parent,
                _ => break None,
            }
        };
        self.roots.extend(passed.into_iter().map(|folder| (folder.into(), root.clone())));
        root
    }
}

fn folder_around(path: &[u8]) -> Option<&[u8]> {
    Some(paths::split(path).filter(|(_, name)| *name != b".git")?.0)
}
