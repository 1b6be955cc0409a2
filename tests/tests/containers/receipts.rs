//! What is recorded of a container.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use turntrace_tests::changes_and_durability as changes;
use turntrace_tests::oracle::Snapshot;
use turntrace_tests::{Attach, Running, items, text, wait_until};

use crate::engine::Engine;

crate::on_both_engines!(
    three_turns_agree_with_the_engine_and_the_volumes,
    containers_that_share_a_volume_get_their_own_changes,
    what_was_running_is_recorded_and_calls_are_inferred
);

const TURNS: [&str; 3] = [
    "mkdir src; echo a > src/a; echo more >> notes; rm stale; echo note > /shared/note",
    "mkdir /usr/lib/python3; for n in 1 2 3; do echo $n > /usr/lib/python3/$n.py; done
     rm /usr/lib/old; echo more >> /usr/lib/kept; echo key > /root/key; echo x > /tmp/cache
     sleep 599 > /dev/null 2>&1 &",
    "mv src lib; mv /shared/note /shared/read; chmod 600 notes; rm /root/key; : > t; rm t",
];

fn three_turns_agree_with_the_engine_and_the_volumes(engine: &Engine) {
    engine.sh("echo n > notes; touch stale kept");
    engine.start_idle("box");
    let diff = || -> BTreeSet<String> { engine.cli("diff box").lines().map(Into::into).collect() };
    let by_the_engine = diff();
    let volumes = [engine.root.clone(), engine.top().join("shared")];
    let mut snapshots = vec![volumes.each_ref().map(|it| Snapshot::take(it))];
    let attach = engine.attach("--container box", 1);
    for (turn, script) in (1..).zip(TURNS) {
        engine.call("box", turn, &format!("c{turn}"), script);
        snapshots.push(volumes.each_ref().map(|it| Snapshot::take(it)));
    }

    let receipt = engine.receipt_of("box");
    assert_eq!(receipt["complete"], true);
    let turns = (0..3).map(|turn| (turn, turn + 1, &receipt["turns"][turn]));
    for (from, to, scope) in turns.chain([(0, 3, &receipt.0)]) {
        for (before, after) in snapshots[from].iter().zip(&snapshots[to]) {
            assert_eq!(before.disagreements(after, &on_the_host(scope)), [""; 0]);
        }
    }
    // The engine also calls each folder changed in which something is.
    let differences = &diff() - &by_the_engine;
    let is_above = |line: &&String| {
        let folder = format!("{}/", &line[2..]);
        line == &"C /root"
            || line.starts_with('C') && differences.iter().any(|it| it[2..].starts_with(&folder))
    };
    let differences: BTreeSet<_> =
        differences.iter().filter(|line| !is_above(line)).cloned().collect();
    assert_eq!(differences.len(), 6, "{differences:?}");
    assert_eq!(in_the_layer(&receipt), differences);
    assert!(changes(receipt.call("c2")).contains(&"created /tmp/cache memory".into()));
    // The runtime's set-up is nobody's work.
    assert_eq!([&receipt["no_call"]["changes"], &receipt["no_call"]["failed"]], [&json!([]); 2]);
    for turn in items(&receipt["turns"]) {
        assert_eq!((items(&turn["calls"]).len(), &turn["no_call"]), (1, &receipt["no_call"]));
        assert_eq!(turn["calls"][0]["commands"][0]["argv"][0], "sh");
    }
    let shown = engine.turntrace("show").succeeds().stdout;
    for words in [
        "3 files under /usr/lib/python3 are in the container's own layer",
        "still running when the turn ended: sleep 599",
    ] {
        assert!(shown.contains(words), "{shown}");
    }

    engine.cli("rm -f box");
    attach.ends();
    for (claim, verdict) in [
        ("--turn 1 --deleted /workspace/stale", "confirmed done"),
        ("--turn 1 --deleted stale", "confirmed done"),
        ("--turn 2 --deleted /usr/lib/old", "confirmed done"),
        ("--turn 3 --renamed /shared/note ../shared/read", "confirmed done"),
        ("--deleted /workspace/kept", "contradicted never_attempted"),
        ("--deleted /usr/lib/kept", "contradicted never_attempted"),
        ("--turn 3 --deleted /usr/lib/old", "contradicted other_scope"),
    ] {
        assert_eq!(engine.verdict(claim), verdict, "{claim}");
    }
}

/// The changes on volumes, by the host's paths.
fn on_the_host(scope: &Value) -> Value {
    let translate = |change: &Value| {
        let host = Path::new(change["host_path"].as_str()?);
        let mut change = change.clone();
        // The renames of the test stay within their folder.
        change["from"] = json!(
            change["from"]
                .as_str()
                .map(|it| host.with_file_name(Path::new(it).file_name().unwrap()))
        );
        change["path"] = json!(host);
        Some(change)
    };
    json!({ "changes": items(&scope["changes"]).iter().filter_map(translate).collect::<Vec<_>>() })
}

/// The changes in the container's own layer, as `docker diff` words them.
fn in_the_layer(scope: &Value) -> BTreeSet<String> {
    let line = |change: &Value| {
        let letter = match text(&change["effect"]) {
            "transient" => return None,
            "created" => 'A',
            "deleted" => 'D',
            _ => 'C',
        };
        (change["durability"] == "container").then(|| format!("{letter} {}", text(&change["path"])))
    };
    items(&scope["changes"]).iter().filter_map(line).collect()
}

