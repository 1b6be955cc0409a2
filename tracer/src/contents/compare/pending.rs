//! The names that have been touched since they were last read.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use super::act::{Clock, Deed, Stamp};
use super::tally::Tally;
use super::watch::{Notice, below};
use crate::facts::{ProcessId, Seq};

pub type GroupId = u64;

#[derive(Default)]
pub struct Touched {
    pub path: BString,
    /// The tree's events that altered it, and when the first was.
    pub events: Vec<Seq>,
    pub began: Clock,
    /// Whether the name was taken before the first of them, and is after the last, by their word.
    pub was_present: Option<bool>,
    pub is_present: Option<bool>,
    /// One of them names only a folder above it.
    pub was_carried: bool,
    /// The tree did what is heard as a write, and one was heard.
    wrote: bool,
    modified: bool,
}

/// Names that renames have joined. What is done under one can be heard under another.
#[derive(Default)]
pub struct Group {
    pub names: Vec<Touched>,
    pub tally: Tally,
    pub is_altered: bool,
}

#[derive(Default)]
pub struct Pending {
    places: BTreeMap<BString, (GroupId, usize)>,
    pub groups: HashMap<GroupId, Group>,
    next: GroupId,
    /// How many events they hold.
    pub events: usize,
    /// When writers ended.
    exits: HashMap<ProcessId, Clock>,
}

impl Pending {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn get(&self, path: &[u8]) -> Option<(&Touched, &Tally)> {
        let (id, at) = self.places.get(path.as_bstr())?;
        self.groups.get(id).map(|group| (&group.names[*at], &group.tally))
    }

    pub fn below(&self, folder: &[u8]) -> impl Iterator<Item = &BString> {
        self.places.range(below(folder)).map(|(path, _)| path)
    }

    fn enter(&mut self, path: &[u8]) -> (&mut Group, usize) {
        let (id, at) = self.places.get(path.as_bstr()).copied().unwrap_or_else(|| {
            self.next += 1;
            self.places.insert(path.into(), (self.next, 0));
            (self.next, 0)
        });
        let names = || vec![Touched { path: path.into(), ..Touched::default() }];
        (self.groups.entry(id).or_insert_with(|| Group { names: names(), ..Group::default() }), at)
    }

    pub fn tally(&mut self, path: &[u8]) -> &mut Tally {
        &mut self.enter(path).0.tally
    }

    pub fn hear(&mut self, path: &[u8], notice: Notice, time: Clock) {
        let (group, at) = self.enter(path);
        group.tally.hear(notice, time);
        let name = &mut group.names[at];
        if notice == Notice::Modified && !std::mem::replace(&mut name.modified, true) {
            group.tally.strays += usize::from(!name.wrote);
        }
    }

    pub fn did(&mut self, path: &[u8], stamp: Stamp, deed: Deed, alters: bool) {
        self.events += usize::from(alters);
        let (group, at) = self.enter(path);
        group.tally.did(stamp, deed);
        let name = &mut group.names[at];
        if deed.is_heard_as_write() && !std::mem::replace(&mut name.wrote, true) {
            group.tally.strays -= usize::from(name.modified);
        }
        if !alters {
            return;
        }
        let (was, is) = match deed {
            Deed::Opened { created: true, .. } | Deed::Made => (Some(false), Some(true)),
            Deed::Removed | Deed::MovedAway => (Some(true), Some(false)),
            Deed::MovedHere { taken } => (taken, Some(true)),
            Deed::Carried { present } => (present.map(|it| !it), present),
            _ => (Some(true), Some(true)),
        };
        if name.events.is_empty() {
            (name.began, name.was_present) = (stamp.time, was);
        }
        name.events.extend((name.events.last() != Some(&stamp.seq)).then_some(stamp.seq));
        name.was_carried |= matches!(deed, Deed::Carried { .. });
        (name.is_present, group.is_altered) = (is, true);
    }

    pub fn join(&mut self, a: &[u8], b: &[u8]) {
        let size = |path: &[u8]| {
            let (id, _) = self.places.get(path.as_bstr())?;
            Some((self.groups.get(id)?.names.len(), *id))
        };
        let (Some(a), Some(b)) = (size(a), size(b)) else { return };
        let ((_, small), (_, large)) = (a.min(b), a.max(b));
        let Some(small) = (small != large).then(|| self.groups.remove(&small)).flatten() else {
            return;
        };
        let group = self.groups.entry(large).or_default();
        group.tally.add(small.tally);
        group.is_altered |= small.is_altered;
        for name in small.names {
            self.places.insert(name.path.clone(), (large, group.names.len()));
            group.names.push(name);
        }
    }

    pub fn take(&mut self, id: GroupId) -> Group {
        let group = self.groups.remove(&id).unwrap_or_default();
        for name in &group.names {
            self.places.remove(&name.path);
            self.events = self.events.saturating_sub(name.events.len());
        }
        group
    }

    pub fn exited(&mut self, process: ProcessId, time: Clock) {
        self.exits.insert(process, time);
        if self.exits.len() > 1024 + self.groups.len() {
            self.retire_writers();
        }
    }

    /// Takes out the writers that have ended. Each may have written until then.
    pub fn retire_writers(&mut self) {
        if self.exits.is_empty() {
            return;
        }
        for Group { tally, .. } in self.groups.values_mut() {
            tally.writers.retain(|(process, _)| {
                let ended = self.exits.get(process);
                tally.acted = tally.acted.max(ended.copied().unwrap_or(0));
                ended.is_none()
            });
        }
        self.exits.clear();
    }

    pub fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.groups.values_mut().map(|group| &mut group.tally)
    }
}
