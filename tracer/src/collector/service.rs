//! The collector's own loop: it drains the ring, and puts requests in order with the records.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use bytes::{BufMut, BytesMut};
use foldhash::HashMap;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};

use super::client::SOCKET_PREFIX;
use super::orders::{self, Command, Notice, Order, Plan};
use super::protocol::{Reply, Request};
use super::recorder::{self, PIECE};
use super::recording::{Peer, wall_clock};
use super::rights::User;
use super::socket;
use super::storage::Storage;
use super::view::View;
use crate::capture::decode::Decoder;
use crate::capture::{Options, Probe, Slot, now};
use crate::facts::{ExitStatus, Header, Witness};
use crate::stores::mountinfo;

pub enum Message {
    /// May this stranger ask anything?
    Knock {
        slot: Slot,
        peer: Peer,
        reply: oneshot::Sender<bool>,
    },
    Request {
        slot: Slot,
        peer: Peer,
        request: Request,
        reply: oneshot::Sender<Reply>,
    },
    /// End every recording. It is `early` unless the front process said so.
    Finish {
        status: Option<ExitStatus>,
        early: bool,
    },
}

/// How a collector's work ended.
#[derive(PartialEq, Eq)]
pub enum Ending {
    /// The front process knows.
    Told,
    /// The front process was killed, and nobody has told the user.
    Orphaned,
}

/// Serves the front process at the other end of `front`, and tells it of any failure.
pub fn serve(front: UnixStream) -> Result<Ending> {
    let peer =
        rustix::net::sockopt::socket_peercred(&front).context("standard input is not a socket")?;
    let front = Arc::new(front);
    let mut orders = BufReader::new(front.try_clone()?);
    let work = || match orders::receive(&mut orders)? {
        None => Ok(Ending::Told),
        Some(Order::Examine) => {
            let probe = Probe::load(&Options::default(), true)?;
            orders::send(&*front, &Notice::Examined(probe.trial().clone())).map(|()| Ending::Told)
        }
        Some(Order::Run(order)) => {
            let (plan, command) = *order;
            let user = User::of_peer(&peer, plan.user.clone())?;
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                let (mut service, inbox) = Service::start(plan, user, front.clone(), orders)?;
                service.follow_launcher(peer.pid.as_raw_pid() as u32, command)?;
                service.run(inbox).await
            })
        }
        Some(Order::Finish { .. }) => bail!("there is nothing to finish"),
    };
    work().or_else(|error| {
        orders::send(&*front, &Notice::failure(&error)).map(|()| Ending::Told).map_err(|_| error)
    })
}

pub struct Service {
    plan: Plan,
    user: User,
    probe: Probe,
    recorder: recorder::Handle,
    messages: mpsc::Sender<Message>,
    /// The task that serves each open recording's socket.
    open: HashMap<Slot, tokio::task::AbortHandle>,
}

impl Service {
    fn start(
        plan: Plan,
        user: User,
        front: Arc<UnixStream>,
        mut orders: BufReader<UnixStream>,
    ) -> Result<(Service, mpsc::Receiver<Message>)> {
        let probe = Probe::load(&plan.options, false)?;
        let folder = plan.store.as_ref().map(|folder| folder.to_path_lossy().into_owned());
        let recorder =
            recorder::Handle::start(Storage { user: user.clone(), folder }, plan.max_size, front)?;
        let (messages, inbox) = mpsc::channel(8);
        let sender = messages.clone();
        std::thread::Builder::new().spawn(move || {
            let _ = sender.blocking_send(match orders::receive(&mut orders) {
                Ok(Some(Order::Finish { status })) => Message::Finish { status, early: false },
                _ => Message::Finish { status: None, early: true },
            });
        })?;
        Ok((Service { plan, user, probe, recorder, messages, open: HashMap::default() }, inbox))
    }

    /// Records the processes that `pid` starts.
    fn follow_launcher(&mut self, pid: u32, command: Command) -> Result<()> {
        let Command { argv, agent, cwd, project, home } = command;
        let header = Header {
            command: crate::redact::argv(&argv),
            agent,
            cwd,
            project,
            home,
            ..Header::default()
        };
        self.open(header, View::of("self")?, None, &[], |probe, slot| {
            probe.adopt_launcher(slot, pid)
        })
        .map(drop)
    }

