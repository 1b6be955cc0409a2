//! What is noted about a program beyond its arguments. The log shows these facts as they are stored.

use turntrace_tests::{Project, binary, call, finish};

/// Records the script, and gives what the log says of its processes.
fn story(project: &Project, flags: &[&str], script: &str) -> Vec<String> {
    let mut run = project.command(binary());
    run.env("TURNTRACE_LOG", "capture=trace").arg("run").args(flags);
    let log = finish(run.args(["--", "sh", "-c", &call("c1", script)])).succeeds().stderr;
    let root = format!("{}/", project.root.display());
    let said =
        log.lines().filter_map(|line| line.split_once("decode: process ")?.1.split_once(' '));
    said.map(|(_, said)| said.replace(&root, "").replace('"', "")).collect()
}

#[track_caller]
fn assert_has(story: &[String], wanted: &[&str]) {
    for line in wanted {
        assert!(story.iter().any(|it| it == line), "no {line:?} in {story:#?}");
    }
}

#[test]
fn an_exec_names_the_binary_that_was_mapped_and_the_script() {
    let project = Project::new();
    project.sh(r##"cp /usr/bin/true real; cp /usr/bin/sh shell; ln -s real link
        echo "#!$PWD/shell -e" > inner; echo "#!$PWD/inner" > outer; chmod +x inner outer"##);
    let script = "./link; ./outer x; trick exec_descriptor ./real; trick exec_descriptor ./inner
        /proc/self/fd/7 7< real";
    let story = story(&project, &[], script);
    assert_has(
        &story,
        &[
            "runs ./link in real",
            "runs ./outer in shell, as argument 3",
            "runs inner in shell, as argument 2",
        ],
    );
    assert_eq!(story.iter().filter(|it| *it == "runs real in real").count(), 2, "{story:#?}");
}

#[test]
fn an_argument_that_a_failing_program_did_not_find_is_noted() {
    let project = Project::new();
    project.sh("mkdir d; echo 'cat other/there.sh' > d/there.sh");
    let script = "cd d; sh -e gone.sh; stat -L . ../d/a-name-of-some-length; sh there.sh; cp there.sh copy; :";
    for flags in [&[][..], &["--reads"]] {
        let missed =
            story(&project, flags, script).into_iter().filter(|it| it.contains("did not find"));
        // The last is that of cat, and not of the shell, whose script has the same name.
        assert_eq!(
            missed.collect::<Vec<_>>(),
            [2, 3, 1].map(|index| format!("did not find argument {index}"))
        );
        if flags.is_empty() {
            assert_eq!(project.receipt().call("c1")["failed"], serde_json::json!([]));
        }
    }
}

#[test]
fn a_closed_output_is_noted_once_for_each_program() {
    let project = Project::new();
    let count = |script| {
        story(&project, &[], script).iter().filter(|it| *it == "found its output closed").count()
    };
    assert_eq!(count("trick write_to_nobody 1; trick write_to_nobody 2; seq 1000000 | head -1"), 3);
    assert_eq!(project.receipt().call("c1")["failed"], serde_json::json!([]));
    assert_eq!(count("trick write_to_nobody 7; seq 3 | cat"), 0);
}
