//! How a recording began and ended.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::{ExitStatus, ProcessId, Time};

/// How every [`Header::socket`] begins.
pub const SOCKET_PREFIX: &str = "turntrace/";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub id: String,
    pub name: Option<String>,
    /// The wall clock at time 0, in nanoseconds since 1970.
    pub started_at: i64,
    pub subject: Subject,
    /// What `run` started, redacted. Empty for `attach`.
    pub command: Vec<BString>,
    /// The adapter that was switched on, by its name.
    pub agent: Option<String>,
    /// The starting folder, the project and the user's home, as the recorded command sees them.
    pub cwd: BString,
    pub project: BString,
    pub home: Option<BString>,
    /// Whether read-only opens were recorded.
    pub reads: bool,
    pub witness: Witness,
    /// The user that it was made for.
    pub uid: u32,
    /// Where it was made. The disk says nothing about a recording from another machine.
    pub host: String,
    pub boot_id: String,
    pub kernel: String,
    /// The release of turntrace that made it.
    pub version: String,
    /// The name of the abstract Unix socket at which the collector listens while it lives.
    pub socket: String,
    /// The conversation that the user named. Otherwise hooks tell it.
    pub conversation: Option<String>,
    /// Whether the project's files were compared, and whether copies of them were kept.
    pub compared: bool,
    pub contents: bool,
    /// The commands that the user said are checks, each as `KIND=COMMAND`.
    pub own_checks: Vec<String>,
    /// Whether connections, listeners and signals were recorded.
    pub network: bool,
    /// Its node and pod, under OpenTelemetry's names.
    pub attributes: Vec<(String, String)>,
}

/// What was recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Command,
    Pid(u32),
    Cgroup(BString),
    Container {
        engine: String,
        name: String,
        id: String,
    },
    /// No process was traced: `undo` stored what it did to the recording with this ID.
    Undo {
        of: String,
    },
}

impl Subject {
    /// What `attach` was given, such as `container box`.
    pub fn target(&self) -> Option<String> {
        match self {
            Subject::Command | Subject::Undo { .. } => None,
            Subject::Pid(pid) => Some(format!("pid {pid}")),
            Subject::Cgroup(folder) => Some(format!("cgroup {folder}")),
            Subject::Container { name, .. } => Some(format!("container {name}")),
        }
    }
}

/// What told the probe which files a syscall's strings led to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Witness {
    Fentry,
    Ctime,
    #[default]
    None,
}

impl Witness {
    pub fn name(self) -> &'static str {
        match self {
            Witness::Fentry => "fentry",
            Witness::Ctime => "ctime",
            Witness::None => "none",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct End {
    pub time: Time,
    /// How the command of `run` ended.
    pub status: Option<ExitStatus>,
    /// Recording stopped while its subject was still at work, because a part of turntrace was killed.
    pub early: bool,
    /// The processes that were still alive.
    pub survivors: Vec<ProcessId>,
}

/// How a recording stands when it is read. This is not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Its collector is at work.
    Live,
    /// Its collector stored an [`End`].
    Ended,
    /// Its collector is gone and did not end it: what followed its last fact was not recorded.
    Cut,
}
