//! Who is asking, and acting with no more than their rights.
//!
//! Linux keeps credentials for each thread, and the calls here change only the calling one.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, ensure};
use rustix::net::UCred;
use rustix::process::{Gid, Uid, getuid};
use rustix::thread::{self, CapabilitySet};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
}

impl User {
    /// The user behind a socket, or the one that it names if it is root.
    pub fn of_peer(peer: &UCred, named: Option<User>) -> Result<User> {
        let (uid, gid) = (peer.uid.as_raw(), peer.gid.as_raw());
        if uid == 0 {
            return Ok(named.unwrap_or(User { uid, gid, groups: Vec::new() }));
        }
        ensure!(
            getuid().is_root() || getuid() == peer.uid,
            "this collector serves only user {}",
            getuid().as_raw()
        );
        // Without them the user only has fewer rights.
        let groups = groups_of(peer).unwrap_or_default();
        Ok(User { uid, gid, groups })
    }

    /// Whether the collector has more rights than this user.
    pub fn is_lesser(&self) -> bool {
        getuid().is_root() && self.uid != 0
    }

    /// Gives the calling thread this user's rights to files. Its real user stays root, so the user
    /// can neither signal nor trace it.
    pub fn lend_rights(&self) -> Result<()> {
        if self.is_lesser() {
            self.take_groups()?;
            thread::set_thread_res_uid(Uid::ROOT, Uid::from_raw(self.uid), Uid::ROOT)?;
        }
        Ok(())
    }

    /// Runs `work` as root on a thread that has been lent this user's rights.
    pub fn as_root<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.is_lesser() {
            return work();
        }
        thread::set_thread_res_uid(Uid::ROOT, Uid::ROOT, Uid::ROOT)?;
        thread::set_thread_res_gid(Gid::ROOT, Gid::ROOT, Gid::ROOT)?;
        let outcome = work();
        self.lend_rights()?;
        outcome
    }

    /// Gives up every capability that a collector for this user no longer needs once its probe is
    /// loaded. Threads that start afterwards inherit that.
    pub fn shed_capabilities(&self, attaching: bool) -> Result<()> {
        type Set = CapabilitySet;
        let held = thread::capabilities(None)?.permitted;
        // Each search for tasks attaches a program.
        let tracing = if held.contains(Set::BPF | Set::PERFMON) {
            Set::BPF | Set::PERFMON
        } else {
            Set::SYS_ADMIN
        };
        let mut kept = tracing | Set::SETUID | Set::SETGID;
        if !self.is_lesser() {
            kept |= Set::DAC_OVERRIDE;
        }
        if attaching {
            // The last is to read a container's files without changing their access times.
            kept |= Set::SYS_PTRACE | Set::DAC_READ_SEARCH | Set::FOWNER;
        }
        thread::set_no_new_privs(true)?;
        let kept = kept & held;
        Ok(thread::set_capabilities(
            None,
            thread::CapabilitySets { effective: kept, permitted: kept, inheritable: Set::empty() },
        )?)
    }

    /// Leaves the calling thread no more than it takes to read this user's files, or root's if the
    /// user `is_entitled` to them.
    pub fn confine_to_reading(&self, is_entitled: bool) -> Result<()> {
        type Set = CapabilitySet;
        let mut kept = Set::DAC_OVERRIDE | Set::DAC_READ_SEARCH | Set::FOWNER | Set::SYS_PTRACE;
        if !is_entitled && self.uid != 0 {
            self.lend_rights()?;
            kept = Set::empty();
        }
        thread::set_no_new_privs(true)?;
        let kept = kept & thread::capabilities(None)?.permitted;
        let sets =
            thread::CapabilitySets { effective: kept, permitted: kept, inheritable: Set::empty() };
        Ok(thread::set_capabilities(None, sets)?)
    }

    /// Makes the calling thread this user for good.
    pub fn become_user(&self) -> Result<()> {
        self.take_groups()?;
        let uid = Uid::from_raw(self.uid);
        thread::set_thread_res_uid(uid, uid, uid)
            .with_context(|| format!("cannot become user {}", self.uid))
    }

    fn take_groups(&self) -> Result<()> {
        ensure!(
            ![self.uid, self.gid].iter().chain(&self.groups).any(|&id| id == u32::MAX),
            "-1 is no user or group"
        );
        let gid = Gid::from_raw(self.gid);
        thread::set_thread_groups(
            &self.groups.iter().copied().map(Gid::from_raw).collect::<Vec<_>>(),
        )?;
        Ok(thread::set_thread_res_gid(gid, gid, gid)?)
    }
}

