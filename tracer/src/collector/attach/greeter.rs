//! The thread that looks at each container as it arrives. It waits for no recording, since the
//! container's files and its bundle may be gone in a few milliseconds.

use std::io::PipeWriter;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Context, Result, anyhow, ensure};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::sync::Notify;

use super::bundle::{Bundle, id_among};
use super::guest;
use super::permit::Asker;
use super::process::{Pinned, Process};
use super::sandbox::host_mounts;
use crate::capture::Arrivals;
use crate::capture::decode::arrival::Arrival;
use crate::collector::view::View;
use crate::facts::mark::cut;
use crate::facts::{Header, MountEntry, Subject};
use crate::host::mountinfo;

pub struct Greeted {
    pub arrival: Arrival,
    pub name: String,
    /// Its first process, unless that has ended.
    pub first: Option<Pinned>,
    /// `None` if it is not among those that were asked for.
    pub wanted: Result<Option<Wanted>>,
}

pub struct Wanted {
    pub header: Header,
    pub view: View,
    pub host: Vec<MountEntry>,
}

pub struct Greeter {
    pub asker: Asker,
    /// A container must have all of these.
    pub annotations: Vec<(String, String)>,
}

impl Greeter {
    /// Once the pipe is closed it greets those that have arrived by then, and ends.
    pub fn start(
        self,
        mut arrivals: Arrivals,
        alarm: Arc<Notify>,
    ) -> Result<(Receiver<Greeted>, PipeWriter)> {
        let ((sender, greeted), (stopped, stop)) = (channel(), std::io::pipe()?);
        let lasting = host_mounts(None)?;
        std::thread::Builder::new().spawn(move || {
            let mut is_stopped = false;
            while !is_stopped {
                let mut sources =
                    [PollFd::new(&stopped, PollFlags::IN), PollFd::new(&arrivals, PollFlags::IN)];
                let _ = poll(&mut sources, None);
                is_stopped = !sources[0].revents().is_empty();
                for arrival in arrivals.by_ref() {
                    let _ = sender.send(self.greet(arrival, &lasting));
                    alarm.notify_one();
                }
            }
        })?;
        Ok((greeted, stop))
    }

    fn greet(&self, arrival: Arrival, lasting: &[MountEntry]) -> Greeted {
        let (first, view) = hold(&arrival).unzip();
        let id = id_among(&arrival.cgroups);
        let bundle = self.asker.acting(|| Ok(Bundle::read(Process(arrival.runtime), id)));
        let bundle = bundle.ok().flatten();
        let (engine, mut name) =
            bundle.as_ref().and_then(|it| it.known_as.clone()).unwrap_or_else(|| {
                ("unknown", id.map_or_else(|| arrival.pid.to_string(), |id| id[..12].into()))
            });
        // It is printed, and whoever starts a container chooses it.
        name = name.replace(char::is_control, "?");
        cut(&mut name, 512);
        let wanted = self.wants(&arrival, bundle.as_ref()).and_then(|is_wanted| {
            if !is_wanted {
                let keys: Vec<_> = bundle.iter().flat_map(|it| it.annotations.keys()).collect();
                tracing::debug!("container {name} is left alone; its annotations are {keys:?}");
                return Ok(None);
            }
            let mut attributes = bundle.as_ref().map(Bundle::attributes).unwrap_or_default();
            attributes.extend(id.map(|id| ("container.id".into(), id.into())));
            let cwd = bundle.and_then(|it| it.cwd).filter(|_| arrival.is_found);
            let cwd = cwd.or(arrival.cwd.clone()).unwrap_or("/".into());
            let (engine, name, id) = (engine.into(), name.clone(), id.unwrap_or_default().into());
            let header = Header {
                subject: Subject::Container { engine, name, id },
                project: cwd.clone(),
                cwd,
                home: first.as_ref().and_then(|it| it.process.home()),
                attributes,
                ..Header::default()
            };
            let (view, host) = self.surroundings(&arrival, view, lasting)?;
            Ok(Some(Wanted { header, view, host }))
        });
        Greeted { arrival, name, first, wanted }
    }

    fn wants(&self, arrival: &Arrival, bundle: Option<&Bundle>) -> Result<bool> {
        let mut ours = [Process::own(), self.asker.process].into_iter();
        if ours.any(|it| it.mount_namespace() == Some(arrival.namespace)) && arrival.is_found {
            return Ok(false);
        }
        let has = |bundle: &Bundle| {
            self.annotations.iter().all(|(key, value)| bundle.annotations.get(key) == Some(value))
        };
        match bundle {
            Some(bundle) if bundle.is_pause() || !has(bundle) => return Ok(false),
            Some(_) => {}
            None => ensure!(self.annotations.is_empty(), "its annotations could not be read"),
        }
        ensure!(arrival.pid != 0, "its processes are out of sight: give turntrace the host's PIDs");
        arrival.slot.context("too many containers have come at once")?;
        Ok(true)
    }

    /// Its view, and the host's mounts. Those in `lasting` were there before any container arrived.
    fn surroundings(
        &self,
        arrival: &Arrival,
        view: Option<View>,
        lasting: &[MountEntry],
    ) -> Result<(View, Vec<MountEntry>)> {
        let (first, mut host) =
            (Process(arrival.pid), host_mounts(Some(Process(arrival.runtime)))?);
        if let Some(view) = view {
            self.asker.check_processes(&[first])?;
            guest::check_process(first)?;
            return Ok((view.entitling(self.asker.is_root.then(|| self.asker.user.clone())), host));
        }
        let lost = || anyhow!("it has gone, and its mounts are not known");
        let mut mounts = mountinfo::reachable(arrival.mounts.as_ref().ok_or_else(lost)?);
        // The number of a filesystem that has no device may have gone to a later one.
        host.retain(|it| it.device.0 != 0 || lasting.iter().any(|old| old.device == it.device));
        for mount in &mut mounts {
            let same = host.iter().find(|it| it.device == mount.device);
            mount.kind = same.map_or(&mount.kind, |it| &it.kind).clone();
        }
        Ok((View::gone(mounts), host))
    }
}

/// The first process and its view, if it still has the one that it arrived with.
fn hold(arrival: &Arrival) -> Option<(Pinned, View)> {
    let first = Pinned::new(Process(arrival.pid)).ok()??;
    let view = View::of(&arrival.pid.to_string()).ok()?;
    let is_same = first.process.mount_namespace() == Some(arrival.namespace);
    (is_same && first.lives()).then_some((first, view))
}
