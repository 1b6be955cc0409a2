//! Stands between an editor and an agent that speaks the Agent Client Protocol. Every byte passes
//! unchanged, whatever becomes of reading it.

mod marker;
mod pump;

use std::io::IsTerminal;
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::fs::FileType;
use rustix::net::RecvFlags;
use rustix::pipe::SpliceFlags;

use super::child::Child;
use crate::agents::acp::{self, Reader, Side};
use marker::{Marker, unread};
use pump::{Line, pump};

/// How long an editor has to take the last output of an agent that was killed.
const GRACE: Duration = Duration::from_secs(2);

/// A person at a terminal is no editor.
pub fn is_possible() -> bool {
    !std::io::stdin().is_terminal()
}

/// Whether an editor's first message is waiting on our standard input. It takes nothing from there,
/// and does not wait.
pub fn is_editor_waiting() -> bool {
    let (input, mut start) = (std::io::stdin(), vec![0; 16 << 10]);
    let of_socket = |start: &mut [u8]| {
        Some(rustix::net::recv(&input, start, RecvFlags::PEEK | RecvFlags::DONTWAIT).ok()?.0)
    };
    let of_file = |start: &mut [u8]| {
        FileType::from_raw_mode(rustix::fs::fstat(&input).ok()?.st_mode).is_file().then_some(())?;
        rustix::io::pread(&input, start, rustix::fs::tell(&input).ok()?).ok()
    };
    let of_pipe = |start: &mut [u8]| {
        let (copy, into) = std::io::pipe().ok()?;
        rustix::pipe::tee(&input, into, start.len(), SpliceFlags::NONBLOCK).ok()?;
        rustix::io::read(copy, start).ok()
    };
    let length =
        of_socket(&mut start).or_else(|| of_file(&mut start)).or_else(|| of_pipe(&mut start));
    acp::is_opening(&start[..length.unwrap_or(0)])
}

struct Shared {
    reader: Mutex<Reader>,
    marker: Marker,
    /// The agent has ended, and whatever still holds its output is not waited for.
    is_over: AtomicBool,
}

pub struct Relay {
    shared: Arc<Shared>,
    output: JoinHandle<()>,
}

impl Relay {
    pub fn prepare(command: &mut Command) {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
    }

    pub fn start(child: &mut Child, socket: &str) -> Result<Relay> {
        let (input, output) = child.pipes.take().context("the agent has no pipes")?;
        let marker = Marker::start(socket.into(), child.pid, [input.as_fd(), output.as_fd()])?;
        let shared = Arc::new(Shared { reader: Mutex::default(), marker, is_over: false.into() });
        let (inward, outward) = (shared.clone(), shared.clone());
        // Where the agent closes its end, so do we, or the editor would not notice.
        let null = || std::fs::File::options().read(true).write(true).open("/dev/null");
        Builder::new().spawn(move || {
            inward.pass(Side::Editor, std::io::stdin(), input);
            let _ = null().map(rustix::stdio::dup2_stdin);
        })?;
        let output = Builder::new().spawn(move || {
            outward.pass(Side::Agent, output, std::io::stdout());
            let _ = null().map(rustix::stdio::dup2_stdout);
        })?;
        Ok(Relay { shared, output })
    }

    /// Hands on the last of the agent's output, and returns once all marks are stored.
    pub fn finish(self, child: &mut Child, was_killed: bool) {
        self.shared.is_over.store(true, Relaxed);
        let ended = Instant::now();
        while !(self.output.is_finished()
            || child.is_interrupted()
            || was_killed && ended.elapsed() > GRACE)
        {
            std::thread::sleep(Duration::from_millis(2));
        }
        let last = self.shared.reader.lock().unwrap_or_else(PoisonError::into_inner).finish();
        self.shared.marker.send(last, Some(ended));
        self.shared.marker.finish();
    }
}

impl Shared {
    fn pass(&self, side: Side, from: impl AsFd, to: impl AsFd) {
        pump(from.as_fd(), to.as_fd(), &self.is_over, |line, since| match line {
            Line::Whole(line) => {
                // The lock also keeps the marks of both sides in order.
                let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
                let told = reader.read(side, line);
                self.marker.send(told.statements, Some(since).filter(|_| !told.is_belated));
                drop(reader);
                if told.is_awaited {
                    self.marker.wait();
                }
            }
            Line::TooLong => {
                tracing::debug!("acp: a line from the {side:?} is not understood: it is too long");
                self.marker.send(Vec::from_iter((side == Side::Agent).then(unread)), Some(since));
            }
        });
    }
}
