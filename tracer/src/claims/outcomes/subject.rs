//! Which checks a claim is about.

use bstr::ByteSlice;

use super::case::Case;
use crate::claims::extract::Subject;
use crate::facts::command::basename;
use crate::paths::join;
use crate::receipt::checks::{Check, Kind, kind_of};
use crate::receipt::programs::{Fit, Program, Wanted};

/// How many checks, or other commands, from before the scope are looked at. Any verdict that older
/// ones could change is `unknown`.
const EARLIER_CHECKS: usize = 200;
const EARLIER_COMMANDS: usize = 2000;

pub struct Candidates {
    /// The newest comes first, each with whether the words name it.
    pub checks: Vec<(Check, bool)>,
    pub kind: Option<Kind>,
    /// The words name a command, a file or a test, and not only a kind or a tool.
    pub is_narrow: bool,
    /// A command that is not among them, and that the words may still mean.
    pub other: Option<usize>,
}

pub fn candidates(case: &Case, subject: &Subject) -> Candidates {
    let recording = case.recording;
    let wanted = subject
        .command
        .as_ref()
        .map(|it| Wanted::new(it.as_bytes(), &[join(case.asked.folder, it.as_bytes())]));
    let by_words = wanted.as_ref().and_then(|it| kind_of(&it.chain().last()?));
    let kind = by_words.or(subject.check.and_then(|it| Kind::named(it.name().as_bytes())));
    let all = kind.and_then(|it| case.index.checks.get(&it)).map_or(&[][..], Vec::as_slice);
    let all = case.past(all, |it| it.command);
    let first = all.partition_point(|it| case.command(it.command).seq < case.from);
    let of_kind = all[first.saturating_sub(EARLIER_CHECKS)..].iter().rev().copied();
    let mut found = Candidates {
        checks: Vec::new(),
        kind,
        is_narrow: wanted.is_some(),
        other: all.last().map(|it| it.command),
    };

    if let Some(wanted) = &wanted {
        let commands = &recording.timeline.commands;
        let (first, last) = (
            commands.partition_point(|it| it.seq < case.from),
            commands.partition_point(|it| case.is_past(it.seq, it.time)),
        );
        let first = first.min(last).saturating_sub(EARLIER_COMMANDS);
        found.other = found.other.or(first.checked_sub(1));
        for index in (first..last).rev() {
            match wanted.fit(&recording.names, &recording.scripts, &commands[index]) {
                Fit::Yes if case.is_beside(index) => found.other = found.other.or(Some(index)),
                Fit::Yes => found.checks.extend(recording.as_check(index).map(|it| (it, true))),
                Fit::Perhaps(_) => found.other = found.other.or(Some(index)),
                Fit::No | Fit::Absent => {}
            }
        }
        // A launcher and what it becomes are one run.
        found.checks.dedup_by_key(|it| commands[it.0.command].process);
        return found;
    }
    let is_tool = |name: &&String| {
        Program::new(name.to_lowercase().as_bytes(), &[]).known.is_some()
            || ["clippy", "vet", "nextest"].contains(&name.as_str())
    };
    let (tools, parts): (Vec<_>, Vec<_>) = subject.names.iter().partition(is_tool);
    found.is_narrow = !parts.is_empty();
    for check in of_kind.filter(|it| it.in_project && !case.is_beside(it.command)) {
        let words = || check.argv.iter().chain(&check.started);
        let has_tool = tools
            .iter()
            .any(|tool| words().any(|it| basename(it).eq_ignore_ascii_case(tool.as_bytes())));
        let has_part =
            parts.iter().any(|part| words().chain([&check.cwd]).any(|it| has_name(it, part)));
        if (tools.is_empty() || has_tool)
            && (parts.is_empty() || has_part || !check.selection.is_part())
        {
            found.checks.push((check.clone(), if parts.is_empty() { has_tool } else { has_part }));
        }
    }
    found
}

/// Whether an argument holds a name that is no part of a longer one. `test_a.py` is in `tests.test_a`.
fn has_name(argument: &[u8], name: &str) -> bool {
    let name =
        name.strip_suffix(".py").unwrap_or(name).trim_start_matches("./").trim_end_matches('/');
    let goes_on =
        |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || b"_-".contains(it));
    !name.is_empty()
        && argument
            .find_iter(name)
            .any(|at| !goes_on(argument[..at].last()) && !goes_on(argument.get(at + name.len())))
}
