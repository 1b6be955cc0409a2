//! How each command ended, by its own status and by those of the commands that it started.

use foldhash::{HashMap, HashSet};

use super::check::{Ending, Kind};
use super::tree::{Job, Node};
use crate::facts::{ExitStatus, ProcessId};
use crate::receipt::programs::{Key, Scripts, Sure, Trait, programs};
use crate::receipt::timeline::Timeline;

const SIGPIPE: u8 = libc::SIGPIPE as u8;
/// A wrapper's statuses for a hang-up, an interrupt, a kill, a closed pipe and a termination.
const KILLED: [u8; 5] = [129, 130, 137, 141, 143];
/// Python's, when it cannot flush its output.
const UNFLUSHED: u8 = 120;
const TIMED_OUT: u8 = 124;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Result {
    Ended(Ending),
    /// It never got to its work: a usage error, or a missing runner.
    Void,
    /// It failed, or its script was not there.
    Unsure,
}

/// What the commands that one started came to.
#[derive(Clone, Copy, Default)]
struct Below {
    any: bool,
    failed: bool,
    void: bool,
    unsure: bool,
    interrupted: bool,
    closed: bool,
}

/// `closed` has the processes whose output was cut off, if that was recorded.
pub fn results(
    timeline: &Timeline,
    nodes: &[Node],
    scripts: &Scripts,
    closed: Option<&HashSet<ProcessId>>,
) -> Vec<Result> {
    let commands = &timeline.commands;
    let ended = |index: usize| timeline.ended(commands[index].process).map(|it| it.0);
    let survivors: HashSet<_> = timeline.end.iter().flat_map(|it| &it.survivors).collect();
    // Without the fact, a reader that left early is the only sign.
    let mut readers = HashMap::default();
    for (index, node) in nodes.iter().enumerate().filter(|_| closed.is_none()) {
        let stops = node.program.as_ref().is_some_and(|it| {
            it.arguments.iter().any(|it| it.starts_with(b"-q") || it.starts_with(b"-m"))
        });
        if let Some(end) =
            ended(index).filter(|_| node.is_called("head") || node.is_called("grep") && stops)
        {
            let first = readers.entry(commands[index].owner.call).or_insert(end);
            *first = end.min(*first);
        }
    }
    // A program that is being stopped may end with any status.
    let mut stopped = vec![false; nodes.len()];
    for (index, parent) in nodes.iter().enumerate().filter_map(|(at, it)| Some((at, it.parent?))) {
        stopped[index] = stopped[parent]
            && nodes[parent].job != Job::Unknown
            && !nodes[parent].does(Trait::Shell)
            || match commands[parent].exit {
                Some(ExitStatus::Code(TIMED_OUT)) => nodes[parent].is_called("timeout"),
                Some(ExitStatus::Signal(_)) => ended(parent) < ended(index),
                _ => false,
            };
    }

    let mut below = vec![Below::default(); nodes.len()];
    let mut results = vec![Result::Void; nodes.len()];
    for (index, node) in nodes.iter().enumerate().rev() {
        let (command, inner) = (&commands[index], below[index]);
        let says = |key, status| {
            node.program
                .as_ref()
                .and_then(|it| it.entry)
                .is_some_and(|it| it.has_status(key, status))
        };
        let is_check = matches!(node.job, Job::Check(_));
        let is_closed = closed.is_some_and(|it| it.contains(&command.process))
            || command.exit == Some(ExitStatus::Signal(SIGPIPE));
        let was_left =
            || readers.get(&command.owner.call).is_some_and(|it| Some(*it) < ended(index));
        let result = match command.exit {
            None if timeline.end.is_none() || survivors.contains(&command.process) => {
                Result::Ended(Ending::Running)
            }
            None | Some(ExitStatus::Signal(_)) => Result::Ended(Ending::Interrupted),
            Some(ExitStatus::Code(status)) => {
                let ran = if node.job == Job::Inside || status == 0 {
                    Sure::Yes
                } else {
                    scripts.ran(command, &programs(&command.exec))
                };
                let is_cut = KILLED.contains(&status)
                    || status == UNFLUSHED
                    || stopped[index]
                    || inner.closed
                    || inner.interrupted && !inner.failed && !is_check
                    || node.is_run() && was_left();
                match status {
                    _ if ran == Sure::No => Result::Void,
                    _ if is_closed => Result::Ended(Ending::Interrupted),
                    0 if matches!(node.job, Job::Runner(Some(kind)) if kind != Kind::Build)
                        && node.does(Trait::Spawns)
                        && !inner.any =>
                    {
                        Result::Void
                    }
                    0 => Result::Ended(Ending::Passed),
                    _ if is_cut => Result::Ended(Ending::Interrupted),
                    126 | 127 => Result::Void,
                    _ if says(Key::Usage, status) && !says(Key::Fails, status) => Result::Void,
                    _ if ran == Sure::Perhaps => Result::Unsure,
                    _ if inner.failed => Result::Ended(Ending::Failed),
                    // What a test suite starts may well be meant to go wrong.
                    _ if is_check
                        && !(node.does(Trait::Spawns) && !inner.void && !inner.interrupted) =>
                    {
                        Result::Ended(Ending::Failed)
                    }
                    _ if inner.unsure => Result::Unsure,
                    _ if node.does(Trait::Spawns)
                        || inner.void && !matches!(node.job, Job::Unknown | Job::Own(_)) =>
                    {
                        Result::Void
                    }
                    _ => Result::Ended(Ending::Failed),
                }
            }
        };
        results[index] = result;
        let Some(up) = node.parent.map(|it| &mut below[it]) else { continue };
        // A wrapper's way to the real program, such as `#!/usr/bin/env node`, starts nothing.
        up.any |= inner.any || node.first == index;
        up.closed |= command.exit != Some(ExitStatus::Code(0)) && (is_closed || inner.closed);
        match result {
            Result::Ended(Ending::Passed | Ending::Running) => {}
            Result::Ended(Ending::Failed) => up.failed = true,
            // A crash is a failure of whatever started it.
            Result::Ended(Ending::Interrupted) => match command.exit {
                Some(ExitStatus::Signal(signal))
                    if !KILLED.contains(&signal.saturating_add(128)) =>
                {
                    up.failed = true
                }
                _ => up.interrupted = true,
            },
            Result::Void => up.void = true,
            Result::Unsure => up.unsure = true,
        }
    }
    results
}
