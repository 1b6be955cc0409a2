//! Claims about files, and whether a recording bears them out.
//!
//! A `check` works out which names each claim may mean (`subject`), and gathers the events that
//! bear on them (`watch`). `rules` says what the scope's events show, `recap` what earlier turns
//! did, and `doubt` whether that stands against what the recording cannot have seen. A [`Judge`]
//! runs checks over a recording: for `flags`, and in `message` for the claims that `extract` finds in prose. `focus` spares it the
//! events that cannot matter.

mod check;
mod decide;
mod doubt;
mod drift;
mod elsewhere;
pub mod extract;
pub mod flags;
pub mod focus;
mod gate;
pub mod glob;
pub mod ignore;
mod index;
mod judge;
mod links;
mod lost_link;
mod mentions;
pub mod message;
pub mod network;
pub mod outcomes;
mod outside;
mod programs;
mod recap;
mod rules;
mod sighting;
pub mod subject;
#[cfg(test)]
pub mod tests;
mod trail;
mod watch;
mod watch_index;

use std::rc::Rc;

use bstr::BString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// It is about what the file holds, and a write that leaves that as it was counts for nothing.
    pub compares: bool,
}

impl Claim {
    /// The kind that it was asked as. [`Claim::kind`] is never one of the two that only add a comparison.
    pub fn asked(&self) -> Kind {
        match (self.kind, self.voice, self.compares) {
            (Kind::Written, Voice::Flag, true) => Kind::Changed,
            (Kind::Untouched, Voice::Flag, true) => Kind::Unchanged,
            (kind, ..) => kind,
        }
    }
}

/// A file or a program, as a claim names it.
#[derive(Clone, Debug)]
pub struct Mention {
    pub written: BString,
    /// The absolute paths that it may mean, likeliest first. They need not be normal.
    pub paths: Vec<BString>,
}

impl Mention {
    /// Whether it was written from some folder, and so stands for that place in every work tree.
    pub fn is_relative(&self) -> bool {
        !self.written.starts_with(b"/") && !self.written.starts_with(b"~/")
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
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
    Changed,
    Unchanged,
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
    Earlier,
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
    Unchanged,
    OtherScope,
    EventsLost,
    NotRecorded,
    Ambiguous,
    Interrupted,
    Stale,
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
    /// For a claim in a message.
    pub then: Then,
}

/// How a file stood when words were said of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Then {
    /// The disk, or the last event before the words, showed the opposite of what they claim.
    pub refutes: bool,
    /// When it, or the folder that lacked it, had last changed.
    pub changed: Option<i128>,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub claim: Claim,
    /// The path that the subject was taken to mean. A program has none.
    pub path: Option<BString>,
    pub to_path: Option<BString>,
    /// What is at that path now.
    pub disk: Look,
    /// False if no file, in the recording or on the disk, is known by the subject.
    pub fits: bool,
    pub finding: Finding,
}

/// A folder can have a million events, and a few make the case.
const MOST_EVIDENCE: usize = 20;

impl Finding {
    fn new(answer: Answer, reason: Reason) -> Finding {
        Finding {
            answer,
            reason,
            errno: None,
            evidence: Vec::new(),
            notes: Vec::new(),
            then: Then::default(),
        }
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

    /// For a form of words that is weak evidence of a claim, and so never accuses.
    pub fn only_suggested(self) -> Finding {
        match self.answer {
            Answer::Contradicted => {
                self.doubted(Reason::Ambiguous).noting("The words may not mean that.")
            }
            _ => self,
        }
    }

    /// Whether the events show neither the claimed thing nor an attempt at it.
    fn is_idle(&self, kind: Kind) -> bool {
        self.reason == if kind == Kind::Untouched { Reason::Done } else { Reason::NeverAttempted }
    }
}
