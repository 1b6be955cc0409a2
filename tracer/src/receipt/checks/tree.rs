//! Every command, read once, with what started it.

use bstr::BString;

use super::check::{Kind, OwnCheck};
use super::names;
use crate::facts::Exec;
use crate::facts::command::basename;
use crate::receipt::names::Names;
use crate::receipt::programs::{Fit, Key, Program, Role, Scripts, Trait, programs};
use crate::receipt::timeline::{Basis, Command, Timeline};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// It is a check in its own right.
    Check(Kind),
    /// A script runner, with the kind that its script's name gives.
    Runner(Option<Kind>),
    /// One that the project has named.
    Own(Kind),
    Compiler,
    /// It runs no check in its own process.
    Plain,
    Unknown,
    /// It is part of a check or an installer, and means nothing by itself.
    Inside,
}

pub struct Node<'a> {
    /// The command that started it or that its process ran before, unless a call begins between them.
    pub parent: Option<usize>,
    /// What does the work. It is left unread for [`Job::Inside`].
    pub program: Option<Program<'a>>,
    pub job: Job,
    /// The nearest check or script runner above it.
    pub above: Option<usize>,
    /// The nearest program above it that we know nothing of.
    pub script: Option<usize>,
    /// The first exec of this run in its process, where a version manager's shim came first.
    pub first: usize,
    /// Its process went on to the real program.
    pub is_shim: bool,
    /// Only shells and launchers stand between it and its call.
    pub is_given: bool,
    seals: bool,
}

impl Node<'_> {
    pub fn does(&self, wanted: Trait) -> bool {
        self.program.as_ref().is_some_and(|it| it.does(wanted))
    }

    pub fn is_run(&self) -> bool {
        matches!(self.job, Job::Check(_) | Job::Runner(_) | Job::Own(_))
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.program
            .as_ref()
            .is_some_and(|it| it.known.is_some() && it.short_name() == name.as_bytes())
    }
}

pub fn read<'a>(
    timeline: &'a Timeline,
    names: &Names,
    scripts: &Scripts,
    own: &[OwnCheck],
) -> Vec<Node<'a>> {
    let commands = &timeline.commands;
    let mut nodes: Vec<Node> = Vec::with_capacity(commands.len());
    for (index, command) in commands.iter().enumerate() {
        // An agent may be started by `npm run`, or by a test suite.
        let is_same_work = |&parent: &usize| {
            parent < index
                && (commands[parent].owner.call == command.owner.call
                    || command.owner.basis == Some(Basis::Inferred))
        };
        let parent = timeline.command_before(command).filter(is_same_work);
        let up = parent.map(|it| (it, &nodes[it]));
        let above = up.and_then(|(at, up)| if up.is_run() { Some(at) } else { up.above });
        let script =
            up.and_then(|(at, up)| if up.job == Job::Unknown { Some(at) } else { up.script });
        let is_given = up.is_none_or(|(at, up)| {
            let launches = up.job == Job::Plain
                && (!up.does(Trait::Subcommands) || commands[at].process == command.process);
            up.is_given && launches
        });
        let is_sealed = up.is_some_and(|(_, up)| up.seals);
        let (program, job, first) = (None, Job::Inside, index);
        let mut node = Node {
            parent,
            program,
            job,
            above,
            script,
            first,
            is_shim: false,
            is_given,
            seals: true,
        };

        let in_process = |it: &usize| commands[*it].process == command.process;
        let earlier = [above, script].into_iter().flatten().filter(in_process).max();
        if !is_sealed || earlier.is_some() {
            let program = programs(&command.exec).pop();
            let is_same = |it: &usize| {
                nodes[*it].program.as_ref().zip(program.as_ref()).is_some_and(|(a, b)| {
                    (a.short_name(), a.arguments) == (b.short_name(), b.arguments)
                })
            };
            if let Some(shim) = earlier.filter(is_same) {
                nodes[shim].is_shim = true;
                node = Node { parent, program, is_shim: false, ..nodes[shim] };
            } else if !is_sealed {
                let is_own = |it: &&OwnCheck| it.command.fit(names, scripts, command) == Fit::Yes;
                let by_table = || program.as_ref().map_or(Job::Unknown, |it| job_of(it, is_given));
                node.job = own.iter().find(is_own).map_or_else(by_table, |it| Job::Own(it.kind));
                node.program = program;
                node.seals = match node.job {
                    Job::Check(_) => !node.does(Trait::Suite),
                    // A runner that only lists its tests starts them for that.
                    Job::Plain => {
                        node.does(Trait::Hides)
                            || node
                                .program
                                .as_ref()
                                .is_some_and(|it| Kind::listed(it.entry, Key::Is).next().is_some())
                    }
                    job => job == Job::Compiler,
                };
            }
        }
        nodes.push(node);
    }
    nodes
}

fn job_of(program: &Program, is_given: bool) -> Job {
    let does = |it| program.does(it);
    let is_runner = [Trait::Starts, Trait::Task, Trait::Tasks, Trait::Named].into_iter().any(does);
    let may = program.entry.is_some_and(|it| it.words(Key::May).next().is_some());
    match Kind::listed(program.entry, Key::Is).next() {
        _ if program.entry.is_none() => Job::Unknown,
        _ if program.has(Key::Idle) && !does(Trait::Shell) => Job::Plain,
        Some(_) if does(Trait::Part) && !is_given => Job::Compiler,
        Some(kind) => Job::Check(kind),
        None if is_runner && !program.has(Key::Inline) => {
            Job::Runner(names::runner(program).map(|it| it.0))
        }
        None if may || does(Trait::Plain) || does(Trait::Hides) || does(Trait::Shell) => Job::Plain,
        None => Job::Unknown,
    }
}

/// The command as someone would type it, without the interpreter that a `#!` line adds.
pub fn typed(exec: &Exec) -> Vec<BString> {
    let all = programs(exec);
    let is_script = |it: &&Program| it.role == Role::Started && it.name == exec.program;
    match all.iter().rfind(is_script).filter(|it| it.arguments.len() + 1 < exec.argv.len()) {
        Some(script) => {
            let is_found = script.name.starts_with(b"/") && script.known.is_some();
            let name = if is_found { basename(script.name) } else { script.name };
            [name.into()].into_iter().chain(script.arguments.iter().cloned()).collect()
        }
        None => exec.argv.clone(),
    }
}

pub fn folder(names: &Names, command: &Command) -> BString {
    command.exec.cwd.as_ref().map_or("/".into(), |cwd| names.shown(cwd))
}
