//! Putting events into the order of their effects.
//!
//! Syscalls do not return in that order: unlinking a large file can outlast the creation of its
//! successor. An operation takes its place when a witness sees it, and fills it when it ends.

use std::collections::VecDeque;

use crate::facts::{Event, Fact, File, Loss, LossCause, Name, Operation, ProcessId, Target, Time};
use crate::paths::{join, within};

/// How many changes of names are kept, for an operation to look for those that overlapped it.
const RECENT: usize = 4096;

enum Entry {
    Reserved { since: Time },
    Filled(Fact),
    Void,
}

/// The place of an operation that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reservation {
    position: u64,
    changes: u64,
    gave_way: bool,
}

#[derive(Default)]
pub struct Order {
    queue: VecDeque<Entry>,
    /// The position of the queue's front.
    front: u64,
    /// The latest names that were made or removed while a reservation was out, and how many there ever were.
    recent: VecDeque<Name>,
    changes: u64,
    reservations: usize,
}

impl Order {
    pub fn reserve(&mut self, since: Time) -> Reservation {
        self.reservations += 1;
        self.queue.push_back(Entry::Reserved { since });
        Reservation {
            position: self.front + self.queue.len() as u64 - 1,
            changes: self.changes,
            gave_way: false,
        }
    }

    pub fn push(&mut self, fact: Fact) {
        match &fact {
            Fact::Event(event) => self.remember(event),
            Fact::Loss(Loss { count, process, cause, .. }) => {
                tracing::debug!(count, ?cause, process = process.map(|it| it.0), "lost events")
            }
            _ => {}
        }
        self.queue.push_back(Entry::Filled(fact));
    }

    /// Adds an operation that succeeded.
    pub fn event(&mut self, time: Time, process: ProcessId, operation: Operation) {
        self.push(Fact::Event(Event { time, process, operation, errno: None }));
    }

    pub fn lose(&mut self, process: Option<ProcessId>, time: Time, cause: LossCause) {
        self.push(Fact::Loss(Loss { from: time, to: time, count: 1, process, cause }));
    }

    pub fn cancel(&mut self, reservation: Reservation) {
        self.reservations -= 1;
        if let Some(index) = self.index(reservation) {
            self.queue[index] = Entry::Void;
        }
    }

    /// Moves the place back, behind the facts that follow it, up to another such place or an event
    /// that changed one of the `sighted` names, or a folder above one.
    pub fn give_way(&mut self, reservation: &mut Reservation, sighted: &[File]) {
        let Some(mut index) = self.index(*reservation) else { return };
        let may_pass = |entry: &Entry| match entry {
            Entry::Reserved { .. } => false,
            Entry::Filled(Fact::Event(event)) => {
                !changed_names(event).any(|name| sighted.iter().any(|own| holds(name, &own.name)))
            }
            _ => true,
        };
        while self.queue.get(index + 1).is_some_and(may_pass) {
            self.queue.swap(index, index + 1);
            index += 1;
            reservation.position += 1;
            reservation.gave_way = true;
        }
    }

    /// Whether the fact after this place made or removed the name.
    pub fn is_followed_by(&self, reservation: Reservation, name: &Name) -> bool {
        let next = self.index(reservation).and_then(|index| self.queue.get(index + 1));
        matches!(next, Some(Entry::Filled(Fact::Event(it))) if changed_names(it).any(|it| it == name))
    }

    /// Puts the event in its place. With `sighted` files, the place was taken under the kernel's locks.
    pub fn fill(&mut self, reservation: Reservation, mut event: Event, sighted: Option<&[File]>) {
        self.reservations -= 1;
        let (index, exact) = (self.index(reservation), sighted.is_some());
        let is_in_doubt = |name: &&Name| match (index, sighted) {
            (Some(_), Some(files)) => {
                reservation.gave_way && files.iter().all(|it| it.name != **name)
            }
            _ => true,
        };
        if self.was_overlapped(reservation, changed_names(&event).filter(is_in_doubt)) {
            names_mut(&mut event.operation).for_each(|name| name.certain = false);
        }
        let Some(index) = index else { return self.push(Fact::Event(event)) };
        if exact && event.errno.is_none() {
            self.amend_after(index, &event.operation);
        }
        self.remember(&event);
        self.queue[index] = Entry::Filled(Fact::Event(event));
    }

