//! What is said over a collector's socket: one line of JSON each way.

use bstr::BString;

use serde::{Deserialize, Serialize};

use crate::facts::mark::Statement;

/// The longest request that a collector reads.
pub const REQUEST_LIMIT: usize = 4 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Store every event up to now.
    Flush,
    /// Store these after every event up to now, and before any that follows the reply.
    Mark { statements: Vec<Statement>, pid: Option<u32> },
    /// Say where the recording is, if the caller is one of its processes.
    Locate,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Inside { file: BString },
    Refused { reason: String },
}
