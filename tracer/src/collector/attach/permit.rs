//! A user may watch only what they could already control. Nothing here rests on the front process's word.

use anyhow::{Result, anyhow};
use rustix::net::UCred;
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};

use super::cgroup::Cgroup;
use super::process::Process;
use crate::collector::engine::Container;
use crate::collector::orders::Plan;
use crate::error::hinted;
use crate::host::rights::User;

/// The front process, by the kernel's word.
#[derive(Clone)]
pub struct Asker {
    pub process: Process,
    /// Root may watch anything, even if the recording is for another `user`.
    pub is_root: bool,
    pub user: User,
}

impl Asker {
    pub fn of_peer(peer: &UCred, plan: &Plan) -> Result<Asker> {
        let process = Process(peer.pid.as_raw_pid() as u32);
        Ok(Asker {
            process,
            is_root: peer.uid.is_root(),
            user: User::of_peer(peer, plan.user.clone())?,
        })
    }

    /// Runs `work` with no more rights than the asker has.
    pub fn acting<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if self.is_root {
            return work();
        }
        let lesser = || {
            self.user.lend_rights()?;
            // A collector that is not root has capabilities instead.
            let held = capabilities(None)?;
            set_capabilities(None, CapabilitySets { effective: CapabilitySet::empty(), ..held })?;
            work()
        };
        std::thread::scope(|scope| scope.spawn(lesser).join())
            .map_err(|_| anyhow!("cannot act as user {}", self.user.uid))?
    }

    pub(super) fn check_processes(&self, processes: &[Process]) -> Result<()> {
        if self.is_root {
            return Ok(());
        }
        // The kernel shows this link to those who may trace the process: its user, unless it has
        // gained rights, and the owner of a user namespace that it is in.
        let is_foreign = |process: &&Process| std::fs::read_link(process.entry("root")).is_err();
        let foreign: Vec<_> = self.acting(|| Ok(processes.iter().filter(is_foreign).collect()))?;
        // One that has just ended does not count.
        match foreign.iter().find(|process| process.0 == 0 || !process.has_left()) {
            Some(process) => Err(refusal(format!("process {} is not yours", process.0))),
            None => Ok(()),
        }
    }

    /// It must be the user's, since others could later come into a cgroup that is not.
    pub(super) fn check_cgroup(&self, cgroup: &Cgroup, processes: &[Process]) -> Result<()> {
        if !self.is_root && cgroup.owner != self.user.uid {
            return Err(refusal("its cgroup is not yours".into()));
        }
        self.check_processes(processes)
    }

    /// Whether the user commands root's engine, and so may read all that the container holds.
    pub fn commands(&self, container: &Container) -> bool {
        self.is_root || self.acting(|| container.engine.vouches_for(container)).unwrap_or(false)
    }
}

fn refusal(reason: String) -> anyhow::Error {
    hinted(
        reason,
        "You can attach only to what you could already control. Root can attach to anything.",
    )
}
