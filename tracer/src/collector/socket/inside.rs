//! Listening inside a container's network namespace, from which no abstract socket of ours can be reached.
//!
//! Entering one takes `CAP_SYS_ADMIN`. One thread keeps that, and does nothing else.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::{Context, Result};
use rustix::thread::{self, CapabilitySet, CapabilitySets, LinkNameSpaceType};

use super::server::bind;

pub struct Inside {
    orders: Sender<(OwnedFd, String)>,
    listeners: Receiver<Result<UnixListener>>,
}

impl Inside {
    /// For before the collector gives up its capabilities. `None` if it never had this one.
    pub fn start() -> Result<Option<Inside>> {
        let needed = CapabilitySet::SYS_ADMIN;
        if !thread::capabilities(None)?.effective.contains(needed) {
            return Ok(None);
        }
        let ((orders, ordered), (made, listeners)) = (channel::<(OwnedFd, String)>(), channel());
        let home = OwnedFd::from(File::open("/proc/thread-self/ns/net")?);
        let sets = CapabilitySets {
            effective: needed,
            permitted: needed,
            inheritable: CapabilitySet::empty(),
        };
        std::thread::Builder::new().spawn(move || -> Result<()> {
            thread::set_no_new_privs(true)?;
            thread::set_capabilities(None, sets)?;
            for (namespace, name) in ordered {
                let _ = made.send(enter(&namespace).and_then(|()| bind(&name)));
                // Or the namespace would outlive its container.
                enter(&home)?;
            }
            Ok(())
        })?;
        Ok(Some(Inside { orders, listeners }))
    }

    pub fn listen(&self, namespace: OwnedFd, name: &str) -> Result<UnixListener> {
        let _ = self.orders.send((namespace, name.into()));
        self.listeners.recv().context("the thread for that has ended")?
    }
}

fn enter(namespace: &OwnedFd) -> Result<()> {
    thread::move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))
        .context("cannot enter its network namespace")
}
