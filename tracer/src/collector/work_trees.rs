//! Notices the work trees of the project's repository that the recorded tree works in.

use bstr::{BString, ByteSlice};

use super::view::View;
use crate::facts::disk::Disk;
use crate::facts::{Event, Mount, Name, Operation, ProcessId, WorkTree};
use crate::paths::{join, normalize, split, within};

/// More than this many are not followed.
const MOST: usize = 256;

pub struct WorkTrees {
    /// The project's own root, and then each that was worked in.
    pub roots: Vec<BString>,
    /// The others.
    idle: Vec<BString>,
    /// Where the repository keeps a folder for each linked work tree.
    register: BString,
    /// The processes that have entered one there, and have yet to make its `.git`.
    adding: Vec<ProcessId>,
}

impl WorkTrees {
    pub fn new(view: &View, project: &[u8]) -> WorkTrees {
        let own = pointer(view, project, b".git").unwrap_or_else(|| join(project, b".git"));
        let common = pointer(view, &own, b"commondir").unwrap_or(own);
        let main = split(&common).filter(|(main, last)| *last == b".git" && *main != project);
        let idle = main.iter().map(|(main, _)| BString::from(*main)).collect();
        let register = join(&common, b"worktrees");
        let mut trees =
            WorkTrees { roots: vec![project.into()], idle, register, adding: Vec::new() };
        trees.refresh(view);
        trees
    }

    /// Learns of those that a program outside the recorded tree has added.
    pub fn refresh(&mut self, view: &View) {
        for (name, _) in view.list(&self.register).into_iter().take(MOST) {
            let file = pointer(view, &join(&self.register, &name), b"gitdir");
            let root = file.as_ref().and_then(|it| Some(BString::from(split(it)?.0)));
            let root = root.filter(|it| !self.roots.contains(it) && !self.idle.contains(it));
            self.idle.extend(root.filter(|_| self.idle.len() < MOST));
        }
    }

    /// `path` is a folder that a process is in, or a file that it works on.
    pub fn enter(&mut self, path: &[u8]) -> Option<WorkTree> {
        let all = self.idle.iter().chain(&self.roots).enumerate();
        let (at, _) =
            all.filter(|(_, root)| within(path, root).is_some()).max_by_key(|it| it.1.len())?;
        let root = (at < self.idle.len()).then(|| self.idle.remove(at))?;
        self.roots.push(root.clone());
        Some(WorkTree { root, made_by: None, removed_by: None })
    }

    pub fn see(&mut self, event: &Event, mounts: &[Mount]) -> Option<WorkTree> {
        let (operation, process) = (&event.operation, Some(event.process));
        let name = match operation {
            Operation::Exec(exec) => exec.cwd.as_ref()?,
            // To read a file there is not to work there.
            Operation::Open { write: false, created: false, .. } => return None,
            _ => &operation.file().filter(|_| event.errno.is_none())?.name,
        };
        let is_pointer = name.path.ends_with(b"/.git") || name.path.ends_with(b"/gitdir");
        if !is_pointer && self.idle.is_empty() {
            return None;
        }
        let path = shown(mounts, name)?;
        match (operation, split(&path)?) {
            (Operation::Open { .. }, (folder, b"gitdir"))
                if within(folder, &self.register).is_some() =>
            {
                self.adding.extend(process.filter(|_| self.adding.len() < MOST));
                None
            }
            (Operation::Open { created: true, .. }, (root, b".git")) if self.roots.len() < MOST => {
                self.adding.remove(self.adding.iter().position(|it| *it == event.process)?);
                self.idle.retain(|it| it != root);
                self.roots.extend((!self.roots.iter().any(|it| it == root)).then(|| root.into()));
                Some(WorkTree { root: root.into(), made_by: process, removed_by: None })
            }
            (Operation::Unlink { .. }, (root, b".git")) => {
                self.enter(&path);
                let root = self.roots.iter().find(|it| *it == root)?.clone();
                Some(WorkTree { root, made_by: None, removed_by: process })
            }
            _ => self.enter(&path),
        }
    }
}

/// The path that one of git's files of one line leads to.
fn pointer(view: &View, folder: &[u8], file: &[u8]) -> Option<BString> {
    let text = view.read_small(&join(folder, file))?;
    let line = text.lines().next()?;
    Some(view.resolve(&normalize(folder, line.strip_prefix(b"gitdir: ").unwrap_or(line))))
}

/// A path at which the recorded command sees the name.
pub fn shown(mounts: &[Mount], name: &Name) -> Option<BString> {
    let ours = mounts.iter().filter(|mount| mount.filesystem == name.filesystem);
    let showing = ours.filter_map(|mount| Some((mount, within(&name.path, &mount.root)?)));
    let (mount, rest) = showing.min_by_key(|(mount, _)| mount.root.len())?;
    Some(join(&mount.point, rest))
}
