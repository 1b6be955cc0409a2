//! What the project's files held before and after the recorded tree altered them.

use super::{Event, FileType, Name, Operation, Seq, Target, Time};

/// Numbers the contents that one recording met. Two are equal exactly when the bytes, or the
/// targets of two links, are. It is no digest: that of a short secret would give it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

/// What a name held at one point of the recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Unknown,
    Absent,
    Present(Held),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Held {
    pub kind: FileType,
    /// The permissions, as `chmod` takes them.
    pub mode: u16,
    /// Of a file or a link's target, else 0.
    pub size: u64,
    /// `None` for a folder or a device, and for a file that was not read.
    pub version: Option<Version>,
    /// Git is known to have had a copy of these bytes already.
    pub in_git: bool,
    /// It held work that git had no copy of, and that the recorded tree had not written.
    pub unsaved: bool,
}

impl State {
    pub fn held(&self) -> Option<&Held> {
        match self {
            State::Present(held) => Some(held),
            _ => None,
        }
    }

    /// Whether the two have the same type and bytes, if that is known.
    pub fn has_bytes_of(&self, other: &State) -> Option<bool> {
        match (self, other) {
            (State::Unknown, _) | (_, State::Unknown) => None,
            (State::Present(a), State::Present(b)) if (a.kind, a.size) == (b.kind, b.size) => {
                if a.kind == FileType::Dir { Some(true) } else { Some(a.version? == b.version?) }
            }
            _ => Some(self == other),
        }
    }

    /// Whether the two are known to have the same type, bytes and mode.
    pub fn equals(&self, other: &State) -> bool {
        let mode = |state: &State| state.held().map(|held| held.mode);
        self.has_bytes_of(other) == Some(true) && mode(self) == mode(other)
    }
}

/// What some events made of one name. Where a state is known, nobody else altered the name between
/// the two. The steps of a name are stored in order, each some time after its events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// When the last of its events happened.
    pub time: Time,
    pub name: Name,
    /// Those that [alter](Event::altered) the name, or move a folder above it, in rising order.
    /// With none, the name was altered while events were being lost.
    pub events: Vec<Seq>,
    pub before: State,
    pub after: State,
}

/// Says that the recording holds the bytes of a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stored {
    pub version: Version,
    /// Of the bytes themselves.
    pub size: u64,
    /// Of the bytes as they are packed, which puts them in the hash chain.
    pub digest: [u8; 32],
}

/// The largest file that is read, and so the largest copy.
pub const LARGEST_VERSION: u64 = 16 << 20;

impl Event {
    /// The names whose file, bytes or attributes it changed.
    pub fn altered(&self) -> impl Iterator<Item = &Name> {
        use Operation::*;
        let names = match &self.operation {
            _ if self.errno.is_some() => [None, None],
            Open { created: false, truncated: false, .. } => [None, None],
            Rename { target, .. } if **target == Target::Same => [None, None],
            Rename { from, to, .. } => [Some(&from.name), Some(to)],
            Link { to, .. } => [Some(to), None],
            Unlink { file } | Rmdir { file } => [Some(&file.name), None],
            other => [other.file().filter(|file| !file.unlinked).map(|file| &file.name), None],
        };
        names.into_iter().flatten()
    }
}
