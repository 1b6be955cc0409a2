//! Which commands are checks.

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::check::{Check, Ending, Kind, OwnCheck};
use super::names;
use super::results::Result;
use super::selection::{Selection, scripts};
use super::tree::{Job, Node, folder, typed};
use crate::facts::command::basename;
use crate::facts::{self, ExitStatus, ProcessId, Seq};
use crate::paths::normalize;
use crate::receipt::names::Names;
use crate::receipt::network::Network;
use crate::receipt::programs::{Key, Scripts, Trait, programs};
use crate::receipt::timeline::Timeline;

/// What outcomes are drawn from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub timeline: &'a Timeline,
    pub names: &'a Names,
    pub scripts: &'a Scripts,
    pub network: &'a Network,
    /// The processes whose output was cut off, if that was recorded.
    pub closed: Option<&'a HashSet<ProcessId>>,
    pub commits: &'a [(Seq, facts::Commit)],
    pub own: &'a [OwnCheck],
}

pub fn check(
    sources: Sources,
    index: usize,
    first: usize,
    ending: Ending,
    selection: Selection,
) -> Check {
    let Sources { timeline, names, .. } = sources;
    let command = &timeline.commands[index];
    let cwd = folder(names, command);
    let argv = typed(&timeline.commands[first].exec);
    // `pytest /tmp/try.py` is not about the project, and `make -C project` is.
    let is_ours = |word: &BString| timeline.project.holds(&normalize(&cwd, word));
    let parts = selection.parts();
    let in_project = match timeline.project.holds(&cwd) {
        true => parts.is_empty() || parts.iter().any(is_ours),
        false => argv.iter().skip(1).any(is_ours),
    };
    Check {
        command: index,
        kind: None,
        argv,
        cwd,
        exit: command.exit,
        ending,
        ended: timeline.ended(command.process),
        is_listed: true,
        implies: Vec::new(),
        hid: None,
        excused_by: None,
        through: None,
        started: Vec::new(),
        inner: None,
        in_project,
        selection,
    }
}

/// What a script runner started.
#[derive(Clone, Default)]
struct Started {
    checks: Vec<Check>,
    compiled: Option<Ending>,
    unknown: bool,
    /// The kinds whose runner only listed its tests, or the like.
    idle: Vec<Kind>,
}

pub struct Lister<'a> {
    pub sources: Sources<'a>,
    pub nodes: &'a [Node<'a>],
    pub results: &'a [Result],
}

