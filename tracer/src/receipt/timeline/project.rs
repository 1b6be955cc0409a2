//! The project: every work tree of its repository that the agent worked in.

use bstr::BString;

use crate::facts::{ProcessId, Seq, WorkTree};
use crate::paths::{join, within};

#[derive(Clone, Debug, Default)]
pub struct Project {
    /// The first is the one that the recording began in.
    pub roots: Vec<BString>,
    /// Each time that one was made or removed, with the fact's number.
    pub(super) changes: Vec<(Seq, ProcessId, WorkTree)>,
}

impl Project {
    pub fn new(root: &BString) -> Project {
        Project { roots: vec![root.clone()], changes: Vec::new() }
    }

    pub(super) fn add(&mut self, seq: Seq, tree: WorkTree) {
        if !self.roots.contains(&tree.root) {
            self.roots.push(tree.root.clone());
        }
        self.changes.extend(tree.made_by.or(tree.removed_by).map(|by| (seq, by, tree)));
    }

    /// The root of the innermost work tree that holds `path`, and the path from there.
    pub fn locate<'a>(&self, path: &'a [u8]) -> Option<(&BString, &'a [u8])> {
        if let [root] = &self.roots[..] {
            return Some((root, within(path, root)?));
        }
        let holding = self.roots.iter().filter_map(|root| Some((root, within(path, root)?)));
        holding.min_by_key(|(_, rest)| rest.len())
    }

    pub fn holds(&self, path: &[u8]) -> bool {
        self.locate(path).is_some()
    }

    /// The same place in each of the other work trees.
    pub fn elsewhere(&self, path: &[u8]) -> Vec<BString> {
        let Some((own, rest)) = self.locate(path) else { return Vec::new() };
        self.roots.iter().filter(|root| *root != own).map(|root| join(root, rest)).collect()
    }
}
