//! Who belongs to the recorded tree, among threads, reused process IDs and namespaces.

use turntrace_tests::{
    Case, Filesystem, Project, Witness, call, check_cases, finish, quote, until_exists,
};

#[test]
fn threads_stay_in_their_call() {
    let cases = [
        Case::new("a thread that is not the leader execs rm")
            .given(": > f")
            .when("trick exec_from_thread rm f")
            .changes(["deleted f"]),
        Case::new("the main thread exits, and another deletes later")
            .given(": > f")
            .when("trick outlive_leader f")
            .changes(["deleted f"])
            .then(|it| {
                let unlink = it.events().find(|event| event["op"] == "unlink").unwrap();
                let ops = it
                    .events()
                    .filter(|event| event["pid"] == unlink["pid"])
                    .map(|event| &event["op"]);
                assert_eq!(ops.filter(|op| *op != "exec").collect::<Vec<_>>(), ["unlink", "exit"]);
            }),
    ];
    check_cases(Filesystem::Tmpfs, cases);
}

#[test]
fn a_child_that_sleeps_through_50000_forks_stays_in_its_call() {
    let project = Project::new();
    project.sh("touch f");
    // So many forks are slow under emulation, so one recording for each witness watches the same ones.
    let run = |witness: &Witness| format!("turntrace run {} --name {witness} -- ", witness.flag());
    let runs: String = Witness::available().iter().map(run).collect();
    project.sh(&format!("{runs} env {}", call("c1", "trick sleep_through_forks 50000 f")));
    for witness in Witness::available() {
        let call = project.json(&format!("show --recording {witness} --call c1"));
        assert_eq!(project.changes(&call), ["deleted f"], "witness {witness}");
        assert_eq!(call["complete"], true, "witness {witness}");
    }
}

/// Runs shell as the first process of a new PID namespace.
fn in_pid_namespace(project: &Project, script: &str) {
    let flags = ["--pid", "--fork", "--kill-child", "--mount-proc"];
    finish(project.command("unshare").args(flags).args(["sh", "-ec", script])).succeeds();
}

#[test]
fn a_stranger_with_a_finished_tools_pid_is_not_recorded() {
    for witness in Witness::available() {
        let project = Project::new();
        project.sh("touch mine theirs");
        let agent = format!(
            "{}: > ~/ended; {}",
            call("c1", "echo $$ > ~/pid; exec rm mine"),
            until_exists("~/reused")
        );
        let script = format!(
            "turntrace run {} -- sh -c {} &
            until [ -e ~/ended ]; do kill -0 $!; sleep 0.02; done
            trick with_pid $(cat ~/pid) sh -c 'echo $$ > stranger; exec rm theirs'
            : > ~/reused; wait $!",
            witness.flag(),
            quote(&agent)
        );
        in_pid_namespace(&project, &script);
        assert_eq!(project.sh("cat stranger"), project.sh("cat ~/pid"));
        assert_eq!(project.changes(&project.receipt()), ["deleted mine"], "witness {witness}");
    }
}

#[test]
fn a_collector_in_a_pid_namespace_gives_the_same_receipt() {
    for witness in Witness::available() {
        let project = Project::new();
        project.sh("touch old a");
        let agent = call("c1", "echo $$ > new; exec rm old") + &call("c2", "mv a b");
        in_pid_namespace(
            &project,
            &format!("turntrace run {} -- sh -c {}", witness.flag(), quote(&agent)),
        );

        let receipt = project.receipt();
        assert_eq!(receipt["complete"], true);
        assert_eq!(
            project.changes(receipt.call("c1")),
            ["created new", "deleted old"],
            "witness {witness}"
        );
        assert_eq!(project.changes(receipt.call("c2")), ["renamed a -> b"], "witness {witness}");
        let unlink = project.events().into_iter().find(|event| event["op"] == "unlink").unwrap();
        assert_eq!(
            unlink["pid"].to_string(),
            project.sh("cat new").trim(),
            "the PID is the one that the user sees"
        );
    }
}

#[test]
fn two_recordings_side_by_side_each_hold_their_own_tree() {
    let project = Project::new();
    let agent = |name: &str, other: &str| {
        let script = format!(
            ": > {name}1; {}; : > {name}2; {}",
            until_exists(&format!("{other}1")),
            until_exists(&format!("{other}2"))
        );
        project.start(&format!("--name {name}"), &call("c1", &script))
    };
    for run in [agent("left", "right"), agent("right", "left")] {
        run.finish().succeeds();
    }
    for name in ["left", "right"] {
        let receipt = project.json(&format!("show --recording {name}"));
        assert_eq!(
            project.changes(&receipt),
            [format!("created {name}1"), format!("created {name}2")]
        );
    }
}
