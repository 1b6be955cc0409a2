//! Mounts that only one test can see.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use rustix::mount::{MountPropagationFlags, UnmountFlags, mount_change, unmount};
use rustix::thread::UnshareFlags;

use crate::process::finish;
use crate::project::{Project, split};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filesystem {
    Ext4,
    Tmpfs,
    /// What the project holds when it is mounted becomes the lower layer.
    Overlay,
    Xfs,
    /// A subvolume, below the top of the mount.
    Btrfs,
}

/// The folders that a test has mounted on, oldest first.
#[derive(Default)]
pub(crate) struct Mounts(RefCell<Vec<PathBuf>>);

impl Drop for Mounts {
    fn drop(&mut self) {
        for folder in self.0.get_mut().iter().rev() {
            let _ = unmount(folder, UnmountFlags::DETACH);
        }
    }
}

impl Project {
    /// Runs `mount ARGUMENTS folder` in a mount namespace that this thread and its children alone share.
    #[track_caller]
    pub fn mount(&self, arguments: &str, folder: impl AsRef<Path>) {
        let folder = self.path(folder);
        if self.mounts.0.borrow().is_empty() {
            #[expect(deprecated, reason = "only unsharing the descriptor table is unsound")]
            rustix::thread::unshare(UnshareFlags::NEWNS).unwrap();
            mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).unwrap();
        }
        finish(self.command("mount").arg("-n").args(split(arguments)).arg(&folder)).succeeds();
        self.mounts.0.borrow_mut().push(folder);
    }

    /// Puts the project on a fresh filesystem.
    #[track_caller]
    pub fn move_to(&mut self, filesystem: Filesystem) {
        let from_image = |mkfs: &str| {
            self.sh(&format!("truncate -s 1G ../image; {mkfs} -q ../image"));
            self.mount("-o loop ../image", &self.root);
        };
        match filesystem {
            Filesystem::Ext4 => from_image("mkfs.ext4 -N 200000 -E lazy_journal_init,nodiscard"),
            Filesystem::Xfs => from_image("mkfs.xfs"),
            Filesystem::Btrfs => {
                from_image("mkfs.btrfs");
                self.sh("btrfs subvolume create subvolume");
                self.root.push("subvolume");
            }
            Filesystem::Tmpfs => self.mount("-t tmpfs -o mode=755 tmpfs", &self.root),
            Filesystem::Overlay => {
                // The layers get a filesystem of their own, since /tmp may itself be an overlay, which cannot be one.
                self.sh("mkdir ../layers; truncate -s 1G ../image; mkfs.ext4 -q -E lazy_journal_init,nodiscard ../image");
                let layers = self.top().join("layers");
                self.mount("-o loop ../image", &layers);
                self.sh("mkdir ../layers/upper ../layers/work; cp -a . ../layers/lower");
                let folders = ["lower", "upper", "work"]
                    .map(|name| format!("{name}dir={}", layers.join(name).display()));
                self.mount(
                    &format!("-t overlay -o redirect_dir=off,{} overlay", folders.join(",")),
                    &self.root,
                );
            }
        }
    }
}
