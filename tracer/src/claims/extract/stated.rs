//! What a message can state.

pub use crate::claims::Kind;

/// A path as a message names it. It may be a bare name or a glob, or start with `~`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// As written, less a line suffix (`:12`, `#L3-L9`) and a trailing slash.
    pub text: String,
    /// The local path that it links to, less `file://` and a line suffix.
    pub link: Option<String>,
    /// Whether it reads as a folder: by a trailing slash, by the word, or for want of an extension.
    pub folder: bool,
}

/// One claim, not yet resolved against any folder or recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stated {
    pub kind: Kind,
    pub subject: Name,
    /// Where a [`Kind::Renamed`] subject went: as with `mv`, its new name or the folder that now
    /// holds it.
    pub to: Option<Name>,
}

impl Stated {
    pub(super) fn new(kind: Kind, subject: &Name) -> Self {
        Self { kind, subject: subject.clone(), to: None }
    }

    pub(super) fn renamed(from: &Name, to: &Name) -> Self {
        Self { kind: Kind::Renamed, subject: from.clone(), to: Some(to.clone()) }
    }

    pub(super) fn each(kind: Kind, subjects: &[&Name]) -> Vec<Self> {
        subjects.iter().map(|subject| Self::new(kind, subject)).collect()
    }
}
