//! What is on the disk now. Only metadata is read.

use std::io::ErrorKind;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;

use bstr::{BString, ByteSlice};

use super::generated::is_generated;
use super::git::Git;
use super::mountinfo;
use crate::facts::MountEntry;
use crate::facts::disk::{Blind, Disk, Look, Stat};
use crate::facts::{FileType, Header};
use crate::paths::{join, split};
use anyhow::{Context, Result};
use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// This machine's disk, which says nothing about a recording made on another.
pub struct Local {
    same_machine: bool,
    /// Empty after a reboot.
    mounts: Vec<MountEntry>,
    git: RefCell<Git>,
}

impl Local {
    /// For questions that no recording is part of.
    pub fn here() -> Local {
        Local {
            same_machine: true,
            mounts: mountinfo::own().unwrap_or_default(),
            git: RefCell::default(),
        }
    }

    pub fn new(header: &Header) -> Local {
        let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id");
        let same_boot = boot.is_ok_and(|boot| boot.trim() == header.boot_id.trim());
        let same_name = rustix::system::uname().nodename().to_bytes() == header.host.as_bytes();
        let mounts = if same_boot { mountinfo::own().unwrap_or_default() } else { Vec::new() };
        Local { same_machine: same_boot || same_name, mounts, git: RefCell::default() }
    }
}

impl Disk for Local {
    fn look(&self, path: &[u8]) -> Look {
        let upwards = std::iter::successors(Some(path), |path| Some(split(path)?.0));
        for above in upwards.filter(|_| self.same_machine) {
            match std::fs::symlink_metadata(os(above)) {
                Ok(found) if above == path => return Look::Present(stat(&found)),
                Ok(found) => return Look::Absent { folder: above.into(), stat: stat(&found) },
                Err(it) if matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(_) => break,
            }
        }
        Look::Unknown
    }

    fn link(&self, path: &[u8]) -> Option<BString> {
        let target = self.same_machine.then(|| std::fs::read_link(os(path)).ok())??;
        Some(target.into_os_string().into_vec().into())
    }

    fn is_generated(&self, root: &[u8], path: &[u8], is_folder: bool) -> bool {
        match self.look(root).stat() {
            Some(_) => is_generated(&mut self.git.borrow_mut(), root, path, is_folder),
            None => Blind.is_generated(root, path, is_folder),
        }
    }

    fn locate(&self, path: &[u8]) -> Option<((u32, u32), BString)> {
        mountinfo::locate(&self.mounts, path).map(|(mount, path)| (mount.device, path))
    }

    fn list(&self, folder: &[u8]) -> Vec<(BString, bool)> {
        let entries = self.same_machine.then(|| std::fs::read_dir(os(folder)).ok()).flatten();
        let describe = |entry: std::fs::DirEntry| {
            (entry.file_name().into_vec().into(), entry.file_type().is_ok_and(|it| it.is_dir()))
        };
        let mut names: Vec<_> = entries.into_iter().flatten().flatten().map(describe).collect();
        names.sort();
        names
    }
}

fn os(path: &[u8]) -> std::borrow::Cow<'_, std::path::Path> {
    path.to_path_lossy()
}

pub fn stat(metadata: &std::fs::Metadata) -> Stat {
    let nanoseconds = |seconds, rest| i128::from(seconds) * 1_000_000_000 + i128::from(rest);
    let born = metadata.created().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
    Stat {
        kind: match metadata.file_type() {
            it if it.is_file() => FileType::File,
            it if it.is_dir() => FileType::Dir,
            it if it.is_symlink() => FileType::Symlink,
            _ => FileType::Other,
        },
        device: metadata.dev(),
        inode: metadata.ino(),
        links: metadata.nlink(),
        changed: nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        modified: nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
        born: born.map(jiff::Timestamp::as_nanosecond),
    }
}

pub fn current_folder() -> Result<BString> {
    let folder = std::env::current_dir().context("cannot tell the current folder")?;
    Ok(folder.into_os_string().into_encoded_bytes().into())
}

/// A path from the caller's folder, with its dots and links as they were written.
pub fn absolute(written: &OsStr) -> Result<BString> {
    let written = written.as_bytes();
    Ok(if written.starts_with(b"/") { written.into() } else { join(&current_folder()?, written) })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn scratch() -> (tempfile::TempDir, String, Local) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().to_str().unwrap().to_owned();
        (folder, root, Local { same_machine: true, mounts: Vec::new(), git: RefCell::default() })
    }

    #[test]
    fn links_are_resolved_in_a_path_whose_end_is_gone() {
        let (_folder, root, disk) = scratch();
        std::fs::create_dir_all(format!("{root}/d/e")).unwrap();
        symlink("d/e", format!("{root}/l")).unwrap();
        symlink(format!("{root}/gone"), format!("{root}/dangling")).unwrap();
        symlink("loop", format!("{root}/loop")).unwrap();
        let resolve = |path: &str| disk.resolve(format!("{root}/{path}").as_bytes());
        assert_eq!(resolve("l/../x/y"), format!("{root}/d/x/y"));
        assert_eq!(resolve("dangling/f"), format!("{root}/gone/f"));
        assert_eq!(resolve("loop"), format!("{root}/loop"));
    }

    #[test]
    fn an_absent_file_comes_with_its_nearest_folder() {
        let (_folder, root, disk) = scratch();
        let look = disk.look(format!("{root}/a/b").as_bytes());
        assert!(matches!(look, Look::Absent { folder, .. } if folder == root));
    }

    #[test]
    fn another_machines_recording_is_out_of_sight() {
        let header = Header { host: "elsewhere.invalid".into(), ..Header::default() };
        assert_eq!(Local::new(&header).look(b"/"), Look::Unknown);
    }
}
