//! What one event means to one name.

use std::rc::Rc;

use crate::facts::{Operation, Target, Time};
use crate::receipt::Placed;

#[derive(Clone)]
pub struct Sighting {
    pub placed: Rc<Placed>,
    pub act: Act,
    pub relation: Relation,
    /// It is by another hard link, and the watched name may have come only later.
    pub is_doubtful: bool,
}

/// What an event did, or tried to do, to a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Make,
    Remove,
    /// A rename took the file away.
    Leave,
    /// A rename brought a file.
    Arrive,
    Write,
    Attributes,
    Read,
    /// It was opened for writing, or given another link.
    Use,
}

/// Where that name is from the watched one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    At,
    Beneath,
    Above,
    /// It is another hard link to the file, or to one beneath it.
    Link,
    /// The kernel did not resolve it, and it might really be the watched one.
    Lookalike,
}

/// Whether an event is the scope's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Inside,
    Perhaps,
    Outside,
}

impl Act {
    pub const NAMING: &[Act] = &[Act::Make, Act::Remove, Act::Leave, Act::Arrive];

    pub fn is_naming(self) -> bool {
        Act::NAMING.contains(&self)
    }
}

impl Sighting {
    pub fn succeeded(&self) -> bool {
        self.placed.event.errno.is_none()
    }

    /// Whether it succeeded on the watched file, or on something in it.
    pub fn took_place(&self) -> bool {
        self.succeeded() && matches!(self.relation, Relation::At | Relation::Beneath)
    }

    pub fn time(&self) -> Time {
        self.placed.event.time
    }

    pub fn is(&self, acts: &[Act], relations: &[Relation]) -> bool {
        acts.contains(&self.act) && relations.contains(&self.relation)
    }

    /// Whether the kernel resolved its names, and it is more than a mapping.
    pub fn is_certain(&self) -> bool {
        let operation = &self.placed.event.operation;
        !self.is_doubtful
            && operation.names().all(|name| name.certain)
            && !matches!(operation, Operation::Write { mapped: true, .. })
    }
}

/// What an operation does to its file, and to its destination.
pub fn acts(operation: &Operation, succeeded: bool) -> ([Option<Act>; 2], Option<Act>) {
    use Operation::*;
    let one = |act| [Some(act), None];
    match operation {
        Open { created: true, .. } => (one(Act::Make), None),
        Open { truncated: true, .. } | Write { .. } | Truncate { .. } => (one(Act::Write), None),
        Open { read, write, .. } => {
            let writing = if succeeded { Act::Use } else { Act::Write };
            ([read.then_some(Act::Read), write.then_some(writing)], None)
        }
        Mkdir { .. } | Mknod { .. } | Symlink { .. } => (one(Act::Make), None),
        Unlink { .. } | Rmdir { .. } => (one(Act::Remove), None),
        Rename { target, .. } if succeeded && **target == Target::Same => (one(Act::Use), None),
        Rename { .. } => (one(Act::Leave), Some(Act::Arrive)),
        Link { .. } => (one(Act::Use), Some(Act::Make)),
        Chmod { .. } | Chown { .. } | Utime { .. } | Xattr { .. } => (one(Act::Attributes), None),
        Start(_) | Exec(_) | FailedExec { .. } | UnseenExec | Exit(_) | Chdir { .. } => {
            ([None; 2], None)
        }
        OutputClosed | MissingArgument { .. } => ([None; 2], None),
        Connect(_) | Listen(_) | Unlisten { .. } | Signal(_) => ([None; 2], None),
    }
}
