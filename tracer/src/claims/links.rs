//! Links as the disk has them now, which may not be how the scope had them.

use std::cell::RefCell;

use bstr::BString;

use crate::facts::Time;
use crate::facts::disk::{Disk, Look, Stat};
use crate::paths::split;
use crate::receipt::Recording;

pub const CHANGED: &str =
    "The path goes through a symbolic link that has changed since. Give the file's own path.";

/// The symbolic links that are followed in resolving `path`.
pub fn followed(disk: &dyn Disk, path: &[u8]) -> Vec<BString> {
    struct Noting<'a>(&'a dyn Disk, RefCell<Vec<BString>>);
    impl Disk for Noting<'_> {
        fn look(&self, path: &[u8]) -> Look {
            self.0.look(path)
        }

        fn link(&self, path: &[u8]) -> Option<BString> {
            self.0.link(path).inspect(|_| self.1.borrow_mut().push(path.into()))
        }
    }
    let noting = Noting(disk, RefCell::default());
    noting.resolve(path);
    noting.1.into_inner()
}

/// Whether it has changed since `end`, by a clock that can only lag.
pub fn is_newer(recording: &Recording, stat: &Stat, end: Option<Time>) -> bool {
    end.is_some_and(|end| stat.changed > recording.wall(end))
}

/// Whether the hard link at `path` was surely there at `time`, which is in a scope that lasts until
/// `end`. A new name changes both the file and its folder.
pub fn was_there(
    recording: &Recording,
    disk: &dyn Disk,
    (path, stat): &(BString, Stat),
    time: Time,
    end: Option<Time>,
) -> bool {
    let folder = || disk.look(split(path)?.0).stat().copied();
    !is_newer(recording, stat, end)
        || folder().is_some_and(|it| !is_newer(recording, &it, Some(time)))
}
