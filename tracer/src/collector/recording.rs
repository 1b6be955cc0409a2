//! One recording while it is being made: its decoder, its journal, and what happens when that is full.

use std::path::PathBuf;

use anyhow::Result;
use tracing::debug;

use super::compare::{Comparing, Outcome};
use super::observers::Observers;
use super::orders::Notice;
use super::readers::Readers;
use super::socket::server::Peer;
use super::view::View;
use crate::capture::decode::Decoder;
use crate::capture::now;
use crate::collector::socket::protocol::{Reply, Request};
use crate::contents::compare::Pause;
use crate::facts::MountEntry;
use crate::facts::mark::Statement;
use crate::facts::{End, ExitStatus, Fact, Header, Loss, LossCause, Mark, Time};
use crate::journal::Writer;

/// The longest that a fact stays in memory only, once it is in order.
const FLUSH_EVERY: Time = 250_000_000;

/// How much is kept in memory while the journal cannot be written.
const UNWRITTEN_LIMIT: usize = 8 << 20;

/// A smaller change of the wall clock is drift, and not a step.
const CLOCK_STEP: i64 = 200_000_000;

pub struct Recording {
    pub header: Header,
    pub file: PathBuf,
    pub decoder: Decoder,
    output: Output,
    flushed: Time,
    /// The wall clock at time 0, as it now seems.
    wall: i64,
}

/// How much of what comes is still stored. It only ever becomes less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Intake {
    All,
    /// Turns and calls are still known, so that a question about one gets `not_recorded`.
    Outline,
    Nothing,
}

struct Output {
    writer: Writer,
    observers: Observers,
    comparing: Option<Comparing>,
    readers: Readers,
    max_size: u64,
    intake: Intake,
    /// Up to when everything has been taken.
    whole_until: Time,
    failing: bool,
    /// Whether a copy could not be written.
    has_dropped_copy: bool,
    notices: Vec<Notice>,
}

pub fn wall_clock() -> i64 {
    jiff::Timestamp::now().as_nanosecond() as i64
}

impl Recording {
    pub fn new(
        header: Header,
        file: PathBuf,
        writer: Writer,
        decoder: Decoder,
        mut observers: Observers,
        comparing: Option<Comparing>,
        max_size: u64,
    ) -> Recording {
        let conversation = header.conversation.as_ref().and_then(|id| observers.join(id));
        let mut output = Output {
            writer,
            observers,
            comparing,
            readers: Readers::default(),
            max_size,
            intake: Intake::All,
            whole_until: 0,
            failing: false,
            has_dropped_copy: false,
            notices: Vec::new(),
        };
        conversation.iter().for_each(|fact| output.take(fact));
        Recording { wall: header.started_at, header, file, decoder, output, flushed: 0 }
    }

    /// Goes on in a container that has come back. `host` has the host's mounts.
    pub fn move_to(&mut self, view: View, host: &[MountEntry], same_layer: bool) {
        self.decoder.move_to(Box::new(view.clone()), host, same_layer);
        self.output.comparing.iter_mut().for_each(|it| it.move_to(Some(&view), &self.header));
        self.output.observers.view = view;
    }

    /// Lets go of the files of a container that has ended.
    pub fn leave(&mut self) {
        self.output.take_outcomes();
        self.output.comparing.iter_mut().for_each(|it| it.move_to(None, &self.header));
    }

    /// Holds on to `busy` until the files that were written before `drained` have been read.
    pub fn pause(&mut self, pause: Pause, drained: u64, busy: Box<dyn Send>) {
        if self.output.comparing.is_some() {
            self.decoder.release_all(|fact| self.output.take(&fact));
        }
        if let Some(comparing) = &mut self.output.comparing {
            comparing.pause(pause, drained, busy);
        }
    }

    /// Whether it is no use to wait for that.
    pub fn is_stuck(&self) -> bool {
        self.output.comparing.as_ref().is_some_and(Comparing::is_stuck)
    }

    pub fn now(&self) -> Time {
        self.decoder.time(now())
    }

    /// Stores what is due. `drained` is the probe's clock at the latest look at the ring.
    pub fn advance(&mut self, drained: u64) {
        self.decoder.release(self.decoder.time(drained), |fact| self.output.take(&fact));
        let is_whole = drained > 0 && !self.decoder.is_holding_back();
        self.output.comparing.iter_mut().for_each(|it| it.pass(is_whole.then_some(drained)));
        let (time, wall) = (self.now(), wall_clock());
        // A pause between the two readings would look like a step.
        if (wall - time as i64 - self.wall).abs() > CLOCK_STEP && self.now() - time < 1_000_000 {
            self.wall = wall - time as i64;
            self.output.take(&Fact::Clock { time, wall });
        }
        if time - self.flushed >= FLUSH_EVERY {
            self.flushed = time;
            let _ = self.output.flush();
        }
    }

    /// Adds a fact that did not come from the ring, after all that did.
    pub fn append(&mut self, fact: &Fact) {
        self.decoder.release_all(|fact| self.output.take(&fact));
        self.output.take(fact);
    }

    /// What the user should be told.
    pub fn notices(&mut self) -> Vec<Notice> {
        self.output.take_outcomes();
        std::mem::take(&mut self.output.notices)
    }

    pub fn holds(&self, peer: Peer) -> bool {
        self.decoder.processes().by_pid(peer.pid).is_some()
    }

