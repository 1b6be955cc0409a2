//! From what the user asked for to something that may be recorded, and is held so that it stays the same.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bstr::{BString, ByteSlice};

use super::cgroup::Cgroup;
use super::guest;
use super::permit::Asker;
use super::process::{Pinned, Process};
use crate::capture::decode::LiveSystem;
use crate::collector::engine::Container;
use crate::collector::orders::{Selector, bytes_of};
use crate::collector::view::View;
use crate::error::hinted;
use crate::facts::MountEntry;
use crate::facts::{Header, Subject};
use crate::host::mountinfo;
use crate::paths::{join, split};

/// The target ended before it could be attached to.
#[derive(Debug, thiserror::Error)]
#[error("it has gone")]
pub struct Gone;

pub struct Sandbox {
    pub header: Header,
    pub view: View,
    /// For a view that is not the host's: the host's mounts.
    pub host: Vec<MountEntry>,
    pub bounds: Bounds,
}

/// Which processes a target holds.
pub enum Bounds {
    /// The process and its descendants.
    Tree(Pinned),
    Cgroup(Cgroup),
    /// Those in the cgroup that have left the mount namespace of the `runtime`.
    Container {
        cgroup: Cgroup,
        init: Pinned,
        runtime: Option<u32>,
    },
}

impl Bounds {
    /// The process whose view is the recording's. Without one, that is the collector's.
    pub fn first(&self) -> Option<&Pinned> {
        match self {
            Bounds::Tree(first) | Bounds::Container { init: first, .. } => Some(first),
            Bounds::Cgroup(_) => None,
        }
    }

    fn cgroup(&self) -> Option<&Cgroup> {
        match self {
            Bounds::Cgroup(cgroup) | Bounds::Container { cgroup, .. } => Some(cgroup),
            Bounds::Tree(_) => None,
        }
    }

    /// Whether its first process, or else its cgroup, is still there.
    pub fn stands(&self) -> bool {
        self.first().map_or_else(|| self.cgroup().is_some_and(Cgroup::exists), Pinned::lives)
    }

    pub fn overlaps(&self, other: &Bounds) -> bool {
        self.reaches_into(other) || other.reaches_into(self)
    }

    fn reaches_into(&self, other: &Bounds) -> bool {
        match (self.cgroup(), other.cgroup()) {
            (Some(ours), Some(theirs)) => theirs.path.starts_with(&ours.path) && ours.exists(),
            _ => self.first().filter(|_| self.cgroup().is_none()).is_some_and(|root| {
                let theirs = other.cgroup().and_then(|cgroup| cgroup.processes().ok());
                let mut theirs =
                    theirs.into_iter().flatten().chain(other.first().map(|it| it.process));
                root.lives() && theirs.any(|process| process.stems_from(root.process))
            }),
        }
    }
}

impl Sandbox {
    pub fn open(selector: &Selector, asker: &Asker) -> Result<Sandbox> {
        let mut sandbox = match selector {
            Selector::Pid(pid) => {
                let missing = || hinted("there is no such process", "It may have ended.");
                let root = Pinned::new(Process(*pid))?.ok_or_else(missing)?;
                while_it_lives(root, |root| Sandbox::of_tree(root, asker))?
            }
            Selector::Cgroup { folder, cwd } => {
                Sandbox::of_cgroup(&folder.to_path_lossy(), cwd, asker)?
            }
            Selector::Container(container) => {
                guest::check_runtime(&container.runtime)?;
                let init = Pinned::new(Process(container.pid.unwrap_or(0)))?.ok_or(Gone)?;
                while_it_lives(init, |init| Sandbox::of_container(container, init, asker))?
            }
        };
        ensure!(sandbox.bounds.stands(), Gone);
        if asker.is_root {
            sandbox.view = sandbox.view.entitling(Some(asker.user.clone()));
        }
        Ok(sandbox)
    }

    fn of_tree(root: Pinned, asker: &Asker) -> Result<Sandbox> {
        let process = root.process;
        check_apart(asker, |ours| ours.stems_from(process))?;
        asker.check_processes(&[process])?;
        guest::check_process(process)?;
        let view = View::of(&process.0.to_string())?;
        let host = if process.has_own_root() { mountinfo::own()? } else { Vec::new() };
        let header = describe(Subject::Pid(process.0), &view, Some(process), b"/");
        Ok(Sandbox { header, view, host, bounds: Bounds::Tree(root) })
    }

