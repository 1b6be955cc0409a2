//! Narrows a recording down to the events that decide what became of some names.
//!
//! Those are the events at, beneath and above the names, and then the same for every name that a
//! rename or a hard link ties to one of them.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::Events;
use crate::facts::{BatchIndex, Event, FilesystemId, Key, Name, Operation};
use crate::paths::{split, upwards};

/// With more keys than this, reading a run is quicker than looking for each in it.
const MOST: usize = 4096;
/// With a longer chain of renames, netting everything is quicker.
const ROUNDS: usize = 6;

#[derive(Default)]
pub struct Focus {
    /// Each name of interest, and with false each other folder above one.
    places: HashMap<FilesystemId, HashMap<Vec<u8>, bool>>,
    inodes: HashSet<(FilesystemId, u64)>,
    /// A run of events is wanted if it has both keys of a pair.
    pairs: Vec<[Key; 2]>,
    /// Or the key of one of the `inodes`.
    files: Vec<Key>,
}

impl Focus {
    pub fn add_name(&mut self, name: &Name) {
        if self.covers(name) {
            return;
        }
        let places = self.places.entry(name.filesystem).or_default();
        places.insert(name.path.to_vec(), true);
        self.pairs.push([Key::folder(name.filesystem, &name.path); 2]);
        for (folder, last) in upwards(&name.path).filter_map(split) {
            self.pairs.push([Key::folder(name.filesystem, folder), Key::last(last)]);
            if places.contains_key(folder) {
                break;
            }
            places.insert(folder.to_vec(), false);
        }
    }

    pub fn add_inode(&mut self, filesystem: FilesystemId, number: u64) {
        if self.inodes.insert((filesystem, number)) {
            self.files.push(Key::linked(filesystem, number));
        }
    }

    /// Follows renames and links to their other ends. Gives `None` if that leads too far.
    pub fn widened(self, events: &dyn Events) -> Result<Option<Focus>> {
        let (focus, mut done) = (std::cell::RefCell::new(self), (0, 0));
        for _ in 0..ROUNDS {
            // What the earlier keys lead to has been followed.
            let before = focus.borrow().size();
            events.each(&|run| focus.borrow().has_since(run, done), &mut |placed| {
                focus.borrow_mut().widen(&placed.event)
            })?;
            if focus.borrow().size() == before {
                return Ok(Some(focus.into_inner()));
            }
            done = before;
        }
        Ok(None)
    }

    pub fn may_be_in(&self, run: BatchIndex) -> bool {
        self.has_since(run, (0, 0))
    }

    /// The same, for what was added since it had this size.
    fn has_since(&self, run: BatchIndex, size: (usize, usize)) -> bool {
        let (pairs, files) = (&self.pairs[size.0..], &self.files[size.1..]);
        pairs.len() > MOST
            || pairs.iter().any(|pair| pair.iter().all(|&key| run.has(key)))
            || run.has(Key::LINKED) && (files.len() > MOST || files.iter().any(|&it| run.has(it)))
    }

    pub fn holds(&self, event: &Event) -> bool {
        self.is_on_ours(event) || event.operation.names().any(|name| self.is_above(name))
    }

    /// Grows whenever a name or a file is added.
    fn size(&self) -> (usize, usize) {
        (self.pairs.len(), self.files.len())
    }

    fn widen(&mut self, event: &Event) {
        use Operation::{Rename, Rmdir, Unlink};
        let operation = &event.operation;
        // What was in a folder that has gone is told by all the events in it.
        let takes_a_folder = matches!(operation, Rename { .. } | Rmdir { .. } | Unlink { .. })
            && operation.names().any(|name| self.is_above(name));
        if event.errno.is_none() && (takes_a_folder || self.is_on_ours(event)) {
            operation.names().for_each(|name| self.add_name(name));
            operation.inodes().for_each(|(place, inode)| self.add_inode(place, inode.number));
        }
    }

    fn is_on_ours(&self, event: &Event) -> bool {
        let mut linked = event.operation.inodes().filter(|(_, inode)| inode.linked);
        event.operation.names().any(|name| self.covers(name))
            || linked.any(|(filesystem, inode)| self.inodes.contains(&(filesystem, inode.number)))
    }

    fn covers(&self, name: &Name) -> bool {
        let places = self.places.get(&name.filesystem);
        places.is_some_and(|it| upwards(&name.path).any(|path| it.get(path) == Some(&true)))
    }

    fn is_above(&self, name: &Name) -> bool {
        self.places.get(&name.filesystem).is_some_and(|it| it.contains_key(name.path.as_slice()))
    }
}
