//! Why an event has its owner, in words for the log.

use super::windows::Cover;
use super::{Basis, CallIx, Owner, Timeline};
use crate::facts::mark::Work;
use crate::facts::{ProcessId, Seq};

impl Timeline {
    pub fn why(&self, process: ProcessId, seq: Seq, owner: &Owner) -> String {
        let ids = |calls: &[CallIx]| {
            calls.iter().map(|it| self.calls[it.0].id.as_str()).collect::<Vec<_>>().join(", ")
        };
        let period = self.processes.get(process).map(|it| it.period_at(seq));
        let names_a_turn = period.is_some_and(|it| self.memberships[it.membership].turn.is_some());
        let open =
            period.and_then(|it| it.branch).map(|it| self.open_calls(Cover::Agent(it.agent), seq));
        let is_shared = |call: &CallIx| self.windows[call.0].work == Work::Shared;
        let why = match (owner.basis, open) {
            (Some(Basis::Env), _) => "its variables, or an ancestor's, name the call",
            (Some(Basis::Pid), _) => "a mark named it, or an ancestor, with --pid",
            (Some(Basis::Command), _) => "it, or an ancestor, runs the call's command",
            (Some(Basis::Path), _) => "the call names that file",
            (Some(Basis::Window), _) => "it was the only call that was open",
            (Some(Basis::Inferred), _) => "nothing names any call, so each `sh -c` counts as one",
            (Some(Basis::Ambiguous), _) if owner.candidates.is_empty() => {
                "its fork or exec was lost"
            }
            (Some(Basis::Ambiguous), _) if owner.candidates.iter().any(is_shared) => &format!(
                "the harness has other threads or tasks, and did not say that it is for {}",
                ids(&owner.candidates)
            ),
            (Some(Basis::Ambiguous), _) => &format!("it fits each of {}", ids(&owner.candidates)),
            _ if owner.housekeeping => "that is the agent's own housekeeping",
            (_, Some([])) => "the agent did or started it while its hooks had no call open",
            (_, Some(open)) => {
                &format!("it neither runs the command nor touches a file of {}", ids(open))
            }
            _ if self.housekeeping.knows_an_agent() && !self.heard_from_agent => {
                "none of the agent's hooks arrived, and it is under no `sh -c`"
            }
            _ if self.heard_from_agent => "it does not descend from the agent that sent the hooks",
            _ if names_a_turn => {
                "it has TURNTRACE_TURN but no TURNTRACE_CALL, and no call of that turn was open"
            }
            _ => "it started without TURNTRACE_CALL, and no `mark begin --call` was open for it",
        };
        owner
            .call
            .map_or(format!("no call, as {why}"), |call| format!("call {}, as {why}", ids(&[call])))
    }
}
