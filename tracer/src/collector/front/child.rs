//! Standing between a shell and its command, so that neither can tell.

use std::process::{ChildStdin, ChildStdout, Command, ExitCode};

use anyhow::{Context, Result};
use libc::{SIGCHLD, SIGCONT, SIGSTOP};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level;

use crate::facts::ExitStatus;
use crate::host::rights::status_field;

/// Those that are meant for the command when they are sent to us.
const PASSED_ON: [Signal; 10] = [
    Signal::HUP,
    Signal::INT,
    Signal::QUIT,
    Signal::TERM,
    Signal::USR1,
    Signal::USR2,
    Signal::ALARM,
    Signal::TSTP,
    Signal::CONT,
    Signal::WINCH,
];

pub struct Child {
    pub pid: Pid,
    /// Its standard input and output, if the command asked for pipes.
    pub pipes: Option<(ChildStdin, ChildStdout)>,
    signals: SignalsInfo<WithOrigin>,
}

impl Child {
    /// The inner error is the command's: it could not be run.
    pub fn start(command: &mut Command) -> Result<std::io::Result<Child>> {
        // A signal that we were told to ignore must reach the command as ignored, so it gets no handler.
        let status = std::fs::read("/proc/self/status").unwrap_or_default();
        let ignored = status_field(&status, "SigIgn")
            .and_then(|mask| u64::from_str_radix(mask, 16).ok())
            .unwrap_or(0);
        let handled = PASSED_ON
            .map(Signal::as_raw)
            .into_iter()
            .filter(|signal| ignored & 1 << (signal - 1) == 0);
        let signals =
            SignalsInfo::new(handled.chain([SIGCHLD])).context("cannot handle signals")?;
        inherited::pass_on(command);
        Ok(command.spawn().map(|child| Child {
            pid: Pid::from_child(&child),
            pipes: child.stdin.zip(child.stdout),
            signals,
        }))
    }

    /// Passes signals on until the command has ended.
    pub fn wait(&mut self) -> Result<ExitStatus> {
        loop {
            while let Some((_, status)) =
                process::waitpid(Some(self.pid), WaitOptions::NOHANG | WaitOptions::UNTRACED)?
            {
                match (status.exit_status(), status.terminating_signal(), status.stopping_signal())
                {
                    (Some(code), ..) => return Ok(ExitStatus::Code(code as u8)),
                    (_, Some(signal), _) => return Ok(ExitStatus::Signal(signal as u8)),
                    // The shell takes the terminal back when it sees us stop. One who stops only the
                    // command, away from a terminal, will also continue only the command.
                    (.., Some(signal)) if signal != SIGSTOP || has_terminal() => {
                        low_level::raise(SIGSTOP)?
                    }
                    _ => {}
                }
            }
            for origin in self.signals.wait() {
                // The terminal signals the whole job, but on a hang-up only the session's leader.
                let from_outside =
                    origin.process.is_some_and(|sender| sender.pid != self.pid.as_raw_pid());
                let hung_up =
                    origin.signal == libc::SIGHUP && process::getsid(None) == Ok(process::getpid());
                if let Some(signal) =
                    PASSED_ON.into_iter().find(|signal| signal.as_raw() == origin.signal)
                    && (from_outside || hung_up || origin.signal == SIGCONT)
                {
                    let _ = process::kill_process(self.pid, signal);
                }
            }
        }
    }

    /// Whether the user has asked us to stop since the command ended.
    pub fn is_interrupted(&mut self) -> bool {
        self.signals.pending().any(|origin| [libc::SIGINT, libc::SIGTERM].contains(&origin.signal))
    }
}

/// Two signals that we cannot leave as we got them: Rust's runtime ignores SIGPIPE before `main`, and
/// nobody can wait for a child while SIGCHLD is ignored.
#[expect(
    unsafe_code,
    reason = "this takes code that runs before `main`, and between fork and exec"
)]
mod inherited {
    use std::os::unix::process::CommandExt;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    static IGNORED: [(libc::c_int, AtomicBool); 2] =
        [(libc::SIGPIPE, AtomicBool::new(false)), (libc::SIGCHLD, AtomicBool::new(false))];

    #[used]
    #[unsafe(link_section = ".init_array")]
    static BEFORE_MAIN: extern "C" fn() = take_note;

    extern "C" fn take_note() {
        for (signal, ignored) in &IGNORED {
            // SAFETY: a program that has just been started has no handler that this could replace.
            ignored
                .store(unsafe { libc::signal(*signal, libc::SIG_DFL) } == libc::SIG_IGN, Relaxed);
        }
    }

    /// This also makes the standard library use execvp, which runs a script that has no `#!` line.
    pub fn pass_on(command: &mut std::process::Command) {
        let restore = || {
            for (signal, _) in IGNORED.iter().filter(|(_, ignored)| ignored.load(Relaxed)) {
                // SAFETY: it installs no handler.
                unsafe { libc::signal(*signal, libc::SIG_IGN) };
            }
            Ok(())
        };
        // SAFETY: `restore` neither allocates nor locks.
        unsafe { command.pre_exec(restore) };
    }
}

fn has_terminal() -> bool {
    std::fs::File::open("/dev/tty")
        .is_ok_and(|terminal| rustix::termios::tcgetpgrp(terminal) == Ok(process::getpgrp()))
}

/// Ends as the command did. A shell stops a script only if its command died of the interrupt.
pub fn mirror(status: ExitStatus) -> ExitCode {
    if let ExitStatus::Signal(signal) = status {
        // Only the command's core is of use.
        let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = low_level::emulate_default_handler(signal.into());
    }
    ExitCode::from(status.code())
}
