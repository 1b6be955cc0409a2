//! The files and mounts that a recorded command sees, as they are now.

use std::fs::File;
use std::io::{Read, Seek};
use std::mem::MaybeUninit;
use std::net::IpAddr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use bstr::BString;
use rustix::fs::{AtFlags, Mode, OFlags, RawDir, ResolveFlags, Stat};

use super::orders::bytes_of;
use crate::capture::decode::LiveSystem;
use crate::facts::FileType;
use crate::facts::MountEntry;
use crate::facts::disk::{Dated, Disk, Look};
use crate::host::cores::side_by_side;
use crate::host::disk::stat;
use crate::host::mountinfo;
use crate::host::rights::{self, User};
use crate::paths::upwards;
use rustix::io::Errno;

/// How many entries of a folder are read.
const MOST_LISTED: usize = 100_000;
/// How many folders are worth more threads, and how many of those there may be.
const MANY_FOLDERS: usize = 16;
const MOST_THREADS: usize = 8;

/// Holds the view's root and mount table open, so that they outlast its processes. Its copies
/// share them.
#[derive(Clone)]
pub struct View {
    held: Arc<Mutex<Option<Held>>>,
    /// The user whose rights the reading thread has, if they are entitled to root's in this view.
    entitled: Option<User>,
    /// Of one that had gone before it could be held.
    last_mounts: Arc<[MountEntry]>,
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
        Ok(View { held: Arc::new(Mutex::new(Some(held))), ..View::gone(Vec::new()) })
    }

    /// One that had these mounts, and whose files cannot be looked at any more.
    pub fn gone(mounts: Vec<MountEntry>) -> View {
        View { held: Arc::default(), entitled: None, last_mounts: mounts.into() }
    }

    pub fn is_held(&self) -> bool {
        self.held.lock().is_ok_and(|held| held.is_some())
    }

    /// A copy for the recorder's thread, which has the rights of `user` and can take up root's.
    pub fn entitling(&self, user: Option<User>) -> View {
        View { entitled: user, ..self.clone() }
    }

    pub fn is_entitled(&self) -> bool {
        self.entitled.is_some()
    }

    /// Its root folder, for a thread that must not hold up the others while it waits for a disk.
    pub fn root(&self) -> Option<OwnedFd> {
        self.held.lock().ok()?.as_ref()?.root.try_clone().ok()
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
        self.try_open(path).ok()
    }

    fn try_open(&self, path: &[u8]) -> Result<OwnedFd, Errno> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let how = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        let held = self.held.lock().map_err(|_| Errno::BADF)?;
        let root = &held.as_ref().ok_or(Errno::BADF)?.root;
        let open = || Some(rustix::fs::openat2(root, path, flags, Mode::empty(), how));
        self.with_rights(open).unwrap_or(Err(Errno::ACCESS))
    }
}

impl View {
    /// Opens what [`View::open`] found, so that it is known to be of the `kind` before it is opened.
    fn reopen(&self, path: &[u8], kind: FileType) -> Option<File> {
        let found = File::from(self.open(path)?);
        (stat(&found.metadata().ok()?).kind == kind).then_some(())?;
        self.with_rights(|| File::open(format!("/proc/self/fd/{}", found.as_raw_fd())).ok())
    }

    /// From the open folder, which takes one syscall for a file where its whole path takes three.
    fn dated(&self, folder: &[u8], wanted: fn(&[u8]) -> bool) -> Option<Vec<Dated>> {
        let folder = self.reopen(folder, FileType::Dir)?;
        let date = |(name, is_folder): (BString, bool)| {
            let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::NO_AUTOMOUNT;
            let found = wanted(&name).then(|| rustix::fs::statat(&folder, name.as_slice(), flags));
            let changed =
                |it: Stat| i128::from(it.st_ctime) * 1_000_000_000 + i128::from(it.st_ctime_nsec);
            (name, is_folder, found.and_then(Result::ok).map(changed))
        };
        self.with_rights(|| Some(names(&folder).into_iter().map(date).collect()))
    }

