//! Reading what a path holds now. No link is followed, in any of its components.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;

use bstr::BString;
use rustix::fs::{self, AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, Stat};
use rustix::io::Errno;

use super::reason::Reason;
use crate::contents::patch::Entry;
use crate::facts::version::LARGEST_VERSION;
use crate::paths::split;

/// What a new version is called until it takes its place. One name lets the next run find it.
pub const DRAFT: &[u8] = b".turntrace-undo.tmp";

pub fn open_folder(path: &[u8], access: OFlags) -> Result<OwnedFd, Errno> {
    let flags = access | OFlags::DIRECTORY | OFlags::CLOEXEC;
    fs::openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}

pub fn open_file(folder: &OwnedFd, name: &[u8]) -> Result<File, Errno> {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(fs::openat(folder, name, flags, Mode::empty())?.into())
}

pub fn is_folder(path: &[u8]) -> bool {
    open_folder(path, OFlags::PATH).is_ok()
}

/// What lies beyond a link is absent from here.
pub fn look(path: &[u8]) -> Result<Entry, Reason> {
    let (folder, name) = split(path).unwrap_or((b"/", b"."));
    match open_folder(folder, OFlags::PATH) {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(Entry::Absent),
        folder => look_in(&folder?, name),
    }
}

pub fn look_in(folder: &OwnedFd, name: &[u8]) -> Result<Entry, Reason> {
    let Some(first) = status(folder, name)? else { return Ok(Entry::Absent) };
    let mode = first.st_mode & 0o7777;
    let entry = match FileType::from_raw_mode(first.st_mode) {
        FileType::Directory => return Ok(Entry::Folder { mode }),
        FileType::Symlink => {
            Entry::Link { target: fs::readlinkat(folder, name, Vec::new())?.into_bytes().into() }
        }
        FileType::RegularFile if first.st_size as u64 > LARGEST_VERSION => {
            return Err(Reason::TooLarge);
        }
        FileType::RegularFile => {
            let mut bytes = Vec::with_capacity(first.st_size as usize);
            open_file(folder, name)?.take(LARGEST_VERSION).read_to_end(&mut bytes)?;
            Entry::File { mode, bytes: bytes.into() }
        }
        _ => return Err(Reason::Taken),
    };
    let stamp = |it: Stat| (it.st_ino, it.st_size, it.st_ctime, it.st_ctime_nsec);
    let is_still = status(folder, name)?.map(stamp) == Some(stamp(first));
    if is_still { Ok(entry) } else { Err(Reason::ChangedMeanwhile) }
}

pub fn status(folder: &OwnedFd, name: &[u8]) -> Result<Option<Stat>, Errno> {
    match fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
        Err(Errno::NOENT) => Ok(None),
        found => found.map(Some),
    }
}

/// The names in a folder, but for a draft that an earlier run left.
pub fn list(path: &[u8]) -> Result<Vec<BString>, Errno> {
    let entries = fs::Dir::new(open_folder(path, OFlags::RDONLY)?)?;
    let names = entries.map(|entry| Ok(BString::from(entry?.file_name().to_bytes())));
    let mut names = names.collect::<Result<Vec<_>, Errno>>()?;
    names.retain(|name| ![&b"."[..], b"..", DRAFT].contains(&&name[..]));
    Ok(names)
}

/// Whether we may add and remove names in a folder.
pub fn may_write(path: &[u8]) -> Result<(), Errno> {
    let access = fs::Access::READ_OK | fs::Access::WRITE_OK | fs::Access::EXEC_OK;
    fs::accessat(open_folder(path, OFlags::PATH)?, ".", access, AtFlags::empty())
}

/// Whether we may change a folder's mode.
pub fn may_chmod(path: &[u8]) -> Result<(), Errno> {
    let (owner, us) =
        (fs::fstat(open_folder(path, OFlags::RDONLY)?)?.st_uid, rustix::process::geteuid());
    if us.is_root() || us.as_raw() == owner { Ok(()) } else { Err(Errno::PERM) }
}
