//! `attach`: record what is already running.

mod lookout;

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use self::lookout::{Lookout, Sighting};
use super::invoker::Invoker;
use super::settings::Settings;
use super::tell;
use crate::cli::report;
use crate::collector::attach::engine::{self, Engine};
use crate::collector::launch::{Collector, Prompt};
use crate::collector::orders::{self, Aim, Notice, Order, Target, bytes_of};
use crate::journal::store::Store;

/// How long a collector that was told to finish may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).multiple(true))]
pub struct Attach {
    /// A container of Docker or Podman, by name or ID
    #[arg(long, group = "target", value_name = "NAME", value_parser = container)]
    container: Vec<String>,

    /// A process, with its present and future descendants
    #[arg(long, group = "target", value_parser = clap::value_parser!(u32).range(1..))]
    pid: Vec<u32>,

    /// A folder of the cgroup v2 hierarchy, with all that is or comes into it
    #[arg(long, group = "target", value_name = "DIR")]
    cgroup: Vec<PathBuf>,

    /// Wait for the containers, and follow them when they are restarted or recreated
    #[arg(long, requires = "container")]
    wait: bool,

    #[command(flatten)]
    settings: Settings,
}

enum Event {
    /// `None` when the collector has gone.
    Notice(Result<Option<Notice>>),
    Sighting(usize, Sighting),
    Signal,
}

impl Attach {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let mut plan = self.settings.plan(store, Invoker::find()?.map(|invoker| invoker.user))?;
        plan.options.cgroups = self.container.len() + self.cgroup.len() > 0;
        let (sender, events) = channel();
        let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot handle signals")?;
        let signalled = sender.clone();
        spawn(move || signals.forever().for_each(|_| _ = signalled.send(Event::Signal)))?;

        let (mut aims, mut lookouts) = (Vec::new(), Vec::new());
        let engines = if self.container.is_empty() { Vec::new() } else { Engine::find()? };
        for name in &self.container {
            let (lookout, running) = Lookout::begin(name, &engines, self.wait)
                .with_context(|| format!("cannot attach to container {name}"))?;
            aims.push(running.map(|container| Aim::Container(Box::new(container))).ok_or(name));
            lookouts.extend(self.wait.then_some(lookout));
        }
        aims.extend(self.pid.iter().map(|&pid| Ok(Aim::Pid(pid))));
        for folder in &self.cgroup {
            let cwd = bytes_of(std::env::current_dir().unwrap_or_else(|_| "/".into()));
            aims.push(Ok(Aim::Cgroup { folder: bytes_of(std::path::absolute(folder)?), cwd }));
        }

        let mut collector = Collector::start(Prompt::Allowed)?;
        let mut session = Session {
            orders: collector.socket()?,
            name: plan.name.clone(),
            count: aims.len(),
            followed: lookouts.len(),
            titles: BTreeMap::new(),
            recordings: BTreeMap::new(),
            refused: false,
        };
        let mut targets = Vec::new();
        for (number, aim) in aims.into_iter().enumerate() {
            match aim {
                Ok(aim) => targets.push(session.target(number, aim)),
                Err(name) => {
                    tell(&format!("waiting for container {name}"));
                    session.titles.insert(number, format!("container {name}"));
                }
            }
        }
        collector.order(&Order::Attach(Box::new((plan, targets))))?;
        watch(lookouts, sender.clone())?;
        spawn(move || {
            loop {
                let notice = collector.notice();
                let more = matches!(notice, Ok(Some(_)));
                if sender.send(Event::Notice(notice)).is_err() || !more {
                    break;
                }
            }
        })?;
        session.run(&events)
    }
}

/// A collector that is recording.
struct Session {
    orders: UnixStream,
    /// From `--name`.
    name: Option<String>,
    /// How many targets there are. The first `followed` of them are waited for.
    count: usize,
    followed: usize,
    /// What to call each target that is not over.
    titles: BTreeMap<usize, String>,
    /// The same for each recording, by its ID.
    recordings: BTreeMap<String, String>,
    refused: bool,
}

