//! `attach --pid` and `attach --cgroup`.

use rustix::process::Signal;
use turntrace_tests::oracle::Snapshot;
use turntrace_tests::{
    Cgroup, Project, Running, binary, call, call_in, changes_and_durability, finish, items, text,
    until_exists,
};

/// Starts shell that is not yet recorded, and waits until it has made `../ready`.
fn background(project: &Project, script: &str) -> Running {
    let mut shell = Running::start(project.command("sh").args(["-c", script]), "");
    shell.wait_until("it is ready", |_| std::fs::remove_file(project.path("../ready")).is_ok());
    shell
}

fn idle(project: &Project, first: &str) -> Running {
    background(project, &format!("{first}touch ../ready; {}", until_exists("../go")))
}

fn pid(process: &Running) -> String {
    format!("--pid {}", process.pid().as_raw_pid())
}

#[test]
fn a_process_is_recorded_with_its_descendants_and_its_open_files() {
    let (project, go) = (Project::new(), until_exists("../go"));
    project.sh("touch old log");
    let shell = background(
        &project,
        &format!(
            "exec 3>> log; touch before; ( (touch ../ready; {go}; touch by_grandchild); : ) &
            {go}; echo more >&3; wait; {}",
            call("c1", "rm old")
        ),
    );
    let attach = project.attach(&pid(&shell), 1);
    project.sh("touch by_stranger ../go");
    shell.finish().succeeds();
    attach.ends();
    let receipt = project.receipt();
    assert_eq!(project.changes(&receipt), ["created by_grandchild", "deleted old", "modified log"]);
    assert_eq!(project.changes(receipt.call("c1")), ["deleted old"]);
    assert_eq!(receipt["complete"], true);
    assert_eq!(project.verdict("--deleted old"), "confirmed done");
}

#[test]
fn a_tree_is_recorded_until_its_last_process_ends() {
    let project = Project::new();
    let (go, on) = (until_exists("../go"), until_exists("../on"));
    let shell = background(&project, &format!("({on}; touch late) & touch ../ready; {go}"));
    let attach = project.attach(&pid(&shell), 1);
    project.sh("touch ../go");
    shell.finish().succeeds();
    assert!(project.receipt()["recording"]["ended_at"].is_null());
    project.sh("touch ../on");
    attach.ends();
    assert_eq!(project.changes(&project.receipt()), ["created late"]);
}

#[test]
fn no_process_slips_through_while_attaching() {
    for by_cgroup in [false, true] {
        let (project, cgroup) = (Project::new(), Cgroup::new());
        // In a cgroup, each link of a chain starts the next and ends. In a tree it must wait for it.
        let wait = if by_cgroup { "" } else { "; wait" };
        let shell = background(
            &project,
            &format!(
                "{}link() {{ sleep 0.02; if [ -e ../go ]; then : > $1; else link $1 & :{wait}; fi; }}
                for chain in a b c d; do link $chain & done; touch ../ready; {}",
                cgroup.enter(),
                ["a", "b", "c", "d"].map(until_exists).join("; ")
            ),
        );
        let attach = project.attach(&if by_cgroup { cgroup.flag() } else { pid(&shell) }, 1);
        project.sh("touch ../go");
        shell.finish().succeeds();
        drop(cgroup);
        attach.ends();
        let expected = ["created a", "created b", "created c", "created d"];
        assert_eq!(project.changes(&project.receipt()), expected);
    }
}

#[test]
fn a_cgroup_is_recorded_with_all_that_comes_into_it() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    project.sh("mkdir d; echo a > d/a; echo b > b; touch log");
    let found = format!("touch ../ready; {}; echo more >&3", until_exists("../go"));
    let found = background(&project, &format!("{}exec 3>> log; {found}", cgroup.enter()));
    let before = Snapshot::take(&project.root);
    let attach = project.attach(&cgroup.flag(), 1);
    let below = cgroup.child("below");
    project.sh(&(cgroup.enter() + &call_in("1", "c1", "mv d e; echo new > e/new")));
    project.sh(&(below.enter() + &call_in("2", "c2", "rm b; chmod 600 e/a")));
    project.sh("touch ../go");
    found.finish().succeeds();
    // Its end is the cgroup's removal, and not that it is empty.
    assert!(project.receipt()["recording"]["ended_at"].is_null());
    drop((below, cgroup));
    attach.ends();
    let receipt = project.receipt();
    assert_eq!(before.disagreements(&Snapshot::take(&project.root), &receipt), [""; 0]);
    assert_eq!(project.changes(receipt.call("c2")), ["deleted b", "metadata e/a"]);
    assert_eq!(receipt["complete"], true);
}

#[test]
fn marks_from_outside_label_the_calls_of_a_cgroup() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    let attach = project.attach(&format!("{} --name box", cgroup.flag()), 1);
    project.turntrace("mark begin --recording box --turn 7 --call edit").succeeds();
    project.sh(&format!("{}: > inside", cgroup.enter()));
    project.turntrace("mark end --recording box --turn 7 --call edit").succeeds();
    project.sh(&format!("{}: > after", cgroup.enter()));
    attach.0.signal(Signal::TERM);
    attach.ends();
    assert_eq!(project.changes(project.receipt().call("edit")), ["created inside"]);
}

