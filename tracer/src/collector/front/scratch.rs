//! The folder that holds an agent's settings for one run, and seeing to it that it goes afterwards.
//!
//! If `run` is killed the agent goes on, and still needs the folder. A second small process then
//! waits for the agent, and tidies up.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use crate::agents::{self, Adapter, Launch, Setup, Situation, Unsaved};
use crate::collector::hook::FEEDBACK_VARIABLE;
use crate::collector::socket::client::SOCKET_VARIABLE;
use crate::console::tell;
use crate::facts::command::{CALL_LABEL, TURN_LABEL};

pub const VERB: &str = "tidy";
const PREFIX: &str = "turntrace-";

pub struct Scratch {
    adapter: &'static dyn Adapter,
    exe: PathBuf,
    home: Option<PathBuf>,
    folder: tempfile::TempDir,
    janitor: Child,
    socket: Option<OsString>,
}

impl Scratch {
    /// Adds the hooks to `launch`, and tells the user of whatever will keep them from arriving.
    /// Nothing here keeps the agent from starting.
    ///
    /// Must come before the recording begins, or the janitor would be a part of it.
    pub fn switch_on(
        adapter: &'static dyn Adapter,
        home: Option<PathBuf>,
        launch: &mut Launch,
    ) -> Option<Scratch> {
        let obstacles = adapter.obstacles(&Situation::here(adapter, &launch.argv, home.clone()));
        for obstacle in &obstacles {
            tell(&format!("warning: {}", obstacle.finding(adapter.name())));
            tell(obstacle.hint());
        }
        if obstacles.iter().any(|it| it.bars_our_settings()) {
            return None;
        }
        let scratch = Scratch::new(adapter, home).and_then(|scratch| {
            *launch = adapter.switch_on(&scratch.setup(), &launch.argv)?;
            Ok(scratch)
        });
        let name = adapter.name();
        let warn = |error: &_| tell(&format!("warning: {name} gets no hooks: {error:#}"));
        scratch.inspect_err(warn).ok()
    }

    fn new(adapter: &'static dyn Adapter, home: Option<PathBuf>) -> Result<Scratch> {
        let exe = std::env::current_exe()?;
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        // As the kernel will name it.
        let folder = std::env::temp_dir().canonicalize().and_then(|within| {
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(within)
        });
        let folder = folder.context("cannot make a folder for its settings in TMPDIR")?;
        let setup = Setup { exe: &exe, scratch: folder.path(), home: home.as_deref() };
        let mut janitor = command("wait", adapter, &setup);
        let janitor =
            janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Scratch { adapter, exe, home, folder, janitor, socket: None })
    }

    fn setup(&self) -> Setup<'_> {
        Setup { exe: &self.exe, scratch: self.folder.path(), home: self.home.as_deref() }
    }

    /// Repeats the variables that `agent` was given for its hooks, under names that it passes on.
    pub fn hand_on(&mut self, agent: &mut Command) {
        let value = |agent: &Command, name: &str| {
            Some(agent.get_envs().find(|it| it.0 == name)?.1?.to_owned())
        };
        self.socket = value(agent, SOCKET_VARIABLE);
        let Some(prefix) = self.adapter.passes_variables() else { return };
        for name in [SOCKET_VARIABLE, FEEDBACK_VARIABLE, crate::log::VARIABLE] {
            let value = value(agent, name);
            agent.envs(value.map(|value| (format!("{prefix}{name}"), value)));
        }
    }

    /// Says which process needs the folder.
    pub fn used_by(&mut self, agent: Pid) {
        let _ =
            self.janitor.stdin.as_mut().map(|janitor| write!(janitor, "{}", agent.as_raw_pid()));
    }

    /// Must come before the recording ends: a child saves the agent's files, so that it is recorded.
    pub fn switch_off(self) {
        let setup = self.setup();
        if !self.adapter.unsaved(&setup).is_empty() {
            let mut saver = command("save", self.adapter, &setup);
            saver.envs(self.socket.iter().map(|socket| (SOCKET_VARIABLE, socket)));
            if !saver.stdin(Stdio::null()).status().is_ok_and(|status| status.success()) {
                tell(&format!("warning: not all of {}'s state was saved", self.adapter.name()));
            }
        }
        self.adapter.switch_off(&setup);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = (self.janitor.kill(), self.janitor.wait());
    }
}

/// What a process that tidies up is for.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Step {
    /// Waits for the agent whose PID is on standard input, then saves its files and removes the folder.
    Wait,
    /// Saves the agent's files, each in the name of the call that wrote it.
    Save,
    /// Saves those that are named on standard input.
    Copy,
}

/// The IDs of the turn and the call that wrote each file, or moved each folder into its place.
pub type Writers = BTreeMap<PathBuf, (String, String)>;

fn command(step: &str, adapter: &dyn Adapter, setup: &Setup) -> Command {
    let mut command = Command::new(setup.exe);
    command.args([VERB, "--step", step, adapter.name()]).arg(setup.scratch).args(setup.home);
    command
}

/// The work of such a process. `writers` reads the recording.
pub fn tidy(
    step: Step,
    agent: &str,
    folder: &Path,
    home: Option<&Path>,
    writers: fn(&Path) -> Result<Writers>,
) -> Result<()> {
    let is_ours = folder
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()));
    ensure!(is_ours, "{} is not a scratch folder of turntrace's", folder.display());
    let adapter = agents::named(agent)?;
    let setup = Setup { exe: &std::env::current_exe()?, scratch: folder, home };
    match step {
        Step::Wait => {
            wait_for_agent()?;
            let saved = Unsaved::save(&adapter.unsaved(&setup));
            adapter.switch_off(&setup);
            std::fs::remove_dir_all(folder)?;
            saved
        }
        // A recording that cannot be read is no reason to lose a file.
        Step::Save => save(adapter, &setup, &writers(folder).unwrap_or_default()),
        Step::Copy => {
            let mut names = Vec::new();
            std::io::stdin().read_to_end(&mut names)?;
            let names: foldhash::HashSet<_> =
                names.split(|&byte| byte == 0).map(OsStr::from_bytes).collect();
            let mut files = adapter.unsaved(&setup);
            files.retain(|file| names.contains(file.from.as_os_str()));
            Unsaved::save(&files)
        }
    }
}

fn wait_for_agent() -> Result<()> {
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
    Ok(())
}

/// A process with a call's variables saves that call's files, so the real ones show as its changes.
fn save(adapter: &dyn Adapter, setup: &Setup, writers: &Writers) -> Result<()> {
    let (mut by_call, mut rest) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for file in adapter.unsaved(setup) {
        match file.from.ancestors().find_map(|path| writers.get(path)) {
            Some(ids) => by_call.entry(ids).or_default().push(file),
            None => rest.push(file),
        }
    }
    for ((turn, call), files) in by_call {
        let copy = || -> Result<bool> {
            let mut copier = command("copy", adapter, setup);
            copier.envs([(TURN_LABEL, turn), (CALL_LABEL, call)]).stdin(Stdio::piped());
            let mut copier = copier.spawn()?;
            let names = bstr::join("\0", files.iter().map(|it| it.from.as_os_str().as_bytes()));
            copier.stdin.take().map(|mut input| input.write_all(&names)).transpose()?;
            Ok(copier.wait()?.success())
        };
        if !copy().unwrap_or(false) {
            rest.extend(files);
        }
    }
    Unsaved::save(&rest)
}
