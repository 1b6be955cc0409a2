//! The set-up of an agent's own sandbox, which is housekeeping.
//!
//! A program's name proves nothing. The agent must have started it, outside any command, and it must
//! do no more than a set-up does.

use bstr::BString;

use super::process::ProcessIx;
use super::windows::Cover;
use super::{Basis, CallIx, Owner, Timeline};
use crate::facts::{Event, Name, Operation, Seq};

impl Timeline {
    /// `owner` is that of the process.
    pub(super) fn is_set_up(
        &self,
        process: ProcessIx,
        seq: Seq,
        event: &Event,
        owner: &Owner,
        shown: &dyn Fn(&Name) -> BString,
    ) -> bool {
        let record = &self.processes[process];
        let command = record.command_at(seq).map(|command| &self.commands[command]);
        let Some(command) = command.filter(|it| it.exec.builds_sandbox()) else { return false };
        let by_agent = match (owner.call, owner.basis) {
            (Some(call), Some(Basis::Env)) => self.precedes_command(call, command.seq),
            (_, None) => !record.period_at(seq).branch.is_some_and(|branch| {
                let open = self.open_calls(Cover::Agent(branch.agent), seq);
                open.iter().any(|&call| self.windows[call.0].is_free() && self.serves(branch, call))
            }),
            _ => false,
        };
        let holds_a_place = match event.operation {
            Operation::Mkdir { .. } | Operation::Rmdir { .. } => true,
            Operation::Open { truncated, .. } => !truncated,
            Operation::Unlink { .. } => owner.call.is_some(),
            _ => false,
        };
        let is_its_own = |name: &Name| {
            self.is_private.get(&name.filesystem) == Some(&true)
                || record.confines && (holds_a_place || !name.certain)
                || self.housekeeping.is_sandbox_file(&shown(name))
        };
        by_agent && event.operation.names().all(is_its_own)
    }

    /// Whether the exec at `seq` stands between an agent and the shell of its call. An agent that is
    /// itself in a call has no housekeeping.
    fn precedes_command(&self, call: CallIx, seq: Seq) -> bool {
        let window = &self.windows[call.0];
        let starter = window.leader.and_then(|leader| self.processes[leader].parent);
        seq < window.first_shell.unwrap_or(Seq::MAX)
            && starter.is_some_and(|starter| {
                self.is_agent(starter, seq) && self.owner_of_process(starter, seq).basis.is_none()
            })
    }
}
