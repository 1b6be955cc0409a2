//! A scope's changes, by their names.

use std::collections::BTreeSet;

use bstr::BString;

use crate::facts::{FilesystemId, Name};
use crate::paths::{join, upwards, within};
use crate::receipt::Change;

#[derive(Default)]
pub struct Index {
    changes: Vec<Change>,
    /// Each name of each change, in order, with the change's place.
    names: Vec<(FilesystemId, BString, usize)>,
}

impl Index {
    pub fn new(changes: Vec<Change>) -> Index {
        let mut names = Vec::new();
        for (place, change) in changes.iter().enumerate() {
            let both = change.from.iter().chain([&change.name]);
            names.extend(both.map(|name| (name.filesystem, name.path.clone(), place)));
        }
        names.sort_unstable();
        Index { changes, names }
    }

    /// The changes with an old or a new name at or above `name`, in order.
    pub fn above(&self, name: &Name) -> impl Iterator<Item = &Change> + use<'_> {
        self.places_above(name).into_iter().map(|place| &self.changes[place])
    }

    /// Those, and the ones beneath it.
    pub fn around(&self, name: &Name) -> impl Iterator<Item = &Change> + use<'_> {
        let mut places = self.places_above(name);
        let mut inside = join(&name.path, b"\0");
        inside.pop();
        let beneath = self.from(name, &inside).take_while(|it| within(&it.1, &name.path).is_some());
        places.extend(beneath.map(|it| it.2));
        places.into_iter().map(|place| &self.changes[place])
    }

    fn places_above(&self, name: &Name) -> BTreeSet<usize> {
        let at = |path| self.from(name, path).take_while(move |it| it.1 == path);
        upwards(&name.path).flat_map(at).map(|it| it.2).collect()
    }

    /// The entries of `name`'s filesystem from `path` on.
    fn from(
        &self,
        name: &Name,
        path: &[u8],
    ) -> impl Iterator<Item = &(FilesystemId, BString, usize)> + use<'_> {
        let filesystem = name.filesystem;
        let start = self.names.partition_point(|it| (it.0, it.1.as_slice()) < (filesystem, path));
        self.names[start..].iter().take_while(move |it| it.0 == filesystem)
    }
}
