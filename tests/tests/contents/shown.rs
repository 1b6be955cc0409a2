//! What receipts and exports say of contents.

use turntrace_tests::{assert_has, call, repository};

#[test]
fn a_receipt_puts_discarded_work_first_and_counts_lines() {
    let project = repository("for f in edit same empty work; do seq 3 > $f.txt; done");
    project.sh("echo afternoon >> work.txt");
    let first = "sed -i 's/2/b\\nc/' edit.txt; sed -i s/nothing/x/ same.txt; : > empty.txt";
    let script = call("c1", first) + &call("c2", "git checkout -q work.txt");
    let told = project.start("--contents", &script).finish().succeeds().stderr;
    assert_has(&told, &["discarded     modified work.txt"]);

    let shown = project.turntrace("show").succeeds().stdout;
    assert!(
        shown.lines().take(5).any(|it| it.contains("modified work.txt") && it.ends_with("call c2")),
        "{shown}"
    );
    for (name, wanted) in [
        ("edit", "+2 -1"),
        ("same", "same as before"),
        ("empty", "emptied -3"),
        ("work", "discarded -1"),
    ] {
        let mut lines = shown.lines().map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "));
        assert!(lines.any(|it| it == format!("modified {name}.txt {wanted}")), "{name}: {shown}");
    }
    assert_has(
        &project.turntrace("export --format markdown").stdout,
        &["Discarded work", "(same as before)"],
    );
}

#[test]
fn work_is_discarded_however_long_the_file_was_gone_or_empty() {
    for (first, is_lost) in [("rm a", true), (": > a", true), ("mv a b", false)] {
        let project = repository("seq 3 > a");
        project.sh("echo afternoon >> a");
        let script = call("c", &format!("{first}; sleep 0.6; git checkout -q a"));
        let told = project.start("--contents", &script).finish().succeeds().stderr;
        assert_eq!(told.contains("discarded"), is_lost, "{first}: {told}");
    }
}

#[test]
fn contents_are_exported_only_when_asked_for_and_without_secrets() {
    let project = repository("echo first > notes.md");
    project.sh("printf '%s\\n' sentinel '```' '</script>' DB_PASSWORD=hunter2hunter2 > ../input");
    project.record_with("--contents", &call("c", "cat ../input >> notes.md"));
    for format in ["html", "markdown"] {
        let plain = project.turntrace(&format!("export --format {format}")).succeeds().stdout;
        assert!(!plain.contains("sentinel"), "{format}");
        let full =
            project.turntrace(&format!("export --format {format} --diffs")).succeeds().stdout;
        assert_has(&full, &["+sentinel", "+DB_PASSWORD=[redacted]", "+4 -0"]);
        assert!(!full.contains("hunter2"), "{format}");
        assert!(if format == "html" {
            !full.contains("+</script>")
        } else {
            full.contains("````diff")
        });
    }
    assert_has(
        &project.turntrace("export --format csv --diffs").exits(2).stderr,
        &["--diffs does not go"],
    );
    project.record(&call("c", "echo more >> notes.md"));
    assert_has(
        &project.turntrace("export --format markdown --diffs").exits(2).stderr,
        &["--contents"],
    );
}
