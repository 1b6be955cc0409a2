//! `attach --under`: each container below a cgroup that the test has made.

use std::os::unix::fs::chown;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rustix::process::{Signal, kill_process};
use serde_json::Value;
use turntrace_tests::changes_and_durability as changes;
use turntrace_tests::{Attach, Cgroup, Receipt, items, quote, text, wait_until};

use crate::engine::{Engine, secluded};
use crate::on_both_engines;
use crate::rights::{DEV, add_user, as_dev, refused};

on_both_engines!(
    each_container_has_its_own_recording_from_its_first_instruction,
    one_that_has_gone_before_the_collector_runs_is_recorded_whole,
    those_that_run_already_are_found_and_those_that_are_only_made_are_not
);

const WORK: &str = "/bin/rm /usr/lib/old; echo a > /tmp/brief; echo b > /shared/$0; echo c > $0";

fn work_of(name: &str) -> [String; 4] {
    [
        format!("created /shared/{name} volume"),
        "created /tmp/brief memory".into(),
        format!("created /workspace/{name} volume"),
        "deleted /usr/lib/old container".into(),
    ]
}

fn run_once(engine: &Engine, name: &str, flags: &str) -> String {
    let (program, layout) = (engine.program, engine.layout());
    format!("{program} run --rm --name {name} {layout} {flags} image sh -ec {} {name}", quote(WORK))
}

/// A field of each recording, newest first.
fn listed(engine: &Engine, field: &str) -> Vec<String> {
    items(&engine.json("list")["recordings"]).iter().map(|it| text(&it[field]).into()).collect()
}

/// The names of the store's recordings, sorted.
fn names(engine: &Engine) -> Vec<String> {
    let mut names = listed(engine, "name");
    names.sort();
    names
}

/// The programs that a recording's processes ran, in order.
fn programs(engine: &Engine, recording: &str) -> Vec<String> {
    let export = format!("export --recording {recording} --format jsonl --events");
    let lines = engine.turntrace(&export).succeeds().stdout;
    let events = lines.lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
    events.filter(|it| it["op"] == "exec").map(|it| text(&it["argv"][0]).into()).collect()
}

/// The collector hears of nothing until `work` is done.
fn while_stopped(attach: &Attach, work: impl FnOnce()) {
    kill_process(attach.collector(), Signal::STOP).unwrap();
    let outcome = catch_unwind(AssertUnwindSafe(work));
    kill_process(attach.collector(), Signal::CONT).unwrap();
    outcome.unwrap_or_else(|panic| resume_unwind(panic));
}

#[track_caller]
fn assert_whole(receipt: &Receipt, name: &str) {
    assert_eq!(changes(receipt), work_of(name));
    assert_eq!(receipt["complete"], true);
}

fn each_container_has_its_own_recording_from_its_first_instruction(engine: &Engine) {
    let mut attach = engine.attach_under(&engine.cgroups());
    let all =
        [("one", ""), ("pids", "--pid host"), ("three", ""), ("cgroups", "--cgroupns private")];
    let side_by_side =
        all.map(|(name, flags)| run_once(engine, name, flags) + " & all=\"$all $!\"\n").concat();
    engine.sh(&format!("{side_by_side}for it in $all; do wait $it; done"));
    attach.says("digest", all.len());
    let elsewhere = Cgroup::new();
    engine.sh(&run_once(engine, "other", &format!("--cgroup-parent /{}", elsewhere.name())));
    attach.interrupt();
    elsewhere.remove_from_all_hierarchies();

    let ids = listed(engine, "id");
    let mut did = Vec::new();
    for id in &ids {
        let receipt = engine.receipt_of(id);
        let name = all.iter().map(|it| it.0).find(|name| changes(&receipt) == work_of(name));
        assert_whole(&receipt, name.unwrap_or("of one container"));
        assert_eq!(programs(engine, id), ["sh", "/bin/rm"]);
        did.extend(name);
    }
    did.sort();
    assert_eq!(did, ["cgroups", "one", "pids", "three"]);
}

fn one_that_has_gone_before_the_collector_runs_is_recorded_whole(engine: &Engine) {
    let attach = engine.attach_under(&engine.cgroups());
    let both = ["first", "second"].map(|name| run_once(engine, name, "-e TURNTRACE_CALL=c"));
    while_stopped(&attach, || _ = engine.sh(&both.join("\n")));
    attach.interrupt();

    let ids = listed(engine, "id");
    assert_eq!(ids.len(), 2);
    for (id, name) in ids.iter().zip(["second", "first"]) {
        let receipt = engine.receipt_of(id);
        assert_whole(&receipt, name);
        let on_host = engine.path(name).display().to_string();
        assert!(
            items(&receipt["changes"]).iter().any(|it| it["host_path"] == on_host[..]),
            "{}",
            receipt["changes"]
        );
        for (claim, status) in [
            (format!("--created {name}"), 0),
            ("--deleted /usr/lib/old".into(), 0),
            ("--untouched /shared".into(), 1),
        ] {
            engine.turntrace(&format!("check --recording {id} {claim}")).exits(status);
        }
    }
}

