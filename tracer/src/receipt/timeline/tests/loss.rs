//! What a loss touches, and what it leaves alone.

use super::*;

#[test]
fn a_processs_loss_touches_its_call_and_those_around_it() {
    let mut story = Story::new();
    story.call("TURN=1 CALL=before");
    let outer = story.shell(ROOT, "TURN=2 CALL=outer");
    story.shell(ROOT, "TURN=2 CALL=beside");
    let inner = story.shell(outer, "TURN=3 CALL=inner");
    let from = story.now();
    story.exit(inner);
    story.lose(from, Some(inner));
    let told = story.finish();
    assert_eq!(told.incomplete(), ["2", "3", "outer", "inner"]);
    let counts =
        [told.call("outer").missing, told.timeline.turns[1].missing, told.timeline.missing];
    assert_eq!(counts, [Missing { lost: 5, gap: false }; 3]);
}

#[test]
fn the_harnesss_loss_touches_the_marks_that_covered_it() {
    let mut story = Story::new();
    story.begin("a", None);
    story.end("a");
    story.shell(ROOT, "TURN=1 CALL=beside");
    story.begin("b", None);
    story.lose(story.now(), Some(ROOT));
    assert_eq!(story.finish().incomplete(), ["1", "b"]);
}

#[test]
fn anyones_loss_inside_a_call_spares_the_other_turns() {
    let mut story = Story::new();
    story.call("TURN=1 CALL=a");
    let shell = story.shell(ROOT, "TURN=2 CALL=b");
    story.lose(story.now(), None);
    story.exit(shell);
    story.call("TURN=3 CALL=c");
    assert_eq!(story.finish().incomplete(), ["2", "b"]);
}

#[test]
fn anyones_loss_between_turns_may_hide_a_call_of_either_unless_marks_bound_them() {
    for (marked, touched) in [(false, &["1", "2"][..]), (true, &[])] {
        let mut story = Story::new();
        story.call("TURN=1 CALL=a");
        marked.then(|| story.end_turn("1"));
        story.lose(story.now(), None);
        marked.then(|| story.begin_turn("2"));
        story.call("TURN=2 CALL=b");
        story.call("TURN=3 CALL=c");
        assert_eq!(story.finish().incomplete(), touched);
    }
}

#[test]
fn a_process_whose_fork_was_lost_is_ambiguous_until_it_names_its_call() {
    let mut story = Story::new();
    story.call("TURN=1 CALL=over");
    story.shell(ROOT, "TURN=1 CALL=a");
    story.shell(ROOT, "TURN=1 CALL=b");
    story.lose(story.now(), None);
    let orphan = story.start(Origin::Unknown);
    let before = story.write(orphan, "f");
    story.exec(orphan, &["rm"], "TURN=1 CALL=b");
    let after = story.write(orphan, "f");
    assert_eq!(story.finish().all([before, after]), ["1 Ambiguous a b", "1/b Env"]);
}

#[test]
fn a_lost_exec_leaves_a_process_in_the_call_that_it_cannot_have_left() {
    let mut story = Story::new();
    let outer = story.shell(ROOT, "TURN=1 CALL=outer");
    let [inside, outside] = [outer, ROOT].map(|parent| story.fork(parent));
    let events = [inside, outside].map(|process| {
        story.event(process, Operation::UnseenExec);
        story.write(process, "f")
    });
    story.shell(inside, "TURN=1 CALL=inner");
    story.shell(outside, "TURN=2 CALL=named");
    let told = story.finish();
    assert_eq!(told.all(events), ["1/outer Env", "2 Ambiguous named"]);
    assert_eq!(told.incomplete(), ["1", "2", "outer", "inner", "named"]);
}

#[test]
fn a_lost_exit_does_not_keep_a_call_open_for_ever() {
    let mut story = Story::new();
    let shell = story.shell(ROOT, "TURN=1 CALL=a");
    story.forget(shell);
    story.lose(story.now(), Some(shell));
    story.call("TURN=2 CALL=b");
    let told = story.finish();
    assert!(told.call("a").quiet < Some(told.call("b").started) && told.call("a").ended.is_some());
    assert_eq!(told.incomplete(), ["1", "a"]);
}

#[test]
fn a_cut_leaves_a_gap_in_whatever_was_open() {
    let mut story = Story::new();
    story.call("TURN=1 CALL=done");
    let shell = story.shell(ROOT, "TURN=2 CALL=has_a_job");
    story.fork(shell);
    story.exit(shell);
    story.call("TURN=3 CALL=last");
    assert!(story.so_far(false).incomplete().is_empty());
    let told = story.so_far(true);
    assert_eq!(told.incomplete(), ["2", "3", "has_a_job"]);
    assert_eq!(told.timeline.missing, Missing { lost: 0, gap: true });
}

#[test]
fn a_loss_in_each_of_very_many_calls_gives_short_lists_of_candidates() {
    let mut story = Story::new();
    let mut last = 0;
    for number in 0..20_000 {
        let shell = story.shell(ROOT, &format!("TURN=1 CALL={number}"));
        story.lose(story.now(), None);
        let orphan = story.start(Origin::Unknown);
        last = story.write(orphan, "f");
        story.exit(shell);
    }
    let candidates = story.finish().owner(last).candidates;
    assert_eq!((candidates.len(), candidates.last()), (129, Some(&CallIx(19_999))));
}
