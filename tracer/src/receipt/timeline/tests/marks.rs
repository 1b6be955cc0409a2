//! Calls that `turntrace mark` begins and ends.

use super::*;

#[test]
fn a_mark_covers_processes_in_no_call_and_their_new_children() {
    let mut story = Story::new();
    let busy = story.shell(ROOT, "TURN=1 CALL=busy");
    story.begin("a", None);
    let job = story.spawn(ROOT, &["job"], "");
    let during = [ROOT, busy].map(|process| story.write(process, "f"));
    story.end("a");
    let between = story.write(ROOT, "f");
    story.begin("b", None);
    let later = [job, ROOT].map(|process| story.write(process, "f"));
    let told = story.finish();
    assert_eq!(told.all(during), ["1/a Window", "1/busy Env"]);
    assert_eq!(told.whose(between), "1");
    assert_eq!(told.all(later), ["1/a Window late", "1/b Window"]);
    // `turntrace mark end` ran while the call was open, and is not one of its commands.
    assert_eq!(told.call("a").commands.len(), 1);
}

#[test]
fn a_shell_that_one_call_started_can_serve_the_next() {
    let mut story = Story::new();
    story.begin("a", None);
    let shell = story.spawn(ROOT, &["bash"], "");
    story.end("a");
    story.begin("b", Some(shell));
    let child = story.fork(shell);
    let events = [shell, child, ROOT].map(|process| story.write(process, "f"));
    assert_eq!(story.finish().all(events), ["1/b Pid", "1/b Pid", "1"]);
}

#[test]
fn two_open_calls_are_told_apart_only_by_their_commands() {
    let mut story = Story::new();
    story.begin("a", None);
    story.mark(
        None,
        Statement::CallBegan(ToolCall { command: Some("rm 'x y'".into()), ..told("b") }),
    );
    let (other, its) = (story.shell(ROOT, ""), story.spawn(ROOT, &["rm", "x y"], ""));
    let events = [ROOT, other, its].map(|process| story.write(process, "f"));
    assert_eq!(story.finish().all(events), ["1 Ambiguous a b", "1 Ambiguous a b", "1/b Command"]);
}

#[test]
fn a_mark_from_inside_a_call_opens_a_child_that_covers_only_that_call() {
    let mut story = Story::new();
    let outer = story.shell(ROOT, "TURN=1 CALL=outer");
    let sender = story.spawn(outer, &["turntrace", "mark"], "TURN=1 CALL=outer");
    story.tell(Some(sender), None, Statement::CallBegan(told("inner")));
    let events = [outer, ROOT].map(|process| story.write(process, "f"));
    assert_eq!(story.finish().all(events), ["1/outer/inner Window", "1"]);
}

#[test]
fn a_marked_call_may_also_name_its_process() {
    let mut story = Story::new();
    story.begin("a", None);
    let events = [story.call("TURN=1 CALL=a"), story.write(ROOT, "f")];
    story.end("a");
    let told = story.finish();
    assert_eq!(told.all(events), ["1/a Env", "1/a Window"]);
    assert_eq!(told.timeline.calls.len(), 1);
}

#[test]
fn the_end_of_a_turn_ends_its_calls() {
    let mut story = Story::new();
    story.begin("a", None);
    story.end_turn("1");
    let after = story.write(ROOT, "f");
    let told = story.so_far(false);
    assert_eq!(told.whose(after), "-");
    assert!(told.call("a").ended.is_some());
}

#[test]
fn a_call_that_too_many_open_ones_crowd_out_says_so() {
    let mut story = Story::new();
    (0..129).for_each(|number| story.begin(&format!("c{number}"), None));
    assert_eq!(story.finish().incomplete(), ["1", "c0"]);
}
