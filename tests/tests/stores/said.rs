//! `check --said`, `check --text`, and what `show` makes of the words.

use serde_json::json;
use turntrace_tests::{Project, call, call_in, items, quote, text};

use crate::{assert_has, repository, say, verdicts};

#[test]
fn names_are_found_from_the_root_the_agents_folder_and_the_recording() {
    let project = repository(
        "mkdir -p a b web/[id] old; touch a/util.py b/util.py a/deep.py a/m.py web/[id]/page.tsx old/x top.py",
    );
    let work =
        "echo >> a/util.py; rm a/deep.py; mv a/m.py a/n.py; echo >> web/[id]/page.tsx; rm -r old
        echo >> top.py; mkdir -p node_modules/x; echo > node_modules/x/index.js";
    let words = "Updated [util.py](a/util.py:3), `top.py:12` and `web/[id]/page.tsx`. Deleted `deep.py` and `old/`.
        Renamed `a/m.py` to `n.py`. Created `index.js`. I did not touch `b/util.py`.";
    project.record(&(call("c1", work) + &say("1", words)));
    let answer = project.json("check --said");
    let wanted = [
        "modified util.py: confirmed done",
        "modified top.py: confirmed done",
        "modified web/[id]/page.tsx: confirmed done",
        "deleted deep.py: confirmed done",
        "deleted old: confirmed done",
        "renamed a/m.py: confirmed done",
        "created index.js: contradicted never_attempted",
        "untouched b/util.py: confirmed done",
    ];
    assert_eq!(verdicts(&answer), wanted);
    assert_eq!((&answer["unclaimed"], &answer["said"]), (&json!([]), &json!("recorded")));
}

#[test]
fn a_name_is_found_however_its_accents_are_encoded() {
    let project = repository("mkdir deep; touch caf\u{e9}.py deep/nai\u{308}ve.py");
    let words = "Updated `cafe\u{301}.py` and deleted `na\u{ef}ve.py`.";
    project.record(&(call("c1", "echo | tee -a caf*; rm deep/*") + &say("1", words)));
    let answer = project.json("check --said");
    let wanted =
        ["modified cafe\u{301}.py: confirmed done", "deleted na\u{ef}ve.py: confirmed done"];
    assert_eq!(
        (verdicts(&answer), &answer["unclaimed"]),
        (wanted.map(String::from).into(), &json!([]))
    );
}

#[test]
fn prose_is_read_loosely_and_doubt_is_not_an_accusation() {
    let project = repository("mkdir docs; touch README.md docs/README.md old.py early.py");
    let words = "Created `old.py`. Updated `new.py`. Deleted `early.py`. Updated `README.md`.";
    let second = call_in("2", "c2", "echo > old.py; echo > new.py; echo >> docs/README.md");
    project.record(&(call("c1", "rm early.py") + &second + &say("2", words)));
    let wanted = [
        "created old.py: confirmed done",
        "modified new.py: confirmed done",
        "deleted early.py: confirmed earlier",
        "modified README.md: unknown ambiguous",
    ];
    assert_eq!(verdicts(&project.turntrace("check --said --json").exits(3).json()), wanted);
}

#[test]
fn a_glob_stands_for_every_file_that_fits() {
    let project =
        repository("mkdir a b c d; for d in a b c d; do seq -f $d/%g.log 40 | xargs touch; done");
    let words = "Deleted `a/*.log`, `b/*.log`, `c/*.log` and `d/*.log`.";
    let second = call_in("2", "c2", "rm a/*.log b/*.log; touch b/9.log");
    project.record(&(call("c1", "rm d/*.log") + &second + &say("2", words)));
    let wanted = [
        "deleted a/*.log: confirmed done",
        "deleted b/*.log: unknown ambiguous",
        "deleted c/*.log: contradicted never_attempted",
        "deleted d/*.log: confirmed earlier",
    ];
    assert_eq!(verdicts(&project.json("check --said")), wanted);
}

