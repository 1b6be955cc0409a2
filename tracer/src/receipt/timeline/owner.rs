//! Whose an event is.

use bstr::{BString, ByteSlice};

use super::housekeeping::Role;
use super::process::{Branch, Doubt, Membership, ProcessIx};
use super::windows::Cover;
use super::{Basis, CallIx, Owner, Timeline, TurnIx};
use crate::facts::command::basename;
use crate::facts::mark::Work;
use crate::facts::{Event, FileType, Name, Operation, Seq};
use crate::paths;

/// By how many calls an agent under an editor may be behind in telling of them.
const LOOKAHEAD: usize = 8;

impl Timeline {
    /// Places any event. `shown` gives a name's path as the recorded command sees it.
    pub fn owner(&self, seq: Seq, event: &Event, shown: &dyn Fn(&Name) -> BString) -> Owner {
        let owner = self.owner_by_calls(seq, event, shown);
        let file = event.operation.file().filter(|_| !self.project.changes.is_empty());
        let checkout =
            file.is_some_and(|it| self.is_checkout(seq, event, &shown(&it.name), &owner));
        Owner {
            checkout,
            housekeeping: owner.housekeeping || checkout && owner.basis.is_none(),
            ..owner
        }
    }

    fn owner_by_calls(&self, seq: Seq, event: &Event, shown: &dyn Fn(&Name) -> BString) -> Owner {
        let Some(process) = self.processes.find(event.process) else {
            let turn = self.turn_at(seq, None);
            return Owner { turn, basis: Some(Basis::Ambiguous), ..Owner::default() };
        };
        let path = || Some(shown(&event.operation.file()?.name));
        if let Some(owner) = self.touched_for(process, seq, path) {
            return owner;
        }
        let owner = self.owner_of_process(process, seq);
        if event.operation.is_beyond_files() && owner.basis.is_none() {
            return self.tool_beyond_files(process, seq, event).unwrap_or(owner);
        }
        let has_tools = self.housekeeping.knows_an_agent() || self.stream.is_some();
        let Some(file) = event.operation.file().filter(|_| has_tools) else {
            return owner;
        };
        let record = &self.processes[process];
        let exec = record.command_at(seq).map(|command| &*self.commands[command].exec);
        if self.is_set_up(process, seq, event, &owner, shown)
            || self.housekeeping.is_plumbing(&event.operation, exec, shown)
        {
            return Owner { turn: owner.turn, housekeeping: true, ..Owner::default() };
        }
        let branch = record.period_at(seq).branch;
        if branch.is_none() && owner.basis.is_some() {
            return owner;
        }
        let names = [Some(&file.name), event.operation.destination()];
        let touched: Vec<_> = names.into_iter().flatten().map(shown).collect();
        let mut role =
            touched.iter().map(|it| self.housekeeping.role(it)).max().unwrap_or(Role::Other);
        // A folder may hold settings.
        if file.kind == FileType::Dir && event.operation.destination().is_some() {
            role = role.max(Role::State);
        }
        // Only an agent keeps its own settings, with the help of git for those of its plugins.
        // A copy of its program may unpack its files.
        let keeps = || {
            self.is_agent(process, seq)
                || branch.is_some_and(|it| self.is_git(it))
                || role == Role::State && exec.is_some_and(|it| self.housekeeping.is_agent(it))
        };
        if role != Role::Own && role != Role::Other && !keeps() {
            role = Role::Other;
        }
        let by_tool =
            branch.and_then(|branch| self.tool_at_work(branch, seq, event, &touched, role));
        let housekeeping = role != Role::Other && owner.basis.is_none();
        by_tool.unwrap_or_else(|| match branch.filter(|_| owner.basis.is_none() && !housekeeping) {
            Some(branch) => self.by_hindsight(branch, seq, &touched).unwrap_or(owner),
            None => Owner { housekeeping, ..owner },
        })
    }

