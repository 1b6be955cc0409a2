//! A write is not always a change.

use turntrace_tests::{Project, call, call_in, items, repository, say, text};

/// Each verdict on the recorded words, and each path that they leave out.
fn said(project: &Project) -> Vec<String> {
    let answer = project.json("check --said");
    let verdict = |it: &serde_json::Value| {
        ["claim", "subject", "verdict", "reason"].map(|field| text(&it[field])).join(" ")
    };
    let name = |it: &serde_json::Value| text(&it["path"]).rsplit('/').next().unwrap().to_owned();
    let unclaimed =
        items(&answer["unclaimed"]).iter().filter(|it| !text(&it["path"]).contains("/.git/"));
    items(&answer["verdicts"]).iter().map(verdict).chain(unclaimed.map(name)).collect()
}

#[test]
fn flags_tell_a_write_from_a_change() {
    let project = repository(
        "mkdir src idle; for f in same edit mode time twin copy linked idle/a; do echo one > $f; done
        ln linked other; ln -s edit link; for n in $(seq 40); do echo $n > src/$n.py; done",
    );
    project.record(&call(
        "c",
        "sed -i s/nothing/x/ same link idle/a; echo two >> edit; chmod +x mode; touch time; mv copy twin
        echo new > new; echo x >> other; sed -i s/^39/x/ src/*.py",
    ));
    for (words, wanted) in [
        ("--changed same", "contradicted unchanged"),
        ("--changed idle", "contradicted unchanged"),
        ("--changed twin", "contradicted unchanged"),
        ("--changed edit", "confirmed done"),
        ("--changed new", "confirmed done"),
        ("--changed src", "confirmed done"),
        ("--changed mode", "contradicted never_attempted"),
        ("--modified same", "confirmed done"),
        ("--untouched same", "contradicted changed"),
        ("--unchanged same", "confirmed done"),
        ("--unchanged time", "confirmed done"),
        ("--unchanged idle", "confirmed done"),
        ("--unchanged 'src/[12]*.py'", "confirmed done"),
        ("--unchanged 'src/*.py'", "contradicted changed"),
        ("--unchanged 'src/*.py' --ignore src/39.py", "confirmed done"),
        ("--unchanged edit", "contradicted changed"),
        ("--unchanged mode", "contradicted changed"),
        ("--unchanged link", "contradicted changed"),
        ("--unchanged copy", "contradicted changed"),
        ("--unchanged new", "contradicted changed"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
    }
    assert_ne!(project.verdict("--unchanged linked"), "confirmed done");
    let verdicts =
        &project.json("check --modified same --changed edit --unchanged same")["verdicts"];
    assert!(text(&verdicts[0]["note"]).contains("same as before"), "{verdicts}");
    assert_eq!([&verdicts[1]["claim"], &verdicts[2]["claim"]], ["changed", "unchanged"]);
}

#[test]
fn without_a_comparison_nobody_is_accused() {
    let project = repository("for f in a b c d; do echo one > $f.py; done");
    let words = "I fixed `a.py`. I didn't touch `b.py`.";
    let script = call("c", "sed -i s/nothing/x/ a.py b.py; rm c.py") + &say("1", words);
    project.record_with("--no-compare", &script);
    for (words, wanted) in [
        ("--changed a.py", "unknown not_recorded"),
        ("--unchanged a.py", "unknown not_recorded"),
        ("--unchanged c.py", "contradicted changed"),
        ("--unchanged d.py", "confirmed done"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
    }
    assert_eq!(
        said(&project)[..2],
        ["modified a.py confirmed done", "untouched b.py unknown not_recorded"]
    );
}

#[test]
fn words_are_held_to_what_changed() {
    let project = repository("for f in a b c d e; do echo one > $f.py; done");
    let words = "I fixed `a.py`. I formatted `b.py`. I didn't touch `c.py`.";
    let work = "sed -i s/nothing/x/ a.py b.py c.py d.py; echo two >> e.py";
    project.record(&(call("c", work) + &say("1", words)));
    assert_eq!(
        said(&project),
        [
            "modified a.py contradicted unchanged",
            "modified b.py confirmed done",
            "untouched c.py confirmed done",
            "e.py"
        ]
    );
}

#[test]
fn a_stash_and_its_pop_change_and_discard_nothing() {
    let project = repository("mkdir src; echo one > src/a.py");
    project.sh("echo mine >> src/a.py; mkdir notes; echo mine > notes/b.md");
    let words = "I didn't touch `src/a.py` or `notes/`.";
    project.record(
        &(call("c1", "git stash -qu") + &call("c2", "git stash pop -q") + &say("1", words)),
    );
    assert_eq!(
        said(&project),
        ["untouched src/a.py confirmed done", "untouched notes confirmed done"]
    );
    let shown = project.turntrace("show").succeeds().stdout;
    assert!(!shown.contains("discarded"), "{shown}");
}

#[test]
fn a_recap_and_an_edit_on_another_branch_are_not_accused() {
    let project = repository("for f in a b c; do echo one > $f.py; done");
    let second = "sed -i s/nothing/x/ a.py; echo two >> c.py; git checkout -q c.py
        git checkout -qb fix; echo two >> b.py; git commit -qm fix b.py; git checkout -q -";
    let words = "I fixed `a.py`, `b.py` and `c.py`.";
    project.record(
        &[
            call("c1", "echo two >> a.py"),
            say("1", "Done."),
            call_in("2", "c2", second),
            say("2", words),
        ]
        .concat(),
    );
    assert_eq!(
        said(&project)[..3],
        [
            "modified a.py unknown other_scope",
            "modified b.py unknown ambiguous",
            "modified c.py contradicted unchanged"
        ]
    );
}
