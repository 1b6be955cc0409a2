//! Small stories that share one recording, because starting the probe is slow under emulation.
//!
//! Each case is a call of its own in a folder of its own, and is judged with every witness. With a real witness the
//! receipt must be exact. With none it may admit doubt, but what it states as certain must be right.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::oracle::Snapshot;
use crate::project::split;
use crate::receipt::{self, describe, exact_path, items, lasting, relative, text};
use crate::{Filesystem, Project, Receipt, Witness, call, quote};

type Check = Box<dyn Fn(&Outcome)>;

#[derive(Default)]
pub struct Case {
    name: String,
    lower: String,
    given: String,
    mounts: Vec<(String, String)>,
    when: String,
    changes: Option<Vec<String>>,
    failures: Vec<String>,
    claims: Vec<(String, String)>,
    may_be_uncertain: bool,
    off_disk: bool,
    checks: Vec<Check>,
}

impl Case {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Shell that fills the lower layer of an overlay.
    pub fn given_below(self, script: &str) -> Self {
        Self { lower: script.into(), ..self }
    }

    /// Shell that runs before the recording.
    pub fn given(self, script: &str) -> Self {
        Self { given: script.into(), ..self }
    }

    /// A mount that is made before the recording. `$PWD` is the case's folder.
    pub fn mount(mut self, arguments: &str, folder: &str) -> Self {
        self.mounts.push((arguments.into(), folder.into()));
        self
    }

    /// The shell of the call, in which every command must succeed.
    pub fn when(self, script: &str) -> Self {
        Self { when: script.into(), ..self }
    }

    /// All lasting changes, in any order: `created a`, `renamed b -> c`.
    pub fn changes<S: ToString>(self, changes: impl IntoIterator<Item = S>) -> Self {
        let mut changes: Vec<_> = changes.into_iter().map(|change| change.to_string()).collect();
        changes.sort();
        Self { changes: Some(changes), ..self }
    }

    pub fn changes_nothing(self) -> Self {
        self.changes([""; 0])
    }

    /// One of the failed attempts: `unlink a EACCES`.
    pub fn fails(mut self, attempt: &str) -> Self {
        self.failures.push(attempt.into());
        self
    }

    /// A claim such as `--deleted a`, and its verdict, with or without the reason.
    pub fn claim(mut self, claim: &str, verdict: &str) -> Self {
        self.claims.push((claim.into(), verdict.into()));
        self
    }

    /// Even a real witness need not be sure of the changes.
    pub fn may_be_uncertain(self) -> Self {
        Self { may_be_uncertain: true, ..self }
    }

    /// A snapshot cannot judge this case, as when one file shows in two places.
    pub fn without_snapshots(self) -> Self {
        Self { off_disk: true, ..self }
    }

    pub fn then(mut self, check: impl Fn(&Outcome) + 'static) -> Self {
        self.checks.push(Box::new(check));
        self
    }
}

/// What became of one case.
pub struct Outcome<'a> {
    pub project: &'a Project,
    pub witness: Witness,
    pub folder: PathBuf,
    pub call: &'a Value,
}

impl Outcome<'_> {
    /// The one change that has this path.
    #[track_caller]
    pub fn change(&self, path: &str) -> &Value {
        receipt::change_at(self.call, &self.folder.join(path))
    }

    pub fn changes(&self) -> Vec<&Value> {
        lasting(self.call, &self.folder).collect()
    }

    pub fn events(&self) -> Vec<Value> {
        let mut events = self.project.events();
        events.retain(|event| event["call"] == self.call["id"]);
        events
    }
}

/// Runs the cases with each witness, and fails with the names of all that do not hold.
/// `TURNTRACE_TEST_CASE` keeps only those whose names contain it.
#[track_caller]
pub fn check_cases(filesystem: Filesystem, cases: impl IntoIterator<Item = Case>) {
    let wanted = env::var("TURNTRACE_TEST_CASE").unwrap_or_default();
    let cases: Vec<_> = cases.into_iter().filter(|case| case.name.contains(&wanted)).collect();
    assert!(!cases.is_empty(), "no case is named {wanted:?}");
    let faults: Vec<_> =
        Witness::available().iter().flat_map(|witness| run(filesystem, *witness, &cases)).collect();
    assert!(faults.is_empty(), "{} faults on {filesystem:?}:\n{}", faults.len(), faults.join("\n"));
}

