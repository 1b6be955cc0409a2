//! Recording what is already running: processes, cgroups and containers.
//!
//! The front process asks the engines and names targets. The collector checks each for itself,
//! adopts it, and ends its recording when it ends. A followed container keeps its recording.

mod cgroup;
mod guest;
mod permit;
mod process;
mod sandbox;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use tokio::net::unix::pipe;
use tokio::sync::Notify;

pub use self::permit::Asker;
use self::process::Process;
use self::sandbox::{Bounds, Gone, Sandbox};
use super::orders::{Notice, Selector, Target};
use super::service::Service;
use super::view::View;
use crate::capture::{RawLoss, Slot, now};
use crate::error::hinted;
use crate::facts::{Header, LossCause};

/// A container that has arrived, and what came of checking it.
pub struct Checked(Target, Result<Sandbox>);

impl Checked {
    /// This may wait for an engine, so it is not for the thread that drains the ring.
    pub fn new(target: Target, asker: &Asker) -> Checked {
        let sandbox = Sandbox::open(&target.selector, asker);
        Checked(target, sandbox)
    }
}

/// The targets that are there at the start, none of which is refused.
pub struct Vetted(Vec<(Target, Sandbox)>);

impl Vetted {
    pub fn new(targets: Vec<Target>, asker: &Asker) -> Result<Vetted> {
        let mut all: Vec<(Target, Sandbox)> = Vec::new();
        for target in targets {
            let others = all.iter().map(|(target, sandbox)| (target, &sandbox.bounds));
            let sandbox = Sandbox::open(&target.selector, asker).and_then(|it| alone(it, others));
            let sandbox = unless_awaited(&target, sandbox)?;
            all.extend(sandbox.map(|sandbox| (target, sandbox)));
        }
        Ok(Vetted(all))
    }
}

/// The targets that have a recording, by the front process's numbers.
#[derive(Default)]
pub struct Attached {
    all: HashMap<usize, Watched>,
    /// Rung when a first process ends, so that a container's mounts are let go at once.
    pub alarm: Arc<Notify>,
}

struct Watched {
    target: Target,
    slot: Slot,
    view: View,
    state: State,
}

enum State {
    /// `stragglers` are the processes of a tree that, at the last look, were gone without an exit.
    Running { bounds: Bounds, stragglers: Option<Vec<u32>> },
    /// A followed container has been down since then, by the probe's clock.
    Away { since: u64 },
}

impl Attached {
    pub fn begin(&mut self, service: &mut Service, Vetted(all): Vetted) -> Result<()> {
        for (target, sandbox) in all {
            let started = self.start(service, &target, sandbox, false);
            unless_awaited(&target, started)?;
        }
        Ok(())
    }

    /// Attaches to a container that has come, or come back.
    pub fn arrive(
        &mut self,
        service: &mut Service,
        Checked(target, sandbox): Checked,
    ) -> Result<()> {
        self.sweep(service)?;
        let number = target.number;
        let running = self.all.values().filter_map(|it| Some((&it.target, it.bounds()?)));
        let outcome = sandbox.and_then(|sandbox| alone(sandbox, running)).and_then(|sandbox| {
            match self.all.get_mut(&number) {
                Some(watched) => watched.resume(service, &target, sandbox, &self.alarm),
                None => self.start(service, &target, sandbox, true),
            }
        });
        let Err(error) = outcome else { return Ok(()) };
        if error.is::<Gone>() {
            return self.missed(service, number);
        }
        // It runs on, and nothing of that will be recorded.
        if let Some(watched) = self.all.remove(&number) {
            watched.note_gap(service)?;
            service.close(watched.slot, true)?;
        }
        let failure = error.context(cannot(&target));
        service.tell(Notice::Refused { number, failure: (&failure).into() })
    }

    /// A followed container ran, or may have run, without us.
    pub fn missed(&mut self, service: &mut Service, number: usize) -> Result<()> {
        self.sweep(service)?;
        self.all.get(&number).map_or(Ok(()), |watched| watched.note_gap(service))
    }

    /// Lets go of the targets that have ended.
    pub fn sweep(&mut self, service: &mut Service) -> Result<()> {
        let mut over = Vec::new();
        for (&number, watched) in &mut self.all {
            if !watched.has_ended(service)? {
                continue;
            }
            let since = now();
            service.drain()?;
            service.leave(watched.slot)?;
            let view = watched.view.clone();
            // Behind the records, which may still need it.
            service.recorder.submit(move |_| view.close())?;
            if watched.target.follow {
                service.probe.empty_slot(watched.slot)?;
                watched.state = State::Away { since };
                service.tell(Notice::Away { number })?;
            } else {
                service.close(watched.slot, false)?;
                service.tell(Notice::Over { number })?;
                over.push(number);
            }
        }
        self.all.retain(|number, _| !over.contains(number));
        Ok(())
    }

    /// A target that is `late` was not there at the start, so what it did up to now is missing.
    fn start(
        &mut self,
        service: &mut Service,
        target: &Target,
        sandbox: Sandbox,
        late: bool,
    ) -> Result<()> {
        let Sandbox { header, view, host, bounds } = sandbox;
        let header = Header { name: target.name.clone(), ..header };
        let own_view = bounds.first().is_none().then(|| service.probe.self_test().view);
        let adopt = |service: &mut Service, slot| adopt(service, slot, &bounds, &self.alarm);
        let slot = service.open(header, view.clone(), own_view, &host, adopt)?;
        if late {
            lose(service, slot, 0)?;
        }
        announce(service, target, slot)?;
        let state = State::Running { bounds, stragglers: None };
        self.all.insert(target.number, Watched { target: target.clone(), slot, view, state });
        Ok(())
    }
}

