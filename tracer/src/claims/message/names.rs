//! From the names in a message to the paths that they may mean.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::claims::decide::Case;
use crate::claims::extract::{Name, Stated};
use crate::claims::glob::{Glob, Members, reachable};
use crate::claims::judge::Question;
use crate::claims::mentions::{ends_in, in_project};
use crate::claims::{Claim, Judge, Kind, Mention, Voice};
use crate::facts::Key;
use crate::facts::generated::is_cache_folder;
use crate::paths::{components, join, normalize, split, upwards};
use crate::receipt::{Placed, Scope};

/// The most recorded paths that one name is tried against.
const MOST_PATHS: usize = 64;

/// The cases of one message, and the globs among them.
pub type MessageCases = (Vec<Case>, Vec<(Kind, Glob)>);

/// Looks among the recorded paths for the names of several messages.
pub struct Lookup<'a> {
    judge: Judge<'a>,
    messages: &'a [(Question<'a>, Vec<Stated>)],
    /// For each message, the folders that its names may be taken from.
    folders: Vec<Vec<BString>>,
    /// By their last component, the spellings of relative names, each with its name.
    wanted: HashMap<Vec<u8>, Vec<(&'a str, String)>>,
    /// For each message and name, the scope's own paths that end in it: the project's, then the rest.
    found: HashMap<(usize, &'a str), [BTreeSet<BString>; 2]>,
    /// For each name, the project's paths that end in it in any scope, which are the last resort.
    anywhere: HashMap<&'a str, BTreeSet<BString>>,
    /// For each message and each of its claims, the readings of a subject that is a glob.
    globs: Vec<Vec<Vec<Members>>>,
    /// The few places in `globs` that are filled.
    patterned: Vec<(usize, usize)>,
}

impl<'a> Lookup<'a> {
    pub fn new(judge: Judge<'a>, messages: &'a [(Question<'a>, Vec<Stated>)]) -> Lookup<'a> {
        let folders = messages.iter().map(|(question, _)| folders(judge, question.scope)).collect();
        let (wanted, found) = (HashMap::default(), HashMap::default());
        let mut lookup = Lookup {
            judge,
            messages,
            folders,
            wanted,
            found,
            anywhere: HashMap::default(),
            globs: Vec::new(),
            patterned: Vec::new(),
        };
        for (index, (_, claims)) in messages.iter().enumerate() {
            for name in claims.iter().flat_map(|it| it.to.iter().chain([&it.subject])) {
                let text = name.text.as_str();
                if is_anchored(text) {
                    continue;
                }
                lookup.found.insert((index, text), Default::default());
                if lookup.anywhere.insert(text, BTreeSet::new()).is_some() {
                    continue;
                }
                for spelling in spellings(text) {
                    let last = components(spelling.as_bytes()).last().unwrap_or_default().to_vec();
                    lookup.wanted.entry(last).or_default().push((text, spelling));
                }
            }
            let globs: Vec<_> =
                claims.iter().map(|it| lookup.readings(index, &it.subject)).collect();
            let filled = (0..globs.len()).filter(|&claim| !globs[claim].is_empty());
            lookup.patterned.extend(filled.map(|claim| (index, claim)));
            lookup.globs.push(globs);
        }
        lookup
    }

    /// A glob from each folder, and then at any depth.
    fn readings(&self, message: usize, name: &Name) -> Vec<Members> {
        // Brackets are no pattern here: web frameworks name files with them.
        let is_set = name.text.contains('{') && name.text.contains(',');
        if !name.text.contains(['*', '?']) && !is_set {
            return Vec::new();
        }
        let pattern = name.text.replace('[', "[[]");
        let (folders, pattern) = self.anchors(message, &pattern);
        let anywhere = (!is_anchored(&name.text))
            .then(|| Glob::new(&self.judge.recording.header.project, &format!("**/{pattern}")));
        let globs = folders.iter().map(|folder| Glob::new(folder, pattern)).chain(anywhere);
        let in_trees = |it: Glob| {
            if is_anchored(&name.text) { it } else { it.in_project(self.judge.recording) }
        };
        globs.flatten().map(in_trees).map(Members::new).collect()
    }

    /// The folders that `text` may start from, and the rest of it.
    fn anchors<'t>(&self, message: usize, text: &'t str) -> (Vec<BString>, &'t str) {
        let home = &self.judge.recording.header.home;
        match text.strip_prefix("~/") {
            Some(rest) => (home.iter().cloned().collect(), rest),
            // People also write `/src/app.py` for a path from the project.
            None if text.starts_with('/') => {
                let project = self.judge.recording.header.project.clone();
                (vec!["/".into(), project], text.trim_start_matches('/'))
            }
            None => (self.folders[message].clone(), text),
        }
    }

    /// The events that it needs have one of these keys. `None` if it needs all.
    pub fn keys(&self) -> Option<Vec<Key>> {
        // The path of a mount is in no event's name.
        let mut points = self.judge.recording.names.points().flat_map(|point| components(point));
        let is_narrow =
            self.patterned.is_empty() && !points.any(|part| self.wanted.contains_key(part));
        is_narrow.then(|| self.wanted.keys().flat_map(|last| Key::component(last)).collect())
    }

    pub fn push(&mut self, placed: &Placed, paths: &[BString], messages: &[usize]) {
        let recording = self.judge.recording;
        if placed.owner.housekeeping {
            return;
        }
        for &(message, claim) in &self.patterned {
            for members in &mut self.globs[message][claim] {
                match messages.contains(&message) {
                    true => members.push(placed, paths),
                    false => members.overhear(paths),
                }
            }
        }
        for path in paths.iter().flat_map(|path| upwards(path)) {
            let wanted = split(path).and_then(|(_, last)| self.wanted.get(last));
            for &(text, ref spelling) in wanted.into_iter().flatten() {
                let name = spelling.trim_start_matches("./");
                if !ends_in(path, name.as_bytes()) {
                    continue;
                }
                let folder = &path[..path.len() - name.len()];
                // Every common name turns up in the folders that tools fill.
                let folder = recording.timeline.project.locate(folder).map_or(folder, |it| it.1);
                if components(folder).any(|it| it == b".git" || is_cache_folder(it)) {
                    continue;
                }
                let note = |found: &mut BTreeSet<BString>| {
                    if found.len() < MOST_PATHS && !found.contains(path.as_bstr()) {
                        found.insert(path.into());
                    }
                };
                let is_outside = !in_project(recording, path);
                self.anywhere.get_mut(text).filter(|_| !is_outside).into_iter().for_each(note);
                for &message in messages {
                    if let Some(found) = self.found.get_mut(&(message, text)) {
                        note(&mut found[usize::from(is_outside)]);
                    }
                }
            }
        }
    }

    pub fn finish(self) -> Vec<MessageCases> {
        let (recording, mut scoped) = (self.judge.recording, Vec::new());
        for (message, (Question { disk, .. }, claims)) in self.messages.iter().enumerate() {
            let (mut cases, mut globs) = (Vec::new(), Vec::new());
            for (stated, readings) in claims.iter().zip(&self.globs[message]) {
                let subject = self.mention(message, &stated.subject);
                let mut to = stated.to.as_ref().map(|to| self.mention(message, to));
                if let Some(to) = to.as_mut().filter(|to| !to.written.contains(&b'/')) {
                    // In "renamed src/a.py to b.py", the file stays in its folder.
                    let beside = |path| Some(join(split(path)?.0, &to.written));
                    let beside: Vec<_> = subject.paths.iter().filter_map(|it| beside(it)).collect();
                    beside.into_iter().for_each(|path| add(&mut to.paths, path));
                }
                let kind = stated.kind;
                let compares =
                    kind == Kind::Untouched || kind == Kind::Modified && !stated.mechanical;
                let claim = Claim { kind, subject, to, voice: Voice::Message, compares };
                // The first reading that the scope worked on, else the first that fits anything.
                let expansions =
                    readings.iter().map(|it| (&it.glob, it.finish(recording, *disk, compares)));
                let chosen = expansions.min_by_key(|(_, it)| match claim.kind {
                    Kind::Untouched => (it.recorded.is_empty() && it.idle.is_empty(), false),
                    _ => (it.recorded.is_empty(), it.recorded.is_empty() && it.idle.is_empty()),
                });
                let (glob, expansion) = chosen.unzip();
                globs.extend(glob.map(|glob| (claim.kind, glob.clone())));
                cases.push((claim, expansion));
            }
            scoped.push((cases, globs));
        }
        scoped
    }

    fn mention(&self, message: usize, name: &'a Name) -> Mention {
        let from_folders = |text: &str| -> Vec<BString> {
            let (folders, rest) = self.anchors(message, text);
            let spelled =
                |rest: String| folders.iter().map(move |it| normalize(it, rest.as_bytes()));
            spellings(rest).into_iter().flat_map(spelled).collect()
        };
        let (mut paths, written) = (Vec::new(), BString::from(name.text.as_str()));
        // A link says which of the files with that name is meant.
        let link = name.link.as_deref().filter(|link| {
            ends_in(format!("/{link}").as_bytes(), name.text.trim_start_matches("./").as_bytes())
        });
        if let Some(link) = link.filter(|link| *link != name.text) {
            from_folders(link).into_iter().for_each(|path| add(&mut paths, path));
            return Mention { written, paths };
        }
        from_folders(&name.text).into_iter().for_each(|path| add(&mut paths, path));
        let found = self.found.get(&(message, name.text.as_str())).into_iter().flatten();
        let found = found.chain(self.anywhere.get(name.text.as_str()));
        // A namesake outside the project is meant only if the project has none.
        let exists = |path: &BString| {
            let disk = self.messages[message].0.disk;
            reachable(self.judge.recording, disk, path)
                .is_some_and(|it| disk.look(&it).stat().is_some())
        };
        let at_home = paths.iter().any(exists);
        let mut found =
            found.enumerate().filter(|(rank, it)| !it.is_empty() && (*rank == 0 || !at_home));
        for path in found.next().into_iter().flat_map(|(_, paths)| paths) {
            add(&mut paths, path.clone());
        }
        Mention { written, paths }
    }
}

fn add(paths: &mut Vec<BString>, path: BString) {
    if !paths.contains(&path) {
        paths.push(path);
    }
}

/// As written, and with its accents composed and apart: editors and clipboards turn one into the other.
fn spellings(text: &str) -> Vec<String> {
    let others = [text.nfc().collect(), text.nfd().collect()];
    [text.to_owned()].into_iter().chain(others.into_iter().filter(|it| it != text)).collect()
}

fn is_anchored(text: &str) -> bool {
    text.starts_with(['/', '~']) || text.starts_with("../")
}

/// The project's root, where the agent started, and where the scope's last call did.
fn folders(Judge { recording, .. }: Judge, scope: Scope) -> Vec<BString> {
    let (header, timeline) = (&recording.header, &recording.timeline);
    let calls = scope.turns(timeline).into_iter().flat_map(|turn| scope.calls(timeline, turn));
    let last = calls.filter_map(|call| timeline.calls[call.0].cwd.as_ref()).last();
    let mut folders = Vec::new();
    let all = [header.project.clone(), header.cwd.clone()].into_iter();
    let all = all.chain(last.map(|folder| recording.folder(folder)));
    all.filter(|it| it.starts_with_str("/")).for_each(|folder| add(&mut folders, folder));
    folders
}