    /// The start of a regular file.
    pub fn read_small(&self, path: &[u8]) -> Option<Vec<u8>> {
        self.read_up_to(path, 8 << 10)
    }

    pub fn read_up_to(&self, path: &[u8], bytes: u64) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        self.reopen(path, FileType::File)?.take(bytes).read_to_end(&mut text).ok()?;
        Some(text)
    }
}

impl Disk for View {
    fn look(&self, path: &[u8]) -> Look {
        for above in upwards(path) {
            match self.try_open(above).map(|found| File::from(found).metadata()) {
                Ok(Ok(found)) if above == path => return Look::Present(stat(&found)),
                Ok(Ok(found)) => return Look::Absent { folder: above.into(), stat: stat(&found) },
                Err(Errno::NOENT | Errno::NOTDIR) => {}
                _ => break,
            }
        }
        Look::Unknown
    }

    fn link(&self, path: &[u8]) -> Option<BString> {
        LiveSystem::link(self, path)
    }

    fn list(&self, folder: &[u8]) -> Vec<(BString, bool)> {
        self.reopen(folder, FileType::Dir).map(|folder| names(&folder)).unwrap_or_default()
    }

    /// On several cores, since a hook waits for a look at every file of the project.
    fn list_dated(
        &self,
        folders: &[BString],
        wanted: fn(&[u8]) -> bool,
        most: usize,
    ) -> Vec<Vec<Dated>> {
        let met = AtomicUsize::new(0);
        let list = |_, folder: &BString| {
            let list = self.dated(folder, wanted).unwrap_or_default();
            met.fetch_add(list.len(), Relaxed);
            list
        };
        let threads = if folders.len() < MANY_FOLDERS { 1 } else { MOST_THREADS };
        side_by_side(folders, threads, || met.load(Relaxed) < most, list)
    }
}

/// Those in a folder, in order, and whether each is a folder.
fn names(folder: &File) -> Vec<(BString, bool)> {
    let (mut buffer, mut names) = ([MaybeUninit::uninit(); 32 << 10], Vec::new());
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(Ok(entry)) = entries.next().filter(|_| names.len() < MOST_LISTED) {
        names.push((BString::from(entry.file_name().to_bytes()), entry.file_type().is_dir()));
    }
    names.retain(|(name, _)| name != "." && name != "..");
    names.sort_unstable();
    names
}

impl LiveSystem for View {
    fn link(&self, path: &[u8]) -> Option<BString> {
        Some(rustix::fs::readlinkat(self.open(path)?, "", Vec::new()).ok()?.into_bytes().into())
    }

    fn exists(&self, path: &[u8]) -> bool {
        self.open(path)
            .is_some_and(|file| rustix::fs::statat(file, "", AtFlags::EMPTY_PATH).is_ok())
    }

    fn mounts(&self) -> Vec<MountEntry> {
        let (mut table, mut held) = (Vec::new(), self.held.lock());
        let Ok(Some(Held { mounts, .. })) = held.as_deref_mut() else {
            return self.last_mounts.to_vec();
        };
        let _ = mounts.rewind().and_then(|()| mounts.read_to_end(&mut table));
        drop(held);
        mountinfo::parse(&table)
    }

    fn image(&self, pid: u32) -> [Vec<u8>; 3] {
        let read = |name| std::fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
        let program = || std::fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default();
        let image = || Some([bytes_of(program()).into(), read("cmdline"), read("environ")]);
        self.with_rights(image).unwrap_or_default()
    }

    fn resolvers(&self) -> Vec<IpAddr> {
        let settings = self.read_small(&self.resolve(b"/etc/resolv.conf")).unwrap_or_default();
        // An address may be followed by its zone, or by a comment.
        let server = |line: &str| {
            let word = line.strip_prefix("nameserver")?.split_whitespace().next()?;
            word.split(['%', '#', ';']).next()?.parse().ok()
        };
        String::from_utf8_lossy(&settings).lines().filter_map(server).collect()
    }

    fn without_rights(&self, work: &mut (dyn FnMut() + Send)) {
        rights::without_any(work);
    }
}
