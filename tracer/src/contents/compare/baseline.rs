//! Learns what the project's files hold before the tree alters them, a folder at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use bstr::BString;
use foldhash::HashMap;

use super::act::{Clock, now, wall};
use super::disk::Stat;
use super::git::{Index, Repository};
use super::intake::Intake;
use super::known::{Digest, Known};
use super::limits::{self, Cap};
use super::project::{Project, Tools};
use crate::facts::{FileType, FoundLink};
use crate::paths::join;

/// What is known of git in a folder.
#[derive(Clone)]
enum Tracking {
    NoRepository,
    NoIndex,
    Index(Rc<Index>),
}

pub struct Baseline {
    /// Nearest first, so that a cap falls on what lies deepest.
    folders: VecDeque<(BString, Tracking)>,
    /// When the recording began, in nanoseconds since 1970. What is older is not the tree's work.
    began: i64,
    /// How many more files may be added that are not known yet.
    spare: usize,
    pub files: u64,
    /// How many files the indexes that were met have.
    tracked: u64,
    bytes: u64,
    links: usize,
}

impl Baseline {
    pub fn new() -> Baseline {
        Baseline {
            folders: VecDeque::new(),
            began: wall(now()),
            spare: usize::MAX,
            files: 0,
            tracked: 0,
            bytes: 0,
            links: 0,
        }
    }

    pub fn add(&mut self, root: BString) {
        self.spare = usize::MAX;
        self.folders.push_back((root, Tracking::NoRepository));
    }

    /// Looks at every folder again. Few files are added, since a flood of them is the usual cause.
    pub fn start_over(&mut self, roots: &[BString]) {
        if self.is_done() {
            self.spare = limits::NEW_IN_A_CALL;
        }
        self.folders = roots.iter().map(|root| (root.clone(), Tracking::NoRepository)).collect();
    }

    pub fn clear(&mut self) {
        self.folders.clear();
    }

    /// A guess at how many files there are to copy.
    pub fn expected(&self) -> u64 {
        self.tracked.max(self.files + self.folders.len() as u64)
    }

    pub fn is_done(&self) -> bool {
        self.folders.is_empty()
    }

    /// Reads the next folder. Its watch comes first, so that no change can fall between the two.
    pub fn advance(&mut self, project: &mut Project, tools: &mut Tools, intake: &mut Intake) {
        let Some((top, mut tracking)) = self.folders.pop_front() else { return };
        let Some(folder) = project.disk.folder(&top) else { return };
        if !tools.watch.add(&top, &folder) {
            return tools.reach(Cap::Folders);
        }
        let (began, mut old, mut new) =
            (now(), project.files.take_folder(&top), HashMap::default());
        let room = limits::FILES.saturating_sub(project.files.len());
        let names = folder.list(room + 1);
        if names.len() > room {
            tools.reach(Cap::Files);
            self.clear();
        }
        if folder.stat(b".git").is_some() {
            let repository = Repository::open(&project.on_disk(&top));
            let fits = |it: &Repository| *tools.hash.get_or_insert(it.hash()) == it.hash();
            let index = repository.filter(fits).and_then(|it| it.index(&top));
            self.tracked += index.as_ref().map_or(0, Index::files);
            tracking = index.map_or(Tracking::NoIndex, |it| Tracking::Index(Rc::new(it)));
        }
        new.reserve(names.len().min(self.spare.saturating_add(old.len())));
        for (name, _) in names.into_iter().take(room) {
            let is_new = !old.contains_key(name.as_slice());
            if is_new && self.spare == 0 {
                continue;
            }
            self.spare -= usize::from(is_new);
            let path = join(&top, &name);
            let Some(stat) = project.compares(&path).then(|| folder.stat(&name)).flatten() else {
                continue;
            };
            if stat.kind == FileType::Dir {
                self.folders.push_back((path.clone(), tracking.clone()));
            }
            let is_symbolic = stat.kind == FileType::Symlink;
            if is_new && (is_symbolic || stat.is_linked) && self.links < limits::LINKS {
                self.links += 1;
                let inode = (!is_symbolic).then_some(stat.inode);
                tools.sink.link(FoundLink { path: path.clone(), inode });
            }
            let known = match old.remove(name.as_slice()) {
                Some(known) if known.still_holds(&stat) => Some(known),
                stale => {
                    tools.release(stale);
                    self.read(project, tools, &path, stat, &tracking)
                }
            };
            new.extend(known.map(|known| (Vec::from(name).into_boxed_slice(), known)));
        }
        old.into_values().for_each(|gone| tools.release(Some(gone)));
        intake.listen(project, tools);
        let (time, is_quiet) = (now(), project.pending.len() == 0);
        for (name, known) in &mut new {
            let pending = (!is_quiet).then(|| project.pending.get(&join(&top, name))).flatten();
            let is_sure = !known.stat.is_linked && pending.is_none_or(|it| it.1.noticed < began);
            known.since = if is_sure { time } else { Clock::MAX };
        }
        project.files.put_folder(top, new);
    }

    fn read(
        &mut self,
        project: &mut Project,
        tools: &mut Tools,
        path: &[u8],
        stat: Stat,
        tracking: &Tracking,
    ) -> Option<Known> {
        let mut known = Known::unread(stat);
        if !matches!(stat.kind, FileType::File | FileType::Symlink) || stat.is_linked {
            return Some(known);
        }
        let blob = match tracking {
            Tracking::Index(index) => index.blob(path, &stat),
            _ => None,
        };
        let clean = blob.filter(|(_, is_clean)| *is_clean).map(|(id, _)| id);
        let is_bulk = blob.is_none() && project.is_bulk(path, &stat);
        let is_wanted = !is_bulk && (clean.is_none() || tools.scratch.is_some());
        if is_wanted && tools.scratch.is_none() && self.bytes > limits::BASELINE_BYTES {
            tools.reach(Cap::Baseline);
        } else if is_wanted {
            let entry = project.disk.find(path).ok()?.filter(|it| it.stat == stat)?;
            known = tools.read(&entry, false)?;
            self.files += 1;
        }
        let is_read = known.copy.is_some() || known.digest != Digest::None;
        self.bytes += if is_read { stat.size } else { 0 };
        let is_in_git =
            clean.is_some() || blob.is_some_and(|it| known.digest == Digest::Read(it.0));
        // Without its digest, nothing would tell if git got a copy later.
        let can_tell = is_read || is_bulk || matches!(tracking, Tracking::NoRepository);
        known.is_others = !is_in_git && can_tell && stat.changed < self.began;
        if let (Some(id), Digest::None) = (clean, known.digest) {
            known.digest = Digest::Indexed(id);
        }
        Some(known)
    }
}
