//! What a name holds.

use bytes::Bytes;

/// A mode is the twelve bits that `chmod` sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Absent,
    Folder { mode: u32 },
    File { mode: u32, bytes: Bytes },
    Link { target: Bytes },
}

impl Entry {
    pub fn is_folder(&self) -> bool {
        matches!(self, Entry::Folder { .. })
    }

    pub fn is_absent(&self) -> bool {
        *self == Entry::Absent
    }

    pub fn is_same_type(&self, other: &Entry) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// A file's bytes, or a link's target.
    pub fn bytes(&self) -> Option<&Bytes> {
        match self {
            Entry::File { bytes, .. } | Entry::Link { target: bytes } => Some(bytes),
            Entry::Absent | Entry::Folder { .. } => None,
        }
    }

    pub fn mode(&self) -> Option<u32> {
        match self {
            Entry::File { mode, .. } | Entry::Folder { mode } => Some(*mode),
            Entry::Absent | Entry::Link { .. } => None,
        }
    }

    /// Git knows no folders, and of a mode only whether the owner may run the file.
    pub fn git_mode(&self) -> Option<&'static str> {
        match self {
            Entry::File { mode, .. } if mode & 0o100 == 0 => Some("100644"),
            Entry::File { .. } => Some("100755"),
            Entry::Link { .. } => Some("120000"),
            Entry::Absent | Entry::Folder { .. } => None,
        }
    }
}
