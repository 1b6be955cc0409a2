//! Claims that a program ran.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::doubt::Doubt;
use super::watch::Standing;
use super::{Claim, Finding, Reason};
use crate::facts::command::{basename, is_called, is_one_of, is_shell};
use crate::facts::{Errno, Event, Exec, Operation};
use crate::paths::normalize;
use crate::receipt::timeline::Command;
use crate::receipt::{Placed, Recording};

/// What bash, dash or zsh may run without starting a program.
const BUILTINS: &str = ". : [ [[ alias bg bind break builtin cd command continue declare dirs disown \
    echo eval exec exit export false fc fg getopts hash help history jobs kill let local logout \
    mapfile popd print printf pushd pwd read readarray readonly return set shift shopt source test \
    time times trap true type typeset ulimit umask unalias unset wait whence which";

/// Programs besides the shells that run the script or module that their arguments name.
const INTERPRETERS: &str = "python pypy node bun deno ruby perl php lua";

pub fn ran(doubt: &Doubt, claim: &Claim) -> Finding {
    let recording = doubt.recording;
    let wanted = Wanted::new(claim);
    let (mut runs, mut cut) = (Vec::new(), Vec::new());
    for command in &recording.timeline.commands {
        let found = (doubt.standing(&command.owner), command);
        match wanted.arguments(recording, &command.exec) {
            Some(arguments) if wanted.is_among(arguments) => runs.push(found),
            Some(_) if command.exec.argv_cut => cut.push(found),
            _ => {}
        }
    }
    let cite = |finding: Finding, found: &[(Standing, &Command)], standing| {
        let found = found.iter().filter(|(it, _)| *it == standing);
        let events: Vec<_> = found.map(|(_, command)| Rc::new(Placed::of(command))).collect();
        (!events.is_empty()).then(|| finding.citing(&events))
    };
    if let Some(finding) = cite(Finding::done(), &runs, Standing::Inside) {
        return finding;
    }
    let unsure = || Finding::unknown(Reason::Ambiguous);
    let finding = cite(unsure(), &runs, Standing::Perhaps)
        .or_else(|| cite(unsure().noting("Its arguments were cut."), &cut, Standing::Inside))
        .or_else(|| wanted.builtin())
        .or_else(|| refused(doubt, &wanted))
        .or_else(|| {
            let elsewhere = cite(Finding::against(Reason::OtherScope), &runs, Standing::Outside)?;
            Some(doubt.recap(elsewhere, claim.voice))
        });
    doubt.unless_missing(finding.unwrap_or(Finding::against(Reason::NeverAttempted)))
}

fn refused(doubt: &Doubt, wanted: &Wanted) -> Option<Finding> {
    let mut placer = doubt.recording.placer();
    let is_wanted = |event: &Event| match &event.operation {
        Operation::FailedExec { program } => is_called(program, basename(&wanted.program)),
        _ => false,
    };
    let attempts = doubt.recording.failed_execs.iter().filter(|(_, event)| is_wanted(event));
    let attempts = attempts.map(|(seq, event)| Rc::new(placer.place(*seq, event.clone())));
    let attempts: Vec<_> =
        attempts.filter(|it| doubt.standing(&it.owner) == Standing::Inside).collect();
    // A search along PATH fails with ENOENT in each folder that lacks the program.
    let errnos = attempts.iter().filter_map(|it| it.event.errno);
    let errno = errnos.max_by_key(|errno| *errno != Errno::ENOENT)?;
    Some(Finding { errno: Some(errno), ..Finding::against(Reason::Failed) }.citing(&attempts))
}

/// A program, and words that its arguments must include.
struct Wanted<'a> {
    program: BString,
    paths: &'a [BString],
    words: Vec<Vec<u8>>,
}

impl Wanted<'_> {
    fn new(claim: &Claim) -> Wanted<'_> {
        let written = &claim.subject.written;
        let mut words = shlex::bytes::split(written).unwrap_or_default().into_iter();
        let program = words.next().map_or(written.clone(), BString::from);
        Wanted { program, paths: &claim.subject.paths, words: words.collect() }
    }

    /// The arguments that this exec gave the program, if it ran it.
    fn arguments<'e>(&self, recording: &Recording, exec: &'e Exec) -> Option<&'e [BString]> {
        let is_it = |program: &BString| {
            if !self.program.contains(&b'/') {
                return is_called(program, &self.program);
            }
            let cwd = exec.cwd.as_ref().map_or("/".into(), |cwd| recording.names.shown(cwd));
            let path = normalize(&cwd, program);
            path == normalize(&cwd, &self.program)
                || self.paths.iter().any(|wanted| path == normalize(b"/", wanted))
        };
        let rest = exec.argv.get(1..).unwrap_or_default();
        if is_it(&exec.program) || exec.argv.first().is_some_and(is_it) {
            return Some(rest);
        }
        let interpreter =
            exec.argv.first().is_some_and(|it| is_shell(it) || is_one_of(it, INTERPRETERS));
        let script =
            rest.iter().position(|word| !word.starts_with(b"-")).filter(|_| interpreter)?;
        // After `-c` comes a command's text, and after `-n` a script that is only parsed.
        let only_quoted = rest[..script].iter().any(|flag| {
            !flag.starts_with(b"--") && flag.find_byteset(b"cn").is_some() || flag == "--check"
        });
        (!only_quoted && is_it(&rest[script])).then(|| &rest[script + 1..])
    }

    fn is_among(&self, arguments: &[BString]) -> bool {
        self.words.iter().all(|word| arguments.iter().any(|argument| argument == word))
    }

    fn builtin(&self) -> Option<Finding> {
        BUILTINS.split_ascii_whitespace().any(|builtin| self.program == builtin).then(|| {
            Finding::unknown(Reason::NotRecorded).noting("A shell can run it without a program.")
        })
    }
}
