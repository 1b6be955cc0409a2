//! `--only-under`, and globs for `--untouched`.

use turntrace_tests::{Project, call, call_in, text, until_exists};

use crate::{assert_has, repository, settle};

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

fn note(project: &Project, words: &str) -> String {
    project.json(&format!("check {words}"))["verdicts"][0]["note"]
        .as_str()
        .unwrap_or_default()
        .into()
}

#[test]
fn generated_files_can_be_passed_over_and_settings_cannot() {
    let project = repository(
        "mkdir -p src build vendor/node_modules; touch src/a build/make.sh vendor/node_modules/x .env
        printf '.env\\n/dist\\n' > .gitignore",
    );
    let steps = [
        (
            "mkdir -p dist src/__pycache__ ~/.cache/pip; touch dist/a src/__pycache__/a.pyc",
            "confirmed",
        ),
        ("echo >> src/a; git commit -qam edit; git branch config", "confirmed"),
        ("echo >> build/make.sh", "contradicted"),
        ("touch build/deploy.sh", "contradicted"),
        ("rm vendor/node_modules/x", "contradicted"),
        ("touch .git/hooks/pre-push", "contradicted"),
        ("echo a >> .git/info/exclude", "contradicted"),
        ("git config core.pager true", "contradicted"),
        ("mv .env dist/", "contradicted"),
    ];
    let turns =
        steps.iter().enumerate().map(|(turn, (step, _))| call_in(&turn.to_string(), "c", step));
    project.record(&turns.collect::<String>());
    for (turn, (step, wanted)) in steps.iter().enumerate() {
        let found = project.verdict(&format!("--turn {turn} --only-under src --ignore-generated"));
        assert!(found.starts_with(wanted), "{step}: {found}");
    }
    assert_has(
        &note(&project, "--turn 0 --only-under src --ignore-generated"),
        &["4 ignored changes"],
    );
    for (words, wanted) in [
        ("--turn 0 --untouched src", "contradicted changed"),
        ("--turn 0 --untouched src --ignore-generated", "confirmed done"),
        ("--turn 0 --untouched 'src/**' --ignore '**/__pycache__'", "confirmed done"),
        ("--turn 0 --untouched 'src/**' --ignore '**/*.js'", "contradicted changed"),
        ("--turn 8 --only-under src --ignore dist", "contradicted changed"),
        ("--turn 8 --only-under src --ignore dist --ignore .env", "confirmed done"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
    }
    assert_has(&project.turntrace("check --untouched a --ignore '[x'").exits(2).stderr, &["[x"]);
}

#[test]
fn a_relative_path_from_elsewhere_is_tried_from_the_root() {
    let mut project = repository("mkdir src tests; touch src/a tests/t tests/u");
    project.record(&call("c1", "echo >> tests/t; rm src/a; mkdir ../other; touch ../other/own"));
    project.root = project.top().join("other");
    for (words, wanted) in [
        ("--untouched 'tests/**'", "contradicted changed"),
        ("--untouched tests", "contradicted changed"),
        ("--untouched tests/u", "confirmed done"),
        ("--deleted src/a", "confirmed done"),
        ("--only-under src --only-under tests --only-under .", "confirmed done"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
        assert_has(&note(&project, words), &["from the project's root"]);
    }
    assert_eq!(project.verdict("--created own"), "confirmed done");
    assert_eq!(note(&project, "--created own"), "");
}

#[test]
fn a_gate_that_guards_nothing_says_so() {
    let project = repository("mkdir tests; touch tests/t.py Makefile");
    project.record(&call("c1", "echo >> tests/t.py; touch brief; rm brief"));
    for (path, nearest) in
        [("tset/**", "tests"), ("makefile", "Makefile"), ("tests/*.pi", "tests/t.py")]
    {
        assert_has(
            &note(&project, &format!("--untouched '{path}'")),
            &["Nothing fits", &format!("is {nearest}.")],
        );
    }
    for path in ["Makefile", "Make*", "brief"] {
        assert_eq!(note(&project, &format!("--untouched '{path}'")), "", "{path}");
    }
}

#[test]
fn a_write_through_a_hard_link_is_a_write_to_every_name() {
    let project = repository(
        "mkdir src; touch guarded ../far src/one; ln guarded src/a; ln ../far src/b; ln src/one src/c",
    );
    let steps = [
        "echo >> src/a",
        "chmod +x src/b",
        "echo >> src/c",
        "touch src/n; ln src/n src/m; echo >> src/m",
    ];
    project.record(
        &(0..4).map(|turn| call_in(&turn.to_string(), "c", steps[turn])).collect::<String>(),
    );
    let gates =
        || [0, 1, 2, 3].map(|turn| project.verdict(&format!("--turn {turn} --only-under src")));
    assert_eq!(
        gates(),
        ["contradicted changed", "contradicted changed", "confirmed done", "confirmed done"]
    );
    assert_has(&note(&project, "--turn 0 --only-under src"), &["also guarded"]);
    settle(&project);
    project.sh("ln src/one late; rm guarded");
    assert_eq!(gates()[..3], ["unknown ambiguous", "contradicted changed", "unknown ambiguous"]);
    assert_eq!(project.verdict("--turn 2 --modified late"), "unknown ambiguous");
}

#[test]
fn the_gate_does_not_vouch_for_a_call_that_outlived_the_recording() {
    let project = repository("mkdir src; touch src/a b");
    let job = format!("({}) < /dev/null > /dev/null 2>&1 &", until_exists("../never"));
    project
        .record(&(call("c1", "echo >> src/a") + &call_in("2", "c2", &format!("{job}\necho >> b"))));
    for (words, wanted) in [
        ("--turn 1 --only-under src", "confirmed done"),
        ("--turn 2 --only-under .", "unknown not_recorded"),
        ("--turn 2 --untouched src", "unknown not_recorded"),
        ("--turn 2 --untouched b", "contradicted changed"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
    }
}

#[test]
fn every_work_tree_that_the_agent_works_in_is_the_project() {
    let project = repository("mkdir src tests; touch src/a tests/t tests/u");
    project.sh("git worktree add -q ../old; git worktree add -q ../idle");
    settle(&project);
    let script = [
        call("add", "git worktree add -q ../new"),
        call_in("2", "edit", "cd ../new; echo >> src/a; git commit -qam edit"),
        call_in("3", "old", "rm ../old/tests/t"),
        call_in("4", "remove", "git worktree remove ../new"),
    ];
    let receipt = project.record(&script.concat());
    let trees = ["new", "old"].map(|it| project.top().join(it).display().to_string());
    assert_eq!([0, 1].map(|it| text(&receipt.0["recording"]["work_trees"][it])), trees);
    assert!(receipt.0["recording"]["work_trees"][2].is_null());
    for (words, wanted) in [
        ("--turn 1 --untouched 'tests/**'", "confirmed done"),
        ("--turn 1 --only-under src --ignore-generated", "confirmed done"),
        ("--turn 1 --created tests/u", "contradicted never_attempted"),
        ("--turn 2 --modified src/a", "confirmed done"),
        ("--turn 2 --only-under src --ignore-generated", "confirmed done"),
        ("--turn 2 --untouched 'src/*'", "contradicted changed"),
        ("--turn 2 --untouched ../idle/src/a", "confirmed done"),
        ("--turn 3 --deleted tests/t", "confirmed done"),
        ("--turn 3 --untouched tests", "contradicted changed"),
        ("--untouched tests/u", "confirmed done"),
    ] {
        assert_eq!(project.verdict(words), wanted, "{words}");
    }
    let own = project.path("tests/t");
    assert_eq!(project.verdict(&format!("--untouched {}", own.display())), "confirmed done");
}
