//! What recording and reading cost. Rivals take turns, so that the machine's other work falls on all of them.

mod contents;
mod growth;
mod latency;
mod live;
mod overhead;
mod protocol;
mod scale;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use crate::host::{self, Run};

const PROGRAMS: &[(&str, &str)] = &[
    ("fatrace", "fatrace"),
    ("git", "git"),
    ("make", "make"),
    ("python3", "python3"),
    ("strace", "strace"),
];

/// Makes the rest of a script use the earlier release, and a store of its own.
const PREVIOUS: &str = "export PATH=~/previous:$PATH TURNTRACE_STORE=$TURNTRACE_STORE-previous;";

/// A checkpoint in a shadow git repository, as agents keep one.
const SNAPSHOT: &str = "export GIT_DIR=~/shadow GIT_WORK_TREE=.; git add -A; git commit -qm step";

/// Attaching right after a detach can wait for the kernel to finish with that.
const PAUSE: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Build,
    Tree,
    Churn,
    Writes,
    Connections,
    Transfer,
    Bystander,
    Start,
    Hook,
    Protocol,
    Python,
    Contents,
    Growth,
    Live,
    List,
    Million,
    TenMillion,
}

#[derive(clap::Args)]
pub struct Options {
    /// How often each is timed
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Leave out strace, fatrace and the shadow git repository
    #[arg(long)]
    no_peers: bool,
    /// Also measure this binary of an earlier release
    #[arg(long, value_name = "BINARY")]
    previous: Option<PathBuf>,
    /// Measure this binary, as root and in a mount namespace that is already private
    #[arg(long, hide = true)]
    inside: Option<PathBuf>,
    /// [default: all]
    parts: Vec<Part>,
}

pub fn run(options: &Options) -> Result<()> {
    let Some(binary) = &options.inside else {
        host::require("the benchmark", PROGRAMS)?;
        let mut unshare = host::as_root("unshare");
        unshare.arg("--mount").arg(env::current_exe()?).args(env::args_os().skip(1));
        return unshare.arg("--inside").arg(crate::build::binary()?).run();
    };
    let rig = Rig::new(binary, options.previous.as_deref(), options.rounds.into())?;
    let wanted = |part: &&Part| options.parts.is_empty() || options.parts.contains(part);
    for part in Part::value_variants().iter().filter(wanted) {
        let peers = !options.no_peers;
        match part {
            Part::Build => overhead::build(&rig)?.compare(&rig, peers),
            Part::Tree => overhead::tree(&rig)?.compare(&rig, peers),
            Part::Churn => overhead::churn().compare(&rig, peers),
            Part::Writes => overhead::writes().compare(&rig, peers),
            Part::Connections => overhead::connections().compare(&rig, peers),
            Part::Transfer => overhead::transfer().compare(&rig, peers),
            Part::Bystander => latency::bystander(&rig),
            Part::Start => latency::start(&rig),
            Part::Hook => latency::hook(&rig),
            Part::Protocol => protocol::protocol(&rig),
            Part::Python => latency::python(&rig),
            Part::Contents => contents::contents(&rig),
            Part::Growth => growth::growth(&rig),
            Part::Live => live::live(&rig),
            Part::List => scale::list(&rig),
            Part::Million => scale::history(&rig, 100),
            Part::TenMillion => scale::history(&rig, 1000),
        }?;
    }
    Ok(())
}

/// The programs and the folders. The work is done on a tmpfs of its own, and recorded to disk.
struct Rig {
    rounds: usize,
    has_previous: bool,
    disk: tempfile::TempDir,
    memory: PathBuf,
}

