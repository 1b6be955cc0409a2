//! What goes to the comparing thread, and what comes back.

use std::os::fd::OwnedFd;

use bstr::BString;
use rustix::time::{ClockId, clock_gettime};

use crate::facts::version::{State, Version};
use crate::facts::{FoundLink, MountEntry, ProcessId, Seq};

/// A reading of the probe's clock.
pub type Clock = u64;
pub const MILLISECOND: Clock = 1_000_000;

pub fn now() -> Clock {
    let time = clock_gettime(ClockId::Boottime);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// What the wall clock read then, or a little more, in nanoseconds since 1970.
pub fn wall(then: Clock) -> i64 {
    let since = now() as i64 - then as i64;
    let time = clock_gettime(ClockId::Realtime);
    time.tv_sec * 1_000_000_000 + time.tv_nsec - since
}

/// An event of the recorded tree.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub seq: Seq,
    pub time: Clock,
    pub process: ProcessId,
    pub pid: u32,
}

/// What an event did to one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Opened {
        write: bool,
        created: bool,
        truncated: bool,
    },
    Wrote {
        mapped: bool,
    },
    Truncated,
    Attributes,
    Made,
    Removed,
    /// The file got another name as well.
    Linked,
    MovedAway,
    /// `taken` says whether another file had the name.
    MovedHere {
        taken: Option<bool>,
    },
    Exchanged,
    /// A folder above it was moved, and it is now `present` or not.
    Carried {
        present: Option<bool>,
    },
}

impl Deed {
    /// A change of the modification time alone is, too.
    pub fn is_heard_as_write(self) -> bool {
        use Deed::*;
        matches!(self, Opened { truncated: true, .. } | Wrote { .. } | Truncated | Attributes)
    }
}

/// Paths are as the recorded command sees them, and in the project.
pub enum Act {
    /// `alters` is false where the file had lost the name, and `shared` says that it has others.
    Did {
        stamp: Stamp,
        path: BString,
        deed: Deed,
        alters: bool,
        shared: bool,
    },
    /// An end that is not in the project is left out.
    Moved {
        stamp: Stamp,
        from: Option<BString>,
        to: Option<BString>,
        deed: Deed,
    },
    Exited(ProcessId, Clock),
    /// A call that only variables name has begun or ended, and this many are running.
    Calls(usize),
    Lost,
    /// The project has another work tree.
    Root(BString),
}

/// Why the recording waits for the comparing thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Baseline,
    /// From this time on, the probe reports the next write to each open file.
    Mark(Clock),
    /// A reader wants all that is known.
    Flush,
    End,
}

/// Where a project is.
pub struct Site {
    /// The root folder of the recorded command.
    pub root: OwnedFd,
    pub mounts: Vec<MountEntry>,
    pub project: BString,
    pub home: Option<BString>,
}

pub enum Input {
    /// With the time before which no event is still to come, if there is a new one.
    Acts(Vec<Act>, Option<Clock>),
    /// Events were dropped, since the thread was too far behind.
    Overrun,
    /// With what to drop when it is over.
    Pause(Pause, Box<dyn Send>),
    /// Forget every file, and go on there, if anywhere.
    Move(Option<Site>),
}

/// A step, by its path and the probe's clock.
pub struct Found {
    pub time: Clock,
    pub path: BString,
    pub events: Vec<Seq>,
    pub before: State,
    pub after: State,
}

/// The recording, as the comparing thread sees it.
pub trait Sink {
    fn step(&mut self, found: Found);
    fn link(&mut self, link: FoundLink);
    /// False if there is no room for it.
    fn copy(&mut self, version: Version, bytes: &[u8]) -> bool;
    /// Passes on the steps and copies so far.
    fn flush(&mut self);
    /// Asks for the events up to now.
    fn drain(&mut self);
    fn warn(&mut self, warning: String);
    /// How many files the baseline has copied, and how many it knows of so far.
    fn progress(&mut self, files: u64, of: u64);
}
