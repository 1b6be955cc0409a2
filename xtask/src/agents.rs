//! Installs the real agents that the tests record, each in a folder of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::host::{self, Run};

const FROM_NPM: &[(&str, &str)] = &[
    ("claude", "@anthropic-ai/claude-code@2.1.358"),
    ("codex", "@openai/codex@0.177.3"),
    ("gemini", "@google/gemini-cli@0.72.0"),
    ("opencode", "opencode-ai@1.19.5"),
    ("pi", "@earendil-works/pi-coding-agent@1.11.0"),
    ("copilot", "@github/copilot@1.0.102"),
    ("qwen", "@qwen-code/qwen-code@0.24.4"),
];

/// Tests with this in their names run only with `--all`, or when a filter picks them.
pub const THOROUGH: &str = "thoroughly";

const MINI_SWE_AGENT: &str = "mini-swe-agent==2.4.6";

/// What the agents, their sandboxes and the tests run, and the Debian package of each.
const PROGRAMS: &[(&str, &str)] = &[
    ("bwrap", "bubblewrap"),
    ("chromium", "chromium"),
    ("ip", "iproute2"),
    ("node", "nodejs"),
    ("npm", "npm"),
    ("python3", "python3"),
    ("rg", "ripgrep"),
    ("curl", "curl"),
    ("socat", "socat"),
];

pub fn install(dir: &Path) -> Result<()> {
    host::require("testing with real agents", PROGRAMS)?;
    link_node(&dir.join("bin"))?;
    newer_node(&dir.join("node"))?;
    for (name, package) in FROM_NPM {
        once(&dir.join(name), package, |folder| {
            let quiet = ["--no-audit", "--no-fund", "--loglevel=error"];
            Command::new("npm")
                .arg("install")
                .args(quiet)
                .arg("--prefix")
                .arg(folder)
                .arg(package)
                .run()
        })?;
    }
    python_packages(&dir.join("mini"), &[MINI_SWE_AGENT])
}

/// Makes `folder` a virtual environment that has the packages.
pub fn python_packages(folder: &Path, pins: &[&str]) -> Result<()> {
    once(folder, &pins.join(" "), |folder| {
        if Command::new("python3").args(["-c", "import ensurepip"]).run().is_err() {
            host::install_packages("installing Python packages", &["python3-venv"])?;
        }
        Command::new("python3").args(["-m", "venv"]).arg(folder).run()?;
        Command::new(folder.join("bin/pip"))
            .args(["install", "--quiet", "--no-compile"])
            .args(pins)
            .run()
    })
}

/// The tests have a `PATH` of their own, which would miss a Node.js from a version manager.
pub fn link_node(folder: &Path) -> Result<()> {
    let version = Command::new("node").args(["-p", "parseInt(process.versions.node)"]).read()?;
    ensure!(
        version.parse::<u32>()? >= 20,
        "the agents need Node.js 20 or later, and this is {version}"
    );
    let node = Command::new("node").args(["-p", "process.execPath"]).read()?;
    fs::create_dir_all(folder)?;
    Command::new("ln").args(["-sf", &node]).arg(folder.join("node")).run()
}

/// pi and Qwen Code need Node.js 22.19, which Debian 12 does not have.
fn newer_node(folder: &Path) -> Result<()> {
    let version = Command::new("node").args(["-p", "process.versions.node"]).read()?;
    if version.split('.').map_while(|part| part.parse::<u32>().ok()).ge([22, 19]) {
        return link_node(&folder.join("bin"));
    }
    if folder.join("bin/node").exists() {
        return Ok(());
    }
    let mut install = Command::new("micromamba");
    install.args(["create", "-qy", "-c", "conda-forge", "nodejs>=22.19,<23", "-p"]).arg(folder);
    install.run().context("pi and Qwen Code need Node.js 22.19 or later, or micromamba to fetch it")
}

/// Fills `folder`, unless an earlier run finished doing so with the same `pins`.
pub fn once(folder: &Path, pins: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let stamp = folder.join("installed");
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == pins) {
        return Ok(());
    }
    eprintln!("installing {pins}");
    fs::create_dir_all(folder)?;
    fill(folder).with_context(|| format!("cannot install {pins}"))?;
    Ok(fs::write(stamp, pins)?)
}
