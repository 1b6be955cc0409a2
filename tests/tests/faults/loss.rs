//! A loss touches the turns and calls that it may have been in, and no others.

use rustix::process::Signal;
use turntrace_tests::{Project, call_in, items, until_exists};

use crate::{Stepper, delete_when_told};

const TINY: &str = "--buffer 65536";

#[test]
fn a_full_ring_makes_only_its_own_turn_unknown() {
    let project = Project::new();
    project.sh("touch first last kept; mkdir d; cd d; seq -f file-%g 3000 | xargs touch");
    let flood = call_in("2", "flood", "rm -r d") + &call_in("2", "idle", "true");
    let steps = [call_in("1", "before", "rm first"), flood, call_in("3", "after", "rm last")];
    let mut script = Stepper::start(&project, TINY, &steps);
    project.receipt();
    script.collector.signal(Signal::STOP);
    script.step();
    script.collector.signal(Signal::CONT);
    assert_eq!(project.receipt().turn("2")["complete"], false, "a live reader sees the loss");
    script.step();
    assert!(script.finish().succeeds().stderr.contains("events lost"));

    let receipt = project.receipt();
    let seen = project.changes(receipt.call("flood"));
    assert!(
        seen.len() < 3000 && receipt["lost_events"].as_u64().unwrap() >= 3001 - seen.len() as u64
    );
    assert_eq!(
        ["1", "2", "3"].map(|turn| receipt.turn(turn)["complete"] == true),
        [true, false, true]
    );
    assert_eq!(["flood", "idle"].map(|call| receipt.call(call)["complete"] == true), [false, true]);
    let unseen = (1..)
        .map(|n| format!("d/file-{n}"))
        .find(|path| !seen.contains(&format!("deleted {path}")))
        .unwrap();
    assert_eq!(project.verdict(&format!("--turn 2 --deleted {unseen}")), "unknown events_lost");
    assert_eq!(project.verdict("--turn 2 --untouched kept"), "unknown events_lost");
    assert_eq!(project.verdict("--turn 1 --deleted first"), "confirmed done");
    assert_eq!(project.verdict("--turn 3 --deleted last"), "confirmed done");
    assert_eq!(project.verdict("--turn 3 --deleted kept"), "contradicted never_attempted");
}

#[test]
fn a_call_whose_start_was_lost_gives_its_work_to_no_other() {
    let project = Project::new();
    project.sh("touch first victim");
    // The execs fill the part of the ring that is kept for them.
    let fill = "for i in $(seq 200); do env true; done\n";
    let hidden = call_in("2", "hidden", &format!("touch ~/ready; {}", delete_when_told("victim")));
    let open = call_in("2", "open", &until_exists("~/gone"));
    let steps = [
        call_in("1", "before", "rm first") + &format!("{} &", open.trim_end()),
        format!("{fill}{} &\n{}", hidden.trim_end(), until_exists("~/ready")),
        "touch ~/go; wait".into(),
    ];
    let mut script = Stepper::start(&project, TINY, &steps);
    turntrace_tests::wait_until("the open call is known", || {
        project.receipt().calls().count() == 2
    });
    script.collector.signal(Signal::STOP);
    script.step();
    script.collector.signal(Signal::CONT);
    project.receipt();
    script.step();
    script.finish().succeeds();

    let receipt = project.receipt();
    assert_eq!(receipt.turn("2")["complete"], false);
    for call in receipt.calls().filter(|call| call["id"] != "hidden") {
        assert!(!project.changes(call).contains(&"deleted victim".into()), "{call:#}");
    }
    assert!(project.changes(&receipt).contains(&"deleted victim".into()));
    assert!(project.verdict("--call open --deleted victim").split(' ').next() != Some("confirmed"));
    assert!(project.verdict("--turn 2 --deleted victim").split(' ').next() != Some("contradicted"));
    assert_eq!(project.verdict("--call before --deleted first"), "confirmed done");
}

#[test]
fn a_pause_that_the_ring_can_bear_loses_nothing() {
    let project = Project::new();
    project.sh("mkdir d; cd d; seq 3000 | xargs touch");
    let mut script = Stepper::start(&project, "", &["true".into(), call_in("1", "c", "rm -r d")]);
    script.collector.signal(Signal::STOP);
    script.step();
    script.collector.signal(Signal::CONT);
    script.finish().succeeds();
    let receipt = project.receipt();
    assert_eq!(
        (&receipt["complete"], items(&receipt.call("c")["changes"]).len()),
        (&true.into(), 3001)
    );
}