    fn of_cgroup(folder: &Path, cwd: &[u8], asker: &Asker) -> Result<Sandbox> {
        let cgroup = asker.acting(|| Cgroup::open(folder))?;
        let processes = cgroup.processes()?;
        check_apart(asker, |ours| processes.contains(&ours))?;
        asker.check_cgroup(&cgroup, &processes)?;
        let oldest = processes.iter().filter_map(|&it| Some((it.started()?, it.0))).min();
        let subject = Subject::Cgroup(bytes_of(&cgroup.path));
        let view = View::of("self")?;
        let mut header = describe(subject.clone(), &view, None, cwd);
        if let Some(oldest) = oldest.and_then(|(_, pid)| Pinned::new(Process(pid)).ok()?) {
            let process = oldest.process;
            // Again, now that the PID cannot pass to another unnoticed.
            asker.check_processes(&[process])?;
            guest::check_process(process)?;
            // A container's cgroup, whichever engine made it, is recorded as a container.
            if is_container(&cgroup, process, &processes) {
                let view = View::of(&process.0.to_string())?;
                let header = describe(subject, &view, Some(process), b"/");
                return Sandbox::contained(header, view, cgroup, oldest);
            }
            let theirs = describe(subject, &view, Some(process), cwd);
            if !process.has_own_root() && oldest.lives() {
                header = theirs;
            }
        }
        Ok(Sandbox { header, view, host: Vec::new(), bounds: Bounds::Cgroup(cgroup) })
    }

    fn of_container(container: &Container, init: Pinned, asker: &Asker) -> Result<Sandbox> {
        let cgroup = Cgroup::of_container(&container.id, init.process)?;
        let processes = [cgroup.processes()?, vec![init.process]].concat();
        check_apart(asker, |ours| processes.contains(&ours))?;
        let commands = asker.commands(container);
        if !commands {
            asker.check_cgroup(&cgroup, &processes)?;
        }
        guest::check_process(init.process)?;
        let view = View::of(&init.process.0.to_string())?;
        let Container { brand: engine, name, id, folder, .. } = container.clone();
        let header = Header {
            subject: Subject::Container { engine, name, id },
            cwd: folder.clone().into(),
            project: folder.into(),
            home: init.process.home(),
            ..Header::default()
        };
        let view = view.entitling(commands.then(|| asker.user.clone()));
        Sandbox::contained(header, view, cgroup, init)
    }

    fn contained(header: Header, view: View, cgroup: Cgroup, init: Pinned) -> Result<Sandbox> {
        let parent = init.process.parent();
        let runtime = parent.and_then(Process::mount_namespace);
        let runtime = runtime.filter(|&it| Some(it) != init.process.mount_namespace());
        let host = host_mounts(parent)?;
        Ok(Sandbox { header, view, host, bounds: Bounds::Container { cgroup, init, runtime } })
    }
}

/// The mounts of the host, where a container's `runtime` is at home.
pub fn host_mounts(runtime: Option<Process>) -> Result<Vec<MountEntry>> {
    // A sidecar's own mounts are not the host's. containerd leaves no file, and a host may hide its
    // first process's root.
    let has_file = ["/.dockerenv", "/run/.containerenv"].iter().any(|it| Path::new(it).exists());
    if !has_file && !Process(1).has_own_root() {
        return mountinfo::own().context("cannot read the mount table");
    }
    // The runtime may have gone.
    let mut tables = runtime.into_iter().chain([Process(1)]).map(|it| it.read("mountinfo"));
    Ok(mountinfo::parse(&tables.find(|it| !it.is_empty()).unwrap_or_default()))
}

/// Anything can fail for a process that is ending, and then its end is the cause.
fn while_it_lives(first: Pinned, open: impl FnOnce(Pinned) -> Result<Sandbox>) -> Result<Sandbox> {
    let spare = Pinned { handle: first.handle.try_clone()?, ..first };
    // A process loses its namespaces some time before it counts as ended.
    let is_ending = || !spare.lives() || spare.process.is_ending();
    open(first).map_err(|error| if is_ending() { Gone.into() } else { error })
}

/// A collector that recorded its own writes would never be done.
fn check_apart(asker: &Asker, holds: impl Fn(Process) -> bool) -> Result<()> {
    if holds(Process::own()) || holds(asker.process) {
        return Err(hinted(
            "it holds turntrace's own collector",
            "Start turntrace outside it: from another terminal, cgroup or container.",
        ));
    }
    Ok(())
}

/// A folder above a container is not one, since others may come into it and outlive that.
fn is_container(cgroup: &Cgroup, oldest: Process, all: &[Process]) -> bool {
    let ours = Process::own().mount_namespace();
    oldest.is_init()
        && cgroup.is_home_of(oldest)
        && oldest.has_own_root()
        && oldest.parent().is_some_and(|parent| !all.contains(&parent))
        && all.iter().all(|process| process.mount_namespace() != ours)
}

/// A header whose folders are those of `process`, or else `cwd`.
fn describe(subject: Subject, view: &View, process: Option<Process>, cwd: &[u8]) -> Header {
    let cwd = process.and_then(Process::cwd).unwrap_or_else(|| cwd.into());
    let mut upwards = std::iter::successors(Some(&cwd[..]), |folder| Some(split(folder)?.0));
    let project = upwards.find(|folder| view.exists(&join(folder, b".git")));
    let project = BString::from(project.unwrap_or(&cwd));
    Header { subject, project, cwd, home: process.and_then(Process::home), ..Header::default() }
}
