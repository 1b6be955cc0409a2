//! The answers about a path.

use bstr::BString;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "GitState")]
pub enum State {
    /// Outside every repository, or neither on disk nor known to git.
    #[default]
    None,
    /// On disk, and neither in the index nor in HEAD.
    Untracked,
    /// An ignore rule covers it, and git holds no copy.
    Ignored,
    /// The index holds a version that HEAD does not.
    Staged,
    /// HEAD holds it, and nothing newer is staged.
    Committed,
    /// Gone from the disk, the index and HEAD; a stash or another commit holds it.
    History,
}

/// Where the copy is that [`Standing::restore`] brings back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Index,
    Head,
    /// A revision such as `stash@{0}`, or `stash@{0}^3` for its untracked files.
    Stash(String),
    /// The abbreviated ID of the newest commit that holds it.
    Commit(String),
    /// The store of a submodule whose folder is gone.
    Submodule,
}

/// A path's standing in git.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    pub state: State,
    /// The root of the innermost work tree around the path.
    pub work_tree: Option<BString>,
    pub source: Option<Source>,
    /// A POSIX shell command, all printable, that writes git's copy over what is on disk. For a
    /// folder it brings back the files that git holds, which need not be all.
    pub restore: Option<String>,
    /// No copy was found, but older commits were left unsearched.
    pub gave_up: bool,
}

/// Whether git holds some version of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restorable {
    Yes,
    No,
    /// The repository cannot be read, or the search gave up.
    Unknown,
}
