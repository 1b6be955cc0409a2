//! The wheel: the Python package with the static binary, and trying it as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::host::{self, Run};
use crate::{agents, python};

/// Packs what `prefix`, which stands for `/usr`, has of the release.
pub fn pack(prefix: &Path) -> Result<PathBuf> {
    let tools = host::tool("hatchling")?;
    agents::python_packages(&tools, &[python::HATCHLING])?;
    let (folder, stage) = (host::target().join("dist"), tempfile::tempdir()?);
    let mut hatchling = Command::new(tools.join("bin/hatchling"));
    hatchling.args(["build", "--target", "wheel", "--directory"]).arg(stage.path());
    hatchling.env("TURNTRACE_BINARY", prefix.join("bin/turntrace"));
    hatchling.env("TURNTRACE_NOTICES", prefix.join("share/doc/turntrace/copyright"));
    let done = hatchling.current_dir(host::workspace()).output()?;
    ensure!(done.status.success(), "hatchling failed:\n{}", String::from_utf8_lossy(&done.stderr));
    let made = fs::read_dir(&stage)?.next().context("hatchling made no wheel")??;
    let wheel = folder.join(made.file_name());
    fs::copy(made.path(), &wheel)?;
    Ok(wheel)
}

/// Makes `root/usr` a virtual environment, and gives the `pip install` for it.
pub fn pip_install(root: &Path) -> Result<Command> {
    Command::new("python3").args(["-m", "venv", "--without-pip", "usr"]).current_dir(root).run()?;
    let mut pip = Command::new(host::tool("hatchling")?.join("bin/pip"));
    pip.args(["--python", "usr/bin/python", "install", "--quiet", "--no-cache-dir"]);
    pip.arg("--disable-pip-version-check").current_dir(root);
    Ok(pip)
}

/// Runs the README's Python example, which must catch its false claim.
pub fn run_example(root: &Path) -> Result<()> {
    let readme = fs::read_to_string(host::workspace().join("README.md"))?;
    let mut blocks = readme.split("```").filter_map(|block| block.strip_prefix("python\n"));
    let example = blocks.find(|it| it.contains("import turntrace"));
    let project = tempfile::tempdir()?;
    fs::write(project.path().join("harness.py"), example.context("the README has no example")?)?;
    // Not by way of PATH: the package must find its own binary.
    let mut run = host::as_root(root.join("usr/bin/turntrace"));
    run.arg("--store").arg(root.join("store")).args(["run", "--"]).arg(root.join("usr/bin/python"));
    let said = run.arg("harness.py").current_dir(&project).read()?;
    let is_caught = said.starts_with("contradicted: ") && readme.contains(&format!("# {said}\n"));
    ensure!(is_caught, "the README's example said:\n{said}");
    Ok(())
}