fn run(filesystem: Filesystem, witness: Witness, cases: &[Case]) -> Vec<String> {
    let project = prepare(filesystem, cases);
    let snapshot =
        |(n, case): (usize, &Case)| (!case.off_disk).then(|| Snapshot::take(&project.path(id(n))));
    let before: Vec<_> = cases.iter().enumerate().map(snapshot).collect();

    let step = |(n, case): (usize, &Case)| {
        let call = call(&id(n), &format!("set -e\n{}", case.when));
        format!("cd {0}; {1} || echo {0} >> \"$HOME/broken\"; cd ..\n", id(n), call.trim_end())
    };
    let script: String = cases.iter().enumerate().map(step).collect();
    let errors = project.start(&witness.flag(), &script).finish().succeeds().stderr;
    let broken = fs::read_to_string(project.home.join("broken")).unwrap_or_default();
    assert!(broken.is_empty(), "the scripts of these cases failed:\n{broken}{errors}");

    let receipt = project.receipt();
    assert_eq!(receipt["recording"]["witness"], witness.to_string());
    let verdicts = verdicts(&project, cases);

    let mut faults = Vec::new();
    for (n, case) in cases.iter().enumerate() {
        let outcome = Outcome {
            project: &project,
            witness,
            folder: project.path(id(n)),
            call: receipt.call(&id(n)),
        };
        let judge = Judge { case, outcome, filesystem };
        let found = [
            judge.changes(&receipt, before[n].as_ref()),
            judge.failures(),
            judge.claims(&verdicts),
            judge.checks(),
        ];
        let prefix = |fault| format!("- {} ({}, witness {witness}): {fault}", case.name, id(n));
        faults.extend(found.into_iter().flatten().map(prefix));
    }
    faults
}

/// The name of a case's call and folder.
fn id(index: usize) -> String {
    format!("case{index}")
}

fn prepare(filesystem: Filesystem, cases: &[Case]) -> Project {
    let set_up = |project: &Project, script: fn(&Case) -> &str| {
        let step = |(n, case)| {
            if script(case).is_empty() {
                String::new()
            } else {
                format!("(cd {}\n{}\n)\n", id(n), script(case))
            }
        };
        let folders: Vec<_> = (0..cases.len()).map(id).collect();
        let script = format!(
            "mkdir -p {}\n{}",
            folders.join(" "),
            cases.iter().enumerate().map(step).collect::<String>()
        );
        crate::Running::start(project.command("sh").arg("-e"), &script).finish().succeeds();
    };
    let mut project = Project::new();
    if filesystem == Filesystem::Overlay {
        set_up(&project, |case| &case.lower);
    }
    project.move_to(filesystem);
    set_up(&project, |case| &case.given);
    for (n, case) in cases.iter().enumerate() {
        let folder = project.path(id(n));
        for (arguments, at) in &case.mounts {
            project.mount(&arguments.replace("$PWD", folder.to_str().unwrap()), folder.join(at));
        }
    }
    project
}

/// A claim's flag and paths, with the paths below `folder`.
fn placed(claim: &str, folder: &std::path::Path) -> Vec<String> {
    let place = |word: String| {
        if word.starts_with("--") { word } else { format!("{}/{word}", folder.display()) }
    };
    split(claim).into_iter().map(place).collect()
}

/// The verdicts on the claims of all cases, from one run of `check`.
fn verdicts(project: &Project, cases: &[Case]) -> Vec<Value> {
    let claims = cases
        .iter()
        .enumerate()
        .flat_map(|(n, case)| case.claims.iter().map(move |(claim, _)| (n, claim)));
    let words: Vec<_> = claims
        .flat_map(|(n, claim)| placed(claim, &project.path(id(n))))
        .map(|word| quote(&word))
        .collect();
    if words.is_empty() {
        return Vec::new();
    }
    items(&project.json(&format!("check {}", words.join(" ")))["verdicts"]).to_vec()
}

struct Judge<'a> {
    case: &'a Case,
    outcome: Outcome<'a>,
    filesystem: Filesystem,
}

