//! The guest's only filesystem: an initramfs made of this machine's own programs.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::host::{self, Run};

/// The real programs that the kernel tests run. Busybox serves only the start-up, since its syscalls differ.
const PROGRAMS: &str = "busybox bwrap cat chmod chown chroot cp date dd env false fallocate find git grep head ln ls mkdir mkfifo \
    mkfs.ext4 mount mv rm rmdir sed seq setpriv setsid sh sleep stat tar touch true truncate umount unlink unshare xargs";

pub struct Image {
    folder: TempDir,
    programs: Vec<PathBuf>,
}

impl Image {
    pub fn new(modules: &Path) -> Result<Self> {
        let mut image = Self { folder: tempfile::tempdir()?, programs: Vec::new() };
        for folder in ["dev", "proc", "root", "run", "sys", "tmp"] {
            fs::create_dir_all(image.inside(folder))?;
        }
        for folder in ["bin", "sbin", "lib", "lib64"] {
            fs::create_dir_all(image.inside("usr").join(folder))?;
            symlink(Path::new("usr").join(folder), image.inside(folder))?;
        }
        image.write("init", include_str!("init.sh"))?;
        image.write("etc/passwd", "root:x:0:0::/root:/bin/sh\n")?;
        image.copy("/etc/mke2fs.conf", "etc/mke2fs.conf")?;
        for module in fs::read_dir(modules)? {
            let module = module?;
            image.copy(module.path(), Path::new("modules").join(module.file_name()))?;
        }
        let find = |name| {
            host::system_program(name)
                .with_context(|| format!("the guest needs {name}, which is missing"))
        };
        image.add_program(&find("busybox")?, "busybox/busybox")?;
        for name in PROGRAMS.split_whitespace() {
            image.add_program(&find(name)?, Path::new("usr/bin").join(name))?;
        }
        Ok(image)
    }

    fn inside(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        self.folder.path().join("root").join(path.strip_prefix("/").unwrap_or(path))
    }

    fn make_room(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.inside(path);
        fs::create_dir_all(path.parent().expect("it is inside a folder"))?;
        Ok(path)
    }

    fn copy(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<()> {
        let from = from.as_ref();
        fs::copy(from, self.make_room(to)?)
            .map(drop)
            .with_context(|| format!("cannot copy {}", from.display()))
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.make_room(path)?;
        fs::write(&path, text)?;
        Ok(fs::set_permissions(path, fs::Permissions::from_mode(0o755))?)
    }

    pub fn add_program(&mut self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        self.programs.push(from.to_owned());
        self.copy(from, to)
    }

    /// Adds the programs' libraries, and returns the archive, which lasts as long as `self`.
    pub fn pack(&self) -> Result<PathBuf> {
        // Its status is ignored, since it fails for a static program.
        let listing =
            Command::new("ldd").args(&self.programs).env_remove("LD_LIBRARY_PATH").output()?.stdout;
        let listing = String::from_utf8_lossy(&listing);
        let needs = listing.lines().filter(|line| line.starts_with('\t'));
        let mut libraries: BTreeSet<_> = needs
            .filter_map(|line| line.split_whitespace().find(|word| word.starts_with('/')))
            .collect();
        // glibc loads it by name when a thread exits.
        libraries.insert("/lib/x86_64-linux-gnu/libgcc_s.so.1");
        for library in libraries {
            self.copy(library, library)?;
        }
        Command::new("sh")
            .args(["-ec", "chmod -R a+rX .; find . | busybox cpio -o -H newc -R 0:0 > ../initramfs 2> /dev/null"])
            .current_dir(self.inside(""))
            .run()?;
        Ok(self.folder.path().join("initramfs"))
    }
}
