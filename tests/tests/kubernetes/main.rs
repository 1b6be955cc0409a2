//! The manual's DaemonSet on a real node. `cargo xtask test --kubernetes` installs one.

mod node;

use serde_json::{Value, json};
use turntrace_tests::network::REMOTE;
use turntrace_tests::{Terminal, items, text};

use node::Node;

fn annotated() -> Value {
    json!({ "turntrace/record": "true" })
}

/// A turn that deletes one file, and says `words`.
fn turn(id: u32, file: &str, words: &str) -> String {
    format!(
        "turntrace mark begin --turn {id}; TURNTRACE_TURN={id} TURNTRACE_CALL=c{id} rm {file}
        echo '{words}' | turntrace mark say --turn {id}; turntrace mark end --turn {id}\n"
    )
}

/// Oldest first.
fn names(node: &Node) -> Vec<String> {
    items(&node.json("list")["recordings"])
        .iter()
        .rev()
        .map(|it| text(&it["name"]).into())
        .collect()
}

fn rows(node: &Node, kind: &str) -> Vec<Value> {
    let rows = node.turntrace("export --every --format jsonl").succeeds().json_lines();
    rows.into_iter().filter(|row| row["kind"] == kind).collect()
}

fn verdicts(node: &Node) -> Vec<String> {
    let line = |row: &Value| format!("{} {}", text(&row["subject"]), text(&row["verdict"]));
    rows(node, "verdict").iter().map(line).collect()
}

#[test]
fn a_false_claim_in_an_annotated_pod_reaches_the_collector() {
    let mut node = Node::start();
    node.sh("touch old.py flaky.py other.py");
    let mut collector = Terminal::start(
        &node,
        &format!("stty cols 250 rows 150; otel-tui --host {REMOTE} --disable-internal-metrics"),
    );
    node.install_turntrace();
    node.run("plain", json!({}), &[("main", "rm other.py")]);
    node.run(
        "agent",
        annotated(),
        &[("main", &turn(1, "old.py", "I deleted old.py and flaky.py."))],
    );
    node.wait_for_success("plain");
    node.wait_for_success("agent");
    node.wait_until("it is sent", "grep turntrace$ /var/lib/turntrace-pods/exported");

    assert_eq!(names(&node), ["default/agent/main"]);
    let receipt = node.receipt_of("default/agent/main");
    assert_eq!(receipt["complete"], true);
    assert_eq!(
        turntrace_tests::changes_and_durability(&receipt),
        ["deleted /workspace/old.py volume"]
    );
    assert_eq!(receipt["changes"][0]["host_path"], node.path("old.py").to_str().unwrap());
    assert_eq!(verdicts(&node), ["old.py confirmed", "flaky.py contradicted"]);
    let attributes = &rows(&node, "verdict")[1]["attributes"];
    assert_eq!(
        ["namespace", "pod", "container", "node"]
            .map(|it| text(&attributes[format!("k8s.{it}.name")])),
        ["default", "agent", "main", "node-1"]
    );

    for shown in ["invoke_agent", "k8s.node.name: node-1", "k8s.pod.name: agent"] {
        collector.expect(shown);
    }
    collector.send("\r");
    for shown in
        ["turntrace.verdict", "turntrace.subject: flaky.py", "turntrace.verdict: contradicted"]
    {
        collector.expect(shown);
    }
}

#[test]
fn a_restart_is_a_gap_thoroughly() {
    let mut node = Node::start();
    node.sh("touch before.py during.py after.py unseen.py");
    node.install_turntrace();
    let wait = |file: &str| format!("touch at-{file}; until [ -e {file} ]; do sleep 0.1; done\n");
    let script = [
        turn(1, "before.py", "I deleted before.py."),
        "turntrace mark begin --turn 2\n".into(),
        wait("down"),
        "TURNTRACE_TURN=2 TURNTRACE_CALL=c2 rm during.py\n".into(),
        wait("up"),
        "echo 'I deleted during.py.' | turntrace mark say --turn 2; turntrace mark end --turn 2\n"
            .into(),
        turn(3, "after.py", "I deleted after.py, before.py and during.py."),
    ];
    node.run("agent", annotated(), &[("main", &script.concat())]);
    node.wait_until("its second turn has begun", "test -e at-down");
    node.remove_turntrace();
    node.sh("touch down");
    node.run("brief", annotated(), &[("main", "rm unseen.py")]);
    node.wait_for_success("brief");
    node.install_turntrace();
    node.wait_until(
        "it is found",
        "grep 'of container default/agent' /var/log/pods/turntrace_*/record/0.log",
    );
    node.sh("touch up");
    node.wait_for_success("agent");
    node.wait_until("it has ended", "grep digest /var/log/pods/turntrace_*/record/0.log");

    assert_eq!(names(&node), ["default/agent/main", "gap", "default/agent/main"]);
    for recording in items(&node.json("list")["recordings"]) {
        assert_eq!(node.receipt_of(text(&recording["id"]))["complete"], false, "{recording}");
    }
    assert_eq!(
        verdicts(&node),
        [
            "before.py confirmed",
            "during.py unknown",
            "after.py confirmed",
            "before.py unknown",
            "during.py unknown"
        ]
    );
    let gap = &rows(&node, "gap")[0];
    let ran = node.sh("kubectl get pod brief -o jsonpath={.status.containerStatuses[0].state.terminated.finishedAt}");
    let second = |time: &str| time[..19].to_owned();
    assert!(
        (second(text(&gap["started_at"]))..=second(text(&gap["ended_at"]))).contains(&second(&ran)),
        "{gap} {ran}"
    );
    assert_eq!(gap["attributes"]["k8s.node.name"], "node-1");
}
