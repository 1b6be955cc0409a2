//! The thread that decodes and stores. It has the user's rights, and may wait on a disk without
//! holding up the ring.

use std::os::unix::net::UnixStream;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use foldhash::HashMap;
use tokio::sync::oneshot;

use super::compare::Comparing;
use super::early::Early;
use super::observers::Observers;
use super::orders::{self, Notice, bytes_of};
use super::recording::Recording;
use super::socket::protocol::{Reply, Request};
use super::socket::server::Peer;
use super::storage::Storage;
use super::view::View;
use crate::capture::decode::{Decoder, slot_of};
use crate::capture::{Probe, RawLoss, Slot, now};
use crate::contents::compare::Pause;
use crate::facts::{ExitStatus, Header};

/// With pieces of [`PIECE`] bytes, this bounds the collector's memory. The ring holds the rest.
const QUEUE: usize = 64;
const PIECE: usize = 256 << 10;

type Job = Box<dyn FnOnce(&mut Recorder) + Send>;

pub struct Handle {
    jobs: Arc<SyncSender<Job>>,
    thread: JoinHandle<()>,
}

/// Queues jobs for as long as there is a [`Handle`].
pub struct Sender(Weak<SyncSender<Job>>);

impl Sender {
    pub fn submit(&self, job: impl FnOnce(&mut Recorder) + Send + 'static) {
        let _ = self.0.upgrade().map(|jobs| jobs.send(Box::new(job)));
    }
}

pub struct Recorder {
    pub storage: Storage,
    max_size: u64,
    front: Arc<UnixStream>,
    pub recordings: HashMap<Slot, Recording>,
    pub early: Early,
}

impl Handle {
    pub fn start(storage: Storage, max_size: u64, front: Arc<UnixStream>) -> Result<Handle> {
        let (jobs, queue) = sync_channel::<Job>(QUEUE);
        let (recordings, early) = Default::default();
        let mut recorder = Recorder { storage, max_size, front, recordings, early };
        let thread = std::thread::Builder::new()
            .spawn(move || queue.into_iter().for_each(|job| job(&mut recorder)))?;
        let handle = Handle { jobs: jobs.into(), thread };
        handle.call(|recorder| recorder.storage.user.lend_rights())??;
        Ok(handle)
    }

    /// Queues `job` behind all that came before it.
    pub fn submit(&self, job: impl FnOnce(&mut Recorder) + Send + 'static) -> Result<()> {
        self.jobs.send(Box::new(job)).map_err(|_| anyhow!("the recorder has stopped"))
    }

    pub fn sender(&self) -> Sender {
        Sender(Arc::downgrade(&self.jobs))
    }

    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Recorder) -> T + Send + 'static,
    ) -> Result<T> {
        let (give, take) = sync_channel(1);
        self.submit(move |recorder| _ = give.send(job(recorder)))?;
        take.recv().context("the recorder has stopped")
    }

    /// Passes on every record and loss up to now, and gives that time.
    pub fn drain(&self, probe: &mut Probe) -> Result<u64> {
        let drained = now();
        let mut piece = BytesMut::new();
        let losses = probe.drain(|record| {
            piece.put_u32_ne(record.len() as u32);
            piece.put_slice(record);
            if piece.len() >= PIECE {
                let full =
                    std::mem::replace(&mut piece, BytesMut::with_capacity(PIECE + (32 << 10)))
                        .freeze();
                // A recorder that has stopped is noticed below.
                let _ = self.submit(move |recorder| {
                    recorder.decode(full);
                    recorder.advance(Vec::new(), 0);
                });
            }
        })?;
        self.submit(move |recorder| {
            recorder.decode(piece.freeze());
            recorder.advance(losses, drained);
        })?;
        Ok(drained)
    }

    /// Waits until every job is done.
    pub fn join(self) {
        drop(self.jobs);
        let _ = self.thread.join();
    }
}

impl Recorder {
    pub fn tell(&self, notice: &Notice) {
        // The front process may be gone, and recording goes on without it.
        let _ = orders::send(&*self.front, notice);
    }

