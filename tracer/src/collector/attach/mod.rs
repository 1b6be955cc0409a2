//! Recording what is already running: processes, cgroups and containers.
//!
//! The front process asks the engines and names targets. The collector checks each for itself,
//! adopts it, and ends its recording when it ends. A followed container keeps its recording.

mod bundle;
mod cgroup;
mod greeter;
mod guest;
mod node;
mod permit;
mod process;
mod sandbox;
mod stragglers;
mod under;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use tokio::sync::Notify;

pub use self::permit::Asker;
use self::process::Pinned;
use self::sandbox::{Bounds, Gone, Sandbox};
use self::stragglers::Stragglers;
use self::under::Under;
pub use self::under::Watch;
use super::orders::{Notice, Selector, Target};
use super::service::Service;
use super::view::View;
use crate::capture::{Slot, now};
use crate::error::hinted;
use crate::facts::Header;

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
    under: Option<Under>,
    /// Rung when a container arrives, and when a first process ends, so that its mounts are let go at once.
    pub alarm: Arc<Notify>,
}

struct Watched {
    target: Target,
    slot: Slot,
    view: View,
    state: State,
}

enum State {
    Running {
        bounds: Bounds,
        stragglers: Stragglers,
    },
    /// A followed container has been down since then, by the probe's clock.
    Away {
        since: u64,
    },
}

impl Attached {
    pub fn begin(&mut self, service: &mut Service, Vetted(all): Vetted) -> Result<()> {
        for (target, sandbox) in all {
            let started = self.start(service, &target, sandbox, false);
            unless_awaited(&target, started)?;
        }
        Ok(())
    }

    /// Records each container below some cgroups instead.
    pub fn begin_under(&mut self, service: &mut Service, watch: Watch) -> Result<()> {
        self.under = Some(Under::begin(service, watch, self.alarm.clone())?);
        Ok(())
    }

    /// Before the end, opens the recordings of the containers that have arrived by now.
    pub fn finish(self, service: &mut Service) -> Result<()> {
        self.under.map_or(Ok(()), |under| under.finish(service))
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
        if let Some(under) = &mut self.under {
            return under.sweep(service);
        }
        let mut over = Vec::new();
        for (&number, watched) in &mut self.all {
            if !watched.has_ended(service)? {
                continue;
            }
            let since = now();
            service.leave(watched.slot, watched.view.clone())?;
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
        service.listen_inside(slot, bounds.first().and_then(Pinned::own_network))?;
        if late {
            service.lose(slot, 0)?;
        }
        announce(service, target, slot)?;
        let state = State::Running { bounds, stragglers: Stragglers::default() };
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
        stragglers.are_gone(service, self.slot)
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
        service.listen_inside(slot, bounds.first().and_then(Pinned::own_network))?;
        self.note_gap(service)?;
        service.await_baseline(slot, Instant::now())?;
        self.state = State::Running { bounds, stragglers: Stragglers::default() };
        announce(service, target, slot)
    }

    /// The whole break counts, since nobody can tell how often a container came and went in it.
    fn note_gap(&self, service: &Service) -> Result<()> {
        let State::Away { since } = self.state else { return Ok(()) };
        service.lose(self.slot, since)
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
        first.ring_at_its_end(alarm)?;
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

fn announce(service: &Service, target: &Target, slot: Slot) -> Result<()> {
    let number = target.number;
    service.announce(slot, move |header| Notice::Attached { number, id: header.id.clone() })
}
