//! The collector's probe and its open recordings.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::HashMap;
use tokio::net::UnixListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

use super::compare::{Begun, Comparing, Starter};
use super::orders::{Command, Notice, Plan};
use super::recorder::{self, Recorder};
use super::recording::{Recording, wall_clock};
use super::socket::inside::Inside;
use super::socket::protocol::Request;
use super::socket::server::{self, Question};
use super::storage::Storage;
use super::view::View;
use crate::capture::decode::Decoder;
use crate::capture::{Probe, RawLoss, Slot, now};
use crate::contents::compare::Pause;
use crate::facts::{ExitStatus, Header, LossCause, MountEntry, SOCKET_PREFIX};
use crate::host::rights::User;

/// How long each waits for the project's files to be read: the start without copies, a mark (a hook
/// has 2.5 seconds in all), a reader, and the end (the front process waits a minute).
const BASELINE_PATIENCE: Duration = Duration::from_secs(1);
const MARK_PATIENCE: Duration = Duration::from_millis(1500);
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);
const END_PATIENCE: Duration = Duration::from_secs(45);
/// How long the processes that a command leaves behind may take to end.
const STRAGGLER_PATIENCE: Duration = Duration::from_millis(100);

pub struct Service {
    plan: Plan,
    user: User,
    pub probe: Probe,
    pub recorder: recorder::Handle,
    questions: mpsc::Sender<Question>,
    open: HashMap<Slot, Sockets>,
    inside: Option<Inside>,
    pub starter: Starter,
    /// The comparing of a command's project, and when it began.
    begun: Option<(Instant, Option<Result<Begun>>)>,
    /// Whether anything is being recorded yet, whose hooks a long wait would hold up.
    pub is_serving: bool,
}

/// The name at which an open recording is reached, and the tasks that serve it.
struct Sockets {
    name: String,
    /// In our own network namespace.
    outer: AbortHandle,
    /// In its target's, if that has another.
    inner: Option<AbortHandle>,
}

impl Service {
    /// Loads the probe, and meanwhile takes the baseline for the `command`, if there is one.
    /// Connections to the recordings' sockets send their `questions`.
    pub fn start(
        plan: Plan,
        user: User,
        command: Option<&Command>,
        front: Arc<UnixStream>,
        questions: mpsc::Sender<Question>,
    ) -> Result<Service> {
        let folder = plan.store.as_ref().map(|folder| folder.to_path_lossy().into_owned());
        let storage = Storage { user: user.clone(), folder };
        let (starter, view) = (Starter::new(&plan, storage.clone()), View::of("self")?);
        let begun =
            command.map(|it| (Instant::now(), starter.begin(&view, &it.project, it.home.as_ref())));
        let probe = Probe::load(&plan.options, false)?;
        let inside = if command.is_none() { Inside::start()? } else { None };
        user.shed_capabilities(command.is_none())?;
        let (recorder, open) =
            (recorder::Handle::start(storage, plan.max_size, front)?, HashMap::default());
        Ok(Service {
            plan,
            user,
            probe,
            recorder,
            questions,
            open,
            inside,
            starter,
            begun,
            is_serving: false,
        })
    }