impl Rig {
    fn new(binary: &Path, previous: Option<&Path>, rounds: usize) -> Result<Rig> {
        let disk = tempfile::tempdir_in("/var/tmp")?;
        let rig = Rig {
            rounds,
            has_previous: previous.is_some(),
            memory: disk.path().join("memory"),
            disk,
        };
        fs::create_dir_all(rig.on_disk("bin"))?;
        fs::create_dir(&rig.memory)?;
        Command::new("mount").args(["-t", "tmpfs", "tmpfs"]).arg(&rig.memory).run()?;
        fs::copy(binary, rig.on_disk("bin/turntrace"))?;
        if let Some(previous) = previous {
            fs::create_dir(rig.on_disk("previous"))?;
            fs::copy(previous, rig.on_disk("previous/turntrace"))
                .context("cannot read --previous")?;
        }
        let git = "[user]\nname = dev\nemail = dev@example.invalid\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
        fs::write(rig.on_disk(".gitconfig"), git)?;
        fs::write(rig.on_disk("work.c"), include_str!("work.c"))?;
        let compile = "cc -O2 -Wall -Wextra -Werror -D_GNU_SOURCE -static work.c -o bin/work";
        Command::new("sh").args(["-c", compile]).current_dir(&rig.disk).run()?;
        rig.reset()?;
        Ok(rig)
    }

    fn on_disk(&self, name: &str) -> PathBuf {
        self.disk.path().join(name)
    }

    /// Leaves an empty repository as the project, and no recordings.
    fn reset(&self) -> Result<()> {
        let script = "rm -rf project \"$TURNTRACE_STORE\"*; git init -q -b main project";
        self.sh(script).current_dir(&self.memory).run()?;
        std::thread::sleep(PAUSE);
        Ok(())
    }

    /// A shell in the project.
    fn sh(&self, script: &str) -> Command {
        let path = format!("{}:/usr/sbin:/usr/bin:/sbin:/bin", self.on_disk("bin").display());
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).env_clear().env("PATH", path).env("HOME", self.disk.path());
        sh.env("TURNTRACE_STORE", self.on_disk("store")).env("TMPDIR", &self.memory);
        sh.current_dir(self.memory.join("project")).stdin(Stdio::null());
        sh
    }

    /// The figures that a script prints. What it says on standard error is shown only if it fails.
    fn figures(&self, script: &str) -> Result<Vec<f64>> {
        let done = self.sh(script).output()?;
        ensure!(done.status.success(), "`{script}`: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8_lossy(&done.stdout).lines().map(|line| Ok(line.parse()?)).collect()
    }

    /// What to put before a script for this binary, and for the earlier one if there is one.
    fn releases(&self) -> &[&str] {
        &["", PREVIOUS][..1 + usize::from(self.has_previous)]
    }

    /// Runs the scripts in turn, and gives each one's figures of every round.
    fn in_turn(&self, scripts: &[String], rounds: usize) -> Result<Vec<Vec<f64>>> {
        let mut all = vec![Vec::new(); scripts.len()];
        for _ in 0..rounds {
            for (script, figures) in scripts.iter().zip(&mut all) {
                figures.extend(self.figures(script)?);
            }
        }
        Ok(all)
    }

    /// How many facts the recording has. Fails if it lost any.
    fn facts(&self) -> Result<u64> {
        let json =
            |script| -> Result<Value> { Ok(serde_json::from_str(&self.sh(script).read()?)?) };
        let list = json("turntrace list --json")?;
        ensure!(list["recordings"][0]["complete"] == true, "the recording is not whole: {list}");
        json("turntrace verify --json")?["facts"].as_u64().context("verify counts no facts")
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(&self.memory).status();
    }
}

/// The lower quartile, the median and the upper quartile.
fn quartiles(figures: impl IntoIterator<Item = f64>) -> [f64; 3] {
    let mut figures: Vec<_> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| figures[figures.len() * quarter / 4])
}

fn milliseconds(nanoseconds: &[f64]) -> String {
    format!("{:.1} ms", quartiles(nanoseconds.iter().copied())[1] / 1e6)
}

/// Holds each figure against the one of the same round.
fn ratio(figures: &[f64], base: &[f64]) -> String {
    let [low, median, high] = quartiles(figures.iter().zip(base).map(|(a, b)| a / b));
    format!("{median:.2} times ({low:.2} to {high:.2})")
}

/// Parts figures that come in pairs.
fn unpair(figures: &[f64]) -> (Vec<f64>, Vec<f64>) {
    figures.chunks(2).map(|pair| (pair[0], pair[1])).unzip()
}

fn megabytes(kibibytes: &[f64]) -> String {
    format!("{:.0} MB", quartiles(kibibytes.iter().copied())[1] * 1024.0 / 1e6)
}

fn row(label: &str, figure: &str) {
    println!("  {label:<43} {figure}");
}
