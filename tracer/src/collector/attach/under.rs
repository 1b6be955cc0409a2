//! A recording for each container below some cgroups.
//!
//! The probe gives a container a spare slot at its first exec, so nothing waits for us. Its records
//! are kept until it has been greeted, and are dropped if it is not wanted.

use std::io::PipeWriter;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use tokio::sync::Notify;

use super::cgroup::Cgroup;
use super::greeter::{Greeted, Greeter, Wanted};
use super::node::Node;
use super::permit::Asker;
use super::process::Pinned;
use super::stragglers::Stragglers;
use crate::capture::{Containers, Slot};
use crate::collector::orders::{Folders, Notice, bytes_of};
use crate::collector::service::Service;
use crate::collector::view::View;
use crate::facts::{Header, Subject};

/// The cgroups, none of which is refused, each with its number among the targets.
pub struct Watch {
    cgroups: Vec<(usize, Cgroup)>,
    greeter: Greeter,
    name: Option<String>,
    node: Option<String>,
}

impl Watch {
    pub fn new(order: Folders, name: Option<String>, asker: Asker) -> Result<Watch> {
        let open = |folder: &BString| {
            let cgroup = asker.acting(|| Cgroup::open(&folder.to_path_lossy()))?;
            asker.check_cgroup(&cgroup, &cgroup.processes()?).map(|()| cgroup)
        };
        let open = |it| open(it).with_context(|| format!("cannot attach under cgroup {it}"));
        let cgroups = order.folders.iter().map(open).collect::<Result<Vec<_>>>()?;
        let greeter = Greeter { asker, annotations: order.annotations };
        let cgroups = cgroups.into_iter().enumerate().collect();
        Ok(Watch { cgroups, greeter, name, node: order.node })
    }
}

pub struct Under {
    cgroups: Vec<(usize, Cgroup)>,
    /// From `--name`.
    name: Option<String>,
    node: Option<Node>,
    containers: Containers,
    greeted: Receiver<Greeted>,
    stop: Option<PipeWriter>,
    running: Vec<Running>,
    alarm: Arc<Notify>,
}

struct Running {
    container: u64,
    first: Option<Pinned>,
    recording: Option<(Slot, View, Stragglers)>,
}

impl Under {
    pub fn begin(service: &mut Service, watch: Watch, alarm: Arc<Notify>) -> Result<Under> {
        let (Watch { cgroups, greeter, name, node }, running) = (watch, Vec::new());
        let (containers, arrivals) = Containers::of(&mut service.probe)?;
        let (greeted, stop) = greeter.start(arrivals, alarm.clone())?;
        let ids: Vec<_> = cgroups.iter().map(|(_, cgroup)| cgroup.id).collect();
        let mut under = Under {
            cgroups,
            name,
            node: None,
            containers,
            greeted,
            stop: Some(stop),
            running,
            alarm,
        };
        under.restock(service)?;
        let Service { probe, recorder, .. } = service;
        // A failure here comes again at the next drain.
        under.containers.watch(probe, &ids, |probe| _ = recorder.drain(probe))?;
        if let Some((name, (_, cgroup))) = node.zip(under.cgroups.first()) {
            let subject = Subject::Cgroup(bytes_of(&cgroup.path));
            under.node = Some(Node::resume(service, name, subject)?);
        }
        under
            .cgroups
            .iter()
            .try_for_each(|&(number, _)| service.tell(Notice::Watching { number }))?;
        Ok(under)
    }

    /// Takes in the containers that have come, and lets go of those that have ended.
    pub fn sweep(&mut self, service: &mut Service) -> Result<()> {
        self.take_in(service)?;
        self.node.iter().filter(|_| self.stop.is_some()).for_each(Node::note_watching);
        for mut running in std::mem::take(&mut self.running) {
            let has_ended = !running.first.as_ref().is_some_and(Pinned::lives)
                && match &mut running.recording {
                    Some((slot, _, stragglers)) => stragglers.are_gone(service, *slot)?,
                    None => true,
                };
            if !has_ended {
                self.running.push(running);
                continue;
            }
            self.containers.forget(running.container);
            if let Some((slot, view, _)) = running.recording {
                service.leave(slot, view)?;
                service.close(slot, false)?;
                // A baseline that begins late knows less.
                self.take_in(service)?;
            }
        }
        let mut removed = self.cgroups.extract_if(.., |(_, cgroup)| !cgroup.exists());
        removed.try_for_each(|(number, cgroup)| {
            let folder = cgroup.path.display();
            service.tell(Notice::Warning(format!("cgroup {folder} has been removed")))?;
            service.tell(Notice::Over { number })
        })
    }

    pub fn finish(mut self, service: &mut Service) -> Result<()> {
        self.stop = None;
        while let Ok(greeted) = self.greeted.recv() {
            self.open(service, greeted)?;
        }
        self.sweep(service)?;
        // They work on, and nobody asked for that to go unrecorded.
        for running in self.running.into_iter().filter(|_| self.node.is_some()) {
            if let Some((slot, view, _)) = running.recording {
                service.leave(slot, view)?;
                service.close(slot, true)?;
            }
        }
        Ok(())
    }

    fn take_in(&mut self, service: &mut Service) -> Result<()> {
        while let Ok(greeted) = self.greeted.try_recv() {
            self.open(service, greeted)?;
            self.restock(service)?;
            service.drain()?;
        }
        Ok(())
    }

    fn restock(&mut self, Service { probe, recorder, .. }: &mut Service) -> Result<()> {
        self.containers.restock(probe, |slots| recorder.submit(|it| it.early.expect(slots)))
    }

    fn open(&mut self, service: &mut Service, greeted: Greeted) -> Result<()> {
        let Greeted { arrival, name, first, wanted } = greeted;
        let (container, title) = (arrival.container, format!("container {name}"));
        self.containers.has_arrived(&arrival);
        let opened = wanted.and_then(|wanted| {
            let Some((slot, Wanted { header, view, host })) = arrival.slot.zip(wanted) else {
                return Ok(None);
            };
            let name = self.name.as_ref().map_or(name.clone(), |all| format!("{all}-{name}"));
            let header = self.node.iter().fold(header, |header, node| node.describe(header));
            let header = Header { name: Some(name), ..header };
            let is_late = arrival.is_found && self.node.is_some();
            let adopt = |service: &mut Service, slot| {
                if is_late { service.lose(slot, 0) } else { Ok(()) }
            };
            service.open_at((slot, arrival.time), header, view.clone(), None, &host, adopt)?;
            service.listen_inside(slot, first.as_ref().and_then(Pinned::own_network))?;
            Ok(Some((slot, view, Stragglers::default())))
        });
        let recording = match opened {
            Ok(recording) => recording,
            Err(error) => {
                let error = error.context(format!("{title} is not recorded"));
                service.tell(Notice::Passed((&error).into())).map(|()| None)?
            }
        };
        match (&recording, arrival.slot) {
            (Some((slot, ..)), _) => {
                service.announce(*slot, |header| Notice::Came { id: header.id.clone(), title })?;
            }
            (None, Some(slot)) => {
                self.containers.leave_alone(container)?;
                service.probe.close_slot(slot)?;
                // Its last records must not be taken for those of the slot's next container.
                service.drain()?;
                service.recorder.submit(move |it| _ = it.early.take(slot))?;
            }
            (None, None) => {}
        }
        match &first {
            Some(first) => first.ring_at_its_end(&self.alarm)?,
            None => self.alarm.notify_one(),
        }
        self.running.push(Running { container, first, recording });
        Ok(())
    }
}
