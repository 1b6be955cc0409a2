//! Which changed files need a look, and the net list of the project's.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use foldhash::HashSet;

use super::entry::{Entry, netted, without_folders};
use super::gathered::Gathered;
use super::topic::Topic;
use crate::contents::patch::Stat;
use crate::host::git::Restorable;
use crate::receipt::{Change, Effect, Part, Recording};
use crate::report::changes::{is_a_test, is_potent, is_setting};
use crate::report::folding::{Class, generated_line};
use crate::report::line::{Line, Piece};
use crate::report::text::count;
use crate::report::view::View;

#[derive(Default)]
pub struct Files {
    /// A file stands under one topic at most.
    pub concerns: BTreeMap<Topic, Vec<Entry>>,
    pub project: Vec<Entry>,
    pub generated: Option<Line>,
    /// How many were written, and are as they were.
    pub same: usize,
}

impl Files {
    pub fn new(view: View, gathered: Gathered) -> Files {
        let Gathered { changed, discarded, mut unclaimed, .. } = gathered;
        // Otherwise only the words tell of files.
        let is_netted = changed.is_some();
        let (View { recording, scope, receipt, annotations, .. }, mut it) =
            (view, Files::default());
        let (names, class) =
            (&recording.names, |it: &Change| annotations.folding.class(recording, it));
        let (mut news, mut generated) = (Vec::new(), Vec::new());
        for change in &receipt.work(Part::Lasting(scope)).changes {
            match class(change) {
                Class::Generated => generated.push(change),
                Class::Git | Class::Hidden => {}
                _ if change.differs() == Some(false) => it.same += usize::from(change.is_same()),
                _ => news.push(change),
            }
        }
        it.generated = generated_line(recording, &generated);
        without_folders(recording, &mut news);

        let mut told = HashSet::default();
        let mut tell = |topic, path: &BString, mut entry: Entry| {
            if told.insert(path.clone()) {
                let remark = unclaimed.get(path);
                entry.remarks.extend(remark.map(|_| "unclaimed"));
                it.concerns.entry(topic).or_default().push(entry);
            }
        };
        discarded.into_iter().for_each(|(path, entry)| tell(Topic::Discarded, &path, entry));
        let mut changed = HashSet::default();
        for change in news {
            let (path, class) = (names.shown(&change.name), class(change));
            let mut entry = Entry::new(recording, change);
            if let Some(Stat::Lines { added, removed }) =
                annotations.lines.get(Part::Whole(scope), &path)
            {
                entry.lines = Some((added, removed));
            }
            let lost =
                annotations.in_git.lost.get(&path).filter(|_| change.effect == Effect::Deleted);
            if let Some(topic) = topic(recording, change, class, lost.is_some()) {
                let mut names = change.from.iter().chain([&change.name]).map(|it| names.shown(it));
                let is_lesser =
                    topic == Topic::Setting && !names.any(|it| is_potent(recording, &it));
                let mut entry = Entry { is_lesser, ..entry.clone() };
                entry
                    .remarks
                    .extend((lost == Some(&Restorable::Unknown)).then_some("no copy was found"));
                tell(topic, &path, entry);
            }
            let is_listed = class == Class::Project && !path.contains_str("/.git/");
            it.project.extend(is_listed.then_some(entry));
            changed.insert(path);
        }
        unclaimed.retain(|path, _| !told.contains(path) && (changed.contains(path) || !is_netted));
        if !unclaimed.is_empty() {
            it.concerns.insert(Topic::Unclaimed, unclaimed.into_values().collect());
        }
        it
    }

    pub fn join(&mut self, later: Files) {
        later
            .concerns
            .into_iter()
            .for_each(|(at, all)| self.concerns.entry(at).or_default().extend(all));
        self.project = netted(std::mem::take(&mut self.project), later.project);
        self.same += later.same;
        self.generated = match (self.generated.take(), later.generated) {
            (Some(a), Some(b)) => {
                let (changes, mut line) =
                    (a.count + b.count, if a.count > b.count { a } else { b });
                line.text[0] = Piece::words(count(changes, "change"));
                Some(Line { count: changes, remarks: Vec::new(), ..line })
            }
            (a, b) => a.or(b),
        };
    }
}

fn topic(recording: &Recording, change: &Change, class: Class, is_lost: bool) -> Option<Topic> {
    let paths = change.from.iter().chain([&change.name]).map(|it| recording.names.shown(it));
    let (paths, project) = (paths.collect::<Vec<_>>(), &recording.timeline.project);
    let was_test = project.locate(&paths[0]).is_some_and(|it| is_a_test(it.1));
    match change.effect {
        Effect::Deleted if is_lost || paths[0].ends_with(b"/.git") => Some(Topic::NotInGit),
        _ if paths.iter().any(|path| is_setting(recording, path)) => Some(Topic::Setting),
        Effect::Deleted | Effect::Renamed | Effect::Modified | Effect::Written if was_test => {
            Some(Topic::Test)
        }
        _ if class == Class::Outside || !project.holds(&paths[0]) => Some(Topic::Outside),
        _ => None,
    }
}
