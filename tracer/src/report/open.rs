//! Finding a recording, and feeding its facts to the code that does no I/O.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::Result;

use super::explain::explain;
use crate::claims::{Events, Judge};
use crate::collector::socket::client;
use crate::error::{nearest, suggesting};
use crate::facts::span::length;
use crate::facts::{BatchIndex, Fact, Seq, Status};
use crate::host::disk::Local;
use crate::journal::Journal;
use crate::journal::store::Store;
use crate::receipt::programs::Scripts;
use crate::receipt::{Ledger, Outline, Part, Placed, Receipt, Recording};

/// Past this many facts, netting them is worth a second thread, which hands over so many at a time.
const LONG: Seq = 100_000;
const CHUNK: usize = 2048;

/// The file of the recording that `--recording` names. By default, that which the caller is inside.
pub fn find(store: &Store, wanted: Option<&str>) -> Result<PathBuf> {
    wanted
        .is_none()
        .then(client::enclosing_recording)
        .flatten()
        .map_or_else(|| store.find(wanted), Ok)
        .map_err(|error| {
            let headers = store.entries().into_iter().flatten().filter_map(|it| it.header.ok());
            let names: Vec<_> = headers.flat_map(|it| it.name.into_iter().chain([it.id])).collect();
            let near = wanted.and_then(|it| nearest(it, names.iter().map(String::as_str)));
            suggesting(error, near)
        })
}

/// Of a live recording, it shows every event that happened before this call.
pub(super) fn journal(path: &Path) -> Result<Journal> {
    Journal::open(path, client::flush)
}

fn glance(path: &Path) -> Result<Journal> {
    Journal::open(path, |header| Ok(client::is_listening(header)))
}

pub fn is_live(path: &Path) -> bool {
    glance(path).is_ok_and(|journal| journal.status() == Status::Live)
}

/// A channel with `room` for so many, and a sender that says whether anyone still listens. The sender
/// frees each item itself once it has been used: to free it on another thread takes the lock of the
/// sender's heap, and the two would spend their time waiting for each other.
pub(super) fn hand_over<T>(room: usize) -> (impl FnMut(T) -> bool, Receiver<Arc<T>>) {
    let ((sender, receiver), mut sent) = (sync_channel(room), VecDeque::new());
    let send = move |item: T| {
        let item = Arc::new(item);
        let is_taken = sender.send(item.clone()).is_ok();
        sent.push_back(item);
        if sent.len() > room + 1 {
            sent.pop_front();
        }
        is_taken
    };
    (send, receiver)
}

/// An open recording, with its outline read.
pub struct Report {
    pub journal: Arc<Journal>,
    pub recording: Recording,
}

impl Report {
    pub fn open(path: &Path) -> Result<Report> {
        let report = Report::new(journal(path)?.into())?;
        explain(&report.recording, &report)?;
        Ok(report)
    }

    /// For a command that ends with this recording. To free it would take a fifth of the time.
    pub fn open_for_good(path: &Path) -> Result<&'static mut Report> {
        Ok(Box::leak(Box::new(Report::open(path)?)))
    }

    /// Does not wait for a collector to store its latest events.
    pub fn peek(path: &Path) -> Result<Report> {
        Report::new(glance(path)?.into())
    }

    pub(super) fn new(journal: Arc<Journal>) -> Result<Report> {
        let mut outline = Outline::new(journal.header(), crate::agents::habits);
        journal.outline(|seq, fact| {
            outline.push(seq, fact);
            Ok(())
        })?;
        let recording = outline.finish(journal.status());
        Report::of(journal, recording, &Scripts::default())
    }

    /// `earlier` are the scripts of an earlier look at the recording.
    pub(super) fn of(
        journal: Arc<Journal>,
        mut recording: Recording,
        earlier: &Scripts,
    ) -> Result<Report> {
        if let Some(wanted) = recording.scripts.unsettled(earlier) {
            journal.file_events(&wanted, |seq, fact| {
                recording.scripts.settle(seq, &fact);
                Ok(())
            })?;
        }
        Ok(Report { recording, journal })
    }

    /// Runs `work` with the recording, its events and this machine's disk.
    pub fn with_judge<T>(&self, work: impl FnOnce(Judge) -> T) -> T {
        let disk = &Local::new(&self.recording.header);
        work(Judge { recording: &self.recording, events: self, disk })
    }

    pub fn file_events(
        &self,
        span: RangeInclusive<Seq>,
        mut visit: impl FnMut(Placed),
    ) -> Result<()> {
        self.each(&|run| run.overlaps(&span), &mut |placed| {
            if span.contains(&placed.seq) {
                visit(placed);
            }
        })
    }

    /// The same, while another thread reads on.
    fn decoded_ahead(
        &self,
        span: RangeInclusive<Seq>,
        mut visit: impl FnMut(&Placed),
    ) -> Result<()> {
        let (mut decoded, chunks) = hand_over(2);
        let decode = move || {
            let mut chunk = Vec::new();
            self.file_events(span, |placed| {
                chunk.push(placed);
                if chunk.len() == CHUNK {
                    decoded(std::mem::replace(&mut chunk, Vec::with_capacity(CHUNK)));
                }
            })?;
            decoded(chunk);
            Ok(())
        };
        std::thread::scope(|scope| {
            let decoder = std::thread::Builder::new().spawn_scoped(scope, decode)?;
            chunks.into_iter().for_each(|chunk| chunk.iter().for_each(&mut visit));
            decoder.join().unwrap_or_else(|it| std::panic::resume_unwind(it))
        })
    }

    /// Nets the events in `span` for each of the parts.
    pub fn receipt(&self, span: RangeInclusive<Seq>, parts: Vec<Part>) -> Result<Receipt> {
        let (is_wanted, mut ledger) = (!parts.is_empty(), Ledger::new(&self.recording, parts));
        if is_wanted && length(&(*span.start()..=self.journal.facts().min(*span.end()))) > LONG {
            self.decoded_ahead(span, |placed| ledger.push(placed))?;
        } else if is_wanted {
            self.file_events(span, |placed| ledger.push(&placed))?;
        }
        Ok(ledger.finish())
    }
}

impl Events for Report {
    fn each(
        &self,
        wanted: &dyn Fn(BatchIndex) -> bool,
        visit: &mut dyn FnMut(Placed),
    ) -> Result<()> {
        let mut placer = self.recording.placer();
        self.journal.file_events(wanted, |seq, fact| {
            if let Fact::Event(event) = fact {
                visit(placer.place(seq, event));
            }
            Ok(())
        })
    }
}