    /// Hands out the facts whose turn has come. A place that was taken before `stale` is given up
    /// if a fact is waiting for it.
    pub fn release(&mut self, stale: Time, mut take: impl FnMut(Fact)) {
        let is_free = |it: &mut Entry| !matches!(it, Entry::Reserved { since } if *since >= stale);
        let last_fact = self.queue.iter().rposition(|it| matches!(it, Entry::Filled(_)));
        let end = self.front + last_fact.map_or(0, |index| index as u64 + 1);
        while let Some(entry) = self.queue.pop_front_if(|it| {
            if self.front < end { is_free(it) } else { matches!(it, Entry::Void) }
        }) {
            self.front += 1;
            if let Entry::Filled(fact) = entry {
                take(fact);
            }
        }
    }

    pub fn waiting(&self) -> usize {
        self.queue.len()
    }

    fn index(&self, reservation: Reservation) -> Option<usize> {
        reservation.position.checked_sub(self.front).map(|index| index as usize)
    }

    fn remember(&mut self, event: &Event) {
        if self.reservations == 0 {
            return self.recent.clear();
        }
        for name in changed_names(event) {
            if self.recent.len() == RECENT {
                self.recent.pop_front();
            }
            self.recent.push_back(name.clone());
            self.changes += 1;
        }
    }

    /// Whether another operation changed one of the names, or a folder above one, meanwhile.
    fn was_overlapped<'a>(
        &self,
        reservation: Reservation,
        mut names: impl Iterator<Item = &'a Name>,
    ) -> bool {
        let count = (self.changes - reservation.changes) as usize;
        names.any(|own| {
            count > self.recent.len()
                || self.recent.iter().rev().take(count).any(|other| holds(other, own))
        })
    }

    /// The kernel's cache of names follows a little after the witness, so an event that comes just
    /// after a rename or an unlink may still carry the old name.
    fn amend_after(&mut self, index: usize, operation: &Operation) {
        let (old, new) = match operation {
            Operation::Unlink { file } => (file, None),
            Operation::Rename { from, to, target }
                if matches!(**target, Target::Free | Target::Replaced(_)) =>
            {
                (from, Some(to))
            }
            _ => return,
        };
        let identity =
            |file: &File| file.inode.map(|inode| (inode.number, inode.generation, inode.volume));
        for entry in self.queue.range_mut(index + 1..) {
            let Entry::Filled(Fact::Event(later)) = entry else { continue };
            if changed_names(later).any(|name| *name == old.name) {
                return;
            }
            if let Some(file) = later
                .operation
                .file_mut()
                .filter(|file| file.name == old.name && identity(file) == identity(old))
            {
                match new {
                    Some(new) => file.name = new.clone(),
                    None => file.unlinked = true,
                }
            }
            for name in names_mut(&mut later.operation)
                .filter(|name| name.filesystem == old.name.filesystem)
            {
                if let (Some(new), Some(rest @ [_, ..])) = (new, within(&name.path, &old.name.path))
                {
                    name.path = join(&new.path, rest);
                }
            }
        }
    }
}

fn holds(a: &Name, b: &Name) -> bool {
    a.filesystem == b.filesystem && within(&b.path, &a.path).is_some()
}

/// The names that the event made or removed.
fn changed_names(event: &Event) -> impl Iterator<Item = &Name> {
    use Operation::*;
    let names = match &event.operation {
        _ if event.errno.is_some() => [None, None],
        Open { file, created: true, .. } | Unlink { file } | Rmdir { file } => {
            [Some(&file.name), None]
        }
        Mkdir { file } | Mknod { file } | Symlink { file, .. } => [Some(&file.name), None],
        Rename { from, to, .. } => [Some(&from.name), Some(to)],
        Link { to, .. } => [Some(to), None],
        _ => [None, None],
    };
    names.into_iter().flatten()
}

