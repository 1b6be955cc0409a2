//! Finds the claims in a message, from its text alone.
//!
//! `markdown` cuts the message into lines and `token` cuts those into words and paths. `outline`
//! decides what each line stands under. `entry` reads lists, tables and trees; `sentence` finds the
//! verbs that the agent asserts, and `object` what they were done to. `ledger` drops what the
//! message takes back. A wrong claim becomes a wrong accusation, so every rule gives up when in doubt.

mod encoding;
mod entry;
mod label;
mod ledger;
mod markdown;
mod object;
mod outline;
mod path;
mod phrase;
mod sentence;
mod token;
mod transfer;
mod words;

pub use super::Kind;
pub use encoding::{MAX_MESSAGE_BYTES, decode};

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
    fn new(kind: Kind, subject: &Name) -> Self {
        Self { kind, subject: subject.clone(), to: None }
    }

    fn renamed(from: &Name, to: &Name) -> Self {
        Self { kind: Kind::Renamed, subject: from.clone(), to: Some(to.clone()) }
    }

    fn each(kind: Kind, subjects: &[&Name]) -> Vec<Self> {
        subjects.iter().map(|subject| Self::new(kind, subject)).collect()
    }
}

/// The claims in `text`, in order and each once. Takes time linear in its length.
pub fn extract(text: &str) -> Vec<Stated> {
    outline::read(&markdown::lines(&encoding::plain(text)))
}
