//! Carrying out a plan. Wherever this stops, each name holds its old or its new version, whole.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;

use bstr::BString;
use rustix::fs::{self, AtFlags, FlockOperation, Gid, Mode, OFlags, RenameFlags, Stat, Uid};
use rustix::io::Errno;

use super::disk::{self, DRAFT};
use super::plan::{OPEN, Plan, Restore};
use super::reason::Reason;
use crate::contents::patch::Entry;
use crate::paths::split;

/// Stops at the first path that cannot be changed.
pub fn apply(plan: &Plan) -> Result<(), (BString, Reason)> {
    type Pass = fn(&[u8], &Restore) -> Result<(), Reason>;
    let (down, up) = (false, true);
    // Removals come first, to make room on a full disk.
    let passes: [(bool, Pass); 5] = [
        (down, open_up),
        (up, |path, it| if it.is_late { Ok(()) } else { remove(path, it) }),
        (down, put),
        (up, |path, it| if it.is_late { remove(path, it) } else { Ok(()) }),
        (up, close),
    ];
    for (is_upwards, pass) in passes {
        let mut each =
            |(path, it): (&BString, _)| pass(path, it).map_err(|why| (path.clone(), why));
        match is_upwards {
            true => plan.restores.iter().rev().try_for_each(&mut each)?,
            false => plan.restores.iter().try_for_each(&mut each)?,
        }
    }
    Ok(())
}

/// Removes the drafts that a run which was killed left beside these paths.
pub fn sweep<'a>(paths: impl Iterator<Item = &'a BString>) {
    for folder in paths.filter_map(|path| Some(split(path)?.0)).collect::<BTreeSet<_>>() {
        if let Ok(folder) = disk::open_folder(folder, OFlags::RDONLY)
            && fs::flock(&folder, FlockOperation::NonBlockingLockExclusive)
                != Err(Errno::WOULDBLOCK)
        {
            let _ = unlink(&folder, DRAFT);
        }
    }
}

/// Lets us work in a folder whose mode is, or will be, against that.
fn open_up(path: &[u8], it: &Restore) -> Result<(), Reason> {
    let Entry::Folder { mode } = it.now else { return Ok(()) };
    let open = it.wanted.mode().filter(|_| it.wanted.is_folder()).unwrap_or(mode) | OPEN;
    if open == mode { Ok(()) } else { chmod(path, open) }
}

fn close(path: &[u8], it: &Restore) -> Result<(), Reason> {
    match it.wanted {
        Entry::Folder { mode } if mode | OPEN != mode => chmod(path, mode),
        _ => Ok(()),
    }
}

fn chmod(folder: &[u8], mode: u32) -> Result<(), Reason> {
    Ok(fs::fchmod(disk::open_folder(folder, OFlags::RDONLY)?, Mode::from_raw_mode(mode))?)
}

fn remove(path: &[u8], it: &Restore) -> Result<(), Reason> {
    if !it.wanted.is_absent() {
        return Ok(());
    }
    let (folder, name) = enter(path)?;
    check(&folder, name, &it.now)?;
    Ok(unlink(&folder, name)?)
}

fn put(path: &[u8], it: &Restore) -> Result<(), Reason> {
    if it.wanted.is_absent() || it.wanted.is_folder() && it.now.is_folder() {
        return Ok(());
    }
    let (folder, name) = enter(path)?;
    if it.is_root {
        // A draft beside it would be outside the project.
        return make(&folder, name, name, it);
    }
    // Keeps another run from sweeping our draft away.
    let _ = fs::flock(&folder, FlockOperation::NonBlockingLockExclusive);
    if disk::status(&folder, DRAFT)?.is_some() {
        return Err(Reason::Refused("another undo is at work there".into()));
    }
    let outcome = make(&folder, DRAFT, name, it)
        .and_then(|()| check(&folder, name, &it.now))
        .and_then(|()| take_place(&folder, name, it));
    let _ = unlink(&folder, DRAFT);
    outcome
}

fn enter(path: &[u8]) -> Result<(OwnedFd, &[u8]), Reason> {
    let (folder, name) = split(path).ok_or(Reason::OutOfReach)?;
    match disk::open_folder(folder, OFlags::RDONLY) {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Err(Reason::NoFolder(folder.into())),
        opened => Ok((opened?, name)),
    }
}

