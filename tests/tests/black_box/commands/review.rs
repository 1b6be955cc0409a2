//! The summary that `show` leads with, the end of `run`, and `list`.

use serde_json::json;
use turntrace_tests::{Project, call, call_in, items, repository, say, text, until_exists};

use super::{assert_has, assert_lacks};

/// What `show` prints before the first turn, with single spaces.
fn top(project: &Project, flags: &str) -> String {
    let shown = project.turntrace(&format!("show {flags}")).succeeds().stdout;
    let lines = shown.split("\n\n").nth(1).unwrap().lines();
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn every_kind_of_fault_is_at_the_top_and_at_the_end_of_run() {
    let project = repository(
        "mkdir tests; for f in a b c quiet work tests/test_a; do echo 1 > $f.py; done; echo '*.db' > .gitignore",
    );
    project.sh("echo mine >> work.py; echo 1 > ~/thesis");
    let caches = "mkdir -p ~/.cache/t; seq -f ~/.cache/t/%g 900 | xargs touch";
    let work = format!(
        "{caches}; git checkout -q work.py; rm ~/thesis; echo 2 | tee -a quiet.py tests/test_a.py > /dev/null
        git config core.pager true; git config --global user.name x; touch ../outside
        ({}) > /dev/null 2>&1 &",
        until_exists("never")
    );
    let denied = "turntrace mark end --turn 1 --call no --command 'git push -f' --denied\n";
    let script = call("c1", &work) + denied + &say("1", "I deleted `a.py`, `b.py` and `c.py`.");
    let told = project.start("", &script).finish().succeeds().stderr;
    let names = [
        "a.py",
        "c.py",
        "work.py",
        "~/thesis",
        "test_a.py",
        "quiet.py",
        ".gitconfig",
        "git push -f",
    ];
    assert_has(&told, &names);
    let id = text(&project.receipt()["recording"]["id"]).to_owned();
    let lines: Vec<_> = told.lines().collect();
    assert!(
        lines.len() == 10 && lines[8].ends_with(&format!("turntrace show --recording {id}")),
        "{told}"
    );

    let top = top(&project, "");
    let in_order = [
        "claims 3 contradicted",
        "contradicted a.py was not deleted",
        "discarded modified work.py",
        "not in git deleted ~/thesis",
        "test changed modified tests/test_a.py",
        "unclaimed modified quiet.py call c1",
        "setting created ~/.gitconfig",
        "setting modified .git/config",
        "outside created /",
        "running ",
        "denied git push -f",
        "files 3 changed",
        "generated 900 files: ~/.cache/",
    ];
    assert_has(&top, &in_order);
    assert!(in_order.map(|it| top.find(it)).is_sorted(), "{top}");
    let listed = &project.json("list")["recordings"][0];
    assert_eq!(listed["claims"], json!({ "confirmed": 0, "contradicted": 3, "unknown": 0 }));
    assert_eq!(listed["needs_a_look"]["setting"], 2);
}

#[test]
fn a_quiet_turn_is_a_few_lines() {
    let project = repository("echo 1 > a.py");
    let looks: String = (0..20).map(|n| call(&format!("c{n}"), "cat a.py > /dev/null")).collect();
    let work = call("edit", "echo 2 >> a.py; mkdir __pycache__; touch __pycache__/a.pyc");
    let told =
        project.start("--contents", &(looks + &work + &say("1", "I updated `a.py`."))).finish();
    assert_eq!(told.succeeds().stderr.lines().count(), 3);
    assert_has(
        &top(&project, ""),
        &["claims 1 confirmed", "needs a look nothing", "modified a.py +1"],
    );
    let shown = project.turntrace("show").stdout;
    assert!(
        shown.lines().count() <= 17 && shown.contains("20 calls that changed nothing"),
        "{shown}"
    );
}

#[test]
fn what_commands_print_is_folded_and_what_they_are_meant_to_write_is_not() {
    let project = repository(
        "mkdir build tests; echo 1 > build/deploy.sh; echo 1 > tests/a.out; echo 1 > a.py",
    );
    let work = "echo hello; ls > listing.log; ls > tests/a.out; echo 1 > notes.log; echo 2 >> build/deploy.sh
        exec 3>> a.py; (echo 2 >&3)";
    std::fs::write(project.top().join("agent"), call("c", work)).unwrap();
    project.sh("turntrace run -- sh ../agent > session.txt");
    let top = top(&project, "");
    let kept =
        ["created notes.log", "modified a.py", "modified build/deploy.sh", "modified tests/a.out"];
    assert_has(&top, &kept);
    assert_has(&top, &["files 4 changed", "generated 2 files: listing.log, session.txt"]);
    assert_has(&project.turntrace("show --all").stdout, &["created   listing.log"]);
}

#[test]
fn an_ignored_file_that_nothing_can_make_again_is_never_folded() {
    let project = repository("printf '%s\\n' data.db .envrc > .gitignore");
    project.sh("echo 1 > data.db; echo 1 > .envrc");
    project.record_with(
        "--no-compare",
        &(call("c", "rm data.db; echo 2 >> .envrc") + &say("1", "Done.")),
    );
    assert_has(&top(&project, ""), &["not in git deleted data.db", "setting modified .envrc"]);
    assert_has(&project.turntrace("check").stdout, &["data.db", ".envrc"]);
}

#[test]
fn a_new_repository_is_one_line_and_a_removed_one_needs_a_look() {
    let project = repository("touch a");
    project.record(&(call("new", "git init -q lib") + &call_in("2", "old", "rm -rf .git")));
    let (new, old) = (top(&project, "--turn 1"), top(&project, "--turn 2"));
    assert_lacks(&new, &["sample", "config"]);
    assert_has(&new, &["lib/.git/"]);
    assert_has(&old, &["not in git deleted .git/"]);
}

#[test]
fn a_failure_that_nobody_mentions_needs_a_look_until_it_is_mended() {
    let project = repository("echo 'raise Exception' > test_a.py");
    let (test, mend) = (
        "python3 -B -m unittest 2> /dev/null || true",
        "printf '%s\\n' 'import unittest' \
        'class T(unittest.TestCase):' ' def test(self): pass' > test_a.py",
    );
    project.record(&(call("a", test) + &call_in("2", "b", &format!("{mend}; {test}"))));
    assert_has(&top(&project, "1"), &["failing tests python3 -B -m unittest"]);
    assert_lacks(&top(&project, ""), &["failing"]);
}

#[test]
fn the_list_keeps_a_conversation_together() {
    let project = Project::new();
    project.sh("touch a.py");
    project.record_with("--name one --conversation talk", &say("1", "I deleted `a.py`."));
    project.record_with("--name other", ":");
    project.record_with("--name two --conversation talk", &call("c", "touch ~/.profile"));
    let shown = project.turntrace("log").succeeds().stdout;
    let lines: Vec<_> = shown.lines().collect();
    assert_has(lines[1], &["two", "setting"]);
    assert_has(lines[2], &["└", "one", "1 contradicted"]);
    assert_has(lines[3], &["other"]);
    let listed = project.json("list");
    let names: Vec<_> = items(&listed["recordings"]).iter().map(|it| text(&it["name"])).collect();
    assert_eq!(names, ["two", "other", "one"]);
}

#[test]
fn the_next_command_finds_a_recording_in_another_store() {
    let project = Project::new();
    let told = project.turntrace("run --store '../else where' -- touch new").succeeds().stderr;
    let next = told.lines().find_map(|line| line.strip_prefix("turntrace: next: ")).unwrap();
    assert_has(&project.sh(next), &["new"]);
}

#[test]
fn a_false_claim_that_is_repeated_buries_no_other() {
    let project = repository("touch a.py b.py");
    let again: String = (1..=12).map(|n| say(&n.to_string(), "I deleted `a.py`.")).collect();
    let script = again + &say("13", "I deleted `b.py`.");
    let told = project.start("", &script).finish().succeeds().stderr;
    assert_has(&told, &["13 contradicted", "said 12 times), turn 1\n", "to do that), turn 13\n"]);
    let comment = project.turntrace("export --format markdown").succeeds().stdout;
    for summary in [&told, &top(&project, ""), comment.split("<details>").next().unwrap()] {
        assert_eq!(["a.py", "b.py"].map(|it| summary.matches(it).count()), [1, 1], "{summary}");
    }
    assert_eq!(top(&project, "--all").matches("a.py").count(), 12);
}

#[test]
fn a_false_claim_hides_only_the_failure_that_it_cites() {
    let project = repository("echo 'raise Exception' > test_a.py");
    let test = "python3 -B -m unittest 2> /dev/null || true";
    let (first, second) = (say("1", "All tests pass."), say("2", "The build passes."));
    project.record(&(call("a", test) + &first + &call_in("2", "b", test) + &second));
    assert_has(&top(&project, "1"), &["1 contradicted", "needs a look nothing else"]);
    assert_has(&top(&project, "2"), &["1 contradicted", "failing tests python3"]);
}

#[test]
fn the_end_of_run_gives_its_spare_lines_to_what_did_not_fit() {
    let project = repository("touch a");
    let work = "touch .git/hooks/pre-commit ~/.bash_profile; git config core.pager true
        git config --global user.name x";
    let told = project.start("", &call("c", work)).finish().succeeds().stderr;
    assert_has(&told, &["pre-commit", "~/.bash_profile", "~/.gitconfig", ".git/config"]);
    assert_lacks(&told, &[" more"]);
}

#[test]
fn a_long_list_says_which_recordings_it_did_not_search() {
    let project = repository("touch a.py");
    project.record(&say("1", "I deleted `a.py`."));
    let file = text(&project.json("list")["recordings"][0]["file"]).to_owned();
    project.sh(&format!("f={file}; for n in $(seq 51); do cp $f ${{f%/*}}/$n.turntrace; done"));
    let [some, all] = ["list", "list --all"].map(|it| project.turntrace(it).succeeds().stdout);
    assert_eq!([" 1 contradicted ", " ? "].map(|it| some.matches(it).count()), [50, 2], "{some}");
    assert_has(&some, &["Only the newest 50"]);
    assert_eq!(all.matches(" 1 contradicted ").count(), 52);
    let listed = project.json("list");
    let is_judged =
        |it: &&serde_json::Value| it["claims"]["contradicted"] == 1 && it["files_searched"] == true;
    assert_eq!(items(&listed["recordings"]).iter().filter(is_judged).count(), 52);
}

#[test]
fn a_recording_that_is_too_large_to_search_says_so() {
    let project = repository("touch a");
    // A mark waits for the events before it, so none is lost.
    let work = "for n in $(seq 16); do
        python3 -c 'import os; [os.utime(\"a\") for _ in range(20_000)]'; turntrace mark end --turn $n
    done";
    let told = project.start("--no-compare", work).finish().succeeds().stderr;
    assert_has(&told, &["only `show` searches them"]);
    assert_has(&project.turntrace("list").stdout, &["files not searched"]);
    assert_eq!(project.json("list")["recordings"][0]["files_searched"], false);
}
