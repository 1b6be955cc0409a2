//! A name that a scope's claims are about: its events, and which of those are the scope's.

use std::rc::Rc;

use bstr::BString;
use foldhash::HashMap;

use super::links::was_there;
use super::sighting::{Act, Relation, Sighting, Standing};
use super::subject::Alias;
use super::trail::Neighbours;
use crate::facts::disk::{Disk, Look, Stat};
use crate::facts::{FileType, Name, Seq, Time};
use crate::paths::within;
use crate::receipt::Recording;

pub struct Watch {
    pub alias: Alias,
    /// These two are those of the name's [`Trail`](super::trail::Trail).
    pub sightings: Rc<[Sighting]>,
    pub linked: Rc<[Sighting]>,
    own: Vec<(Seq, Standing)>,
    /// For an absent file, the path within the filesystem of the nearest folder that exists.
    pub folder: Option<Vec<u8>>,
    pub neighbours: Rc<Neighbours>,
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
        let (sightings, linked, own, neighbours) = Default::default();
        Watch { alias, sightings, linked, own, folder, neighbours }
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

    /// Notes an event that is the scope's, or may be. They come in order.
    pub fn own(&mut self, seq: Seq, standing: Standing) {
        self.own.push((seq, standing));
    }

    pub fn standing(&self, sighting: &Sighting) -> Standing {
        let found = self.own.binary_search_by_key(&sighting.placed.seq, |it| it.0);
        found.map_or(Standing::Outside, |place| self.own[place].1)
    }

    /// The sightings that have at least this standing, which is not `Outside`.
    pub fn ours(&self, least: Standing) -> impl Iterator<Item = &Sighting> {
        self.own.iter().filter(move |it| it.1 <= least).flat_map(|&(seq, _)| {
            let first = self.sightings.partition_point(|it| it.placed.seq < seq);
            self.sightings[first..].iter().take_while(move |it| it.placed.seq == seq)
        })
    }

    /// Adds what was done to the file through its other names, once all events are in.
    pub fn follow_links(&mut self, recording: &Recording, disk: &dyn Disk, end: Option<Time>) {
        let mut linked = std::mem::take(&mut self.linked).to_vec();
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
        if !linked.is_empty() {
            let mut all = [&self.sightings[..], &linked].concat();
            all.sort_by_key(|it| it.placed.seq);
            self.sightings = all.into();
        }
    }
}

/// How far a file's times may be from the recording's, in nanoseconds. They come from a clock that
/// ticks as seldom as every 10 ms.
pub const LAG: i128 = 20_000_000;
