//! What a short receipt leaves out, and the count of it.

use bstr::ByteSlice;
use foldhash::HashSet;

use crate::facts::{Errno, ExitStatus};
use crate::receipt::{Failure, Recording, Work};

/// The failures that a person would want to hear of.
pub fn notable<'a>(recording: &Recording, work: &'a Work) -> Vec<&'a Failure> {
    if work.failed.is_empty() {
        return Vec::new();
    }
    let names = work.changes.iter().flat_map(|change| change.from.iter().chain([&change.name]));
    let changed: HashSet<_> = names.map(|name| (name.filesystem, &name.path)).collect();
    let is_routine = |failure: &Failure| {
        let command = recording.timeline.command_at(failure.cause.process, failure.cause.seq);
        let went_on = command.is_some_and(|it| it.exit == Some(ExitStatus::Code(0)));
        // `rm -f` also ends well when it was given the wrong name.
        let is_rm = command.is_some_and(|it| it.exec.program.ends_with(b"/rm"));
        let retried = changed.contains(&(failure.name.filesystem, &failure.name.path));
        match failure.errno {
            _ if failure.read_only || failure.cause.owner.housekeeping => true,
            Errno::EEXIST if failure.op == "mkdir" => true,
            Errno::ENOENT => retried || went_on && !is_rm,
            Errno::EEXIST | Errno::EXDEV | Errno::ENOTEMPTY | Errno::EISDIR | Errno::ENOTDIR => {
                retried || went_on
            }
            _ => {
                went_on && (failure.op == "xattr" || failure.name.path.contains_str("/__pycache__"))
            }
        }
    };
    work.failed.iter().filter(|failure| !is_routine(failure)).collect()
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub changes: usize,
    /// The agent's own, which are not among `changes`.
    pub housekeeping: usize,
    pub temporary: usize,
    pub routine: usize,
    pub has_uncertain: bool,
}

impl Tally {
    pub fn add(&mut self, recording: &Recording, work: &Work) {
        for change in &work.changes {
            match (change.is_lasting(), change.cause.owner.housekeeping) {
                (false, _) => self.temporary += 1,
                (true, true) => self.housekeeping += 1,
                (true, false) => self.changes += 1,
            }
            self.has_uncertain |= !change.certain;
        }
        self.routine += work.failed.len() - notable(recording, work).len();
    }
}