    pub fn open(
        &mut self,
        slot: Slot,
        header: Header,
        decoder: Decoder,
        view: View,
        comparing: Option<Comparing>,
    ) -> Result<()> {
        let (file, writer) = self.storage.create(&header)?;
        let observers = Observers::new(&header, view, &file, self.storage.clone());
        let recording =
            Recording::new(header, file, writer, decoder, observers, comparing, self.max_size);
        self.recordings.insert(slot, recording);
        let (records, losses) = self.early.take(slot);
        self.decode(records);
        self.advance(losses, 0);
        Ok(())
    }

    /// Whether the peer may mark and flush: one of the recording's processes, or its user or root from
    /// outside every container.
    pub fn admits(&self, slot: Slot, peer: Peer) -> bool {
        let Some(recording) = self.recordings.get(&slot) else { return false };
        recording.holds(peer)
            || [0, recording.header.uid].contains(&peer.uid)
                && peer.is_beside_us()
                && !self.recordings.values().any(|other| other.holds(peer))
    }

    /// `asked` is the probe's clock when the ring was drained for the request.
    pub fn answer(
        &mut self,
        slot: Slot,
        peer: Peer,
        request: Request,
        asked: u64,
        to: oneshot::Sender<Reply>,
    ) {
        if let Some(recording) = self.recordings.get_mut(&slot) {
            let _ = to.send(recording.answer(peer, request, asked));
        }
    }

    /// Holds on to `busy` until the files that were written before `drained` have been read.
    pub fn pause(&mut self, slot: Slot, pause: Pause, drained: u64, busy: impl Send + 'static) {
        if let Some(recording) = self.recordings.get_mut(&slot) {
            recording.pause(pause, drained, Box::new(busy));
        }
    }

    /// Takes records, each led by its length.
    pub fn decode(&mut self, mut records: Bytes) {
        while let Ok(length) = records.try_get_u32_ne() {
            let record = &records[..length as usize];
            match slot_of(record).map(|slot| (slot, self.recordings.get_mut(&slot))) {
                Some((_, Some(recording))) => recording.decoder.record(record),
                Some((slot, None)) => self.early.keep(slot, record),
                None => {}
            }
            records.advance(length as usize);
        }
    }

    /// Notes losses, and stores what is due. Every record from before `drained` has been decoded.
    pub fn advance(&mut self, losses: Vec<RawLoss>, drained: u64) {
        for loss in losses {
            match self.recordings.get_mut(&loss.slot) {
                Some(recording) => recording.decoder.loss(loss),
                None => self.early.lose(loss),
            }
        }
        let mut notices = Vec::new();
        for recording in self.recordings.values_mut() {
            recording.advance(drained);
            notices.extend(recording.notices());
        }
        notices.iter().for_each(|notice| self.tell(notice));
    }

    /// Ends a recording, and tells the front process.
    pub fn close(&mut self, slot: Slot, status: Option<ExitStatus>, early: bool, ended: u64) {
        let Some(mut recording) = self.recordings.remove(&slot) else { return };
        recording.notices().iter().for_each(|notice| self.tell(notice));
        let (id, file) = (recording.header.id.clone(), bytes_of(&recording.file));
        let (path, writer) = (recording.file.clone(), recording.end(status, early, ended));
        let was_removed = writer.is_removed(&path);
        self.tell(&match self.storage.finish(&path, writer) {
            Ok(digest) => {
                if was_removed {
                    let warning = format!("recording {id} was removed from its store while it was being made, and has been written again");
                    self.tell(&Notice::Warning(warning));
                }
                Notice::Ended { id, file, digest }
            }
            Err(error) if was_removed => Notice::Warning(format!(
                "recording {id} is lost: it was removed from its store, and cannot be written again ({error:#})"
            )),
            Err(error) => Notice::Warning(format!(
                "recording {id} ended early: cannot write its end ({error:#})"
            )),
        });
    }

    /// Removes a recording that never began.
    pub fn discard(&mut self, slot: Slot) {
        let Some(recording) = self.recordings.remove(&slot) else { return };
        let (file, writer) = (recording.file.clone(), recording.end(None, true, 0));
        let _ = self.storage.with_rights(|| Ok((writer.finish(), std::fs::remove_file(file))));
    }
}
