//! Docker Engine and Podman for the tests, unpacked so that no service of theirs is installed.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::agents::once;
use crate::debian::Apt;
use crate::host::{self, Run};

const PROGRAMS: [&str; 5] = ["docker.io", "containerd", "runc", "podman", "conmon"];

/// These are installed, since Podman's helpers start it with an environment of their own.
const LIBRARIES: [&str; 6] =
    ["libdevmapper1.02.1", "libglib2.0-0", "libgpgme11", "libseccomp2", "libsubid4", "libsystemd0"];

/// Leaves the engines in `dir`, laid out as their packages have them.
pub fn install(dir: &Path) -> Result<()> {
    once(dir, &PROGRAMS.join(" "), |dir| Apt::new("engines")?.unpack("download", &PROGRAMS, dir))?;
    let programs = ["usr/sbin/dockerd", "usr/bin/runc", "usr/bin/podman", "usr/bin/conmon"];
    if Command::new("ldd").args(programs).current_dir(dir).read()?.contains("not found") {
        host::install_packages("running containers", &LIBRARIES)?;
    }
    Ok(())
}
