//! Finds, among many watches, the few that an event can bear on.

use foldhash::HashMap;

use super::upwards;
use super::watch::Watch;
use crate::facts::{Event, FilesystemId, Name};

/// Each watch is added under a number of the caller's choosing.
#[derive(Default)]
pub struct Sieve {
    places: HashMap<FilesystemId, HashMap<Vec<u8>, Place>>,
    all: Vec<usize>,
}

/// The watches that care about one path.
#[derive(Default)]
struct Place {
    named: Vec<usize>,
    beneath: Vec<usize>,
    /// Absent files whose nearest folder this is.
    awaiting: Vec<usize>,
}

impl Sieve {
    /// Numbers must come in rising order.
    pub(super) fn add(&mut self, watch: &Watch, number: usize) {
        let note = |list: &mut Vec<usize>| {
            if list.last() != Some(&number) {
                list.push(number);
            }
        };
        note(&mut self.all);
        let places = self.places.entry(watch.name().filesystem).or_default();
        for (height, path) in upwards(&watch.name().path).enumerate() {
            let place = places.entry(path.into()).or_default();
            note(if height == 0 { &mut place.named } else { &mut place.beneath });
        }
        if let Some(folder) = &watch.folder {
            note(&mut places.entry(folder.clone()).or_default().awaiting);
        }
    }

    /// The numbers that `event` may concern, each once.
    pub fn sift(&self, event: &Event) -> Vec<usize> {
        let Some(file) = event.operation.file() else { return Vec::new() };
        let names = || [&file.name].into_iter().chain(event.operation.destination());
        let guessed = event.errno.is_none() && names().any(|name| !name.certain);
        if guessed || file.inode.is_some_and(|inode| inode.linked) {
            return self.all.clone();
        }
        let mut found = Vec::new();
        names().for_each(|name| self.around(name, &mut found));
        found.sort_unstable();
        found.dedup();
        found
    }

    fn around(&self, name: &Name, found: &mut Vec<usize>) {
        let Some(places) = self.places.get(&name.filesystem) else { return };
        for (height, path) in upwards(&name.path).enumerate() {
            let Some(place) = places.get(path) else { continue };
            found.extend(&place.named);
            match height {
                0 => found.extend(&place.beneath),
                1 => found.extend(&place.awaiting),
                _ => {}
            }
        }
    }
}
