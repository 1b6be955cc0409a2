//! Calls that variables name, and calls that nothing names.

use super::*;

#[test]
fn a_redirection_between_fork_and_first_exec_counts() {
    let mut story = Story::new();
    let child = story.fork(ROOT);
    let redirection = story.write(child, "out");
    story.exec(child, &["sh", "-c", "make all"], "TURN=3 CALL=a TOOL=Bash");
    story.exit_with(child, 2);
    let told = story.finish();
    assert_eq!(told.whose(redirection), "3/a Env");
    let call = told.call("a");
    assert_eq!((call.tool.as_deref(), call.command.as_deref()), (Some("Bash"), Some("make all")));
    assert_eq!((call.process, call.exit), (Some(child), Some(ExitStatus::Code(2))));
}

#[test]
fn a_later_exec_does_not_claim_what_came_before() {
    let mut story = Story::new();
    let child = story.shell(ROOT, "");
    let before = story.write(child, "f");
    story.exec(child, &["rm"], "CALL=a");
    let after = story.write(child, "f");
    assert_eq!(story.finish().all([before, after]), ["-", "1/a Env"]);
}

#[test]
fn a_daemon_with_no_environment_stays_with_its_call_and_is_late() {
    let mut story = Story::new();
    let shell = story.shell(ROOT, "TURN=1 CALL=a");
    let between = story.fork(shell);
    let daemon = story.spawn(between, &["daemon"], "");
    story.exit(between);
    let early = story.write(daemon, "f");
    story.exit(shell);
    let other = story.call("TURN=2 CALL=b");
    let late = story.write(daemon, "f");
    let told = story.finish();
    assert_eq!(told.all([early, other, late]), ["1/a Env", "2/b Env", "1/a Env late"]);
    let first = &told.timeline.turns[0];
    assert!(first.span.contains(&late) && told.call("a").quiet.is_none());
    assert_eq!(first.survivors, [daemon]);
}

#[test]
fn a_call_is_its_turn_and_id_and_a_second_process_reopens_it() {
    let mut story = Story::new();
    let events =
        ["TURN=1 CALL=a", "TURN=2 CALL=a", "TURN=1 CALL=a"].map(|labels| story.call(labels));
    let told = story.finish();
    assert_eq!(told.all(events), ["1/a Env", "2/a Env", "1/a Env"]);
    assert_eq!(told.timeline.calls.len(), 2);
}

#[test]
fn nothing_leaves_its_call() {
    let mut story = Story::new();
    story.call("TURN=1 CALL=earlier");
    let outer = story.shell(ROOT, "TURN=1 CALL=outer");
    let inner = story.shell(outer, "TURN=2 CALL=inner");
    let escapes = ["TURN=1 CALL=outer", "TURN=1 CALL=earlier", "TURN=9", "CALL="];
    let events = escapes.map(|labels| {
        let process = story.shell(inner, labels);
        story.write(process, "f")
    });
    let stays = "2/outer/inner Env";
    assert_eq!(story.finish().all(events), [stays, "1/outer/inner/earlier Env", stays, stays]);
}

#[test]
fn a_call_with_no_turn_joins_the_open_one_and_keeps_it() {
    let mut story = Story::new();
    story.begin_turn("7");
    let job = story.shell(ROOT, "CALL=a");
    story.end_turn("7");
    let between = story.call("CALL=b");
    story.begin_turn("8");
    let child = story.shell(job, "CALL=a");
    let events = [between, story.write(child, "f"), story.call("CALL=a")];
    assert_eq!(story.finish().all(events), ["1/b Env", "7/a Env", "8/a Env"]);
}

#[test]
fn work_between_calls_is_in_their_turn_and_work_between_turns_is_in_none() {
    let mut story = Story::new();
    story.call("TURN=1 CALL=a");
    let inside = story.write(ROOT, "f");
    story.call("TURN=1 CALL=b");
    let outside = story.write(ROOT, "f");
    let named = story.call("TURN=2");
    let live = story.so_far(false);
    assert_eq!(live.all([inside, outside, named]), ["1", "-", "2"]);
    assert!(live.timeline.turns[0].ended.is_some() && live.timeline.turns[1].ended.is_none());
}

#[test]
fn calls_are_in_the_order_of_their_forks() {
    let mut story = Story::new();
    let (first, second) = (story.fork(ROOT), story.fork(ROOT));
    story.exec(second, &["rm"], "TURN=y CALL=b");
    story.exec(first, &["rm"], "TURN=x CALL=a");
    let turns = story.finish().timeline.turns;
    assert_eq!([&turns[0].id, &turns[1].id], ["x", "y"]);
}

#[test]
fn a_process_found_at_attach_belongs_to_the_call_that_it_carries() {
    let mut story = Story::new();
    let found = story.start(Origin::Found { parent: Some(ROOT) });
    story.exec(found, &["make"], "TURN=4 CALL=a");
    let write = story.write(found, "f");
    assert_eq!(story.finish().whose(write), "4/a Env");
}

#[test]
fn with_no_ids_each_shell_command_and_each_entry_is_a_call() {
    let mut story = Story::new();
    let npx = story.spawn(ROOT, &["sh", "-c", "agent"], "npm_lifecycle_script=agent");
    let agent = story.spawn(npx, &["agent"], "npm_lifecycle_script=agent");
    let shell = story.spawn(
        agent,
        &["bash", "-o", "pipefail", "-lc", "make"],
        "npm_lifecycle_script=agent",
    );
    let nested = story.shell(shell, "");
    let git = story.spawn(agent, &["git", "-c", "a=b"], "");
    let entered = story.start(Origin::Entered);
    story.exec(entered, &["rm", "a b"], "");
    let found = story.start(Origin::Found { parent: None });
    story.exec(found, &["sh", "-c", "entrypoint"], "");
    let events = [nested, git, entered, found].map(|process| story.write(process, "f"));

    let told = story.so_far(false);
    assert_eq!(told.all(events), ["1/cmd-1 Inferred", "1", "1/cmd-2 Inferred", "1"]);
    let commands = ["cmd-1", "cmd-2"].map(|id| told.call(id).command.clone().unwrap());
    assert_eq!(commands, ["make", "rm 'a b'"]);

    story.call("CALL=given");
    assert_eq!(story.finish().all(events), ["-"; 4]);
}

#[test]
fn a_hundred_thousand_calls_side_by_side_or_nested() {
    for nested in [false, true] {
        let mut story = Story::new();
        let mut last = (ROOT, 0);
        for number in 0..100_000 {
            let shell = story.shell(
                if nested { last.0 } else { ROOT },
                &format!("TURN={} CALL={number}", number / 10),
            );
            last = (shell, story.write(shell, "f"));
        }
        let told = story.finish();
        assert_eq!(told.owner(last.1).call, Some(CallIx(99_999)));
        assert_eq!(told.call("99999").parent.is_some(), nested);
    }
}
