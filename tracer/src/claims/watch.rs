//! Picks, from all of a recording's file events, those that bear on one name.

use std::rc::Rc;

use super::subject::Alias;
use crate::facts::disk::{Disk, Look, Stat};
use crate::facts::{Event, File, FileType, Name, Operation, Target, Time};
use crate::paths::{split, within};
use crate::receipt::names::below;
use crate::receipt::{Placed, Recording};

pub struct Watch {
    pub alias: Alias,
    pub sightings: Vec<Sighting>,
    /// For an absent file, the path within the filesystem of the nearest folder that exists.
    pub folder: Option<Vec<u8>>,
    /// When the recording last made or removed a name in that folder.
    pub folder_changed: Option<Time>,
    /// The names in that folder that the recording has made or removed.
    pub neighbours: foldhash::HashSet<Vec<u8>>,
    /// Events on files that have several names, under some other name.
    linked: Vec<Sighting>,
}

pub struct Sighting {
    pub placed: Rc<Placed>,
    pub act: Act,
    pub relation: Relation,
    pub standing: Standing,
}

/// What an event did, or tried to do, to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Make,
    Remove,
    /// A rename took the file away.
    Leave,
    /// A rename brought a file.
    Arrive,
    Write,
    Attributes,
    Read,
    /// It was opened for writing, or given another link.
    Use,
}

/// Where that name is from the watched one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    At,
    Beneath,
    Above,
    /// It is another hard link to the file, or to one beneath it.
    Link,
    /// The kernel did not resolve it, and it might really be the watched one.
    Lookalike,
}

/// Whether an event is the scope's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Inside,
    Perhaps,
    Outside,
}

impl Act {
    pub const NAMING: &[Act] = &[Act::Make, Act::Remove, Act::Leave, Act::Arrive];

    fn is_naming(self) -> bool {
        Act::NAMING.contains(&self)
    }
}

impl Sighting {
    pub fn succeeded(&self) -> bool {
        self.placed.event.errno.is_none()
    }

    /// Whether it succeeded on the watched file, or on something in it.
    pub fn took_place(&self) -> bool {
        self.succeeded() && matches!(self.relation, Relation::At | Relation::Beneath)
    }

    pub fn time(&self) -> Time {
        self.placed.event.time
    }

    pub fn is(&self, acts: &[Act], relations: &[Relation]) -> bool {
        acts.contains(&self.act) && relations.contains(&self.relation)
    }

    /// Whether the kernel resolved its names, and it is more than a mapping.
    pub fn is_certain(&self) -> bool {
        let operation = &self.placed.event.operation;
        operation.names().all(|name| name.certain)
            && !matches!(operation, Operation::Write { mapped: true, .. })
    }
}

impl Watch {
    pub fn new(alias: Alias) -> Watch {
        let folder = match (&alias.look, &alias.seen_at) {
            (Look::Absent { folder, .. }, Some(path)) => within(path, folder).and_then(|rest| {
                let folder = alias.name.path.strip_suffix(rest)?;
                Some(
                    folder
                        .strip_suffix(b"/")
                        .filter(|it| !it.is_empty())
                        .unwrap_or(folder)
                        .to_vec(),
                )
            }),
            _ => None,
        };
        Watch {
            alias,
            sightings: Vec::new(),
            folder,
            folder_changed: None,
            neighbours: Default::default(),
            linked: Vec::new(),
        }
    }

    pub fn name(&self) -> &Name {
        &self.alias.name
    }

    pub fn look(&self) -> &Look {
        &self.alias.look
    }

    /// Whether any event, in any scope, named it or something in it.
    pub fn was_tried(&self) -> bool {
        self.sightings.iter().any(|it| matches!(it.relation, Relation::At | Relation::Beneath))
    }

