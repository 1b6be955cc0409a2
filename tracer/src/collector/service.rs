//! The collector's probe and its open recordings.

use std::os::unix::net::UnixStream;
use std::sync::Arc;

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::HashMap;
use tokio::sync::mpsc;

use super::orders::{Command, Notice, Plan};
use super::recorder;
use super::recording::wall_clock;
use super::socket::client::SOCKET_PREFIX;
use super::socket::protocol::Request;
use super::socket::server::{self, Question};
use super::storage::Storage;
use super::view::View;
use crate::capture::decode::Decoder;
use crate::capture::{Probe, Slot, now};
use crate::facts::{ExitStatus, Header, MountEntry};
use crate::host::rights::User;

pub struct Service {
    plan: Plan,
    user: User,
    pub probe: Probe,
    pub recorder: recorder::Handle,
    questions: mpsc::Sender<Question>,
    /// The task that serves each open recording's socket.
    open: HashMap<Slot, tokio::task::AbortHandle>,
}

impl Service {
    /// Loads the probe. Connections to the recordings' sockets send their `questions`.
    pub fn start(
        plan: Plan,
        user: User,
        attaching: bool,
        front: Arc<UnixStream>,
        questions: mpsc::Sender<Question>,
    ) -> Result<Service> {
        let probe = Probe::load(&plan.options, false)?;
        user.shed_capabilities(attaching)?;
        let folder = plan.store.as_ref().map(|folder| folder.to_path_lossy().into_owned());
        let recorder =
            recorder::Handle::start(Storage { user: user.clone(), folder }, plan.max_size, front)?;
        Ok(Service { plan, user, probe, recorder, questions, open: HashMap::default() })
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
        let (epoch, header) = (now(), self.complete(header)?);
        let listener = server::listen(&header.socket)?;
        let decoder = Decoder::new(epoch, header.witness, own_view, Box::new(view.clone()), host);
        let slot = self.probe.open_slot()?;
        let opened =
            self.recorder.call(move |recorder| recorder.open(slot, header, decoder, view))?;
        if let Err(error) = opened.and_then(|()| adopt(self, slot)) {
            self.probe.close_slot(slot)?;
            self.recorder.call(move |recorder| recorder.discard(slot))?;
            return Err(error);
        }
        let server =
            tokio::spawn(server::serve(listener, slot, self.user.uid, self.questions.clone()));
        self.open.insert(slot, server.abort_handle());
        Ok(slot)
    }

    /// Ends one recording, and carries on with the others.
    pub fn close(&mut self, slot: Slot, early: bool) -> Result<()> {
        let ended = self.drain()?;
        self.probe.close_slot(slot)?;
        let server = self.open.remove(&slot);
        self.recorder.submit(move |recorder| {
            recorder.close(slot, None, early, ended);
            // Not before, or a reader would take it for a recording that was cut off.
            server.inspect(tokio::task::AbortHandle::abort);
        })
    }

    pub fn close_all(mut self, status: Option<ExitStatus>, early: bool) -> Result<()> {
        let ended = self.drain()?;
        for &slot in self.open.keys() {
            self.recorder.submit(move |recorder| recorder.close(slot, status, early, ended))?;
        }
        self.recorder.join();
        Ok(())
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
            conversation: self.plan.conversation.clone(),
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
            Question::Knock { slot, peer, reply } => self.recorder.submit(move |recorder| {
                let _ =
                    reply.send(recorder.recordings.get(&slot).is_some_and(|it| it.admits(peer)));
            }),
            Question::Request { slot, peer, request, reply } => {
                // After the drain, so that a write which is reported anew comes after the mark.
                if matches!(request, Request::Mark { .. }) {
                    self.probe.begin_epoch(slot)?;
                }
                self.recorder.submit(move |recorder| {
                    if let Some(recording) = recorder.recordings.get_mut(&slot) {
                        let _ = reply.send(recording.answer(peer, request, drained));
                    }
                })
            }
        }
    }

    /// Passes on every record and loss up to now, and gives that time.
    pub fn drain(&mut self) -> Result<u64> {
        self.recorder.drain(&mut self.probe)
    }
}