    /// For what an agent under an editor did while no call that fits was known to be open.
    fn by_hindsight(&self, branch: Branch, seq: Seq, touched: &[BString]) -> Option<Owner> {
        self.stream.filter(|&agent| agent == branch.agent)?;
        let open = self.open_turns.at(seq);
        // It may tell of an edit well after it has made it.
        let names_it = |call: &CallIx| {
            let window = &self.windows[call.0];
            window.work == Work::Edit
                && window.began().seq >= seq
                && window.paths.iter().any(|named| touched.iter().any(|path| path == named))
                && self.works_for(branch, *call)
        };
        let calls = open.iter().flat_map(|turn| {
            let calls = &self.turns[turn.0].calls;
            let next = calls.partition_point(|call| self.windows[call.0].began().seq < seq);
            calls[next..].iter().take(LOOKAHEAD)
        });
        if let Some(call) = calls.copied().find(names_it) {
            return Some(self.one_of(&[call], Basis::Window, seq));
        }
        // With several sessions at work, it may be for any of them.
        let latest = open.iter().filter_map(|turn| self.turns[turn.0].calls.last());
        (open.len() > 1).then(|| Owner { turn: None, ..self.ambiguous(latest, seq) })
    }

    /// Whether the process is an agent itself, and nothing that one has started.
    pub(super) fn is_agent(&self, process: ProcessIx, seq: Seq) -> bool {
        let record = &self.processes[process];
        match record.period_at(seq).branch {
            Some(branch) => branch.root == branch.agent,
            None => (record.command_at(seq))
                .is_some_and(|command| self.housekeeping.is_agent(&self.commands[command].exec)),
        }
    }

    /// The owner of whatever the process does at `seq`, where the file makes no difference.
    pub(super) fn owner_of_process(&self, process: ProcessIx, seq: Seq) -> Owner {
        match self.covering(process, seq) {
            Some((open, Basis::Ambiguous)) => return self.shared_by(&open, process, seq),
            Some((open, basis)) => return self.one_of(&open, basis, seq),
            None => {}
        }
        let period = self.processes[process].period_at(seq);
        let membership = &self.memberships[period.membership];
        let agent = period.branch.map(|branch| branch.agent);
        match (membership.call, membership.basis) {
            (Some(call), Some(basis)) => self.one_of(&[call], basis, seq),
            _ if membership.doubt == Some(Doubt::Shared) => {
                self.shared_by(&membership.candidates, process, period.from.seq)
            }
            (_, Some(_)) => {
                let owner =
                    self.ambiguous(membership.candidates.iter().chain(&membership.bound), seq);
                Owner { turn: owner.turn.or(membership.turn), ..owner }
            }
            _ if self.harnesses.processes.contains(&process) => {
                let open = self.turns_of(process, seq);
                let only = open.first().copied().filter(|_| open.len() == 1);
                Owner { turn: only.or(membership.turn), ..Owner::default() }
            }
            _ => Owner {
                turn: membership.turn.or_else(|| self.turn_at(seq, agent)),
                ..Owner::default()
            },
        }
    }

    /// The marked calls that cover the process at `seq`, if any do.
    pub(super) fn covering(&self, process: ProcessIx, seq: Seq) -> Option<(Vec<CallIx>, Basis)> {
        if self.covers.is_empty() {
            return None;
        }
        let named = self.open_calls(Cover::Process(process), seq);
        if !named.is_empty() {
            let is_shared = named.iter().any(|call| self.windows[call.0].work == Work::Shared);
            return Some((named.to_vec(), if is_shared { Basis::Ambiguous } else { Basis::Pid }));
        }
        let membership = &self.memberships[self.processes[process].period_at(seq).membership];
        let open = membership.is_loose().then(|| self.loose_calls(membership, seq))?;
        match open.is_empty() {
            true => self.helped(process, seq).map(|open| (open, Basis::Ambiguous)),
            false => Some((open, Basis::Window)),
        }
    }

