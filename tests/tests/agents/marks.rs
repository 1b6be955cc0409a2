//! `turntrace mark` and `turntrace hook`, with a shell script for the agent.

use std::fs;
use std::process::Stdio;

use serde_json::json;
use turntrace_tests::{Project, Running, binary, call, items, quote, text, until_exists};

fn marked(id: &str, flags: &str, work: &str) -> String {
    let mark = |edge| format!("turntrace mark {edge} --turn 1 --call {id} {flags}\n");
    format!("{}{work}\n{}", mark("begin"), mark("end"))
}

#[test]
fn marks_divide_the_writes_to_one_open_file_exactly() {
    let project = Project::new();
    project.sh("touch log");
    let calls: String = (0..40)
        .map(|number| {
            marked(&format!("c{number}"), "", if number % 2 == 0 { "echo >&3" } else { ":" })
        })
        .collect();
    let receipt = project.record(&format!("exec 3>>log\n{calls}"));
    for number in 0..40 {
        let expected: &[&str] = if number % 2 == 0 { &["modified log"] } else { &[] };
        assert_eq!(project.changes(receipt.call(&format!("c{number}"))), expected, "call {number}");
    }
}

#[test]
fn a_shell_that_outlives_its_calls_is_marked_by_pid() {
    let project = Project::new();
    let typed = |id: &str| {
        marked(
            id,
            "--pid $shell",
            &format!("echo 'touch {id}' >&3; echo > other-{id}; {}", until_exists(id)),
        )
    };
    let script = format!(
        "mkfifo ../keys; sh < ../keys & shell=$!; exec 3> ../keys\n{}{}exec 3>&-; wait",
        typed("a"),
        typed("b")
    );
    let receipt = project.record(&script);
    for id in ["a", "b"] {
        assert_eq!(project.changes(receipt.call(id)), [format!("created {id}")]);
        assert_eq!(project.change(receipt.call(id), id)["basis"], "pid");
    }
}

#[test]
fn work_while_two_calls_are_open_is_ambiguous_unless_it_is_the_command_of_one() {
    let project = Project::new();
    let inner = marked("b", "--command 'touch theirs'", "echo > either; sh -c 'touch theirs'");
    let receipt = project.record(&marked("a", "", &inner));
    let either = project.change(&receipt.0, "either");
    assert_eq!(
        (&either["basis"], &either["candidates"]),
        (&json!("ambiguous"), &json!(["a", "b"]))
    );
    assert_eq!(project.change(receipt.call("b"), "theirs")["basis"], "command");
    assert_eq!(project.verdict("--call a --created either"), "unknown ambiguous");
}

#[test]
fn a_turn_keeps_its_first_line_and_its_answer_without_secrets() {
    let project = Project::new();
    let receipt = project.record(&format!(
        "turntrace mark begin --turn t --prompt 'use TOKEN=hunter2hunter2\nand more'
        TURNTRACE_CALL=c touch a
        echo 'Done with ghp_{}.' | env -i \"$(command -v turntrace)\" mark say --turn t
        turntrace mark end --turn t",
        "a".repeat(36)
    ));
    let turn = receipt.turn("t");
    assert_eq!(
        [text(&turn["prompt"]), text(&turn["said"])],
        ["use TOKEN=[redacted]", "Done with [redacted]."]
    );
    assert_eq!(project.changes(turn), ["created a"]);
}

#[test]
fn a_harness_outside_the_tree_marks_a_recording_by_name() {
    let project = Project::new();
    let mut running = project.start(
        "--name job",
        &format!("echo up; {}; touch a; {}", until_exists("../go"), until_exists("../stop")),
    );
    running.wait_until("it is recording", |running| running.stdout().contains("up"));
    let mark =
        |edge: &str| project.turntrace(&format!("mark {edge} --recording job --turn 1 --call c"));
    mark("begin").succeeds();
    project.sh(&format!("touch ../go; {}", until_exists("a")));
    mark("end").succeeds();
    project.sh("touch ../stop");
    running.finish().succeeds();
    assert_eq!(project.changes(project.receipt().call("c")), ["created a"]);
    assert!(mark("begin").exits(2).stderr.contains("not running"));
}

