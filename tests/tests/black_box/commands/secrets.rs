//! No secret reaches the disk.

use std::fs;

use turntrace_tests::{Project, call};

use super::{assert_has, assert_lacks};

#[test]
fn tokens_passwords_values_of_variables_and_contents_are_not_stored() {
    let (token, key) =
        (format!("ghp_{}", "q7".repeat(18)), format!("sk-ant-api03-{}", "Zx9".repeat(12)));
    let mut project = Project::new();
    project.env.insert("HARMLESS_NAME".into(), "correct-horse-battery".into());
    project.sh("echo contents-of-a-file > private");
    let script = format!(
        "env true --header 'Authorization: Bearer {token}' https://dev:hunter2hunter2@example.invalid
        env DB_PASSWORD=tr0ub4dor-and-3 true --password=open-sesame-42
        ln -s /bin/true redis-cli; ./redis-cli -a known-by-place1 ping
        sh -c \"true 'The password is in-pr0se-9.'\"
        cat private > copy"
    );
    // The key is in the recorded command itself, which the header holds.
    turntrace_tests::finish(project.command("turntrace").args([
        "run",
        "--reads",
        "--",
        "sh",
        "-c",
        &call("c1", &script),
        &key,
    ]))
    .succeeds();

    // The journal is compressed, so its bytes alone would prove little.
    let verbs = [
        "export --format jsonl --events",
        "export --format jsonl",
        "show --json",
        "show --all",
        "list --json",
    ];
    let mut places = verbs.map(|verb| project.turntrace(verb).succeeds().stdout).to_vec();
    assert_has(&places[0], &["--header", "example.invalid", "DB_PASSWORD"]);
    let files =
        fs::read_dir(&project.store).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    places.extend(files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()));
    assert!(places.len() > verbs.len());
    for place in places {
        assert_lacks(
            &place,
            &[
                &token,
                &key,
                "hunter2hunter2",
                "tr0ub4dor",
                "open-sesame",
                "known-by-place",
                "in-pr0se",
                "correct-horse",
                "contents-of-a-file",
            ],
        );
    }
}
