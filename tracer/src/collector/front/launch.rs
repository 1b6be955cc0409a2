//! Starting a collector from the front process, through sudo or doas if that is what it takes.

use std::io::{BufReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::elevator::Elevator;
pub use super::elevator::Prompt;
use crate::collector::orders::{self, Notice, Order};
use crate::error::hinted;
use crate::host::rights;

/// The hidden verb that a collector runs. A rule for sudo or doas names it, with no further arguments.
pub const VERB: &str = crate::collector::socket::client::COLLECT;

/// Tells a collector that it need not leave sudo behind. sudo does not pass it on.
const DETACHED: &str = "TURNTRACE_DETACHED";

const REMEDY: &str = "Run it as a user who may use sudo or doas, or as root. For unattended runs, \
                      `turntrace doctor` shows a rule that needs no password.";

/// The front process's end of the talk with its collector.
pub struct Collector {
    notices: BufReader<UnixStream>,
    /// The program that made it root, if it took one.
    pub by: Option<&'static str>,
}

/// Whether a collector has to be started through sudo or doas.
pub fn needs_sudo() -> bool {
    !rustix::process::geteuid().is_root() && !rights::can_trace()
}

impl Collector {
    pub fn start(prompt: Prompt) -> Result<Collector> {
        let collector = Collector::spawn(prompt)?;
        crate::log::filter().map(|it| collector.order(&Order::Log(it.clone()))).transpose()?;
        Ok(collector)
    }

    fn spawn(prompt: Prompt) -> Result<Collector> {
        let exe = std::env::current_exe().context("cannot find the turntrace binary")?;
        if !needs_sudo() {
            let (ours, theirs) = UnixStream::pair()?;
            detach(Command::new(exe), theirs.into())?;
            return Ok(Collector { notices: BufReader::new(ours), by: None });
        }
        let all = Elevator::candidates();
        // Where there are two, one that needs no password goes before one that would ask.
        let unasked = (prompt == Prompt::Allowed && all.len() > 1).then_some(Prompt::Never);
        let mut reasons = Vec::new();
        for prompt in unasked.into_iter().chain([prompt]) {
            reasons.clear();
            for elevator in &all {
                let (ours, theirs) = UnixStream::pair()?;
                let mut command = elevator.command(prompt);
                command.arg(&exe).arg(VERB).stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
                let name = elevator.name;
                reasons.push(match command.status() {
                    Ok(status) if status.success() => {
                        return Ok(Collector { notices: BufReader::new(ours), by: Some(name) });
                    }
                    Ok(_) => format!("{name} did not grant that"),
                    Err(error) => format!("{name} cannot be run: {error}"),
                });
            }
        }
        reasons.extend(all.is_empty().then(|| "neither sudo nor doas is installed".into()));
        let reasons = reasons.join(", and ");
        Err(hinted(format!("cannot load the probe: it takes root, and {reasons}"), REMEDY))
    }

    /// A second handle, through which another thread can give orders.
    pub fn socket(&self) -> Result<UnixStream> {
        Ok(self.notices.get_ref().try_clone()?)
    }

    pub fn order(&self, order: &Order) -> Result<()> {
        orders::send(self.notices.get_ref(), order).context("the collector has gone")
    }

    /// Its next notice, or `None` once it has gone. A failure that it reports is an error.
    pub fn notice(&mut self) -> Result<Option<Notice>> {
        loop {
            match orders::receive(&mut self.notices)? {
                Some(Notice::Log(line)) => crate::console::tell(&line),
                Some(Notice::Failed(failure)) => return Err(failure.into()),
                notice => return Ok(notice),
            }
        }
    }
}

/// Starts a collector on `socket`, and returns once that is in a session of its own, where neither
/// the terminal's signals nor the end of sudo reach it.
fn detach(mut exe: Command, socket: OwnedFd) -> Result<()> {
    exe.arg(VERB)
        .env_clear()
        .env(DETACHED, "1")
        .current_dir("/")
        .stdin(socket)
        .stdout(Stdio::piped());
    let child = exe.spawn().context("cannot start the collector")?;
    child.stdout.context("the collector has no output")?.read_to_end(&mut Vec::new())?;
    Ok(())
}

/// In a collector: the socket to its front process, or `None` if it has handed that on to a detached copy.
pub fn arrive() -> Result<Option<UnixStream>> {
    let socket = std::io::stdin().as_fd().try_clone_to_owned()?;
    if rustix::net::sockopt::socket_peercred(&socket).is_err() {
        return Err(hinted(
            "the collector's standard input is not a socket",
            "turntrace starts `collect` itself. If sudo logs input (log_input), turn that off for this command.",
        ));
    }
    if std::env::var_os(DETACHED).is_none() {
        return detach(Command::new(std::env::current_exe()?), socket).map(|()| None);
    }
    rustix::process::setsid()?;
    let null = std::fs::File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok(Some(socket.into()))
}
