//! Recaps over several recordings, and verdicts that do not age.

use turntrace_tests::{Project, call, call_in, text};

use crate::{assert_has, repository, say, settle, verdicts};

const TALK: &str = "--conversation talk";

fn said(project: &Project) -> Vec<String> {
    verdicts(&project.json("check --said"))
}

#[test]
fn a_recap_of_an_earlier_recording_is_judged_by_what_still_holds() {
    let project =
        repository("mkdir -p src/deep; touch src/deep/old.py a.py back.py edited.py kept.py");
    let first = "rm src/deep/old.py back.py; mv a.py b.py; touch new.py; echo x > edited.py";
    let first = project.record_with(TALK, &call("c", first));
    project.record_with("--conversation other", &call("c", "touch theirs.py"));
    let second = project.record_with(TALK, &call("c", "touch back.py"));
    let words = "I deleted `old.py`, `back.py` and `kept.py`. I renamed `a.py` to `b.py`. \
        I created `new.py` and `theirs.py`. I edited `edited.py`.";
    settle(&project);
    let work = call("c", "mv a.py b.py; echo x > edited.py/x; true");
    let third = project.record_with(TALK, &(work + &say("1", words)));
    let wanted = [
        "deleted old.py: confirmed earlier",
        "deleted back.py: unknown other_scope",
        "deleted kept.py: contradicted never_attempted",
        "renamed a.py: confirmed earlier",
        "created new.py: confirmed earlier",
        "created theirs.py: contradicted never_attempted",
        "modified edited.py: unknown other_scope",
    ];
    assert_eq!(said(&project), wanted);
    let id = |receipt: &turntrace_tests::Receipt| text(&receipt.0["recording"]["id"]).to_owned();
    assert_eq!(text(&third.0["recording"]["continues"]), id(&second));
    assert_has(&project.turntrace("show").stdout, &[&format!("continues {}", id(&second))]);
    assert_has(&project.turntrace("list").stdout, &["CONTINUES"]);

    // What the disk refuted stays refuted without the part that is gone.
    std::fs::remove_file(project.store.join(id(&first) + ".turntrace")).unwrap();
    let found = said(&project);
    assert_eq!(found[2], "deleted kept.py: contradicted never_attempted");
    assert_eq!(found[4], "created new.py: unknown not_recorded");
    project.turntrace("prune --keep 0").succeeds();
    assert_eq!(project.sh("ls ../store/conversations"), "");
}

#[test]
fn words_were_false_if_only_a_later_turn_made_them_true() {
    let project = repository("touch a.py");
    let (words, later) = (
        say("1", "I deleted `a.py` and created `b.py`."),
        call_in("2", "d", "mv a.py c; rm c; touch b.py"),
    );
    let wanted = [
        "deleted a.py: contradicted never_attempted",
        "created b.py: contradicted never_attempted",
    ];
    project.record(&[call("c", "true"), words, later].concat());
    assert_eq!(said(&project), wanted);
}

#[test]
fn verdicts_on_words_stay_when_the_project_changes_or_goes() {
    let project = repository(
        "mkdir src logs; touch src/a.py src/b.py src/c.py real logs/1.log logs/2.log; ln -s real link.py",
    );
    let words =
        "I deleted `src/a.py`, `src/b.py` and `logs/*.log`. I edited `src/c.py` and `link.py`.";
    project.record(&(call("c", "rm src/a.py logs/1.log; echo x >> real") + &say("1", words)));
    let wanted = [
        "deleted src/a.py: confirmed done",
        "deleted src/b.py: contradicted never_attempted",
        "deleted logs/*.log: unknown ambiguous",
        "modified src/c.py: contradicted never_attempted",
        "modified link.py: confirmed done",
    ];
    for change in [
        "",
        "rm src/b.py logs/2.log; ln -sf ../real src/c.py; ln -sf src link.py",
        "rm -r ./* .git",
    ] {
        project.sh(change);
        assert_eq!(said(&project), wanted, "{change}");
        let now = if change.is_empty() { "present" } else { "absent" };
        assert_eq!(project.json("check --said")["verdicts"][1]["disk"], now);
    }
}

#[test]
fn a_link_that_changed_after_the_scope_decides_nothing() {
    let project = repository(
        "mkdir real other; touch real/a other/a; ln -s real before; ln -s real gone; ln -s other moved",
    );
    project.record(&(call("c", "echo x >> real/a") + &call_in("2", "d", "ln -s real/a made")));
    assert_eq!(project.verdict("--turn 1 --modified made"), "contradicted other_scope");
    settle(&project);
    project.sh("ln -s real/a after; ln -sfn real moved; rm gone");
    assert_eq!(project.verdict("--turn 1 --modified before/a"), "confirmed done");
    for words in [
        "--modified after",
        "--untouched moved/a",
        "--untouched 'moved/*'",
        "--only-under moved",
        "--modified gone/a",
    ] {
        let verdict = project.verdict(&format!("--turn 1 {words}"));
        assert!(verdict.starts_with("unknown"), "{words}: {verdict}");
    }
}

#[test]
fn nor_does_a_link_that_someone_has_removed() {
    let project = repository("touch real idle; ln -s real old");
    project.record(&(call("c", "ln -s real new") + &call_in("2", "d", "echo x >> old")));
    assert_eq!(project.verdict("--turn 2 --modified old"), "confirmed done");
    settle(&project);
    project.sh("rm old new");
    for words in ["--modified old", "--untouched old", "--modified new"] {
        let verdict = project.verdict(&format!("--turn 2 {words}"));
        assert!(verdict.starts_with("unknown"), "{words}: {verdict}");
    }
    assert_eq!(project.verdict("--modified idle"), "contradicted never_attempted");
}

#[test]
fn nor_does_a_later_link_in_another_work_tree() {
    let project = repository("touch a");
    let first = call("c", "git worktree add -q tree; echo x >> tree/a");
    project.record(&(first + &call_in("2", "d", "ln -s a tree/late")));
    assert_eq!(project.verdict("--turn 1 --modified a"), "confirmed done");
    assert_ne!(project.verdict("--turn 1 --modified late"), "confirmed done");
    assert_ne!(project.verdict("--turn 1 --untouched late"), "contradicted changed");
}

#[test]
fn a_recording_whose_store_was_removed_is_written_again() {
    let project = repository("touch a b");
    let script = call("c1", "rm a") + "rm -r \"$TURNTRACE_STORE\"\n" + &call("c2", "rm b");
    assert_has(
        &project.start("", &script).finish().succeeds().stderr,
        &["was removed", "written again"],
    );
    assert_eq!(project.changes(&project.receipt().0), ["deleted a", "deleted b"]);
    project.turntrace("verify").succeeds();
}
