//! Finding a container among the engines, and noticing each time that it starts.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::collector::engine::{Container, Engine};
use crate::console::tell;
use crate::error::hinted;

const LOOK_EVERY: Duration = Duration::from_millis(50);

/// As much of an ID as `docker ps` shows.
const SHORT_ID: usize = 12;

pub struct Watcher {
    name: String,
    engines: Vec<Engine>,
    waits: bool,
    /// The ID and the start of the last run that is known of.
    known: Option<(String, String)>,
    is_blind: bool,
}

pub enum Sighting {
    Running(Box<Container>),
    /// It started and stopped between two looks.
    Missed,
    /// The engine does not say. Only the first of these in a row has the cause.
    Blind(Option<anyhow::Error>),
}

impl Watcher {
    /// Also gives the container if it runs, which it must unless the caller `waits`.
    pub fn begin(
        name: &str,
        engines: &[Engine],
        waits: bool,
    ) -> Result<(Watcher, Option<Container>)> {
        let (name, engines) = (name.into(), engines.into());
        let mut watcher = Watcher { name, engines, waits, known: None, is_blind: false };
        let (found, failures) = watcher.find()?;
        for error in failures.iter().filter(|_| found.is_none()) {
            tell(&format!("warning: {error:#}"));
        }
        found.iter().for_each(|container| _ = watcher.learn(container));
        match found {
            Some(container) if container.pid.is_some() => Ok((watcher, Some(container))),
            _ if waits => Ok((watcher, None)),
            Some(container) => Err(hinted(
                format!("it is not running (its state is {})", container.status),
                "Start it, or wait for that with --wait.",
            )),
            None => Err(hinted(
                "there is no such container",
                "`docker ps` and `podman ps` list them. --wait waits for one that is created later.",
            )),
        }
    }

    /// One that runs, else one that is stopped. An engine's failure is an error, unless another
    /// engine has the container or may yet get it.
    fn find(&self) -> Result<(Option<Container>, Vec<anyhow::Error>)> {
        let (mut stopped, mut failures) = (None, Vec::new());
        for engine in &self.engines {
            match engine.inspect(&self.name).map(|found| found.filter(|it| self.means(it))) {
                Ok(Some(found)) if found.pid.is_some() => return Ok((Some(found), failures)),
                Ok(found) => stopped = stopped.or(found),
                Err(error) => failures.push(error),
            }
        }
        let may_come = self.waits && failures.len() < self.engines.len();
        if failures.is_empty() || stopped.is_some() || may_come {
            return Ok((stopped, failures));
        }
        Err(failures.swap_remove(0))
    }

    /// Engines take a name such as `db` for the start of an ID, if no container has that name yet.
    fn means(&self, container: &Container) -> bool {
        !self.waits || container.name == self.name || self.name.len() >= SHORT_ID
    }

    /// Whether it has started since it was last seen.
    fn learn(&mut self, container: &Container) -> bool {
        // Its successor has another ID, and the same name.
        self.name.clone_from(&container.name);
        if container.pid.is_some() {
            self.engines = vec![container.engine.clone()];
        }
        let run = container.started.clone().map(|started| (container.id.clone(), started));
        run.is_some() && std::mem::replace(&mut self.known, run.clone()) != run
    }

    fn look(&mut self) -> Option<Sighting> {
        let found = self.find().map(|(found, _)| found);
        let was_blind = std::mem::replace(&mut self.is_blind, found.is_err());
        match found {
            Err(error) => Some(Sighting::Blind((!was_blind).then_some(error))),
            Ok(Some(container)) if self.learn(&container) => Some(match container.pid {
                Some(_) => Sighting::Running(Box::new(container)),
                None => Sighting::Missed,
            }),
            Ok(_) => None,
        }
    }
}

/// Looks until `report` returns false.
pub fn keep(mut watchers: Vec<Watcher>, mut report: impl FnMut(usize, Sighting) -> bool) {
    while !watchers.is_empty() {
        let begun = Instant::now();
        for (number, watcher) in watchers.iter_mut().enumerate() {
            if watcher.look().is_some_and(|sighting| !report(number, sighting)) {
                return;
            }
        }
        // Many containers, or Podman's program, must not keep a processor busy.
        let rest = (begun.elapsed() * 4).clamp(LOOK_EVERY, Duration::from_secs(2));
        let is_blind = watchers.iter().all(|watcher| watcher.is_blind);
        std::thread::sleep(if is_blind { rest.max(Duration::from_secs(1)) } else { rest });
    }
}
