//! Reads the names that were touched, and decides whether what they hold is the tree's own work.

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};
use tracing::debug;

use super::act::{Clock, Found, MILLISECOND, now, wall};
use super::disk::open_for_writing;
use super::intake::Intake;
use super::known::{Digest, Known};
use super::limits::{self, Cap};
use super::pending::{Group, GroupId, Touched};
use super::project::{Project, Tools};
use super::steps::Steps;
use super::tally::Tally;
use crate::facts::FileType;
use crate::facts::version::{State, Version};
use crate::paths::split;

/// How many groups are read before the notices are looked at again.
const CHUNK: usize = 64;
/// An event is stamped when its syscall returns, which can be this long after its effect.
const LAG: Clock = 50 * MILLISECOND;
/// How long a new folder may have gone unwatched, where the files' change times prove nothing.
const UNWATCHED: Clock = 1000 * MILLISECOND;

enum Look {
    Failed,
    Absent,
    /// It is as it is known to be.
    Same,
    Present(Known),
}

pub struct Settler<'a> {
    pub project: &'a mut Project,
    pub tools: &'a mut Tools,
    pub intake: &'a mut Intake,
    pub steps: &'a mut Steps,
    /// The names of what each writer has open, as they were at the first look.
    pub open: HashMap<u32, HashSet<BString>>,
}

