//! Installs the agent frameworks that the Python package is tested with.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::agents::{once, python_packages};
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

/// It keeps sources and lists of its own, and so leaves this machine's as they are.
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
    let scratch = tempfile::tempdir()?;
    let at = |name: &str| scratch.path().join(name);
    let key = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]";
    let sources = ["bookworm", "trixie"].map(|suite| format!("deb {key} {mirror} {suite} main\n"));
    fs::write(at("sources.list"), sources.concat())?;
    for name in ["lists/partial", "packages", "none"] {
        fs::create_dir_all(at(name))?;
    }
    let settings = [
        format!("Dir::Etc::SourceList={}", at("sources.list").display()),
        format!("Dir::Etc::SourceParts={}", at("none").display()),
        format!("Dir::State::Lists={}", at("lists").display()),
        format!("Dir::Cache={}", scratch.path().display()),
        "APT::Sandbox::User=root".into(),
    ];
    for words in ["update -qq".into(), format!("download -qq {DOCKER}")] {
        let mut apt = Command::new("apt-get");
        apt.args(settings.iter().flat_map(|it| ["-o", it])).args(words.split_whitespace());
        apt.current_dir(at("packages")).run()?;
    }
    for package in fs::read_dir(at("packages"))? {
        Command::new("dpkg").arg("-x").arg(package?.path()).arg(folder).run()?;
    }
    Ok(())
}
