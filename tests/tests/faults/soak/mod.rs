//! Load and kills, each held against what the workload really did. `cargo xtask soak` runs these at
//! full size; otherwise they run at a hundredth of it.

mod kills;
mod truth;
mod versions;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use turntrace_tests::{Filesystem, Project, binary, call, items, until_exists};

use crate::Stepper;

fn scaled(full: usize, least: usize) -> usize {
    if std::env::var_os("TURNTRACE_TEST_SOAK").is_some() { full } else { (full / 100).max(least) }
}

/// How many successful events of each call have a path in the project, by operation. Writes in a row
/// count as one, since any exec or mark has the next reported again.
fn count_events(project: &Project) -> BTreeMap<(String, String), u64> {
    let mut export = project.command(binary());
    let mut export = export
        .args(["export", "--format", "jsonl", "--events"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut counts, root) = (BTreeMap::new(), project.root.to_str().unwrap());
    let mut writing = BTreeMap::new();
    // Millions of rows, in a build that is not optimised: no JSON parser.
    let field =
        |row: &'_ str, key: &str| Some(row.split_once(key)?.1.split_once('"')?.0.to_owned());
    for row in BufReader::new(export.stdout.take().unwrap()).lines().map(Result::unwrap) {
        if field(&row, "\"path\":\"").is_some_and(|path| path.starts_with(root))
            && row.contains("\"errno\":null")
        {
            let (call, op) = (field(&row, "\"call\":\""), field(&row, "\"op\":\"").unwrap());
            let call = call.unwrap_or_default();
            let was_writing = writing.insert(call.clone(), op == "write") == Some(true);
            if !(was_writing && op == "write") {
                *counts.entry((call, op)).or_default() += 1;
            }
        }
    }
    assert!(export.wait().unwrap().success());
    counts
}

/// Asks each claim, and fails on a verdict that is neither the right one nor `unknown`. Gives how
/// many were `unknown`.
fn judge(project: &Project, scope: &str, claims: &[(String, bool)]) -> usize {
    let flags: Vec<_> = claims.iter().map(|(claim, _)| claim.as_str()).collect();
    let answer = project.json(&format!("check {scope} {}", flags.join(" ")));
    assert_eq!(items(&answer["verdicts"]).len(), claims.len());
    let wrong = |is_true: bool| if is_true { "contradicted" } else { "confirmed" };
    for (verdict, (claim, is_true)) in items(&answer["verdicts"]).iter().zip(claims) {
        assert_ne!(verdict["verdict"], wrong(*is_true), "{claim}: {verdict:#}");
    }
    items(&answer["verdicts"]).iter().filter(|verdict| verdict["verdict"] == "unknown").count()
}

#[test]
fn eight_writers_at_full_speed() {
    let mut project = Project::new();
    project.move_to(Filesystem::Tmpfs);
    let rounds = scaled(5_000_000, 0).div_ceil(8 * 3) as u64;
    project.sh("touch kept; for n in 1 2 3 4 5 6 7 8; do mkdir $n; touch $n/old; done");
    let writer = |n| {
        format!(
            "{} &\n",
            call(&format!("w{n}"), &format!("cd {n}; churn files {rounds}; rm old")).trim_end()
        )
    };
    let mut script = Stepper::start(
        &project,
        "",
        &["true".into(), (1..=8).map(writer).collect::<String>() + "wait"],
    );
    script.step();
    let receipt = project.receipt();
    let peak = script.collector.status("VmHWM").unwrap();
    script.finish().succeeds();

    let (counts, mut unseen, mut unknown) = (count_events(&project), 0, 0);
    for n in 1..=8 {
        let id = format!("w{n}");
        let seen = ["open", "write", "unlink"]
            .map(|op| counts.get(&(id.clone(), op.into())).copied().unwrap_or(0));
        let missing =
            (3 * rounds + 1).checked_sub(seen.iter().sum()).expect("more events than were made");
        assert_eq!(receipt.call(&id)["complete"], missing == 0, "{id} lacks {missing} events");
        let claims = [(format!("--deleted {n}/old"), true), ("--deleted kept".into(), false)];
        (unseen, unknown) =
            (unseen + missing, unknown + judge(&project, &format!("--call {id}"), &claims));
    }
    let lost = receipt["lost_events"].as_u64().unwrap();
    assert!(
        lost >= unseen && (unseen > 0 || unknown == 0),
        "{unseen} unseen, {lost} lost, {unknown} unknown"
    );
    println!(
        "{} events, {unseen} unseen, {lost} counted as lost, {unknown} unknown verdicts, collector's peak {peak}",
        24 * rounds + 8
    );
}

#[test]
fn many_short_processes() {
    let mut project = Project::new();
    project.move_to(Filesystem::Tmpfs);
    let each = scaled(100_000, 0) / 2;
    project.sh(&format!("for n in a b; do mkdir $n; seq -f $n/%g {each} | xargs touch; done"));
    let remover = |n| call(n, &format!("seq -f {n}/%g {each} | xargs -n 1 busybox rm"));
    let mut script = Stepper::start(
        &project,
        "",
        &["true".into(), format!("{} &\n{}wait", remover("a").trim_end(), remover("b"))],
    );
    script.step();
    script.finish().succeeds();
    let receipt = project.receipt();
    assert_eq!(receipt["complete"], true);
    for n in ["a", "b"] {
        let commands = items(&receipt.call(n)["commands"]).iter();
        assert_eq!(
            commands.filter(|it| it["argv"][0] == "busybox" && it["exit"] == 0).count(),
            each
        );
        let changes = project.changes(receipt.call(n));
        assert!(
            changes.len() == each
                && changes.iter().all(|change| change.starts_with(&format!("deleted {n}/")))
        );
    }
    println!("{} processes, each with its exit and its delete under its call", 2 * each);
}

#[test]
fn many_recordings_at_once() {
    let project = Project::new();
    let count = scaled(20, 3);
    let start = |n| {
        let work = format!(
            "touch ~/ready{n}; {}; seq -f {n}-%g 500 | xargs touch; rm {n}-1*",
            until_exists("~/go")
        );
        let mut run = project.start(&format!("--name r{n}"), &call("c1", &work));
        run.wait_until("it is recording", |_| project.home.join(format!("ready{n}")).exists());
        run
    };
    let runs: Vec<_> = (0..count).map(start).collect();
    project.sh("touch ~/go");
    for (n, run) in runs.into_iter().enumerate() {
        run.finish().succeeds();
        let receipt = project.json(&format!("show --recording r{n}"));
        let on_disk = project.sh(&format!("LC_ALL=C ls | grep ^{n}- | sed 's/^/created /'"));
        assert_eq!(
            (&receipt["complete"], project.changes(&receipt)),
            (&true.into(), on_disk.lines().map(String::from).collect())
        );
    }
    println!("{count} recordings, each with exactly its own changes");
}
