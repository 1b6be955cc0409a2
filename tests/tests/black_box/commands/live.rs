//! Reading a recording while it is being made.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use turntrace_tests::{Project, call, call_in, until_exists};

#[test]
fn a_reader_sees_all_that_happened_before_it_started() {
    let project = Project::new();
    let step = format!("touch f$i; echo $i; {}", until_exists("~/seen$i"));
    let mut run = project.start("", &call("c1", &format!("for i in 1 2 3 4 5; do {step}; done")));
    for round in 1..=5 {
        run.wait_until("the next file is made", |run| run.stdout().lines().count() == round);
        assert_eq!(project.verdict(&format!("--created f{round}")), "confirmed done");
        let receipt = project.receipt();
        assert_eq!(project.changes(&receipt).len(), round);
        assert!(
            receipt["recording"]["ended_at"].is_null() && receipt.call("c1")["ended_at"].is_null()
        );
        project.sh(&format!("touch ~/seen{round}"));
    }
    run.finish().succeeds();
    assert!(project.receipt()["recording"]["ended_at"].is_string());
}

#[test]
fn a_reader_inside_a_recording_reads_that_one_though_another_is_newer() {
    let project = Project::new();
    project.sh("touch f");
    let script = format!("echo ready; {}; rm f; turntrace check --deleted f", until_exists("~/go"));
    let mut run = project.start("", &call("c1", &script));
    run.wait_until("the call runs", |run| run.stdout() == "ready\n");
    project.record(":");
    project.sh("touch ~/go");
    super::assert_has(&run.finish().succeeds().stdout, &["confirmed"]);
}

/// The collector of the project's only recording, stopped for as long as this lives.
struct Stopped(Pid);

impl Stopped {
    fn collector(project: &Project) -> Self {
        let file = project.recordings().remove(0);
        let entries = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
        let holds_file = |process: &fs::DirEntry| {
            entries(process.path().join("fd"))
                .any(|fd| fd.path().read_link().is_ok_and(|to| to == file))
        };
        let process =
            entries("/proc".into()).find(holds_file).expect("no process has the recording open");
        let pid = Pid::from_raw(process.file_name().to_str().unwrap().parse().unwrap()).unwrap();
        kill_process(pid, Signal::STOP).unwrap();
        Self(pid)
    }
}

impl Drop for Stopped {
    fn drop(&mut self) {
        let _ = kill_process(self.0, Signal::CONT);
    }
}

#[test]
fn a_verdict_that_rests_on_lost_events_is_unknown() {
    let project = Project::new();
    project.sh("mkdir d; seq -f d/%g 5000 | xargs touch; touch last");
    let script = format!("echo ready; {}; rm -r d last; echo flooded", until_exists("~/go"));
    let mut run = project.start("--buffer 65536", &call_in("1", "c1", &script));
    run.wait_until("the call runs", |run| run.stdout() == "ready\n");
    let stopped = Stopped::collector(&project);
    project.sh("touch ~/go");
    run.wait_until("the ring has overflowed", |run| run.stdout().ends_with("flooded\n"));
    drop(stopped);
    run.finish().succeeds();

    let receipt = project.receipt();
    assert_eq!(receipt["complete"], false);
    assert!(
        receipt["lost_events"].as_u64().unwrap() + project.changes(&receipt).len() as u64 >= 5002
    );
    assert_eq!(project.verdict("--deleted last"), "unknown events_lost");
}
