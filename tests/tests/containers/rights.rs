//! An ordinary user, whose collector is root by way of sudo.

use std::os::unix::fs::chown;

use turntrace_tests::changes_and_durability as changes;
use turntrace_tests::{Attach, Cgroup, Project, Running, quote, until_exists};

use crate::engine::{Engine, secluded};

pub const DEV: u32 = 61001;

/// Makes a user who may start a collector and nothing else, in the test's own mounts.
pub fn add_user(project: &Project) {
    project.sh(&format!(
        "cd ..; cp -L bin/turntrace copy; mv copy bin/turntrace; mkdir store; chown {DEV} store project
        printf '%s\\n' root:x:0:0::/:/bin/sh dev:x:{DEV}:{DEV}::/:/bin/sh > passwd; echo 127.0.0.1 $(uname -n) > hosts
        printf '%s\\n' 'Defaults !pam_acct_mgmt, !pam_session, !syslog' \"dev ALL=NOPASSWD: $PWD/bin/turntrace collect\" > sudoers
        chmod 440 sudoers"
    ));
    for file in ["passwd", "sudoers", "hosts"] {
        project.mount(&format!("--bind ../{file}"), format!("/etc/{file}"));
    }
}

pub fn as_dev(project: &Project, command: &str) -> Running {
    let script = format!("exec {command}");
    let user = [format!("--reuid={DEV}"), format!("--regid={DEV}"), "--clear-groups".into()];
    Running::start(project.command("setpriv").args(user).args(["sh", "-c", &script]), "")
}

fn attach(project: &Project, flags: &str) -> Attach {
    let mut attach = Attach(as_dev(project, &format!("turntrace attach {flags}")));
    attach.recordings(1);
    attach
}

#[track_caller]
pub fn refused(project: &Project, flags: &str, why: &str) {
    let done = as_dev(project, &format!("turntrace attach {flags}")).finish().exits(2);
    assert!(done.stderr.contains(why), "{}", done.stderr);
}

#[test]
fn a_user_can_attach_only_to_their_own_processes_and_cgroups() {
    let (project, cgroup) = (secluded(), Cgroup::new());
    add_user(&project);
    let script = format!("touch ready; {}; touch mine", until_exists("../go"));
    let mut own = as_dev(&project, &format!("unshare -r sh -c {}", quote(&script)));
    own.wait_until("it is ready", |_| project.path("ready").exists());
    let roots = Running::start(project.command("sleep").arg("600"), "");
    let [own_pid, roots_pid] = [&own, &roots].map(|it| it.pid().as_raw_pid().to_string());
    refused(&project, &format!("--pid {roots_pid}"), "is not yours");
    refused(&project, &cgroup.flag(), "its cgroup is not yours");

    chown(cgroup.path(), Some(DEV), None).unwrap();
    let below = cgroup.child("below");
    std::fs::write(cgroup.path().join("cgroup.procs"), &own_pid).unwrap();
    std::fs::write(below.path().join("cgroup.procs"), &roots_pid).unwrap();
    refused(&project, &cgroup.flag(), &format!("process {roots_pid} is not yours"));
    assert_eq!(project.recordings().len(), 0);
    drop(roots);

    let mut attaches = [format!("--pid {own_pid}"), cgroup.flag()].map(|it| attach(&project, &it));
    let ids = attaches.each_mut().map(|attach| attach.recordings(1).remove(0));
    project.sh("touch ../go");
    own.finish().succeeds();
    drop((below, cgroup));
    for (attach, id) in attaches.into_iter().zip(ids) {
        attach.ends();
        assert_eq!(project.changes(&project.receipt_of(&id)), ["created mine"]);
    }
}

#[test]
fn a_user_can_attach_to_roots_container_only_by_way_of_roots_engine() {
    let engine = Engine::docker();
    add_user(&engine);
    let script = "touch ready; until [ -e go ]; do sleep 0.02; done; touch /root/new";
    engine.start("box", "-e TURNTRACE_CALL=found", script);
    turntrace_tests::wait_until("it is ready", || engine.path("ready").exists());
    engine.sh("chown 0:0 ../engine.sock");
    refused(&engine, "--container box", "no permission");

    // All that an engine of the user's own says is true, and proves nothing.
    let says = engine.cli("inspect box");
    engine.sh(&format!(
        "printf '#!/bin/sh\\necho %s' {} > ../bin/podman; chmod 755 ../bin/podman",
        quote(&quote(&says))
    ));
    refused(&engine, "--container box", "its cgroup is not yours");

    engine.sh(&format!("rm ../bin/podman; chown 0:{DEV} ../engine.sock"));
    let attach = attach(&engine, "--container box");
    engine.sh("touch go");
    attach.ends();
    assert_eq!(changes(engine.receipt().call("found")), ["created /root/new container"]);
}

#[test]
fn podman_is_also_reached_by_its_socket() {
    let mut engine = Engine::podman();
    engine.start_idle("box");
    engine.serve(
        "podman --log-level info system service -t 0 unix:///run/api.sock",
        "API service listening",
    );
    add_user(&engine);
    engine.sh(&format!("chown 0:{DEV} /run/api.sock; chmod 660 /run/api.sock"));
    let mut attach = Attach(as_dev(
        &engine,
        "env CONTAINER_HOST=unix:///run/api.sock turntrace attach --container box",
    ));
    attach.recordings(1);
    engine.call("box", 1, "c1", "touch new");
    attach.interrupt();
    assert_eq!(changes(&engine.receipt()), ["created /workspace/new volume"]);
}
