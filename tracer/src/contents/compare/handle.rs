//! The comparing thread, from the outside. Nothing here waits for it, since a disk can hang.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};

use super::act::{Clock, Input, Pause, Sink, Site, now};
use super::comparer::Comparer;
use super::feed::Feed;
use super::limits;
use super::project::Tools;
use super::scratch::Scratch;
use super::watch::Watch;

pub struct Settings {
    pub site: Site,
    /// For copies: a file without a name, and how much it may hold.
    pub scratch: Option<(File, u64)>,
    pub sink: Box<dyn Sink + Send>,
    /// Gives the thread the rights that it reads with. Without them it reads nothing.
    pub confine: Box<dyn FnOnce() -> Result<()> + Send>,
}

struct Shared {
    bell: OwnedFd,
    /// How many events the thread has yet to take.
    backlog: AtomicUsize,
    /// When the thread began the work that it is at, or 0 while it waits.
    busy_since: AtomicU64,
}

/// The thread ends soon after this is dropped.
pub struct Handle {
    inputs: Option<Sender<Input>>,
    shared: Arc<Shared>,
    has_dropped: bool,
}

impl Handle {
    /// Begins the baseline.
    pub fn start(Settings { site, scratch, mut sink, confine }: Settings) -> Result<Handle> {
        // Made here, so that the watches do not count against the user's own, which editors need.
        let watch = Watch::new().context("cannot watch them")?;
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let shared = Arc::new(Shared { bell, backlog: 0.into(), busy_since: 0.into() });
        let ((inputs, queue), theirs) = (channel(), shared.clone());
        std::thread::Builder::new().name("compare".into()).spawn(move || {
            if let Err(error) = confine() {
                sink.warn(format!("files are not compared: {error:#}"));
                return sink.flush();
            }
            let scratch = scratch.map(|(file, room)| Scratch::new(file, room));
            let tools = Tools { watch, scratch, sink, hash: None, warned: Vec::new() };
            let mut comparer = Comparer::new(tools);
            comparer.take(Input::Move(Some(site)));
            serve(comparer, &queue, &theirs);
        })?;
        Ok(Handle { inputs: Some(inputs), shared, has_dropped: false })
    }

    fn send(&self, input: Input) {
        let _ = self.inputs.as_ref().map(|inputs| inputs.send(input));
        self.ring();
    }

    fn ring(&self) {
        let _ = rustix::io::write(&self.shared.bell, &1_u64.to_ne_bytes());
    }

    /// Passes on what `feed` has picked out. No event from before `drained` is still to come.
    pub fn pass(&mut self, feed: &mut Feed, drained: Option<Clock>) {
        let acts = std::mem::take(&mut feed.acts);
        if self.shared.backlog.load(Relaxed) > limits::BACKLOG {
            return self.has_dropped = true;
        }
        if std::mem::take(&mut self.has_dropped) {
            self.send(Input::Overrun);
        }
        self.shared.backlog.fetch_add(acts.len() + 1, Relaxed);
        self.send(Input::Acts(acts, drained));
    }

    /// Has `busy` dropped once the files have been read, or now if that is not to be waited for.
    pub fn pause(&self, pause: Pause, busy: Box<dyn Send>) {
        if !self.has_dropped && !self.is_stuck() {
            self.send(Input::Pause(pause, busy));
        }
    }

    /// Goes on at another site, or lets go of this one.
    pub fn move_to(&self, site: Option<Site>) {
        self.send(Input::Move(site));
    }

    /// Whether the thread has been at one piece of work for so long that nobody should wait for it.
    pub fn is_stuck(&self) -> bool {
        let since = self.shared.busy_since.load(Relaxed);
        since != 0 && now().saturating_sub(since) > limits::STUCK
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.inputs = None;
        self.ring();
    }
}

fn serve(mut comparer: Comparer, queue: &Receiver<Input>, shared: &Shared) {
    loop {
        shared.busy_since.store(now(), Relaxed);
        let _ = rustix::io::read(&shared.bell, &mut [0; 8]);
        // A flood of events must not keep the notices waiting.
        let (began, mut is_empty) = (now(), false);
        while !is_empty && now() < began + limits::TAKING {
            match queue.try_recv() {
                Ok(input) => {
                    if let Input::Acts(acts, _) = &input {
                        shared.backlog.fetch_sub(acts.len() + 1, Relaxed);
                    }
                    comparer.take(input);
                }
                Err(TryRecvError::Empty) => is_empty = true,
                Err(TryRecvError::Disconnected) => return,
            }
        }
        let wait = comparer.work();
        shared.busy_since.store(0, Relaxed);
        let until = if is_empty { wait.until } else { Some(0) };
        let timeout = until.map(|until| Duration::from_nanos(until.saturating_sub(now())));
        let timeout = timeout.and_then(|it| Timespec::try_from(it).ok());
        let mut sources =
            [&shared.bell, &comparer.tools.watch.inotify].map(|it| PollFd::new(it, PollFlags::IN));
        let _ = poll(&mut sources[..1 + usize::from(wait.for_notices)], timeout.as_ref());
    }
}
