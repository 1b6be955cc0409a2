//! Narrows a recording down to the events that decide what became of some names.
//!
//! Those are the events at, beneath and above the names, and then the same for every name that a
//! rename or a hard link ties to one of them.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::Events;
use crate::facts::{BatchIndex, Event, FilesystemId, Key, Name, Operation};
use crate::paths::{split, upwards};

/// With more names and files than this, or a longer chain of renames, reading everything is quicker.
const MOST: usize = 4096;
const ROUNDS: usize = 6;

#[derive(Default)]
pub struct Focus {
    /// Each name of interest, and with false each other folder above one.
    places: HashMap<FilesystemId, HashMap<Vec<u8>, bool>>,
    names: usize,
    inodes: HashSet<(FilesystemId, u64)>,
    /// A run of events is wanted if it has both keys of a pair.
    pairs: HashSet<[Key; 2]>,
}

impl Focus {
    pub fn add_name(&mut self, name: &Name) {
        if self.covers(name) {
            return;
        }
        let places = self.places.entry(name.filesystem).or_default();
        places.insert(name.path.to_vec(), true);
        self.names += 1;
        self.pairs.insert([Key::folder(name.filesystem, &name.path); 2]);
        for (folder, last) in upwards(&name.path).filter_map(split) {
            places.entry(folder.to_vec()).or_insert(false);
            self.pairs.insert([Key::last(last), Key::folder(name.filesystem, folder)]);
        }
    }

    pub fn add_inode(&mut self, filesystem: FilesystemId, number: u64) {
        self.inodes.insert((filesystem, number));
        self.pairs.insert([Key::linked(filesystem, number); 2]);
    }

    /// Follows renames and links to their other ends. Gives `None` if that leads too far.
    pub fn widened(self, events: &dyn Events) -> Result<Option<Focus>> {
        let focus = std::cell::RefCell::new(self);
        let size = || focus.borrow().size();
        for _ in 0..ROUNDS {
            let before = size();
            events.each(&|run| size() <= MOST && focus.borrow().may_be_in(run), &mut |placed| {
                focus.borrow_mut().widen(&placed.event)
            })?;
            if size() > MOST {
                break;
            } else if size() == before {
                return Ok(Some(focus.into_inner()));
            }
        }
        Ok(None)
    }

    pub fn may_be_in(&self, run: BatchIndex) -> bool {
        self.pairs.iter().any(|pair| pair.iter().all(|&key| run.has(key)))
    }

    pub fn holds(&self, event: &Event) -> bool {
        self.is_on_ours(event) || event.operation.names().any(|name| self.is_above(name))
    }

    /// Grows whenever a name or a file is added.
    fn size(&self) -> usize {
        self.names + self.inodes.len()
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