    /// Records the processes that `pid` starts.
    pub fn follow_launcher(&mut self, pid: u32, command: Command) -> Result<()> {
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
    pub fn open(
        &mut self,
        header: Header,
        view: View,
        own_view: Option<u64>,
        host: &[MountEntry],
        adopt: impl FnOnce(&mut Service, Slot) -> Result<()>,
    ) -> Result<Slot> {
        let slot = self.probe.open_slot()?;
        match self.open_at((slot, now()), header, view, own_view, host, adopt) {
            Ok(began) => self.await_baseline(slot, began).map(|()| slot),
            Err(error) => self.probe.close_slot(slot).and(Err(error)),
        }
    }

    /// Likewise for a slot that may have had records since `epoch`. Gives when the baseline began.
    pub fn open_at(
        &mut self,
        (slot, epoch): (Slot, u64),
        header: Header,
        view: View,
        own_view: Option<u64>,
        host: &[MountEntry],
        adopt: impl FnOnce(&mut Service, Slot) -> Result<()>,
    ) -> Result<Instant> {
        let header = self.complete(header, epoch)?;
        let name = header.socket.clone();
        let listener = UnixListener::from_std(server::bind(&name)?)?;
        let decoder = Decoder::new(epoch, header.witness, own_view, Box::new(view.clone()), host);
        let begin = || self.starter.begin(&view, &header.project, header.home.as_ref());
        let (began, begun) = self.begun.take().unwrap_or_else(|| (Instant::now(), begin()));
        let comparing = match begun.transpose() {
            Ok(begun) => begun.map(|begun| Comparing::new(begun, &header, epoch)),
            Err(error) => {
                self.tell(Notice::Warning(format!("files are not compared: {error:#}")))?;
                None
            }
        };
        let opened =
            self.recorder.call(move |it| it.open(slot, header, decoder, view, comparing))?;
        if let Err(error) = opened.and_then(|()| adopt(self, slot)) {
            self.recorder.call(move |recorder| recorder.discard(slot))?;
            return Err(error);
        }
        let owner = Some(self.user.uid).filter(|_| !self.plan.options.under);
        let server = tokio::spawn(server::serve(listener, slot, owner, self.questions.clone()));
        self.open.insert(slot, Sockets { name, outer: server.abort_handle(), inner: None });
        Ok(began)
    }

    /// Lets the hooks and marks of a target that has a network namespace of its own reach its recording.
    pub fn listen_inside(&mut self, slot: Slot, namespace: Option<OwnedFd>) -> Result<()> {
        let (Some(namespace), Some(sockets)) = (namespace, self.open.get_mut(&slot)) else {
            return Ok(());
        };
        let Some(inside) = &self.inside else {
            tracing::debug!("without CAP_SYS_ADMIN, no mark can come from inside the container");
            return Ok(());
        };
        match inside.listen(namespace, &sockets.name).and_then(|it| Ok(UnixListener::from_std(it)?))
        {
            Ok(listener) => {
                let server =
                    tokio::spawn(server::serve(listener, slot, None, self.questions.clone()));
                sockets.inner.replace(server.abort_handle()).inspect(AbortHandle::abort);
                Ok(())
            }
            Err(error) => self.tell(Notice::Warning(format!(
                "no hook or mark can come from inside the container: {error:#}"
            ))),
        }
    }

    pub fn await_baseline(&mut self, slot: Slot, began: Instant) -> Result<()> {
        let is_patient = self.plan.contents.is_some() && !self.is_serving;
        self.wait(vec![slot], Pause::Baseline, (!is_patient).then(|| began + BASELINE_PATIENCE))
    }

    /// Has the files of a target that has ended read for the last time, and lets go of them.
    pub fn leave(&mut self, slot: Slot, view: View) -> Result<()> {
        // A listener would keep the target's network namespace.
        self.open.get_mut(&slot).and_then(|it| it.inner.take()).inspect(AbortHandle::abort);
        self.drain()?;
        self.wait(vec![slot], Pause::End, Some(Instant::now() + END_PATIENCE))?;
        self.recorder.submit(move |it| {
            it.recordings.get_mut(&slot).map(Recording::leave);
            // Behind the records, which may still need it.
            view.close();
        })
    }

    /// Goes on draining the ring while the files of these recordings are read.
    fn wait(&mut self, slots: Vec<Slot>, pause: Pause, deadline: Option<Instant>) -> Result<()> {
        if !self.plan.compare {
            return Ok(());
        }
        let (drained, (busy, all_done)) = (self.drain()?, std::sync::mpsc::channel::<()>());
        for (slot, busy) in slots.iter().copied().zip(std::iter::repeat(busy)) {
            self.recorder.submit(move |it| it.pause(slot, pause, drained, busy))?;
        }
        for round in 1.. {
            let waited =
                all_done.recv_timeout(Duration::from_millis(if round < 10 { 1 } else { 5 }));
            if waited != Err(RecvTimeoutError::Timeout)
                || deadline.is_some_and(|it| Instant::now() > it)
            {
                break;
            }
            self.drain()?;
            let slots = slots.clone();
            let is_stuck = move |it: &mut Recorder| {
                slots.iter().filter_map(|slot| it.recordings.get(slot)).any(Recording::is_stuck)
            };
            if round % 100 == 0 && self.recorder.call(is_stuck)? {
                break;
            }
        }
        Ok(())
    }

    /// Ends one recording, and carries on with the others.
    pub fn close(&mut self, slot: Slot, early: bool) -> Result<()> {
        let ended = self.drain()?;
        self.probe.close_slot(slot)?;
        let sockets = self.open.remove(&slot);
        self.recorder.submit(move |recorder| {
            recorder.close(slot, None, early, ended);
            // Not before, or a reader would take it for a recording that was cut off.
            let servers = sockets.iter().flat_map(|it| it.inner.iter().chain([&it.outer]));
            servers.for_each(AbortHandle::abort);
        })
    }

    pub fn close_all(mut self, status: Option<ExitStatus>, early: bool) -> Result<()> {
        if status.is_some() {
            self.await_stragglers()?;
        }
        let slots = self.open.keys().copied().collect();
        self.wait(slots, Pause::End, Some(Instant::now() + END_PATIENCE))?;
        let ended = self.drain()?;
        for &slot in self.open.keys() {
            self.recorder.submit(move |recorder| recorder.close(slot, status, early, ended))?;
        }
        self.recorder.join();
        Ok(())
    }

    /// Git leaves a process behind for a moment after each commit, and a survivor makes a gate `unknown`.
    fn await_stragglers(&mut self) -> Result<()> {
        let deadline = Instant::now() + STRAGGLER_PATIENCE;
        let has_any = |it: &mut Recorder| {
            it.recordings.values().any(|it| it.decoder.processes().pids().next().is_some())
        };
        self.drain()?;
        while self.recorder.call(has_any)? && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
            self.drain()?;
        }
        Ok(())
    }