fn names_mut(operation: &mut Operation) -> impl Iterator<Item = &mut Name> {
    let names = match operation {
        Operation::Rename { from, to, target } => match &mut **target {
            Target::Replaced(file) | Target::Exchanged(file) => {
                [Some(&mut from.name), Some(to), Some(&mut file.name)]
            }
            _ => [Some(&mut from.name), Some(to), None],
        },
        Operation::Link { from, to } => [Some(&mut from.name), Some(to), None],
        other => [other.file_mut().map(|file| &mut file.name), None, None],
    };
    names.into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::{FileType, FilesystemId};

    fn file(path: &str) -> File {
        let name = Name { filesystem: FilesystemId(0), path: path.into(), certain: true };
        File { name, kind: FileType::File, inode: None, unlinked: false }
    }

    fn event(operation: Operation) -> Event {
        Event { time: 0, process: ProcessId(0), operation, errno: None }
    }

    fn create(path: &str) -> Fact {
        Fact::Event(event(Operation::Mknod { file: file(path) }))
    }

    fn unlink(path: &str) -> Event {
        event(Operation::Unlink { file: file(path) })
    }

    fn released(order: &mut Order, stale: Time) -> Vec<String> {
        let mut all = Vec::new();
        order.release(stale, |fact| {
            let Fact::Event(Event { operation, .. }) = fact else { panic!() };
            let (name, verb) = (&operation.file().unwrap().name, format!("{operation:?}"));
            all.push(format!(
                "{} {}{}",
                verb.split(' ').next().unwrap(),
                name.path,
                if name.certain { "" } else { "?" }
            ));
        });
        all
    }

    #[test]
    fn a_slow_unlink_comes_before_the_create_that_overtook_it() {
        let mut order = Order::default();
        let reservation = order.reserve(5);
        order.push(create("/f"));
        assert!(released(&mut order, 0).is_empty());
        order.fill(reservation, unlink("/f"), Some(&[]));
        assert_eq!(released(&mut order, 0), ["Unlink /f", "Mknod /f"]);
    }

    #[test]
    fn an_unlink_that_lost_its_place_is_uncertain_only_if_that_matters() {
        let mut order = Order::default();
        let (first, second) = (order.reserve(5), order.reserve(5));
        order.push(create("/f"));
        assert_eq!(released(&mut order, 6), ["Mknod /f"]);
        order.fill(first, unlink("/f"), Some(&[]));
        order.fill(second, unlink("/g"), Some(&[]));
        assert_eq!(released(&mut order, 0), ["Unlink /f?", "Unlink /g"]);
    }

    #[test]
    fn a_place_that_gave_way_is_exact_only_for_the_names_that_were_sighted() {
        let mut order = Order::default();
        let (mut first, mut second) = (order.reserve(5), order.reserve(5));
        order.push(create("/g"));
        order.give_way(&mut second, &[]);
        order.give_way(&mut first, &[file("/f")]);
        assert_eq!(released(&mut order, Time::MAX), ["Mknod /g"]);
        order.push(create("/f"));
        order.fill(first, unlink("/f"), Some(&[file("/f")]));
        order.fill(second, unlink("/g"), Some(&[]));
        assert_eq!(released(&mut order, 0), ["Unlink /f", "Unlink /g?", "Mknod /f"]);
    }

    #[test]
    fn a_name_read_during_its_folders_rename_follows_the_folder() {
        let mut order = Order::default();
        let reservation = order.reserve(5);
        order.push(create("/old/f"));
        let rename = Operation::Rename {
            from: file("/old"),
            to: file("/new").name,
            target: Box::new(Target::Free),
        };
        order.fill(reservation, event(rename), Some(&[]));
        assert_eq!(released(&mut order, 0), ["Rename /old", "Mknod /new/f"]);
    }
}