/// Runs `work` on a thread that has no capabilities, and whose user no file or process has. If it
/// panics, or there is no thread to be had, it is left undone.
pub fn without_any(work: &mut (dyn FnMut() + Send)) {
    const NO_ONE: u32 = u32::MAX - 1;
    let confined = || -> Result<()> {
        if getuid().is_root() {
            // Only root's effective user has the capabilities for the next step.
            thread::set_thread_res_uid(Uid::ROOT, Uid::ROOT, Uid::ROOT)?;
            // A container may have withheld them. Root is then left with what any file's owner may do.
            let _ = User { uid: NO_ONE, gid: NO_ONE, groups: Vec::new() }.become_user();
        }
        let none = CapabilitySet::empty();
        let sets = thread::CapabilitySets { effective: none, permitted: none, inheritable: none };
        thread::set_capabilities(None, sets)?;
        let (user, held) = (getuid().as_raw(), thread::capabilities(None)?.permitted.bits());
        tracing::trace!("reading traffic as user {user} with capabilities {held:#x}");
        work();
        Ok(())
    };
    std::thread::scope(|scope| {
        let _ = std::thread::Builder::new().spawn_scoped(scope, confined).map(|it| it.join());
    });
}

/// The user and the PID at a socket's other end. The PID is 0 if it is outside our namespace.
#[expect(unsafe_code, reason = "rustix's type for this cannot hold a PID of 0")]
pub fn peer_of(socket: &UnixStream) -> std::io::Result<(u32, u32)> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let (fd, mut length) = (socket.as_raw_fd(), size_of_val(&peer) as libc::socklen_t);
    // SAFETY: the kernel writes at most `length` bytes, which is the size of `peer`.
    let failed = unsafe {
        libc::getsockopt(
            fd,
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &raw mut length,
        )
    };
    if failed == 0 { Ok((peer.uid, peer.pid as u32)) } else { Err(std::io::Error::last_os_error()) }
}

fn groups_of(peer: &UCred) -> Option<Vec<u32>> {
    let status = std::fs::read(format!("/proc/{}/status", peer.pid.as_raw_nonzero())).ok()?;
    let numbers = |field| {
        status_field(&status, field)?
            .split_whitespace()
            .map(|it| it.parse().ok())
            .collect::<Option<Vec<u32>>>()
    };
    // The PID may be someone else's by now.
    numbers("Uid")?.iter().all(|&uid| uid == peer.uid.as_raw()).then(|| numbers("Groups"))?
}

/// A line of `/proc/PID/status`, without its name.
pub fn status_field<'a>(status: &'a [u8], field: &str) -> Option<&'a str> {
    let value = status
        .split(|&byte| byte == b'\n')
        .find_map(|line| line.strip_prefix(field.as_bytes())?.strip_prefix(b":"));
    Some(str::from_utf8(value?).ok()?.trim())
}

/// Whether this process may load the probe as it is.
pub fn can_trace() -> bool {
    let held = thread::capabilities(None).map_or(CapabilitySet::empty(), |sets| sets.effective);
    held.contains(CapabilitySet::BPF | CapabilitySet::PERFMON)
        || held.contains(CapabilitySet::SYS_ADMIN)
}
