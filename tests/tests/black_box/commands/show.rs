//! The receipt on a terminal.

use turntrace_tests::{Project, Terminal, call, call_in, items};

use super::{assert_has, assert_lacks};

const COLOUR: &str = "\x1b[";

#[test]
fn a_real_turn_fits_one_screen_and_says_what_it_hid() {
    let project = Project::new();
    project.sh("git init -q; mkdir src tests; touch src/app.py tests/test_flaky.py ~/.npmrc");
    // From a file, so that a name on the screen is there as a change, and not as part of a command.
    let script = "for p in $(seq 60); do mkdir -p node_modules/p$p; seq -f node_modules/p$p/%g.js 20 | xargs touch; done
        echo x > src/scratch.tmp; mv src/scratch.tmp src/app.py
        sys -k mkdir src 0755
        echo x >> ~/.npmrc; rm tests/test_flaky.py; git add src; git commit -qm first; rmdir src; true";
    std::fs::write(project.top().join("work"), script).unwrap();
    let receipt = project.record(&call("c1", "sh ../work"));

    let shown = project.turntrace("show").succeeds().stdout;
    assert!(shown.lines().count() <= 24, "{shown}");
    assert_has(
        &shown,
        &[
            "node_modules/",
            "1,200 files",
            "commit ",
            " src/app.py",
            "~/.npmrc",
            "outside the project",
            "hidden",
            "--all",
        ],
    );
    assert_lacks(
        &shown,
        &["7.js", "scratch.tmp", "mkdir src", &format!("{}/src", project.root.display())],
    );
    let has_line =
        |words: [&str; 2]| shown.lines().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(
        has_line(["deleted", "tests/test_flaky.py"]) && has_line(["failed", "rmdir src"]),
        "{shown}"
    );

    assert_has(
        &project.turntrace("show --all").succeeds().stdout,
        &["node_modules/p60/20.js", "scratch.tmp", "mkdir src"],
    );
    assert_eq!(
        project.changes(&receipt).iter().filter(|change| change.ends_with(".js")).count(),
        1200
    );
}

#[test]
fn a_scope_narrows_the_receipt() {
    let project = Project::new();
    project.record(
        &[
            call_in("x", "c1", ": > a"),
            call_in("y", "c2", ": > b"),
            call_in("y", "c3", "echo >> a"),
        ]
        .concat(),
    );
    let changes = |scope: &str| project.changes(&project.json(&format!("show {scope}")));
    assert_eq!(changes(""), ["created a", "created b"]);
    assert_eq!(changes("--turn x"), ["created a"]);
    assert_eq!(changes("--call c3"), ["modified a"]);
    for turn in ["y", "2", "last"] {
        assert_eq!(changes(&format!("--turn {turn}")), ["created b", "modified a"]);
    }
}

#[test]
fn the_json_has_every_promised_field() {
    let project = Project::new();
    let receipt = project.record(&call("c1", "touch a; ! rm b"));
    assert_eq!(receipt["schema"], "turntrace.receipt/1");
    let call = receipt.call("c1");
    for (object, fields) in [
        (&receipt.0, "recording complete lost_events changes turns no_call"),
        (&receipt["recording"], "id name command started_at ended_at witness"),
        (
            receipt.turn("1"),
            "id number prompt said started_at ended_at complete changes calls no_call",
        ),
        (call, "id tool command parent cwd started_at ended_at complete commands changes failed"),
        (&items(&call["changes"])[0], "effect path type basis certain late durability"),
        (&items(&call["failed"])[0], "op path errno"),
        (&receipt["no_call"], "changes failed"),
    ] {
        for field in fields.split(' ') {
            assert!(object.get(field).is_some(), "no {field} in {object:#}");
        }
    }
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let project = Project::new();
    project.record(&call("c1", "touch new"));
    assert_has(&Terminal::start(&project, "turntrace show").exits(0), &["new", COLOUR]);
    assert_lacks(&Terminal::start(&project, "NO_COLOR=1 turntrace show").exits(0), &[COLOUR]);
    assert_lacks(&Terminal::start(&project, "turntrace show | cat").exits(0), &[COLOUR]);
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let project = Project::new();
    project.record(&call("c1", "touch new"));
    for verb in
        ["show", "show --json", "export --format jsonl", "export --format jsonl --events", "list"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = project
            .command(turntrace_tests::binary())
            .args(verb.split(' '))
            .stdout(writer)
            .output()
            .unwrap();
        assert!(done.status.success() && done.stderr.is_empty(), "{verb}: {done:?}");
    }
}

#[test]
fn names_from_the_traced_side_cannot_drive_the_terminal() {
    let project = Project::new();
    let name = "evil\x1b]0;title\x07\x1b[2J\u{9b}2J\u{202e}\r\n    deleted forged";
    let word = turntrace_tests::quote(name);
    let done = project
        .start(
            &format!("--name {word}"),
            &call_in(name, name, &format!("touch {word}; ! rmdir {word} 2> /dev/null")),
        )
        .finish();
    let mut outputs = vec![done.succeeds().stderr];
    for verb in ["show", "show --all", "list", "check --created evil*"] {
        outputs.push(
            Terminal::start(&project, &format!("NO_COLOR=1 turntrace {verb}"))
                .exits(0)
                .replace("\r\n", "\n"),
        );
    }
    assert_has(&outputs[1], &["evil"]);
    for output in outputs {
        assert_lacks(
            &output,
            &["\x1b", "\x07", "\u{9b}", "\u{202e}", "\r", "\n    deleted forged"],
        );
    }
}

#[test]
fn a_harness_that_counts_from_zero_sees_its_own_numbers() {
    let project = Project::new();
    let receipt = project.record(&(call_in("0", "c1", "touch a") + &call_in("1", "c2", "rm a")));
    assert_eq!(
        (&receipt["turns"][1]["id"], &receipt["turns"][1]["number"]),
        (&"1".into(), &2.into())
    );
    for words in ["show --turn 1", "state --turn 1", "export --turn 1 --format markdown", "where a"]
    {
        let shown = project.turntrace(words).succeeds().stdout.to_lowercase();
        assert!(shown.contains("turn 1") && !shown.contains("turn 2"), "{shown}");
    }
}