impl Session {
    fn target(&mut self, number: usize, aim: Aim) -> Target {
        self.titles.insert(number, aim.to_string());
        let own = match &aim {
            Aim::Container(container) => container.name.clone(),
            Aim::Pid(pid) => pid.to_string(),
            Aim::Cgroup { folder, .. } => {
                folder.to_path_lossy().file_name().unwrap_or_default().to_string_lossy().into()
            }
        };
        let name = match &self.name {
            Some(name) if self.count > 1 => Some(format!("{name}-{own}")),
            Some(name) => Some(name.clone()),
            None => matches!(aim, Aim::Container(_)).then_some(own),
        };
        Target { number, aim, name, follow: number < self.followed }
    }

    fn run(mut self, events: &Receiver<Event>) -> Result<ExitCode> {
        let mut finishing = false;
        loop {
            let mut enough = false;
            match events.recv_timeout(PATIENCE) {
                Ok(Event::Notice(notice)) => match notice? {
                    Some(notice) => self.hear(notice),
                    None if finishing => {
                        return Ok(ExitCode::from(if self.refused { 2 } else { 0 }));
                    }
                    None => bail!("the collector has gone, so recording ended early"),
                },
                Ok(Event::Sighting(number, sighting)) if !finishing => self.see(number, sighting),
                Ok(Event::Signal) => enough = true,
                Err(RecvTimeoutError::Timeout) if finishing => {
                    bail!(
                        "the collector does not answer; it will end its recordings when it runs again"
                    )
                }
                _ => {}
            }
            if !finishing && (enough || self.titles.is_empty()) {
                finishing = true;
                self.order(&Order::Finish { status: None });
            }
        }
    }

    fn order(&self, order: &Order) {
        // If the collector has gone, its last notice says why.
        let _ = orders::send(&self.orders, order);
    }

    fn see(&mut self, number: usize, sighting: Sighting) {
        let Some(title) = self.titles.get(&number) else { return };
        let order = match sighting {
            Sighting::Running(container) => {
                Order::Arrived(Box::new(self.target(number, Aim::Container(container))))
            }
            Sighting::Missed => {
                tell(&format!("warning: {title} ran and ended before it could be attached to"));
                Order::Missed { number }
            }
            Sighting::Blind(error) => {
                error.inspect(|error| tell(&format!("warning: lost sight of {title}: {error:#}")));
                Order::Missed { number }
            }
        };
        self.order(&order);
    }

    fn hear(&mut self, notice: Notice) {
        let title = |number| self.titles.get(&number).cloned().unwrap_or_default();
        match notice {
            Notice::Attached { number, id } => {
                let title = title(number);
                let again = self.recordings.insert(id.clone(), title.clone()).is_some();
                let remark = if again { ", which is back after a break" } else { "" };
                // In one piece, since scripts wait for this line.
                let line = format!("recording {id} of {title}{remark}\n");
                let _ = std::io::stderr().write_all(line.as_bytes());
            }
            Notice::Away { number } => {
                tell(&format!("{} has ended; waiting for it", title(number)))
            }
            Notice::Over { number } => _ = self.titles.remove(&number),
            Notice::Refused { number, failure } => {
                report(&failure.into());
                self.titles.remove(&number);
                self.refused = true;
            }
            Notice::Warning(warning) => tell(&format!("warning: {warning}")),
            Notice::Ended { id, file, digest } => {
                let title = self.recordings.remove(&id).unwrap_or(id);
                let say = |line: &str| tell(&format!("{title}: {line}"));
                match crate::cli::read::summary(&file.to_path_lossy()) {
                    Ok(summary) => {
                        summary.lines().for_each(|line| say(line.trim_start_matches("turntrace: ")))
                    }
                    Err(error) => say(&format!("warning: {error:#}")),
                }
                say(&format!("digest {digest}"));
            }
            _ => {}
        }
    }
}

/// Reports what becomes of the containers, which are numbered in order.
fn watch(lookouts: Vec<Lookout>, events: Sender<Event>) -> Result<()> {
    spawn(move || {
        lookout::keep(lookouts, |number, it| events.send(Event::Sighting(number, it)).is_ok());
    })
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().spawn(work).map(drop).context("cannot start a thread")
}

fn container(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix('/').unwrap_or(text);
    let rule =
        "a container's name or ID is a letter or digit, and then any of those, `_`, `.` and `-`";
    engine::is_name(name).then(|| name.into()).ok_or(rule)
}
