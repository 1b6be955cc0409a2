//! A check, and what could have been one.

use std::str::FromStr;

use bstr::BString;
use schemars::JsonSchema;
use serde::Serialize;

use super::selection::Selection;
use crate::facts::{ExitStatus, Seq, Time};
use crate::receipt::programs::{Entry, Key, Wanted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "CheckKind")]
pub enum Kind {
    Tests,
    Build,
    Lint,
    Typecheck,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Tests, Kind::Build, Kind::Lint, Kind::Typecheck];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Tests => "tests",
            Kind::Build => "build",
            Kind::Lint => "lint",
            Kind::Typecheck => "typecheck",
        }
    }

    pub fn named(name: &[u8]) -> Option<Kind> {
        Kind::ALL.into_iter().find(|it| it.name().as_bytes().eq_ignore_ascii_case(name))
    }

    pub(super) fn listed(entry: Option<&Entry>, key: Key) -> impl Iterator<Item = Kind> {
        let words = entry.into_iter().flat_map(move |it| it.words(key));
        words.filter_map(|word| Kind::named(word.as_bytes()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Passed,
    Failed,
    /// It was killed, its output was cut off, or its end was not recorded.
    Interrupted,
    Running,
}

impl Ending {
    pub fn name(self) -> &'static str {
        match self {
            Ending::Passed => "passed",
            Ending::Failed => "failed",
            Ending::Interrupted => "interrupted",
            Ending::Running => "running",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Check {
    /// An index into the timeline's commands, as are the other numbers here.
    pub command: usize,
    /// `None` for a command that someone asks about, and that is of no known kind.
    pub kind: Option<Kind>,
    /// As someone would type it.
    pub argv: Vec<BString>,
    pub cwd: BString,
    pub exit: Option<ExitStatus>,
    pub ending: Ending,
    pub ended: Option<(Seq, Time)>,
    /// False for one that a listed script runner started.
    pub is_listed: bool,
    /// The kinds that have passed if it has.
    pub implies: Vec<Kind>,
    /// A check that it started, and that did not pass though it did.
    pub hid: Option<usize>,
    /// Its failure may not be one of its kind: with the script that went on as if nothing had
    /// happened, or the check of another kind that made it fail.
    pub excused_by: Option<usize>,
    /// The script runner to give again, if it is known only by this check.
    pub through: Option<usize>,
    /// The words of the checks of its kind that it started.
    pub started: Vec<BString>,
    pub in_project: bool,
    pub selection: Selection,
    /// That of the one check of its kind that it started, if there is just one.
    pub inner: Option<Box<Selection>>,
}

impl Check {
    /// Whether it checks all that `other` does, by way of a script runner or not.
    pub fn covers(&self, other: &Check) -> bool {
        let any_verb = self.kind != other.kind;
        self.selections().any(|ours| other.selections().any(|it| ours.covers(it, any_verb)))
    }

    fn selections(&self) -> impl Iterator<Item = &Selection> {
        [&self.selection].into_iter().chain(self.inner.as_deref())
    }
}

/// What a claim can say was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Check(Kind),
    Commit,
    Push,
}

impl Work {
    pub fn all() -> impl Iterator<Item = Work> {
        Kind::ALL.map(Work::Check).into_iter().chain([Work::Commit, Work::Push])
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Work::Check(kind) => kind.name(),
            Work::Commit => "commit",
            Work::Push => "push",
        }
    }
}

/// A command that may have done work which the recording cannot show.
#[derive(Clone, Copy, Debug)]
pub struct Unseen {
    pub command: usize,
    pub lead: Lead,
}

/// How strongly a command suggests the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    /// Nothing is known of the program.
    Faint,
    /// The program can do such work.
    Able,
    /// A command for a daemon or another machine.
    Remote,
    /// A script that has "test" in its name, and passed.
    Retry,
    /// A check that failed, unless its module was missing.
    Unsure,
}

/// A command that the project says is a check.
#[derive(Clone, Debug)]
pub struct OwnCheck {
    pub kind: Kind,
    pub command: Wanted,
}

impl FromStr for OwnCheck {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<OwnCheck, &'static str> {
        let (kind, command) = text.split_once('=').ok_or("write it as in tests=./verify")?;
        let kind = Kind::named(kind.trim().as_bytes());
        let kind = kind.ok_or("the kind must be tests, build, lint or typecheck")?;
        match shlex::split(command).as_deref() {
            None => Err("a quote is not closed"),
            Some([]) => Err("the command is empty"),
            Some(_) => Ok(OwnCheck { kind, command: Wanted::new(command.as_bytes(), &[]) }),
        }
    }
}