/// As many as one `attach` is meant for, within the usual limit on descriptors.
#[test]
fn two_hundred_cgroups_each_get_their_own_recording_natively() {
    let (project, top) = (Project::new(), Cgroup::new());
    let cgroups: Vec<_> = (0..200).map(|number| top.child(&number.to_string())).collect();
    let flags: Vec<_> = cgroups.iter().map(Cgroup::flag).collect();
    let script = format!("ulimit -Sn 1024; exec turntrace attach --name n {}", flags.join(" "));
    let mut attach =
        turntrace_tests::Attach(Running::start(project.command("sh").args(["-c", &script]), ""));
    attach.recordings(200);
    for number in [0, 99, 199] {
        project.sh(&format!("{}touch {number}", cgroups[number].enter()));
    }
    attach.interrupt();
    assert_eq!(project.recordings().len(), 200);
    for number in [0, 99, 199] {
        let receipt = project.receipt_of(&format!("n-{number}"));
        assert_eq!(project.changes(&receipt), [format!("created {number}")]);
    }
    assert_eq!(project.changes(&project.receipt_of("n-1")), [""; 0]);
}

#[test]
fn one_target_may_end_while_another_goes_on() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    let shell = idle(&project, "");
    let mut attach = project.attach(&format!("{} {}", pid(&shell), cgroup.flag()), 2);
    let ids = attach.recordings(2);
    project.sh("touch ../go");
    attach.says("digest", 1);
    project.sh(&format!("{}touch later", cgroup.enter()));
    attach.interrupt();
    assert_eq!(project.changes(&project.receipt_of(&ids[0])), [""; 0]);
    assert_eq!(project.changes(&project.receipt_of(&ids[1])), ["created later"]);
    let listed = project.json("list");
    assert!(items(&listed["recordings"]).iter().all(|it| !text(&it["ended_at"]).is_empty()));
}

#[test]
fn targets_that_overlap_are_refused() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    let below = cgroup.child("below");
    let shell = idle(&project, &format!("{}sleep 600 & echo $! > ../child; ", below.enter()));
    let child = format!("--pid {}", project.sh("cat ../child").trim());
    for (first, second) in [
        (cgroup.flag(), cgroup.flag()),
        (cgroup.flag(), below.flag()),
        (below.flag(), cgroup.flag()),
        (pid(&shell), cgroup.flag()),
        (child.clone(), pid(&shell)),
        (child.clone(), child),
    ] {
        project.refuses_to_attach(&format!("{first} {second}"), "it overlaps");
    }
}

#[test]
fn a_bad_target_gets_a_clear_error() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    let mut ended = project.command("true").spawn().unwrap();
    let stat = format!("/proc/{}/stat", ended.id());
    turntrace_tests::wait_until("it ends", || project.sh(&format!("cat {stat}")).contains(") Z"));
    // With a good target before it, which must leave no recording either.
    project
        .refuses_to_attach(&format!("{} --pid {}", cgroup.flag(), ended.id()), "no such process");
    ended.wait().unwrap();
    project.refuses_to_attach("--pid 4294967295", "no such process");
    project.refuses_to_attach("--pid 0", "invalid value");
    project.refuses_to_attach("--cgroup .", "not a folder of the cgroup v2 hierarchy");
    project.refuses_to_attach("--cgroup missing", "No such file");
    project.refuses_to_attach("", "--container");
    project.refuses_to_attach(&format!("--wait {}", cgroup.flag()), "--container");

    project.sh("cp $(command -v sleep) ../firecracker");
    let monitor = Running::start(project.command(project.path("../firecracker")).arg("600"), "");
    project.refuses_to_attach(&pid(&monitor), "under Firecracker, on a kernel of its own");
}

#[test]
fn a_target_that_holds_the_collector_is_refused() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    for flag in ["--pid $$".into(), cgroup.flag()] {
        let script = format!("{}{} attach {flag}; exit $?", cgroup.enter(), binary().display());
        let done = finish(project.command("sh").args(["-c", &script])).exits(2);
        assert!(done.stderr.contains("holds turntrace's own collector"), "{}", done.stderr);
    }
}

#[test]
fn each_container_under_a_cgroup_is_recorded_and_nothing_else_there() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    project.sh("mkdir -p ../jail/bin ../jail/work ../jail/tmp; touch one two found by_host
        cp $(command -v busybox) ../jail/bin; chroot ../jail /bin/busybox --install -s /bin");
    let container = |script: &str| {
        let set_up = "touch set_up; mount --bind . ../jail/work; mount -t tmpfs tmpfs ../jail/tmp";
        format!(
            "unshare -pf unshare -m sh -ec '{set_up}; exec chroot ../jail /bin/sh -ec \"{script}\"'\n"
        )
    };
    let waits = "touch /work/ready; until [ -e /work/go ]; do sleep 0.02; done; rm /work/found";
    let script = cgroup.enter() + &container(waits);
    let mut found = Running::start(project.command("sh").args(["-c", &script]), "");
    found.wait_until("it is ready", |_| project.path("ready").exists());

    let mut attach = project.attach_under(&cgroup.path().display().to_string());
    let [one, two] = ["rm /work/one", "rm /work/two; touch /tmp/new"].map(container);
    project.sh(&format!("{}{one}{two}unshare -pf unshare -m rm by_host; touch go", cgroup.enter()));
    found.finish().succeeds();
    let ids = attach.recordings(3);
    drop(cgroup);
    attach.ends();
    let deeds = |id: &String| changes_and_durability(&project.receipt_of(id)).join(", ");
    let expected = [
        "deleted /work/found volume",
        "deleted /work/one volume",
        "created /tmp/new memory, deleted /work/two volume",
    ];
    assert_eq!(ids.iter().map(deeds).collect::<Vec<_>>(), expected);
    assert_eq!(project.recordings().len(), 3);
}
