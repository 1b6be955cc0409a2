//! Finding recordings, and the commands that a new user tries first.

use std::fs;

use turntrace_tests::{Project, call, text};

use super::assert_has;

#[test]
fn a_recording_is_found_by_id_prefix_file_or_name() {
    let project = Project::new();
    let old = project.record_with("--name nightly", "touch a");
    let file = project.recordings().remove(0);
    let new = project.record_with("--name nightly", "touch b");
    project.record("touch c");
    let [old, new] = [&old, &new].map(|receipt| text(&receipt["recording"]["id"]));
    assert_eq!(file, project.store.join(format!("{old}.turntrace")));

    let found =
        |word: &str| project.json(&format!("show --recording {word}"))["recording"]["id"].clone();
    assert_eq!(
        [old, &old[..old.len() - 1], file.to_str().unwrap(), "nightly"].map(found),
        [old, old, old, new]
    );

    for list in ["list", "list --json"] {
        let listed = project.turntrace(list).succeeds().stdout;
        assert_has(&listed, &[old, new, "nightly"]);
    }
    assert!(!project.json("list").is_null());
}

#[test]
fn the_default_recording_is_the_newest_of_the_callers_project() {
    let project = Project::new();
    project.sh("git init -q one; mkdir one/src one/docs two");
    project.sh("cd one/src; turntrace run --name first -- true; cd ../../two; turntrace run --name second -- true");
    assert_has(&project.sh("cd one/docs; turntrace show --json"), &["\"first\""]);
    assert_has(&project.sh("cd /; turntrace show --json"), &["\"second\""]);
}

#[test]
fn a_finished_recording_is_one_file_that_can_be_taken_elsewhere() {
    let project = Project::new();
    let receipt = project.record(&call("c1", "touch a"));
    assert_eq!(fs::read_dir(&project.store).unwrap().count(), 1);
    fs::rename(&project.recordings()[0], project.home.join("copy")).unwrap();
    let moved = project.json(&format!("show --recording {}/copy", project.home.display()));
    assert_eq!(moved["changes"], receipt["changes"]);
}

#[test]
fn the_flag_for_the_store_beats_the_variable() {
    let project = Project::new();
    project.turntrace("run --store ../other --name here -- true").succeeds();
    assert_eq!(project.recordings().len(), 0);
    assert_has(&project.turntrace("list --store ../other").succeeds().stdout, &["here"]);
}

#[test]
fn an_empty_store_lists_nothing_and_is_no_error() {
    Project::new().turntrace("list").succeeds();
}

#[test]
fn doctor_says_what_this_machine_can_do() {
    assert_has(&Project::new().turntrace("doctor").succeeds().stdout, &["BTF", "witness"]);
}

#[test]
fn the_demo_catches_its_agent_out_and_leaves_the_callers_folder_alone() {
    let project = Project::new();
    let shown = project.turntrace("demo").succeeds().stdout;
    assert_has(
        &shown,
        &["retry_helper.py", "created", "deleted", "failed", "confirmed", "contradicted"],
    );
    assert_has(&shown, &["-Never committed.", "restore   notes.md", "Changed 1 path"]);
    assert_eq!(project.sh("ls -A"), "");
}

#[test]
fn the_cache_of_a_long_list_changes_nothing_that_is_shown() {
    let project = Project::new();
    project.record_with("--name old", &call("c1", "touch a"));
    project.sh(
        "cd ../store; cp *.turntrace ../old; for n in $(seq 200); do cp ../old $n.turntrace; done",
    );
    project.record_with("--name new", &call("c1", "touch b"));
    let list = || project.turntrace("list").succeeds().stdout;
    let caches = || project.sh("ls -d ~/.cache/turntrace/* 2>/dev/null | wc -l").trim().to_owned();
    project.sh("SUDO_UID=61001 SUDO_GID=61001 turntrace list");
    assert_eq!(caches(), "0");
    let first = list();
    assert_eq!((first.matches(" old ").count(), caches().as_str()), (201, "1"));
    assert_eq!(list(), first);

    // Only older rows can be forged there, and only in the table.
    project.sh("sed -i 's/\"name\":\"[a-z]*\"/\"name\":\"odd\"/g' ~/.cache/turntrace/*");
    assert_has(&list(), &[" odd "]);
    assert_eq!(
        list().lines().take(51).collect::<Vec<_>>(),
        first.lines().take(51).collect::<Vec<_>>()
    );
    assert!(!project.turntrace("list --all").stdout.contains(" odd "));
    assert!(!project.turntrace("list --json").stdout.contains("\"odd\""));

    project.sh("for cache in ~/.cache/turntrace/*; do echo '{\"rows\": 7' > $cache; done");
    assert_eq!(list(), first);
    project.sh("cd ../store; echo damage > 99.turntrace; touch 1??.turntrace");
    assert_has(&list(), &["warning: ", "99.turntrace is not a recording"]);
    project.turntrace("prune --keep 1").succeeds();
    assert_eq!(caches(), "0");
}
