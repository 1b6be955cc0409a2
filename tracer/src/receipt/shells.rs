//! What each call's shell started with, and what it lost when it ended.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use bstr::{BStr, BString, ByteSlice};
use foldhash::HashMap;
use regex::bytes::Regex;

use crate::facts::command::{LABELS, is_shell};
use crate::facts::{Exec, Name, Operation, ProcessId, Seq, Time};
use crate::receipt::Recording;
use crate::receipt::timeline::{CallIx, Command};

/// The names of variables. Their values are never recorded.
pub type Variables<'a> = BTreeSet<&'a BStr>;

pub struct Shell<'a> {
    pub call: CallIx,
    /// The last call before it, at its own level, that ran a program.
    pub previous: Option<CallIx>,
    /// What its shell was running. A tool that works inside the agent has none.
    pub exec: Option<&'a Exec>,
    pub cwd: Option<BString>,
    pub cwd_at_end: Option<BString>,
    pub started_with: Variables<'a>,
    /// Its commands saw them, and it did not start with them.
    pub set: Variables<'a>,
    /// Of those, the ones that the shell gave its commands, and not a program its children.
    pub exported: Variables<'a>,
    /// The previous call set them, and this one does not have them.
    pub dropped: Variables<'a>,
    /// Its command's text exports them, and no program saw them.
    pub unseen: Variables<'a>,
}

/// One for each call, in order.
pub fn shells(recording: &Recording) -> Vec<Shell<'_>> {
    let (timeline, mut moves) = (&recording.timeline, Moves::default());
    let mut placer = recording.placer();
    for (seq, event) in recording.chdirs.iter().filter(|(_, event)| event.errno.is_none()) {
        let Operation::Chdir { to } = &event.operation else { continue };
        let step = Move { seq: *seq, time: event.time, process: event.process, to };
        moves.by_process.entry(event.process).or_default().push(step);
        if let Some(call) = placer.place(*seq, event.clone()).owner.call {
            moves.by_call.entry(call).or_default().push(step);
        }
    }
    let mut shells: Vec<Shell> = Vec::new();
    let mut latest = HashMap::default();
    for (index, call) in timeline.calls.iter().enumerate() {
        let previous = latest.get(&call.parent).copied();
        let before = previous.map(|it: CallIx| &shells[it.0]);
        let shell = Shell::new(recording, CallIx(index), before, &moves);
        if shell.exec.is_some() {
            latest.insert(call.parent, CallIx(index));
        }
        shells.push(shell);
    }
    shells
}

#[derive(Clone, Copy)]
struct Move<'a> {
    seq: Seq,
    time: Time,
    process: ProcessId,
    to: &'a Name,
}

#[derive(Default)]
struct Moves<'a> {
    by_process: HashMap<ProcessId, Vec<Move<'a>>>,
    by_call: HashMap<CallIx, Vec<Move<'a>>>,
}

impl<'a> Shell<'a> {
    fn new(
        recording: &'a Recording,
        index: CallIx,
        before: Option<&Shell<'a>>,
        moves: &Moves,
    ) -> Shell<'a> {
        let (timeline, names) = (&recording.timeline, &recording.names);
        let call = &timeline.calls[index.0];
        let commands = || call.commands.iter().map(|&it| &timeline.commands[it]);
        let fresh = commands().find(|it| Some(it.process) == call.process);
        // A shell that outlives its calls was started before this one.
        let lasting =
            || timeline.command_at(call.process?, commands().next().map_or(Seq::MAX, |it| it.seq));
        let leader = fresh.or_else(lasting);
        let is_its_shell = |command: &Command| {
            Some(command.process) == call.process
                && (command.exec.script().is_some() || is_shell(&command.exec.program))
        };