impl Settler<'_> {
    /// Every event of these groups has been entered. One that is heard of again stays pending.
    pub fn settle(mut self, due: &[GroupId]) {
        for chunk in due.chunks(CHUNK) {
            let began = now();
            let looks: Vec<_> = chunk.iter().map(|id| self.look(*id)).collect();
            let is_quiet = self.intake.listen(self.project, self.tools);
            for (&id, (noticed, looks)) in chunk.iter().zip(looks) {
                let group = self.project.pending.groups.get(&id);
                if is_quiet
                    && group.is_some_and(|it| it.tally.noticed == noticed)
                    && noticed < began
                {
                    let group = self.project.pending.take(id);
                    self.conclude(group, looks, began);
                    continue;
                }
                for look in looks {
                    if let Look::Present(known) = look {
                        self.tools.release(Some(known));
                    }
                }
            }
        }
        self.project.close_repositories();
    }

    /// Gives a group up, for what is still being written when the recording ends.
    pub fn abandon(&mut self, id: GroupId) {
        let mut group = self.project.pending.take(id);
        group.tally.is_doubted = true;
        let looks = group.names.iter().map(|_| Look::Failed).collect();
        self.conclude(group, looks, now());
    }

    fn look(&mut self, id: GroupId) -> (Clock, Vec<Look>) {
        let Some(Group { names, tally, .. }) = self.project.pending.groups.get(&id) else {
            return (0, Vec::new());
        };
        let noticed = tally.noticed;
        let paths: Vec<_> =
            names.iter().map(|it| (it.path.clone(), it.events.is_empty())).collect();
        let look = |(path, is_unaltered): (BString, bool)| {
            let entry = match self.project.disk.find(&path) {
                Ok(Some(entry)) => entry,
                Ok(None) => return Look::Absent,
                Err(_) => return Look::Failed,
            };
            if is_unaltered
                && self.project.files.get(&path).is_some_and(|it| it.still_holds(&entry.stat))
            {
                return Look::Same;
            }
            match self.project.is_bulk(&path, &entry.stat) {
                true => Look::Present(Known::unread(entry.stat)),
                false => self.tools.read(&entry, true).map_or(Look::Failed, Look::Present),
            }
        };
        (noticed, paths.into_iter().map(look).collect())
    }

    fn watched_since(&self, path: &[u8]) -> Option<Clock> {
        self.tools.watch.since(split(path)?.0)
    }

    fn is_held(&mut self, tally: &Tally, path: &[u8]) -> bool {
        let last = split(path).map_or(path, |(_, last)| last).as_bstr();
        tally.writers.iter().any(|&(_, pid)| {
            self.open.entry(pid).or_insert_with(|| open_for_writing(pid)).contains(last)
        })
    }

    /// Whether the tree alone has been at work on the group.
    fn is_own(&mut self, Group { names, tally, .. }: &Group, looks: &[Look]) -> bool {
        if tally.is_doubted || tally.has_others() {
            return false;
        }
        let mut was_watched = true;
        for (name, look) in names.iter().zip(looks).filter(|(name, _)| !name.events.is_empty()) {
            let since = self.watched_since(&name.path);
            was_watched &= since.is_some_and(|since| since + LAG < name.began);
            let Look::Present(Known { stat, .. }) = look else {
                if matches!(look, Look::Absent) && name.is_present == Some(true) {
                    return false;
                }
                continue;
            };
            let is_plausible = match tally.writers[..] {
                [] => stat.kind == FileType::Dir || stat.changed <= wall(tally.acted),
                // With the writer's own close still to come, the one that was heard is another's.
                _ => {
                    since.is_some_and(|since| since < name.began + UNWATCHED)
                        && (tally.is_open() || !self.is_held(tally, &name.path))
                }
            };
            if since.is_none() || name.is_present == Some(false) || !is_plausible {
                return false;
            }
        }
        !(was_watched && tally.has_unheard())
    }

    /// Nothing has been heard of the group since `looked`, when its reading began.
    fn conclude(&mut self, group: Group, looks: Vec<Look>, looked: Clock) {
        let is_own = group.is_altered && self.is_own(&group, &looks);
        let Group { names, tally, .. } = group;
        if !is_own && !tally.is_blank() {
            debug!("{:?} is not known to be the tree's work alone: {tally:?}", names[0].path);
        }
        let (mut unsaved, mut halves) = (Vec::new(), Vec::new());
        for (name, look) in names.into_iter().zip(looks) {
            if tally.is_open() && self.is_held(&tally, &name.path) {
                let next = self.project.pending.tally(&name.path);
                (next.opens, next.writers) = (tally.opens.max(0), tally.writers.clone());
            }
            if matches!(look, Look::Same) {
                continue;
            }
            let mut old = self.project.files.remove(&name.path);
            let before = if is_own { self.before(&name, old.as_mut()) } else { State::Unknown };
            unsaved.extend(before.held().filter(|it| it.unsaved).and_then(|it| it.version));
            halves.push((name, look, old, before));
        }
        let is_alone = halves.len() == 1;
        for (name, look, mut old, before) in halves {
            let (mut new, absent) = match look {
                Look::Present(known) => (Some(known), State::Unknown),
                Look::Absent if is_own => (None, State::Absent),
                _ => (None, State::Unknown),
            };
            let after = match &mut new {
                Some(new) if name.events.is_empty() => {
                    new.is_others = self.is_others(&tally, old.as_ref(), new);
                    State::Unknown
                }
                Some(new) if is_own => self.after(&name.path, new, &before, &unsaved),
                _ => absent,
            };
            let is_empty = after.held().map_or(after == State::Absent, |it| it.size == 0);
            if is_alone && is_empty && !unsaved.is_empty() {
                self.steps.emptied.insert(name.path.clone());
            }
            if !name.events.is_empty() && !before.equals(&after) {
                self.steps.keep(self.tools, before.held(), old.as_mut());
                self.steps.keep(self.tools, after.held(), new.as_mut());
            }
            self.remember(&name.path, &tally, old, new, looked);
            // A reader takes an event that is in no step for one of which nothing is known.
            let is_news = match (before, after) {
                _ if name.was_carried => true,
                (State::Unknown, State::Unknown | State::Absent) => false,
                // Temporary files must not use up the cap.
                (State::Absent, State::Absent) => self.steps.count < limits::STEPS / 10,
                _ => true,
            };
            if if name.events.is_empty() { tally.is_lost && old.is_some() } else { is_news } {
                self.steps.count += 1;
                let Touched { path, events, .. } = name;
                let time = tally.acted.max(tally.noticed);
                self.tools.sink.step(Found { time, path, events, before, after });
            }
        }
    }

    fn before(&mut self, name: &Touched, old: Option<&mut Known>) -> State {
        match old.filter(|it| (self.project.dropped..name.began).contains(&it.since)) {
            _ if name.events.is_empty() => State::Unknown,
            _ if name.was_present == Some(false) => State::Absent,
            Some(old) => {
                State::Present(self.steps.before(self.project, self.tools, &name.path, old))
            }
            None => State::Unknown,
        }
    }

    /// `unsaved` are the versions with others' work that were in the group, under whatever name.
    fn after(
        &mut self,
        path: &[u8],
        new: &mut Known,
        before: &State,
        unsaved: &[Version],
    ) -> State {
        let was_unsaved = before.held().is_some_and(|it| it.unsaved);
        let mut held = self.steps.after(self.project, self.tools, path, new, was_unsaved);
        held.unsaved |= held.version.is_some_and(|it| unsaved.contains(&it));
        new.is_others = held.unsaved;
        State::Present(held)
    }

    /// For a file that the tree has not altered.
    fn is_others(&self, tally: &Tally, old: Option<&Known>, new: &Known) -> bool {
        match (old, new.digest) {
            (Some(old), Digest::Read(id))
                if [Digest::Read(id), Digest::Indexed(id)].contains(&old.digest) =>
            {
                old.is_others
            }
            // It may be the tree's, from when no more new files were followed.
            (None, _) if self.tools.warned.contains(&Cap::New) => false,
            (_, digest) => digest != Digest::None && !tally.is_doubted,
        }
    }

    fn remember(
        &mut self,
        path: &[u8],
        tally: &Tally,
        old: Option<Known>,
        new: Option<Known>,
        looked: Clock,
    ) {
        self.tools.release(old);
        let Some(mut new) = new else {
            let is_gone = old.is_some() && self.tools.scratch.is_some();
            return self.intake.new = self.intake.new.saturating_sub(is_gone.into());
        };
        if self.project.files.len() >= limits::FILES {
            self.tools.reach(Cap::Files);
            return self.tools.release(Some(new));
        }
        // Somebody else is still writing it, or could do so unheard.
        let is_busy = tally.is_unfinished && tally.has_others();
        if !is_busy && !new.stat.is_linked && self.watched_since(path).is_some() {
            new.since = looked;
        }
        self.intake.new += usize::from(old.is_none());
        self.project.files.insert(path, new);
    }
}
