//! What each file of the project held when it was last read.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use gix::ObjectId;

use super::act::{Clock, wall};
use super::disk::Stat;
use super::watch::below;
use crate::paths::{join, split};

const TICK: i64 = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digest {
    None,
    /// Git's index has this for it. A filter may have made that blob differ from the file.
    Indexed(ObjectId),
    /// Of its bytes, as git would make it.
    Read(ObjectId),
}

#[derive(Clone, Copy, Debug)]
pub struct Known {
    pub stat: Stat,
    pub digest: Digest,
    /// Where its copy begins in the scratch file.
    pub copy: Option<u64>,
    /// From when on it is known to have held this, or `Clock::MAX`.
    pub since: Clock,
    /// It holds work that the tree did not write, of which git may have no copy.
    pub is_others: bool,
}

impl Known {
    pub fn unread(stat: Stat) -> Known {
        Known { stat, digest: Digest::None, copy: None, since: Clock::MAX, is_others: false }
    }

    /// Whether a file of which `stat` is true now must be as it was read.
    pub fn still_holds(&self, stat: &Stat) -> bool {
        // A file's clock is coarse, and may not show a change in the tick of the reading.
        self.stat == *stat && self.since != Clock::MAX && stat.changed < wall(self.since) - TICK
    }
}

/// By folder, so that each path is kept once.
#[derive(Default)]
pub struct Files {
    folders: BTreeMap<BString, HashMap<Box<[u8]>, Known>>,
    count: usize,
}

impl Files {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn get(&self, path: &[u8]) -> Option<&Known> {
        let (folder, name) = split(path)?;
        self.folders.get(folder.as_bstr())?.get(name)
    }

    pub fn insert(&mut self, path: &[u8], known: Known) {
        let Some((folder, name)) = split(path) else { return };
        let files = self.folders.entry(folder.into()).or_default();
        self.count += usize::from(files.insert(name.into(), known).is_none());
    }

    pub fn remove(&mut self, path: &[u8]) -> Option<Known> {
        let (folder, name) = split(path)?;
        let files = self.folders.get_mut(folder.as_bstr())?;
        let known = files.remove(name)?;
        if files.is_empty() {
            self.folders.remove(folder.as_bstr());
        }
        self.count -= 1;
        Some(known)
    }

    /// Takes out those that are right in a folder, by their last components.
    pub fn take_folder(&mut self, folder: &[u8]) -> HashMap<Box<[u8]>, Known> {
        let files = self.folders.remove(folder.as_bstr()).unwrap_or_default();
        self.count -= files.len();
        files
    }

    pub fn put_folder(&mut self, folder: BString, files: HashMap<Box<[u8]>, Known>) {
        self.count += files.len();
        self.folders.insert(folder, files);
    }

    /// Those that are right in a folder, by their last components.
    pub fn in_folder(&self, folder: &[u8]) -> impl Iterator<Item = (&[u8], &Known)> + use<'_> {
        self.folders.get(folder.as_bstr()).into_iter().flatten().map(|(name, it)| (&**name, it))
    }

    pub fn into_all(self) -> impl Iterator<Item = Known> {
        self.folders.into_values().flat_map(HashMap::into_values)
    }

    /// The paths of all in a folder, at any depth.
    pub fn below(&self, top: &[u8]) -> impl Iterator<Item = BString> {
        let own = self.folders.get_key_value(top.as_bstr());
        let folders = own.into_iter().chain(self.folders.range(below(top)));
        folders.flat_map(|(folder, files)| files.keys().map(|name| join(folder, name)))
    }
}
