//! Installs the agent frameworks that the Python package is tested with.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::agents::{once, python_packages};
use crate::debian::Apt;
use crate::host::{self, Run};

pub const HATCHLING: &str = "hatchling==1.33.0";

const FROM_PYPI: &[&str] = &[
    "claude-agent-sdk==0.2.205",
    "inspect-ai==0.3.298",
    "openai-agents==0.30.0",
    "mcp==2.4.1",
    "openai==3.76.1",
    "mypy==2.3.0",
    HATCHLING,
];

/// Inspect refuses Debian 12's engine for its age. Debian 13's runs on Debian 12's libraries.
const DOCKER: &str = "docker.io/trixie docker-cli/trixie docker-compose/trixie \
    containerd/bookworm runc/bookworm";

pub fn install(folder: &Path) -> Result<()> {
    python_packages(&folder.join("python"), FROM_PYPI)?;
    // For the libraries that an engine needs.
    crate::containers::install(&host::tool("containers")?)?;
    once(&folder.join("docker"), DOCKER, unpack_docker)
}

fn unpack_docker(folder: &Path) -> Result<()> {
    let mut mirrors = Command::new("apt-get");
    mirrors.args([
        "indextargets",
        "--format",
        "$(REPO_URI)",
        "Codename: bookworm",
        "Origin: Debian",
    ]);
    let mirrors = mirrors.read()?;
    let mirror = mirrors.lines().next().context("apt has no source for Debian 12")?;
    let key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]";
    let sources = ["bookworm", "trixie"].map(|suite| format!("deb {key} {mirror} {suite} main\n"));
    Apt::new("trixie")?
        .with_file("Dir::Etc::SourceList", &sources.concat())?
        .set("Dir::Etc::SourceParts", "/dev/null")
        .unpack("download", &DOCKER.split_whitespace().collect::<Vec<_>>(), folder)
}
