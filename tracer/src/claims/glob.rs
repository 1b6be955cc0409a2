//! Globs in claims, and the files that they stand for.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use globset::{GlobBuilder, GlobMatcher};

use super::{Answer, Finding, Kind, Mention, Reason, Verdict};
use crate::facts::disk::Disk;
use crate::facts::{File, FileType, Operation, View};
use crate::paths::{components, join, normalize, split, upwards, within};
use crate::receipt::{Placed, Recording, op};

/// How many files with one and the same history are judged. The rest would fare alike.
const ALIKE: usize = 16;
/// How many entries of the disk are looked at for one glob.
const MOST_ENTRIES: usize = 200_000;

/// A pattern below a folder. It also fits all that is in a folder that it fits.
#[derive(Clone)]
pub struct Glob {
    base: BString,
    /// The same folder in the other work trees.
    others: Vec<BString>,
    rest: String,
    matcher: GlobMatcher,
}

impl Glob {
    pub fn is_one(text: &[u8]) -> bool {
        text.find_byteset(b"*?[{").is_some()
    }

    /// `pattern` is taken from `folder`, whose own name is no pattern.
    pub fn new(folder: &[u8], pattern: &str) -> Result<Glob> {
        let wild = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
        let (fixed, rest) = pattern.split_at(pattern[..wild].rfind('/').map_or(0, |at| at + 1));
        let rest = rest.trim_end_matches('/');
        let matcher = GlobBuilder::new(rest).literal_separator(true).build()?.compile_matcher();
        Ok(Glob {
            base: normalize(folder, fixed.as_bytes()),
            others: Vec::new(),
            rest: rest.into(),
            matcher,
        })
    }

    /// The same pattern, with its folder as the recorded command would see it.
    pub fn in_view(self, recording: &Recording, disk: &dyn Disk) -> Glob {
        Glob { base: recorded_path(recording, disk, &self.base), ..self }
    }

    /// The same pattern in every work tree.
    pub fn in_project(self, recording: &Recording) -> Glob {
        Glob { others: recording.timeline.project.elsewhere(&self.base), ..self }
    }

    /// The folder that all its files are in, and the pattern from there.
    pub fn parts(&self) -> (&BString, &str) {
        (&self.base, &self.rest)
    }

    fn bases(&self) -> impl Iterator<Item = &BString> {
        std::iter::once(&self.base).chain(&self.others)
    }

    /// Whether all that fits it in some work tree is in `folder`.
    pub fn starts_within(&self, folder: &[u8]) -> bool {
        self.bases().any(|base| within(base, folder).is_some())
    }

    /// The outermost path that fits, at or above `path`.
    pub fn fit<'p>(&self, path: &'p [u8]) -> Option<&'p [u8]> {
        let base =
            self.bases().filter(|base| within(path, base).is_some()).max_by_key(|it| it.len())?;
        let fits = |above: &&[u8]| {
            within(above, base)
                .is_some_and(|it| !it.is_empty() && self.matcher.is_match(OsStr::from_bytes(it)))
        };
        upwards(path).filter(fits).last()
    }

    /// Whether something inside `folder` could fit.
    pub fn reaches_into(&self, folder: &[u8]) -> bool {
        let is_shallow = |rest| {
            self.rest.contains("**") || components(rest).count() < self.rest.split('/').count()
        };
        self.starts_within(folder)
            || self.bases().filter_map(|it| within(folder, it)).any(is_shallow)
    }
}

/// A folder that the reader or the recorded command names, as receipts show it.
pub fn recorded_path(recording: &Recording, disk: &dyn Disk, path: &[u8]) -> BString {
    let names = &recording.names;
    let resolved = disk.resolve(path);
    let name = match names.is_container() {
        true => names.at(&resolved, View::Host).filter(|name| names.is_own(name)),
        false => names.at(&resolved, View::Own),
    };
    match name {
        Some(name) => names.shown(&name),
        None if names.is_container() => normalize(b"/", path),
        None => resolved,
    }
}

