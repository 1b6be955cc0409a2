//! Adds the facts that only a look at the machine, at that moment, can give.

use std::path::{Path, PathBuf};

use bstr::BString;
use foldhash::HashSet;

use super::commits::Commits;
use super::storage::Storage;
use super::view::View;
use super::work_trees::{WorkTrees, shown};
use crate::facts::command::CALL_LABELS;
use crate::facts::disk::Observation;
use crate::facts::mark::Statement;
use crate::facts::newest::newest;
use crate::facts::sources::Newest;
use crate::facts::{self, Conversation, Event, Fact, Header, Mount, Operation, Subject};
use crate::host::git::Git;
use crate::host::observe::{Surroundings, observe};
use crate::journal::conversations;

/// How many of the latest calls' folders a name in the agent's words is tried from.
const FOLDERS: usize = 4;
/// How many conversations, and how many inodes with several names, are remembered.
const MOST: usize = 10_000;
/// How many of the files that changed last are stored with words.
const NEWEST: usize = 64;

pub struct Observers {
    pub view: View,
    pub trees: WorkTrees,
    commits: Commits,
    header: Header,
    /// The recording's file, and its store.
    file: PathBuf,
    storage: Storage,
    conversations: HashSet<String>,
    /// Those of the recorded command's own view.
    mounts: Vec<Mount>,
    /// Where it began, and then where the latest calls did.
    folders: Vec<BString>,
    /// The inodes with several names that were written.
    linked: HashSet<u64>,
}

impl Observers {
    pub fn new(header: &Header, view: View, file: &Path, storage: Storage) -> Observers {
        let (commits, conversations, mounts, linked) = Default::default();
        let (trees, folders) = (WorkTrees::new(&view, &header.project), vec![header.cwd.clone()]);
        let (header, file) = (header.clone(), file.into());
        Observers {
            view,
            trees,
            commits,
            header,
            file,
            storage,
            conversations,
            mounts,
            folders,
            linked,
        }
    }

    /// Gives what is to be stored right after `fact`.
    pub fn see(&mut self, fact: &Fact) -> Option<Fact> {
        match fact {
            Fact::Event(event) => self.event(event),
            Fact::Mark(mark) => self.statement(&mark.statement),
            Fact::Mount(mount) if mount.view == facts::View::Own => {
                self.mounts.push(mount.clone());
                None
            }
            _ => None,
        }
    }

    fn event(&mut self, event: &Event) -> Option<Fact> {
        match &event.operation {
            Operation::Exec(exec)
                if exec.script().is_some()
                    && CALL_LABELS.iter().any(|it| exec.label(it).is_some()) =>
            {
                self.note_folder(exec.cwd.as_ref().and_then(|cwd| shown(&self.mounts, cwd)));
            }
            Operation::Write { file, .. } | Operation::Chmod { file }
                if self.linked.len() < MOST =>
            {
                self.linked.extend(file.inode.filter(|it| it.linked).map(|it| it.number));
            }
            _ => {}
        }
        let commit = self.commits.see(event, &self.view, &self.mounts).map(Fact::Commit);
        commit.or_else(|| self.trees.see(event, &self.mounts).map(Fact::WorkTree))
    }

    fn statement(&mut self, statement: &Statement) -> Option<Fact> {
        match statement {
            Statement::Conversation { id, .. } if self.header.conversation.is_none() => {
                self.join(id)
            }
            Statement::CallBegan(call) => {
                self.trees.refresh(&self.view);
                let cwd = BString::from(call.cwd.as_deref()?);
                self.note_folder(Some(cwd.clone()));
                self.trees.enter(&cwd).map(Fact::WorkTree)
            }
            Statement::Said { text, .. } => {
                let around = Surroundings {
                    roots: &self.trees.roots,
                    folders: &self.folders,
                    home: self.header.home.as_ref(),
                    // A file's clock lags behind ours.
                    since: i128::from(self.header.started_at) - 20_000_000,
                    linked: &self.linked,
                };
                let observation = observe(&self.view, text, &around);
                Some(Fact::Observation(Observation { newest: Some(self.newest()), ..observation }))
            }
            _ => None,
        }
    }

    /// So that a person's edit after a check shows, also between two recordings.
    fn newest(&self) -> Newest {
        let mut found = newest(&self.view, &self.trees.roots, 0, NEWEST);
        // Git is read by this machine's paths.
        if self.header.subject == Subject::Command {
            let mut git = Git::default();
            found
                .files
                .iter_mut()
                .for_each(|it| it.is_ignored = git.is_ignored(&it.path, it.is_folder));
        }
        found
    }

    fn note_folder(&mut self, folder: Option<BString>) {
        self.folders.extend(folder.filter(|it| it.starts_with(b"/") && !self.folders.contains(it)));
        if self.folders.len() > FOLDERS + 1 {
            self.folders.remove(1);
        }
    }

    /// Enters the recording in the store's list for a conversation, unless it is there.
    pub fn join(&mut self, id: &str) -> Option<Fact> {
        if self.conversations.len() >= MOST || !self.conversations.insert(id.into()) {
            return None;
        }
        let earlier = self.storage.with_rights(|| Ok(conversations::join(&self.file, id)?)).ok();
        // Without the fact, a reader takes what came before for not recorded.
        Some(Fact::Conversation(Conversation { id: id.into(), earlier: earlier? }))
    }
}
