//! `--only-under`, and globs for `--untouched`.

use turntrace_tests::{Project, call, call_in};

use crate::repository;

#[test]
fn only_a_calls_lasting_change_elsewhere_breaks_the_gate() {
    let project = repository("mkdir src docs srcs; touch src/a docs/b; ln -s ../docs src/link");
    let script = [
        call("a", "echo >> src/a; echo > scratch") + &call("b", "rm scratch"),
        call_in("2", "c", "echo >> src/link/b"),
        call_in("3", "d", "mv docs/b src/b"),
        call_in("4", "e", "touch srcs/c"),
        "touch by-no-call\n".into(),
    ];
    project.record(&script.concat());
    for (words, wanted) in [
        ("--turn 1 --only-under src", "confirmed done"),
        ("--call a --only-under src", "contradicted changed"),
        ("--turn 2 --only-under src", "contradicted changed"),
        ("--turn 2 --only-under src --only-under docs/", "confirmed done"),
        ("--turn 3 --only-under src", "contradicted changed"),
        ("--turn 4 --only-under src", "contradicted changed"),
        ("--only-under src --only-under docs --only-under srcs", "confirmed done"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
    }
}

#[test]
fn the_gate_does_not_pass_what_it_cannot_place() {
    let project = Project::new();
    project.record("touch stray");
    assert_eq!(project.verdict("--only-under src"), "unknown not_recorded");
    let mark = |edge: &str, id: &str| format!("turntrace mark {edge} --turn 1 --call {id}\n");
    project.record(
        &[
            mark("begin", "a"),
            mark("begin", "b"),
            "echo > either\n".into(),
            mark("end", "a"),
            mark("end", "b"),
        ]
        .concat(),
    );
    assert_eq!(project.verdict("--call a --only-under src"), "unknown ambiguous");
}

#[test]
fn untouched_takes_globs() {
    let project = repository(
        "mkdir -p tests/unit lib 'app/[id]'; touch tests/unit/t.py tests/data.json lib/m.rs 'app/[id]/p'",
    );
    let work = "echo >> tests/unit/t.py; touch tests/x.tmp; rm tests/x.tmp; mv lib core; rm 'app/[id]/p'; rmdir 'app/[id]'";
    project.record(&call("c1", work));
    for (glob, wanted) in [
        ("tests/**", "contradicted changed"),
        ("**/*.py", "contradicted changed"),
        ("tests/*", "contradicted changed"),
        ("tests/*.{json,tmp}", "confirmed done"),
        ("*.py", "confirmed done"),
        ("**/*.rs", "contradicted changed"),
        ("lib/*.rs", "contradicted changed"),
        ("**/*.go", "confirmed done"),
        ("app/[id]/p", "contradicted changed"),
    ] {
        assert_eq!(project.verdict(&format!("--untouched '{glob}'")), wanted, "{glob}");
    }
    project.turntrace("check --untouched 'a/[x'").exits(2);
}
