//! The steps and copies of a recording, by name and by event.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::facts::version::{State, Step, Stored, Version};
use crate::facts::{Fact, FilesystemId, Name, Seq};

pub(super) type NameIx = u32;
pub(super) type StepIx = u32;

#[derive(Clone, Debug)]
pub(super) struct Indexed {
    pub name: NameIx,
    pub first: Seq,
    pub events: u32,
    pub before: State,
    pub after: State,
}

#[derive(Clone, Debug, Default)]
pub struct Versions {
    names: HashMap<FilesystemId, HashMap<Arc<[u8]>, NameIx>>,
    paths: Vec<(FilesystemId, Arc<[u8]>)>,
    /// For each name, whether it was altered while events were being lost.
    pub(super) doubted: Vec<bool>,
    pub(super) steps: Vec<Indexed>,
    events: Vec<(Seq, StepIx)>,
    /// `events`, sorted when it is first needed.
    by_event: OnceLock<Vec<(Seq, StepIx)>>,
    copies: HashMap<Version, Stored>,
}

impl Versions {
    /// Takes a step or a copy, and gives any other fact back.
    pub fn absorb(shared: &mut Arc<Versions>, fact: Fact) -> Option<Fact> {
        match fact {
            Fact::Step(step) => Arc::make_mut(shared).add_step(*step),
            Fact::Stored(copy) => Arc::make_mut(shared).add_copy(copy),
            fact => return Some(fact),
        }
        None
    }

    pub fn add_step(&mut self, Step { name, events, before, after, .. }: Step) {
        let names = self.names.entry(name.filesystem).or_default();
        let name = *names.entry(name.path[..].into()).or_insert_with_key(|path| {
            self.paths.push((name.filesystem, path.clone()));
            self.doubted.push(false);
            self.doubted.len() as NameIx - 1
        });
        let Some(&first) = events.first() else { return self.doubted[name as usize] = true };
        let step = self.steps.len() as StepIx;
        self.steps.push(Indexed { name, first, events: events.len() as u32, before, after });
        self.events.extend(events.into_iter().map(|seq| (seq, step)));
        self.by_event.take();
    }

    pub fn add_copy(&mut self, copy: Stored) {
        self.copies.insert(copy.version, copy);
    }

    /// What the journal takes to give the bytes of a version, if it has them.
    pub fn copy(&self, version: Version) -> Option<&Stored> {
        self.copies.get(&version)
    }

    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether the name was compared.
    pub fn has(&self, name: &Name) -> bool {
        self.find(name).is_some()
    }

    /// Whether git had a copy of what an event replaced at this name.
    pub fn was_in_git(&self, name: &Name, seq: Seq) -> bool {
        let mut steps = self.steps_of(seq).map(|it| &self.steps[it as usize]);
        steps.any(|it| {
            Some(it.name) == self.find(name) && it.before.held().is_some_and(|it| it.in_git)
        })
    }

    pub(super) fn find(&self, name: &Name) -> Option<NameIx> {
        self.names.get(&name.filesystem)?.get(&name.path[..]).copied()
    }

    pub(super) fn name(&self, name: NameIx) -> Name {
        let (filesystem, path) = &self.paths[name as usize];
        Name { filesystem: *filesystem, path: path[..].into(), certain: true }
    }

    /// The steps that an event is a part of.
    pub(super) fn steps_of(&self, seq: Seq) -> impl Iterator<Item = StepIx> + Clone {
        let sorted = self.by_event.get_or_init(|| {
            let mut sorted = self.events.clone();
            sorted.sort_unstable();
            sorted
        });
        // Where too many files change, the steps stop long before the events do.
        let sorted = if sorted.last().is_some_and(|it| it.0 >= seq) { &sorted[..] } else { &[] };
        let rest = &sorted[sorted.partition_point(|it| it.0 < seq)..];
        rest.iter().take_while(move |it| it.0 == seq).map(|it| it.1)
    }
}
