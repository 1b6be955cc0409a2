//! Looks at the paths that an agent's words may mean, so that verdicts on them need no later disk.
//!
//! It knows nothing of claims. Every word that could be a name is tried, which also serves a later
//! release that reads more claims in the same words.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use foldhash::HashSet;
use globset::{GlobBuilder, GlobSet};
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::facts::FileType;
use crate::facts::disk::{Disk, Look, Observation, Observed, Stat};
use crate::facts::generated::is_cache_folder;
use crate::paths::{join, normalize, upwards};

/// A hook waits for this. What is not reached in time is not known.
const PATIENCE: Duration = Duration::from_millis(1000);
const MOST_ENTRIES: usize = 10_000;
/// Of the files that fit one glob, and of the new ones in one folder.
const SAMPLE: usize = 32;

pub struct Surroundings<'a> {
    /// The project's work trees.
    pub roots: &'a [BString],
    /// The other folders that a relative name may start from.
    pub folders: &'a [BString],
    pub home: Option<&'a BString>,
    /// When the turn can have begun, in nanoseconds since 1970.
    pub since: i128,
    /// The inodes with several names that were written.
    pub linked: &'a HashSet<u64>,
}

pub fn observe(disk: &dyn Disk, words: &str, around: &Surroundings) -> Observation {
    let notes = Notes { disk, entries: RefCell::default(), began: Instant::now() };
    let (names, mut patterns, mut listed) = (names(words), Vec::new(), HashSet::default());
    for (name, is_marked) in names.iter().take_while(|_| !notes.is_full()) {
        let is_pattern = name.contains(['*', '?']) || name.contains('{') && name.contains(',');
        let (starts, rest): (Vec<&[u8]>, _) = match name.strip_prefix("~/") {
            Some(rest) => (around.home.iter().map(|it| it.as_slice()).collect(), rest),
            None => {
                let all = around.roots.iter().chain(around.folders).map(|it| it.as_slice());
                (
                    all.chain(name.starts_with('/').then_some(&b"/"[..])).collect(),
                    name.trim_start_matches('/'),
                )
            }
        };
        for path in starts.into_iter().map(|start| normalize(start, rest.as_bytes())) {
            if is_pattern {
                patterns.push(path);
            } else if *is_marked || disk.look(&path).stat().is_some() {
                notes.name(&path, around, &mut listed);
            }
        }
        let anywhere = |root: &BString| join(root, format!("**/{rest}").as_bytes());
        patterns.extend(around.roots.iter().filter(|_| is_pattern).map(anywhere));
    }
    notes.members(&patterns);
    Observation { entries: notes.entries.into_inner().into_values().collect(), newest: None }
}

/// Each word that could be a name, and whether it is marked as one. Those come first.
fn names(words: &str) -> Vec<(String, bool)> {
    let quoted = words.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
    let wholes = words.split(|c: char| c.is_whitespace() || "`\"<>|→、，。：（）".contains(c));
    let pieces = wholes.clone().flat_map(|it| it.split(|c| "'()[],;:#=!*".contains(c)));
    let unwrap = |word: &'_ str| {
        let word = word
            .trim_start_matches(['(', '\''])
            .trim_end_matches(['.', ',', ';', ':', ')', '\'', '!', '?']);
        word.strip_prefix("**").and_then(|it| it.strip_suffix("**")).unwrap_or(word).to_owned()
    };
    let is_pathlike = |word: &str| word.contains(['.', '/']) || word.ends_with("file");
    let bare = wholes.map(unwrap).chain(pieces.map(unwrap)).map(|word| (is_pathlike(&word), word));
    let mut names = Vec::new();
    for (is_marked, word) in quoted.map(|word| (true, word.to_owned())).chain(bare) {
        // Stars and question marks are mostly emphasis and punctuation.
        if word.is_empty() || word.len() > 1024 || word.contains(['*', '?']) && !is_marked {
            continue;
        }
        let decoded = percent_decode_str(&word).decode_utf8_lossy().into_owned();
        let others = (!word.is_ascii()).then(|| [word.nfc().collect(), word.nfd().collect()]);
        names.extend(others.into_iter().flatten().chain([decoded, word]).map(|it| (it, is_marked)));
    }
    names.sort_by_key(|(_, is_marked)| !is_marked);
    let mut seen = HashSet::default();
    names.retain(|(name, _)| seen.insert(name.clone()));
    names
}

