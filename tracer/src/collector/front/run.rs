//! Starts a command under the probe.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::advice::advice;
use super::child::Child;
pub use super::child::mirror;
use super::copying::Copying;
use super::relay::{self, Relay};
use super::scratch::Scratch;
use crate::agents::{self, acp};
use crate::collector::front::launch::{Collector, Prompt};
use crate::collector::hook::{FEEDBACK_AGENTS, FEEDBACK_VARIABLE};
use crate::collector::orders::{self, Notice, Order, Plan, bytes_of};
use crate::collector::socket::client::SOCKET_VARIABLE;
use crate::console::report;
use crate::console::tell;
use crate::facts::ExitStatus;
use crate::host::invoker::Invoker;

/// As `env` has them.
pub const FAILED: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

/// How long a collector may take to store the end.
const PATIENCE: Duration = Duration::from_secs(60);

/// A recording's file and its digest.
pub type Ended = (PathBuf, String);

/// What the user asked for.
pub struct Run {
    pub command: Vec<OsString>,
    pub agent: Option<String>,
    pub feedback: bool,
    pub plan: Plan,
}

impl Run {
    /// Gives how the command ended, and its recording if that has ended too.
    pub fn record(self) -> Result<(ExitStatus, Option<Ended>)> {
        let adapter = agents::recognise(self.agent.as_deref(), &self.command)?;
        tracing::debug!(
            "the agent is {}",
            adapter.map_or("none that has an adapter", |it| it.name())
        );
        let may_speak = self.agent.as_deref() != Some("none") && relay::is_possible();
        let is_named = self.agent.as_deref() == Some(acp::NAME) || acp::is_asked_for(&self.command);
        let speaks = may_speak && (is_named || relay::is_editor_waiting());
        let hooked = adapter.filter(|_| !speaks);
        if self.feedback && !hooked.is_some_and(|it| FEEDBACK_AGENTS.contains(&it.name())) {
            let agents = FEEDBACK_AGENTS.join(", ");
            tell(&format!("warning: --feedback reaches only {agents}, by their hooks"));
        }
        let invoker = Invoker::find()?;
        let home = invoker.as_ref().map_or_else(std::env::home_dir, |invoker| invoker.home.clone());
        let cwd = std::env::current_dir().context("cannot find the current folder")?;
        let plan = Plan { user: invoker.as_ref().map(|invoker| invoker.user.clone()), ..self.plan };
        let described = orders::Command {
            argv: self.command.iter().map(|argument| argument.as_bytes().into()).collect(),
            agent: adapter.map(|adapter| adapter.name().into()),
            project: bytes_of(
                cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&cwd),
            ),
            cwd: bytes_of(&cwd),
            home: home
                .as_ref()
                .map(|home| bytes_of(home.canonicalize().unwrap_or_else(|_| home.clone()))),
        };
        advice(&self.command).iter().flat_map(|it| it.lines()).for_each(tell);
        let collector = Collector::start(Prompt::Allowed)?;
        invoker.iter().try_for_each(Invoker::step_down)?;
        super::elevator::drop_tickets();

        let mut launch = agents::Launch { argv: self.command, env: Vec::new() };
        let mut scratch = hooked.and_then(|it| Scratch::switch_on(it, home, &mut launch));
        let mut command = Command::new(&launch.argv[0]);
        command.args(&launch.argv[1..]).envs(launch.env);
        invoker.iter().for_each(|invoker| invoker.restore(&mut command));