    /// The open calls that were marked without `--pid`, but for those of a turn other than the one
    /// that the process names.
    pub(super) fn loose_calls(&self, membership: &Membership, seq: Seq) -> Vec<CallIx> {
        let fits = |call: &CallIx| {
            let turns = [None, Some(self.calls[call.0].turn), self.windows[call.0].label];
            turns.contains(&membership.turn)
        };
        self.open_calls(Cover::Loose(membership.bound), seq).iter().copied().filter(fits).collect()
    }

    pub(super) fn open_calls(&self, cover: Cover, seq: Seq) -> &[CallIx] {
        self.covers.get(&cover).map_or(&[], |open| open.at(seq))
    }

    /// The call for which an agent, or something that it keeps around, touched these paths, which
    /// have this `role`.
    fn tool_at_work(
        &self,
        branch: Branch,
        seq: Seq,
        event: &Event,
        touched: &[BString],
        role: Role,
    ) -> Option<Owner> {
        let window = |call: &CallIx| &self.windows[call.0];
        let reads = matches!(
            event.operation,
            Operation::Open { write: false, created: false, truncated: false, .. }
        );
        let mut able = self.open_calls(Cover::Agent(branch.agent), seq).to_vec();
        able.retain(|&call| {
            self.works_for(branch, call) && (reads || window(&call).work != Work::Look)
        });
        let those =
            |fits: &dyn Fn(&CallIx) -> bool| able.iter().copied().filter(fits).collect::<Vec<_>>();

        let makes_folder = matches!(event.operation, Operation::Mkdir { .. });
        let near: fn(&[u8], &[u8]) -> bool = if makes_folder { leads_to } else { is_draft_of };
        for fits in [is_itself, near] {
            let names = |named: &String| touched.iter().any(|path| fits(path, named.as_bytes()));
            let mut naming = those(&|call| window(call).paths.iter().any(names));
            // A failed edit stays open, and the agent's next try names the same file.
            if naming.iter().any(|call| !window(call).abandoned) {
                naming.retain(|call| !window(call).abandoned);
            }
            if !naming.is_empty() {
                return Some(self.one_of(&naming, Basis::Path, seq));
            }
        }
        let free = |call: &CallIx| window(call).is_free();
        let mut working = those(&|call| free(call) && !window(call).abandoned);
        let is_in_project = || touched.iter().any(|path| self.housekeeping.is_in_project(path));
        match role {
            // An agent that we do not know keeps its logs somewhere.
            Role::Other
                if !self.housekeeping.knows_an_agent()
                    && branch.root == branch.agent
                    && !is_in_project() =>
            {
                return (!working.is_empty()).then(|| self.ambiguous(working.iter(), seq));
            }
            Role::Other => {}
            // The agent also saves its settings when a person allows a call for good.
            Role::Settings if branch.root == branch.agent && !reads => {
                return (!working.is_empty()).then(|| self.ambiguous(working.iter(), seq));
            }
            // Among the agent's own files, only a server's work is a call's.
            _ => {
                working.retain(|&call| self.serves(branch, call) && self.helps(branch));
                return (!working.is_empty()).then(|| self.one_of(&working, Basis::Window, seq));
            }
        }
        if !working.is_empty() {
            return Some(self.one_of(&working, Basis::Window, seq));
        }
        // An interrupted server may go on, and an edit may land on a file that it did not name.
        let astray = !reads && branch.root == branch.agent && is_in_project();
        let possible = those(&|call| match window(call).work {
            Work::Edit => astray && !window(call).abandoned,
            _ => free(call) && branch.root != branch.agent,
        });
        (!possible.is_empty()).then(|| self.ambiguous(possible.iter(), seq))
    }

