//! What the collector found out about the project and the conversation.

use bstr::BString;

use super::ProcessId;

/// A work tree of the project's repository that the recorded tree worked in. One can have several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkTree {
    /// As the recorded command sees it.
    pub root: BString,
    /// The process that made its `.git` file, or that removed it.
    pub made_by: Option<ProcessId>,
    pub removed_by: Option<ProcessId>,
}

/// A name in the project that was a link when the collector first looked. Nothing else would tell
/// of it once someone has removed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundLink {
    /// As the recorded command sees it.
    pub path: BString,
    /// That of a file with several names. A symbolic link has none.
    pub inode: Option<u64>,
}

/// Comes once for each conversation, before its first turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversation {
    pub id: String,
    /// The IDs of the recordings in the same store that hold it so far, oldest first.
    pub earlier: Vec<String>,
}