impl Watched {
    fn bounds(&self) -> Option<&Bounds> {
        match &self.state {
            State::Running { bounds, .. } => Some(bounds),
            State::Away { .. } => None,
        }
    }

    fn has_ended(&mut self, service: &mut Service) -> Result<bool> {
        let State::Running { bounds, stragglers } = &mut self.state else { return Ok(false) };
        let stands = bounds.stands();
        if stands || !matches!(bounds, Bounds::Tree(_)) {
            return Ok(!stands);
        }
        service.drain()?;
        let slot = self.slot;
        let mut left: Vec<u32> = service.recorder.call(move |recorder| {
            let recording = recorder.recordings.get(&slot);
            recording.into_iter().flat_map(|it| it.decoder.processes().pids()).collect()
        })?;
        left.sort();
        // An exit may have been lost. But one that came just after the drain may have left a child,
        // so it takes a second look to tell.
        let ended = left.is_empty() || stragglers.as_ref() == Some(&left);
        *stragglers = left.iter().all(|&pid| !Process(pid).exists()).then_some(left);
        Ok(ended)
    }

    fn resume(
        &mut self,
        service: &mut Service,
        target: &Target,
        sandbox: Sandbox,
        alarm: &Arc<Notify>,
    ) -> Result<()> {
        ensure!(self.bounds().is_none(), "its last process is still running");
        let (Sandbox { view, host, bounds, .. }, slot) = (sandbox, self.slot);
        let same_layer = matches!(
            (&self.target.selector, &target.selector),
            (Selector::Container(old), Selector::Container(new)) if old.id == new.id
        );
        // The old view's last records must come before the change.
        service.drain()?;
        let new = view.clone();
        service.recorder.call(move |recorder| {
            let recording = recorder.recordings.get_mut(&slot);
            recording.map(|it| it.move_to(new, &host, same_layer))
        })?;
        (self.target, self.view) = (target.clone(), view);
        if let Err(error) = adopt(service, slot, &bounds, alarm) {
            service.probe.empty_slot(slot)?;
            self.view.close();
            return Err(error);
        }
        self.note_gap(service)?;
        service.await_baseline(slot, Instant::now())?;
        self.state = State::Running { bounds, stragglers: None };
        announce(service, target, slot)
    }

    /// The whole break counts, since nobody can tell how often a container came and went in it.
    fn note_gap(&self, service: &Service) -> Result<()> {
        let State::Away { since } = self.state else { return Ok(()) };
        lose(service, self.slot, since)
    }
}

fn cannot(target: &Target) -> String {
    format!("cannot attach to {}", target.selector)
}

/// That a followed container has just ended is no failure: it may come back.
fn unless_awaited<T>(target: &Target, outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if target.follow && error.is::<Gone>() => Ok(None),
        outcome => outcome.map(Some).with_context(|| cannot(target)),
    }
}

/// A process can belong to only one recording of a probe.
fn alone<'a>(
    sandbox: Sandbox,
    mut others: impl Iterator<Item = (&'a Target, &'a Bounds)>,
) -> Result<Sandbox> {
    match others.find(|(_, bounds)| bounds.overlaps(&sandbox.bounds)) {
        Some((other, _)) => Err(hinted(
            format!("it overlaps {}", other.selector),
            "Name only one of the two, or give each an `attach` of its own.",
        )),
        None => Ok(sandbox),
    }
}

fn adopt(service: &mut Service, slot: Slot, bounds: &Bounds, alarm: &Arc<Notify>) -> Result<()> {
    if let Some(first) = bounds.first() {
        let adopted = service.probe.adopt_process(slot, first.process.0);
        // If it still lives, its PID has been its own since it was checked.
        ensure!(first.lives() && (adopted.is_ok() || !first.process.is_ending()), Gone);
        adopted?;
        // tokio waits on a descriptor of any other kind only by way of `unsafe`.
        let end = pipe::Receiver::from_owned_fd_unchecked(first.handle.try_clone()?)?;
        let alarm = alarm.clone();
        tokio::spawn(async move { end.readable().await.map(|()| alarm.notify_one()) });
    }
    let Service { probe, recorder, .. } = service;
    // A failure here comes again at the next drain.
    let drain = |probe: &mut _| _ = recorder.drain(probe);
    match bounds {
        Bounds::Tree(_) => probe.adopt_descendants(slot, drain),
        Bounds::Cgroup(cgroup) => probe.adopt_cgroup(slot, cgroup.id, None, drain),
        Bounds::Container { cgroup, runtime, .. } => {
            probe.adopt_cgroup(slot, cgroup.id, *runtime, drain)
        }
    }?;
    service.drain().map(drop)
}

/// Notes that nothing was recorded from then until now.
fn lose(service: &Service, slot: Slot, from: u64) -> Result<()> {
    let loss =
        RawLoss { slot, process: None, from, to: now(), count: 0, cause: LossCause::Detached };
    service.recorder.submit(move |recorder| recorder.advance(vec![loss], 0))
}

fn announce(service: &Service, target: &Target, slot: Slot) -> Result<()> {
    let number = target.number;
    service.announce(slot, move |header| Notice::Attached { number, id: header.id.clone() })
}
