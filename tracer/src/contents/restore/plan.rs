//! What has to change on the disk for a scope's work to be taken back. Nothing is written here.

use std::collections::BTreeMap;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashSet;

use super::disk;
use super::reason::Reason;
use crate::contents::merge::{self, Step};
use crate::contents::patch::Entry;
use crate::paths::{join, split, upwards, within};

/// The rights that a folder's owner needs to work in it.
pub(super) const OPEN: u32 = 0o700;

/// What the scope did to one path.
pub struct History {
    /// The folder that nothing outside of is touched.
    pub root: BString,
    /// In order, and at least one.
    pub steps: Result<Vec<Step>, Reason>,
    /// The name was free at the start, which can be known without the steps.
    pub is_new: bool,
    /// The new name to which the scope moved the file, leaving this one free.
    pub moved_to: Option<BString>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restore {
    pub now: Entry,
    pub wanted: Entry,
    /// It keeps what others have changed.
    pub is_merged: bool,
    /// The name from which the file moves back.
    pub from: Option<BString>,
    /// It is removed only after all is written, since it holds edits that move elsewhere.
    pub(super) is_late: bool,
    pub(super) is_root: bool,
}

impl Restore {
    fn new(now: Entry, wanted: Entry) -> Restore {
        Restore { now, wanted, is_merged: false, from: None, is_late: false, is_root: false }
    }
}

/// Paths are absolute, and a folder sorts before all that is in it.
#[derive(Debug, Default)]
pub struct Plan {
    pub restores: BTreeMap<BString, Restore>,
    pub conflicts: BTreeMap<BString, Reason>,
    /// The scope's new folders that hold other files by now.
    pub kept: Vec<BString>,
}

impl Plan {
    pub fn new(histories: &BTreeMap<BString, History>) -> Plan {
        let mut plan = Plan::default();
        for (path, history) in histories {
            match in_place(path, history, histories) {
                Ok(restore) => _ = plan.restores.insert(path.clone(), restore),
                Err(reason) => _ = plan.conflicts.insert(path.clone(), reason),
            }
        }
        for (path, history) in histories {
            plan.move_back(path, history, histories);
        }
        plan.restores.retain(|_, it| it.now != it.wanted);
        plan.keep_full_folders();
        let mut writable = HashSet::default();
        for path in plan.restores.keys().cloned().collect::<Vec<_>>() {
            if let Err(reason) = plan.make_way(&path, &histories[&path].root, &mut writable) {
                plan.conflicts.insert(path, reason);
            }
        }
        plan.restores.retain(|path, _| !plan.conflicts.contains_key(path));
        plan
    }

    /// A file that was edited under its new name takes those edits back to its old one.
    fn move_back(&mut self, old: &BString, history: &History, all: &BTreeMap<BString, History>) {
        let Some(new) = &history.moved_to else { return };
        if self.conflicts.contains_key(old) || self.conflicts.contains_key(new) {
            let steps = || {
                Some(merge::joined(
                    history.steps.as_ref().ok()?,
                    all.get(new)?.steps.as_ref().ok()?,
                ))
            };
            let (Some(steps), Ok(at_old), Ok(at_new)) = (steps(), disk::look(old), disk::look(new))
            else {
                return;
            };
            let now = if at_new.is_absent() { &at_old } else { &at_new };
            // A run that was cut short may have written the old name already.
            let is_free = |wanted: &Entry| at_old.is_absent() || at_old == *wanted;
            let Some(wanted) = merge::revert(&steps, now).filter(is_free) else { return };
            let above = || upwards(new).skip(1).map(BStr::new);
            let is_replaced = |it: &Restore| it.wanted.bytes().is_some();
            if above().any(|it| self.restores.get(it).is_some_and(is_replaced)) {
                return;
            }
            for folder in above() {
                self.restores.get_mut(folder).into_iter().for_each(|it| it.is_late = true);
            }
            let back = Restore { is_merged: true, ..Restore::new(at_old, wanted) };
            let gone = Restore { is_late: true, ..Restore::new(at_new, Entry::Absent) };
            for (path, restore) in [(old, back), (new, gone)] {
                self.conflicts.remove(path);
                self.restores.insert(path.clone(), restore);
            }
        }
        let is_there = self.restores.get(new).is_some_and(|it| !it.now.is_absent());
        if let Some(restore) = self.restores.get_mut(old).filter(|_| is_there) {
            restore.from = Some(new.clone());
        }
    }

