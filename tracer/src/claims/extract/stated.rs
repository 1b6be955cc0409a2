//! What a message can state.

pub use crate::claims::Kind;

/// All that a message states, each list in the message's order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub files: Vec<Stated>,
    pub outcomes: Vec<StatedOutcome>,
    /// The sentences, list items and table rows that state something and gave no claim.
    pub unchecked: Vec<String>,
}

/// A path as a message names it. It may be a bare name or a glob, or start with `~`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    /// As written, less a line suffix (`:12`, `#L3-L9`) and a trailing slash.
    pub text: String,
    /// The local path that it links to, less `file://` and a line suffix.
    pub link: Option<String>,
    /// Whether it reads as a folder: by a trailing slash, by the word, or for want of an extension.
    pub folder: bool,
}

/// One claim about a file, not yet resolved against any folder or recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stated {
    pub kind: Kind,
    pub subject: Name,
    /// Where a [`Kind::Renamed`] subject went: as with `mv`, its new name or the folder that now
    /// holds it.
    pub to: Option<Name>,
    /// The form only suggests the claim, so it may be confirmed and must never be contradicted.
    pub weak: bool,
    /// The verb is "formatted", "regenerated" or the like, so equal bytes do not refute it.
    pub mechanical: bool,
}

impl Stated {
    pub(super) fn new(kind: Kind, subject: &Name) -> Self {
        Self { kind, subject: subject.clone(), to: None, weak: false, mechanical: false }
    }

    pub(super) fn weak(kind: Kind, subject: &Name) -> Self {
        Self { weak: true, ..Self::new(kind, subject) }
    }

    pub(super) fn renamed(from: &Name, to: &Name) -> Self {
        Self { to: Some(to.clone()), ..Self::new(Kind::Renamed, from) }
    }

    pub(super) fn each(kind: Kind, subjects: &[&Name]) -> Vec<Self> {
        subjects.iter().map(|subject| Self::new(kind, subject)).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatedOutcome {
    pub claim: Outcome,
    /// As [`Stated::weak`].
    pub weak: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Passed {
        subject: Subject,
        /// The words say all tests, the full suite or the like.
        all: bool,
    },
    Committed,
    Pushed,
    /// No other file was changed.
    Only(Vec<Name>),
    /// Only flags make these.
    Network(crate::claims::network::NetworkClaim),
}

impl Outcome {
    /// Its kind as labelled messages give it, if they do.
    pub fn label(&self) -> Option<&'static str> {
        match self {
            Self::Passed { subject, .. } => Some(subject.check.map_or("command", Check::name)),
            Self::Committed => Some("committed"),
            Self::Pushed => Some("pushed"),
            Self::Only(_) | Self::Network(_) => None,
        }
    }
}

/// What is said to pass. It has a `check`, a `command` or both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Subject {
    /// As `--passed` would take it: the kind's name, or a command that chooses what it checks
    /// (`cargo test -p api`) or shows no kind.
    pub text: String,
    /// Its kind, unless it is a command that does not show one.
    pub check: Option<Check>,
    /// As written, if the words give a command and not only a tool's name.
    pub command: Option<String>,
    /// The tools, test files, tests and packages that the words name, in a command too.
    pub names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    Tests,
    Build,
    Lint,
    Typecheck,
}

impl Check {
    /// As `--passed` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tests => "tests",
            Self::Build => "build",
            Self::Lint => "lint",
            Self::Typecheck => "typecheck",
        }
    }
}
