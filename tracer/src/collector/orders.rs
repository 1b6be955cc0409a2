//! What a front process and its collector say to each other: lines of JSON over the collector's
//! standard input. The collector believes none of it about who is asking.

use std::io::{BufRead, Read, Write};
use std::path::PathBuf;

use anyhow::Result;
use bstr::BString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::engine::Container;
use crate::capture::{Options, SelfTest};
use crate::facts::ExitStatus;
use crate::host::rights::User;

/// A command line can take 6 MB, and a byte takes up to four in JSON.
const LINE_LIMIT: u64 = 32 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Send the lines of the log that pass this filter. It comes first, or not at all.
    Log(String),
    /// Try the probe and every witness, report, and end.
    Examine,
    /// Record what the front process starts from now on.
    Run(Box<(Plan, Command)>),
    /// Record these, or fail if one of them cannot be.
    Attach(Box<(Plan, Vec<Target>)>),
    /// Record each container below these.
    Under(Box<(Plan, Folders)>),
    /// A container that is waited for has come, or come back.
    Arrived(Box<Target>),
    /// A followed container has run, or may have run, without being attached to.
    Missed { number: usize },
    /// The command has ended, or the user has had enough.
    Finish { status: Option<ExitStatus> },
}

/// How to record, and where to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub options: Options,
    /// Whom to record for. Only root may name another than itself.
    pub user: Option<User>,
    /// An absolute path, which is written with the user's rights. Without it, the system's store.
    pub store: Option<BString>,
    pub name: Option<String>,
    pub conversation: Option<String>,
    pub own_checks: Vec<String>,
    /// The size cap of each recording, in bytes.
    pub max_size: u64,
    pub compare: bool,
    /// How many bytes of copies each recording may keep, if any.
    pub contents: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub argv: Vec<BString>,
    pub agent: Option<String>,
    pub cwd: BString,
    pub project: BString,
    pub home: Option<BString>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    /// What orders and notices know it by.
    pub number: usize,
    pub selector: Selector,
    /// Its recording's name.
    pub name: Option<String>,
    /// Whether its recording stays open when it ends, for its return.
    pub follow: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Folders {
    /// Of the cgroup v2 hierarchy. Notices know each by its place here.
    pub folders: Vec<BString>,
    /// A container must have all of these.
    pub annotations: Vec<(String, String)>,
    /// From `--node`.
    pub node: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Selector {
    Pid(u32),
    /// `cwd` is the user's folder, which serves as the project of a cgroup that is still empty.
    Cgroup {
        folder: BString,
        cwd: BString,
    },
    Container(Box<Container>),
}

impl std::fmt::Display for Selector {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Selector::Pid(pid) => write!(out, "process {pid}"),
            Selector::Cgroup { folder, .. } => write!(out, "cgroup {folder}"),
            Selector::Container(container) => write!(out, "container {}", container.name),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Examined(SelfTest),
    /// Events are flowing.
    Recording {
        id: String,
        socket: String,
    },
    /// A target's events are flowing, or flowing again.
    Attached {
        number: usize,
        id: String,
    },
    /// From now on each container below this folder is recorded.
    Watching {
        number: usize,
    },
    /// One of those has its recording.
    Came {
        id: String,
        title: String,
    },
    /// One of those is not recorded, though it may be wanted.
    Passed(Failure),
    /// A followed target has ended, and its recording waits for it.
    Away {
        number: usize,
    },
    /// A target has ended, and so has its recording.
    Over {
        number: usize,
    },
    /// The collector gives up on a container that has arrived, and carries on with the others.
    Refused {
        number: usize,
        failure: Failure,
    },
    /// The baseline has copied this many files of about that many, and goes on.
    Copying {
        files: u64,
        of: u64,
    },
    Warning(String),
    Log(String),
    Ended {
        id: String,
        file: BString,
        digest: String,
    },
    /// The collector gives up.
    Failed(Failure),
}

/// An error on its way to the front process.
#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    message: String,
    hint: Option<String>,
}

impl From<&anyhow::Error> for Failure {
    fn from(error: &anyhow::Error) -> Failure {
        Failure { message: format!("{error:#}"), hint: crate::error::hint(error).map(String::from) }
    }
}

impl From<Failure> for anyhow::Error {
    fn from(Failure { message, hint }: Failure) -> anyhow::Error {
        match hint {
            Some(hint) => crate::error::hinted(message, hint),
            None => anyhow::anyhow!(message),
        }
    }
}

pub fn bytes_of(path: impl Into<PathBuf>) -> BString {
    use std::os::unix::ffi::OsStringExt;
    path.into().into_os_string().into_vec().into()
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> Result<()> {
    Ok(to.write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
}

/// `None` when the other side has gone.
pub fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> Result<Option<T>> {
    let mut line = String::new();
    match from.take(LINE_LIMIT).read_line(&mut line) {
        Err(error) if error.kind() == std::io::ErrorKind::ConnectionReset => Ok(None),
        Err(error) => Err(error.into()),
        Ok(0) => Ok(None),
        Ok(_) => Ok(Some(serde_json::from_str(&line)?)),
    }
}
