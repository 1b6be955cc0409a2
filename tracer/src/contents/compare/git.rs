//! What git already knows of the project's files.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bstr::{BString, ByteSlice};
use gix::ObjectId;
use gix::index::entry::{Flags, Stage};

use super::disk::Stat;
use crate::facts::version::LARGEST_VERSION;
use crate::paths::within;

pub struct Repository(gix::Repository);

/// The index of the work tree at `root`, as it was when the baseline came there.
pub struct Index {
    root: BString,
    entries: gix::worktree::Index,
    /// When it was written, in nanoseconds since 1970.
    written: i64,
}

impl Repository {
    /// `folder` is the root of its work tree, by a path that the collector can follow.
    pub fn open(folder: &Path) -> Option<Repository> {
        let dot_git = folder.join(".git");
        // A FIFO would never answer.
        let is_special = |name| dot_git.join(name).metadata().is_ok_and(|it| !it.is_file());
        if ["HEAD", "commondir", "config", "index"].into_iter().any(is_special) {
            return None;
        }
        gix::open_opts(dot_git, gix::open::Options::isolated()).ok().map(Repository)
    }

    pub fn hash(&self) -> gix::hash::Kind {
        self.0.object_hash()
    }

    pub fn index(&self, root: &[u8]) -> Option<Index> {
        // gix panics on one that is cut short, and a huge one is not worth its memory.
        let sizes = 12 + self.hash().len_in_bytes() as u64..32 << 20;
        let file = self.0.index_path().metadata().ok().filter(|it| sizes.contains(&it.len()))?;
        let written = file.mtime().checked_mul(1_000_000_000)?.checked_add(file.mtime_nsec())?;
        Some(Index { root: root.into(), entries: self.0.index().ok()?, written })
    }

    /// The size of a blob, or `Ok(None)` if git has none such.
    pub fn size(&self, id: ObjectId) -> Result<Option<u64>, ()> {
        Ok(self.0.try_find_header(id).map_err(drop)?.map(|header| header.size()))
    }

    /// The digest of a file of this size that git made a blob of, if that can be told.
    pub fn digest_of_file(&self, blob: ObjectId, size: u64) -> Option<ObjectId> {
        // The usual filters change the size, and so does a change of line endings.
        match self.size(blob).ok()?? {
            stored if stored == size => Some(blob),
            stored if stored < size && size <= LARGEST_VERSION => {
                let bytes = self.0.find_object(blob).ok()?.data.replace("\n", "\r\n");
                (bytes.len() as u64 == size).then(|| digest(self.hash(), &bytes))?
            }
            _ => None,
        }
    }

    /// Whether git had the blob before this time, in nanoseconds since 1970.
    pub fn had(&self, id: ObjectId, time: i64) -> bool {
        let hex = id.to_string();
        let loose = self.0.common_dir().join("objects").join(&hex[..2]).join(&hex[2..]);
        match loose.symlink_metadata() {
            Ok(it) => (it.mtime(), it.mtime_nsec()) < (time / 1_000_000_000, time % 1_000_000_000),
            Err(_) => self.size(id).is_ok_and(|size| size.is_some()),
        }
    }
}

impl Index {
    pub fn files(&self) -> u64 {
        self.entries.entries().len() as u64
    }

    /// The blob that it has for a path, and whether the file is provably still the one that git read.
    pub fn blob(&self, path: &[u8], stat: &Stat) -> Option<(ObjectId, bool)> {
        let name = within(path, &self.root)?.as_bstr();
        let entry = self.entries.entry_by_path_and_stage(name, Stage::Unconflicted)?;
        let (then, changed) = (&entry.stat, entry.stat.ctime);
        let changed = i64::from(changed.secs) * 1_000_000_000 + i64::from(changed.nsecs);
        // A file that changed in the tick in which the index was written may have changed again.
        let is_clean = (changed, then.ino, then.size.into())
            == (stat.changed, stat.inode as u32, stat.size)
            && changed < self.written;
        (!entry.flags.contains(Flags::INTENT_TO_ADD)).then_some((entry.id, is_clean))
    }
}

pub fn digest(hash: gix::hash::Kind, bytes: &[u8]) -> Option<ObjectId> {
    gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes).ok()
}
