//! Whether the script or module that an interpreter was told to run was there.
//!
//! Interpreters end with the same status for a missing module as many modules do for a failure. One
//! that found nothing to run starts no program and changes no file.

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::program::{Program, Role, programs};
use super::table::{Key, Trait};
use crate::facts::command::basename;
use crate::facts::{BatchIndex, ExitStatus, Fact, Operation, ProcessId, Seq};
use crate::receipt::timeline::{Command, Timeline};

/// The probe watches at least this many arguments for a file that is not found.
const WATCHED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sure {
    No,
    Perhaps,
    Yes,
}

#[derive(Debug, Default)]
pub struct Scripts {
    doubts: HashMap<ProcessId, Doubt>,
    /// When each module was first seen at work.
    at_work: HashMap<BString, Seq>,
}

/// The script that a process was last told to run.
#[derive(Debug)]
struct Doubt {
    name: BString,
    ran: Sure,
    /// For a module, its name and its interpreter's.
    module: Option<BString>,
    /// From that exec to the exit.
    life: (Seq, Seq),
    /// The first event that showed it at work.
    worked: Option<Seq>,
}

impl Scripts {
    /// `missing` has the words of their `argv` that processes looked for in vain.
    pub fn new(timeline: &Timeline, missing: &HashSet<(ProcessId, u32)>) -> Scripts {
        let before = |it: &Command| timeline.command_before(it);
        let went_on: HashSet<_> = timeline.commands.iter().filter_map(before).collect();
        let mut scripts = Scripts::default();
        for (index, command) in timeline.commands.iter().enumerate() {
            let (Some(ExitStatus::Code(status)), exec) = (command.exit, &command.exec) else {
                continue;
            };
            let is_done = status == 0 || went_on.contains(&index);
            let may_have_module =
                || exec.argv.iter().take(8).any(|it| it.starts_with(b"-") && it.contains(&b'm'));
            if is_done && (status != 0 || !may_have_module()) {
                continue;
            }
            let all = programs(exec);
            for (outer, inner) in all.iter().zip(&all[1..]) {
                let entry = outer.entry;
                let module = (inner.role == Role::Module)
                    .then(|| BString::from([outer.name, inner.name].join(&0)));
                let place = exec.argv.len().saturating_sub(inner.arguments.len() + 1);
                let ran = match inner.role {
                    // `#!/usr/bin/env` did not find the interpreter.
                    Role::Started
                        if matches!(status, 126 | 127)
                            && basename(outer.name) == b"env"
                            && inner.name == exec.program
                            && place > 0 =>
                    {
                        Sure::No
                    }
                    Role::Module
                        if status == 1
                            && !entry.is_some_and(|it| it.has(Key::Bundled, inner.name)) =>
                    {
                        Sure::Perhaps
                    }
                    Role::Script if entry.is_some_and(|it| it.has_status(Key::Absent, status)) => {
                        let launcher = before(command).map(|it| &timeline.commands[it].exec);
                        let is_watched = exec.executable.is_some()
                            && place <= WATCHED
                            && !outer.does(Trait::Applet);
                        match missing.contains(&(command.process, place as u32)) {
                            _ if launcher.is_some_and(|it| it.program == inner.name) => Sure::Yes,
                            // It may go on to try extensions, or the folders of PATH.
                            true if !basename(inner.name).contains(&b'.')
                                && !inner.name.contains(&b'/') =>
                            {
                                Sure::Perhaps
                            }
                            true => Sure::No,
                            false if is_watched => Sure::Yes,
                            false => Sure::Perhaps,
                        }
                    }
                    _ => Sure::Yes,
                };
                if ran == Sure::Yes {
                    module.into_iter().for_each(|it| scripts.saw_module(it, command.seq));
                } else {
                    let end = timeline.ended(command.process).map_or(Seq::MAX, |it| it.0);
                    let (name, life) = (inner.name.into(), (command.seq, end));
                    let doubt = Doubt { name, ran, module, life, worked: None };
                    scripts.doubts.insert(command.process, doubt);
                    break;
                }
            }
        }
        scripts
    }

    /// Takes over what an `earlier` look at the recording has settled, and says which runs of file
    /// events could settle another doubt, if there is one.
    pub fn unsettled(&mut self, earlier: &Scripts) -> Option<impl Fn(BatchIndex) -> bool + use<>> {
        for (module, &seq) in &earlier.at_work {
            self.saw_module(module.clone(), seq);
        }
        for (&process, doubt) in &earlier.doubts {
            doubt.worked.inspect(|&seq| self.saw_work(process, seq));
        }
        let new = self.doubts.iter().filter(|(process, _)| !earlier.doubts.contains_key(process));
        let mut lives: Vec<_> = new.map(|(_, it)| it.life).collect();
        lives.sort_unstable();
        for index in 1..lives.len() {
            lives[index].1 = lives[index].1.max(lives[index - 1].1);
        }
        (!lives.is_empty()).then_some(move |run: BatchIndex| {
            let begun = lives.partition_point(|it| it.0 <= run.last);
            lives[..begun].last().is_some_and(|it| it.1 >= run.first)
        })
    }

    pub fn settle(&mut self, seq: Seq, fact: &Fact) {
        let Fact::Event(event) = fact else { return };
        let Some(file) = event.operation.file() else { return };
        let is_read = matches!(event.operation, Operation::Open { write: false, .. });
        let is_output = matches!(event.operation, Operation::Write { .. });
        // Python caches its own modules as it starts, and its complaint may go to a file.
        let is_start = || file.name.path.contains_str("/__pycache__");
        if self.doubts.contains_key(&event.process) && !(is_read || is_output || is_start()) {
            self.saw_work(event.process, seq);
        }
    }

    fn saw_work(&mut self, process: ProcessId, seq: Seq) {
        let doubt = self.doubts.get_mut(&process);
        let Some(doubt) = doubt.filter(|it| it.worked.is_none() && seq > it.life.0) else { return };
        (doubt.ran, doubt.worked) = (Sure::Yes, Some(seq));
        doubt.module.clone().into_iter().for_each(|it| self.saw_module(it, seq));
    }

    fn saw_module(&mut self, module: BString, seq: Seq) {
        let first = self.at_work.entry(module).or_insert(seq);
        *first = seq.min(*first);
    }

    /// Whether the last of `programs`, which are the first of the command's, really ran.
    pub fn ran(&self, command: &Command, programs: &[Program]) -> Sure {
        let doubt = self.doubts.get(&command.process);
        let doubt = doubt.filter(|doubt| programs.iter().any(|it| it.name == doubt.name));
        let ran_before = |it: &Doubt| {
            it.module
                .as_ref()
                .and_then(|it| self.at_work.get(it))
                .is_some_and(|seq| *seq < it.life.0)
        };
        doubt.filter(|it| !ran_before(it)).map_or(Sure::Yes, |it| it.ran)
    }
}
