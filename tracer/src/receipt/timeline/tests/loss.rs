//! What a loss touches, and what it leaves alone.

use super::*;

#[test]
fn a_processs_loss_touches_its_call_and_those_around_it() {
    let mut scenario = Scenario::new();
    scenario.call("TURN=1 CALL=before");
    let outer = scenario.shell(ROOT, "TURN=2 CALL=outer");
    scenario.shell(ROOT, "TURN=2 CALL=beside");
    let inner = scenario.shell(outer, "TURN=3 CALL=inner");
    let from = scenario.now();
    scenario.exit(inner);
    scenario.lose(from, Some(inner));
    let told = scenario.finish();
    assert_eq!(told.incomplete(), ["2", "3", "outer", "inner"]);
    let counts =
        [told.call("outer").missing, told.timeline.turns[1].missing, told.timeline.missing];
    assert_eq!(counts, [Missing { lost: 5, gap: false }; 3]);
}

#[test]
fn the_harnesss_loss_touches_the_marks_that_covered_it() {
    let mut scenario = Scenario::new();
    scenario.begin("a", None);
    scenario.end("a");
    scenario.shell(ROOT, "TURN=1 CALL=beside");
    scenario.begin("b", None);
    scenario.lose(scenario.now(), Some(ROOT));
    assert_eq!(scenario.finish().incomplete(), ["1", "b"]);
}

#[test]
fn anyones_loss_inside_a_call_spares_the_other_turns() {
    let mut scenario = Scenario::new();
    scenario.call("TURN=1 CALL=a");
    let shell = scenario.shell(ROOT, "TURN=2 CALL=b");
    scenario.lose(scenario.now(), None);
    scenario.exit(shell);
    scenario.call("TURN=3 CALL=c");
    assert_eq!(scenario.finish().incomplete(), ["2", "b"]);
}

#[test]
fn anyones_loss_between_turns_may_hide_a_call_of_either_unless_marks_bound_them() {
    for (marked, touched) in [(false, &["1", "2"][..]), (true, &[])] {
        let mut scenario = Scenario::new();
        scenario.call("TURN=1 CALL=a");
        marked.then(|| scenario.end_turn("1"));
        scenario.lose(scenario.now(), None);
        marked.then(|| scenario.begin_turn("2"));
        scenario.call("TURN=2 CALL=b");
        scenario.call("TURN=3 CALL=c");
        assert_eq!(scenario.finish().incomplete(), touched);
    }
}

#[test]
fn a_process_whose_fork_was_lost_is_ambiguous_until_it_names_its_call() {
    let mut scenario = Scenario::new();
    scenario.call("TURN=1 CALL=over");
    scenario.shell(ROOT, "TURN=1 CALL=a");
    scenario.shell(ROOT, "TURN=1 CALL=b");
    scenario.lose(scenario.now(), None);
    let orphan = scenario.start(Origin::Unknown);
    let before = scenario.write(orphan, "f");
    scenario.exec(orphan, &["rm"], "TURN=1 CALL=b");
    let after = scenario.write(orphan, "f");
    assert_eq!(scenario.finish().all([before, after]), ["1 Ambiguous a b", "1/b Env"]);
}

#[test]
fn a_lost_exec_leaves_a_process_in_the_call_that_it_cannot_have_left() {
    let mut scenario = Scenario::new();
    let outer = scenario.shell(ROOT, "TURN=1 CALL=outer");
    let [inside, outside] = [outer, ROOT].map(|parent| scenario.fork(parent));
    let events = [inside, outside].map(|process| {
        scenario.event(process, Operation::UnseenExec);
        scenario.write(process, "f")
    });
    scenario.shell(inside, "TURN=1 CALL=inner");
    scenario.shell(outside, "TURN=2 CALL=named");
    let told = scenario.finish();
    assert_eq!(told.all(events), ["1/outer Env", "2 Ambiguous named"]);
    assert_eq!(told.incomplete(), ["1", "2", "outer", "inner", "named"]);
}

#[test]
fn a_lost_exit_does_not_keep_a_call_open_for_ever() {
    let mut scenario = Scenario::new();
    let shell = scenario.shell(ROOT, "TURN=1 CALL=a");
    scenario.forget(shell);
    scenario.lose(scenario.now(), Some(shell));
    scenario.call("TURN=2 CALL=b");
    let told = scenario.finish();
    assert!(told.call("a").quiet < Some(told.call("b").started) && told.call("a").ended.is_some());
    assert_eq!(told.incomplete(), ["1", "a"]);
}

#[test]
fn a_cut_leaves_a_gap_in_whatever_was_open() {
    let mut scenario = Scenario::new();
    scenario.call("TURN=1 CALL=done");
    let shell = scenario.shell(ROOT, "TURN=2 CALL=has_a_job");
    scenario.fork(shell);
    scenario.exit(shell);
    scenario.call("TURN=3 CALL=last");
    assert!(scenario.so_far(false).incomplete().is_empty());
    let told = scenario.so_far(true);
    assert_eq!(told.incomplete(), ["2", "3", "has_a_job"]);
    assert_eq!(told.timeline.missing, Missing { lost: 0, gap: true });
}

#[test]
fn a_loss_in_each_of_very_many_calls_gives_short_lists_of_candidates() {
    let mut scenario = Scenario::new();
    let mut last = 0;
    for number in 0..20_000 {
        let shell = scenario.shell(ROOT, &format!("TURN=1 CALL={number}"));
        scenario.lose(scenario.now(), None);
        let orphan = scenario.start(Origin::Unknown);
        last = scenario.write(orphan, "f");
        scenario.exit(shell);
    }
    let candidates = scenario.finish().owner(last).candidates;
    assert_eq!((candidates.len(), candidates.last()), (129, Some(&CallIx(19_999))));
}
