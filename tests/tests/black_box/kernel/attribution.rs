//! Tying what a process does to the call that its environment or its ancestors name.

use serde_json::json;
use turntrace_tests::{Project, call, call_in, items, text, until_exists};

#[test]
fn parallel_calls_keep_their_own_changes() {
    // Each waits for the other at every step, so that they truly interleave.
    let steps = |me: &str, other: &str| {
        let script =
            format!("for i in 1 2 3; do : > {me}$i; {}; done", until_exists(&format!("{other}$i")));
        call(me, &script).trim_end().to_owned()
    };
    let project = Project::new();
    let receipt = project.record(&format!("{} & {} & wait", steps("a", "b"), steps("b", "a")));
    assert_eq!(project.changes(receipt.call("a")), ["created a1", "created a2", "created a3"]);
    assert_eq!(project.changes(receipt.call("b")), ["created b1", "created b2", "created b3"]);
    assert_eq!(project.change(receipt.call("a"), "a1")["basis"], "env");
}

#[test]
fn nothing_can_leave_its_call() {
    let project = Project::new();
    let script = format!(
        "env -i /bin/sh -c ': > bare'; env -u TURNTRACE_CALL touch unset; TURNTRACE_CALL= touch empty\n{}",
        call("inner", "touch nested")
    );
    let receipt = project.record(&call("outer", &script));
    assert_eq!(
        project.changes(receipt.call("outer")),
        ["created bare", "created empty", "created nested", "created unset"]
    );
    assert_eq!(project.changes(receipt.call("inner")), ["created nested"]);
    assert_eq!(
        [&receipt.call("outer")["parent"], &receipt.call("inner")["parent"]],
        [&json!(null), &json!("outer")]
    );
}

#[test]
fn background_jobs_and_daemons_stay_with_the_call_that_started_them() {
    let project = Project::new();
    let job = |name: &str| format!("{}; : > {name}", until_exists("go"));
    let script = [
        call("job", &format!(": > early; ({}) &", job("from-job"))),
        call(
            "daemon",
            &format!("( (exec env -i HOME=\"$HOME\" setsid sh -c '{}') & )", job("from-daemon")),
        ),
        call_in(
            "2",
            "later",
            &format!(": > go; {}; {}", until_exists("from-job"), until_exists("from-daemon")),
        ),
    ];
    let receipt = project.record(&script.concat());
    assert_eq!(project.changes(receipt.call("later")), ["created go"]);
    assert_eq!(project.change(receipt.call("job"), "early")["late"], false);
    assert_eq!(project.change(receipt.call("job"), "from-job")["late"], true);
    assert_eq!(project.change(receipt.call("daemon"), "from-daemon")["late"], true);
}

#[test]
fn a_call_starts_at_the_fork_before_a_first_exec_and_otherwise_at_its_exec() {
    let project = Project::new();
    let receipt = project.record(
        "(exec > redirected; export TURNTRACE_CALL=forked; exec /bin/true)
        : > by-the-agent
        exec env TURNTRACE_CALL=replaced touch mine",
    );
    assert_eq!(project.changes(receipt.call("forked")), ["created redirected"]);
    assert_eq!(project.changes(receipt.call("replaced")), ["created mine"]);
    let uncalled =
        [&receipt["no_call"], &receipt.turn("1")["no_call"]].map(|scope| project.changes(scope));
    assert_eq!(uncalled.concat(), ["created by-the-agent"]);
}

#[test]
fn a_call_is_known_by_its_turn_and_id() {
    let project = Project::new();
    let receipt = project.record(
        &[call_in("x", "c", ": > a"), call_in("x", "c", ": > b"), call_in("y", "c", "rm a")]
            .concat(),
    );
    let calls = |turn| {
        items(&receipt.turn(turn)["calls"])
            .iter()
            .map(|call| project.changes(call))
            .collect::<Vec<_>>()
    };
    assert_eq!(calls("x"), [["created a", "created b"]]);
    assert_eq!(calls("y"), [["deleted a"]]);
    assert_eq!([&receipt.turn("x")["number"], &receipt.turn("y")["number"]], [1, 2]);
    assert_eq!(project.changes(&receipt), ["created b"]);
}

#[test]
fn a_call_lists_its_tool_folder_and_commands() {
    let project = Project::new();
    project.sh("mkdir src; : > src/data");
    let script = "rm missing; /bin/true \"a b\" \"\"; ./data; sh -c \"exit 42\"; exit 3";
    let receipt = project
        .record(&format!("cd src; TURNTRACE_TOOL=Bash TURNTRACE_CALL=c1 sh -c '{script}'; true"));
    let call = receipt.call("c1");
    assert_eq!([&call["tool"], &call["cwd"]], ["Bash", project.path("src").to_str().unwrap()]);
    for (argv, exit) in [
        (json!(["rm", "missing"]), 1),
        (json!(["/bin/true", "a b", ""]), 0),
        (json!(["sh", "-c", "exit 42"]), 42),
    ] {
        let found = items(&call["commands"])
            .iter()
            .any(|command| command["argv"] == argv && command["exit"] == exit);
        assert!(found, "no {argv} that exits {exit} in {:#}", call["commands"]);
    }
    let events = project.events();
    let refused = events
        .iter()
        .find(|event| event["op"] == "exec" && event["errno"] == "EACCES")
        .expect("a failed exec");
    assert_eq!(refused["path"], project.path("src/data").to_str().unwrap());
}

#[test]
fn a_long_wrapper_and_a_large_environment_hide_neither_command_nor_call() {
    let project = Project::new();
    let filler: String = (0..600).map(|n| format!("V{n}={} ", "v.".repeat(100))).collect();
    let wrapper = ": wrapper; ".repeat(4000);
    let receipt = project.record(&format!(
        "env {filler} TURNTRACE_CALL=last sh -c '{wrapper}touch the-real-command'"
    ));
    assert_eq!(project.changes(receipt.call("last")), ["created the-real-command"]);
    let argv =
        items(&receipt.call("last")["commands"]).iter().map(|command| items(&command["argv"]));
    assert!(
        argv.filter(|argv| argv[0] == "sh")
            .any(|argv| text(argv.last().unwrap()).ends_with("touch the-real-command"))
    );
}
