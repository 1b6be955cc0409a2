//! The state of the model filesystem, which can stand in for the disk.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::STARTED_AT;
use crate::facts::disk::{Disk, Look, Stat};
use crate::facts::{Errno, FileType, Time};
use crate::paths::{split, within};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    pub kind: FileType,
    pub number: u64,
    /// When its bytes were last written, when anything about it last changed, and its mode.
    pub written: Time,
    pub changed: Time,
    pub mode: Time,
}

/// Each path, with an index into the nodes.
#[derive(Clone, Default)]
pub struct Files {
    pub paths: BTreeMap<BString, usize>,
    pub nodes: Vec<Node>,
}

impl Files {
    pub fn node(&self, path: &[u8]) -> Option<&Node> {
        Some(&self.nodes[*self.paths.get(path.as_bstr())?])
    }

    pub(super) fn kind(&self, path: &[u8]) -> Option<FileType> {
        Some(self.node(path)?.kind)
    }

    /// Why no file can be made at `path`.
    pub(super) fn vacancy(&self, path: &[u8]) -> Option<Errno> {
        match (self.kind(path), split(path).and_then(|(folder, _)| self.kind(folder))) {
            (Some(_), _) => Some(Errno::EEXIST),
            (None, Some(FileType::Dir)) => None,
            (None, _) => Some(Errno::ENOENT),
        }
    }

    fn stat(&self, path: &[u8]) -> Option<Stat> {
        let (node, wall) = (self.node(path)?, |time| i128::from(STARTED_AT) + i128::from(time));
        let (changed, modified) = (wall(node.changed), wall(node.written));
        let links =
            self.paths.values().filter(|&&it| it == self.paths[path.as_bstr()]).count() as u64;
        Some(Stat {
            kind: node.kind,
            device: 0,
            inode: node.number,
            links,
            changed,
            modified,
            born: None,
        })
    }
}

impl Disk for Files {
    fn look(&self, path: &[u8]) -> Look {
        let mut upwards = std::iter::successors(Some(path), |path| Some(split(path)?.0));
        match upwards.find_map(|above| Some((above, self.stat(above)?))) {
            Some((found, stat)) if found == path => Look::Present(stat),
            Some((folder, stat)) => Look::Absent { folder: folder.into(), stat },
            None => Look::Unknown,
        }
    }

    fn hard_links(&self, folder: &[u8]) -> Vec<(BString, Stat)> {
        let shared = |index| self.paths.values().filter(|&other| other == index).count() > 1;
        let inside = self
            .paths
            .iter()
            .filter(|(path, index)| within(path, folder).is_some() && shared(*index));
        inside.filter_map(|(path, _)| Some((path.clone(), self.stat(path)?))).collect()
    }
}