    /// Starts a recording of whatever `adopt` puts into its slot, and tells the front process.
    /// The header's fields about the collector and the machine are filled in here.
    fn open(
        &mut self,
        header: Header,
        view: View,
        own_view: Option<u64>,
        host: &[mountinfo::Entry],
        adopt: impl FnOnce(&mut Probe, Slot) -> Result<()>,
    ) -> Result<Slot> {
        let (epoch, header) = (now(), self.complete(header)?);
        let notice = Notice::Recording { id: header.id.clone(), socket: header.socket.clone() };
        let listener = socket::listen(&header.socket)?;
        let decoder = Decoder::new(epoch, header.witness, own_view, Box::new(view), host);
        let slot = self.probe.open_slot()?;
        let opened = self.recorder.call(move |recorder| recorder.open(slot, header, decoder))?;
        if let Err(error) = opened.and_then(|()| adopt(&mut self.probe, slot)) {
            self.probe.close_slot(slot)?;
            self.recorder.call(move |recorder| recorder.discard(slot))?;
            return Err(error);
        }
        let server =
            tokio::spawn(socket::serve(listener, slot, self.user.uid, self.messages.clone()));
        self.open.insert(slot, server.abort_handle());
        self.recorder.submit(move |recorder| recorder.tell(&notice))?;
        Ok(slot)
    }

    fn complete(&self, header: Header) -> Result<Header> {
        let started_at = wall_clock();
        let mut random = [0; 8];
        rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::empty())?;
        let id = format!("{:012x}", u64::from_ne_bytes(random) >> 16);
        let system = rustix::system::uname();
        Ok(Header {
            // The time makes the names of sockets sort by age.
            socket: format!("{SOCKET_PREFIX}{:016x}-{id}", now()),
            id,
            name: self.plan.name.clone(),
            started_at,
            reads: self.plan.options.reads,
            witness: self.probe.trial().witness,
            uid: self.user.uid,
            host: system.nodename().to_string_lossy().into(),
            boot_id: std::fs::read_to_string("/proc/sys/kernel/random/boot_id")
                .unwrap_or_default()
                .trim()
                .into(),
            kernel: system.release().to_string_lossy().into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..header
        })
    }

    async fn run(mut self, mut inbox: mpsc::Receiver<Message>) -> Result<Ending> {
        let ring = self.probe.watch()?;
        // With no witness, the sooner that a string is followed, the likelier the disk is unchanged.
        let period = Duration::from_millis(if self.probe.trial().witness == Witness::None {
            5
        } else {
            100
        });
        let mut timer = tokio::time::interval(period);
        timer.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut terminated = signal(SignalKind::terminate())?;
        let (status, early, ending) = loop {
            let message = tokio::select! {
                ready = ring.readable() => ready.map(|mut ready| ready.clear_ready()).map(|()| None)?,
                _ = timer.tick() => None,
                _ = terminated.recv() => break (None, true, Ending::Told),
                message = inbox.recv() => message,
            };
            let drained = self.drain()?;
            match message {
                None => {}
                Some(Message::Finish { status, early }) => {
                    break (status, early, if early { Ending::Orphaned } else { Ending::Told });
                }
                Some(Message::Knock { slot, peer, reply }) => {
                    self.recorder.submit(move |recorder| {
                        let _ = reply.send(
                            recorder
                                .recordings
                                .get(&slot)
                                .is_some_and(|recording| recording.admits(peer)),
                        );
                    })?
                }
                Some(Message::Request { slot, peer, request, reply }) => {
                    // After the drain, so that a write which is reported anew comes after the mark.
                    if matches!(request, Request::Mark { .. }) {
                        self.probe.begin_epoch(slot)?;
                    }
                    self.recorder.submit(move |recorder| {
                        if let Some(recording) = recorder.recordings.get_mut(&slot) {
                            let _ = reply.send(recording.answer(peer, request, drained));
                        }
                    })?;
                }
            }
        };
        let ended = self.drain()?;
        for &slot in self.open.keys() {
            self.recorder.submit(move |recorder| recorder.close(slot, status, early, ended))?;
        }
        self.recorder.join();
        Ok(ending)
    }

    /// Passes on every record and loss up to now, and gives that time.
    fn drain(&mut self) -> Result<u64> {
        let (recorder, drained) = (&self.recorder, now());
        let mut piece = BytesMut::new();
        let losses = self.probe.drain(|record| {
            piece.put_u32_ne(record.len() as u32);
            piece.put_slice(record);
            if piece.len() >= PIECE {
                let full =
                    std::mem::replace(&mut piece, BytesMut::with_capacity(PIECE + (32 << 10)))
                        .freeze();
                // A recorder that has stopped is noticed below.
                let _ = recorder.submit(move |recorder| {
                    recorder.decode(full);
                    recorder.advance(Vec::new(), 0);
                });
            }
        })?;
        recorder.submit(move |recorder| {
            recorder.decode(piece.freeze());
            recorder.advance(losses, drained);
        })?;
        Ok(drained)
    }
}