        let mut started_with = leader.map(|it| variables(&it.exec)).unwrap_or_default();
        let mut cwd = leader.and_then(|it| it.exec.cwd.as_ref());
        if let (None, Some(process)) = (fresh, call.process) {
            let earlier = moves.by_process.get(&process).into_iter().flatten();
            let since =
                |it: &&Move| it.time < call.started && leader.is_none_or(|at| at.seq < it.seq);
            cwd = earlier.rev().find(since).map(|it| it.to).or(cwd);
            if let Some(before) =
                before.filter(|it| timeline.calls[it.call.0].process == call.process)
            {
                started_with = &(&before.started_with | &before.exported) | &before.unseen;
            }
        }
        let cwd =
            cwd.map(|it| names.shown(it)).or(call.cwd.as_ref().map(|it| recording.folder(it)));
        // Unless the agent runs each command in one, a subshell's `cd` is its own affair.
        let in_subshell = timeline.housekeeping.uses_a_subshell();
        let by_the_shell = |it: &&Move| {
            let parent = recording.parent(it.process).filter(|_| in_subshell);
            (Some(it.process) == call.process || parent.is_some() && parent == call.process)
                && timeline.command_at(it.process, it.seq).is_some_and(is_its_shell)
        };
        let last_move = moves.by_call.get(&index).and_then(|it| it.iter().rfind(by_the_shell));
        let cwd_at_end = last_move.map(|it| names.shown(it.to)).or(cwd.clone());

        let (mut set, mut exported) = (Variables::new(), Variables::new());
        for command in commands() {
            let new = &variables(&command.exec) - &started_with;
            if timeline.command_at(command.process, command.seq - 1).is_some_and(is_its_shell) {
                exported.extend(&new);
            }
            set.extend(new);
        }
        let has = |name: &&BStr| started_with.contains(name) || set.contains(name);
        let script = || leader?.exec.script();
        let text = call.command.as_ref().map(String::as_bytes).or_else(script);
        let text = text.filter(|_| leader.is_some()).unwrap_or_default();
        let unseen = exports(text).filter(|name| !has(name) && !is_left_out(name)).collect();
        let lost = before.filter(|_| leader.is_some()).into_iter().flat_map(|it| &it.set);
        let dropped = lost.copied().filter(|name| !has(name)).collect();
        let (previous, exec) = (before.map(|it| it.call), leader.map(|it| &*it.exec));
        Shell {
            call: index,
            previous,
            exec,
            cwd,
            cwd_at_end,
            started_with,
            set,
            exported,
            dropped,
            unseen,
        }
    }
}

/// The shell's own variables and turntrace's, which say nothing about the agent's work.
pub fn is_left_out(name: &[u8]) -> bool {
    let mut names = ["", "PWD", "OLDPWD", "SHLVL", "_"].iter().chain(LABELS);
    names.any(|it| it.as_bytes() == name) || name.starts_with(b"TURNTRACE_")
}

fn variables(exec: &Exec) -> Variables<'_> {
    exec.variables.split_str("\0").filter(|name| !is_left_out(name)).map(BStr::new).collect()
}

/// The names that `export` commands in a script give.
fn exports(script: &[u8]) -> impl Iterator<Item = &BStr> {
    const WORD: &str = r#"(?:[^\s;&|()'"]|'[^']*'|"[^"]*"|\([^)]*\))"#;
    // Quoted text and here-documents are matched too, so that they are passed over.
    static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
        let export = format!(r"(?:^|[;&|({{\n]|\b(?:then|do|else)\s)\s*export((?:[ \t]+{WORD}+)+)");
        Regex::new(&format!(r#"(?-u){export}|'[^']*'|"[^"]*"|<<-?\s*['"]?[A-Za-z](?s:.*)"#))
            .expect("the pattern is valid")
    });
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?-u)[ \t]+([A-Za-z_]\w*)?{WORD}*")).expect("the pattern is valid")
    });
    let lists = EXPORT.captures_iter(script).filter_map(|found| Some(found.get(1)?.as_bytes()));
    let names = lists.flat_map(|list| NAME.captures_iter(list));
    names.filter_map(|found| Some(found.get(1)?.as_bytes().as_bstr()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_exports_are_read() {
        let read =
            |script: &str| exports(script.as_bytes()).map(|it| it.to_string()).collect::<Vec<_>>();
        assert_eq!(read("export A=1 B='x C=2' D; cd x && export E=$(a b)"), ["A", "B", "D", "E"]);
        assert_eq!(read("echo '; export A=1' >> rc; git export B"), [""; 0]);
        assert_eq!(read("cat > a.js <<'E'\nexport default x\nE"), [""; 0]);
    }
}
