//! Picks out of a recording's facts what bears on the project's files.

use std::hash::BuildHasher;

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::act::{Act, Clock, Deed, Stamp};
use crate::facts::command::{CALL_LABELS, TURN_LABEL};
use crate::facts::{
    Event, Fact, FilesystemId, Mount, Name, Operation, Origin, ProcessId, Seq, Target, View,
};
use crate::paths::{join, within};

/// Says that the folder `name` of a filesystem shows in the project at `path`.
struct Showing {
    filesystem: FilesystemId,
    name: BString,
    path: BString,
}

#[derive(Clone, Copy, Default)]
struct Process {
    pid: u32,
    /// Stands for the variables that name its call.
    labels: u64,
    has_written: bool,
}

#[derive(Default)]
pub struct Feed {
    /// The probe's clock at the recording's time 0.
    epoch: Clock,
    roots: Vec<BString>,
    /// The work trees that are being checked out, and by whom. That is no edit.
    checkouts: Vec<(ProcessId, BString)>,
    mounts: Vec<Mount>,
    showings: Vec<Showing>,
    processes: HashMap<ProcessId, Process>,
    /// The first process of each running call that variables name.
    calls: HashSet<ProcessId>,
    pub(super) acts: Vec<Act>,
}

impl Feed {
    pub fn new(epoch: Clock, project: &[u8]) -> Feed {
        Feed { epoch, roots: vec![project.into()], ..Feed::default() }
    }

    /// Whether it has picked out anything that has not been passed on.
    pub fn has_news(&self) -> bool {
        !self.acts.is_empty()
    }

    pub fn epoch(&self) -> Clock {
        self.epoch
    }

    pub fn see(&mut self, seq: Seq, fact: &Fact) {
        match fact {
            Fact::Event(event) if event.errno.is_none() => self.event(seq, event),
            Fact::Loss(_) => self.acts.push(Act::Lost),
            Fact::Mount(mount) if mount.view == View::Own => {
                self.mounts.retain(|it| it.point != mount.point);
                self.mounts.push(mount.clone());
                self.survey();
            }
            Fact::WorkTree(tree) if tree.removed_by.is_none() => match tree.made_by {
                Some(process) => self.checkouts.push((process, tree.root.clone())),
                None => self.add_root(tree.root.clone()),
            },
            _ => {}
        }
    }

    /// The name that events give to a path of the project.
    pub fn name(&self, path: &[u8]) -> Option<Name> {
        self.showings.iter().find_map(|it| {
            let path = join(&it.name, within(path, &it.path)?);
            Some(Name { filesystem: it.filesystem, path, certain: true })
        })
    }

    fn add_root(&mut self, root: BString) {
        self.roots.extend((!self.roots.contains(&root)).then(|| root.clone()));
        self.survey();
        self.acts.push(Act::Root(root));
    }

    fn survey(&mut self) {
        self.showings.clear();
        for root in &self.roots {
            let above = self.mounts.iter().filter_map(|it| Some((it, within(root, &it.point)?)));
            let top = above.max_by_key(|(mount, _)| mount.point.len());
            let top = top.map(|(mount, rest)| (mount, join(&mount.root, rest), root));
            let below = self.mounts.iter().filter(|it| within(&it.point, root).is_some());
            let all = top.into_iter().chain(below.map(|it| (it, it.root.clone(), &it.point)));
            self.showings.extend(all.map(|(mount, name, path)| Showing {
                filesystem: mount.filesystem,
                name,
                path: path.clone(),
            }));
        }
        self.showings.sort_by_key(|it| std::cmp::Reverse(it.path.len()));
    }

    fn path(&self, name: &Name) -> Option<BString> {
        let ours = self.showings.iter().filter(|it| it.filesystem == name.filesystem);
        let (showing, rest) =
            ours.filter_map(|it| Some((it, within(&name.path, &it.name)?))).next()?;
        if rest.split_inclusive(|&byte| byte == b'/').any(|part| part == b".git/") {
            return None;
        }
        let path = join(&showing.path, rest);
        self.checkouts.iter().all(|(_, root)| within(&path, root).is_none()).then_some(path)
    }

    fn event(&mut self, seq: Seq, event: &Event) {
        use Operation::*;
        let Some(file) = event.operation.file() else { return self.process(event) };
        let path = self.path(&file.name);
        let to = event.operation.destination().and_then(|name| self.path(name));
        if path.is_none() && to.is_none() {
            return;
        }
        let process = self.processes.entry(event.process).or_default();
        let (time, pid) = (self.epoch + event.time, process.pid);
        let stamp = Stamp { seq, time, process: event.process, pid };
        let deed = match &event.operation {
            Open { write: false, created: false, truncated: false, .. } => return,
            &Open { write, created, truncated, .. } => Deed::Opened { write, created, truncated },
            &Write { mapped, .. } => Deed::Wrote { mapped },
            Truncate { .. } => Deed::Truncated,
            Unlink { .. } | Rmdir { .. } => Deed::Removed,
            Mkdir { .. } | Mknod { .. } | Symlink { .. } => Deed::Made,
            Rename { target, .. } => {
                let deed = match **target {
                    Target::Same => return,
                    Target::Exchanged(_) => Deed::Exchanged,
                    Target::Free => Deed::MovedHere { taken: Some(false) },
                    Target::Replaced(_) => Deed::MovedHere { taken: Some(true) },
                    Target::Unknown => Deed::MovedHere { taken: None },
                };
                return self.acts.push(Act::Moved { stamp, from: path, to, deed });
            }
            Link { .. } => {
                let did =
                    |path, deed, alters| Act::Did { stamp, path, deed, alters, shared: false };
                self.acts.extend(path.map(|path| did(path, Deed::Linked, false)));
                return self.acts.extend(to.map(|path| did(path, Deed::Made, true)));
            }
            Chmod { .. } | Chown { .. } | Utime { .. } | Xattr { .. } => Deed::Attributes,
            _ => return,
        };
        process.has_written = true;
        let alters = event.altered().next().is_some();
        let shared = deed != Deed::Removed && file.inode.is_some_and(|it| it.linked);
        self.acts.extend(path.map(|path| Act::Did { stamp, path, deed, alters, shared }));
    }

    fn process(&mut self, Event { time, process: id, operation, .. }: &Event) {
        match operation {
            Operation::Start(start) => {
                let labels = match start.origin {
                    Origin::Forked { parent } => self.processes.get(&parent).map(|it| it.labels),
                    _ => None,
                };
                let labels = labels.unwrap_or(0);
                self.processes.insert(*id, Process { pid: start.pid, labels, has_written: false });
            }
            Operation::Exec(exec) => {
                let names = CALL_LABELS.iter().chain([&TURN_LABEL]);
                let values: Vec<_> = names.filter_map(|name| exec.label(name)).collect();
                let labels = self.processes.hasher().hash_one(&values);
                let process = self.processes.entry(*id).or_default();
                if !values.is_empty() && std::mem::replace(&mut process.labels, labels) != labels {
                    self.calls.insert(*id);
                    self.acts.push(Act::Calls(self.calls.len()));
                }
            }
            Operation::Exit(_) => {
                if self.processes.remove(id).is_some_and(|it| it.has_written) {
                    self.acts.push(Act::Exited(*id, self.epoch + time));
                }
                if self.calls.remove(id) {
                    self.acts.push(Act::Calls(self.calls.len()));
                }
                while let Some(at) = self.checkouts.iter().position(|it| it.0 == *id) {
                    let (_, root) = self.checkouts.remove(at);
                    self.add_root(root);
                }
            }
            _ => {}
        }
    }
}
