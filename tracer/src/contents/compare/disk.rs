//! Reads the project: regular files only, following no link, and leaving access times alone.

use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use bstr::{BString, ByteSlice};
use foldhash::HashSet;
use rustix::fs::{AtFlags, Mode, OFlags, RawDir, ResolveFlags, SeekFrom};
use rustix::io::Errno;

use crate::facts::FileType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: FileType,
    pub mode: u16,
    pub is_linked: bool,
    pub size: u64,
    pub inode: u64,
    /// In nanoseconds since 1970.
    pub changed: i64,
}

impl From<rustix::fs::Stat> for Stat {
    fn from(it: rustix::fs::Stat) -> Stat {
        let (kind, size) = match rustix::fs::FileType::from_raw_mode(it.st_mode) {
            rustix::fs::FileType::RegularFile => (FileType::File, it.st_size as u64),
            rustix::fs::FileType::Symlink => (FileType::Symlink, it.st_size as u64),
            rustix::fs::FileType::Directory => (FileType::Dir, 0),
            _ => (FileType::Other, 0),
        };
        Stat {
            kind,
            mode: (it.st_mode & 0o7777) as u16,
            is_linked: kind != FileType::Dir && it.st_nlink > 1,
            size,
            inode: it.st_ino,
            changed: it
                .st_ctime
                .saturating_mul(1_000_000_000)
                .saturating_add(it.st_ctime_nsec as i64),
        }
    }
}

/// What holds a name, not yet opened: to open a device or a FIFO is to use it.
pub struct Entry {
    handle: OwnedFd,
    pub stat: Stat,
}

pub struct Disk {
    pub root: OwnedFd,
}

/// A path that leads to what is open.
pub fn path_of(open: impl AsFd) -> String {
    format!("/proc/self/fd/{}", open.as_fd().as_raw_fd())
}

impl Disk {
    /// `None` if the name is free.
    pub fn find(&self, path: &[u8]) -> Result<Option<Entry>, Errno> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let how = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        match rustix::fs::openat2(&self.root, path, flags, Mode::empty(), how) {
            Ok(handle) => Ok(Some(Entry { stat: rustix::fs::fstat(&handle)?.into(), handle })),
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn folder(&self, path: &[u8]) -> Option<Folder> {
        let entry = self.find(path).ok()?.filter(|it| it.stat.kind == FileType::Dir)?;
        Some(Folder(entry.reopen()?))
    }
}

impl Entry {
    fn reopen(&self) -> Option<OwnedFd> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let open = |flags| rustix::fs::open(path_of(&self.handle), flags, Mode::empty());
        match open(flags | OFlags::NOATIME) {
            // Only a file's owner may ask for that.
            Err(Errno::PERM) => open(flags).ok(),
            opened => opened.ok(),
        }
    }

    pub fn open(&self) -> Option<File> {
        (self.stat.kind == FileType::File).then(|| self.reopen())?.map(File::from)
    }

    pub fn target(&self) -> Option<Vec<u8>> {
        Some(rustix::fs::readlinkat(&self.handle, "", Vec::new()).ok()?.into_bytes())
    }

    /// Whether nothing has happened to it since it was found. `file` is what [`Entry::open`] gave.
    pub fn is_unchanged(&self, file: &File) -> bool {
        // This takes the inode's lock, and so waits for a write or a truncation that is under way.
        let _ = rustix::fs::seek(file, SeekFrom::Data(0));
        rustix::fs::fstat(&self.handle).is_ok_and(|now| Stat::from(now) == self.stat)
    }
}

pub struct Folder(pub OwnedFd);

impl Folder {
    /// At most `most` of its names, each with whether it may be a folder.
    pub fn list(&self, most: usize) -> Vec<(BString, bool)> {
        use rustix::fs::FileType::{Directory, Unknown};
        let (mut buffer, mut names) = ([MaybeUninit::uninit(); 32 << 10], Vec::new());
        let mut entries = RawDir::new(&self.0, &mut buffer);
        while let Some(Ok(entry)) = entries.next().filter(|_| names.len() < most) {
            let name = entry.file_name().to_bytes();
            if name != b"." && name != b".." {
                names.push((name.into(), matches!(entry.file_type(), Directory | Unknown)));
            }
        }
        names
    }

    pub fn stat(&self, name: &[u8]) -> Option<Stat> {
        let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::NO_AUTOMOUNT;
        rustix::fs::statat(&self.0, name, flags).ok().map(Stat::from)
    }
}

/// The last components of the names of the files that a process has open for writing.
pub fn open_for_writing(pid: u32) -> HashSet<BString> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let Ok(all) = rustix::fs::open(format!("/proc/{pid}/fd"), flags, Mode::empty()) else {
        return HashSet::default();
    };
    let all = Folder(all);
    let name = |(number, _): (BString, bool)| {
        all.stat(&number).filter(|link| link.mode & 0o200 != 0)?;
        let path = rustix::fs::readlinkat(&all.0, number.as_slice(), Vec::new()).ok()?;
        Some(path.as_bytes().rsplit_once_str("/")?.1.into())
    };
    all.list(4096).into_iter().filter_map(name).collect()
}
