//! Starting `attach`, and cgroups for it to watch.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal};

use crate::project::split;
use crate::{Done, Project, Receipt, Running, binary, wait_until};

/// A running `attach`.
pub struct Attach(pub Running);

impl Attach {
    /// The IDs that it has announced, once there are `count` of them.
    #[track_caller]
    pub fn recordings(&mut self, count: usize) -> Vec<String> {
        let ids = |attach: &Running| -> Vec<String> {
            let id = |line: &str| Some(line.strip_prefix("recording ")?.split_once(' ')?.0.into());
            attach.stderr().lines().filter_map(id).collect()
        };
        self.0.wait_until("its events flow", |attach| ids(attach).len() >= count);
        ids(&self.0)
    }

    #[track_caller]
    pub fn says(&mut self, words: &str, times: usize) {
        self.0.wait_until(words, |attach| attach.stderr().matches(words).count() >= times);
    }

    /// Its collector, for root, who needs no sudo in between.
    pub fn collector(&self) -> Pid {
        let children = format!("/proc/{0}/task/{0}/children", self.0.pid().as_raw_pid());
        Pid::from_raw(fs::read_to_string(children).unwrap().trim().parse().unwrap()).unwrap()
    }

    #[track_caller]
    pub fn interrupt(self) -> Done {
        self.0.signal(Signal::INT);
        self.ends()
    }

    #[track_caller]
    pub fn ends(self) -> Done {
        self.0.finish().succeeds()
    }
}

impl Project {
    /// Starts `attach` with `flags`, and waits for that many `recordings`.
    #[track_caller]
    pub fn attach(&self, flags: &str, recordings: usize) -> Attach {
        let mut command = self.command(binary());
        let mut attach = Attach(Running::start(command.arg("attach").args(split(flags)), ""));
        attach.recordings(recordings);
        attach
    }

    /// Starts `attach --under`, and waits until it would notice a container.
    #[track_caller]
    pub fn attach_under(&self, flags: &str) -> Attach {
        let mut attach = self.attach(&format!("--under {flags}"), 0);
        attach.says("recording each container", 1);
        attach
    }

    /// Requires that `attach` fails, and says `why`.
    #[track_caller]
    pub fn refuses_to_attach(&self, flags: &str, why: &str) {
        let recordings = self.recordings().len();
        let done = self.turntrace(&format!("attach {flags}")).exits(2);
        assert!(done.stderr.contains(why), "attach {flags} did not say {why:?}:\n{}", done.stderr);
        assert_eq!(self.recordings().len(), recordings, "attach {flags} left a recording");
    }

    #[track_caller]
    pub fn receipt_of(&self, recording: &str) -> Receipt {
        Receipt(self.json(&format!("show --recording {recording}")))
    }
}

/// A new cgroup of the v2 hierarchy. Whatever is left in it is killed in the end.
pub struct Cgroup(PathBuf);

impl Cgroup {
    #[expect(clippy::new_without_default, reason = "it makes a folder, which a default should not")]
    pub fn new() -> Cgroup {
        let places = ["/sys/fs/cgroup", "/sys/fs/cgroup/unified"].map(Path::new);
        let top = places.into_iter().find(|place| place.join("cgroup.controllers").exists());
        let name = format!("turntrace-test-{:016x}", fastrand::u64(..));
        Cgroup::make(top.expect("no cgroup v2 hierarchy is mounted").join(name))
    }

    pub fn child(&self, name: &str) -> Cgroup {
        Cgroup::make(self.0.join(name))
    }

    fn make(path: PathBuf) -> Cgroup {
        fs::create_dir(&path).unwrap();
        Cgroup(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn name(&self) -> std::ffi::os_str::Display<'_> {
        self.0.file_name().unwrap().display()
    }

    /// The flag that names it.
    pub fn flag(&self) -> String {
        format!("--cgroup {}", self.0.display())
    }

    /// An engine makes the same folder in those of version 1, and others below each.
    pub fn remove_from_all_hierarchies(&self) {
        let _ = fs::write(self.0.join("cgroup.kill"), "1");
        let remove = r#"for top in /sys/fs/cgroup/$0 /sys/fs/cgroup/*/$0; do
            [ ! -d "$top" ] || find "$top" -depth -type d -exec rmdir {} +; done"#;
        let mut sh = Command::new("sh");
        sh.args(["-ec", remove, &self.name().to_string()]);
        wait_until("its processes have ended", || sh.output().unwrap().status.success());
    }

    /// A line of shell that moves its shell into it.
    pub fn enter(&self) -> String {
        format!("echo $$ > {}/cgroup.procs\n", self.0.display())
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let _ = fs::write(self.0.join("cgroup.kill"), "1");
        wait_until("a cgroup is removed", || fs::remove_dir(&self.0).is_ok() || !self.0.exists());
    }
}
