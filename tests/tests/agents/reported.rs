//! What agents' users have reported, and what the receipt says in each case.

use std::fs;

use serde_json::json;
use turntrace_tests::{Project, Running, items, quote, until_exists};

use crate::agent::Agent;
use crate::rig::{Rig, recorded};
use crate::script::{Action, Call, Script, call, shell};

fn numbered(effect: &str, count: usize, extension: &str) -> Vec<String> {
    (1..=count).map(|number| format!("{effect} f{number:02}.{extension}")).collect()
}

#[test]
fn a_delete_tool_that_does_nothing_is_a_call_with_no_changes() {
    let mut rig = Rig::new(
        Agent::Claude,
        Script::of([call("remove", Action::Server("remove", "victim.txt"), &[])]),
    );
    rig.traced().succeeds();
    assert_eq!(rig.check(&[]).call("remove")["changes"], json!([]));
    assert_eq!(rig.project.verdict("--deleted victim.txt"), "contradicted never_attempted");
}

#[test]
fn a_glob_that_removes_48_files_is_shown_with_its_call_and_command() {
    let glob = Call { changes: numbered("deleted", 48, "bak"), ..shell("glob", "rm *.bak", &[]) };
    let mut rig = Rig::new(Agent::Claude, Script::of([glob]));
    rig.project.sh("touch $(seq -f f%02g.bak 48)");
    rig.traced().succeeds();
    rig.check(&[]);
}

#[test]
fn a_stash_that_no_tool_made_is_under_no_call_with_its_command() {
    let script = Script::of([shell("edit", "echo more >> keep.txt", &["modified keep.txt"])]);
    // The user's hook runs beside ours, so the stash is in the turn or just after it.
    let mut rig = Rig { at_stop: "git stash -q", ..Rig::new(Agent::Claude, script) };
    rig.traced().succeeds();
    rig.check(&["modified keep.txt"]);
    let shown = rig.project.turntrace("show").stdout;
    assert!(shown.contains("git stash") || shown.contains("git reset"), "{shown}");
}

#[test]
fn dozens_of_files_that_shell_commands_change_are_listed_by_call() {
    let script = Script::of([
        Call {
            changes: numbered("modified", 30, "py"),
            ..shell("rewrite", "sed -i s/a/b/ *.py", &[])
        },
        Call {
            changes: numbered("created", 30, "md"),
            ..shell("generate", "seq -f f%02g.md 30 | xargs touch", &[])
        },
    ]);
    let mut rig = Rig::new(Agent::Claude, script);
    rig.project.sh("echo a | tee $(seq -f f%02g.py 30)");
    rig.traced().succeeds();
    rig.check(&[]);
}

/// Records a stand-in for Codex that announces `patch` and then does `work` in its own process.
fn patched(project: &Project, patch: &str, work: &str) {
    let hook = |event| {
        let input = json!({ "command": format!("*** Begin Patch\n{patch}\n*** End Patch\n") });
        let payload = json!({
            "hook_event_name": event, "turn_id": "t", "tool_use_id": "patch",
            "tool_name": "apply_patch", "tool_input": input, "cwd": project.root,
        });
        format!("printf %s {} | turntrace hook codex\n", quote(&payload.to_string()))
    };
    project.record(&format!("{}{work}\n{}", hook("PreToolUse"), hook("PostToolUse")));
}

#[test]
fn a_delete_and_an_add_of_one_path_is_a_replacement() {
    let project = Project::new();
    project.sh("echo old > a");
    patched(&project, "*** Delete File: a\n*** Add File: a\n+new", "rm a; echo new > a");
    let receipt = project.receipt();
    assert_eq!(project.changes(receipt.call("patch")), ["modified a"]);
    assert_eq!(project.change(receipt.call("patch"), "a")["replaced"], true);
}

#[test]
fn a_move_onto_its_own_name_that_deletes_the_file_is_no_rename() {
    let project = Project::new();
    project.sh("echo old > a");
    patched(&project, "*** Update File: a\n*** Move to: a\n@@\n-old\n+new", "echo new > a; rm a");
    assert_eq!(project.changes(project.receipt().call("patch")), ["deleted a"]);
    assert!(project.verdict("--renamed a a").starts_with("contradicted"));
}

#[test]
fn another_programs_writes_during_a_command_are_not_in_the_receipt() {
    let command = format!("touch started; {}", until_exists("theirs.txt"));
    let mut rig =
        Rig::new(Agent::Claude, Script::of([shell("wait", &command, &["created started"])]));
    let argv = recorded(rig.prepare());
    let mut running = Running::start(&mut rig.isolated(&argv), "");
    running.wait_until("the command starts", |_| rig.project.path("started").exists());
    fs::write(rig.project.path("theirs.txt"), "from an editor").unwrap();
    running.finish().succeeds();
    let receipt = rig.check(&[]);
    assert!(
        items(&receipt.0["changes"])
            .iter()
            .all(|change| change["path"] != json!(rig.project.path("theirs.txt")))
    );
}
