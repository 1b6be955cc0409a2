//! The guest's only filesystem: an initramfs made of Debian's programs.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::arch::Arch;
use crate::host::{self, Run};

/// The real programs that the kernel tests run. Busybox serves only the start-up, since its syscalls differ.
const PROGRAMS: &str = "busybox bwrap cat chmod chown chroot cp date dd env false fallocate find git grep head ln ls mkdir mkfifo \
    mkfs.ext4 mount mv rm rmdir sed seq setpriv setsid sh sleep stat tar touch true truncate umount unlink unshare xargs";

const PACKAGES: &str = "busybox-static bubblewrap coreutils dash e2fsprogs findutils git grep libgcc-s1 mount sed tar util-linux";

/// The folder that has the architecture's programs and libraries, downloaded on first use.
pub fn system(arch: &Arch) -> Result<PathBuf> {
    let packages: Vec<_> = PACKAGES.split(' ').collect();
    let needless = ["perl", "liberror-perl", "libcurl3-gnutls", "dpkg"];
    host::kept(&format!("debian-{}", arch.debian), |it| arch.unpack(&packages, &needless, it))
}

pub struct Image {
    arch: &'static Arch,
    system: PathBuf,
    folder: TempDir,
    programs: Vec<PathBuf>,
}

impl Image {
    pub fn new(arch: &'static Arch, modules: &Path) -> Result<Self> {
        let (system, folder) = (system(arch)?, tempfile::tempdir()?);
        let mut image = Self { arch, system, folder, programs: Vec::new() };
        for folder in ["dev", "proc", "root", "run", "sys", "tmp"] {
            fs::create_dir_all(image.inside(folder))?;
        }
        for folder in ["bin", "sbin", "lib", "lib64"] {
            fs::create_dir_all(image.inside("usr").join(folder))?;
            symlink(Path::new("usr").join(folder), image.inside(folder))?;
        }
        image.write("init", include_str!("init.sh"))?;
        image.write("etc/passwd", "root:x:0:0::/root:/bin/sh\n")?;
        image.copy(image.system.join("etc/mke2fs.conf"), "etc/mke2fs.conf")?;
        for module in fs::read_dir(modules)? {
            let module = module?;
            image.copy(module.path(), Path::new("modules").join(module.file_name()))?;
        }
        let folders = ["usr/bin", "usr/sbin", "bin", "sbin"];
        image.add_program(&image.find(&folders, "busybox")?, "busybox/busybox")?;
        for name in PROGRAMS.split_whitespace() {
            image.add_program(&image.find(&folders, name)?, Path::new("usr/bin").join(name))?;
        }
        Ok(image)
    }

    fn find(&self, folders: &[&str], name: &str) -> Result<PathBuf> {
        let mut places = folders.iter().map(|folder| self.system.join(folder).join(name));
        let found = places.find(|it| it.exists());
        found.with_context(|| format!("the guest needs {name}, which is missing"))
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
        let folders = ["lib", "usr/lib"].map(|it| format!("{it}/{}", self.arch.triplet()));
        let find = |name: &str| self.find(&[&folders[0], &folders[1]], name);
        let loader = self.arch.loader;
        self.copy(find(loader.rsplit('/').next().unwrap_or(loader))?, loader)?;
        // glibc loads it by name when a thread exits.
        let mut wanted = vec!["libgcc_s.so.1".to_owned()];
        wanted.extend(libraries_of(&self.programs)?);
        let mut seen = BTreeSet::new();
        while let Some(name) = wanted.pop() {
            if seen.insert(name.clone()) {
                self.copy(find(&name)?, Path::new(&folders[0]).join(&name))?;
                wanted.extend(libraries_of(&[find(&name)?])?);
            }
        }
        Command::new("sh")
            .args(["-ec", "chmod -R a+rX .; find . | busybox cpio -o -H newc -R 0:0 > ../initramfs 2> /dev/null"])
            .current_dir(self.inside(""))
            .run()?;
        Ok(self.folder.path().join("initramfs"))
    }
}

/// The names of those that the files ask for themselves. `ldd` reads only this machine's kind.
fn libraries_of(files: &[PathBuf]) -> Result<Vec<String>> {
    let listing = Command::new("readelf").arg("--dynamic").args(files).read()?;
    let needs = listing.lines().filter(|line| line.contains("(NEEDED)"));
    Ok(needs.filter_map(|line| Some(line.split(['[', ']']).nth(1)?.to_owned())).collect())
}
