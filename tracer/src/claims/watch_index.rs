//! Finds, among many watches, the few that an event can bear on.

use foldhash::HashMap;

use crate::facts::{Event, FilesystemId, Name};
use crate::paths::upwards;

/// Each watch is added under a number of the caller's choosing.
#[derive(Default)]
pub struct WatchIndex {
    places: HashMap<FilesystemId, HashMap<Vec<u8>, Place>>,
    all: Vec<usize>,
}

/// The watches that care about one path.
#[derive(Default)]
struct Place {
    named: Vec<usize>,
    beneath: Vec<usize>,
}

impl WatchIndex {
    /// Numbers must come in rising order.
    pub(super) fn add(&mut self, name: &Name, number: usize) {
        let note = |list: &mut Vec<usize>| {
            if list.last() != Some(&number) {
                list.push(number);
            }
        };
        note(&mut self.all);
        let places = self.places.entry(name.filesystem).or_default();
        for (height, path) in upwards(&name.path).enumerate() {
            let place = places.entry(path.into()).or_default();
            note(if height == 0 { &mut place.named } else { &mut place.beneath });
        }
    }

    /// The numbers that `event` may concern, each once.
    pub fn concerned(&self, event: &Event) -> Vec<usize> {
        if event.is_guessed() || event.operation.inodes().any(|(_, inode)| inode.linked) {
            return self.all.clone();
        }
        let mut found = Vec::new();
        event.operation.names().for_each(|name| self.around(name, &mut found));
        found.sort_unstable();
        found.dedup();
        found
    }

    fn around(&self, name: &Name, found: &mut Vec<usize>) {
        let Some(places) = self.places.get(&name.filesystem) else { return };
        for (height, path) in upwards(&name.path).enumerate() {
            let Some(place) = places.get(path) else { continue };
            found.extend(&place.named);
            if height == 0 {
                found.extend(&place.beneath);
            }
        }
    }
}
