//! A write through a hard link is a write to every name of the file.

use std::rc::Rc;

use bstr::BString;
use foldhash::{HashMap, HashSet};

use crate::claims::doubt::Doubt;
use crate::claims::glob::{reachable, recorded_path};
use crate::claims::links::{is_newer, was_there};
use crate::claims::{Answer, Finding, Reason};
use crate::facts::{Inode, Name, Operation};
use crate::receipt::Placed;
use crate::receipt::names::familiar;

#[derive(Default)]
pub struct Linked {
    /// The first write by a call to each file that had other names, and whether it surely was one.
    writes: Vec<(Rc<Placed>, Inode, bool)>,
    /// The files that need no more looking at: those, and the ones that the scope made.
    known: HashSet<u64>,
    /// For each of those, the names that it was given afterwards.
    later: HashMap<u64, Vec<Name>>,
}

impl Linked {
    /// `rank` is 0 for the scope's calls, 1 for what may be theirs, 2 for no call and 3 for other scopes.
    pub fn push(&mut self, placed: &Placed, rank: usize) {
        use Operation::*;
        let operation = &placed.event.operation;
        let inode =
            operation.file().and_then(|file| file.inode).filter(|_| placed.event.errno.is_none());
        let Some(inode) = inode else { return };
        match operation {
            Open { created: true, .. } if rank < 3 => _ = self.known.insert(inode.number),
            Link { to, .. } | Rename { to, .. }
                if inode.linked && self.known.contains(&inode.number) =>
            {
                self.later.entry(inode.number).or_default().push(to.clone());
            }
            Open { truncated: true, .. }
            | Write { .. }
            | Truncate { .. }
            | Chmod { .. }
            | Chown { .. }
            | Utime { .. }
            | Xattr { .. }
                if rank < 2 && inode.linked && self.known.insert(inode.number) =>
            {
                let is_sure = rank == 0 && !matches!(operation, Write { mapped: true, .. });
                self.writes.push((Rc::new(placed.clone()), inode, is_sure));
            }
            _ => {}
        }
    }

    /// What the other names of the files that were written in the allowed folders say, if anything.
    pub fn finding(
        &self,
        doubt: &Doubt,
        is_allowed: impl Fn(&[u8]) -> bool,
        may_change: impl Fn(&[u8]) -> bool,
    ) -> Option<Finding> {
        let (recording, disk) = (doubt.recording, doubt.question.disk);
        let path_of = |placed: &Placed| {
            placed.event.operation.file().map(|it| recording.names.shown(&it.name))
        };
        let is_ignored = |path: &[u8]| doubt.question.ignore.covers(recording, disk, path, false);
        let counts = |(placed, ..): &&(Rc<Placed>, _, _)| {
            path_of(placed).is_some_and(|it| is_allowed(&it) && !is_ignored(&it))
        };
        let writes: Vec<_> = self.writes.iter().filter(counts).collect();
        let mut on_disk = HashMap::<u64, HashMap<BString, _>>::default();
        let roots =
            recording.timeline.project.roots.iter().filter(|it| !writes.is_empty() && *it != "/");
        for link in roots
            .filter_map(|root| reachable(recording, disk, root))
            .flat_map(|it| disk.hard_links(&it))
        {
            on_disk
                .entry(link.1.inode)
                .or_default()
                .insert(recorded_path(recording, disk, &link.0), link);
        }
        let judge = |(placed, inode, is_sure): &(Rc<Placed>, Inode, bool)| {
            let (names, later) = (on_disk.get(&inode.number), self.later.get(&inode.number));
            let is_later = |path: &BString| {
                later.is_some_and(|it| it.iter().any(|it| recording.names.shown(it) == *path))
            };
            let strays: Vec<_> = names
                .into_iter()
                .flatten()
                .filter(|(path, _)| !may_change(path) && !is_later(path))
                .collect();
            let held = strays
                .iter()
                .filter(|(_, link)| was_there(recording, disk, link, placed.event.time, doubt.end));
            let stat = names.and_then(|it| it.values().next()).map(|link| link.1);
            let is_settled =
                later.is_none() && stat.is_some_and(|it| !is_newer(recording, &it, doubt.end));
            let has_more =
                stat.zip(names).is_none_or(|(stat, names)| stat.links > names.len() as u64);
            let (is_known, note) =
                match held.map(|(path, _)| familiar(&recording.header, path)).min() {
                    Some(name) => (true, format!("That file is also {name}, by a hard link.")),
                    None if is_settled && has_more => {
                        (true, "That file has a hard link outside the project.".into())
                    }
                    None if is_settled && strays.is_empty() => return None,
                    None => (
                        false,
                        "That file had another hard link, which may have been elsewhere.".into(),
                    ),
                };
            let finding = if is_known && *is_sure {
                Finding::against(Reason::Changed)
            } else {
                Finding::unknown(Reason::Ambiguous)
            };
            Some(finding.citing([placed]).noting(note))
        };
        writes
            .into_iter()
            .filter_map(judge)
            .min_by_key(|finding| finding.answer != Answer::Contradicted)
    }
}
