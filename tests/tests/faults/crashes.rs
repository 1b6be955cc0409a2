//! Whatever happens to turntrace, the agent goes on and the recording says where it ends.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;
use turntrace_tests::{
    Project, Running, Terminal, binary, call_in, quote, until_exists, wait_until,
};

use crate::{Collector, Stepper, delete_when_told};

/// One turn that is over, and one that deletes `late` after the fault.
fn two_turns(project: &Project) -> Stepper<'_> {
    project.sh("touch early late kept");
    let second = call_in("2", "c2", &format!("touch ~/ready; {}", delete_when_told("late")));
    let first = format!(
        "{}{} &\n{}",
        call_in("1", "c1", "rm early"),
        second.trim_end(),
        until_exists("~/ready")
    );
    let script = Stepper::start(project, "", &[first, "touch ~/go; wait".into()]);
    // Nobody asks the collector, so this is what it stores by itself.
    wait_until("the collector has stored the first step", || has_stored(project, "c2"));
    script
}

/// Reads a copy, whose collector cannot be reached from a network namespace of its own.
fn has_stored(project: &Project, call: &str) -> bool {
    project.sh("unshare -n turntrace show --json").contains(&format!("\"id\":\"{call}\""))
}

fn assert_ended_early(project: &Project) {
    assert!(!project.path("late").exists(), "the agent went on");
    let receipt = project.receipt();
    assert_eq!(
        (&receipt["complete"], &receipt.turn("2")["complete"]),
        (&false.into(), &false.into())
    );
    assert!(project.turntrace("show").succeeds().stdout.contains("ended early"));
    assert_eq!(project.verdict("--turn 1 --deleted early"), "confirmed done");
    assert_eq!(project.verdict("--turn 2 --deleted late"), "unknown not_recorded");
    assert_eq!(project.verdict("--untouched kept"), "unknown not_recorded");
    project.turntrace("verify").succeeds();
}

#[test]
fn the_collector_is_killed() {
    for signal in [Signal::KILL, Signal::TERM] {
        let project = Project::new();
        let mut script = two_turns(&project);
        script.collector.signal(signal);
        script.collector.wait_until_gone();
        script
            .run
            .wait_until("the user is told at once", |run| run.stderr().contains("ended early"));
        script.step();
        script.finish().succeeds();
        assert_ended_early(&project);
    }
}

#[test]
fn the_front_process_is_killed() {
    let project = Project::new();
    let mut script = two_turns(&project);
    script.run.signal(Signal::KILL);
    script.collector.wait_until_gone();
    script.step();
    let done = script.finish();
    assert!(done.status.signal() == Some(9) && done.stderr.contains("ended early"), "{done:?}");
    assert_ended_early(&project);
    assert_eq!(fs::read_dir(&project.store).unwrap().count(), 1);
}

#[test]
fn an_agents_settings_outlast_a_killed_front_process_and_then_go() {
    let mut project = Project::new();
    project.sh("mkdir ../tmp");
    project.env.insert("TMPDIR".into(), project.top().join("tmp").display().to_string());
    let script = format!(
        "echo ready; {}; ls \"$CLAUDE_CODE_PLUGIN_DIRS\"; touch ~/gone",
        until_exists("~/go")
    );
    let mut run = project.start("--agent claude", &script);
    run.wait_until("the agent runs", |run| run.stdout() == "ready\n");
    let collector = Collector::of(run.pid()).unwrap();
    run.signal(Signal::KILL);
    collector.wait_until_gone();
    project.sh("touch ~/go");
    wait_until("the settings have gone", || project.sh("ls -A ../tmp").is_empty());
    assert!(run.finish().stdout.contains("hooks"), "the agent still had them");
}

#[test]
fn the_terminal_is_closed() {
    let project = Project::new();
    project.sh("touch old");
    let agent = call_in("1", "c1", &format!("rm old; echo ready; {}", until_exists("never")));
    let mut terminal =
        Terminal::start(&project, &format!("exec turntrace run -- sh -c {}", quote(&agent)));
    terminal.expect("ready");
    drop(terminal);
    wait_until("the recording is sealed", || project.json("verify")["sealed"] == true);
    assert_eq!(project.verdict("--deleted old"), "confirmed done");
}

#[test]
fn the_disk_fills_up() {
    let project = Project::new();
    project.sh("mkdir \"$TURNTRACE_STORE\"; touch early late");
    project.mount("-t tmpfs -o size=1m tmpfs", &project.store);
    let steps = [
        call_in("1", "c1", "rm early"),
        call_in("2", "c2", "rm late; seq -f new-%g 3000 | xargs touch"),
    ];
    let mut script = Stepper::start(&project, "", &steps);
    project.receipt();
    project.sh("! cat /dev/zero > \"$TURNTRACE_STORE/ballast\"");
    script.step();
    script
        .run
        .wait_until("the user is told", |run| run.stderr().contains("cannot write the recording"));
    assert!(project.turntrace("check --deleted late").exits(2).stderr.contains("cannot write"));
    assert!(script.finish().succeeds().stderr.contains("ended early"));
    assert_eq!(project.verdict("--turn 1 --deleted early"), "confirmed done");
    assert_eq!(project.verdict("--deleted late"), "unknown not_recorded");
}

#[test]
fn a_disk_that_was_full_for_a_while_costs_nothing() {
    let project = Project::new();
    project.sh("mkdir \"$TURNTRACE_STORE\"");
    project.mount("-t tmpfs -o size=2m tmpfs", &project.store);
    let mut script = Stepper::start(
        &project,
        "",
        &["true".into(), call_in("1", "c1", "seq 3000 | xargs touch")],
    );
    project.sh("! cat /dev/zero > \"$TURNTRACE_STORE/ballast\"");
    script.step();
    script
        .run
        .wait_until("the user is told", |run| run.stderr().contains("cannot write the recording"));
    project.sh("rm \"$TURNTRACE_STORE/ballast\"");
    script.finish().succeeds();
    let receipt = project.receipt();
    assert_eq!((&receipt["complete"], project.changes(&receipt).len()), (&true.into(), 3000));
}

#[test]
fn a_store_that_is_full_from_the_start_keeps_the_command_from_running() {
    let project = Project::new();
    project.sh("mkdir \"$TURNTRACE_STORE\"; touch old");
    project.mount("-t tmpfs -o size=4k tmpfs", &project.store);
    let run =
        Running::start(project.command(binary()).args(["run", "--", "rm", "old"]), "").finish();
    assert!(run.exits(125).stderr.contains("full"));
    assert!(project.path("old").exists());
    assert_eq!(fs::read_dir(&project.store).unwrap().count(), 0);
}
