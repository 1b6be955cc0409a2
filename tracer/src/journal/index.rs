//! Gathers the keys of the file events in a batch.

use foldhash::HashSet;

use crate::facts::{Event, FilesystemId, Key, Name};
use crate::paths::{split, upwards};

#[derive(Default)]
pub struct Index {
    keys: Vec<Key>,
    folders: HashSet<(FilesystemId, Vec<u8>)>,
    /// The last folder that was added: events come in runs within one.
    recent: Option<(FilesystemId, Vec<u8>)>,
}

impl Index {
    pub fn add(&mut self, event: &Event) {
        event.operation.names().for_each(|name| self.add_name(name));
        if event.is_guessed() {
            self.keys.push(Key::GUESSED);
        }
        for (filesystem, inode) in event.operation.inodes().filter(|(_, inode)| inode.linked) {
            self.keys.extend([Key::LINKED, Key::linked(filesystem, inode.number)]);
        }
    }

    fn add_name(&mut self, Name { filesystem, path, .. }: &Name) {
        let Some((folder, last)) = split(path) else {
            return self.keys.push(Key::folder(*filesystem, path));
        };
        let key = Key::last(last);
        if self.keys.last() != Some(&key) {
            self.keys.push(key);
        }
        if self.recent.as_ref().is_some_and(|it| it.0 == *filesystem && it.1 == folder) {
            return;
        }
        self.recent = Some((*filesystem, folder.to_vec()));
        for path in upwards(folder) {
            if !self.folders.insert((*filesystem, path.to_vec())) {
                break;
            }
            self.keys.push(Key::folder(*filesystem, path));
            self.keys.extend(split(path).map(|(_, last)| Key::inner(last)));
        }
    }

    /// The stored form, which [`BatchIndex`](crate::facts::BatchIndex) reads.
    pub fn pack(&mut self) -> Vec<u8> {
        self.keys.sort_unstable();
        self.keys.dedup();
        self.keys.iter().flat_map(|key| key.bytes()).collect()
    }
}