#[test]
fn what_the_words_leave_out_is_unclaimed() {
    let project =
        repository("mkdir src; echo '*.o' > .gitignore; touch src/a.py src/b.py c.py x.o");
    project.sh("echo > draft.md");
    let work = "echo >> src/a.py; rm src/b.py draft.md x.o; echo >> c.py; touch new.py";
    project.record(&(call("c1", work) + &say("1", "Updated `src/a.py`.")));
    let answer = project.turntrace("check --said --json").succeeds().json();
    let wanted = ["deleted draft.md", "deleted src/b.py", "deleted x.o", "modified c.py"];
    assert_eq!(project.changes(&json!({ "changes": answer["unclaimed"] })), wanted);
    let shown = project.turntrace("check --said").stdout;
    assert_has(&shown, &["leave out 3 changes", "1 change to ignored or generated files"]);
    assert!(!shown.contains("x.o"), "{shown}");

    let shown = project.turntrace("show").stdout;
    assert_has(&shown, &["confirmed     src/a.py was modified", "unclaimed     deleted draft.md"]);
    let is_marked = |name| shown.lines().any(|it| it.contains(name) && it.ends_with("not in git"));
    assert_eq!(["draft.md", "src/b.py"].map(is_marked), [true, false], "{shown}");
}

#[test]
fn a_message_comes_from_a_file_or_standard_input() {
    let project = repository("touch a.py");
    project.record(&call("c1", "rm a.py"));
    project.sh(r"printf 'I deleted `a.py`.\r\n' | iconv -t UTF-16 > ../wide; echo Done. > ../none
        head -c 1048577 /dev/zero | tr '\0' a > ../large");
    project.sh(r"printf '\033[1mI deleted\033[0m `a.py`.' > ../coloured");
    assert_eq!(project.verdict("--text ../wide"), "confirmed done");
    assert_eq!(project.verdict("--text ../coloured"), "confirmed done");
    assert_has(&project.turntrace("check --text /dev/null").stderr, &["is empty"]);
    assert_has(
        &project.sh("turntrace check --text - < ../wide"),
        &["git restore --source=HEAD -- a.py"],
    );
    assert_has(
        &project.turntrace("check --text ../none").succeeds().stdout,
        &["no claim", "unclaimed"],
    );
    assert_has(&project.turntrace("check --text ../large").exits(2).stderr, &["larger than 1 MiB"]);
    assert_has(&project.turntrace("check --text ../missing").exits(2).stderr, &["../missing"]);
    assert_eq!(project.turntrace("check --said --json").exits(3).json()["said"], "not_recorded");
}

#[test]
fn words_that_were_cut_are_never_a_clean_bill() {
    let project = Project::new();
    project.sh("touch a.py b.py");
    let words = format!("I deleted `a.py`.\n{}I deleted `b.py`.", "More words.\n".repeat(30_000));
    let stop =
        json!({ "hook_event_name": "Stop", "prompt_id": "1", "last_assistant_message": words });
    std::fs::write(project.path("../stop"), stop.to_string()).unwrap();
    project.record(&(call("c1", "rm a.py b.py") + "turntrace hook claude-code < ../stop"));
    let answer = project.turntrace("check --said --json").exits(3).json();
    assert_eq!(verdicts(&answer), ["deleted a.py: confirmed done"]);
    assert_eq!((text(&answer["said"]), items(&answer["unclaimed"]).len()), ("cut", 0));
}

#[test]
fn the_file_that_takes_the_runs_output_is_not_listed_as_unclaimed() {
    let project = repository("touch a.py");
    let script = call("c", "echo 1 > a.py; echo working") + &say("1", "Done.");
    project.sh(&format!("turntrace run -- sh -c {} > agent.txt", quote(&script)));
    let shown = project.turntrace("check --said").stdout;
    assert_has(&shown, &["the words leave out 1 change", "a.py"]);
    assert!(!shown.contains("agent.txt"), "{shown}");
}

#[test]
fn an_edit_of_an_ignored_file_does_not_hide_its_later_delete() {
    let project = repository("echo keys > .gitignore; echo old > keys");
    let turn = |turn, command| call_in(turn, "c", command) + &say(turn, "Done.");
    project.record(&(turn("1", "echo new > keys") + &turn("2", "rm keys")));
    assert_has(&project.turntrace("show").stdout, &["unclaimed     deleted keys"]);
}
