//! What git adds to a receipt: which files it ignores, and which deleted ones it cannot bring back.

use bstr::BString;
use foldhash::{HashMap, HashSet};

use crate::claims::glob::reachable;
use crate::claims::message::is_generated;
use crate::facts::FileType;
use crate::paths::{components, split, within};
use crate::receipt::{Change, Effect, Recording};
use crate::stores::disk::Disk;
use crate::stores::git::{Git, Restorable};

/// A receipt must stay quick. `where` searches further.
const MOST_COMMITS: usize = 1000;

const LOCK_FILES: &str = "Cargo.lock Gemfile.lock bun.lock composer.lock go.sum package-lock.json \
    pnpm-lock.yaml poetry.lock uv.lock yarn.lock";

/// Paths are as the receipt shows them.
#[derive(Default)]
pub struct Backing {
    /// Ignored or generated.
    pub minor: HashSet<BString>,
    /// Deleted files of which git has no copy, or of which none was found.
    pub lost: HashMap<BString, Restorable>,
}

impl Backing {
    /// Sorts `listed` into minor and other, and looks for the deleted files among `changes`.
    pub fn new<'a>(
        recording: &Recording,
        disk: &dyn Disk,
        listed: impl Iterator<Item = &'a Change>,
        changes: impl Iterator<Item = &'a Change>,
    ) -> Backing {
        let (names, project) = (&recording.names, &recording.header.project);
        let (mut backing, mut git) = (Backing::default(), Git::searching(MOST_COMMITS));
        // The repository went with a project that has moved, or is on another machine.
        let in_sight =
            reachable(recording, project).is_some_and(|it| disk.look(&it).stat().is_some());
        let on_disk = |path: &[u8]| reachable(recording, path).filter(|_| in_sight);
        for change in listed {
            let path = names.shown(&change.name);
            let is_lock = |(_, last): (_, &[u8])| {
                LOCK_FILES.split_ascii_whitespace().any(|it| it.as_bytes() == last)
            };
            if is_generated(within(&path, project).unwrap_or(&path))
                || change.effect != Effect::Deleted && split(&path).is_some_and(is_lock)
                || on_disk(&path)
                    .is_some_and(|it| git.is_ignored(&it, change.kind == FileType::Dir))
            {
                backing.minor.insert(path);
            }
        }
        let is_deleted_file = |it: &&Change| {
            it.effect == Effect::Deleted
                && it.kind != FileType::Dir
                && !it.cause.owner.housekeeping
                && names.is_own(&it.name)
        };
        let mut asked = Vec::new();
        for path in changes.filter(is_deleted_file).map(|it| names.shown(&it.name)) {
            match on_disk(&path) {
                _ if components(&path).any(|part| part == b".git") => {}
                Some(seen) => asked.push((path, seen)),
                None => {}
            }
        }
        let answers = git.restorable(&asked.iter().map(|it| it.1.as_slice()).collect::<Vec<_>>());
        let answers = asked.into_iter().map(|(path, _)| path).zip(answers);
        backing.lost.extend(answers.filter(|(_, answer)| *answer != Restorable::Yes));
        backing
    }
}