impl Judge<'_> {
    fn has_witness(&self) -> bool {
        self.outcome.witness != Witness::None
    }

    /// Whether `written` may stand for `created` or `modified`: the witness cannot see what a rename replaced.
    fn blind_to_targets(&self) -> bool {
        !self.has_witness()
            || (self.outcome.witness, self.filesystem) == (Witness::Ctime, Filesystem::Overlay)
    }

    fn changes(&self, receipt: &Receipt, before: Option<&Snapshot>) -> Vec<String> {
        let Outcome { folder, call, .. } = &self.outcome;
        let lines = |scope| {
            let mut lines: Vec<_> =
                lasting(scope, folder).map(|change| describe(change, folder)).collect();
            lines.sort();
            lines
        };
        let got = lines(call);
        let mut faults = Vec::new();
        if lines(receipt) != got {
            faults.push(format!("the call has {got:?}, the recording {:?}", lines(receipt)));
        }

        let in_folder = items(&call["changes"])
            .iter()
            .filter(|change| exact_path(change, "path").starts_with(folder));
        let guesses: Vec<_> = in_folder
            .filter(|change| change["certain"] != true)
            .map(|it| describe(it, folder))
            .collect();
        if self.has_witness() && call["complete"] != true {
            faults.push("the call is incomplete".into());
        }
        if self.has_witness() && !self.case.may_be_uncertain && !guesses.is_empty() {
            faults.push(format!("uncertain: {guesses:?}"));
        }

        let admits_doubt = !self.has_witness() && (!guesses.is_empty() || call["complete"] != true);
        if let Some(wanted) = &self.case.changes {
            let fits = |got: &String, wanted: &String| {
                let vague =
                    wanted.replacen("created ", "written ", 1).replacen("modified ", "written ", 1);
                got == wanted || (self.blind_to_targets() && *got == vague)
            };
            let is_right = |got: &String| wanted.iter().any(|wanted| fits(got, wanted));
            let holds = if admits_doubt {
                got.iter().all(|got| guesses.contains(got) || is_right(got))
            } else {
                got.len() == wanted.len()
                    && wanted.iter().all(|wanted| got.iter().any(|got| fits(got, wanted)))
            };
            if !holds {
                faults.push(format!("got {got:?}, wanted {wanted:?}"));
            }
        }
        if let Some(before) = before.filter(|_| !admits_doubt) {
            let wrong = before.disagreements(&Snapshot::take(folder), call);
            if !wrong.is_empty() {
                faults.push(format!(
                    "{}\n    given {}\n    when {}\n    got {got:?}",
                    wrong.join("; "),
                    self.case.given,
                    self.case.when
                ));
            }
        }
        faults
    }

    fn failures(&self) -> Vec<String> {
        let Outcome { folder, call, .. } = &self.outcome;
        let line = |it: &Value| {
            format!(
                "{} {} {}",
                text(&it["op"]),
                relative(&exact_path(it, "path"), folder),
                text(&it["errno"])
            )
        };
        let got: Vec<_> = items(&call["failed"]).iter().map(line).collect();
        let missing = self.case.failures.iter().filter(|wanted| !got.contains(wanted));
        missing.map(|wanted| format!("no failed {wanted:?} among {got:?}")).collect()
    }

    fn claims(&self, verdicts: &[Value]) -> Vec<String> {
        let fault = |(claim, wanted): &(String, String)| {
            let words = placed(claim, &self.outcome.folder);
            let is_it = |it: &&Value| {
                it["claim"] == words[0].trim_start_matches('-') && it["subject"] == words[1]
            };
            let Some(verdict) = verdicts.iter().find(is_it) else {
                return Some(format!("no verdict on {claim}"));
            };
            let got = format!("{} {}", text(&verdict["verdict"]), text(&verdict["reason"]));
            let may_not_know = !self.has_witness() || self.case.may_be_uncertain;
            let holds =
                got.starts_with(wanted) || (may_not_know && verdict["verdict"] == "unknown");
            (!holds).then(|| format!("{claim} is {got}, wanted {wanted}"))
        };
        self.case.claims.iter().filter_map(fault).collect()
    }

    fn checks(&self) -> Vec<String> {
        let failed = self
            .case
            .checks
            .iter()
            .filter_map(|check| catch_unwind(AssertUnwindSafe(|| check(&self.outcome))).err());
        failed
            .map(|panic| {
                panic.downcast_ref::<String>().cloned().unwrap_or_else(|| "a check failed".into())
            })
            .collect()
    }
}
