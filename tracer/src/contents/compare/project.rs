//! Which files are compared, and reading one.

use std::io::Read;
use std::path::PathBuf;

use bstr::{BString, ByteSlice, ByteVec};
use foldhash::{HashMap, HashSet};

use super::act::{Clock, Sink, Site};
use super::disk::{Disk, Entry, Stat, path_of};
use super::git::{Repository, digest};
use super::known::{Digest, Files, Known};
use super::limits::{self, Cap};
use super::pending::Pending;
use super::scratch::Scratch;
use super::watch::Watch;
use crate::facts::command::{basename, is_among};
use crate::facts::generated::generated;
use crate::facts::version::LARGEST_VERSION;
use crate::facts::{FileType, MountEntry};
use crate::host::generated::is_generated;
use crate::host::git::Git;
use crate::host::mountinfo::locate;
use crate::paths::{upwards, within};

/// What outlasts a move to a container that has come back.
pub struct Tools {
    pub watch: Watch,
    pub scratch: Option<Scratch>,
    pub sink: Box<dyn Sink>,
    /// That of the first repository that was met, so that its index can serve.
    pub hash: Option<gix::hash::Kind>,
    pub warned: Vec<Cap>,
}

impl Tools {
    pub fn reach(&mut self, cap: Cap) {
        if !self.warned.contains(&cap) {
            self.warned.push(cap);
            self.sink.warn(cap.warning());
        }
    }

    pub fn digest(&mut self, bytes: &[u8]) -> Digest {
        digest(*self.hash.get_or_insert(gix::hash::Kind::Sha1), bytes)
            .map_or(Digest::None, Digest::Read)
    }

    pub fn release(&mut self, known: Option<Known>) {
        if let (Some(scratch), Some(Known { copy: Some(start), stat, .. })) =
            (&mut self.scratch, known)
        {
            scratch.release(start, stat.size);
        }
    }

    /// Reads a file or a link. With copies and without `hashed`, its digest is left for later.
    /// `None` if it changed meanwhile.
    pub fn read(&mut self, entry: &Entry, hashed: bool) -> Option<Known> {
        let (mut known, size) = (Known::unread(entry.stat), entry.stat.size);
        if size > LARGEST_VERSION {
            self.scratch.is_some().then(|| self.reach(Cap::Size));
            return Some(known);
        }
        let file = entry.open();
        if let (Some(file), Some(scratch), false) = (&file, &mut self.scratch, hashed) {
            known.copy = scratch.keep_file(file, size);
        }
        let bytes = match &file {
            Some(file) if known.copy.is_none() => {
                let mut bytes = Vec::with_capacity(size as usize);
                file.take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
            }
            None if entry.stat.kind == FileType::Symlink => entry.target(),
            _ => None,
        };
        if let Some(bytes) = bytes.filter(|it| it.len() as u64 == size) {
            known.digest = self.digest(&bytes);
            known.copy = self.scratch.as_mut().and_then(|it| it.keep(&bytes));
            (self.scratch.is_some() && known.copy.is_none()).then(|| self.reach(Cap::Copies));
        }
        if file.is_some_and(|file| !entry.is_unchanged(&file)) {
            self.release(Some(known));
            return None;
        }
        Some(known)
    }
}

pub struct Project {
    pub disk: Disk,
    pub roots: Vec<BString>,
    home: Option<BString>,
    mounts: Vec<MountEntry>,
    /// The folders in which nothing is compared.
    left_out: HashSet<BString>,
    git: Git,
    /// Those that were needed in this round, by their roots. Git replaces the files that they map.
    repositories: HashMap<BString, Option<Repository>>,
    pub files: Files,
    pub pending: Pending,
    /// When notices or events were last dropped. What was read before then proves nothing.
    pub dropped: Clock,
}

/// What git says of a folder.
pub enum Keeper<'a> {
    Nobody,
    Unreadable,
    Git(&'a Repository),
}

