//! The Python package. Each test is the function of that name in `harness.py`, which does the work
//! and then reads its own recording.

use turntrace_tests::{Done, Project, binary, finish};

const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

fn project() -> Project {
    let mut project = Project::new();
    project.isolate_network();
    project.env.insert("PYTHONPATH".into(), format!("{FOLDER}/../python"));
    project.env.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
    project
}

fn python(project: &Project, before: &[&str], function: &str) -> Done {
    let harness = format!("{FOLDER}/tests/python/harness.py");
    let mut command = project.command("env");
    finish(command.args(before).args(["python3", "-W", "error", &harness, function])).succeeds()
}

macro_rules! recorded {
    ($($function:ident),* $(,)?) => {$(
        #[test]
        fn $function() {
            let binary = binary();
            let run = [binary.to_str().unwrap(), "run", "--contents", "--"];
            let done = python(&project(), &run, stringify!($function));
            assert!(!done.stderr.contains("turntrace: a mark"), "{}", done.stderr);
        }
    )*};
}

recorded!(
    one_call_at_a_time,
    threads_overlap,
    tasks_overlap,
    unnamed_work_is_uncertain,
    turns_side_by_side_do_not_recap,
    random_work_is_never_another_calls,
    forked_workers,
    a_long_lived_shell,
    bad_input,
    without_its_environment,
    the_types_are_the_schemas,
);

#[test]
fn outside_a_recording_it_does_nothing_and_says_so_once() {
    let project = project();
    let done = python(&project, &[], "outside");
    assert_eq!(done.stderr.lines().count(), 1, "{}", done.stderr);
    assert!(done.stderr.contains("not being recorded"), "{}", done.stderr);
    assert!(project.recordings().is_empty());
}

#[test]
fn an_ended_recording_is_opened_by_its_name() {
    let project = project();
    project.sh("echo old > a; echo old > b");
    project.record_with("--name night", &turntrace_tests::call("c1", "rm a"));
    python(&project, &[], "ended");
}
