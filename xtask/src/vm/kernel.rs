//! Debian's kernels, unpacked without being installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::host::{self, Run};

pub struct Kernel {
    pub name: &'static str,
    /// The package that depends on the newest build.
    package: &'static str,
    /// With `full`, one run of a program can interrupt another on the same processor.
    pub preempt: &'static str,
}

pub const KERNELS: &[Kernel] = &[
    Kernel { name: "6.1", package: "linux-image-cloud-amd64", preempt: "none" },
    Kernel { name: "6.12", package: "linux-image-6.12-cloud-amd64", preempt: "full" },
];

const MODULES: &[&str] = &["drivers/block/loop.ko", "fs/overlayfs/overlay.ko"];

impl Kernel {
    /// A folder with `vmlinuz` and `modules/`, downloaded on first use.
    pub fn fetch(&self) -> Result<PathBuf> {
        let folder = host::tool(&format!("linux-{}", self.name))?;
        if !folder.exists() {
            let tools = host::tool("")?;
            fs::create_dir_all(&tools)?;
            let scratch = tempfile::tempdir_in(tools)?;
            let kept = self
                .download(scratch.path())
                .with_context(|| format!("cannot get {} from Debian 12", self.package))?;
            fs::rename(kept, &folder)?;
        }
        Ok(folder)
    }

    fn download(&self, scratch: &Path) -> Result<PathBuf> {
        if host::is_root() {
            Command::new("apt-get").args(["update", "-qq"]).run()?;
        }
        let depends =
            Command::new("apt-cache").args(["depends", self.package]).env("LC_ALL", "C").read()?;
        let release =
            depends.lines().find_map(|line| line.trim().strip_prefix("Depends: linux-image-"));
        let release = release.context("it depends on no kernel")?;
        Command::new("apt-get")
            .args(["download", "-qq", &format!("linux-image-{release}")])
            .current_dir(scratch)
            .run()?;
        let package = fs::read_dir(scratch)?.next().context("apt-get downloaded nothing")??.path();
        Command::new("dpkg").arg("-x").arg(package).arg(scratch.join("all")).run()?;

        let kept = scratch.join("kept");
        fs::create_dir_all(kept.join("modules"))?;
        fs::rename(scratch.join(format!("all/boot/vmlinuz-{release}")), kept.join("vmlinuz"))?;
        for module in MODULES {
            let places = ["lib", "usr/lib"].into_iter().flat_map(|lib| {
                ["", ".xz"].map(|packing| {
                    scratch.join(format!("all/{lib}/modules/{release}/kernel/{module}{packing}"))
                })
            });
            let file = places
                .into_iter()
                .find(|file| file.exists())
                .with_context(|| format!("it has no {module}"))?;
            fs::rename(
                &file,
                kept.join("modules").join(file.file_name().expect("it ends in the module's name")),
            )?;
        }
        Ok(kept)
    }
}