    /// The call for which an agent, or a server of its, used a socket or sent a signal.
    fn tool_beyond_files(&self, process: ProcessIx, seq: Seq, event: &Event) -> Option<Owner> {
        let branch = self.processes[process].period_at(seq).branch?;
        let mut open = self.open_calls(Cover::Agent(branch.agent), seq).to_vec();
        open.retain(|call| !self.windows[call.0].abandoned);
        let is_free = |call: &CallIx| self.windows[call.0].is_free();
        if branch.root != branch.agent {
            open.retain(|call| is_free(call) && self.works_for(branch, *call));
            return (!open.is_empty()).then(|| self.one_of(&open, Basis::Window, seq));
        }
        // The agent has traffic of its own all the while.
        open.retain(|call| is_free(call) || self.calls[call.0].fetches());
        let connects = matches!(event.operation, Operation::Connect(_));
        (connects && !open.is_empty()).then(|| self.ambiguous(open.iter(), seq))
    }

    /// Whether this part of an agent is one that does the work of such a call.
    pub(super) fn works_for(&self, branch: Branch, call: CallIx) -> bool {
        let (root, window) = (&self.processes[branch.root], &self.windows[call.0]);
        let itself = branch.root == branch.agent;
        let (serves, helps) = (self.serves(branch, call), || self.helps(branch));
        match window.work {
            _ if root.messenger && !itself => false,
            Work::Edit | Work::Look => itself || helps(),
            Work::Server => serves,
            Work::Other => itself || serves || (root.began > window.began() && helps()),
            Work::Any | Work::Shared | Work::Shell | Work::Delegate => false,
        }
    }

    /// Whether it is apart from the agent, and was there for the whole of the call.
    pub(super) fn serves(&self, branch: Branch, call: CallIx) -> bool {
        let (root, window) = (&self.processes[branch.root], &self.windows[call.0]);
        branch.root != branch.agent
            && root.began < window.began()
            && (root.ended >= window.ended() || window.abandoned)
    }

    /// Hooks are run by a shell, and git is how agents take their snapshots.
    fn helps(&self, branch: Branch) -> bool {
        !self.processes[branch.root].shell && !self.is_git(branch)
    }

    fn is_git(&self, branch: Branch) -> bool {
        let command = self.processes[branch.root].command_at(Seq::MAX);
        command.is_some_and(|it| basename(&self.commands[it].exec.program) == b"git")
    }

    fn one_of(&self, calls: &[CallIx], basis: Basis, seq: Seq) -> Owner {
        let &[call] = calls else { return self.ambiguous(calls.iter(), seq) };
        Owner {
            turn: Some(self.calls[call.0].turn),
            call: Some(call),
            basis: Some(basis),
            late: self.windows[call.0].is_late(seq),
            ..Owner::default()
        }
    }

    pub(super) fn ambiguous<'a>(
        &self,
        candidates: impl Iterator<Item = &'a CallIx>,
        seq: Seq,
    ) -> Owner {
        let candidates: Vec<_> = candidates.copied().collect();
        let mut turns = candidates.iter().map(|call| self.calls[call.0].turn);
        let turn = match turns.next() {
            Some(first) => turns.all(|turn| turn == first).then_some(first),
            None => self.turn_at(seq, None),
        };
        Owner { turn, basis: Some(Basis::Ambiguous), candidates, ..Owner::default() }
    }

    /// The newest turn that was open. Where several agents are at work, each has its own.
    fn turn_at(&self, seq: Seq, agent: Option<ProcessIx>) -> Option<TurnIx> {
        let open = self.open_turns.at(seq);
        let newest = open.iter().rev().copied().find(|turn| {
            agent.is_none() || self.speakers[turn.0].is_none_or(|by| Some(by) == agent)
        });
        // A harness's turns go on side by side, so the newest is no likelier than the others.
        newest.filter(|turn| open.len() == 1 || !self.harnesses.turns.contains_key(turn))
    }
}

fn is_itself(path: &[u8], named: &[u8]) -> bool {
    path == named
}

fn leads_to(folder: &[u8], named: &[u8]) -> bool {
    paths::within(named, folder).is_some()
}

/// Whether `path` is a temporary file that is to be renamed to `named`.
fn is_draft_of(path: &[u8], named: &[u8]) -> bool {
    path.strip_prefix(named).is_some_and(|rest| {
        rest.starts_with(b".") && rest.contains_str(".tmp") && !rest.contains(&b'/')
    })
}
