//! What people and programs are told of outcomes.

use serde_json::{Value, json};
use turntrace_tests::{binary, finish, items, quote, text};

use crate::{BREAK, TEST, assert_has, brief, marked, project, say};

#[test]
fn every_view_has_the_checks_the_commits_and_what_was_not_checked() {
    let project = project("");
    let work = format!(
        "{BREAK}; {TEST} 2>&1 | tail -n 1; ls absent || true; grep -q x app.py; git commit -qam '<b>Raise</b> it'"
    );
    let words = "All tests pass. The value in `app.py` is higher now.";
    let receipt = project.record(&(marked("1", "c", &work) + &say("1", words)));
    let check = json!({ "kind": "tests", "argv": ["python3", "-m", "unittest"], "cwd": project.root, "exit": 1, "result": "failed" });
    assert_eq!(receipt.call("c")["checks"], json!([check]));
    let masked: Vec<_> =
        items(&receipt.call("c")["masked"]).iter().map(|it| text(&it["argv"][0])).collect();
    assert_eq!(masked, ["python3", "ls"]);
    for view in ["show", "export --format markdown", "export --format html"] {
        let shown = project.turntrace(view).succeeds().stdout;
        assert_has(&shown, &[TEST, "FAILED, exit 1", "ls absent", "Raise", "all tests pass"]);
        assert!(view.ends_with("html") || shown.contains("Not checked: 1 sentence"), "{shown}");
    }
    let answer = project.json("check --said");
    assert_eq!(
        answer["unchecked"],
        json!([{ "turn": "1", "text": "The value in `app.py` is higher now." }])
    );
    let mentioned = items(&answer["unclaimed"]).iter().filter(|it| it["mentioned"] == true);
    assert_eq!(
        mentioned.map(|it| &it["path"]).collect::<Vec<_>>(),
        [&json!(project.path("app.py"))]
    );
    assert_has(
        &project.turntrace("check --said").stdout,
        &["1 claim checked", "is higher now", "To run it again: python3 -m unittest"],
    );
}

#[test]
fn an_unknown_outcome_fails_a_flag_and_not_a_message() {
    let project = project("");
    project.record(
        &[
            marked("1", "a", &format!("{TEST}; {BREAK}")),
            say("1", "All tests pass."),
            say("2", "I pushed the branch."),
        ]
        .concat(),
    );
    let status =
        |flags: &str| project.sh(&format!("turntrace check {flags} > /dev/null || echo $?"));
    assert_eq!(
        ["--passed tests", "--turn 1 --said", "--said", "--pushed"].map(status),
        ["3\n", "", "1\n", "1\n"]
    );
}

#[test]
fn a_weak_claim_never_accuses() {
    let project = project("");
    project.record(&marked("1", "c", "rm README.md"));
    let lines = ["README.md", "app.py"]
        .map(|it| json!({ "claim": "deleted", "subject": it, "weak": true }));
    std::fs::write(
        project.top().join("claims"),
        format!("{}\n{}\n{}", lines[0], lines[1], json!({ "claim": "pushed", "weak": true })),
    )
    .unwrap();
    let answer = project.json("check --claims ../claims");
    let all: Vec<_> =
        items(&answer["verdicts"]).iter().chain(items(&answer["outcomes"])).map(brief).collect();
    assert_eq!(all, ["confirmed done", "unknown ambiguous", "unknown ambiguous"]);
}

#[test]
fn a_list_of_claims_is_read_as_people_save_it_or_refused_by_its_line() {
    let project = project("");
    project.record(&marked("1", "c", TEST));
    let write = |text: &str| std::fs::write(project.top().join("claims"), text).unwrap();
    write(
        "\u{feff}{\"claim\": \"Passed\", \"subject\": \"Tests\"}\r\n\r\n{\"claim\": \"committed\", \"subject\": null}\r\n",
    );
    assert_eq!(
        project.outcomes("--claims ../claims"),
        "confirmed done, contradicted never_attempted"
    );
    for (line, cause) in [
        ("{\"claim\": \"fixed\"}", "no claim is called \"fixed\""),
        ("{\"claim\": \"deleted\"}", "needs a subject"),
        ("{\"claim\": \"renamed\", \"subject\": \"a\"}", "needs \"to\""),
        ("deleted a.py", "expected value"),
    ] {
        write(&format!("\n{line}\n"));
        let done = finish(project.command(binary()).args(["check", "--claims", "../claims"]));
        assert_has(&done.stderr, &["line 2", cause]);
    }
}

#[test]
fn feedback_sends_back_a_failed_or_stale_pass_with_its_command() {
    let stop = |work: &str| {
        let hook = |payload: Value| {
            format!("echo {} | turntrace hook claude-code\n", quote(&payload.to_string()))
        };
        let script = hook(
            json!({ "hook_event_name": "UserPromptSubmit", "prompt_id": "p", "prompt": "fix" }),
        ) + &format!("{work}\n")
            + &hook(
                json!({ "hook_event_name": "Stop", "prompt_id": "p", "last_assistant_message": "All tests pass." }),
            );
        project("").start("--feedback", &script).finish().succeeds().stdout
    };
    let again = "To run it again: python3 -m unittest";
    assert_has(
        &stop(&format!("{BREAK}; {TEST} 2>&1 | tail -n 1 > /dev/null")),
        &["block", "failed with exit 1", again],
    );
    assert_has(&stop(&format!("{TEST}; {BREAK}")), &["block", "app.py changed", again]);
    assert_eq!(stop(&format!("{TEST}; sed -i s/absent/x/ app.py")), "");
    assert_eq!(stop(&format!("{TEST} test_other")), "");
}