impl Project {
    pub fn new(Site { root, mounts, home, .. }: Site) -> Project {
        let (roots, left_out, git, repositories, files, pending) = Default::default();
        let disk = Disk { root };
        Project {
            disk,
            roots,
            home,
            mounts,
            left_out,
            git,
            repositories,
            files,
            pending,
            dropped: 0,
        }
    }

    pub fn add_root(&mut self, root: &BString, tools: &mut Tools) -> bool {
        let is_remote = |it: &MountEntry| !is_among(it.kind.as_bytes(), limits::LOCAL);
        if root == "/" || self.home.as_ref() == Some(root) {
            // Many a container works in `/`.
            (root != "/" || tools.scratch.is_some()).then(|| tools.reach(Cap::Home));
            return false;
        }
        if locate(&self.mounts, root).is_some_and(|(mount, _)| is_remote(mount)) {
            tools.reach(Cap::Remote);
            return false;
        }
        for mount in
            self.mounts.iter().filter(|it| is_remote(it) && within(&it.point, root).is_some())
        {
            self.left_out.insert(mount.point.clone());
            tools.reach(Cap::Remote);
        }
        self.roots.extend((!self.roots.contains(root)).then(|| root.clone()));
        true
    }

    pub fn is_left_out(&self, path: &[u8]) -> bool {
        self.left_out.contains(path.as_bstr())
    }

    /// A path by which the collector's libraries reach one of the project.
    fn outside(&self, path: &[u8]) -> BString {
        [path_of(&self.disk.root).as_bytes(), path].concat().into()
    }

    pub fn on_disk(&self, path: &[u8]) -> PathBuf {
        Vec::from(self.outside(path)).into_path_buf_lossy()
    }

    /// Whether it is in the project, and is neither git's own, a cache, build output nor a recording.
    pub fn compares(&mut self, path: &[u8]) -> bool {
        let inside = self.roots.iter().filter_map(|root| Some((root, within(path, root)?)));
        let Some((root, name)) = inside.min_by_key(|(_, name)| name.len()) else { return false };
        let last = basename(name);
        let is_ours = last
            .rsplit_once_str(".turntrace")
            .is_some_and(|(id, end)| !id.is_empty() && matches!(end, b"" | b"-wal" | b"-shm"));
        let mut above = upwards(path).take_while(|it| it.len() > root.len());
        if is_ours || last == b".git" || above.any(|it| self.is_left_out(it)) {
            return false;
        }
        if generated(name).is_none() {
            return true;
        }
        let (root, outside) = (self.outside(root), self.outside(path));
        let is_folder =
            matches!(self.disk.find(path), Ok(Some(it)) if it.stat.kind == FileType::Dir);
        let is_generated = is_generated(&mut self.git, &root, &outside, is_folder);
        if is_generated && is_folder && self.left_out.len() < limits::FOLDERS {
            self.left_out.insert(path.into());
        }
        !is_generated
    }

    /// Whether it is too large to read, for a file that git ignores.
    pub fn is_bulk(&mut self, path: &[u8], stat: &Stat) -> bool {
        stat.size > limits::IGNORED_BYTES && self.git.is_ignored(&self.outside(path), false)
    }

    /// The repository that is nearest above a path.
    pub fn keeper(&mut self, path: &[u8]) -> Keeper<'_> {
        for folder in upwards(path).skip(1) {
            if !self.repositories.contains_key(folder.as_bstr()) {
                let dot_git = crate::paths::join(folder, b".git");
                if !self.disk.find(&dot_git).is_ok_and(|it| it.is_some()) {
                    continue;
                }
                self.repositories.insert(folder.into(), Repository::open(&self.on_disk(folder)));
            }
            return self.repositories[folder.as_bstr()]
                .as_ref()
                .map_or(Keeper::Unreadable, Keeper::Git);
        }
        Keeper::Nobody
    }

    pub fn close_repositories(&mut self) {
        self.repositories.clear();
    }
}
