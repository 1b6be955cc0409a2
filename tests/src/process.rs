//! Running programs so that a hang is a failure.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

/// Long enough for a busy machine, and for an emulated one.
fn patience() -> Duration {
    Duration::from_mins(if std::env::var_os("TURNTRACE_TEST_GUEST").is_some() { 30 } else { 8 })
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < patience(), "gave up waiting until {what}");
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(100)),
        );
    }
}

/// Runs a command to its end, with empty input.
#[track_caller]
pub fn finish(command: &mut Command) -> Done {
    Running::start(command, "").finish()
}

/// A program in a process group of its own, which is killed if the test fails first.
pub struct Running {
    child: Child,
    name: String,
    // Files rather than pipes, which a background job would keep open.
    stdout: File,
    stderr: File,
}

impl Running {
    #[track_caller]
    pub fn start(command: &mut Command, input: &str) -> Self {
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input.as_bytes()).unwrap();
        stdin.rewind().unwrap();
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let name: String = words
            .flat_map(|word| format!("{} ", word.display()).chars().collect::<Vec<_>>())
            .take(400)
            .collect();
        command
            .stdin(stdin)
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap());
        match command.process_group(0).spawn() {
            Ok(child) => Self { child, name, stdout, stderr },
            Err(error) => panic!("cannot start {name}: {error}"),
        }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// What it has written to standard output so far.
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    /// Waits for something that the program brings about, and fails if the program ends without it.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        wait_until(what, || {
            let ended = self.child.try_wait().unwrap();
            let held = holds(self);
            assert!(
                held || ended.is_none(),
                "{}ended ({ended:?}) before {what}:\n{}",
                self.name,
                self.stderr()
            );
            held
        });
    }

    #[track_caller]
    pub fn finish(mut self) -> Done {
        wait_until(&format!("{}ends", self.name), || self.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        Done { name: self.name.clone(), status, stdout: self.stdout(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What a program left behind.
#[derive(Debug)]
pub struct Done {
    name: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{}\n{}{}", self.name, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => {
                panic!("{}printed no JSON ({error}):\n{}{}", self.name, self.stdout, self.stderr)
            }
        }
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}
