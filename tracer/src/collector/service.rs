//! The collector's own loop: it drains the ring, and puts requests in order with the records.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use foldhash::HashMap;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};

use super::attach::{Asker, Attached, Checked, Vetted};
use super::orders::{self, Command, Notice, Order, Plan};
use super::recorder;
use super::recording::{Peer, wall_clock};
use super::rights::User;
use super::socket;
use super::storage::Storage;
use super::view::View;
use crate::capture::decode::Decoder;
use crate::capture::{Options, Probe, Slot, now};
use crate::client::SOCKET_PREFIX;
use crate::client::protocol::{Reply, Request};
use crate::facts::{ExitStatus, Header, Witness};
use crate::stores::mountinfo;

/// The end of a cgroup, or of a tree whose first process has gone, rings no alarm.
const SWEEP_EVERY: Duration = Duration::from_millis(500);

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
    /// Look for targets that have ended.
    Sweep,
    Arrived(Box<Checked>),
    Missed {
        number: usize,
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
            let asker = Asker::of_peer(&peer, &plan)?;
            let launcher = asker.process.0;
            Service::work(plan, asker, false, front.clone(), orders, |service, _| {
                service.follow_launcher(launcher, command)
            })
        }
        Some(Order::Attach(order)) => {
            let (plan, targets) = *order;
            let asker = Asker::of_peer(&peer, &plan)?;
            allow_many_descriptors();
            let vetted = Vetted::new(targets, &asker)?;
            Service::work(plan, asker, true, front.clone(), orders, |service, attached| {
                attached.begin(service, vetted)
            })
        }
        Some(_) => bail!("nothing is being recorded"),
    };
    work().or_else(|error| {
        let notice = Notice::Failed((&error).into());
        orders::send(&*front, &notice).map(|()| Ending::Told).map_err(|_| error)
    })
}

/// Each target takes about eight, and the usual limit is 1024.
fn allow_many_descriptors() {
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
}

/// Passes on the orders that follow the first.
fn relay(mut orders: BufReader<UnixStream>, asker: &Asker, service: &mpsc::Sender<Message>) {
    let (status, early) = loop {
        let _ = service.blocking_send(match orders::receive(&mut orders) {
            Ok(Some(Order::Arrived(it))) => Message::Arrived(Box::new(Checked::new(*it, asker))),
            Ok(Some(Order::Missed { number })) => Message::Missed { number },
            Ok(Some(Order::Finish { status })) => break (status, false),
            _ => break (None, true),
        });
    };
    let _ = service.blocking_send(Message::Finish { status, early });
}

pub struct Service {
    plan: Plan,
    user: User,
    pub(super) probe: Probe,
    pub(super) recorder: recorder::Handle,
    messages: mpsc::Sender<Message>,
    /// The task that serves each open recording's socket.
    open: HashMap<Slot, tokio::task::AbortHandle>,
}

