//! Enters the tree's events and inotify's notices for the names that are compared.

use bstr::BString;

use super::act::{Clock, Deed, Stamp, now};
use super::limits::{self, Cap};
use super::project::{Project, Tools};
use super::watch::Notice;
use crate::paths::{join, within};

/// So many notices at a time are a flood.
const FLOOD: usize = 64;

#[derive(Default)]
pub struct Intake {
    /// How many names have been met for the first time: since a call began or ended, and in all.
    /// With copies, those that have gone since are counted off.
    new_in_call: usize,
    pub new: usize,
    /// The folders that the tree may have moved in from where nothing is compared.
    arrivals: Vec<(BString, Stamp)>,
    /// Notices or events were dropped, so every folder must be looked at again.
    pub must_start_over: bool,
    /// Events were lost, of which the notices may still be to come.
    pub has_lost: bool,
    /// When the last notice was taken.
    pub heard: Clock,
    /// One of very many names that were heard of, and are not followed.
    pub flooding: Option<BString>,
}

impl Intake {
    pub fn begin_call(&mut self) {
        self.new_in_call = 0;
    }

    /// Without copies: whether no new name is followed until a call begins or ends.
    pub fn is_full(&self) -> bool {
        self.new_in_call >= limits::NEW_IN_A_CALL || self.new >= limits::NEW
    }

    fn admits(&mut self, project: &mut Project, tools: &mut Tools, path: &[u8]) -> bool {
        if project.pending.get(path).is_some() {
            return true;
        }
        if project.pending.len() >= limits::PENDING {
            self.drop_all(project, tools);
            return false;
        }
        if project.files.get(path).is_some() {
            return true;
        }
        let is_full = match tools.scratch {
            Some(_) => project.pending.len() >= limits::PENDING_NEW || self.new >= limits::GAINED,
            None => self.is_full(),
        };
        if is_full && tools.warned.contains(&Cap::New) || !project.compares(path) {
            return false;
        }
        is_full.then(|| tools.reach(Cap::New));
        self.new_in_call += 1;
        !is_full
    }

    pub fn drop_all(&mut self, project: &mut Project, tools: &mut Tools) {
        tools.reach(Cap::Pace);
        (self.must_start_over, project.dropped) = (true, now());
    }

    /// Gives whether the name is compared.
    pub fn did(
        &mut self,
        (project, tools): (&mut Project, &mut Tools),
        path: &[u8],
        stamp: Stamp,
        deed: Deed,
        alters: bool,
    ) -> bool {
        let is_admitted = self.admits(project, tools, path);
        if is_admitted && project.pending.events >= limits::EVENTS {
            tools.reach(Cap::Pace);
            project.pending.tally(path).is_doubted = true;
        } else if is_admitted {
            project.pending.did(path, stamp, deed, alters);
        }
        is_admitted
    }

    pub fn moved(
        &mut self,
        (project, tools): (&mut Project, &mut Tools),
        stamp: Stamp,
        [from, to]: [Option<BString>; 2],
        deed: Deed,
    ) {
        let is_exchange = deed == Deed::Exchanged;
        let mut enter = |path: Option<BString>, deed| {
            path.filter(|path| self.did((project, tools), path, stamp, deed, true))
        };
        let from = enter(from, if is_exchange { deed } else { Deed::MovedAway });
        let to = enter(to, deed);
        match (&from, &to) {
            (Some(from), Some(to)) => project.pending.join(from, to),
            (None, Some(to)) => self.arrivals.push((to.clone(), stamp)),
            _ => {}
        }
        let ways =
            [(from.as_ref(), to.as_ref()), (to.as_ref().filter(|_| is_exchange), from.as_ref())];
        let ways =
            ways.into_iter().filter_map(|(from, to)| Some((inside(project, from?), from?, to)));
        for (paths, from, to) in ways.collect::<Vec<_>>() {
            for path in paths {
                let is_gone =
                    project.pending.get(&path).is_some_and(|it| it.0.is_present == Some(false));
                let carried =
                    |present| Deed::Carried { present: (!is_exchange).then_some(present) };
                self.did((project, tools), &path, stamp, carried(false), !is_gone);
                let new = to.map(|to| join(to, within(&path, from).unwrap_or_default()));
                if let Some(new) = new.filter(|_| !is_gone) {
                    self.did((project, tools), &new, stamp, carried(true), true);
                    project.pending.join(&path, &new);
                }
            }
        }
    }

    /// Takes the notices up to now. False if more are waiting.
    pub fn listen(&mut self, project: &mut Project, tools: &mut Tools) -> bool {
        let heard = tools.watch.listen();
        let carried = heard.went.iter().flat_map(|folder| project.files.below(folder));
        let carried: Vec<_> = carried.map(|path| (path, Notice::Carried)).collect();
        let time = now();
        self.heard = if heard.notices.is_empty() { self.heard } else { time };
        let mut refused = 0;
        for (path, notice) in heard.notices.into_iter().chain(carried) {
            if self.admits(project, tools, &path) {
                project.pending.hear(&path, notice, time);
                continue;
            }
            refused += 1;
            if refused == FLOOD {
                self.flooding = Some(path);
            }
        }
        heard.came.into_iter().for_each(|folder| self.walk(project, tools, folder));
        heard.overflowed.then(|| self.drop_all(project, tools));
        if self.must_start_over || self.has_lost {
            for tally in project.pending.tallies() {
                tally.is_doubted = true;
                tally.is_lost |= self.has_lost;
            }
        }
        self.has_lost &= heard.is_cut;
        !heard.is_cut
    }

    /// Watches a folder that has come, and enters what is in it already.
    fn walk(&mut self, project: &mut Project, tools: &mut Tools, top: BString) {
        let mut folders = vec![top];
        while let Some(path) = folders.pop() {
            let is_admitted = self.admits(project, tools, &path) && project.compares(&path);
            let Some(folder) = is_admitted.then(|| project.disk.folder(&path)).flatten() else {
                continue;
            };
            if !tools.watch.add(&path, &folder) {
                tools.reach(Cap::Folders);
                continue;
            }
            for (name, may_be_folder) in folder.list(limits::PENDING) {
                let path = join(&path, &name);
                if self.admits(project, tools, &path) {
                    project.pending.hear(&path, Notice::Listed, now());
                    folders.extend(may_be_folder.then_some(path));
                }
            }
        }
    }

    /// Puts what was found in a folder that the tree moved in down to that move.
    pub fn adopt(&mut self, project: &mut Project) {
        for (folder, stamp) in self.arrivals.drain(..) {
            let is_found = |path: &&BString| {
                project.pending.get(path).is_some_and(|it| it.0.events.is_empty())
            };
            for path in project.pending.below(&folder).filter(is_found).cloned().collect::<Vec<_>>()
            {
                project.pending.did(&path, stamp, Deed::Carried { present: Some(true) }, true);
            }
        }
    }
}

/// All that may be in a folder.
fn inside(project: &Project, folder: &[u8]) -> Vec<BString> {
    let new = project.pending.below(folder).filter(|path| project.files.get(path).is_none());
    project.files.below(folder).chain(new.cloned()).collect()
}
