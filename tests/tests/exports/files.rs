//! What every format has in common: its file, its flags, its digest and its losses.

use std::fs;
use std::os::unix::fs::MetadataExt;

use turntrace_tests::{Project, Running, binary, call, call_in, text, until_exists};

use crate::{assert_has, digest, export, lossy, story};

const FORMATS: [&str; 8] =
    ["html", "markdown", "jsonl", "jsonl --events", "csv", "csv --events", "otlp", "ocsf"];

#[test]
fn every_format_is_the_same_each_time_and_has_the_digest() {
    let mut project = story();
    let digest = digest(&project);
    let first = FORMATS.map(|format| export(&project, format));
    project.env.insert("TZ".into(), "JST-9".into());
    for (format, first) in FORMATS.iter().zip(first) {
        assert_has(&first, &[&digest, "complete"]);
        assert!(!first.contains(['\x1b']), "{format} has a raw escape");
        assert_eq!(export(&project, &format!("{format} -o ../out")), "");
        assert!(fs::read_to_string(project.path("../out")).unwrap() == first, "{format} differs");
    }
}

#[test]
fn every_format_owns_up_to_loss() {
    let project = lossy();
    let signs = [
        r#""complete":false"#,
        "**not complete**",
        r#""complete":false"#,
        r#""op":"lost""#,
        ",false,",
        "\"ring_full\"",
        r#"{"key":"turntrace.complete","value":{"boolValue":false}}"#,
        r#""activity_name":"Events Lost""#,
    ];
    for (format, sign) in FORMATS.iter().zip(signs) {
        let done = project.turntrace(&format!("export --format {format}")).succeeds();
        assert!(done.stdout.contains(sign), "{format} has no {sign}");
        assert_has(&done.stderr, &["incomplete"]);
    }
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let project = Project::new();
    for (words, wanted) in [
        ("html --follow", "--follow does not go with --format html"),
        ("html --every", "--every does not go with --format html"),
        ("csv --every --turn 1", "cannot be used with"),
        ("csv --since 1d", "--every"),
        ("csv --every --since soon", "30d"),
        ("markdown --events", "--events does not go with --format markdown"),
        ("otlp --events", "--events does not go with --format otlp"),
        ("csv --endpoint", "--endpoint does not go with --format csv"),
        ("otlp --endpoint -o out", "cannot be used with"),
        ("otlp --endpoint", "there is no endpoint"),
        ("otlp --endpoint nonsense", "not an http or https URL"),
    ] {
        assert_has(
            &project.turntrace(&format!("export --format {words}")).exits(2).stderr,
            &[wanted],
        );
    }
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let project = story();
    project.sh("mkdir small");
    project.mount("-t tmpfs -o size=16k tmpfs", project.path("small"));
    project.sh("echo old > small/out; chmod 620 small/out");
    let full = project.turntrace("export --format html -o small/out").exits(2);
    assert_has(&full.stderr, &["cannot write small/out", "No space left"]);
    project.turntrace("export --format csv --turn 9 -o small/out").exits(2);
    assert_eq!(project.sh("ls -A small; cat small/out"), "out\nold\n");

    export(&project, "markdown -o small/out");
    assert_eq!(project.sh("ls -A small; stat -c %a small/out"), "out\n620\n");
    let appended = "echo old > log; ln -s /dev/stdout link
        turntrace export --format markdown -o link >> log; head -n 1 log; grep -c '^## ' log";
    assert_eq!(project.sh(appended), "old\n1\n");
}

#[test]
fn a_recording_is_never_written_over() {
    let project = story();
    let before = digest(&project);
    let recording = project.recordings()[0].display().to_string();
    project.sh(&format!("ln -s {recording} soft; ln {recording} hard"));
    for target in [&recording, &format!("{recording}-wal"), "soft", "hard", "hard --follow"] {
        let done = project.turntrace(&format!("export --format jsonl -o {target}")).exits(2);
        assert_has(&done.stderr, &["a recording's place"]);
    }
    assert_eq!(digest(&project), before);
}

#[test]
fn under_sudo_files_are_written_with_the_users_rights() {
    let mut project = story();
    let recording = project.recordings()[0].display().to_string();
    project.sh("mkdir own roots; echo kept > roots/file; mknod -m 600 roots/null c 1 3
        ln -s ../roots own/folder; ln -s ../roots/file own/link; ln -s ../roots/null own/device
        chown -hR 61001 own");
    project.env.extend(["SUDO_UID", "SUDO_GID"].map(|name| (name.into(), "61001".into())));
    for flags in ["", "--follow"] {
        let to = |file| format!("export --format jsonl --recording {recording} {flags} -o {file}");
        for file in ["roots/new", "own/folder/file", "own/device"] {
            assert_has(&project.turntrace(&to(file)).exits(2).stderr, &["Permission denied"]);
        }
        project.turntrace(&to("own/link")).succeeds();
        assert_eq!(fs::symlink_metadata(project.path("own/link")).unwrap().uid(), 61001);
        assert_eq!(project.sh("ls roots; cat roots/file"), "file\nnull\nkept\n");
        project.sh("ln -sf ../roots/file own/link");
    }
}

#[test]
fn following_writes_each_row_once_even_of_a_reopened_turn() {
    let project = Project::new();
    let marked = |call: String| {
        format!("turntrace mark begin --turn 1\n{call}turntrace mark end --turn 1\n")
    };
    let script = format!(
        "{}: > ~/ready; {}\n{}{}",
        marked(call("first", "touch a")),
        until_exists("~/go"),
        marked(call("again", "touch b")),
        call_in("2", "next", "touch c"),
    );
    let mut run = project.start("", &script);
    run.wait_until("the first turn has ended", |_| project.home.join("ready").exists());
    let words = ["export", "--format", "jsonl", "--follow"];
    let mut follower = Running::start(project.command(binary()).args(words), "");
    follower.wait_until("the first turn is written", |it| it.stdout().contains("/a\""));
    project.sh("touch ~/go");
    run.finish().succeeds();

    let rows = follower.finish().succeeds().json_lines();
    assert!(rows[0]["digest"].is_null() && rows.last().unwrap()["digest"] == digest(&project));
    let of_calls = rows.iter().filter(|row| row["call"].is_string());
    let got: Vec<_> =
        of_calls.map(|row| [text(&row["kind"]), text(&row["call"])].join(" ")).collect();
    let wanted =
        ["first", "again", "next"].map(|id| [format!("call {id}"), format!("change {id}")]);
    assert_eq!(got, wanted.concat());
}
