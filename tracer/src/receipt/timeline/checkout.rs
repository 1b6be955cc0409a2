//! The checkout of a new work tree, and its removal, which are no edits.

use super::{Owner, Timeline};
use crate::facts::command::basename;
use crate::facts::{Event, Operation, ProcessId, Seq};
use crate::paths::within;

impl Timeline {
    /// `path` is that of the event's file.
    pub(super) fn is_checkout(&self, seq: Seq, event: &Event, path: &[u8], owner: &Owner) -> bool {
        use Operation::*;
        let is_under = |by: ProcessId| {
            let process = self.processes.find(event.process);
            let mut above = process.into_iter().flat_map(|it| self.processes.ancestors(it));
            event.process == by || above.any(|it| self.processes[it].id == by)
        };
        let is_git = || {
            self.command_at(event.process, seq)
                .is_some_and(|it| basename(&it.exec.program) == b"git")
        };
        let changes = || {
            self.project
                .changes
                .iter()
                .filter(|it| within(path, &it.2.root).is_some_and(|rest| !rest.is_empty()))
        };
        let mut made = changes().filter(|(.., tree)| tree.made_by.is_some());
        match event.operation {
            Open { truncated: false, .. } | Write { .. } | Mkdir { .. } | Symlink { .. } => {
                made.any(|&(at, by, _)| {
                    // An agent may fill its own work tree in a second step, before it gives it to a call.
                    let no_call_since =
                        || !self.windows.iter().any(|it| (at..seq).contains(&it.began().seq));
                    is_git()
                        && (is_under(by) || owner.basis.is_none() && at < seq && no_call_since())
                })
            }
            // A call that removes a work tree which was there before may destroy a person's work.
            Unlink { .. } | Rmdir { .. } => {
                (owner.basis.is_none() || made.next().is_some())
                    && changes().any(|(.., tree)| tree.removed_by == Some(event.process))
            }
            _ => false,
        }
    }
}
