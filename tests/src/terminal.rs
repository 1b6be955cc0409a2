//! A program on a terminal of its own.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, ExitStatus};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::{Project, wait_until};

/// Dropping it hangs up on the program.
pub struct Terminal {
    master: File,
    child: Child,
    screen: Vec<u8>,
    /// How much of the screen `expect` has used up.
    seen: usize,
}

impl Terminal {
    /// Runs shell with a new terminal as its controlling one.
    pub fn start(project: &Project, script: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags).unwrap();
        unlockpt(&master).unwrap();
        let slave = ioctl_tiocgptpeer(&master, flags).unwrap();
        rustix::io::ioctl_fionbio(&master, true).unwrap();
        let mut command = project.command("setsid");
        // Under `nohup`, the tests would pass their deafness to a hang-up on.
        command
            .args(["--ctty", "env", "--default-signal=HUP", "sh", "-c", script])
            .env("TERM", "xterm");
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        Self { master: master.into(), child: command.spawn().unwrap(), screen: Vec::new(), seen: 0 }
    }

    /// Takes in what was printed, and gives the status if the program had ended by then.
    fn poll(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().unwrap();
        // This ends in an error either way: nothing more yet, or nobody left on the other side.
        let _ = self.master.read_to_end(&mut self.screen);
        status
    }

    /// Waits until `text` is printed, after whatever was last expected.
    #[track_caller]
    pub fn expect(&mut self, text: &str) {
        wait_until(&format!("the terminal shows {text:?}"), || {
            let ended = self.poll();
            let found = self.screen[self.seen..]
                .windows(text.len())
                .position(|window| window == text.as_bytes());
            assert!(
                found.is_some() || ended.is_none(),
                "no {text:?} in:\n{}",
                String::from_utf8_lossy(&self.screen)
            );
            found.inspect(|at| self.seen += at + text.len()).is_some()
        });
    }

    pub fn send(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for the program to exit with `code`, and returns all that it printed.
    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        wait_until("the program on the terminal ends", || self.poll().is_some());
        let screen = String::from_utf8_lossy(&self.screen).into_owned();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{screen}");
        screen
    }
}
