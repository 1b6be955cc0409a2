//! Sends the stream's marks on a thread of its own, so that a slow collector does not hold it up.

use std::fs;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::Pid;

use crate::collector::socket::client;
use crate::facts::mark::{Statement, Work};

/// How many messages may wait.
const QUEUE: usize = 16 << 10;

/// How long the stream is held for a mark, as an agent is for a hook, and how long a mark may take.
const HOLD: Duration = Duration::from_millis(2500);
const PATIENCE: Duration = Duration::from_secs(30);

/// An agent may have begun a call a little before it has written the message.
const SLACK: Duration = Duration::from_millis(200);

enum Job {
    /// With a moment at which the message had not been written, unless that says nothing.
    Mark(Vec<Statement>, Option<Instant>),
    /// Dropped once all before it are done.
    Wait(#[expect(dead_code, reason = "dropping it is the signal")] SyncSender<()>),
}

pub struct Marker {
    jobs: SyncSender<Job>,
    unsent: Arc<AtomicUsize>,
    has_dropped: Arc<AtomicBool>,
}

impl Marker {
    /// `pipes` are our ends of the standard input and output of `child`.
    pub fn start(socket: String, child: Pid, pipes: [BorrowedFd; 2]) -> Result<Marker> {
        let pipes = [rustix::fs::fstat(pipes[0])?.st_ino, rustix::fs::fstat(pipes[1])?.st_ino];
        let (jobs, queue) = sync_channel(QUEUE);
        let marker = Marker { jobs, unsent: Arc::default(), has_dropped: Arc::default() };
        let (unsent, has_dropped) = (marker.unsent.clone(), marker.has_dropped.clone());
        let mut child = Some(child.as_raw_pid().cast_unsigned());
        std::thread::Builder::new().spawn(move || {
            for job in queue {
                let Job::Mark(mut statements, since) = job else { continue };
                statements.extend(has_dropped.swap(false, SeqCst).then(unread));
                let early = since.and_then(|it| (it.elapsed() + SLACK).as_nanos().try_into().ok());
                statements.insert(0, Statement::Streamed { early: early.unwrap_or(u64::MAX) });
                let send = |pid| client::mark(&socket, statements.clone(), pid, PATIENCE);
                // The first names the agent, which is refused if that has ended.
                let named = child.take().and_then(|it| send(Some(speaker(it, pipes))).ok());
                if let Err(error) = named.map_or_else(|| send(None), Ok) {
                    tracing::debug!("acp: a mark is lost: {error:#}");
                    has_dropped.store(true, SeqCst);
                }
                unsent.fetch_sub(1, SeqCst);
            }
        })?;
        Ok(marker)
    }

    pub fn send(&self, mut statements: Vec<Statement>, since: Option<Instant>) {
        if statements.is_empty() {
            return;
        }
        statements.iter_mut().for_each(Statement::clean);
        self.unsent.fetch_add(1, SeqCst);
        if self.jobs.try_send(Job::Mark(statements, since)).is_err() {
            self.unsent.fetch_sub(1, SeqCst);
            self.has_dropped.store(true, SeqCst);
        }
    }

    /// Waits for the marks so far, but not for a collector that is stuck.
    pub fn wait(&self) {
        let (signal, done) = sync_channel(0);
        if self.unsent.load(SeqCst) > 0 && self.jobs.try_send(Job::Wait(signal)).is_ok() {
            let _ = done.recv_timeout(HOLD);
        }
    }

    /// Waits for them for as long as the collector takes any.
    pub fn finish(&self) {
        let mut before = usize::MAX;
        while (1..before).contains(&self.unsent.load(SeqCst)) {
            before = self.unsent.load(SeqCst);
            self.wait();
        }
    }
}

/// The process that speaks: launchers such as `npx` hand both pipes on to a child.
fn speaker(process: u32, pipes: [u64; 2]) -> u32 {
    let has_them = |child: &u32| {
        let inode = |fd| fs::metadata(format!("/proc/{child}/fd/{fd}")).ok().map(|it| it.ino());
        [0, 1].map(inode) == pipes.map(Some)
    };
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
    let children: String = children.collect();
    let heir = children.split_whitespace().filter_map(|it| it.parse().ok()).find(has_them);
    heir.map_or(process, |heir| speaker(heir, pipes))
}

/// Stands for messages that may have asked the editor for anything.
pub fn unread() -> Statement {
    Statement::Elsewhere { work: Work::Other, subject: "a message that was not read".into() }
}
