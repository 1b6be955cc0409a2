//! The files and mounts that a recorded command sees, as they are now.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::OwnedFd;

use anyhow::{Context, Result};
use bstr::BString;
use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags};

use super::orders::bytes_of;
use crate::capture::decode::Surroundings;
use crate::stores::mountinfo;

/// Holds the view's root and mount table open, so that they outlast its processes.
pub struct View {
    root: OwnedFd,
    mounts: File,
}

impl View {
    /// `process` is a PID, or `self`.
    pub fn of(process: &str) -> Result<View> {
        let open = || -> std::io::Result<View> {
            let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
            let root = rustix::fs::open(format!("/proc/{process}/root"), flags, Mode::empty())?;
            Ok(View { root, mounts: File::open(format!("/proc/{process}/mountinfo"))? })
        };
        open().with_context(|| format!("cannot read /proc/{process}"))
    }

    /// The name itself, by a path that has no symbolic links in its folders and so stays in the view.
    fn open(&self, path: &[u8]) -> Option<OwnedFd> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let how = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        rustix::fs::openat2(&self.root, path, flags, Mode::empty(), how).ok()
    }
}

impl Surroundings for View {
    fn link(&self, path: &[u8]) -> Option<BString> {
        Some(rustix::fs::readlinkat(self.open(path)?, "", Vec::new()).ok()?.into_bytes().into())
    }

    fn exists(&self, path: &[u8]) -> bool {
        self.open(path)
            .is_some_and(|file| rustix::fs::statat(file, "", AtFlags::EMPTY_PATH).is_ok())
    }

    fn mounts(&self) -> Vec<mountinfo::Entry> {
        let mut table = Vec::new();
        let _ = (&self.mounts).rewind().and_then(|()| (&self.mounts).read_to_end(&mut table));
        mountinfo::parse(&table)
    }

    fn image(&self, pid: u32) -> [Vec<u8>; 3] {
        let read = |name| std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
        let program = std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
        [bytes_of(program).into(), read("cmdline"), read("environ")]
    }
}
