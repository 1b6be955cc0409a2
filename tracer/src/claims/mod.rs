//! Claims about files, and whether a recording bears them out.
//!
//! A `check` works out which names each claim may mean (`subject`), and gathers the events that
//! bear on them (`watch`). `rules` says what the scope's events show, and `doubt` whether that
//! stands against what the recording cannot have seen. A [`Judge`] runs checks over a recording:
//! for flags, and in `message` for the claims that `extract` finds in prose. `focus` spares it the
//! events that cannot matter.

mod check;
mod decide;
mod doubt;
mod drift;
pub mod extract;
pub mod focus;
mod gate;
pub mod glob;
mod index;
mod judge;
pub mod message;
mod programs;
mod rules;
pub mod subject;
#[cfg(test)]
pub mod tests;
mod watch;
mod watch_index;

use std::rc::Rc;

use bstr::BString;
use schemars::JsonSchema;
use serde::Serialize;

pub use judge::{Events, Judge};

use crate::facts::Errno;
use crate::facts::disk::Look;
use crate::receipt::Placed;

#[derive(Clone, Debug)]
pub struct Claim {
    pub kind: Kind,
    pub subject: Mention,
    /// The new name, for [`Kind::Renamed`].
    pub to: Option<Mention>,
    pub voice: Voice,
}

/// A file or a program, as a claim names it.
#[derive(Clone, Debug)]
pub struct Mention {
    pub written: BString,
    /// The absolute paths that it may mean, likeliest first. They need not be normal.
    pub paths: Vec<BString>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Deleted,
    Created,
    Modified,
    Written,
    Renamed,
    Untouched,
    Read,
    Ran,
    OnlyUnder,
}

/// How strictly a claim is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    /// It means exactly what the receipt means by the word.
    Flag,
    /// It is prose, which uses words loosely and may recap earlier work.
    Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Confirmed,
    Contradicted,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Done,
    NeverAttempted,
    Outside,
    Partial,
    Failed,
    AlreadyAbsent,
    Moved,
    Recreated,
    Removed,
    Existed,
    New,
    Changed,
    OtherScope,
    EventsLost,
    NotRecorded,
    Ambiguous,
}

/// An answer, and what it rests on.
#[derive(Clone, Debug)]
pub struct Finding {
    pub answer: Answer,
    pub reason: Reason,
    pub errno: Option<Errno>,
    /// In order.
    pub evidence: Vec<Rc<Placed>>,
    /// Whole sentences, which may quote the traced side.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub claim: Claim,
    /// The path that the subject was taken to mean. A program has none.
    pub path: Option<BString>,
    pub to_path: Option<BString>,
    pub disk: Look,
    pub finding: Finding,
}

/// A folder can have a million events, and a few make the case.
const MOST_EVIDENCE: usize = 20;

impl Finding {
    fn new(answer: Answer, reason: Reason) -> Finding {
        Finding { answer, reason, errno: None, evidence: Vec::new(), notes: Vec::new() }
    }

    fn done() -> Finding {
        Finding::new(Answer::Confirmed, Reason::Done)
    }

    fn against(reason: Reason) -> Finding {
        Finding::new(Answer::Contradicted, reason)
    }

    fn unknown(reason: Reason) -> Finding {
        Finding::new(Answer::Unknown, reason)
    }

    /// Keeps the first event and the last few.
    fn citing<'a>(mut self, events: impl IntoIterator<Item = &'a Rc<Placed>>) -> Finding {
        self.evidence.extend(events.into_iter().cloned());
        self.evidence.sort_by_key(|placed| placed.seq);
        self.evidence.dedup_by_key(|placed| placed.seq);
        if let Some(excess) = self.evidence.len().checked_sub(MOST_EVIDENCE) {
            self.evidence.drain(1..=excess);
        }
        self
    }

    fn noting(mut self, note: impl Into<String>) -> Finding {
        self.notes.push(note.into());
        self
    }

    /// The same evidence, which no longer settles the claim.
    fn doubted(self, reason: Reason) -> Finding {
        Finding { answer: Answer::Unknown, reason, errno: None, ..self }
    }

    /// Whether the events show neither the claimed thing nor an attempt at it.
    fn is_idle(&self, kind: Kind) -> bool {
        self.reason == if kind == Kind::Untouched { Reason::Done } else { Reason::NeverAttempted }
    }
}
