//! All that a recording's commands came to, and what they may have done out of sight.

use foldhash::{HashMap, HashSet};

use super::check::{Check, Ending, Kind, Lead, Unseen, Work};
use super::git::{self, Commit, GitWork};
use super::list::{Lister, Sources, check};
use super::names;
use super::results::{Result, results};
use super::selection::Selection;
use super::tree::{self, Job, Node, folder};
use crate::facts::{ExitStatus, Seq, clients};
use crate::receipt::programs::{Key, Trait, programs};
use crate::receipt::timeline::{CallIx, Timeline, TurnIx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doer {
    Call(CallIx),
    NoCall(Option<TurnIx>),
}

/// Every list is in the order of its commands.
#[derive(Debug, Default)]
pub struct Outcomes {
    pub checks: Vec<Check>,
    pub git: Vec<GitWork>,
    pub commits: Vec<Commit>,
    /// The commands that failed in a call which ended well, as behind a pipe or `|| true`.
    pub masked: Vec<usize>,
    unseen: HashMap<Work, Vec<Unseen>>,
    /// For each command, how it ended, unless it did no work of its own.
    endings: Vec<Option<Ending>>,
    /// And the innermost check that it is a part of.
    within: Vec<Option<usize>>,
    parents: Vec<Option<usize>>,
    /// The commands that connected to a daemon outside the recording.
    clients: HashSet<usize>,
    /// The commands that are in one of the public lists, by the call that is known to have run
    /// them, or else by their turn.
    notable: HashMap<Doer, Vec<usize>>,
}

impl Outcomes {
    pub fn new(sources: Sources) -> Outcomes {
        let Sources { timeline, names, scripts, .. } = sources;
        let nodes = tree::read(timeline, names, scripts, sources.own);
        let results = results(timeline, &nodes, scripts, sources.closed);
        let (git, commits) = git::read(timeline, names, (&nodes, &results), sources.commits);
        let checks = Lister { sources, nodes: &nodes, results: &results }.list();
        let clients = sources.network.daemons(|_| true);
        let clients =
            clients.filter_map(|it| timeline.command_index(it.event.process, it.seq)).collect();
        let mut it = Outcomes { checks, git, commits, clients, ..Outcomes::default() };
        for (index, (node, command)) in nodes.iter().zip(&timeline.commands).enumerate() {
            let own = it.checks.binary_search_by_key(&index, |it| it.command).ok();
            let within = own.or_else(|| it.within[node.parent?]);
            it.within.push(within);
            it.parents.push(node.parent);
            let is_idle = node.program.as_ref().is_some_and(|it| it.has(Key::Idle));
            it.endings.push(match results[index] {
                Result::Ended(ending) if !node.is_shim && !is_idle && node.job != Job::Inside => {
                    Some(ending)
                }
                _ => None,
            });
            let call = command.owner.call.map(|it| &timeline.calls[it.0]);
            let is_last = || {
                timeline
                    .command_at(command.process, Seq::MAX)
                    .is_some_and(|it| it.seq == command.seq)
            };
            let only_passes_on = node.does(Trait::Shell)
                || node.does(Trait::Asks)
                    && it.git.binary_search_by_key(&index, |it| it.command).is_err();
            if call.is_some_and(|it| it.exit == Some(ExitStatus::Code(0)))
                && matches!(command.exit, Some(ExitStatus::Code(1..)))
                && results[index] != Result::Ended(Ending::Interrupted)
                && node.is_given
                && !only_passes_on
                && is_last()
            {
                it.masked.push(index);
            }
            it.note_unseen(timeline, &nodes, index, results[index], own.is_some());
        }
        let listed = it.checks.iter().filter(|it| it.is_listed).map(|it| it.command);
        let git = it.git.iter().map(|it| it.command).chain(it.commits.iter().map(|it| it.command));
        let notable: std::collections::BTreeSet<_> =
            listed.chain(git).chain(it.masked.iter().copied()).collect();
        for index in notable {
            let owner = &timeline.commands[index].owner;
            it.notable
                .entry(owner.call.map_or(Doer::NoCall(owner.turn), Doer::Call))
                .or_default()
                .push(index);
        }
        it
    }

    fn note_unseen(
        &mut self,
        timeline: &Timeline,
        nodes: &[Node],
        index: usize,
        result: Result,
        is_check: bool,
    ) {
        let (node, owner) = (&nodes[index], &timeline.commands[index].owner);
        let Some(program) = node.program.as_ref().filter(|_| !node.is_shim) else { return };
        // The agent itself is a program that we know nothing of.
        let is_work = owner.basis.is_some() || !timeline.knows_calls() || node.is_run();
        let by_git = node.parent.is_some_and(|it| {
            git::is_builtin(&nodes[it]) && !program.name.windows(6).any(|it| it == b"hooks/")
        });
        if !is_work
            || owner.housekeeping
            || by_git
            || result == Result::Void
            || program.has(Key::Idle)
        {
            return;
        }
        let in_check = self.within[index].and_then(|it| self.checks[it].kind);
        // No socket shows that `kubectl exec` runs a command. And a test's database runs none.
        let is_remote = clients::server(program.name, program.arguments).is_some()
            || in_check.is_none() && self.clients.contains(&index);
        let is_unknown = node.job == Job::Unknown && in_check.is_none()
            || matches!(node.job, Job::Runner(_))
                && !is_check
                && !node.does(Trait::Spawns)
                && !node.does(Trait::Starts);
        let kind = names::kind_of(program);
        let is_retry = is_unknown
            && names::suggests_tests(program.name)
            && result == Result::Ended(Ending::Passed);
        for work in Work::all() {
            let says =
                |key, word: &str| program.entry.is_some_and(|it| it.has(key, word.as_bytes()));
            let may = match work {
                _ if is_unknown
                    || is_remote
                    || says(Key::May, "all")
                    || says(Key::May, work.name()) =>
                {
                    true
                }
                Work::Check(it) if result == Result::Unsure => kind == Some(it) || kind.is_none(),
                // A script for one kind may do the others' work with a program of its own, and a
                // compiler that other work starts builds at least a part.
                Work::Check(it) => {
                    node.job == Job::Unknown && in_check != Some(Kind::Tests) && it != Kind::Tests
                        || node.job == Job::Compiler
                            && (it == Kind::Build || says(Key::Implies, it.name()))
                        || says(Key::Implies, it.name()) && result != Result::Ended(Ending::Passed)
                }
                Work::Commit | Work::Push => false,
            };
            if may {
                let lead = match work {
                    _ if is_remote => Lead::Remote,
                    Work::Check(it) if result == Result::Unsure && kind == Some(it) => Lead::Unsure,
                    Work::Check(Kind::Tests) if is_retry => Lead::Retry,
                    _ if says(Key::May, "all") || says(Key::May, work.name()) => Lead::Able,
                    _ => Lead::Faint,
                };
                self.unseen.entry(work).or_default().push(Unseen { command: index, lead });
            }
        }
    }

    pub fn unseen(&self, work: Work) -> &[Unseen] {
        self.unseen.get(&work).map_or(&[], Vec::as_slice)
    }

    /// The innermost check that a command is, or is a part of.
    pub fn check_of(&self, command: usize) -> Option<&Check> {
        Some(&self.checks[self.within[command]?])
    }

    /// Any command as a check, unless it did no work of its own.
    pub fn as_check(&self, sources: Sources, index: usize) -> Option<Check> {
        let listed = self.check_of(index).filter(|it| it.command == index).cloned();
        let command = &sources.timeline.commands[index];
        listed.or_else(|| {
            let program = programs(&command.exec).pop()?;
            let selection = Selection::new(&program, &folder(sources.names, command));
            Some(Check {
                in_project: true,
                ..check(sources, index, index, self.endings[index]?, selection)
            })
        })
    }

    /// The command that started this one within its call, or that its process ran before.
    pub fn parent(&self, command: usize) -> Option<usize> {
        self.parents[command]
    }

    /// The commands that are listed checks, git's work or masked failures, in order.
    pub fn notable(&self, doer: Doer) -> &[usize] {
        self.notable.get(&doer).map_or(&[], Vec::as_slice)
    }

    pub fn listed(&self, command: usize) -> Option<&Check> {
        self.check_of(command).filter(|it| it.command == command && it.is_listed)
    }

    pub fn git_work(&self, command: usize) -> Option<&GitWork> {
        self.git.get(self.git.binary_search_by_key(&command, |it| it.command).ok()?)
    }

    pub fn commits_of(&self, command: usize) -> &[Commit] {
        let rest = &self.commits[self.commits.partition_point(|it| it.command < command)..];
        &rest[..rest.partition_point(|it| it.command == command)]
    }

    pub fn is_masked(&self, command: usize) -> bool {
        self.masked.binary_search(&command).is_ok()
    }
}
