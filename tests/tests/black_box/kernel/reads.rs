//! Whether the agent ever opened the file that it quotes.

use turntrace_tests::{Project, Witness, call};

#[test]
fn reads_are_recorded_on_request() {
    for witness in Witness::available() {
        let project = Project::new();
        project.sh("mkdir d; touch plain d/linked unread written; ln -s d l");
        let script = "cat plain l/linked; echo x > written; stat unread; ! cat missing";
        let receipt =
            project.record_with(&format!("--reads {}", witness.flag()), &call("c1", script));
        assert_eq!(project.changes(&receipt), ["modified written"]);

        assert_eq!(project.verdict("--read plain"), "confirmed done");
        assert_eq!(project.verdict("--read d/linked"), "confirmed done");
        assert_eq!(project.verdict("--read unread"), "contradicted never_attempted");
        for path in ["written", "missing"] {
            assert!(
                project.verdict(&format!("--read {path}")).starts_with("contradicted"),
                "{path}, witness {witness}"
            );
        }
    }
}

#[test]
fn without_the_flag_a_read_is_neither_stored_nor_denied() {
    let project = Project::new();
    project.sh("touch plain");
    project.record(&call("c1", "cat plain"));
    assert_eq!(project.verdict("--read plain"), "unknown not_recorded");
    let events = project.events();
    assert!(!events.is_empty() && events.iter().all(|event| event["op"] != "open"), "{events:#?}");
}
