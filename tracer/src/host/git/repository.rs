//! One opened repository, and the standing of the paths in its work tree.

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};
use gix::index::Entry;
use gix::index::entry::{Flags, Stage};

use super::database::Database;
use super::history::Search;
use super::ignore::Rules;
use super::names::{folders_above, on_disk};
use super::{Restorable, Source, Standing, State, command};
use crate::paths;

/// An index holds at least this, and its checksum.
const INDEX_HEADER: usize = 12;

pub struct Repository {
    root: BString,
    database: Database,
    index: gix::worktree::Index,
    rules: Rules,
}

/// Whether `folder` is the root of a work tree. As for git, an empty `.git` folder makes none.
pub fn is_root(folder: &[u8]) -> bool {
    let dot_git = on_disk(folder).join(".git");
    let is_missing = |error: std::io::Error| error.kind() == std::io::ErrorKind::NotFound;
    dot_git.is_file()
        || dot_git.is_dir() && !dot_git.join("HEAD").symlink_metadata().is_err_and(is_missing)
}

impl Repository {
    pub fn open(root: &[u8]) -> Result<Self> {
        let load = || {
            let database = Database::open(&on_disk(root).join(".git"))?;
            let git = &database.git;
            let smallest = (INDEX_HEADER + git.object_hash().len_in_bytes()) as u64;
            // gix panics on such a file.
            let is_cut = git.index_path().metadata().is_ok_and(|index| index.len() < smallest);
            ensure!(!is_cut, "its index is cut short");
            let index = git.index_or_empty()?;
            let rules = Rules::load(git, &index)?;
            Ok(Self { root: root.into(), database, index, rules })
        };
        load().with_context(|| format!("cannot read the git repository in {:?}", root.as_bstr()))
    }