/// Where the reader can look at one of the recorded command's paths.
pub fn reachable(recording: &Recording, disk: &dyn Disk, path: &[u8]) -> Option<BString> {
    let names = &recording.names;
    match names.is_container() && !disk.is_recorded_view() {
        true => names.host_path(&names.at(path, View::Own)?),
        false => Some(path.into()),
    }
}

/// The places in the other work trees that `mention`, which led to `path`, also stands for.
pub fn other_trees(recording: &Recording, mention: &Mention, path: &[u8]) -> Vec<BString> {
    let project = &recording.timeline.project;
    let names_its_tree = project.locate(path).is_some_and(|(root, rest)| {
        let count =
            |path| components(path).filter(|it| Some(*it) == split(root).map(|it| it.1)).count();
        count(&mention.written) > count(rest)
    });
    if mention.is_relative() && !names_its_tree { project.elsewhere(path) } else { Vec::new() }
}

/// Gathers the files that a glob stands for: from the scope's events, and then from the disk.
pub struct Members {
    pub glob: Glob,
    /// Each path that fits, with a digest of what was done to it.
    histories: HashMap<BString, u64>,
    /// The two names of each renamed folder that may hold a member.
    moved: Vec<[BString; 2]>,
    /// A few that other scopes worked on.
    elsewhere: Vec<BString>,
    /// Those that other scopes made links of.
    links: BTreeSet<BString>,
}

#[derive(Clone)]
pub struct Expansion {
    pub recorded: Vec<BString>,
    /// Named by none of the scope's events: on the disk, or the work of another scope.
    pub idle: Vec<BString>,
    /// There may be others, in a folder that was renamed and cannot be listed now.
    pub open: bool,
}

impl Members {
    pub fn new(glob: Glob) -> Members {
        let (histories, moved, elsewhere, links) = Default::default();
        Members { glob, histories, moved, elsewhere, links }
    }

    /// `paths` are the event's file and its destination.
    pub fn push(&mut self, placed: &Placed, paths: &[BString]) {
        let (operation, errno) = (&placed.event.operation, placed.event.errno);
        for (side, path) in paths.iter().enumerate() {
            let Some(member) = self.glob.fit(path) else { continue };
            let history = self.histories.entry(member.into()).or_default();
            let made = matches!(operation, Operation::Open { created: true, .. });
            let certain = operation.file().is_some_and(|file| file.name.certain);
            let inside = (member != path.as_slice()).then_some(path);
            let step = (op(operation), errno.is_some(), made, certain, side, inside);
            let state = foldhash::fast::FixedState::default();
            *history = state.hash_one((*history, step, placed.owner.basis));
        }
        if let (Operation::Rename { from, .. }, None, [old, new]) = (operation, errno, paths)
            && matches!(from.kind, FileType::Dir | FileType::Unknown)
            && paths.iter().any(|path| self.glob.reaches_into(path))
        {
            self.moved.push([old.clone(), new.clone()]);
        }
    }

    /// Takes the paths of another scope's event.
    pub fn overhear(&mut self, paths: &[BString]) {
        for path in paths {
            let member = (self.elsewhere.len() < ALIKE).then(|| self.glob.fit(path)).flatten();
            let new = member.filter(|member| !self.elsewhere.iter().any(|it| it == member));
            self.elsewhere.extend(new.map(BString::from));
        }
    }

    /// Notes a link that another scope's event made, or moved to the last of its `paths`.
    pub fn overhear_link(&mut self, placed: &Placed, paths: &[BString]) {
        let is_link =
            |it: &File| it.kind == FileType::Symlink || it.inode.is_some_and(|it| it.linked);
        let last = paths.last().filter(|_| placed.event.operation.file().is_some_and(is_link));
        self.links.extend(last.and_then(|it| self.glob.fit(it)).map(BString::from));
    }

    /// The members that no event of the scope named, and that are or were links. It may have
    /// reached them by another name.
    pub fn links<'a>(&'a self, recording: &'a Recording) -> impl Iterator<Item = BString> + 'a {
        let found = recording.links.keys().filter_map(|it| self.glob.fit(it));
        let all: BTreeSet<_> = found.map(BString::from).chain(self.links.iter().cloned()).collect();
        all.into_iter().filter(|it| !self.histories.contains_key(it))
    }