    fn keep_full_folders(&mut self) {
        let goes = |it: &(&BString, &Restore)| it.1.now.is_folder() && !it.1.wanted.is_folder();
        let folders: Vec<_> = self.restores.iter().filter(goes).map(|it| it.0.clone()).collect();
        for folder in folders.into_iter().rev() {
            let is_removed = |name: &BString| {
                self.restores.get(&join(&folder, name)).is_some_and(|it| it.wanted.is_absent())
            };
            match disk::list(&folder).map(|names| names.iter().all(is_removed)) {
                Ok(true) => continue,
                Ok(false) if self.restores[&folder].wanted.is_absent() => {
                    self.kept.insert(0, folder.clone());
                }
                Ok(false) => _ = self.conflicts.insert(folder.clone(), Reason::NotEmpty),
                Err(errno) => _ = self.conflicts.insert(folder.clone(), errno.into()),
            }
            self.restores.remove(&folder);
        }
    }

    /// Sees to it that `path` will have a folder, and that we may write there.
    fn make_way(
        &mut self,
        path: &BString,
        root: &BString,
        writable: &mut HashSet<BString>,
    ) -> Result<(), Reason> {
        let Restore { now, wanted, .. } = &self.restores[path];
        if now.is_folder() && (wanted.is_folder() || now.mode().is_some_and(|it| !it & OPEN != 0)) {
            disk::may_chmod(path)?;
        }
        if now.is_folder() && wanted.is_folder() {
            return Ok(());
        }
        let (is_removal, mut missing) = (wanted.is_absent(), Vec::new());
        for folder in upwards(path).skip(1).map(BStr::new) {
            if writable.contains(folder) {
                break;
            }
            let no_folder = || Reason::NoFolder(folder.into());
            match self.restores.get(folder) {
                Some(it) if it.wanted.is_folder() || is_removal => break,
                Some(_) => return Err(no_folder()),
                None if disk::is_folder(folder) => {
                    disk::may_write(folder)?;
                    writable.insert(folder.into());
                    break;
                }
                None if within(folder, root).is_none() => return Err(Reason::ProjectGone),
                None if disk::look(folder)?.is_absent() => missing.push(folder),
                None => return Err(no_folder()),
            }
        }
        let made = Restore::new(Entry::Absent, Entry::Folder { mode: 0o755 });
        self.restores.extend(missing.into_iter().map(|folder| (folder.into(), made.clone())));
        Ok(())
    }
}

fn in_place(
    path: &BString,
    history: &History,
    all: &BTreeMap<BString, History>,
) -> Result<Restore, Reason> {
    let root = &history.root;
    // The names come from a recording, which anyone may have written.
    if within(path, root).is_none() || path.split_str("/").any(|part| part == b"..") {
        return Err(Reason::OutOfReach);
    }
    let was_deleted = || {
        let steps = all.get(root).and_then(|it| it.steps.as_ref().ok());
        steps.is_some_and(|it| it[0].before.is_folder())
            && split(root).is_some_and(|(above, _)| disk::is_folder(above))
            && disk::look(root) == Ok(Entry::Absent)
    };
    let now = disk::look(path);
    if now == Ok(Entry::Absent) && !disk::is_folder(root) && !was_deleted()
        || path == root && now.as_ref().is_ok_and(|it| it.bytes().is_some())
    {
        return Err(Reason::ProjectGone);
    }
    let steps = match &history.steps {
        Err(_) if history.is_new && now == Ok(Entry::Absent) => {
            return Ok(Restore::new(Entry::Absent, Entry::Absent));
        }
        steps => steps.as_ref().map_err(Reason::clone)?,
    };
    let (now, first, last) = (now?, &steps[0].before, &steps[steps.len() - 1].after);
    // A run that was cut short may have left a folder open to its owner.
    let taken_for = match (first, &now) {
        (Entry::Folder { mode }, Entry::Folder { mode: found }) if *found == mode | OPEN => first,
        (_, Entry::Folder { .. }) if last.is_folder() && !first.is_folder() => last,
        _ => &now,
    };
    let Some(wanted) = merge::revert(steps, taken_for) else {
        return Err(match &now {
            Entry::Absent => Reason::Deleted,
            _ if now.is_same_type(last) => Reason::Edited,
            _ => Reason::Taken,
        });
    };
    let is_merged = wanted != *first;
    Ok(Restore { is_merged, is_root: path == root, ..Restore::new(now, wanted) })
}
