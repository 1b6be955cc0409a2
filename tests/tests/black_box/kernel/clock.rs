//! Steps the wall clock, and so runs only in a guest.

use turntrace_tests::{Project, call_in, text};

#[test]
fn a_step_of_the_clock_changes_no_verdict_alone_in_a_guest() {
    assert!(
        std::env::var_os("TURNTRACE_TEST_GUEST").is_some(),
        "this sets the clock: run it with `cargo xtask vm`"
    );
    let project = Project::new();
    project.sh("touch first second kept");
    let step = |by: &str| {
        format!("date -s @$(($(date +%s) {by})) > /dev/null; turntrace show > /dev/null\n")
    };
    let turns = [
        call_in("1", "c1", "rm first"),
        call_in("2", "c2", "rm second"),
        call_in("3", "c3", "touch new"),
    ];
    let receipt = project.record(&format!(
        "{}{}{}{}{}",
        turns[0],
        step("+ 86400 * 800"),
        turns[1],
        step("- 86400 * 1600"),
        turns[2]
    ));
    project.sh(&step("+ 86400 * 800"));

    assert_eq!(receipt["complete"], true);
    let [first, second, third] =
        ["1", "2", "3"].map(|turn| &text(&receipt.turn(turn)["started_at"])[..4]);
    assert!(third < first && first < second, "times follow the clock: {first} {second} {third}");
    assert_eq!(project.verdict("--turn 2 --deleted second"), "confirmed done");
    assert_eq!(project.verdict("--turn 3 --created new"), "confirmed done");
    assert_eq!(project.verdict("--turn 2 --deleted first"), "contradicted other_scope");
    assert_eq!(project.verdict("--turn 3 --deleted kept"), "contradicted never_attempted");
}
