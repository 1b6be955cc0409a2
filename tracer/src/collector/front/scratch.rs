//! The folder that holds an agent's settings for one run, and seeing to it that it goes afterwards.
//!
//! If `run` is killed the agent goes on, and still needs the folder. A second small process then
//! waits for the agent, and tidies up.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use crate::agents::{self, Adapter, Launch, Setup};

pub const VERB: &str = "tidy";
const PREFIX: &str = "turntrace-";

pub struct Scratch {
    adapter: &'static dyn Adapter,
    exe: PathBuf,
    home: Option<PathBuf>,
    folder: tempfile::TempDir,
    janitor: Child,
}

impl Scratch {
    /// Must come before the recording begins, or the janitor would be a part of it.
    pub fn new(adapter: &'static dyn Adapter, home: Option<PathBuf>) -> Result<Scratch> {
        let exe = std::env::current_exe()?;
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir();
        let folder = folder.context("cannot make a folder for the agent's settings")?;
        let mut janitor = Command::new(&exe);
        janitor.args([VERB, adapter.name()]).arg(folder.path()).args(&home);
        let janitor =
            janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Scratch { adapter, exe, home, folder, janitor })
    }

    fn setup(&self) -> Setup<'_> {
        Setup { exe: &self.exe, scratch: self.folder.path(), home: self.home.as_deref() }
    }

    pub fn switch_on(&self, argv: &[OsString]) -> Result<Launch> {
        self.adapter.switch_on(&self.setup(), argv)
    }

    /// Says which process needs the folder.
    pub fn used_by(&mut self, agent: Pid) {
        let _ =
            self.janitor.stdin.as_mut().map(|janitor| write!(janitor, "{}", agent.as_raw_pid()));
    }

    pub fn switch_off(self) -> Result<()> {
        self.adapter.switch_off(&self.setup())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = (self.janitor.kill(), self.janitor.wait());
    }
}

/// The work of that second process.
pub fn tidy(agent: &str, folder: &Path, home: Option<&Path>) -> Result<()> {
    let is_ours = folder
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()));
    anyhow::ensure!(is_ours, "{} is not a scratch folder of turntrace's", folder.display());
    // Out of reach of whatever ends the job.
    rustix::process::setsid()?;
    let mut pid = String::new();
    std::io::stdin().read_to_string(&mut pid)?;
    if let Some(agent) = pid
        .parse()
        .ok()
        .and_then(Pid::from_raw)
        .and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok())
    {
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&agent, PollFlags::IN)], None))?;
    }
    let setup = Setup { exe: &std::env::current_exe()?, scratch: folder, home };
    let kept = agents::named(agent)?.switch_off(&setup);
    std::fs::remove_dir_all(folder)?;
    kept
}
