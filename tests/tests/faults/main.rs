//! A receipt is whole, or says exactly where it is not.

mod bounds;
mod crashes;
mod integrity;
mod loss;
mod soak;

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use turntrace_tests::{Project, Running, until_exists, wait_until};

/// The collector that a `turntrace run` of root's has started.
#[derive(Clone, Copy)]
struct Collector(Pid);

impl Collector {
    fn of(front: Pid) -> Option<Collector> {
        let children =
            fs::read_to_string(format!("/proc/{0}/task/{0}/children", front.as_raw_pid())).ok()?;
        let is_it = |pid: &&str| {
            fs::read(format!("/proc/{pid}/cmdline"))
                .is_ok_and(|line| line.ends_with(b"\0collect\0"))
        };
        Pid::from_raw(children.split_whitespace().find(is_it)?.parse().ok()?).map(Collector)
    }

    /// A line of its status, without the name.
    fn status(self, field: &str) -> Option<String> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.as_raw_pid())).ok()?;
        status
            .lines()
            .find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().into()))
    }

    fn signal(self, signal: Signal) {
        kill_process(self.0, signal).unwrap();
        if signal == Signal::STOP {
            wait_until("the collector stops", || self.status("State").unwrap().starts_with('T'));
        }
    }

    /// With its descriptors go its programs, its maps and its socket.
    fn wait_until_gone(self) {
        wait_until("the collector has gone", || {
            self.status("State").is_none_or(|state| state.starts_with('Z'))
        });
    }
}

/// A recorded script that waits for the test between its steps.
struct Stepper<'a> {
    project: &'a Project,
    run: Running,
    collector: Collector,
    step: usize,
}

impl<'a> Stepper<'a> {
    /// Returns once the first step is done.
    fn start(project: &'a Project, flags: &str, steps: &[String]) -> Stepper<'a> {
        // The steps talk through a pipe, so that waiting starts no process and makes no event.
        project.sh("mkfifo ~/next");
        let script: String =
            steps.iter().map(|step| format!("{step}\necho done >&9; read _ <&8\n")).collect();
        let mut run = project.start(flags, &format!("exec 8<> ~/next 9>&1 > /dev/null\n{script}"));
        run.wait_until("the first step is done", |run| !run.stdout().is_empty());
        Stepper { project, collector: Collector::of(run.pid()).unwrap(), run, step: 1 }
    }

    fn release(&self) {
        fs::write(self.project.home.join("next"), "\n").unwrap();
    }

    /// Runs the next step to its end.
    fn step(&mut self) {
        self.release();
        self.step += 1;
        wait_until("the step is done", || self.run.stdout().lines().count() == self.step);
    }

    fn finish(self) -> turntrace_tests::Done {
        self.release();
        self.run.finish()
    }
}

/// Shell that deletes `name` once the test has made `~/go`, and then makes `~/gone`.
fn delete_when_told(name: &str) -> String {
    format!("{}; rm {name}; touch ~/gone", until_exists("~/go"))
}