    pub fn push(&mut self, placed: &Rc<Placed>, standing: Standing) {
        let operation = &placed.event.operation;
        let Some(file) = operation.file() else { return };
        let (acts, arrival) = acts(operation, placed.event.errno.is_none());
        let sighting = |act, relation| Sighting { placed: placed.clone(), act, relation, standing };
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

    /// Notes the names that an event made or removed in the folder that lacks the file.
    pub fn push_neighbour(&mut self, event: &Event) {
        let (Some(file), None) = (event.operation.file(), event.errno) else { return };
        let ([act, _], arrival) = acts(&event.operation, true);
        let named =
            [act.filter(|_| !file.unlinked), arrival].into_iter().zip(event.operation.names());
        for (_, name) in named.filter(|(act, _)| act.is_some_and(Act::is_naming)) {
            if let Some((parent, last)) = split(&name.path)
                && name.filesystem == self.name().filesystem
                && self.folder.as_deref() == Some(parent)
            {
                self.folder_changed = Some(event.time);
                if !self.neighbours.contains(last) {
                    self.neighbours.insert(last.to_vec());
                }
            }
        }
    }

    fn has_links(&self, file: &File) -> bool {
        file.name.filesystem == self.name().filesystem && file.inode.is_some_and(|it| it.linked)
    }

    fn relate(&self, name: &Name, act: Act, placed: &Placed) -> Option<Relation> {
        let watched = &self.alias.name;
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

    /// Adds what was done to the file through its other names, once all events are in.
    pub fn follow_links(&mut self, recording: &Recording, disk: &dyn Disk) {
        let mut linked = std::mem::take(&mut self.linked);
        let inode = |it: &Sighting| it.placed.event.operation.file()?.inode;
        let on_disk = match (self.look(), &self.alias.seen_at) {
            (Look::Present(stat), Some(path)) if stat.kind == FileType::Dir => {
                let changes =
                    linked.iter().any(|it| matches!(it.act, Act::Write | Act::Attributes));
                if changes {
                    disk.hard_links(path).into_iter().map(|it| it.1).collect()
                } else {
                    Vec::new()
                }
            }
            (look, _) => look.stat().copied().into_iter().collect(),
        };
        let on_disk: foldhash::HashMap<u64, Stat> =
            on_disk.into_iter().map(|stat| (stat.inode, stat)).collect();
        // The file may be gone by now, and then only the events under its own name identify it.
        let own = self
            .sightings
            .iter()
            .filter(|it| matches!(it.relation, Relation::At | Relation::Beneath));
        let recorded: foldhash::HashSet<_> = own.filter_map(inode).filter(|it| it.linked).collect();
        linked.retain(|it| {
            let Some(inode) = inode(it) else { return false };
            let is_that_file = |stat: &Stat| {
                // An inode's number is given out again once its file is gone.
                let in_time = stat.born.is_none_or(|born| born <= recording.wall(it.time()) + LAG);
                in_time && (inode.volume == 0 || inode.volume == stat.device)
            };
            recorded.contains(&inode) || on_disk.get(&inode.number).is_some_and(is_that_file)
        });
        self.sightings.extend(linked);
        self.sightings.sort_by_key(|it| it.placed.seq);
    }
}

/// How far a file's times may be from the recording's, in nanoseconds. They come from a clock that
/// ticks as seldom as every 10 ms.
pub const LAG: i128 = 20_000_000;

/// What an operation does to its file, and to its destination.
fn acts(operation: &Operation, succeeded: bool) -> ([Option<Act>; 2], Option<Act>) {
    use Operation::*;
    let one = |act| [Some(act), None];
    match operation {
        Open { created: true, .. } => (one(Act::Make), None),
        Open { truncated: true, .. } | Write { .. } | Truncate { .. } => (one(Act::Write), None),
        Open { read, write, .. } => {
            let writing = if succeeded { Act::Use } else { Act::Write };
            ([read.then_some(Act::Read), write.then_some(writing)], None)
        }
        Mkdir { .. } | Mknod { .. } | Symlink { .. } => (one(Act::Make), None),
        Unlink { .. } | Rmdir { .. } => (one(Act::Remove), None),
        Rename { target, .. } if succeeded && **target == Target::Same => (one(Act::Use), None),
        Rename { .. } => (one(Act::Leave), Some(Act::Arrive)),
        Link { .. } => (one(Act::Use), Some(Act::Make)),
        Chmod { .. } | Chown { .. } | Utime { .. } | Xattr { .. } => (one(Act::Attributes), None),
        Start(_) | Exec(_) | FailedExec { .. } | UnseenExec | Exit(_) | Chdir { .. } => {
            ([None; 2], None)
        }
    }
}
