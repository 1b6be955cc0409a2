//! What a front process and its collector say to each other: lines of JSON over the collector's
//! standard input. The collector believes none of it about who is asking.

use std::io::{BufRead, Read, Write};
use std::path::PathBuf;

use anyhow::Result;
use bstr::BString;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::rights::User;
use crate::capture::{Options, Trial};
use crate::facts::ExitStatus;

/// A command line can take 6 MB, and a byte takes up to four in JSON.
const LINE_LIMIT: u64 = 32 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// Try the probe and every witness, report, and end.
    Examine,
    /// Record what the front process starts from now on.
    Run(Box<(Plan, Command)>),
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
    /// The size cap of each recording, in bytes.
    pub max_size: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Command {
    pub argv: Vec<BString>,
    pub agent: Option<String>,
    pub cwd: BString,
    pub project: BString,
    pub home: Option<BString>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    Examined(Trial),
    /// Events are flowing.
    Recording {
        id: String,
        socket: String,
    },
    Warning(String),
    Ended {
        id: String,
        file: BString,
        digest: String,
    },
    /// The collector gives up.
    Failed {
        message: String,
        hint: Option<String>,
    },
}

impl Notice {
    pub fn failure(error: &anyhow::Error) -> Notice {
        Notice::Failed {
            message: format!("{error:#}"),
            hint: crate::error::hint(error).map(String::from),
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
