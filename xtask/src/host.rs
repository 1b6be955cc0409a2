//! This machine: its folders, programs and packages.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The top of the checkout.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Where cargo puts what it builds.
pub fn target() -> PathBuf {
    workspace().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub fn home() -> Result<PathBuf> {
    env::home_dir().context("HOME is not set")
}

/// Where a downloaded or built tool is kept, for all checkouts.
pub fn tool(name: &str) -> Result<PathBuf> {
    Ok(home()?.join(".cache/turntrace-tools").join(name))
}

/// The same, after `fill` has made it if it is missing. It is there whole or not at all.
pub fn kept(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = tool(name)?;
    if !folder.exists() {
        std::fs::create_dir_all(tool("")?)?;
        let scratch = tempfile::tempdir_in(tool("")?)?;
        let made = scratch.path().join(name);
        std::fs::create_dir(&made)?;
        fill(&made)?;
        std::fs::rename(made, &folder)?;
    }
    Ok(folder)
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// A program that is to run as root, through sudo if that is what it takes.
pub fn as_root(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(if is_root() { "env" } else { "sudo" });
    command.arg(program);
    command
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    forget_package(&mut command).current_dir(workspace());
    command
}

/// Drops the variables that describe xtask, which would make cargo rerun the build scripts that watch them.
pub fn forget_package(command: &mut Command) -> &mut Command {
    for (name, _) in env::vars_os() {
        let prefixes = ["CARGO_PKG_", "CARGO_MANIFEST_"];
        if prefixes.iter().any(|it| name.as_encoded_bytes().starts_with(it.as_bytes())) {
            command.env_remove(name);
        }
    }
    command
}

/// A program as the system's packages install it, whatever the caller's PATH puts first.
pub fn system_program(name: &str) -> Option<PathBuf> {
    let folders = ["/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin"];
    folders.iter().map(|folder| Path::new(folder).join(name)).find(|path| path.exists())
}

/// Installs the package of each program that is missing.
pub fn require(purpose: &str, programs: &[(&str, &str)]) -> Result<()> {
    let missing = programs.iter().filter(|(program, _)| system_program(program).is_none());
    let packages: Vec<_> = missing.map(|(_, package)| *package).collect();
    if packages.is_empty() { Ok(()) } else { install_packages(purpose, &packages) }
}

/// Installs Debian packages, or tells an ordinary user how to.
pub fn install_packages(purpose: &str, packages: &[&str]) -> Result<()> {
    ensure!(
        is_root() && Path::new("/usr/bin/apt-get").exists(),
        "{purpose} needs packages that are missing. On Debian: sudo apt-get install {}",
        packages.join(" ")
    );
    Command::new("apt-get").args(["update", "-qq"]).run()?;
    Command::new("apt-get")
        .args(["install", "-qqy", "--no-install-recommends"])
        .args(packages)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .read()
        .map(drop)
}

/// Running a program, with a failure as an error that names it.
pub trait Run {
    fn run(&mut self) -> Result<()>;

    /// Its standard output, without the last newline.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let program = self.get_program().display().to_string();
        let done = self
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot start {program}"))?;
        let args: Vec<_> = self.get_args().map(|arg| arg.to_string_lossy()).collect();
        ensure!(done.status.success(), "`{program} {}` failed ({})", args.join(" "), done.status);
        Ok(String::from_utf8_lossy(&done.stdout).trim_end().to_owned())
    }
}