#[test]
fn what_was_written_before_the_baseline_is_not_taken_for_the_old_version() {
    let engine = Engine::podman();
    engine.sh("for file in early late gone; do echo old > $file; done");
    let mut attach = engine.attach_under(&format!("{} --contents", engine.cgroups()));
    let script = "echo new > early; echo new > made; rm gone; exec sleep 600";
    while_stopped(&attach, || {
        engine.start("box", "-e TURNTRACE_CALL=first", script);
        wait_until("it is at rest", || !engine.path("gone").exists());
    });
    attach.recordings(1);
    // A reader waits for the files to be read.
    engine.receipt();
    engine.call("box", 2, "edit", "echo new > late");
    attach.interrupt();
    for (claim, verdict) in [
        ("--unchanged early", "unknown not_recorded"),
        ("--changed early", "unknown not_recorded"),
        ("--modified early", "confirmed done"),
        ("--created made", "confirmed done"),
        ("--deleted gone", "confirmed done"),
        ("--changed late", "confirmed done"),
    ] {
        assert_eq!(engine.verdict(claim), verdict, "{claim}");
    }
}

fn those_that_run_already_are_found_and_those_that_are_only_made_are_not(engine: &Engine) {
    engine.start(
        "old",
        "",
        "touch ready; until [ -e go ]; do sleep 0.02; done; touch /root/own; exec sleep 600",
    );
    wait_until("it is ready", || engine.path("ready").exists());
    engine.cli(&format!("create --name made {} image sleep 600", engine.layout()));
    if engine.program == "podman" {
        // The runtime has set it up, and waits in it.
        engine.cli("init made");
    }
    let mut attach = engine.attach_under(&format!("{} --name all", engine.cgroups()));
    attach.recordings(1);
    engine.call("old", 1, "c1", "touch go; until [ -e /root/own ]; do sleep 0.02; done");
    assert_eq!(names(engine), ["all-old"]);
    let own = ["created /root/own container", "created /workspace/go volume"];
    assert_eq!(changes(&engine.receipt_of("all-old")), own);

    engine.cli("start made");
    attach.recordings(2);
    engine.cli("restart made");
    attach.recordings(3);
    engine.call("made", 1, "c1", "echo new > ready");
    attach.interrupt();
    assert_eq!(names(engine), ["all-made", "all-made", "all-old"]);
    assert_eq!(programs(engine, "all-made"), ["sleep", "sh"]);
    assert_eq!(
        changes(engine.receipt_of("all-made").call("c1")),
        ["modified /workspace/ready volume"]
    );
}

#[test]
fn only_containers_with_every_annotation_are_recorded_and_a_pods_have_its_name() {
    let engine = Engine::podman();
    let wanted = "--annotation record=yes --annotation team=a=b";
    let attach = engine.attach_under(&format!("{} {wanted}", engine.cgroups()));
    let pod = |pairs: &str| -> String {
        pairs.split(' ').map(|it| format!(" --annotation io.kubernetes.cri.{it}")).collect()
    };
    let in_pod = pod("sandbox-namespace=ci sandbox-name=agent-7 container-name=main");
    for (name, flags) in [
        ("none", String::new()),
        ("half", "--annotation record=yes".into()),
        ("no", wanted.replace("yes", "no")),
        ("pause", wanted.to_owned() + &pod("container-type=sandbox")),
        ("both", wanted.into()),
        ("pod", wanted.to_owned() + &in_pod),
    ] {
        engine.start(name, &flags, "exec sleep 600");
        engine.call(name, 1, "c1", &format!("touch {name}"));
    }
    attach.interrupt();
    assert_eq!(names(&engine), ["both", "ci/agent-7/main"]);
    assert_eq!(changes(&engine.receipt_of("ci/agent-7/main")), ["created /workspace/pod volume"]);
}

#[test]
fn a_user_records_their_rootless_containers() {
    let (engine, session) = (Engine::podman(), Cgroup::new());
    add_user(&engine);
    refused(&engine, &format!("--under {}", session.path().display()), "its cgroup is not yours");
    chown(session.path(), Some(DEV), None).unwrap();
    let rootless = engine.rootless(DEV, &session);
    let under = format!("turntrace attach --under {}", session.path().display());
    let mut attach = Attach(as_dev(&engine, &under));
    attach.says("recording each container", 1);

    let layout = engine.layout().replace("--cgroup-parent", "--label");
    engine.sh("cp -L ../bin/turntrace ../shared");
    rootless(&format!("run -d --name idle {layout} image sleep 600"));
    rootless(&format!("run --rm {layout} image sh -ec {} brief", quote(WORK)));
    rootless("exec -e TURNTRACE_CALL=c1 idle touch later");
    rootless("exec idle /shared/turntrace mark begin --turn marked");
    rootless("rm -f idle");
    attach.says("digest", 2);
    // Its helper process goes with the cgroup, whose end is that of `attach`.
    drop(rootless);
    drop(session);
    assert!(attach.ends().stderr.contains("has been removed"));
    assert_eq!(engine.receipt_of("idle")["turns"][1]["id"], "marked");
    assert_whole(&engine.receipt_of(&listed(&engine, "id")[0]), "brief");
    assert_eq!(changes(engine.receipt_of("idle").call("c1")), ["created /workspace/later volume"]);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let (project, cgroup) = (secluded(), Cgroup::new());
    let folder = cgroup.path().display();
    for (flags, why) in [
        (format!("--under {folder} --under {folder}/none"), "No such file"),
        ("--under /".into(), "not a folder of the cgroup v2 hierarchy"),
        (format!("--under {folder} --annotation yes"), "an annotation is KEY=VALUE"),
        (format!("--under {folder} --pid 1"), "cannot be used with"),
        (format!("--cgroup {folder} --annotation a=b"), "cannot be used with"),
    ] {
        project.refuses_to_attach(&flags, why);
    }
}
