//! Installs the test runners, linters and compilers whose runs the tests record.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::agents::{link_node, once, python_packages};
use crate::host::{self, Run};

const PROGRAMS: &[(&str, &str)] = &[
    ("curl", "curl"),
    ("strace", "strace"),
    ("go", "golang-go"),
    ("node", "nodejs"),
    ("npm", "npm"),
    ("python3", "python3"),
];

const FROM_PYPI: &[&str] = &["pytest==9.1.1", "ruff==0.16.9", "mypy==2.3.0"];
const TYPESCRIPT: &str = "typescript@5.9.3";

pub fn install(folder: &Path) -> Result<()> {
    host::require("testing outcomes", PROGRAMS)?;
    link_node(&folder.join("bin"))?;
    // The tests have a home of their own, in which rustup would find no toolchain.
    let toolchain = Command::new("rustc").args(["--print", "sysroot"]).read()?;
    Command::new("ln").args(["-sfn", &toolchain]).arg(folder.join("rust")).run()?;
    once(&folder.join("typescript"), TYPESCRIPT, |folder| {
        let install = ["install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix"];
        Command::new("npm").args(install).arg(folder).arg(TYPESCRIPT).run()
    })?;
    python_packages(&folder.join("python"), FROM_PYPI)
}
