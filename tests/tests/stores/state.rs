//! `state` and `where --env`.

use serde_json::json;
use turntrace_tests::{Project, call, call_in, items, text};

use crate::{assert_has, repository, verdicts};

#[test]
fn an_export_and_a_cd_end_with_their_shell() {
    let project = repository("mkdir src; touch src/old.py");
    let first =
        call("1", "export FOO=secret-value; cd src; env true; (cd /; env true); git -C .. status");
    project.record(
        &(first + &call_in("2", "2", "rm old.py; export BAR=1") + &call_in("2", "3", "true")),
    );
    let (root, state) = (project.root.display().to_string(), project.json("state"));
    let [first, second, _] = items(&state["calls"]) else { panic!("{state:#}") };
    assert_eq!([text(&first["cwd"]), text(&first["cwd_at_end"])], [&root, &format!("{root}/src")]);
    assert_eq!([&first["env_set"], &second["env_dropped"]], [&json!(["FOO"]); 2]);
    assert_eq!((&second["env_unseen"], &second["user"]), (&json!(["BAR"]), &json!("root")));

    let shown = project.turntrace("state --turn 2").stdout;
    let drift = format!("call 2 started in {root}, not in {root}/src where call 1 ended");
    assert_has(
        &shown,
        &[&drift, "FOO was set in call 1 and is gone in call 2", "BAR reached no program"],
    );
    assert!(!(shown + &state.to_string()).contains("secret-value"));
    assert_has(
        &project.turntrace("where --env FOO").stdout,
        &["FOO was set in call 1 and is gone in call 2"],
    );
    assert_has(&project.turntrace("where --env BAR").stdout, &["only in the command's text"]);

    let answer = project.json("check --deleted src/old.py --deleted old.py");
    let wanted = [
        "deleted src/old.py: contradicted never_attempted",
        "deleted old.py: contradicted already_absent",
    ];
    assert_eq!(verdicts(&answer), wanted);
    items(&answer["verdicts"]).iter().for_each(|it| assert_has(text(&it["note"]), &[&drift]));
}

#[test]
fn a_shell_that_outlives_its_calls_loses_nothing() {
    let project = Project::new();
    let marked = |id: &str, work: &str| {
        format!(
            "turntrace mark begin --turn 1 --call {id} --pid $$; {work}; turntrace mark end --turn 1 --call {id}\n"
        )
    };
    project.sh("mkdir src");
    project.record(&(marked("1", "cd src; export FOO=1; env true") + &marked("2", "env true")));
    let state = project.json("state");
    let [first, second] = items(&state["calls"]) else { panic!("{state:#}") };
    assert_eq!(
        [&first["cwd"], &second["cwd"]],
        [&json!(project.root), &json!(project.path("src"))]
    );
    assert_eq!(
        [&first["env_set"], &second["env_set"], &second["env_dropped"]],
        [&json!(["FOO"]), &json!([]), &json!([])]
    );
}