#[test]
fn a_mark_outside_any_recording_says_so() {
    let done = Project::new().turntrace("mark begin --turn 1").exits(2);
    assert!(done.stderr.contains("not inside a recording"), "{}", done.stderr);
}

#[test]
fn a_hook_succeeds_in_silence_whatever_it_is_fed() {
    let project = Project::new();
    let odd =
        json!({ "hook_event_name": "PreToolUse", "tool_name": 7, "tool_input": [], "cwd": {} });
    let payloads = [
        vec![],
        b"\xff\0{".to_vec(),
        b"[]".to_vec(),
        odd.to_string().into(),
        vec![b'['; 1 << 20],
        vec![b' '; 33 << 20],
    ];
    let mut script = String::from("set -e\n");
    for (index, payload) in payloads.iter().enumerate() {
        fs::write(project.top().join(index.to_string()), payload).unwrap();
        for words in [
            "claude-code",
            "codex",
            "gemini-cli",
            "opencode",
            "unheard-of",
            "",
            "--new codex",
            "codex --new 1",
        ] {
            script += &format!("turntrace hook {words} < ../{index}\n");
        }
    }
    assert_eq!(project.sh(&script), "");
    let done = project.start("", &(script + &call("c", "touch a"))).finish().succeeds();
    assert_eq!(done.stdout, "");
    assert_eq!(project.changes(project.receipt().call("c")), ["created a"]);
}

#[test]
fn a_hook_ends_though_its_input_never_does() {
    let project = Project::new();
    let mut hook = project
        .command(binary())
        .args(["hook", "codex"])
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let _held_open = hook.stdin.take();
    turntrace_tests::wait_until("the hook ends", || hook.try_wait().unwrap().is_some());
    assert!(hook.wait().unwrap().success());
}

#[test]
fn a_hook_whose_collector_is_gone_succeeds() {
    let project = Project::new();
    let mut hook = project.command(binary());
    hook.args(["hook", "codex"])
        .env("TURNTRACE_SOCKET", format!("turntrace/{}", project.top().display()));
    assert_eq!(Running::start(&mut hook, "{}").finish().succeeds().stdout, "");
}

#[test]
fn each_shell_command_of_a_home_made_loop_is_a_call() {
    let project = Project::new();
    let agent =
        "import os; os.system('touch a; sh -c \"touch b\"'); open('own', 'w'); os.system('rm a')";
    project.turntrace(&format!("run -- python3 -c {}", quote(agent))).succeeds();
    let receipt = project.receipt();
    let calls: Vec<_> =
        items(&receipt.turn("1")["calls"]).iter().map(|call| project.changes(call)).collect();
    assert_eq!(calls, [&["created a", "created b"][..], &["deleted a"]]);
    assert_eq!(project.changes(&receipt.turn("1")["no_call"]), ["created own"]);
}

#[test]
fn under_sudo_gemini_clis_state_is_saved_with_the_users_rights() {
    let mut project = Project::new();
    project
        .sh("mkdir ~/.gemini ../roots; ln -s ../../roots ~/.gemini/planted; chown -hR 65534 ~ .");
    let home = project.home.display().to_string();
    let settings = [("SUDO_UID", "65534"), ("SUDO_GID", "65534"), ("GEMINI_CLI_HOME", &home)];
    project.env.extend(settings.map(|(name, value)| (name.into(), value.into())));
    project.env.insert("TURNTRACE_STORE".into(), format!("{home}/store"));
    let agent = "cd $GEMINI_CLI_HOME/.gemini; rm planted; mkdir planted; touch planted/file chat";
    // That user may not be able to reach the checkout.
    let copy = project.top().join("turntrace");
    project.sh(&format!("install -m 755 \"$(command -v turntrace)\" {}", copy.display()));
    let words = ["run", "--agent", "gemini", "--", "sh", "-c", agent];
    let done = turntrace_tests::finish(project.command(copy).args(words));
    assert!(done.succeeds().stderr.contains("cannot save"));
    assert_eq!(project.sh("stat -c %u ~/.gemini/chat; ls ../roots"), "65534\n");
}
