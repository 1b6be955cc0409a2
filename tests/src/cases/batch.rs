//! Sets up a list of cases and records them.

use std::cell::LazyCell;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;

use super::{Case, Outcome};
use crate::oracle::Snapshot;
use crate::project::split;
use crate::{Filesystem, Project, Running, Witness, binary, call, finish, items};

/// Runs the cases with each witness, and fails with the names of all that do not hold.
/// `TURNTRACE_TEST_CASE` keeps only those whose names contain it.
#[track_caller]
pub fn check_cases(filesystem: Filesystem, cases: impl IntoIterator<Item = Case>) {
    check_many_cases(filesystem, cases, usize::MAX);
}

/// The same, with a limit on the cases in one recording.
#[track_caller]
pub fn check_many_cases(
    filesystem: Filesystem,
    cases: impl IntoIterator<Item = Case>,
    per_recording: usize,
) {
    let wanted = env::var("TURNTRACE_TEST_CASE").unwrap_or_default();
    let cases: Vec<_> = cases.into_iter().filter(|case| case.name.contains(&wanted)).collect();
    assert!(!cases.is_empty(), "no case is named {wanted:?}");
    let mut faults = Vec::new();
    for &witness in Witness::available() {
        let fit = cases.iter().filter(|case| witness != Witness::None || !case.needs_witness);
        let named: Vec<_> = fit.enumerate().map(|(n, case)| (format!("case{n}"), case)).collect();
        faults
            .extend(named.chunks(per_recording).flat_map(|batch| run(filesystem, witness, batch)));
    }
    assert!(faults.is_empty(), "{} faults on {filesystem:?}:\n{}", faults.len(), faults.join("\n"));
}

/// Each case, with the name of its call and folder.
type Batch<'a> = [(String, &'a Case)];

fn run(filesystem: Filesystem, witness: Witness, batch: &Batch) -> Vec<String> {
    let mut project = Project::new();
    if filesystem == Filesystem::Overlay {
        set_up(&project, batch, |case| &case.below);
    }
    project.move_to(filesystem);
    set_up(&project, batch, |case| &case.given);
    let snapshot = |(id, case): &(String, &Case)| {
        (!case.without_snapshots).then(|| Snapshot::take(&project.path(id)))
    };
    let before: Vec<_> = batch.iter().map(snapshot).collect();

    record(&project, witness, batch);
    let receipt = project.receipt();
    assert_eq!(receipt["recording"]["witness"], witness.to_string());
    let verdicts = verdicts(&project, batch);
    let events = LazyCell::new(|| project.events());

    let mut faults = Vec::new();
    for ((id, case), before) in batch.iter().zip(before) {
        let folder = project.path(id);
        let outcome = Outcome {
            project: &project,
            filesystem,
            witness,
            snapshots: before.map(|before| (before, Snapshot::take(&folder))),
            folder,
            receipt: &receipt,
            call: receipt.call(id),
            verdicts: &verdicts,
            events: &|| &events,
        };
        let found = outcome.faults(case).into_iter();
        faults.extend(found.map(|fault| format!("- {} (witness {witness}): {fault}", case.name)));
    }
    faults
}

fn set_up(project: &Project, batch: &Batch, script: fn(&Case) -> &str) {
    let folders: Vec<_> = batch.iter().map(|(id, _)| id.as_str()).collect();
    let steps = batch.iter().filter(|(_, case)| !script(case).is_empty());
    let steps: String =
        steps.map(|(id, case)| format!("(cd {id}\n{}\n)\n", script(case))).collect();
    let script = format!("mkdir -p . {}\n{steps}", folders.join(" "));
    Running::start(project.command("sh").arg("-e"), &script).finish().succeeds();
}

fn record(project: &Project, witness: Witness, batch: &Batch) {
    let step = |(id, case): &(String, &Case)| {
        let call = call(id, &format!("set -e\n{}", case.when));
        format!(
            "cd {id}; {} || echo {} >> ~/broken; cd ..\n",
            call.trim_end(),
            crate::quote(&case.name)
        )
    };
    let errors = project
        .start(&witness.flag(), &batch.iter().map(step).collect::<String>())
        .finish()
        .succeeds()
        .stderr;
    let broken = fs::read_to_string(project.home.join("broken")).unwrap_or_default();
    assert!(broken.is_empty(), "the scripts of these cases failed:\n{broken}{errors}");
}

/// A claim's flag and paths, with the paths below `folder`.
pub(super) fn placed(claim: &str, folder: &Path) -> Vec<String> {
    let place = |word: String| {
        if word.starts_with("--") { word } else { format!("{}/{word}", folder.display()) }
    };
    split(claim).into_iter().map(place).collect()
}

/// The verdicts on the claims of all cases, from one run of `check`.
fn verdicts(project: &Project, batch: &Batch) -> Vec<Value> {
    let claims =
        batch.iter().flat_map(|(id, case)| case.claims.iter().map(move |(claim, _)| (id, claim)));
    let words: Vec<_> = claims.flat_map(|(id, claim)| placed(claim, &project.path(id))).collect();
    if words.is_empty() {
        return Vec::new();
    }
    items(
        &finish(project.command(binary()).args(["check", "--json"]).args(words)).json()["verdicts"],
    )
    .to_vec()
}
