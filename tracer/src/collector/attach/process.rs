//! A running process, as `/proc` shows it.

use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bstr::{BString, ByteSlice};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use tokio::net::unix::pipe;
use tokio::sync::Notify;

use crate::collector::orders::bytes_of;
use crate::host::process;
use crate::host::rights::status_field;

/// A PID, which may stand for another process at any moment. See [`Pinned`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub u32);

impl Process {
    pub fn own() -> Process {
        Process(std::process::id())
    }

    pub fn entry(self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.0).into()
    }

    /// Empty if the process has gone.
    pub fn read(self, name: &str) -> Vec<u8> {
        std::fs::read(self.entry(name)).unwrap_or_default()
    }

    pub fn exists(self) -> bool {
        self.entry("").exists()
    }

    pub fn parent(self) -> Option<Process> {
        let parent = status_field(&self.read("status"), "PPid")?.parse().ok()?;
        (parent != 0).then_some(Process(parent))
    }

    /// Whether it is `other`, or descends from it.
    pub fn stems_from(self, other: Process) -> bool {
        // The bound is for a chain that reused PIDs have bent into a ring.
        std::iter::successors(Some(self), |it| it.parent()).take(1 << 15).any(|it| it == other)
    }

    fn stat(self, field: usize) -> Option<u64> {
        process::stat(self.0, field)
    }

    /// In clock ticks since boot.
    pub fn started(self) -> Option<u64> {
        process::started(self.0)
    }

    pub fn is_ending(self) -> bool {
        const PF_EXITING: u64 = 4;
        self.stat(9).is_none_or(|flags| flags & PF_EXITING != 0)
    }

    /// Whether it is ending, and has no other thread that could carry on.
    pub fn has_left(self) -> bool {
        self.is_ending() && self.stat(20).is_none_or(|threads| threads <= 1)
    }

    /// Whether it is the first process of a PID namespace below ours.
    pub fn is_init(self) -> bool {
        status_field(&self.read("status"), "NSpid").is_some_and(|pids| pids.ends_with("\t1"))
    }

    /// The inode number of its mount namespace.
    pub fn mount_namespace(self) -> Option<u32> {
        Some(std::fs::metadata(self.entry("ns/mnt")).ok()?.ino() as u32)
    }

    /// Whether its `/` is another folder than ours.
    pub fn has_own_root(self) -> bool {
        let root = |it: Process| std::fs::metadata(it.entry("root")).map(|it| (it.dev(), it.ino()));
        root(self).is_ok_and(|theirs| root(Process::own()).is_ok_and(|ours| ours != theirs))
    }

    pub fn cwd(self) -> Option<BString> {
        std::fs::read_link(self.entry("cwd")).ok().map(bytes_of)
    }

    pub fn home(self) -> Option<BString> {
        let environment = self.read("environ");
        let home = environment.split_str("\0").find_map(|it| it.strip_prefix(b"HOME="));
        home.filter(|home| home.starts_with(b"/") && *home != b"/").map(BString::from)
    }
}

/// Holds on to a process. What was read of its PID is about it, if it [`lives`](Self::lives) afterwards.
pub struct Pinned {
    pub process: Process,
    /// Becomes readable when it ends.
    pub handle: OwnedFd,
}

impl Pinned {
    /// `None` if there is no such process, or it has ended.
    pub fn new(process: Process) -> Result<Option<Pinned>> {
        let Some(pid) = i32::try_from(process.0).ok().and_then(Pid::from_raw) else {
            return Ok(None);
        };
        let status = process.read("status");
        if let Some(leader) = status_field(&status, "Tgid").filter(|it| *it != pid.to_string()) {
            bail!("it is only a thread of process {leader}");
        }
        match pidfd_open(pid, PidfdFlags::NONBLOCK) {
            Err(Errno::SRCH) => Ok(None),
            opened => {
                let handle = opened.context("cannot hold on to the process")?;
                Ok(Some(Pinned { process, handle }).filter(Pinned::lives))
            }
        }
    }

    /// Its network namespace, unless that is ours or it has ended.
    pub fn own_network(&self) -> Option<OwnedFd> {
        let theirs = std::fs::File::open(self.process.entry("ns/net")).ok()?;
        let ours = std::fs::metadata("/proc/thread-self/ns/net").ok()?;
        (theirs.metadata().ok()?.ino() != ours.ino() && self.lives()).then(|| theirs.into())
    }

    pub fn ring_at_its_end(&self, alarm: &Arc<Notify>) -> Result<()> {
        // tokio waits on a descriptor of any other kind only by way of `unsafe`.
        let end = pipe::Receiver::from_owned_fd_unchecked(self.handle.try_clone()?)?;
        let alarm = alarm.clone();
        tokio::spawn(async move { end.readable().await.map(|()| alarm.notify_one()) });
        Ok(())
    }

    pub fn lives(&self) -> bool {
        let at_once = Timespec::default();
        let look = || poll(&mut [PollFd::new(&self.handle, PollFlags::IN)], Some(&at_once));
        rustix::io::retry_on_intr(look) == Ok(0)
    }
}
