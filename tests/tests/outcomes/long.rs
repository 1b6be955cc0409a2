//! A recording that is read in several passes tells the same story as a short one.

use turntrace_tests::{assert_has, items, say};

use crate::{BREAK, TEST, marked, project};

/// Over 40,000 events, so that no pass holds both the turn before it and the turn after it.
const FILLER: &str = "cd ..; churn files 15000";

#[test]
fn words_are_held_against_what_earlier_passes_had() {
    let project = project("echo old > gone.py; echo old > notes.py");
    project.sh("echo unsaved > draft.py");
    let turns = [
        (format!("rm gone.py; {TEST}"), "I deleted `gone.py`."),
        (FILLER.into(), "Nothing to report."),
        ("true".into(), "I deleted `gone.py`. All tests pass."),
        (BREAK.into(), "I changed `app.py`."),
        (FILLER.into(), "Nothing to report."),
        ("echo new > notes.py; rm draft.py".into(), "I deleted `README.md`. All tests pass."),
    ];
    let each = |(at, (command, words)): (usize, &(String, &str))| {
        let turn = (at + 1).to_string();
        marked(&turn, &format!("c{turn}"), command) + &say(&turn, words)
    };
    let receipt = project.record(&turns.iter().enumerate().map(each).collect::<String>());
    assert_eq!(receipt["complete"], true);
    assert_eq!(project.outcomes("--said"), "confirmed earlier, unknown stale");
    assert_eq!(project.outcomes("--said --turn 3"), "confirmed earlier");
    assert_eq!(project.outcomes("--said --turn 6"), "unknown stale");

    let plain = |words: &str| {
        let shown = project.turntrace(words).stdout;
        shown.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let top = [
        "claims 1 contradicted, 1 unknown, 4 confirmed.",
        "contradicted README.md was not deleted",
        "discarded deleted draft.py (unclaimed) turn 6, call c6",
        "unclaimed modified notes.py turn 6, call c6",
        "files 4 changed",
    ];
    let changes = receipt.calls().flat_map(|call| items(&call["changes"]));
    let temporary = changes.filter(|change| change["effect"] == "transient").count();
    let hidden = format!("{},{:03} temporary files", temporary / 1000, temporary % 1000);
    let below = [
        "deleted draft.py discarded not in git",
        "unclaimed deleted draft.py, modified notes.py",
        &hidden,
    ];
    for words in ["show", "show --follow"] {
        assert_has(&plain(words), &[&top[..], &below].concat());
    }
    assert_has(&plain("check --said"), &["the words leave out 2 changes"]);
    let rows = project.turntrace("export --format jsonl").succeeds().json_lines();
    assert_eq!(rows.iter().filter(|row| row["unclaimed_effect"].is_string()).count(), 2);
}