impl Service {
    /// Loads the probe, has `begin` open the first recordings, and records until told to finish.
    fn work(
        plan: Plan,
        asker: Asker,
        attaching: bool,
        front: Arc<UnixStream>,
        orders: BufReader<UnixStream>,
        begin: impl FnOnce(&mut Service, &mut Attached) -> Result<()>,
    ) -> Result<Ending> {
        let (probe, user) = (Probe::load(&plan.options, false)?, asker.user.clone());
        user.shed_capabilities(attaching)?;
        let folder = plan.store.as_ref().map(|folder| folder.to_path_lossy().into_owned());
        let recorder =
            recorder::Handle::start(Storage { user: user.clone(), folder }, plan.max_size, front)?;
        let (messages, inbox) = mpsc::channel(8);
        let sender = messages.clone();
        std::thread::Builder::new().spawn(move || relay(orders, &asker, &sender))?;
        let mut service =
            Service { plan, user, probe, recorder, messages, open: HashMap::default() };
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let mut attached = Attached::default();
            let outcome = match begin(&mut service, &mut attached) {
                Ok(()) => service.run(inbox, attached).await,
                Err(error) => Err(error),
            };
            // Even after a failure, what has been recorded gets its end.
            let (status, early) = outcome.as_ref().map_or((None, true), |it| (it.0, it.1));
            let closed = service.close_all(status, early);
            outcome.and_then(|(.., ending)| closed.map(|()| ending))
        })
    }

    /// Records the processes that `pid` starts.
    fn follow_launcher(&mut self, pid: u32, command: Command) -> Result<()> {
        let Command { argv, agent, cwd, project, home } = command;
        let header = Header {
            command: crate::redact::argv(&argv),
            name: self.plan.name.clone(),
            agent,
            cwd,
            project,
            home,
            ..Header::default()
        };
        let adopt = |service: &mut Service, slot| service.probe.adopt_launcher(slot, pid);
        let slot = self.open(header, View::of("self")?, None, &[], adopt)?;
        self.announce(slot, |header| Notice::Recording {
            id: header.id.clone(),
            socket: header.socket.clone(),
        })
    }

    /// Starts a recording of whatever `adopt` puts into its slot. The header's fields about the
    /// collector and the machine are filled in here.
    pub(super) fn open(
        &mut self,
        header: Header,
        view: View,
        own_view: Option<u64>,
        host: &[mountinfo::Entry],
        adopt: impl FnOnce(&mut Service, Slot) -> Result<()>,
    ) -> Result<Slot> {
        let (epoch, header) = (now(), self.complete(header)?);
        let listener = socket::listen(&header.socket)?;
        let decoder = Decoder::new(epoch, header.witness, own_view, Box::new(view), host);
        let slot = self.probe.open_slot()?;
        let opened = self.recorder.call(move |recorder| recorder.open(slot, header, decoder))?;
        if let Err(error) = opened.and_then(|()| adopt(self, slot)) {
            self.probe.close_slot(slot)?;
            self.recorder.call(move |recorder| recorder.discard(slot))?;
            return Err(error);
        }
        let server =
            tokio::spawn(socket::serve(listener, slot, self.user.uid, self.messages.clone()));
        self.open.insert(slot, server.abort_handle());
        Ok(slot)
    }

    /// Ends one recording, and carries on with the others.
    pub(super) fn close(&mut self, slot: Slot, early: bool) -> Result<()> {
        let ended = self.drain()?;
        self.probe.close_slot(slot)?;
        let server = self.open.remove(&slot);
        self.recorder.submit(move |recorder| {
            recorder.close(slot, None, early, ended);
            // Not before, or a reader would take it for a recording that was cut off.
            server.inspect(tokio::task::AbortHandle::abort);
        })
    }

    fn close_all(mut self, status: Option<ExitStatus>, early: bool) -> Result<()> {
        let ended = self.drain()?;
        for &slot in self.open.keys() {
            self.recorder.submit(move |recorder| recorder.close(slot, status, early, ended))?;
        }
        self.recorder.join();
        Ok(())
    }

    /// Tells the front process, once all that came before is done.
    pub(super) fn tell(&self, notice: Notice) -> Result<()> {
        self.recorder.submit(move |recorder| recorder.tell(&notice))
    }

    /// Likewise, about a recording.
    pub(super) fn announce(
        &self,
        slot: Slot,
        notice: impl FnOnce(&Header) -> Notice + Send + 'static,
    ) -> Result<()> {
        self.recorder.submit(move |recorder| {
            if let Some(recording) = recorder.recordings.get(&slot) {
                recorder.tell(&notice(&recording.header));
            }
        })
    }

    fn complete(&self, header: Header) -> Result<Header> {
        let started_at = wall_clock();
        let mut random = [0; 8];
        rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::INSECURE)?;
        let id = format!("{:012x}", u64::from_ne_bytes(random) >> 16);
        let system = rustix::system::uname();
        Ok(Header {
            // The time makes the names of sockets sort by age.
            socket: format!("{SOCKET_PREFIX}{:016x}-{id}", now()),
            id,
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

    /// Gives the command's status, whether the end is early, and who knows of it.
    async fn run(
        &mut self,
        mut inbox: mpsc::Receiver<Message>,
        mut attached: Attached,
    ) -> Result<(Option<ExitStatus>, bool, Ending)> {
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
        let mut sweeps = tokio::time::interval(SWEEP_EVERY);
        sweeps.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let alarm = attached.alarm.clone();
        Ok(loop {
            let message = tokio::select! {
                ready = ring.readable() => ready.map(|mut ready| ready.clear_ready()).map(|()| None)?,
                _ = timer.tick() => None,
                _ = sweeps.tick() => Some(Message::Sweep),
                () = alarm.notified() => Some(Message::Sweep),
                _ = terminated.recv() => break (None, true, Ending::Told),
                message = inbox.recv() => message,
            };
            let drained = self.drain()?;
            match message {
                None => {}
                Some(Message::Sweep) => attached.sweep(self)?,
                Some(Message::Arrived(checked)) => attached.arrive(self, *checked)?,
                Some(Message::Missed { number }) => attached.missed(self, number)?,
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
        })
    }

    /// Passes on every record and loss up to now, and gives that time.
    pub(super) fn drain(&mut self) -> Result<u64> {
        self.recorder.drain(&mut self.probe)
    }
}
