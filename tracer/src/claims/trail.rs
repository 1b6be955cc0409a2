//! What a recording's events say of one name, and of one folder. That is the same for every scope, so
//! all watches on it share one copy, however many turns speak of it.

use std::rc::Rc;

use super::sighting::{Act, Relation, Sighting, acts};
use crate::facts::{Event, File, FilesystemId, Name, Time};
use crate::paths::split;
use crate::receipt::Placed;
use crate::receipt::names::below;

pub struct Trail {
    name: Name,
    pub sightings: Vec<Sighting>,
    /// Events on files that have several names, under some other name.
    pub linked: Vec<Sighting>,
}

impl Trail {
    pub fn new(name: Name) -> Trail {
        Trail { name, sightings: Vec::new(), linked: Vec::new() }
    }

    pub fn push(&mut self, placed: &Rc<Placed>) {
        let operation = &placed.event.operation;
        let Some(file) = operation.file() else { return };
        let (acts, arrival) = acts(operation, placed.event.errno.is_none());
        let sighting =
            |act, relation| Sighting { placed: placed.clone(), act, relation, is_doubtful: false };
        for act in acts.into_iter().flatten() {
            // A name that the file no longer has says nothing.
            match self.relate(&file.name, act, placed).filter(|_| !file.unlinked) {
                Some(relation) => self.sightings.push(sighting(act, relation)),
                None if self.has_links(file) => self.linked.push(sighting(act, Relation::Link)),
                None => {}
            }
        }
        if let (Some(to), Some(act)) = (operation.destination(), arrival) {
            let relation = self.relate(to, act, placed);
            self.sightings.extend(relation.map(|relation| sighting(act, relation)));
        }
    }

    fn has_links(&self, file: &File) -> bool {
        file.name.filesystem == self.name.filesystem && file.inode.is_some_and(|it| it.linked)
    }

    fn relate(&self, name: &Name, act: Act, placed: &Placed) -> Option<Relation> {
        let watched = &self.name;
        let succeeded = placed.event.errno.is_none();
        let names = succeeded && act.is_naming();
        let same_filesystem = name.filesystem == watched.filesystem;
        match below(name, watched) {
            Some([]) => Some(Relation::At),
            Some(_) => Some(Relation::Beneath),
            None if below(watched, name).is_some() => names.then_some(Relation::Above),
            None if name.certain || !succeeded => None,
            None => {
                let (ours, theirs) = (split(&watched.path)?, split(&name.path)?);
                let alike = ours.1 == theirs.1 || same_filesystem && ours.0 == theirs.0;
                alike.then_some(Relation::Lookalike)
            }
        }
    }
}

/// The names that the recording made or removed in a folder.
#[derive(Default)]
pub struct Neighbours {
    pub names: foldhash::HashSet<Vec<u8>>,
    /// When it last did that.
    pub changed: Option<Time>,
}

/// The filesystem, the folder and the last component of each name that an event made or removed.
pub fn namings(event: &Event) -> impl Iterator<Item = (FilesystemId, &[u8], &[u8])> {
    let file = event.operation.file().filter(|_| event.errno.is_none());
    let ([act, _], arrival) = acts(&event.operation, true);
    let acts = file.into_iter().flat_map(move |file| [act.filter(|_| !file.unlinked), arrival]);
    let named =
        acts.zip(event.operation.names()).filter(|(act, _)| act.is_some_and(Act::is_naming));
    named.filter_map(|(_, name)| {
        split(&name.path).map(|(folder, last)| (name.filesystem, folder, last))
    })
}
