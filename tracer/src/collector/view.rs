//! The files and mounts that a recorded command sees, as they are now.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use bstr::BString;
use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags};

use super::orders::bytes_of;
use crate::capture::decode::Surroundings;
use crate::facts::MountEntry;
use crate::host::mountinfo;
use crate::host::rights::User;

/// Holds the view's root and mount table open, so that they outlast its processes. Its copies
/// share them.
#[derive(Clone)]
pub struct View {
    held: Arc<Mutex<Option<Held>>>,
    /// The user whose rights the reading thread has, if they are entitled to root's in this view.
    entitled: Option<User>,
}

struct Held {
    root: OwnedFd,
    mounts: File,
}

impl View {
    /// `process` is a PID, or `self`.
    pub fn of(process: &str) -> Result<View> {
        let open = || -> std::io::Result<Held> {
            let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
            let root = rustix::fs::open(format!("/proc/{process}/root"), flags, Mode::empty())?;
            Ok(Held { root, mounts: File::open(format!("/proc/{process}/mountinfo"))? })
        };
        let held = open().with_context(|| format!("cannot read /proc/{process}"))?;
        Ok(View { held: Arc::new(Mutex::new(Some(held))), entitled: None })
    }

    /// A copy for the recorder's thread, which has the rights of `user` and can take up root's.
    pub fn entitling(&self, user: Option<User>) -> View {
        View { entitled: user, ..self.clone() }
    }

    /// Lets go of the mounts. From then on the view is empty.
    pub fn close(&self) {
        let _ = self.held.lock().map(|mut held| held.take());
    }

    fn with_rights<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        match &self.entitled {
            Some(user) => user.as_root(|| Ok(work())).ok()?,
            None => work(),
        }
    }

    /// The name itself, by a path that has no symbolic links in its folders and so stays in the view.
    fn open(&self, path: &[u8]) -> Option<OwnedFd> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let how = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        let held = self.held.lock().ok()?;
        let root = &held.as_ref()?.root;
        self.with_rights(|| rustix::fs::openat2(root, path, flags, Mode::empty(), how).ok())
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

    fn mounts(&self) -> Vec<MountEntry> {
        let mut table = Vec::new();
        if let Ok(Some(Held { mounts, .. })) = self.held.lock().as_deref_mut() {
            let _ = mounts.rewind().and_then(|()| mounts.read_to_end(&mut table));
        }
        mountinfo::parse(&table)
    }

    fn image(&self, pid: u32) -> [Vec<u8>; 3] {
        let read = |name| std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
        let program = || std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
        let image = || Some([bytes_of(program()).into(), read("cmdline"), read("environ")]);
        self.with_rights(image).unwrap_or_default()
    }
}