    /// Notes that nothing was recorded from then until now.
    pub fn lose(&self, slot: Slot, from: u64) -> Result<()> {
        let loss =
            RawLoss { slot, process: None, from, to: now(), count: 0, cause: LossCause::Detached };
        self.recorder.submit(move |recorder| recorder.advance(vec![loss], 0))
    }

    /// Tells the front process, once all that came before is done.
    pub fn tell(&self, notice: Notice) -> Result<()> {
        self.recorder.submit(move |recorder| recorder.tell(&notice))
    }

    /// Likewise, about a recording.
    pub fn announce(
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

    pub fn complete(&self, header: Header, epoch: u64) -> Result<Header> {
        let started_at = wall_clock() - now().saturating_sub(epoch) as i64;
        let mut random = [0; 8];
        rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::INSECURE)?;
        let id = format!("{:012x}", u64::from_ne_bytes(random) >> 16);
        let system = rustix::system::uname();
        Ok(Header {
            // The time makes the names of sockets sort by age.
            socket: format!("{SOCKET_PREFIX}{:016x}-{id}", now()),
            id,
            started_at,
            conversation: self.plan.conversation.clone(),
            own_checks: self.plan.own_checks.clone(),
            compared: self.plan.compare,
            contents: self.plan.contents.is_some(),
            network: true,
            reads: self.plan.options.reads,
            witness: self.probe.self_test().witness,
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

    /// `drained` is the probe's clock at the drain that came after the question.
    pub fn answer(&mut self, question: Question, drained: u64) -> Result<()> {
        match question {
            Question::Knock { slot, peer, reply } => {
                self.recorder.submit(move |recorder| _ = reply.send(recorder.admits(slot, peer)))
            }
            Question::Request { slot, peer, request: request @ Request::Mark { .. }, reply } => {
                // After the drain, so that a write which is reported anew comes after the mark.
                self.probe.begin_epoch(slot)?;
                let ((answered, answer), (busy, read)) =
                    (oneshot::channel(), oneshot::channel::<()>());
                // The caller goes on once its files are read, so that its next call cannot overtake that.
                tokio::spawn(async move {
                    let _ = tokio::time::timeout(MARK_PATIENCE, read).await;
                    answer.await.map(|answer| reply.send(answer))
                });
                self.recorder.submit(move |recorder| {
                    recorder.answer(slot, peer, request, drained, answered);
                    recorder.pause(slot, Pause::Mark(drained), drained, busy);
                })
            }
            Question::Request { slot, peer, request: Request::Flush, reply } => {
                let ((busy, read), recorder) = (oneshot::channel::<()>(), self.recorder.sender());
                tokio::spawn(async move {
                    let _ = tokio::time::timeout(FLUSH_PATIENCE, read).await;
                    recorder.submit(move |it| it.answer(slot, peer, Request::Flush, drained, reply))
                });
                self.recorder.submit(move |it| it.pause(slot, Pause::Flush, drained, busy))
            }
            Question::Request { slot, peer, request, reply } => {
                self.recorder.submit(move |it| it.answer(slot, peer, request, drained, reply))
            }
        }
    }

    /// Passes on every record and loss up to now, and gives that time.
    pub fn drain(&mut self) -> Result<u64> {
        self.recorder.drain(&mut self.probe)
    }
}
