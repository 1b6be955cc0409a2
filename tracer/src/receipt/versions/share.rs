//! The steps that a set of events has a share in, and what they say of its changes.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::index::{NameIx, StepIx, Versions};
use crate::facts::version::State;
use crate::facts::{FileType, Name, Operation, Seq};
use crate::paths::{join, split};
use crate::receipt::change::{Change, Comparison, Effect, Placed};

/// A stretch in which a scope, and nobody else, altered a name. Where its work cannot be parted
/// from that of others, both states are unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The number of its first event.
    pub first: Seq,
    pub before: State,
    pub after: State,
}

/// Takes the events of a scope, in order.
#[derive(Clone, Default)]
pub struct Share {
    versions: Arc<Versions>,
    /// How many of each step's events it has taken.
    taken: HashMap<StepIx, u32>,
    /// The first of each run of events on a name that no step accounts for, as when the collector was
    /// killed, and the names that are in such a run.
    uncovered: Vec<(NameIx, Seq)>,
    in_gap: HashSet<NameIx>,
    /// The steps in which it renamed something.
    moves: HashSet<StepIx>,
}

type Edits = HashMap<NameIx, Vec<Edit>>;

impl Share {
    pub fn new(versions: &Arc<Versions>) -> Share {
        Share { versions: versions.clone(), ..Share::default() }
    }

    pub fn push(&mut self, placed: &Placed) {
        let versions = &*self.versions;
        if versions.is_empty() || placed.event.altered().next().is_none() {
            return;
        }
        let steps = versions.steps_of(placed.seq);
        steps.clone().for_each(|step| *self.taken.entry(step).or_default() += 1);
        if matches!(placed.event.operation, Operation::Rename { .. }) {
            self.moves.extend(steps.clone());
        }
        for name in placed.event.altered().filter_map(|name| versions.find(name)) {
            if steps.clone().any(|step| versions.steps[step as usize].name == name) {
                self.in_gap.remove(&name);
            } else if self.in_gap.insert(name) {
                self.uncovered.push((name, placed.seq));
            }
        }
    }

    /// Each compared name that the scope altered, with its edits in order. Between two of them,
    /// someone else changed the file. The files in a folder that it moved are among the names.
    pub fn edits(&self) -> Vec<(Name, Vec<Edit>)> {
        self.named(self.by_name(true))
    }

    /// The same, with an edit for each step.
    pub fn pieces(&self) -> Vec<(Name, Vec<Edit>)> {
        self.named(self.by_name(false))
    }

    fn named(&self, edits: Edits) -> Vec<(Name, Vec<Edit>)> {
        let named = edits.into_iter().map(|(name, edits)| (self.versions.name(name), edits));
        let mut named: Vec<_> = named.collect();
        named.sort_unstable_by(|(a, _), (b, _)| {
            (a.filesystem, &a.path).cmp(&(b.filesystem, &b.path))
        });
        named
    }

    fn by_name(&self, joins: bool) -> Edits {
        let unknown = |first| Edit { first, before: State::Unknown, after: State::Unknown };
        let taken = self.taken.iter().map(|(index, &taken)| {
            let step = &self.versions.steps[*index as usize];
            let is_own = taken == step.events && !self.versions.doubted[step.name as usize];
            let edit = Edit { first: step.first, before: step.before, after: step.after };
            (step.name, if is_own { edit } else { unknown(step.first) }, self.moves.contains(index))
        });
        let uncovered = self.uncovered.iter().map(|&(name, seq)| (name, unknown(seq), false));
        let mut all: Vec<_> = taken.chain(uncovered).collect();
        // Of the two ends of a rename, the old name comes first.
        all.sort_unstable_by_key(|(_, edit, _)| (edit.first, edit.before == State::Absent));
        let mut edits = Edits::default();
        // Whether it has moved a file that others changed meanwhile, maybe back to a name that it left.
        let mut carries_others = false;
        for (name, edit, is_move) in all {
            let edits = edits.entry(name).or_insert_with(|| Vec::with_capacity(1));
            let may_return = is_move && carries_others && edit.before == State::Absent;
            match edits.last_mut() {
                Some(last) if joins && last.after.equals(&edit.before) && !may_return => {
                    last.after = edit.after;
                }
                _ => edits.push(edit),
            }
            carries_others |= is_move && edits.len() > 1;
        }
        edits
    }

