//! A scratch project with a store and a home of its own.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::mounts::Mounts;
use crate::process::{Done, Running, finish};
use crate::receipt::{self, Receipt, items};

/// Where build.rs puts the programs of tests/programs.
const PROGRAMS: &str = concat!(env!("OUT_DIR"), "/bin");
const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The binary under test: `$TURNTRACE`, else the one that cargo built beside this test.
pub fn binary() -> PathBuf {
    let beside = || env::current_exe().unwrap().ancestors().nth(2).unwrap().join("turntrace");
    let path = env::var_os("TURNTRACE").map_or_else(beside, PathBuf::from);
    path.canonicalize().unwrap_or_else(|_| {
        panic!("there is no binary at {}: run `cargo xtask test`, or set TURNTRACE", path.display())
    })
}

/// One word of shell.
pub fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap().into_owned()
}

/// A line of shell that runs `command` as a tool call of turn 1.
pub fn call(id: &str, command: &str) -> String {
    call_in("1", id, command)
}

pub fn call_in(turn: &str, id: &str, command: &str) -> String {
    format!(
        "TURNTRACE_TURN={} TURNTRACE_CALL={} sh -c {}\n",
        quote(turn),
        quote(id),
        quote(command)
    )
}

/// A line for a recorded shell, after which `$c` is the PID of its collector.
pub const FIND_COLLECTOR: &str = "for p in $(cat /proc/$PPID/task/$PPID/children); do
    grep -qzx collect /proc/$p/cmdline && c=$p; done";

/// Shell that waits for a file, and gives up when the project is removed.
pub fn until_exists(path: &str) -> String {
    format!("until [ -e {path} ]; do [ -d \"$HOME\" ] || exit 1; sleep 0.02; done")
}

pub struct Project {
    /// Where commands start.
    pub root: PathBuf,
    pub store: PathBuf,
    pub home: PathBuf,
    /// The whole environment of every command.
    pub env: BTreeMap<String, String>,
    // Declared before `top`, so that they are unmounted before it is removed.
    pub(crate) mounts: Mounts,
    top: TempDir,
}

impl Project {
    #[expect(clippy::new_without_default, reason = "it makes folders, which a default should not")]
    pub fn new() -> Self {
        assert!(
            rustix::process::geteuid().is_root(),
            "the black-box tests need root: run `cargo xtask test`"
        );
        let top = tempfile::Builder::new()
            .prefix("turntrace-")
            .tempdir_in(env::temp_dir().canonicalize().unwrap())
            .unwrap();
        fs::set_permissions(&top, fs::Permissions::from_mode(0o755)).unwrap();
        let [root, store, home] = ["project", "store", "home"].map(|name| top.path().join(name));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();

        let path = format!("{}:{PROGRAMS}:{SYSTEM_PATH}", binary().parent().unwrap().display());
        let env = [
            ("PATH", path.as_str()),
            ("HOME", home.to_str().unwrap()),
            ("TURNTRACE_STORE", store.to_str().unwrap()),
            ("LANG", "C.UTF-8"),
            ("GIT_AUTHOR_NAME", "dev"),
            ("GIT_AUTHOR_EMAIL", "dev@example.invalid"),
            ("GIT_COMMITTER_NAME", "dev"),
            ("GIT_COMMITTER_EMAIL", "dev@example.invalid"),
        ];
        let env = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { root, store, home, env, mounts: Mounts::default(), top }
    }

    /// The folder that holds the project, its store and its home.
    pub fn top(&self) -> &Path {
        self.top.path()
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// A command with the project's folder and environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.env);
        command
    }

    /// Runs shell that is not recorded and must succeed, and returns its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        finish(self.command("sh").args(["-ec", script])).succeeds().stdout
    }

    /// Runs the binary with `words`, split as a shell would.
    #[track_caller]
    pub fn turntrace(&self, words: &str) -> Done {
        finish(self.command(binary()).args(split(words)))
    }

    /// Runs the binary with `words` and `--json`.
    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        self.turntrace(&format!("{words} --json")).json()
    }

    /// Starts recording a shell script, with more `flags` for `run`.
    #[track_caller]
    pub fn start(&self, flags: &str, script: &str) -> Running {
        // From a file, since a script may be longer than an argument can be.
        let mut file = tempfile::Builder::new()
            .suffix(".sh")
            .disable_cleanup(true)
            .tempfile_in(self.top())
            .unwrap();
        std::io::Write::write_all(&mut file, script.as_bytes()).unwrap();
        Running::start(
            self.command(binary())
                .arg("run")
                .args(split(flags))
                .args(["--", "sh"])
                .arg(file.path()),
            "",
        )
    }

    /// Records a shell script, which must succeed.
    #[track_caller]
    pub fn record(&self, script: &str) -> Receipt {
        self.record_with("", script)
    }

    #[track_caller]
    pub fn record_with(&self, flags: &str, script: &str) -> Receipt {
        self.start(flags, script).finish().succeeds();
        self.receipt()
    }

    /// The receipt of the newest recording.
    #[track_caller]
    pub fn receipt(&self) -> Receipt {
        Receipt(self.turntrace("show --json").succeeds().json())
    }

    /// The events of the newest recording.
    #[track_caller]
    pub fn events(&self) -> Vec<Value> {
        self.turntrace("export --format jsonl --events").succeeds().json_lines()
    }

    /// The verdict on one claim and its reason, such as `confirmed done`.
    #[track_caller]
    pub fn verdict(&self, words: &str) -> String {
        let answer = self.json(&format!("check {words}"));
        let [verdict] = items(&answer["verdicts"]) else { panic!("not one verdict: {answer:#}") };
        receipt::describe_verdict(verdict)
    }

    /// The lasting changes that a receipt, turn or call made within the project, sorted:
    /// `created a`, `deleted b`, `renamed c -> d`.
    #[track_caller]
    pub fn changes(&self, scope: &Value) -> Vec<String> {
        receipt::describe_all(scope, &self.root)
    }

    /// The one change in a scope that has this path.
    #[track_caller]
    pub fn change<'a>(&self, scope: &'a Value, path: &str) -> &'a Value {
        receipt::change_at(scope, &self.path(path))
    }

    /// The files in the store that hold recordings.
    pub fn recordings(&self) -> Vec<PathBuf> {
        let files =
            fs::read_dir(&self.store).into_iter().flatten().map(|entry| entry.unwrap().path());
        files
            .filter(|path| path.extension().is_some_and(|extension| extension == "turntrace"))
            .collect()
    }
}

#[track_caller]
pub(crate) fn split(words: &str) -> Vec<String> {
    shlex::split(words).expect("the words have an open quote")
}
