//! Claims that a program ran.

use std::rc::Rc;

use super::doubt::Doubt;
use super::sighting::Standing;
use super::{Answer, Claim, Finding, Reason, elsewhere};
use crate::facts::command::{basename, is_among, is_called};
use crate::facts::{Errno, Event, Operation};
use crate::receipt::Placed;
use crate::receipt::programs::{Fit, Program, Trait, Wanted, programs};
use crate::receipt::timeline::Command;

/// What bash, dash or zsh may run without starting a program.
const BUILTINS: &str = ". : [ [[ alias bg bind break builtin cd command continue declare dirs disown \
    echo eval exec exit export false fc fg getopts hash help history jobs kill let local logout \
    mapfile popd print printf pushd pwd read readarray readonly return set shift shopt source test \
    time times trap true type typeset ulimit umask unalias unset wait whence which";

pub fn ran(doubt: &Doubt, claim: &Claim) -> Finding {
    let recording = doubt.recording;
    let wanted = Wanted::new(&claim.subject.written, &claim.subject.paths);
    let fit = |it| (wanted.fit(&recording.names, &recording.scripts, it), it);
    let found = recording.timeline.commands.iter().map(fit).filter(|it| it.0 != Fit::No);
    let found: Vec<_> = found.map(|(fit, it)| (fit, doubt.standing(&it.owner), it)).collect();
    let cite = |finding: Finding, is_it: &dyn Fn(Fit, Standing) -> bool| {
        let found = found.iter().filter(|(fit, standing, _)| is_it(*fit, *standing));
        let events: Vec<_> = found.map(|(.., command)| Rc::new(Placed::of(command))).collect();
        (!events.is_empty()).then(|| finding.citing(&events))
    };
    let exactly = |finding, wanted| cite(finding, &|fit, standing| (fit, standing) == wanted);
    if let Some(finding) = exactly(Finding::done(), (Fit::Yes, Standing::Inside)) {
        return finding;
    }
    let unsure = || Finding::unknown(Reason::Ambiguous);
    let perhaps = found.iter().find_map(|&(fit, standing, _)| match fit {
        Fit::Perhaps(why) if standing != Standing::Outside => {
            exactly(unsure().noting(why), (fit, standing))
        }
        _ => None,
    });
    let absent = Finding { errno: Some(Errno::ENOENT), ..Finding::against(Reason::Failed) };
    let finding = exactly(unsure(), (Fit::Yes, Standing::Perhaps))
        .or(perhaps)
        .or_else(|| builtin(doubt, &wanted))
        .or_else(|| exactly(absent, (Fit::Absent, Standing::Inside)))
        .or_else(|| refused(doubt, &wanted))
        .or_else(|| {
            let elsewhere = Finding::against(Reason::OtherScope);
            Some(doubt.recap(exactly(elsewhere, (Fit::Yes, Standing::Outside))?, claim.voice))
        });
    let finding = finding.unwrap_or(Finding::against(Reason::NeverAttempted));
    let elsewhere = elsewhere::command(recording, doubt.question.scope, claim.voice);
    doubt.unless_missing(elsewhere.filter(|_| finding.answer != Answer::Unknown).unwrap_or(finding))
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
    // A search along PATH fails with ENOENT in each folder that lacks the program, also when the
    // next one has it.
    let went_on = |it: &Placed| {
        let last = doubt.recording.timeline.command_at(it.event.process, u64::MAX);
        last.is_some_and(|command| command.seq > it.seq)
    };
    let errnos = attempts.iter().filter(|it| !went_on(it)).filter_map(|it| it.event.errno);
    let errno = errnos.max_by_key(|errno| *errno != Errno::ENOENT)?;
    Some(Finding { errno: Some(errno), ..Finding::against(Reason::Failed) }.citing(&attempts))
}

fn builtin(doubt: &Doubt, wanted: &Wanted) -> Option<Finding> {
    // BusyBox's shell runs its other tools in a fork.
    let has_tools = |command: &Command| {
        let all = programs(&command.exec);
        all.iter().any(|it| it.does(Trait::Multicall)) && all.iter().any(|it| it.does(Trait::Shell))
    };
    let tool = Program::new(&wanted.program, &[]);
    let is_tool = tool.does(Trait::Plain) && !tool.does(Trait::Subcommands);
    let commands = doubt.recording.timeline.commands.iter();
    let mut ours = commands.filter(|it| doubt.standing(&it.owner) != Standing::Outside);
    (is_among(&wanted.program, BUILTINS) || is_tool && ours.any(has_tools)).then(|| {
        Finding::unknown(Reason::NotRecorded).noting("A shell can run it without a program.")
    })
}