    fn name<'a>(&self, path: &'a [u8]) -> &'a [u8] {
        paths::within(path, &self.root).unwrap_or(path)
    }

    /// The index's entries for `name` and for all below it, less those that hold no content.
    fn entries(&self, name: &[u8]) -> impl Iterator<Item = &Entry> {
        let all = self.index.entries();
        let starting = |start: &[u8], whole: bool| {
            let rest =
                &all[all.partition_point(|entry| entry.path(&self.index).as_bytes() < start)..];
            &rest[..rest.partition_point(|entry| match entry.path(&self.index) {
                path if whole => path == start,
                path => path.starts_with(start),
            })]
        };
        let below = if name.is_empty() { all } else { starting(&[name, b"/"].concat(), false) };
        starting(name, true)
            .iter()
            .chain(below)
            .filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD))
    }

    pub fn tracks(&self, path: &[u8]) -> bool {
        self.entries(self.name(path)).next().is_some()
    }

    pub fn is_ignored(&mut self, path: &[u8], is_folder: bool) -> bool {
        let name = self.name(path);
        self.entries(name).next().is_none() && self.rules.cover(&self.database.git, name, is_folder)
    }

    /// `caller` is the caller's folder, if that is in this work tree.
    pub fn standing(
        &mut self,
        path: &[u8],
        caller: Option<&[u8]>,
        most_commits: usize,
    ) -> Result<Standing> {
        let name = self.name(path);
        let disk = on_disk(path).symlink_metadata().ok();
        let budget = disk.is_none().then_some(most_commits);
        let (source, gave_up) = self
            .source(name, budget)
            .with_context(|| format!("cannot read the git repository in {:?}", self.root))?;
        // What is gone may have been a folder, and a rule such as `build/` then names it.
        let is_folder = disk.as_ref().is_none_or(|metadata| metadata.is_dir());
        let state = match &source {
            Some(Source::Index) => State::Staged,
            Some(Source::Head | Source::Submodule) => State::Committed,
            Some(Source::Stash(_) | Source::Commit(_)) => State::History,
            None if !name.is_empty() && self.is_ignored(path, is_folder) => State::Ignored,
            None if disk.is_some() => State::Untracked,
            None => State::None,
        };
        let restore = source.as_ref().map(|source| self.restore(name, source, caller));
        Ok(Standing { state, work_tree: Some(self.root.clone()), source, restore, gave_up })
    }

    /// Where the newest copy of `name` is, and whether the search for it gave up. History is
    /// searched only with a budget of commits.
    fn source(&self, name: &[u8], budget: Option<usize>) -> Result<(Option<Source>, bool)> {
        if let Some(held) = self.in_absent_submodule(&[name]).pop().flatten() {
            return Ok((
                (held == Restorable::Yes).then_some(Source::Submodule),
                held == Restorable::Unknown,
            ));
        }
        let files = || {
            self.entries(name).filter(|entry| !entry.mode.is_submodule() && !entry.mode.is_sparse())
        };
        let staged = files().map(|entry| entry.path(&self.index).as_bytes());
        let mut search = Search::new(&self.database, staged.chain([name]));
        search.in_head()?;
        let is_committed = |entry: &Entry| {
            let found = search.found.get(entry.path(&self.index).as_bytes());
            entry.stage() == Stage::Unconflicted && found.is_some_and(|(_, id)| *id == entry.id)
        };
        if !files().all(is_committed) {
            return Ok((Some(Source::Index), false));
        }
        let finished = budget.map_or(Ok(true), |budget| search.in_history(budget))?;
        Ok((search.found.remove(name).map(|(source, _)| source), !finished))
    }

    pub fn restorable(&self, paths: &[&[u8]], most_commits: usize) -> Result<Vec<Restorable>> {
        let names: Vec<_> = paths.iter().map(|path| self.name(path)).collect();
        let mut known = self.in_absent_submodule(&names);
        for (name, known) in names.iter().zip(&mut known) {
            *known = known.or_else(|| self.entries(name).next().map(|_| Restorable::Yes));
        }
        let open = names.iter().zip(&known).filter(|(_, known)| known.is_none());
        let mut search = Search::new(&self.database, open.map(|(name, _)| *name));
        search.in_head()?;
        let unfound =
            if search.in_history(most_commits)? { Restorable::No } else { Restorable::Unknown };
        let searched =
            |name| if search.found.contains_key(name) { Restorable::Yes } else { unfound };
        Ok(names
            .iter()
            .zip(known)
            .map(|(name, known)| known.unwrap_or_else(|| searched(name)))
            .collect())
    }

    /// The entry of the submodule that is `name` or holds it. Had that submodule a work tree, the
    /// question would have gone to it.
    fn submodule(&self, name: &[u8]) -> Option<&Entry> {
        let mut entries = folders_above(name)
            .chain([name])
            .filter_map(|folder| self.index.entry_by_path(folder.as_bstr()));
        entries.find(|entry| entry.mode.is_submodule())
    }

    /// For each of `names` that is in a submodule, whether the submodule's store holds it.
    fn in_absent_submodule(&self, names: &[&[u8]]) -> Vec<Option<Restorable>> {
        let mut by_submodule = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (index, name) in names.iter().enumerate() {
            if let Some(entry) = self.submodule(name) {
                let folder = entry.path(&self.index);
                let inner = paths::within(name, folder).unwrap_or_default();
                by_submodule.entry((folder, entry.id)).or_default().push((index, inner));
            }
        }
        let mut answers = vec![None; names.len()];
        for ((folder, commit), asked) in by_submodule {
            let store =
                Database::open(&self.database.git.git_dir().join("modules").join(on_disk(folder)));
            let found = store.as_ref().ok().and_then(|store| {
                let mut search = Search::new(store, asked.iter().map(|(_, inner)| *inner));
                search.in_commit(commit, &Source::Submodule).ok().map(|()| search.found)
            });
            for (index, inner) in &asked {
                answers[*index] = Some(match &found {
                    Some(found) if found.contains_key(inner) => Restorable::Yes,
                    Some(_) => Restorable::No,
                    None => Restorable::Unknown,
                });
            }
        }
        answers
    }

    fn restore(&self, name: &[u8], source: &Source, caller: Option<&[u8]>) -> String {
        let has_stage = |stage| self.entries(name).any(|entry| entry.stage() == stage);
        let from;
        let mut arguments = match source {
            Source::Index if has_stage(Stage::Ours) => vec!["restore", "--ours"],
            Source::Index if has_stage(Stage::Theirs) => vec!["restore", "--theirs"],
            Source::Index => vec!["restore"],
            Source::Head => vec!["restore", "--source=HEAD"],
            Source::Stash(revision) | Source::Commit(revision) => {
                from = format!("--source={revision}");
                vec!["restore", &from]
            }
            Source::Submodule => vec!["submodule", "update", "--init"],
        };
        let submodule = self.submodule(name).map(|entry| entry.path(&self.index).as_bytes());
        if submodule.is_none()
            && (self.index.is_sparse()
                || self.entries(name).any(|entry| entry.flags.contains(Flags::SKIP_WORKTREE)))
        {
            arguments.push("--ignore-skip-worktree-bits");
        }
        let name = submodule.unwrap_or(name);
        let path = paths::join(&self.root, name);
        match caller.and_then(|caller| paths::within(&path, caller)) {
            Some(relative) => command::git(None, &arguments, relative),
            None => command::git(Some(&self.root), &arguments, name),
        }
    }
}
