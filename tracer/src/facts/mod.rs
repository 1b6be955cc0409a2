//! What a recording holds. Everything else is derived from these types.
//!
//! How they are stored is declared apart from them, in `journal/v2`.

pub mod clients;
pub mod command;
mod commit;
mod daemons;
pub mod disk;
mod errno;
mod event;
mod file;
pub mod generated;
mod habits;
mod header;
mod index;
mod loss;
pub mod mark;
pub mod network;
pub mod newest;
mod project;
pub mod sources;
pub mod span;
mod time;
pub mod version;

pub use commit::Commit;
pub use errno::Errno;
pub use event::{Event, Exec, ExitStatus, Operation, Origin, ProcessId, Start, Target};
pub use file::{File, FileType, Filesystem, FilesystemId, Inode, Mount, MountEntry, Name, View};
pub use habits::Habits;
pub use header::{End, Header, SOCKET_PREFIX, Status, Subject, Witness};
pub use index::{BatchIndex, Key};
pub use loss::{Loss, LossCause};
pub use mark::Mark;
pub use project::{Conversation, FoundLink, WorkTree};
pub use time::{Seq, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    Event(Event),
    Mark(Box<Mark>),
    Loss(Loss),
    /// Comes before the first fact that names the filesystem.
    Filesystem(Filesystem),
    /// Comes before the first event that went through the mount.
    Mount(Mount),
    /// The wall clock was stepped: at `time` it read `wall` nanoseconds since 1970.
    Clock {
        time: Time,
        wall: i64,
    },
    WorkTree(WorkTree),
    FoundLink(FoundLink),
    Commit(Commit),
    Conversation(Conversation),
    Observation(disk::Observation),
    Step(Box<version::Step>),
    Stored(version::Stored),
    /// The last fact. A recording without one is live, or ended early.
    End(End),
}

impl Fact {
    /// Whether this is an operation on a file. These are the bulk of a recording; all other facts
    /// make up its *outline*, which is enough to tell which call each of them belongs to.
    pub fn is_file_event(&self) -> bool {
        matches!(self, Fact::Event(event) if event.operation.is_on_file())
    }
}