fn check(folder: &OwnedFd, name: &[u8], expected: &Entry) -> Result<(), Reason> {
    let found = disk::look_in(folder, name)?;
    let is_same = found == *expected || found.is_folder() && expected.is_folder();
    if is_same { Ok(()) } else { Err(Reason::ChangedMeanwhile) }
}

/// Removes a file, a link or an empty folder.
fn unlink(folder: &OwnedFd, name: &[u8]) -> Result<(), Errno> {
    match fs::unlinkat(folder, name, AtFlags::empty()) {
        Err(Errno::ISDIR) => fs::unlinkat(folder, name, AtFlags::REMOVEDIR),
        outcome => outcome,
    }
}

/// Makes the wanted version under the name `draft`.
fn make(folder: &OwnedFd, draft: &[u8], name: &[u8], it: &Restore) -> Result<(), Reason> {
    let old = disk::status(folder, name)?;
    let like = old.map_or_else(|| fs::fstat(folder), Ok)?;
    let (uid, gid) = owner(&like, old.is_some());
    match &it.wanted {
        Entry::Absent => {}
        Entry::Link { target } => {
            fs::symlinkat(&target[..], folder, draft)?;
            let _ = fs::chownat(folder, draft, uid, gid, AtFlags::SYMLINK_NOFOLLOW);
        }
        Entry::Folder { mode } => {
            let mode = Mode::from_raw_mode(mode | OPEN);
            fs::mkdirat(folder, draft, mode)?;
            let made = disk::open_file(folder, draft)?;
            let _ = fs::fchown(&made, uid, gid);
            fs::fchmod(&made, mode)?;
        }
        Entry::File { mode, bytes } => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let mut made = File::from(fs::openat(folder, draft, flags, Mode::RUSR | Mode::WUSR)?);
            made.write_all(bytes)?;
            let _ = fs::fchown(&made, uid, gid);
            if matches!(it.now, Entry::File { .. }) {
                copy_attributes(&disk::open_file(folder, name)?, &made);
            }
            // Whose rights a program lent is not recorded, and root's would be too many.
            let lends_root = old.is_none() && uid.is_some();
            fs::fchmod(&made, Mode::from_raw_mode(if lends_root { mode & 0o1777 } else { *mode }))?;
            // Else a crash of the machine could leave the name with neither version.
            if old.is_some() || it.is_merged {
                made.sync_all()?;
            }
        }
    }
    Ok(())
}

/// A file keeps its owner as far as we may see to that, and root gives a new one its folder's.
fn owner(like: &Stat, replaces: bool) -> (Option<Uid>, Option<Gid>) {
    let is_root = rustix::process::geteuid().is_root();
    (
        is_root.then(|| Uid::from_raw(like.st_uid)),
        (is_root || replaces).then(|| Gid::from_raw(like.st_gid)),
    )
}

/// ACLs, labels and the like. A write would have taken its capabilities away.
fn copy_attributes(old: &File, new: &File) {
    const MOST: usize = 64 << 10;
    let (mut names, mut value) = (vec![0_u8; MOST], vec![0_u8; MOST]);
    let length = fs::flistxattr(old, &mut names[..]).unwrap_or(0);
    let names = names[..length].split(|&byte| byte == 0);
    for name in names.filter(|name| !name.is_empty() && *name != b"security.capability") {
        if let Ok(length) = fs::fgetxattr(old, name, &mut value[..]) {
            let _ = fs::fsetxattr(new, name, &value[..length], fs::XattrFlags::empty());
        }
    }
}

fn take_place(folder: &OwnedFd, name: &[u8], it: &Restore) -> Result<(), Reason> {
    let rename = |flags| fs::renameat_with(folder, DRAFT, folder, name, flags);
    let flags = match it.now {
        Entry::Absent => RenameFlags::NOREPLACE,
        // A plain rename cannot put a folder in the place of a file, or the reverse.
        _ if it.now.is_folder() != it.wanted.is_folder() => RenameFlags::EXCHANGE,
        _ => RenameFlags::empty(),
    };
    match rename(flags) {
        Err(Errno::EXIST) => Err(Reason::ChangedMeanwhile),
        // Network filesystems know neither flag.
        Err(Errno::INVAL) => {
            if flags == RenameFlags::EXCHANGE {
                unlink(folder, name)?;
            }
            Ok(rename(RenameFlags::empty())?)
        }
        Ok(()) if flags == RenameFlags::EXCHANGE && unlink(folder, DRAFT).is_err() => {
            rename(flags)?;
            Err(Reason::NotEmpty)
        }
        outcome => Ok(outcome?),
    }
}