impl Lister<'_> {
    /// Goes from the last command to the first, so that a runner meets what it started.
    pub fn list(&self) -> Vec<Check> {
        let mut started = HashMap::<Option<usize>, Started>::default();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let mut inner = started.remove(&Some(index)).unwrap_or_default();
            let Some(program) = node.program.as_ref().filter(|_| !node.is_shim) else { continue };
            inner.checks.sort_by_key(|it| it.command);
            let own = self.judge(index, &mut inner);
            let up = started.entry(node.above).or_default();
            up.checks.extend(inner.checks.into_iter().chain(own));
            up.idle.extend(
                inner
                    .idle
                    .into_iter()
                    .chain(names::kind_of(program).filter(|_| program.has(Key::Idle))),
            );
            up.unknown |= inner.unknown || node.job == Job::Unknown;
            let compiled = match self.results[index] {
                Result::Ended(ending) if node.job == Job::Compiler => Some(ending),
                _ => inner.compiled,
            };
            if up.compiled != Some(Ending::Failed) {
                up.compiled = compiled.or(up.compiled);
            }
        }
        let mut checks = started.remove(&None).unwrap_or_default().checks;
        checks.sort_by_key(|it| it.command);
        checks
    }

    /// The check that a command is, which takes the place of those of its kind that it started.
    fn judge(&self, index: usize, inner: &mut Started) -> Option<Check> {
        let (node, commands) = (&self.nodes[index], &self.sources.timeline.commands);
        let program = node.program.as_ref().filter(|_| node.is_run())?;
        let Result::Ended(ending) = self.results[index] else { return None };
        let scripts = scripts(program);
        let has = |kind| inner.checks.iter().any(|it| it.kind == Some(kind));
        let is_default = matches!(scripts[..], [] | [b"all"]) && !program.does(Trait::Named);
        let (kind, by_name) = match node.job {
            Job::Check(kind) | Job::Own(kind) => (Some(kind), true),
            Job::Runner(Some(Kind::Build)) if is_default => (
                (inner.compiled.is_some() || inner.checks.is_empty()).then_some(Kind::Build),
                false,
            ),
            Job::Runner(Some(kind)) => {
                ((has(kind) || !inner.idle.contains(&kind)).then_some(kind), true)
            }
            // GNU's name for the tests.
            _ if scripts == [b"check"]
                && program.does(Trait::Tasks)
                && inner.checks.is_empty()
                && inner.unknown =>
            {
                (Some(Kind::Tests), true)
            }
            _ => (
                inner
                    .compiled
                    .filter(|it| ending == Ending::Passed || *it == ending)
                    .map(|_| Kind::Build),
                false,
            ),
        };
        let Some(kind) = kind else {
            for check in &mut inner.checks {
                check.through = Some(node.first);
                let went_on = ending == Ending::Passed && check.ending == Ending::Failed;
                check.excused_by = check.excused_by.or(went_on.then_some(node.first));
            }
            // `make lint test` stands for both, also if their programs are not known.
            let mut kinds =
                scripts.iter().filter_map(|it| Some(names::script(it)?.0)).filter(|it| {
                    inner.unknown && !inner.checks.iter().any(|check| check.kind == Some(*it))
                });
            let kind = kinds.next().filter(|_| ending == Ending::Passed)?;
            let selection = Selection::new(program, &folder(self.sources.names, &commands[index]));
            return Some(Check {
                kind: Some(kind),
                implies: kinds.collect(),
                ..check(self.sources, index, node.first, ending, selection)
            });
        };

        let (same, mut others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut inner.checks).into_iter().partition(|it| it.kind == Some(kind));
        others.iter_mut().for_each(|it| it.is_listed &= !by_name);
        let mut it = check(
            self.sources,
            index,
            node.first,
            ending,
            Selection::new(program, &folder(self.sources.names, &commands[index])),
        );
        (it.kind, it.implies) = (Some(kind), Kind::listed(program.entry, Key::Implies).collect());
        let passed = others.iter().filter(|it| by_name && it.ending == Ending::Passed);
        let implied: HashSet<_> = same.iter().chain(passed).flat_map(|it| &it.implies).collect();
        it.implies.extend(
            implied.into_iter().filter(|kind| others.iter().all(|it| it.kind != Some(**kind))),
        );
        it.started = same
            .iter()
            .take(20)
            .flat_map(|it| it.argv.iter().chain(&it.started))
            .cloned()
            .collect();
        if inner.compiled.take() == Some(Ending::Passed) {
            it.implies.extend([Kind::Build, Kind::Typecheck]);
        }
        if !matches!(node.job, Job::Check(_)) {
            self.narrow(&mut it, node, &same);
        }
        if let [only] = &same[..] {
            it.inner = only.inner.clone().or_else(|| Some(only.selection.clone().into()));
        }
        let mut latest = HashMap::default();
        latest.extend(same.iter().map(|it| (&it.selection, it)));
        let unpassed = latest.values().filter(|it| it.ending != Ending::Passed || it.hid.is_some());
        match (ending, unpassed.map(|it| it.hid.unwrap_or(it.command)).min()) {
            (Ending::Passed, hid) => it.hid = hid,
            (Ending::Failed, None) if !same.is_empty() || !by_name && inner.compiled.is_none() => {
                it.excused_by =
                    others.iter().find(|it| it.ending == Ending::Failed).map(|it| it.command);
            }
            _ => {}
        }
        // A script that expects the failure, or tries something else, ends well.
        let expects = |&script: &usize| {
            let name = self.nodes[script].program.as_ref().map_or(&[][..], |it| it.name);
            let is_shell = programs(&commands[script].exec).iter().any(|it| it.does(Trait::Shell));
            commands[script].exit == Some(ExitStatus::Code(0))
                && commands[script].owner.basis.is_some()
                && (!is_shell || names::suggests_tests(name))
        };
        it.excused_by =
            it.excused_by.or(node.script.filter(|it| ending == Ending::Failed && expects(it)));
        inner.checks = others;
        Some(it)
    }

    /// A script's own words say what all of its kind is. Only what is added to them chooses a part.
    fn narrow(&self, check: &mut Check, node: &Node, started: &[Check]) {
        let selection = &mut check.selection;
        if let Job::Own(_) = node.job {
            let words = self.sources.own.iter().flat_map(|it| &it.command.words);
            let named: Vec<_> = words.map(|it| normalize(&selection.folder, it)).collect();
            selection.parts.retain(|it| !named.contains(it));
        }
        let program = node.program.as_ref();
        let has_more = program.is_some_and(|it| it.arguments.iter().any(|it| it == "--"))
            || !selection.parts.is_empty()
            || program.is_some_and(|it| {
                it.operands().count() < it.words().count() && !it.does(Trait::Tasks)
            });
        if has_more && !started.is_empty() {
            let added = |word: &&BString| {
                let last = basename(word);
                let value = last
                    .rsplit(|byte| *byte == b'=')
                    .next()
                    .filter(|it| !it.is_empty())
                    .unwrap_or(last.strip_suffix(b"=").unwrap_or(last));
                check.argv.iter().any(|it| it.contains_str(value))
            };
            selection.parts =
                started.iter().flat_map(|it| &it.selection.parts).filter(added).cloned().collect();
            selection
                .filters
                .extend(started.iter().flat_map(|it| &it.selection.filters).filter(added).cloned());
        }
        if program.and_then(names::runner).is_some_and(|it| it.1) {
            selection.filters.push(selection.verb.clone());
        }
    }
}
