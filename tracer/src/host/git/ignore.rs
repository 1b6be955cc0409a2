//! A work tree's ignore rules.

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use gix::index::entry::Mode;
use gix::worktree::stack::state::ignore::Source;

use super::names::{folders_above, is_special, on_disk};

pub struct Rules {
    stack: gix::worktree::Stack,
    /// For each folder seen, the answer for all that is in it, if there is one answer.
    folders: HashMap<BString, Option<bool>>,
}

impl Rules {
    pub fn load(repository: &gix::Repository, index: &gix::index::State) -> Result<Self> {
        let stack = repository.excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped)?;
        let mut rules = Self { stack: stack.detach(), folders: HashMap::default() };
        rules.folders.insert(BString::default(), rules.is_unreadable(b"").then_some(false));
        Ok(rules)
    }

    /// Whether the rules cover the relative path `name`.
    pub fn cover(&mut self, repository: &gix::Repository, name: &[u8], is_folder: bool) -> bool {
        // In git, unlike in gix, no rule can bring back what is below an ignored folder.
        for folder in [&b""[..]].into_iter().chain(folders_above(name)) {
            let answer = self.folders.get(folder.as_bstr()).copied().unwrap_or_else(|| {
                let answer = match self.is_unreadable(folder) {
                    true => Some(false),
                    false => self.matches(repository, folder, true).then_some(true),
                };
                self.folders.insert(folder.into(), answer);
                answer
            });
            if let Some(answer) = answer {
                return answer;
            }
        }
        !(is_folder && self.is_unreadable(name)) && self.matches(repository, name, is_folder)
    }

    fn is_unreadable(&self, folder: &[u8]) -> bool {
        is_special(&self.stack.base().join(on_disk(folder)).join(".gitignore"))
    }

    fn matches(&mut self, repository: &gix::Repository, name: &[u8], is_folder: bool) -> bool {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        let platform = self.stack.at_path(name.as_bstr(), Some(mode), &repository.objects);
        platform.is_ok_and(|platform| platform.is_excluded())
    }
}
