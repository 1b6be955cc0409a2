//! Picks, from all of a recording's file events, those that bear on one name.

use std::rc::Rc;

use super::links::was_there;
use super::subject::Alias;
use crate::facts::disk::{Disk, Look, Stat};
use crate::facts::{Event, File, FileType, Name, Operation, Target, Time};
use crate::paths::{split, within};
use crate::receipt::names::below;
use crate::receipt::{Placed, Recording};
use bstr::BString;
use foldhash::HashMap;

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
    /// It is by another hard link, and the watched name may have come only later.
    pub is_doubtful: bool,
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
        !self.is_doubtful
            && operation.names().all(|name| name.certain)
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
        let sighting = |act, relation| Sighting {
            placed: placed.clone(),
            act,
            relation,
            standing,
            is_doubtful: false,
        };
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
    pub fn follow_links(&mut self, recording: &Recording, disk: &dyn Disk, end: Option<Time>) {
        let mut linked = std::mem::take(&mut self.linked);
        if linked.is_empty() {
            return;
        }
        let inode = |it: &Sighting| it.placed.event.operation.file()?.inode;
        let changes = || linked.iter().any(|it| matches!(it.act, Act::Write | Act::Attributes));
        let mut on_disk = HashMap::<u64, Vec<_>>::default();
        if let (Look::Present(stat), Some(path)) = (self.look(), &self.alias.seen_at) {
            let is_searched = stat.kind == FileType::Dir && changes();
            let found =
                if is_searched { disk.hard_links(path) } else { vec![(path.clone(), *stat)] };
            found.into_iter().for_each(|link| on_disk.entry(link.1.inode).or_default().push(link));
        }
        // The file may be gone by now, and then only the events under its own name identify it.
        let mut own = HashMap::<_, Vec<&Sighting>>::default();
        for sighting in self.sightings.iter().filter(|it| it.took_place()) {
            let displaced = sighting
                .placed
                .event
                .operation
                .inodes()
                .nth(1)
                .filter(|_| sighting.act == Act::Arrive);
            for it in inode(sighting).into_iter().chain(displaced.map(|it| it.1)) {
                own.entry((it.number, it.generation, it.volume)).or_default().push(sighting);
            }
        }
        // And someone else may have removed a name that no event has.
        let path = recording.names.shown(self.name());
        let found = recording.links.range(path.clone()..).take_while(|it| it.0.starts_with(&path));
        let at_first: foldhash::HashSet<_> =
            found.filter(|it| within(it.0, &path).is_some()).filter_map(|it| *it.1).collect();
        linked.retain_mut(|it| {
            let Some(file) = inode(it) else { return false };
            let history = own
                .get(&(file.number, file.generation, file.volume))
                .map_or(&[][..], Vec::as_slice);
            let (before, after) =
                history.split_at(history.partition_point(|own| own.placed.seq < it.placed.seq));
            // Whether the watched name had the file before such an event, and after it.
            let had = |own: &Sighting| match own.act {
                Act::Make | Act::Arrive => {
                    let came = inode(own).is_some_and(|it| it.number == file.number);
                    (!came, came)
                }
                Act::Remove | Act::Leave => (true, false),
                _ => (true, true),
            };
            let (since, until) =
                (before.last().map(|it| had(it).1), after.first().map(|it| had(it).0));
            if since == Some(true) || until == Some(true) && since.is_none() {
                return true;
            }
            let is_that_file = |(path, stat): &&(BString, Stat)| {
                // An inode's number is given out again once its file is gone.
                let in_time = stat.born.is_none_or(|born| born <= recording.wall(it.time()) + LAG);
                let came_later = |own: &&Sighting| {
                    let name = own.placed.event.operation.destination();
                    !had(own).0 && name.is_some_and(|name| recording.names.shown(name) == *path)
                };
                in_time
                    && (file.volume == 0 || file.volume == stat.device)
                    && !after.iter().any(came_later)
            };
            let names: Vec<_> =
                on_disk.get(&file.number).into_iter().flatten().filter(is_that_file).collect();
            it.is_doubtful =
                !names.iter().any(|link| was_there(recording, disk, link, it.time(), end));
            !names.is_empty() || since.is_none() && at_first.contains(&file.number)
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
        OutputClosed | MissingArgument { .. } => ([None; 2], None),
        Connect(_) | Listen(_) | Unlisten { .. } | Signal(_) => ([None; 2], None),
    }
}