    /// `asked` is the probe's clock when the ring was drained for this request.
    pub fn answer(&mut self, peer: Peer, request: Request, asked: u64) -> Reply {
        let refused = |reason: String| Reply::Refused { reason };
        let processes = self.decoder.processes();
        let sender = processes.by_pid(peer.pid);
        match request {
            Request::Locate if sender.is_some() => {
                Reply::Inside { file: super::orders::bytes_of(&self.file) }
            }
            Request::Locate => refused("the caller is not a part of this recording".into()),
            Request::Log { lines } => super::hook::log(peer.pid, lines),
            Request::Flush => {
                self.decoder.release_all(|fact| self.output.take(&fact));
                self.output.take_outcomes();
                self.output.flush().map_or_else(
                    |error| refused(format!("it cannot write: {error:#}")),
                    |()| Reply::Done,
                )
            }
            Request::Mark { statements, pid } => {
                let process = match pid.map(|pid| (pid, processes.by_pid_for(sender, pid))) {
                    Some((pid, None)) => {
                        return refused(format!("process {pid} is not a part of this recording"));
                    }
                    named => named.and_then(|(_, process)| Some(process?.id)),
                };
                let (sender, time) = (sender.map(|process| process.id), self.decoder.time(asked));
                for mut statement in statements {
                    statement.clean();
                    debug!(peer.pid, recorded = sender.is_some(), "mark: {}", describe(&statement));
                    self.append(&Fact::Mark(Box::new(Mark { time, sender, process, statement })));
                }
                Reply::Done
            }
        }
    }

    /// Stores the end, and gives the writer for sealing.
    pub fn end(mut self, status: Option<ExitStatus>, early: bool, ended: u64) -> Writer {
        let time = self.decoder.time(ended);
        self.decoder.finish(time);
        self.decoder.release_all(|fact| self.output.take(&fact));
        let survivors = if self.output.intake == Intake::Nothing {
            Vec::new()
        } else {
            self.decoder.processes().survivors()
        };
        self.output.writer.append(&Fact::End(End { time, status, early, survivors }));
        self.output.writer
    }
}

/// A statement for the log, without its text.
fn describe(statement: &Statement) -> String {
    match statement {
        Statement::Hook { agent } => format!("a hook of {agent:?} arrived"),
        Statement::TurnBegan { turn, .. } => format!("turn {turn:?} began"),
        Statement::TurnEnded { turn } => format!("turn {turn:?} ended"),
        Statement::Said { turn, text } => format!("{} bytes of words in turn {turn:?}", text.len()),
        Statement::CallBegan(call) => format!("call {:?} of {:?} began", call.id, call.tool),
        Statement::CallEnded(call, _) => format!("call {:?} ended", call.id),
        Statement::Conversation { id, resumed } => {
            format!("conversation {id:?}, resumed: {resumed}")
        }
        Statement::SentBack { turn } => format!("the answer of turn {turn:?} was sent back"),
        Statement::Streamed { .. } => "a message of the agent's protocol was read".into(),
        Statement::Elsewhere { work, .. } => format!("the editor was asked for work: {work:?}"),
        Statement::SubagentEnded { subagent } => format!("subagent {subagent:?} ended"),
        Statement::Touches { call, paths, .. } => format!("call {call:?} touches {paths:?}"),
        Statement::Starts { call, .. } => format!("call {call:?} starts a program"),
    }
}

impl Output {
    fn take(&mut self, fact: &Fact) {
        match self.intake {
            _ if self.readers.is_routine(fact) => return,
            Intake::Nothing => return,
            Intake::Outline if fact.is_file_event() => return,
            _ => self.store(fact),
        }
        self.observers.see(fact).iter().for_each(|found| self.store(found));
        if let Fact::Event(event) = fact {
            self.whole_until = event.time;
        }
        if self.writer.is_due() && !self.failing {
            let _ = self.flush();
        }
        let size = self.writer.written();
        if self.writer.unwritten() > UNWRITTEN_LIMIT {
            self.restrict(Intake::Nothing, "cannot be written");
        } else if size > self.max_size - self.max_size / 8 {
            self.restrict(
                if size > self.max_size { Intake::Nothing } else { Intake::Outline },
                "has reached its size cap",
            );
        }
    }

    fn store(&mut self, fact: &Fact) {
        self.comparing.iter_mut().for_each(|it| it.see(self.writer.next_seq(), fact));
        self.writer.append(fact);
    }

    fn take_outcomes(&mut self) {
        for outcome in self.comparing.as_mut().map(Comparing::outcomes).unwrap_or_default() {
            match outcome {
                Outcome::Fact(fact) => self.take(&fact),
                Outcome::Notice(notice) => self.notices.push(notice),
                Outcome::Copy(copy) => {
                    if let Err(error) = self.writer.keep(copy)
                        && !std::mem::replace(&mut self.has_dropped_copy, true)
                    {
                        self.warn(format!("cannot write a copy ({error}); some files have none"));
                    }
                }
            }
        }
    }

    fn warn(&mut self, warning: String) {
        self.notices.push(Notice::Warning(warning));
    }

    fn restrict(&mut self, intake: Intake, why: &str) {
        self.comparing = None;
        if std::mem::replace(&mut self.intake, intake) == Intake::All {
            let (from, cause) = (self.whole_until, LossCause::JournalFull);
            self.writer.append(&Fact::Loss(Loss {
                from,
                to: Time::MAX,
                count: 0,
                process: None,
                cause,
            }));
            self.warn(format!("the recording {why}; changes from now on are not recorded"));
        }
    }

    fn flush(&mut self) -> Result<()> {
        let outcome = self.writer.flush();
        if let (Err(error), false) = (&outcome, self.failing) {
            self.warn(format!(
                "cannot write the recording ({error}); keeping events in memory for now"
            ));
        }
        self.failing = outcome.is_err();
        outcome
    }
}
