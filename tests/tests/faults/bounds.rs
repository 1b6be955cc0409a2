//! Each input has a limit, and past it a refusal or a flagged cut.

use std::io::{Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

use turntrace_tests::{Project, call, call_in, items, text};

use crate::Stepper;

#[test]
fn past_its_size_cap_a_recording_says_not_recorded() {
    let project = Project::new();
    project.sh("touch first last");
    let flood = "od -An -tx8 -w16 -N 160000 /dev/urandom | tr -d ' ' | xargs touch";
    let steps =
        [call_in("1", "c1", "rm first"), call_in("2", "c2", flood), call_in("3", "c3", "rm last")];
    let mut script = Stepper::start(&project, "--max-size 200000", &steps);
    script.step();
    project.receipt();
    script.step();
    assert!(script.finish().succeeds().stderr.contains("size cap"));
    assert!(project.recordings()[0].metadata().unwrap().len() < 500_000);
    assert_eq!(project.verdict("--turn 1 --deleted first"), "confirmed done");
    assert_eq!(project.verdict("--deleted last"), "unknown not_recorded");
    assert_eq!(project.receipt().turn("2")["complete"], false);
}

#[test]
fn a_call_is_found_behind_a_huge_environment_and_huge_arguments() {
    let project = Project::new();
    project.sh("touch victim");
    let receipt = project.record(
        "python3 -c \"import os
big = {f'V{n}': 'x' * 100000 for n in range(8)}
os.execve('/bin/sh', ['sh', '-c', 'rm victim'] + ['y' * 100000] * 5 + ['the-end'], big | {'TURNTRACE_CALL': 'c1'})\"",
    );
    assert_eq!(project.changes(receipt.call("c1")), ["deleted victim"]);
    let argv = items(&receipt.call("c1")["commands"][0]["argv"]);
    let joined = argv.iter().map(text).collect::<Vec<_>>().join(" ");
    assert!(
        joined.starts_with("sh -c rm victim y")
            && joined.ends_with("y the-end")
            && joined.contains('…')
    );
    assert!(joined.len() < 33 << 10 && receipt["complete"] == true);
}

#[test]
fn the_socket_refuses_nonsense_and_goes_on_serving() {
    let project = Project::new();
    project.sh("touch old");
    let steps = ["printf %s \"$TURNTRACE_SOCKET\" > ~/socket".into(), call("c1", "rm old")];
    let mut script = Stepper::start(&project, "", &steps);
    let address = SocketAddr::from_abstract_name(project.sh("cat ~/socket")).unwrap();
    let silent: Vec<_> = (0..20).map(|_| UnixStream::connect_addr(&address).unwrap()).collect();
    for request in [b"nonsense\n".to_vec(), b"{\"Mark\":7}\n".to_vec(), vec![b' '; 5 << 20]] {
        let (mut stream, mut reply) = (UnixStream::connect_addr(&address).unwrap(), Vec::new());
        let _ = stream.write_all(&request);
        let _ = stream.read_to_end(&mut reply);
        assert!(String::from_utf8_lossy(&reply).contains("malformed, or over 4194304 bytes"));
    }
    script.step();
    assert_eq!(project.verdict("--deleted old"), "confirmed done");
    drop(silent);
    script.finish().succeeds();
}

#[test]
fn the_collector_keeps_few_capabilities() {
    let project = Project::new();
    let script = Stepper::start(&project, "", &["true".into()]);
    let [dac_override, perfmon, bpf] = [1_u64 << 1, 1 << 38, 1 << 39];
    // With these, the thread that reads traffic becomes another user.
    let setgid_and_setuid = 3 << 6;
    assert_eq!(
        script.collector.status("CapPrm").unwrap(),
        format!("{:016x}", dac_override | setgid_and_setuid | perfmon | bpf)
    );
    assert_eq!(script.collector.status("NoNewPrivs").unwrap(), "1");
    script.finish().succeeds();
}

#[test]
fn prune_keeps_the_newest_the_young_and_the_live() {
    let project = Project::new();
    let live = Stepper::start(&project, "--name live", &["true".into()]);
    project.sh("for name in a b c; do turntrace run --name $name -- true; done; echo notes > \"$TURNTRACE_STORE/notes\"");
    let names = || {
        let listed = project.json("list");
        items(&listed["recordings"])
            .iter()
            .map(|it| text(&it["name"]))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert!(project.turntrace("prune").exits(2).stderr.contains("--older-than"));
    assert!(project.turntrace("prune --older-than soon").exits(2).stderr.contains("30d"));
    for (flags, left) in [
        ("--older-than 1d", "c b a live"),
        ("--keep 0 --dry-run", "c b a live"),
        ("--keep 1 --older-than 2w", "c b a live"),
        ("--keep 2", "c b live"),
        ("--older-than 0s", "live"),
    ] {
        project.turntrace(&format!("prune {flags}")).succeeds();
        assert_eq!(names(), left, "after prune {flags}");
    }
    live.finish().succeeds();
    assert!(project.store.join("notes").exists());
}

#[test]
fn prune_keeps_a_store_under_its_cap_for_good() {
    let project = Project::new();
    project.sh("for name in a b c; do turntrace run --name $name -- true; done");
    let sizes = project.recordings().into_iter().map(|it| it.metadata().unwrap().len());
    let cap = sizes.sum::<u64>() - 1;
    let names = || {
        let listed = project.json("list");
        items(&listed["recordings"]).iter().map(|it| text(&it["name"])).collect::<String>()
    };
    let script = format!("exec turntrace prune --older-than 1d --max-size {cap} --repeat 1");
    let mut pruning =
        turntrace_tests::Running::start(project.command("sh").args(["-c", &script]), "");
    pruning.wait_until("it has pruned", |it| it.stdout().contains("removed 1 of 3"));
    assert_eq!(names(), "cb");
    project.sh("turntrace run --store ../other --name d -- true; mv ../other/*.turntrace ../store");
    pruning
        .wait_until("it has pruned again", |it| it.stdout().matches("removed 1 of 3").count() == 2);
    assert_eq!(names(), "dc");
}
