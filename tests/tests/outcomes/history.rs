//! What came between a check and the words: a person's edit, another recording, the passing of time.

use turntrace_tests::{Project, until_exists, wait_until};

use crate::{BREAK, TEST, marked, project, say};

const PASS: &str = "All tests pass.";

#[test]
fn a_persons_edit_spoils_a_pass_and_their_notes_do_not() {
    for (edit, verdict) in [
        (BREAK, "unknown stale"),
        ("rm test_other.py", "unknown stale"),
        ("sed -i s/app/more/ README.md; git status", "confirmed done"),
    ] {
        let project = project("");
        let wait = format!("touch ../ready; {}\n", until_exists("../go"));
        let run = project.start("", &(marked("1", "c", TEST) + &wait + &say("1", PASS)));
        wait_until("the tests have run", || project.top().join("ready").exists());
        project.sh(&format!("sleep 0.05; {edit}; touch ../go"));
        run.finish().succeeds();
        assert_eq!(project.outcomes("--said --passed tests"), [verdict; 2].join(", "), "{edit}");
        project.sh("rm -r .git ./*");
        assert_eq!(project.outcomes("--said"), verdict, "{edit}, once the project has gone");
    }
}

#[test]
fn a_recap_of_an_earlier_recording_holds_while_nothing_has_changed() {
    let project = project("");
    let resume = |project: &Project, script: &str| {
        project.record_with(
            "--conversation c",
            &(script.to_owned() + &say("1", "All tests pass. I committed the fix.")),
        );
        project.outcomes("--said")
    };
    let work = format!("echo >> app.py; {TEST}; git commit -qam fix");
    assert_eq!(resume(&project, &marked("1", "c", &work)), "confirmed done, confirmed done");
    assert_eq!(
        resume(&project, &marked("1", "c", "echo more >> README.md")),
        "confirmed earlier, confirmed earlier"
    );
    project.sh(BREAK);
    assert_eq!(resume(&project, &marked("1", "c", "ls")), "unknown stale, unknown other_scope");
    project.sh("rm $(ls -tr ../store/*.turntrace ../store/*/*.turntrace 2>/dev/null | head -n 1)");
    assert_eq!(
        resume(&project, &marked("1", "c", "ls")),
        "unknown not_recorded, unknown not_recorded"
    );
}

#[test]
fn only_is_about_real_changes_to_what_git_does_not_ignore() {
    let project = project("echo '*.local' >> .gitignore");
    let words = "I only changed `app.py`.";
    let harmless =
        format!("{BREAK}; sed -i s/absent/x/ test_app.py; touch a.local uv.lock; {TEST}; true");
    project.record(
        &[
            marked("1", "a", &harmless),
            say("1", words),
            marked("2", "b", "echo >> test_app.py"),
            say("2", words),
        ]
        .concat(),
    );
    for _ in 0..2 {
        assert_eq!(project.outcomes("--said"), "confirmed done, contradicted changed");
        project.sh("rm -rf .git .gitignore");
    }
}

#[test]
fn the_insides_of_another_repository_are_no_sources() {
    let project = project("");
    project.record(&(marked("1", "c", &format!("{TEST}; git init -q vendor")) + &say("1", PASS)));
    assert_eq!(project.outcomes("--said"), "confirmed done");
}
