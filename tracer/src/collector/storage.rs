//! Making the file of a new recording, where only the right people can reach it.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::error::hinted;
use crate::facts::Header;
use crate::host::rights::User;
use crate::journal::store::{SYSTEM_STORE, system_folder};
use crate::journal::{EXTENSION, Writer};

/// Where a collector's recordings go. It is used on a thread that has the user's rights.
#[derive(Clone)]
pub struct Storage {
    pub user: User,
    /// A folder of the user's choice. Without it, the system's store, which only root can change.
    pub folder: Option<PathBuf>,
}

impl Storage {
    pub fn create(&self, header: &Header) -> Result<(PathBuf, Writer)> {
        let folder = self.folder();
        let file = folder.join(format!("{}.{EXTENSION}", header.id));
        let writer = self.with_rights(|| Writer::create(&file, self.prepare(&folder)?, header));
        let writer = writer.map_err(|error| match crate::error::hint(&error) {
            Some(_) => error,
            None => hinted(
                format!("cannot write a recording to {}: {error:#}", folder.display()),
                "Name a folder that you can write to with --store.",
            ),
        });
        Ok((file, writer?))
    }

    /// Opens an empty file in the store's folder, and says whether it had to make it.
    pub fn open_mark(&self, name: &str) -> Result<(fs::File, bool)> {
        let folder = self.folder();
        self.with_rights(|| {
            let (mode, path) = (self.prepare(&folder)?, folder.join(name));
            let (is_new, mut options) = (!path.exists(), fs::File::options());
            options
                .append(true)
                .create(true)
                .mode(mode)
                .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
            Ok((options.open(path)?, is_new))
        })
    }

    fn folder(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(|| system_folder(self.user.uid))
    }

    /// A file that has no name, on the store's disk. Any thread may ask for it.
    pub fn scratch(&self) -> Result<fs::File> {
        let folder = self.folder();
        let make = || {
            self.user.lend_rights()?;
            self.with_rights(|| {
                let file = tempfile::tempfile_in(self.prepare(&folder).map(|_| &folder)?)?;
                file.set_permissions(Permissions::from_mode(0o600))?;
                Ok(file)
            })
        };
        let made = std::thread::scope(|scope| scope.spawn(make).join().ok());
        made.context("it failed")
            .flatten()
            .with_context(|| format!("cannot write to {}", folder.display()))
    }

    /// Makes the folder, and gives the permissions that a recording has in it.
    fn prepare(&self, folder: &Path) -> Result<u32> {
        match &self.folder {
            Some(_) => {
                Ok(DirBuilder::new().recursive(true).mode(0o700).create(folder).map(|()| 0o600)?)
            }
            None => prepare_system_folder(folder, self.user.uid).map(|()| 0o644),
        }
    }

    /// Seals the recording, puts it back if it was removed from `file`, and gives its digest.
    pub fn finish(&self, file: &Path, writer: Writer) -> Result<String> {
        self.with_rights(|| match file.parent().filter(|_| writer.is_removed(file)) {
            Some(folder) => writer.finish_as(file, self.prepare(folder)?),
            None => writer.finish(),
        })
    }

    /// Runs `work` with the rights that the store's folder takes.
    pub fn with_rights<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.folder.is_some() { work() } else { self.user.as_root(work) }
    }
}

fn prepare_system_folder(folder: &Path, uid: u32) -> Result<()> {
    for (path, mode) in [(Path::new(SYSTEM_STORE), 0o755), (folder, 0o700)] {
        if !path.exists() {
            DirBuilder::new().recursive(true).mode(mode).create(path)?;
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
        let found = fs::metadata(path)?;
        ensure!(
            found.uid() == 0 && found.mode() & 0o022 == 0,
            "others than root can change {}",
            path.display()
        );
    }
    if uid == 0 {
        return Ok(());
    }
    // A group would not do: many users may share one.
    let granted = rustix::fs::setxattr(
        folder,
        "system.posix_acl_access",
        &readable_by(uid),
        rustix::fs::XattrFlags::empty(),
    );
    granted.with_context(|| {
        format!("cannot let user {uid} read it, which takes a filesystem with ACLs")
    })
}

/// An ACL in the kernel's encoding: the owner may do anything, `uid` may read, and nobody else.
fn readable_by(uid: u32) -> Vec<u8> {
    const VERSION: u32 = 2;
    let [owner, user, group, mask, other]: [u16; 5] = [0x01, 0x02, 0x04, 0x10, 0x20];
    let entries = [
        (owner, 7_u16, u32::MAX),
        (user, 5, uid),
        (group, 0, u32::MAX),
        (mask, 5, u32::MAX),
        (other, 0, u32::MAX),
    ];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    VERSION.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(entry)).collect()
}