    /// Whether any event named a file that fits.
    pub fn is_known(&self) -> bool {
        !self.histories.is_empty() || !self.elsewhere.is_empty()
    }

    /// A few members stand for all with the same history, unless the claim `compares` their bytes.
    pub fn finish(&self, recording: &Recording, disk: &dyn Disk, compares: bool) -> Expansion {
        let takes_all = compares && !recording.versions.is_empty();
        let mut sorted: Vec<_> = self.histories.iter().collect();
        sorted.sort_unstable();
        let mut taken = HashMap::<u64, usize>::default();
        let mut recorded = Vec::new();
        for (path, history) in sorted {
            let count = taken.entry(*history).or_default();
            *count += 1;
            recorded.extend((takes_all || *count <= ALIKE).then(|| path.clone()));
        }
        let (mut open, mut budget) = (false, MOST_ENTRIES);
        for names in &self.moved {
            let seen =
                reachable(recording, disk, &names[1]).filter(|it| disk.look(it).stat().is_some());
            let Some(seen) = seen else {
                open = true;
                continue;
            };
            for name in names {
                recorded.extend(self.search(disk, name, &seen, &mut budget));
            }
        }
        open |= budget == 0;
        let base = &self.glob.base;
        let idle =
            reachable(recording, disk, base).map(|it| self.search(disk, base, &it, &mut budget));
        let mut idle = idle.unwrap_or_default();
        if recorded.is_empty() {
            idle.retain(|path| !self.elsewhere.contains(path));
            idle.splice(0..0, self.elsewhere.clone());
        }
        Expansion { recorded, idle, open }
    }

    /// A few members that no event named, among what is at `seen`, taken to be the folder `name`.
    fn search(&self, disk: &dyn Disk, name: &[u8], seen: &[u8], left: &mut usize) -> Vec<BString> {
        let (mut found, mut folders) = (Vec::new(), vec![BString::default()]);
        while let Some(rest) = folders.pop().filter(|_| found.len() < ALIKE && *left > 0) {
            for (entry, is_folder) in disk.list(&join(seen, &rest)) {
                *left = left.saturating_sub(1);
                let rest = if rest.is_empty() { entry } else { join(&rest, &entry) };
                let path = join(name, &rest);
                if self.glob.fit(&path).is_some() {
                    found.extend((!self.histories.contains_key(&path)).then_some(path));
                } else if is_folder
                    && self.glob.reaches_into(&path)
                    && split(&path).is_some_and(|(_, last)| last != b".git")
                {
                    folders.push(rest);
                }
            }
        }
        found.truncate(ALIKE);
        found
    }
}

/// The verdict on a glob, from those on its members.
pub fn merge(members: Vec<Verdict>, open: bool) -> Option<Verdict> {
    let with = |answer| members.iter().filter(move |it| it.finding.answer == answer);
    let first = members.first()?;
    let lead = match first.claim.kind {
        // One change is enough to break a promise about them all.
        Kind::Untouched => with(Answer::Contradicted).chain(with(Answer::Unknown)).next(),
        _ => None,
    };
    let mut verdict = lead.unwrap_or(first).clone();
    let answer = verdict.finding.answer;
    let differ = lead.is_none() && with(answer).count() < members.len();
    let alike = members.iter().filter(|it| differ || it.finding.answer == answer);
    verdict.finding = verdict.finding.citing(alike.flat_map(|it| &it.finding.evidence));
    let doubt = if differ {
        "That fits more than one file, and their verdicts differ."
    } else if open && answer == Answer::Confirmed && verdict.claim.kind == Kind::Untouched {
        "A folder that may have held such files was renamed."
    } else {
        return Some(verdict);
    };
    let finding = Finding::unknown(Reason::Ambiguous).citing(&verdict.finding.evidence);
    Some(Verdict { finding: finding.noting(doubt), ..verdict })
}