/// A disk that keeps what it is asked.
struct Notes<'a> {
    disk: &'a dyn Disk,
    entries: RefCell<BTreeMap<BString, Observed>>,
    began: Instant,
}

impl Disk for Notes<'_> {
    fn look(&self, path: &[u8]) -> Look {
        let look = self.disk.look(path);
        let keep = |path: &[u8], stat: Option<Stat>| {
            let link =
                stat.filter(|it| it.kind == FileType::Symlink).and_then(|_| self.disk.link(path));
            self.entries
                .borrow_mut()
                .insert(path.into(), Observed { path: path.into(), stat, link });
        };
        match &look {
            Look::Present(stat) => keep(path, Some(*stat)),
            Look::Absent { folder, stat } => {
                keep(folder, Some(*stat));
                keep(upwards(path).take_while(|it| it != folder).last().unwrap_or(path), None);
            }
            Look::Unknown => {}
        }
        look
    }

    fn link(&self, path: &[u8]) -> Option<BString> {
        if !self.entries.borrow().contains_key(path.as_bstr()) {
            self.look(path);
        }
        self.entries.borrow().get(path.as_bstr())?.link.clone()
    }
}

impl Notes<'_> {
    fn is_full(&self) -> bool {
        self.entries.borrow().len() >= MOST_ENTRIES || self.began.elapsed() > PATIENCE
    }

    fn name(&self, path: &[u8], around: &Surroundings, listed: &mut HashSet<BString>) {
        let path = self.resolve(path);
        match self.look(&path) {
            // A new name beside one that is missing shows that another program was at work.
            Look::Absent { folder, stat }
                if stat.changed >= around.since && listed.insert(folder.clone()) =>
            {
                let is_new = |it: &Stat| it.born.unwrap_or(it.changed) >= around.since;
                let paths =
                    self.disk.list(&folder).into_iter().map(|(name, _)| join(&folder, &name));
                let new: Vec<_> = (paths.take_while(|_| !self.is_full()))
                    .filter(|it| self.disk.look(it).stat().is_some_and(is_new))
                    .take(SAMPLE)
                    .collect();
                new.iter().for_each(|path| _ = self.look(path));
            }
            Look::Present(stat) if stat.kind == FileType::Dir && !around.linked.is_empty() => {
                let is_written = |it: &Stat| around.linked.contains(&it.inode);
                self.walk(&path, |it| self.disk.look(it).stat().is_some_and(is_written));
            }
            _ => {}
        }
    }

    /// Notes a sample of the files that fit each pattern, each of which is an absolute path.
    fn members(&self, patterns: &[BString]) {
        let mut by_base = BTreeMap::<_, Vec<_>>::new();
        for pattern in patterns.iter().take(SAMPLE * 8) {
            let fixed = &pattern[..pattern.find_byteset(b"*?{").unwrap_or(0)];
            let base = &fixed[..fixed.rfind_byte(b'/').unwrap_or(0)];
            let rest = pattern[base.len()..].to_str_lossy().replace('[', "[[]");
            let glob = GlobBuilder::new(&rest).literal_separator(true).build();
            by_base.entry(self.resolve(base)).or_default().extend(glob);
        }
        for (base, globs) in by_base.into_iter().filter(|(base, _)| base != "/") {
            let Ok(set) = GlobSet::new(&globs) else { continue };
            let mut counts = vec![0; globs.len()];
            self.walk(&base, |path| {
                let fits = set.matches(path[base.len()..].to_path_lossy());
                fits.iter().for_each(|&glob| counts[glob] += 1);
                fits.iter().any(|&glob| counts[glob] <= SAMPLE)
            });
        }
    }

    /// Notes what is `wanted` below a folder, nearest first, with the folders that lead to it.
    fn walk(&self, top: &[u8], mut wanted: impl FnMut(&[u8]) -> bool) {
        let mut folders = VecDeque::from([BString::from(top)]);
        while let Some(folder) = folders.pop_front().filter(|_| !self.is_full()) {
            for (name, is_folder) in self.disk.list(&folder) {
                let path = join(&folder, &name);
                if wanted(&path) {
                    upwards(&path).for_each(|it| _ = self.link(it));
                }
                let is_tools = name == ".git" || is_cache_folder(&name);
                folders.extend((is_folder && !is_tools).then_some(path));
            }
        }
    }
}
