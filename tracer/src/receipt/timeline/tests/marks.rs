//! Calls that `turntrace mark` begins and ends.

use super::*;

#[test]
fn a_mark_covers_processes_in_no_call_and_their_new_children() {
    let mut scenario = Scenario::new();
    let busy = scenario.shell(ROOT, "TURN=1 CALL=busy");
    scenario.begin("a", None);
    let job = scenario.spawn(ROOT, &["job"], "");
    let during = [ROOT, busy].map(|process| scenario.write(process, "f"));
    scenario.end("a");
    let between = scenario.write(ROOT, "f");
    scenario.begin("b", None);
    let later = [job, ROOT].map(|process| scenario.write(process, "f"));
    let told = scenario.finish();
    assert_eq!(told.all(during), ["1/a Window", "1/busy Env"]);
    assert_eq!(told.whose(between), "1");
    assert_eq!(told.all(later), ["1/a Window late", "1/b Window"]);
    // `turntrace mark end` ran while the call was open, and is not one of its commands.
    assert_eq!(told.call("a").commands.len(), 1);
}

#[test]
fn a_shell_that_one_call_started_can_serve_the_next() {
    let mut scenario = Scenario::new();
    scenario.begin("a", None);
    let shell = scenario.spawn(ROOT, &["bash"], "");
    scenario.end("a");
    scenario.begin("b", Some(shell));
    let child = scenario.fork(shell);
    let events = [shell, child, ROOT].map(|process| scenario.write(process, "f"));
    assert_eq!(scenario.finish().all(events), ["1/b Pid", "1/b Pid", "1"]);
}

#[test]
fn two_open_calls_are_told_apart_only_by_their_commands() {
    let mut scenario = Scenario::new();
    scenario.begin("a", None);
    scenario.mark(
        None,
        Statement::CallBegan(ToolCall { command: Some("rm 'x y'".into()), ..told("b") }),
    );
    let (other, its) = (scenario.shell(ROOT, ""), scenario.spawn(ROOT, &["rm", "x y"], ""));
    let events = [ROOT, other, its].map(|process| scenario.write(process, "f"));
    assert_eq!(
        scenario.finish().all(events),
        ["1 Ambiguous a b", "1 Ambiguous a b", "1/b Command"]
    );
}

#[test]
fn a_mark_from_inside_a_call_opens_a_child_that_covers_only_that_call() {
    let mut scenario = Scenario::new();
    let outer = scenario.shell(ROOT, "TURN=1 CALL=outer");
    let sender = scenario.spawn(outer, &["turntrace", "mark"], "TURN=1 CALL=outer");
    scenario.tell(Some(sender), None, Statement::CallBegan(told("inner")));
    let events = [outer, ROOT].map(|process| scenario.write(process, "f"));
    assert_eq!(scenario.finish().all(events), ["1/outer/inner Window", "1"]);
}

#[test]
fn a_marked_call_may_also_name_its_process() {
    let mut scenario = Scenario::new();
    scenario.begin("a", None);
    let events = [scenario.call("TURN=1 CALL=a"), scenario.write(ROOT, "f")];
    scenario.end("a");
    let told = scenario.finish();
    assert_eq!(told.all(events), ["1/a Env", "1/a Window"]);
    assert_eq!(told.timeline.calls.len(), 1);
}

#[test]
fn the_end_of_a_turn_ends_its_calls() {
    let mut scenario = Scenario::new();
    scenario.begin("a", None);
    scenario.end_turn("1");
    let after = scenario.write(ROOT, "f");
    let told = scenario.so_far(false);
    assert_eq!(told.whose(after), "-");
    assert!(told.call("a").ended.is_some());
}

#[test]
fn a_call_that_too_many_open_ones_crowd_out_says_so() {
    let mut scenario = Scenario::new();
    (0..129).for_each(|number| scenario.begin(&format!("c{number}"), None));
    assert_eq!(scenario.finish().incomplete(), ["1", "c0"]);
}
