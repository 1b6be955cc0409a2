//! Records what is already running.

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

use super::copying::Copying;
use super::run::Ended;
use super::watcher::{self, Sighting, Watcher};
use crate::collector::engine::Engine;
use crate::collector::front::launch::{Collector, Prompt};
use crate::collector::orders::{self, Folders, Notice, Order, Plan, Selector, Target, bytes_of};
use crate::console::report;
use crate::console::tell;
use crate::host::invoker::Invoker;

/// How long a collector that was told to finish may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);

/// What the user asked for.
pub struct Attach {
    pub container: Vec<String>,
    pub pid: Vec<u32>,
    pub cgroup: Vec<PathBuf>,
    pub wait: bool,
    /// In the place of all those: each container below these cgroups that has the annotations.
    pub under: Vec<PathBuf>,
    pub annotation: Vec<(String, String)>,
    pub node: Option<String>,
    pub plan: Plan,
    /// Told of each recording that has ended, with a title to put before each line about it.
    pub ended: fn(&str, &Ended),
}

enum Event {
    /// `None` when the collector has gone.
    Notice(Result<Option<Notice>>),
    Sighting(usize, Sighting),
    Signal,
}

impl Attach {
    pub fn record(self) -> Result<ExitCode> {
        let mut plan = Plan { user: Invoker::find()?.map(|invoker| invoker.user), ..self.plan };
        plan.options.cgroups = self.container.len() + self.cgroup.len() + self.under.len() > 0;
        plan.options.under = !self.under.is_empty();
        let (sender, events) = channel();
        let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot handle signals")?;
        let signalled = sender.clone();
        spawn(move || signals.forever().for_each(|_| _ = signalled.send(Event::Signal)))?;

        let (mut selectors, mut watchers) = (Vec::new(), Vec::new());
        let engines = if self.container.is_empty() { Vec::new() } else { Engine::find()? };
        for name in &self.container {
            let (watcher, running) = Watcher::begin(name, &engines, self.wait)
                .with_context(|| format!("cannot attach to container {name}"))?;
            selectors.push(
                running.map(|container| Selector::Container(Box::new(container))).ok_or(name),
            );
            watchers.extend(self.wait.then_some(watcher));
        }
        selectors.extend(self.pid.iter().map(|&pid| Ok(Selector::Pid(pid))));
        for folder in &self.cgroup {
            let cwd = bytes_of(std::env::current_dir().unwrap_or_else(|_| "/".into()));
            selectors
                .push(Ok(Selector::Cgroup { folder: bytes_of(std::path::absolute(folder)?), cwd }));
        }

        let mut collector = Collector::start(Prompt::Allowed)?;
        let mut session = Session {
            orders: collector.socket()?,
            name: plan.name.clone(),
            count: selectors.len(),
            followed: watchers.len(),
            titles: BTreeMap::new(),
            recordings: BTreeMap::new(),
            refused: false,
            copying: Copying::default(),
            ended: self.ended,
        };
        let mut targets = Vec::new();
        for (number, selector) in selectors.into_iter().enumerate() {
            match selector {
                Ok(selector) => targets.push(session.target(number, selector)),
                Err(name) => {
                    tell(&format!("waiting for container {name}"));
                    session.titles.insert(number, format!("container {name}"));
                }
            }
        }
        let mut folders = Vec::new();
        for (number, folder) in self.under.iter().enumerate() {
            folders.push(bytes_of(std::path::absolute(folder)?));
            session.titles.insert(number, format!("cgroup {}", folders[number]));
        }
        let folders = Folders { folders, annotations: self.annotation, node: self.node };
        collector.order(&match plan.options.under {
            true => Order::Under(Box::new((plan, folders))),
            false => Order::Attach(Box::new((plan, targets))),
        })?;
        watch(watchers, sender.clone())?;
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
    copying: Copying,
    ended: fn(&str, &Ended),
}

impl Session {
    fn target(&mut self, number: usize, selector: Selector) -> Target {
        self.titles.insert(number, selector.to_string());
        let own = match &selector {
            Selector::Container(container) => container.name.clone(),
            Selector::Pid(pid) => pid.to_string(),
            Selector::Cgroup { folder, .. } => {
                folder.to_path_lossy().file_name().unwrap_or_default().to_string_lossy().into()
            }
        };
        let name = match &self.name {
            Some(name) if self.count > 1 => Some(format!("{name}-{own}")),
            Some(name) => Some(name.clone()),
            None => matches!(selector, Selector::Container(_)).then_some(own),
        };
        Target { number, selector, name, follow: number < self.followed }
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
                Order::Arrived(Box::new(self.target(number, Selector::Container(container))))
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

    fn announce(&mut self, id: String, title: String) {
        let again = self.recordings.insert(id.clone(), title.clone()).is_some();
        let remark = if again { ", which is back after a break" } else { "" };
        // In one piece, since scripts wait for this line.
        let line = format!("recording {id} of {title}{remark}\n");
        let _ = std::io::stderr().write_all(line.as_bytes());
    }

    fn hear(&mut self, notice: Notice) {
        match notice {
            Notice::Copying { files, of } => self.copying.show(files, of),
            _ => self.copying.clear(),
        }
        let title = |number| self.titles.get(&number).cloned().unwrap_or_default();
        match notice {
            Notice::Attached { number, id } => self.announce(id, title(number)),
            Notice::Watching { number } => {
                tell(&format!("recording each container under {}", title(number)))
            }
            Notice::Came { id, title } => self.announce(id, title),
            Notice::Passed(failure) => {
                report(&failure.into());
                self.refused = true;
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
                (self.ended)(&format!("{title}: "), &(file.to_path_lossy().into(), digest));
            }
            _ => {}
        }
    }
}

/// Reports what becomes of the containers, which are numbered in order.
fn watch(watchers: Vec<Watcher>, events: Sender<Event>) -> Result<()> {
    spawn(move || {
        watcher::keep(watchers, |number, it| events.send(Event::Sighting(number, it)).is_ok());
    })
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().spawn(work).map(drop).context("cannot start a thread")
}
