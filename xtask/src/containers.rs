//! Docker Engine and Podman for the tests, unpacked so that no service of theirs is installed.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::host::{self, Run};

const PROGRAMS: [&str; 5] = ["docker.io", "containerd", "runc", "podman", "conmon"];

/// These are installed, since Podman's helpers start it with an environment of their own.
const LIBRARIES: [&str; 6] =
    ["libdevmapper1.02.1", "libglib2.0-0", "libgpgme11", "libseccomp2", "libsubid4", "libsystemd0"];

/// Leaves the engines in `dir`, laid out as their packages have them.
pub fn install(dir: &Path) -> Result<()> {
    if !dir.exists() {
        let tools = dir.parent().context("the folder has no parent")?;
        fs::create_dir_all(tools)?;
        let scratch = tempfile::tempdir_in(tools)?;
        if host::is_root() {
            Command::new("apt-get").args(["update", "-qq"]).run()?;
        }
        Command::new("apt-get")
            .args(["download", "-qq"])
            .args(PROGRAMS)
            .current_dir(&scratch)
            .run()?;
        let unpacked = scratch.path().join("unpacked");
        for package in fs::read_dir(&scratch)?.collect::<Result<Vec<_>, _>>()? {
            Command::new("dpkg").arg("-x").arg(package.path()).arg(&unpacked).run()?;
        }
        fs::rename(unpacked, dir)?;
    }
    let programs = ["usr/sbin/dockerd", "usr/bin/runc", "usr/bin/podman", "usr/bin/conmon"];
    if Command::new("ldd").args(programs).current_dir(dir).read()?.contains("not found") {
        host::install_packages("running containers", &LIBRARIES)?;
    }
    Ok(())
}