    /// Fills in what is known of the bytes of `changes`, which are the net effects of the same events.
    pub fn compare(&self, changes: &mut [Change]) {
        if self.taken.is_empty() {
            return;
        }
        let edits = self.by_name(true);
        let of = |name: &Name| edits.get(&self.versions.find(name)?).map(Vec::as_slice);
        let folders = changes.iter().filter(|it| it.kind == FileType::Dir);
        let moved: HashMap<_, _> = folders
            .filter_map(|it| Some(((it.name.filesystem, it.name.path.clone()), it.from.clone()?)))
            .collect();
        // Where a file was before the scope moved a folder above it.
        let at_start = |name: &Name| {
            let above = std::iter::successors(split(&name.path), |(folder, _)| split(folder));
            above.take_while(|_| !moved.is_empty()).find_map(|(folder, _)| {
                let from = moved.get(&(name.filesystem, folder.into()))?;
                Some(Name { path: join(&from.path, name.path.get(folder.len() + 1..)?), ..*from })
            })
        };
        for change in changes.iter_mut().filter(|it| it.is_lasting()) {
            let Some(own) = of(&change.name) else { continue };
            let from = match change.effect {
                Effect::Deleted | Effect::Created => None,
                _ => change.from.clone().or_else(|| at_start(&change.name)),
            };
            let comparison = match from {
                Some(from) => across(of(&from).unwrap_or_default(), own, change),
                None => in_place(own, change.effect),
            };
            change.comparison = (comparison != Comparison::default()).then(|| comparison.into());
        }
    }
}

fn in_place(edits: &[Edit], effect: Effect) -> Comparison {
    let before = edits[0].before;
    // Another file may have come to a deleted one's name, with a folder that was moved.
    let after =
        if effect == Effect::Deleted { State::Absent } else { edits[edits.len() - 1].after };
    let mut whole = between(&before, &after);
    if edits.len() > 1 {
        let each = || edits.iter().map(|edit| between(&edit.before, &edit.after));
        // Others worked in between, so the two ends alone say nothing of the scope's own work.
        let agreed =
            |ends: Option<bool>, unchanged: bool, aspect: fn(Comparison) -> Option<bool>| {
                if each().all(|it| aspect(it) == Some(unchanged)) {
                    return Some(unchanged);
                }
                ends.filter(|&ends| ends != unchanged && each().any(|it| aspect(it) == Some(ends)))
            };
        let was_away = edits[1..].iter().any(|edit| edit.before == State::Absent);
        whole.same = agreed(whole.same, true, |it| it.same).filter(|_| !was_away);
        whole.mode_changed = agreed(whole.mode_changed, false, |it| it.mode_changed);
        whole.discarded = each().any(|it| it.discarded);
    }
    whole
}

/// For a file that has another name than it had.
fn across(old: &[Edit], new: &[Edit], change: &Change) -> Comparison {
    let before = old.first().map_or(State::Unknown, |edit| edit.before);
    let mut whole = between(&before, &new[new.len() - 1].after);
    let is_written = change.modified || change.effect == Effect::Modified;
    let is_alone = old.len() == 1 && new.len() == 1;
    whole.same = whole.same.filter(|&same| is_alone && (same || is_written));
    whole.mode_changed = whole.mode_changed.filter(|_| is_alone);
    whole
}

fn between(before: &State, after: &State) -> Comparison {
    let size = |state: &State| {
        let has_bytes = |kind| matches!(kind, FileType::File | FileType::Symlink);
        state.held().filter(|held| has_bytes(held.kind)).map(|held| held.size)
    };
    let both = before.held().zip(after.held());
    let is_folder = |state: &State| state.held().is_some_and(|held| held.kind == FileType::Dir);
    let same = before.has_bytes_of(after).filter(|&same| !(same && is_folder(before)));
    let is_gone = after.held().map_or(*after == State::Absent, |it| it.size == 0 || it.in_git);
    Comparison {
        same,
        size_before: size(before),
        size: size(after),
        discarded: before.held().is_some_and(|it| it.unsaved) && is_gone && same == Some(false),
        type_before: both.filter(|(old, new)| old.kind != new.kind).map(|(old, _)| old.kind),
        mode_changed: both.map(|(old, new)| old.mode != new.mode),
    }
}
