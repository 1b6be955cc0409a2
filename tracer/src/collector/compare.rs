//! Ties a recording to the thread that compares its project's files.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use anyhow::{Context, Result};
use bstr::BString;
use tokio::sync::Notify;

use super::orders::{Notice, Plan};
use super::storage::Storage;
use super::view::View;
use crate::capture::decode::LiveSystem;
use crate::contents::compare::{Feed, Found, Handle, Pause, Settings, Sink, Site};
use crate::facts::version::{Step, Version};
use crate::facts::{Fact, FoundLink, Header, Seq};
use crate::journal::Packed;
use crate::paths::normalize;

/// How many bytes of copies may be on their way to the recorder's thread.
const IN_TRANSIT: u64 = 4 << 20;

/// Starts a thread for each recording of a collector.
#[derive(Clone)]
pub struct Starter {
    compares: bool,
    /// How much the copies of one recording may take, if any are kept.
    room: Option<u64>,
    storage: Storage,
    /// Rung by a thread that wants the ring drained.
    pub bell: Arc<Notify>,
}

/// A thread that is at work on the baseline, maybe before there is a recording.
pub struct Begun {
    handle: Handle,
    outputs: Receiver<Vec<Output>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    wants_events: AtomicBool,
    in_transit: AtomicU64,
}

enum Output {
    Step(Found),
    Other(Outcome),
}

/// What the thread has for the recording.
pub enum Outcome {
    Fact(Fact),
    Copy(Packed),
    Notice(Notice),
}

impl Starter {
    pub fn new(plan: &Plan, storage: Storage) -> Starter {
        // The facts must have room too.
        let room = plan.contents.map(|room| room.min(plan.max_size / 2));
        Starter { compares: plan.compare, room, storage, bell: Arc::default() }
    }

    pub fn begin(
        &self,
        view: &View,
        project: &[u8],
        home: Option<&BString>,
    ) -> Option<Result<Begun>> {
        (self.compares && view.is_held()).then(|| self.start(view, project, home))
    }

    fn start(&self, view: &View, project: &[u8], home: Option<&BString>) -> Result<Begun> {
        let scratch = self.room.map(|room| self.storage.scratch().map(|file| (file, room)));
        let ((sender, outputs), shared) = (channel(), Arc::<Shared>::default());
        let mut sink = Box::new(Relay {
            batch: Vec::new(),
            sender,
            shared: shared.clone(),
            bell: self.bell.clone(),
            room: self.room.unwrap_or(0),
        });
        let scratch = scratch.and_then(|it| {
            it.map_err(|error| sink.warn(format!("no copies are kept: {error:#}"))).ok()
        });
        let (user, is_entitled) = (self.storage.user.clone(), view.is_entitled());
        let confine = Box::new(move || user.confine_to_reading(is_entitled));
        let site = site(view, project, home)?;
        Ok(Begun {
            handle: Handle::start(Settings { site, scratch, sink, confine })?,
            outputs,
            shared,
        })
    }
}

fn site(view: &View, project: &[u8], home: Option<&BString>) -> Result<Site> {
    let root = view.root().context("their root folder has gone")?;
    Ok(Site { root, mounts: view.mounts(), project: normalize(b"/", project), home: home.cloned() })
}

struct Relay {
    batch: Vec<Output>,
    sender: Sender<Vec<Output>>,
    shared: Arc<Shared>,
    bell: Arc<Notify>,
    room: u64,
}

impl Sink for Relay {
    fn step(&mut self, found: Found) {
        self.batch.push(Output::Step(found));
        if self.batch.len() >= 1024 {
            self.flush();
        }
    }

    fn link(&mut self, link: FoundLink) {
        self.batch.push(Output::Other(Outcome::Fact(Fact::FoundLink(link))));
    }

    fn copy(&mut self, version: Version, bytes: &[u8]) -> bool {
        let packed = (self.room > 0).then(|| Packed::new(version, bytes).ok()).flatten();
        let Some(packed) = packed.filter(|it| it.size() <= self.room) else { return false };
        self.room -= packed.size();
        self.shared.in_transit.fetch_add(packed.size(), Relaxed);
        self.batch.push(Output::Other(Outcome::Copy(packed)));
        // Nobody else holds it once the recording has ended.
        while self.shared.in_transit.load(Relaxed) > IN_TRANSIT
            && Arc::strong_count(&self.shared) > 1
        {
            self.flush();
            self.bell.notify_one();
            std::thread::sleep(Duration::from_millis(1));
        }
        true
    }

    fn flush(&mut self) {
        if !self.batch.is_empty() {
            let _ = self.sender.send(std::mem::take(&mut self.batch));
        }
    }

    fn drain(&mut self) {
        self.shared.wants_events.store(true, Relaxed);
        self.bell.notify_one();
    }

    fn warn(&mut self, warning: String) {
        self.batch.push(Output::Other(Outcome::Notice(Notice::Warning(warning))));
    }

    fn progress(&mut self, files: u64, of: u64) {
        self.batch.push(Output::Other(Outcome::Notice(Notice::Copying { files, of })));
    }
}

/// The recorder's end.
pub struct Comparing {
    begun: Begun,
    feed: Feed,
}

impl Comparing {
    /// `epoch` is the probe's clock at the recording's time 0.
    pub fn new(begun: Begun, header: &Header, epoch: u64) -> Comparing {
        Comparing { begun, feed: Feed::new(epoch, &normalize(b"/", &header.project)) }
    }

    pub fn see(&mut self, seq: Seq, fact: &Fact) {
        self.feed.see(seq, fact);
    }

    /// Passes on what has been seen. No event from before `drained` is still to come.
    pub fn pass(&mut self, drained: Option<u64>) {
        let is_wanted = drained.is_some() && self.begun.shared.wants_events.swap(false, Relaxed);
        if is_wanted || self.feed.has_news() {
            self.begun.handle.pass(&mut self.feed, drained);
        }
    }

    /// Holds on to `busy` until the files have been read.
    pub fn pause(&mut self, pause: Pause, drained: u64, busy: Box<dyn Send>) {
        self.begun.handle.pass(&mut self.feed, Some(drained));
        self.begun.handle.pause(pause, busy);
    }

    pub fn is_stuck(&self) -> bool {
        self.begun.handle.is_stuck()
    }

    /// Goes on in a container that has come back, or lets go of one that has ended.
    pub fn move_to(&mut self, view: Option<&View>, header: &Header) {
        let site = view.and_then(|view| site(view, &header.project, header.home.as_ref()).ok());
        self.begun.handle.move_to(site);
    }

    /// Takes what the thread has found so far.
    pub fn outcomes(&mut self) -> Vec<Outcome> {
        let outcome = |output| match output {
            Output::Step(Found { time, path, events, before, after }) => {
                let (time, name) = (time.saturating_sub(self.feed.epoch()), self.feed.name(&path)?);
                Some(Outcome::Fact(Fact::Step(Box::new(Step {
                    time,
                    name,
                    events,
                    before,
                    after,
                }))))
            }
            Output::Other(outcome) => {
                if let Outcome::Copy(packed) = &outcome {
                    self.begun.shared.in_transit.fetch_sub(packed.size(), Relaxed);
                }
                Some(outcome)
            }
        };
        let outputs: Vec<_> = self.begun.outputs.try_iter().flatten().collect();
        outputs.into_iter().filter_map(outcome).collect()
    }
}
