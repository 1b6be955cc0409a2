//! Calls that variables name, and calls that nothing names.

use super::*;

#[test]
fn a_redirection_between_fork_and_first_exec_counts() {
    let mut scenario = Scenario::new();
    let child = scenario.fork(ROOT);
    let redirection = scenario.write(child, "out");
    scenario.exec(child, &["sh", "-c", "make all"], "TURN=3 CALL=a TOOL=Bash");
    scenario.exit_with(child, 2);
    let told = scenario.finish();
    assert_eq!(told.whose(redirection), "3/a Env");
    let call = told.call("a");
    assert_eq!((call.tool.as_deref(), call.command.as_deref()), (Some("Bash"), Some("make all")));
    assert_eq!((call.process, call.exit), (Some(child), Some(ExitStatus::Code(2))));
}

#[test]
fn a_later_exec_does_not_claim_what_came_before() {
    let mut scenario = Scenario::new();
    let child = scenario.shell(ROOT, "");
    let before = scenario.write(child, "f");
    scenario.exec(child, &["rm"], "CALL=a");
    let after = scenario.write(child, "f");
    assert_eq!(scenario.finish().all([before, after]), ["-", "1/a Env"]);
}

#[test]
fn a_daemon_with_no_environment_stays_with_its_call_and_is_late() {
    let mut scenario = Scenario::new();
    let shell = scenario.shell(ROOT, "TURN=1 CALL=a");
    let between = scenario.fork(shell);
    let daemon = scenario.spawn(between, &["daemon"], "");
    scenario.exit(between);
    let early = scenario.write(daemon, "f");
    scenario.exit(shell);
    let other = scenario.call("TURN=2 CALL=b");
    let late = scenario.write(daemon, "f");
    let told = scenario.finish();
    assert_eq!(told.all([early, other, late]), ["1/a Env", "2/b Env", "1/a Env late"]);
    let first = &told.timeline.turns[0];
    assert!(first.span.contains(&late) && told.call("a").quiet.is_none());
    assert_eq!(first.survivors, [daemon]);
}

#[test]
fn a_call_is_its_turn_and_id_and_a_second_process_reopens_it() {
    let mut scenario = Scenario::new();
    let events =
        ["TURN=1 CALL=a", "TURN=2 CALL=a", "TURN=1 CALL=a"].map(|labels| scenario.call(labels));
    let told = scenario.finish();
    assert_eq!(told.all(events), ["1/a Env", "2/a Env", "1/a Env"]);
    assert_eq!(told.timeline.calls.len(), 2);
}

#[test]
fn nothing_leaves_its_call() {
    let mut scenario = Scenario::new();
    scenario.call("TURN=1 CALL=earlier");
    let outer = scenario.shell(ROOT, "TURN=1 CALL=outer");
    let inner = scenario.shell(outer, "TURN=2 CALL=inner");
    let escapes = ["TURN=1 CALL=outer", "TURN=1 CALL=earlier", "TURN=9", "CALL="];
    let events = escapes.map(|labels| {
        let process = scenario.shell(inner, labels);
        scenario.write(process, "f")
    });
    let stays = "2/outer/inner Env";
    assert_eq!(scenario.finish().all(events), [stays, "1/outer/inner/earlier Env", stays, stays]);
}

#[test]
fn a_call_with_no_turn_joins_the_open_one_and_keeps_it() {
    let mut scenario = Scenario::new();
    scenario.begin_turn("7");
    let job = scenario.shell(ROOT, "CALL=a");
    scenario.end_turn("7");
    let between = scenario.call("CALL=b");
    scenario.begin_turn("8");
    let child = scenario.shell(job, "CALL=a");
    let events = [between, scenario.write(child, "f"), scenario.call("CALL=a")];
    assert_eq!(scenario.finish().all(events), ["1/b Env", "7/a Env", "8/a Env"]);
}

#[test]
fn work_between_calls_is_in_their_turn_and_work_between_turns_is_in_none() {
    let mut scenario = Scenario::new();
    scenario.call("TURN=1 CALL=a");
    let inside = scenario.write(ROOT, "f");
    scenario.call("TURN=1 CALL=b");
    let outside = scenario.write(ROOT, "f");
    let named = scenario.call("TURN=2");
    let live = scenario.so_far(false);
    assert_eq!(live.all([inside, outside, named]), ["1", "-", "2"]);
    assert!(live.timeline.turns[0].ended.is_some() && live.timeline.turns[1].ended.is_none());
}

#[test]
fn calls_are_in_the_order_of_their_forks() {
    let mut scenario = Scenario::new();
    let (first, second) = (scenario.fork(ROOT), scenario.fork(ROOT));
    scenario.exec(second, &["rm"], "TURN=y CALL=b");
    scenario.exec(first, &["rm"], "TURN=x CALL=a");
    let turns = scenario.finish().timeline.turns;
    assert_eq!([&turns[0].id, &turns[1].id], ["x", "y"]);
}

#[test]
fn a_process_found_at_attach_belongs_to_the_call_that_it_carries() {
    let mut scenario = Scenario::new();
    let found = scenario.start(Origin::Found { parent: Some(ROOT) });
    scenario.exec(found, &["make"], "TURN=4 CALL=a");
    let write = scenario.write(found, "f");
    assert_eq!(scenario.finish().whose(write), "4/a Env");
}

#[test]
fn with_no_ids_each_shell_command_and_each_entry_is_a_call() {
    let mut scenario = Scenario::new();
    let npx = scenario.spawn(ROOT, &["sh", "-c", "agent"], "npm_lifecycle_script=agent");
    let agent = scenario.spawn(npx, &["agent"], "npm_lifecycle_script=agent");
    let shell = scenario.spawn(
        agent,
        &["bash", "-o", "pipefail", "-lc", "make"],
        "npm_lifecycle_script=agent",
    );
    let nested = scenario.shell(shell, "");
    let git = scenario.spawn(agent, &["git", "-c", "a=b"], "");
    let entered = scenario.start(Origin::Entered);
    scenario.exec(entered, &["rm", "a b"], "");
    let found = scenario.start(Origin::Found { parent: None });
    scenario.exec(found, &["sh", "-c", "entrypoint"], "");
    let events = [nested, git, entered, found].map(|process| scenario.write(process, "f"));

    let told = scenario.so_far(false);
    assert_eq!(told.all(events), ["1/cmd-1 Inferred", "1", "1/cmd-2 Inferred", "1"]);
    let commands = ["cmd-1", "cmd-2"].map(|id| told.call(id).command.clone().unwrap());
    assert_eq!(commands, ["make", "rm 'a b'"]);

    scenario.call("CALL=given");
    assert_eq!(scenario.finish().all(events), ["-"; 4]);
}

#[test]
fn a_hundred_thousand_calls_side_by_side_or_nested() {
    for nested in [false, true] {
        let mut scenario = Scenario::new();
        let mut last = (ROOT, 0);
        for number in 0..100_000 {
            let shell = scenario.shell(
                if nested { last.0 } else { ROOT },
                &format!("TURN={} CALL={number}", number / 10),
            );
            last = (shell, scenario.write(shell, "f"));
        }
        let told = scenario.finish();
        assert_eq!(told.owner(last.1).call, Some(CallIx(99_999)));
        assert_eq!(told.call("99999").parent.is_some(), nested);
    }
}
