//! The rows about claims and outcomes, and every recording as one stream.

use serde_json::{Value, json};
use turntrace_tests::{
    Project, Running, binary, call, call_in, repository, say, text, until_exists,
};

use crate::{assert_has, export, turn};

/// Has a row of each kind that is not about a file's change.
pub fn eventful() -> Project {
    let project = repository(
        "echo 1 > a.py; echo 1 > b.py; echo 1 > quiet.py; echo 'raise Exception' > test_a.py",
    );
    let work =
        "rm a.py; echo 2 >> quiet.py; python3 -B -m unittest 2> /dev/null; git commit -qam Tidy";
    let denied = "turntrace mark end --turn 1 --call no --command 'git push' --denied\n";
    let said = "I deleted `a.py` and `b.py`. All tests pass.";
    project.record(&(turn("1", "tidy", &[("c", work)], said) + denied));
    project
}

#[test]
fn claims_checks_and_commits_have_rows_that_no_released_query_meets() {
    let project = eventful();
    let mut rows = project.turntrace("export --format jsonl").succeeds().json_lines();
    rows.retain(|row| !row["path"].to_string().contains("/.git/"));
    let of = |kind: &str, fields: &str| -> Value {
        let found = rows.iter().filter(|row| row["kind"] == kind);
        found.map(|row| fields.split(' ').map(|it| row[it].clone()).collect::<Value>()).collect()
    };
    assert_eq!(
        of("verdict", "turn claim subject verdict reason"),
        json!([
            ["1", "deleted", "a.py", "confirmed", "done"],
            ["1", "deleted", "b.py", "contradicted", "never_attempted"]
        ])
    );
    assert_eq!(
        of("outcome", "claim subject verdict"),
        json!([["passed", "tests", "contradicted"]])
    );
    assert_eq!(
        of("unclaimed", "call unclaimed_effect path"),
        json!([["c", "modified", project.path("quiet.py")]])
    );
    assert_eq!(of("check", "call check_kind exit result"), json!([["c", "tests", 1, "failed"]]));
    assert_eq!(of("commit", "call subject"), json!([["c", "Tidy"]]));
    assert_eq!(of("call", "id denied"), json!([["c", null], ["no", true]]));
    assert!(rows.iter().all(|row| row.get("effect").is_some() == (row["kind"] == "change")));

    let before = export(&project, "jsonl");
    project.sh("rm b.py; touch a.py");
    assert_eq!(export(&project, "jsonl"), before);
    let released = "\u{feff}kind,turn,call,effect,path,from,type,op,errno,tool,command,exit,prompt,said,\
        started_at,ended_at,complete,lost_events,certain,basis,candidates,late,housekeeping,replaced,\
        modified,durability,host_path,sandboxed,number,parent,cwd,path_bytes,from_bytes,recording,digest,";
    assert!(export(&project, "csv").starts_with(released));
}

#[test]
fn every_recording_is_one_stream_and_a_bad_file_is_named() {
    let project = Project::new();
    let ids = ["a", "b"].map(|name| {
        project.record(&call("c", &format!("touch {name}")))["recording"]["id"].clone()
    });
    project.sh("seq 1000 > ../store/stray.turntrace");
    let done = project.turntrace("export --format jsonl --every --since 1d").succeeds();
    assert_has(&done.stderr, &["warning", "stray.turntrace"]);
    let mut found: Vec<_> = done.json_lines().iter().map(|row| row["recording"].clone()).collect();
    found.dedup();
    assert_eq!(found, ids);
    assert_eq!(export(&project, "csv --every").matches("kind,turn").count(), 1);
    assert_eq!(export(&project, "jsonl --every --since 0s"), "");
    assert_eq!(export(&project, "jsonl --every --store ../empty"), "");
}

#[test]
fn following_every_recording_takes_in_new_ones_and_words_that_come_late() {
    let project = Project::new();
    project.record(&call("old", "touch a"));
    let words = ["export", "--format", "jsonl", "--every", "--follow"];
    let mut follower = Running::start(project.command(binary()).args(words), "");
    follower.wait_until("the old one is written", |it| it.stdout().contains("/a\""));
    let script =
        call("new", "touch b.py") + &call_in("2", "next", "true") + &until_exists("~/go") + "\n";
    let run = project
        .start("", &(script + &say("1", "I created `b.py`.") + &call_in("3", "end", "touch c")));
    follower.wait_until("its first turn is written", |it| it.stdout().contains("/b.py\""));
    project.sh("touch ~/go");
    run.finish().succeeds();
    follower.wait_until("its end is written", |it| {
        it.stdout().contains("/c\"") && it.stdout().ends_with('\n')
    });
    let rows = follower.stdout();
    let rows = rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let kinds: Vec<_> = rows.map(|row| text(&row["kind"]).to_owned()).collect();
    let count = |kind: &str| kinds.iter().filter(|it| *it == kind).count();
    assert_eq!(["call", "change", "verdict"].map(count), [4, 3, 1]);
}
