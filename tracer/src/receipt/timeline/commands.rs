//! Calls that are known by the command that a process runs.

use bstr::ByteSlice;

use super::abridgement::Thing;
use super::process::{Branch, Doubt, Membership, Moment, ProcessIx};
use super::walk::Walk;
use super::windows::Cover;
use super::{Basis, CallIx};
use crate::facts::mark::Work;
use crate::facts::{Exec, Origin};

impl Walk {
    pub fn read_command(&mut self, process: ProcessIx, command: usize) {
        let record = &self.timeline.processes[process];
        if record.messenger {
            return;
        }
        let at = &self.timeline.commands[command];
        let at = Moment { seq: at.seq, time: at.time };
        let (from, period) = (record.counts_from(at), record.period());
        if self.infer {
            return self.infer_call(process, command, from);
        }
        let exec = &self.timeline.commands[command].exec;
        let membership = &self.timeline.memberships[period.membership];
        let agent = period.branch.filter(|branch| branch.agent != process);
        let mut waiting = match agent {
            Some(branch) => self.awaiting_a_shell(branch, at),
            // Who started it is not known, so the text alone proves nothing.
            None if membership.is_blind() => Vec::new(),
            None => self.timeline.loose_calls(membership, at.seq),
        };
        waiting.retain(|call| self.timeline.windows[call.0].leader.is_none());
        if waiting.is_empty() {
            return;
        }

        let unwrapped = exec.script().and_then(|script| self.timeline.housekeeping.unwrap(script));
        let script = unwrapped.as_deref().or_else(|| exec.script());
        // Nothing is known of how an agent under an editor runs its commands.
        let is_streamed = agent.is_some_and(|branch| Some(branch.agent) == self.timeline.stream);
        let runs_it = |call: &CallIx| {
            let Some(text) = &self.timeline.calls[call.0].command else { return false };
            // An agent always uses a shell. Without one it is its own `git status`, not the call's.
            script.is_some_and(|script| script.trim() == text.trim().as_bytes())
                || ((agent.is_none() || is_streamed)
                    && shlex::split(text).is_some_and(|words| words == exec.argv))
        };
        // The user may have the agent put lines of their own before each command.
        let ends_with_it = |call: &CallIx| {
            let text = self.timeline.calls[call.0].command.as_deref().unwrap_or_default().trim();
            let before = script.and_then(|script| script.trim().strip_suffix(text.as_bytes()));
            before.is_some_and(|it| it.ends_with(b"\n"))
        };
        let mut matching: Vec<_> = waiting.iter().copied().filter(runs_it).collect();
        if matching.is_empty() && agent.is_some() {
            matching.extend(waiting.iter().copied().filter(ends_with_it));
        }
        let (is_child, is_shell) = (agent.is_some_and(|it| it.root == process), script.is_some());
        let membership = match (agent, &matching[..]) {
            (_, &[call]) => Membership::firm(call, Basis::Command),
            (_, [_, ..]) => self.one_of(matching, Basis::Command, period.membership),
            // It is a tool's shell, and its text was cut, redacted or rewritten by the user's hook.
            (Some(_), []) if unwrapped.is_some() => {
                let doubt = Some(Doubt::Among(Basis::Window));
                let unsure = Membership {
                    call: None,
                    basis: Some(Basis::Ambiguous),
                    doubt,
                    ..membership.clone()
                };
                Membership { candidates: waiting, ..unsure }
            }
            (Some(_), []) if is_child && is_shell || is_streamed && (is_child || is_shell) => {
                let doubt = Some(Doubt::Unrecognised);
                Membership {
                    candidates: waiting,
                    doubt: membership.doubt.or(doubt),
                    ..membership.clone()
                }
            }
            _ => return,
        };
        if let (Some(call), Some(Basis::Command), []) =
            (membership.call, membership.basis, &membership.candidates[..])
        {
            self.lead(call, process, command, from);
        }
        // It may be any of these calls' shell, and so tells against a later one.
        if let Some(Doubt::Among(_)) = membership.doubt {
            for &call in &membership.candidates {
                self.timeline.rests_on(Thing::Call(call), [Thing::Process(process)]);
            }
        }
        self.reassign(process, from, membership);
    }

    /// A background call can be over before its sandbox gets as far as the shell, so the calls that
    /// were open when the agent started the branch count too.
    fn awaiting_a_shell(&self, branch: Branch, at: Moment) -> Vec<CallIx> {
        let open = |seq| self.timeline.open_calls(Cover::Agent(branch.agent), seq);
        let root = &self.timeline.processes[branch.root];
        let mut calls = open(root.began.seq).to_vec();
        // A branch that has run a program since before the call, such as a server, is not its shell.
        // Under an editor, such a branch can be the real agent.
        if root.execs.first().is_some_and(|exec| exec.0 == at.seq)
            || self.timeline.stream == Some(branch.agent) && !root.shell
        {
            calls = open(at.seq).to_vec();
        }
        calls.retain(|call| self.timeline.windows[call.0].work == Work::Shell);
        calls
    }

    fn infer_call(&mut self, process: ProcessIx, command: usize, from: Moment) {
        let (record, commands) = (&self.timeline.processes[process], &self.timeline.commands);
        let exec = &commands[command].exec;
        let membership = self.membership(process);
        // npm and its kin start the agent itself through a shell.
        let by_npm = |exec: &Exec| exec.has_variable("npm_lifecycle_script");
        let launcher =
            by_npm(exec) && !record.inherited.is_some_and(|up| by_npm(&commands[up].exec));
        let is_call = match record.start.origin {
            Origin::Entered => record.start.inner_pid != 1,
            Origin::Forked { .. } => exec.script().is_some() && !launcher,
            _ => false,
        };
        if is_call && membership.basis.is_none() {
            let turn = membership.turn.unwrap_or_else(|| self.default_turn(None, None, from));
            let call = self.add_call(turn, self.invent_id("cmd"), None);
            self.lead(call, process, command, from);
            self.reassign(process, from, Membership::firm(call, Basis::Inferred));
        }
    }
}