fn containers_that_share_a_volume_get_their_own_changes(engine: &Engine) {
    let [_, id] = ["one", "two"].map(|name| engine.start(name, "-v named:/data", "exec sleep 600"));
    let attach = engine.attach(&format!("--container one --container {}", &id[..12]), 2);
    engine.call("one", 1, "c", "echo 1 > /shared/first; echo 1 > /data/d");
    engine.call("two", 1, "c", "echo 2 >> /shared/first; echo 2 > /shared/second");
    attach.interrupt();
    let [one, two] = ["one", "two"].map(|name| engine.receipt_of(name));
    assert_eq!(changes(&one), ["created /data/d volume", "created /shared/first volume"]);
    assert_eq!(changes(&two), ["created /shared/second volume", "modified /shared/first volume"]);
    let named = engine.cli("volume inspect -f {{.Mountpoint}} named");
    assert!(items(&one["changes"]).iter().any(|it| it["host_path"] == format!("{named}/d")));
    engine.refuses_to_attach(&format!("--container two --container {id}"), "it overlaps");
}

fn what_was_running_is_recorded_and_calls_are_inferred(engine: &Engine) {
    let agent = "exec 3>> log; touch ready; until [ -e go ]; do sleep 0.02; done
                 echo more >&3; sh -c 'touch by_agent; :'; touch /shared/done; exec sleep 600";
    engine.start("box", "", agent);
    wait_until("the agent is ready", || engine.path("ready").exists());
    let attach = engine.attach("--container box", 1);
    engine.cli("exec box touch go");
    wait_until("the agent is done", || engine.path("../shared/done").exists());
    engine.turntrace("mark begin --recording box --turn 2 --call marked").succeeds();
    engine.cli("exec box rm go");
    engine.turntrace("mark end --recording box --turn 2 --call marked").succeeds();
    attach.interrupt();
    let receipt = engine.receipt();
    assert!(changes(&receipt).contains(&"modified /workspace/log volume".into()));
    assert_eq!(changes(receipt.call("marked")), ["deleted /workspace/go volume"]);
}

#[test]
fn without_labels_each_exec_and_each_shell_command_is_a_call() {
    let engine = Engine::docker();
    let agent =
        "until [ -e go ]; do sleep 0.02; done; /bin/sh -c 'touch by_agent; :'; exec sleep 600";
    let id = engine.start("box", "", agent);
    // Without an engine, as for a pod of Kubernetes.
    let attach = engine.attach(&format!("--cgroup {}", engine.cgroup_of(&id)), 1);
    engine.cli("exec box touch go");
    wait_until("the agent is done", || engine.path("by_agent").exists());
    engine.cli("rm -f box");
    attach.ends();
    let receipt = engine.receipt();
    let calls: Vec<_> = receipt.calls().map(changes).collect();
    assert_eq!(calls, [["created /workspace/go volume"], ["created /workspace/by_agent volume"]]);
    assert!(receipt.calls().all(|call| call["changes"][0]["basis"] == "inferred"));
}

#[test]
fn a_cgroup_above_a_container_outlives_it() {
    let engine = Engine::docker();
    let id = engine.start_idle("box");
    let attach = engine.attach(&format!("--cgroup {}/..", engine.cgroup_of(&id)), 1);
    engine.cli("rm -f box");
    engine.cli(&format!("run {} image touch later", engine.layout()));
    attach.interrupt();
    assert_eq!(engine.changes(&engine.receipt()), ["created later"]);
}

#[test]
fn a_recording_that_ends_lets_go_of_its_container() {
    let engine = Engine::docker();
    ["one", "two"].into_iter().for_each(|name| _ = engine.start_idle(name));
    let mut attach = engine.attach("--container one --container two", 2);
    let collector = attach.collector().as_raw_pid();
    let views = || engine.sh(&format!("ls -l /proc/{collector}/fd")).matches("mountinfo").count();
    assert_eq!(views(), 2);
    engine.cli("rm -f one");
    attach.says("digest", 1);
    assert_eq!(views(), 1);
    attach.interrupt();
}

/// With the privileges that docs/sandboxes.md gives it.
#[test]
fn a_sidecar_records_its_neighbour() {
    let engine = Engine::docker();
    engine.start_idle("box");
    let (top, binary) = (engine.top().display(), turntrace_tests::binary());
    let sidecar = |name: &str| {
        format!(
            "exec docker run --name {name} --pid host --cgroupns host --network host --cap-drop ALL \
         --cap-add SYS_ADMIN --cap-add SYS_PTRACE --cap-add DAC_READ_SEARCH \
         --security-opt apparmor=unconfined \
         -v /sys/fs/cgroup:/sys/fs/cgroup:ro -v {top}/engine.sock:/run/docker.sock -v {top}/store:/store \
         -v /lib:/lib:ro -v /lib64:/lib64:ro -v {}:/turntrace:ro \
         image /turntrace attach --store /store --container",
            binary.display()
        )
    };
    let start = |script: String| Running::start(engine.command("sh").args(["-c", &script]), "");
    let mut attach = Attach(start(sidecar("sidecar") + " box"));
    attach.recordings(1);
    engine.call("box", 1, "c1", "touch new");
    assert_eq!(engine.receipt().call("c1")["changes"][0]["host_path"], json!(engine.path("new")));
    engine.cli("rm -f box");
    attach.ends();
    let refused = start(sidecar("itself") + " itself").finish().exits(2);
    assert!(refused.stderr.contains("holds turntrace's own collector"), "{}", refused.stderr);
}
