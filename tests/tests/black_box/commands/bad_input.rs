//! Each mistake gets an error that names the cause and the remedy.

use turntrace_tests::{Project, call};

use super::{assert_has, assert_lacks};

#[track_caller]
fn assert_refused(project: &Project, words: &str, code: i32, cause: &[&str]) {
    let done = project.turntrace(words).exits(code);
    assert_eq!(done.stdout, "", "{words}");
    assert_has(&done.stderr, &["error"]);
    assert_has(&done.stderr, cause);
    assert_lacks(&done.stderr, &["panicked"]);
    assert!(!project.path("ran").exists(), "the command ran");
}

#[test]
fn without_btf_the_command_is_not_run() {
    let project = Project::new();
    project.mount("-t tmpfs tmpfs", "/sys/kernel/btf");
    assert_refused(&project, "run -- touch ran", 125, &["BTF", "hint", "CONFIG_DEBUG_INFO_BTF"]);
    assert_eq!(project.recordings().len(), 0);
    let doctor = project.turntrace("doctor").exits(2);
    assert_has(&(doctor.stdout + &doctor.stderr), &["CONFIG_DEBUG_INFO_BTF"]);
}

#[test]
fn root_without_capabilities_is_told_which_it_lacks() {
    let project = Project::new();
    let script = "setpriv --bounding-set=-bpf,-perfmon,-sys_admin turntrace run -- touch ran 2>&1 || echo status $?";
    assert_has(&project.sh(script), &["CAP_BPF", "hint", "status 125"]);
    assert!(!project.path("ran").exists());
}

#[test]
fn a_store_that_cannot_be_written_stops_the_command_from_running() {
    let project = Project::new();
    project.sh("touch plain; mkdir frozen");
    project.mount("-t tmpfs -o ro tmpfs", "frozen");
    assert_refused(&project, "run --store plain -- touch ran", 125, &["plain"]);
    assert_refused(&project, "run --store frozen -- touch ran", 125, &["frozen"]);
}

#[test]
fn a_bad_flag_for_run_is_turntraces_own_failure() {
    let project = Project::new();
    for size in ["100000", "4096", "much"] {
        assert_refused(&project, &format!("run --buffer {size} -- touch ran"), 125, &["--buffer"]);
    }
    assert_refused(&project, "run --no-such-flag -- touch ran", 125, &["--no-such-flag"]);
}

#[test]
fn an_unknown_recording_turn_or_call_is_named() {
    let project = Project::new();
    assert_refused(&project, "show", 2, &["no recordings", "turntrace run"]);
    project.record(&call("c1", ":"));
    for verb in ["show", "check --deleted f", "export --format jsonl"] {
        assert_refused(
            &project,
            &format!("{verb} --recording nonesuch"),
            2,
            &["nonesuch", "turntrace list"],
        );
        assert_refused(&project, &format!("{verb} --turn 99"), 2, &["99", "hint"]);
        assert_refused(&project, &format!("{verb} --call nonesuch"), 2, &["nonesuch", "hint"]);
    }
    assert_refused(&project, "export", 2, &["--format", "-o"]);
    assert_refused(&project, "export -o out.txt", 2, &["out.txt", ".html"]);
    assert_refused(&project, "export --format nonesuch", 2, &["nonesuch", "jsonl"]);
}

#[test]
fn a_file_that_is_not_a_recording_is_named_and_left_alone() {
    let project = Project::new();
    project.record(&call("c1", "touch a"));
    project.sh(
        "rm a; : > empty; seq 1000 > text; mkdir folder; head -c 200 ../store/*.turntrace > cut
        python3 -c 'import sqlite3; sqlite3.connect(\"database\").execute(\"create table t (x)\")'",
    );
    let listing = || project.sh("ls -A; cksum empty text cut database");
    let before = listing();
    for name in ["empty", "text", "folder", "cut", "database", "missing"] {
        assert_refused(&project, &format!("show --recording ./{name}"), 2, &[name]);
    }
    assert_eq!(listing(), before);
}

#[test]
fn a_stray_file_in_the_store_does_not_hide_the_recordings() {
    let project = Project::new();
    project.record_with("--name good", "touch a");
    project.sh("seq 1000 > ../store/stray.turntrace");
    assert_eq!(project.changes(&project.receipt()), ["created a"]);
    assert_has(&project.turntrace("list").succeeds().stdout, &["good"]);
}
