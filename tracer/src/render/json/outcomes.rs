//! Checks, commits and git's other work, and the verdicts on them.

use schemars::JsonSchema;
use serde::Serialize;

use super::event::Event;
use super::{lossy, words};
use crate::claims::{Answer, Reason, outcomes};
use crate::facts::ExitStatus;
use crate::receipt::Recording;
use crate::receipt::checks::{Action, Doer, Ending, Kind, typed};
use crate::receipt::programs::Sure;
use crate::report::wording::named;

/// Of a call, without those of the calls nested in it.
#[derive(Default, Serialize, JsonSchema)]
pub struct Results {
    pub checks: Vec<Check>,
    pub commits: Vec<Commit>,
    /// What git was asked to do to commits or to the work tree.
    pub git: Vec<GitWork>,
    /// The commands that failed though the call ended with 0, as behind a pipe or `|| true`.
    pub masked: Vec<Masked>,
}

/// One run of a test runner, a build, a linter or a type checker.
#[derive(Serialize, JsonSchema)]
pub struct Check {
    pub kind: Kind,
    pub argv: Vec<String>,
    pub cwd: String,
    /// That process's own, as a shell reports it.
    pub exit: Option<u8>,
    pub result: Ending,
}

#[derive(Serialize, JsonSchema)]
pub struct Commit {
    /// Null where only the command was recorded, as in format 1.
    pub id: Option<String>,
    pub branch: Option<String>,
    pub subject: Option<String>,
    /// If so: a later reset or amend took it back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub undone: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct GitWork {
    pub action: Action,
    pub argv: Vec<String>,
    pub exit: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
pub struct Masked {
    pub argv: Vec<String>,
    pub exit: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outcome {
    #[serde(flatten)]
    pub about: AboutOutcome,
    /// The turn that it was checked against. Null for a whole recording.
    pub turn: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct AboutOutcome {
    /// `passed`, `committed`, `pushed`, `only`, `connected`, `listened`, `offline` or `only_hosts`.
    pub claim: &'static str,
    /// A kind of check, a command, the files of `only`, a host, a port or globs. Null for the others.
    pub subject: Option<String>,
    pub verdict: Answer,
    pub reason: Reason,
    /// For people. Its wording may change.
    pub note: Option<String>,
    /// At most 20 events, in order.
    pub evidence: Vec<Event>,
    /// If so: the sources that changed after the check began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub changed_since: Vec<String>,
    /// If so: the test files that were modified or deleted in the scope.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub tests_changed: Vec<String>,
    /// For a check that failed or is stale: the line of shell that runs it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
}

impl Results {
    pub fn new(recording: &Recording, doer: Doer) -> Results {
        Results::of(recording, recording.outcomes().notable(doer))
    }

    /// Of some of the commands that are notable.
    pub fn of(recording: &Recording, commands: &[usize]) -> Results {
        let (outcomes, mut all) = (recording.outcomes(), Results::default());
        for &index in commands {
            let command = &recording.timeline.commands[index];
            let (argv, exit) =
                (|| words(&typed(&command.exec)), command.exit.map(ExitStatus::code));
            all.checks.extend(outcomes.listed(index).and_then(|it| {
                Some(Check {
                    kind: it.kind?,
                    argv: words(&it.argv),
                    cwd: lossy(&it.cwd),
                    exit,
                    result: it.ending,
                })
            }));
            all.commits.extend(outcomes.commits_of(index).iter().map(|it| Commit {
                id: it.id.clone(),
                branch: it.branch.as_ref().map(|it| lossy(it)),
                subject: it.subject.clone(),
                undone: it.undone.is_some_and(|it| it.1 == Sure::Yes),
            }));
            all.git.extend(outcomes.git_work(index).map(|it| GitWork {
                action: it.action,
                argv: argv(),
                exit,
            }));
            all.masked.extend(outcomes.is_masked(index).then(|| Masked { argv: argv(), exit }));
        }
        all
    }
}

impl Outcome {
    pub fn new(recording: &Recording, outcome: &outcomes::Outcome) -> Outcome {
        let timeline = &recording.timeline;
        let turn = outcome.scope.turn(timeline).map(|turn| timeline.turns[turn.0].id.clone());
        Outcome { about: AboutOutcome::new(recording, outcome), turn }
    }
}

impl AboutOutcome {
    pub fn new(recording: &Recording, outcome: &outcomes::Outcome) -> AboutOutcome {
        let ((claim, subject), finding) = (named(&outcome.claim), &outcome.finding);
        AboutOutcome {
            claim,
            subject,
            verdict: finding.answer,
            reason: finding.reason,
            note: (!finding.notes.is_empty()).then(|| finding.notes.join(" ")),
            evidence: finding.evidence.iter().filter_map(|it| Event::new(recording, it)).collect(),
            changed_since: words(&outcome.changed_since),
            tests_changed: words(&outcome.tests_changed),
            rerun: outcome.rerun.clone(),
        }
    }
}