        let session = Session::begin(collector, Order::Run(Box::new((plan, described))))?;
        command.env(SOCKET_VARIABLE, &session.socket);
        command.envs(self.feedback.then_some((FEEDBACK_VARIABLE, &session.socket)));
        command.envs(crate::log::filter().map(|filter| (crate::log::VARIABLE, filter)));
        scratch.iter_mut().for_each(|scratch| scratch.hand_on(&mut command));
        // An editor speaks first, and has by now had the time that the probe took to load.
        let speaks = speaks || may_speak && hooked.is_none() && relay::is_editor_waiting();
        if speaks {
            tracing::debug!("the agent speaks the Agent Client Protocol");
            Relay::prepare(&mut command);
        }
        let (status, child) = match Child::start(&mut command)? {
            Ok(mut child) => {
                scratch.iter_mut().for_each(|scratch| scratch.used_by(child.pid));
                let relay =
                    speaks.then(|| Relay::start(&mut child, &session.socket)).transpose()?;
                let status = child.wait()?;
                let was_killed = matches!(status, ExitStatus::Signal(_));
                relay.into_iter().for_each(|relay| relay.finish(&mut child, was_killed));
                (status, Some(child))
            }
            Err(error) => {
                let code = if error.kind() == std::io::ErrorKind::NotFound {
                    NOT_FOUND
                } else {
                    CANNOT_RUN
                };
                report(
                    &anyhow::Error::new(error)
                        .context(format!("cannot run {}", Path::new(&launch.argv[0]).display())),
                );
                (ExitStatus::Code(code), None)
            }
        };
        let has_run = child.is_some();
        scratch.into_iter().for_each(Scratch::switch_off);
        let ended = session.finish(status, child);
        Ok((status, ended.filter(|_| has_run)))
    }
}

/// A collector that is recording.
struct Session {
    socket: String,
    orders: std::os::unix::net::UnixStream,
    finishing: Arc<AtomicBool>,
    /// Gives the recording's file and digest once it has ended, and closes if the collector goes first.
    ended: Receiver<Ended>,
}

impl Session {
    fn begin(mut collector: Collector, order: Order) -> Result<Session> {
        collector.order(&order)?;
        let mut copying = Copying::default();
        let (id, socket) = loop {
            match collector.notice()? {
                Some(Notice::Recording { id, socket }) => break (id, socket),
                Some(Notice::Copying { files, of }) => copying.show(files, of),
                Some(Notice::Warning(warning)) => {
                    copying.clear();
                    tell(&format!("warning: {warning}"));
                }
                _ => bail!("the collector ended before it had loaded the probe"),
            }
        };
        copying.clear();
        let (orders, (sender, ended)) = (collector.socket()?, channel());
        let finishing = Arc::new(AtomicBool::new(false));
        let asked_to_end = finishing.clone();
        std::thread::Builder::new().spawn(move || {
            let cause = loop {
                match collector.notice() {
                    Ok(Some(Notice::Ended { file, digest, .. })) => {
                        if !asked_to_end.load(Relaxed) {
                            tell(&format!("warning: recording {id} ended early: the collector was told to stop"));
                        }
                        let _ = sender.send((file.to_path_lossy().into_owned(), digest));
                        return;
                    }
                    Ok(Some(Notice::Warning(warning))) => tell(&format!("warning: {warning}")),
                    Ok(Some(_)) => {}
                    Ok(None) => break "the collector has gone".into(),
                    Err(error) => break format!("{error:#}"),
                }
            };
            tell(&format!("warning: recording {id} ended early: {cause}"));
        })?;
        Ok(Session { socket, orders, finishing, ended })
    }

    fn finish(self, status: ExitStatus, mut child: Option<Child>) -> Option<Ended> {
        self.finishing.store(true, Relaxed);
        let _ = orders::send(&self.orders, &Order::Finish { status: Some(status) });
        // What was meant for the command is no reason to stop waiting.
        let mut is_interrupted = || child.as_mut().is_some_and(Child::is_interrupted);
        let (asked, grace) = (Instant::now(), Duration::from_secs(2));
        loop {
            match self.ended.recv_timeout(Duration::from_millis(200)) {
                Ok(ended) => return Some(ended),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout)
                    if (is_interrupted() && asked.elapsed() > grace)
                        || asked.elapsed() > PATIENCE =>
                {
                    tell(
                        "warning: the collector does not answer; it will end the recording when it runs again",
                    );
                    return None;
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}
