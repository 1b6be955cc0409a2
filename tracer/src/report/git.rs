//! What git adds to a receipt: which files it ignores, and which deleted ones it cannot bring back.

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::changes::is_setting;
use crate::claims::Judge;
use crate::claims::glob::reachable;
use crate::facts::FileType;
use crate::facts::generated::{Generated, generated};
use crate::facts::sources::is_lock_file;
use crate::host::git::{Git, Restorable};
use crate::paths::components;
use crate::receipt::{Change, Effect, Recording};

/// A receipt must stay quick. `where` searches further.
const MOST_COMMITS: usize = 1000;

/// Paths are as the receipt shows them.
#[derive(Default)]
pub struct InGit {
    /// The changes to ignored or generated files.
    pub minor: HashSet<(BString, Effect)>,
    /// Deleted files of which git has no copy, or of which none was found.
    pub lost: HashMap<BString, Restorable>,
}

impl InGit {
    /// The changes to ignored or generated files, and the others.
    pub fn part<'a>(
        &self,
        recording: &Recording,
        changes: &'a [Change],
    ) -> (Vec<&'a Change>, Vec<&'a Change>) {
        let is_minor =
            |it: &&Change| self.minor.contains(&(recording.names.shown(&it.name), it.effect));
        changes.iter().partition(|it| !self.minor.is_empty() && is_minor(it))
    }
}

/// The changes to generated files, and the edits of ignored ones that are no settings.
pub fn minor<'a>(
    judge: Judge,
    changes: impl Iterator<Item = &'a Change>,
) -> HashSet<(BString, Effect)> {
    let Recording { names, timeline, .. } = judge.recording;
    let (mut git, on_disk) = (Git::default(), on_disk(judge));
    let path_if_minor = |change: &Change| {
        let path = names.shown(&change.name);
        let kind = generated(timeline.project.locate(&path).map_or(&path, |it| it.1));
        // Nothing can make an ignored file such as `.env` again.
        let matters = kind.is_none()
            && (change.effect == Effect::Deleted || is_setting(judge.recording, &path));
        let is_minor = kind.is_some_and(|it| it != Generated::Output)
            || !matters
                && (is_lock_file(&path)
                    || on_disk(&path)
                        .is_some_and(|it| git.is_ignored(&it, change.kind == FileType::Dir)));
        is_minor.then_some((path, change.effect))
    };
    changes.filter_map(path_if_minor).collect()
}

/// The deleted files that git cannot bring back, or may not.
pub fn lost<'a>(
    judge: Judge,
    changes: impl Iterator<Item = &'a Change>,
) -> HashMap<BString, Restorable> {
    let (names, on_disk) = (&judge.recording.names, on_disk(judge));
    let is_deleted_file = |it: &&Change| {
        it.effect == Effect::Deleted
            && it.kind != FileType::Dir
            && !it.cause.owner.housekeeping
            && names.is_own(&it.name)
    };
    let asked: Vec<_> = (changes.filter(is_deleted_file).map(|it| names.shown(&it.name)))
        .filter(|path| !components(path).any(|part| part == b".git"))
        .filter_map(|path| Some((on_disk(&path)?, path)))
        .collect();
    let seen: Vec<_> = asked.iter().map(|(seen, _)| seen.as_slice()).collect();
    let answers = Git::searching(MOST_COMMITS).restorable(&seen);
    let answers = asked.into_iter().map(|(_, path)| path).zip(answers);
    answers.filter(|(_, answer)| *answer != Restorable::Yes).collect()
}

/// Where the reader can look at a path of the receipt.
pub(super) fn on_disk(Judge { recording, disk, .. }: Judge) -> impl Fn(&[u8]) -> Option<BString> {
    // The repository went with a project that has moved, or is on another machine.
    let project = reachable(recording, disk, &recording.header.project);
    let in_sight = project.is_some_and(|it| disk.look(&it).stat().is_some());
    move |path| reachable(recording, disk, path).filter(|_| in_sight)
}
