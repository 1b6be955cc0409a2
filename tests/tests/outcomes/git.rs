//! Commits and pushes, with the real git.

use serde_json::json;
use turntrace_tests::items;

use crate::{BREAK, assert_has, project, turns};

#[test]
fn each_commit_has_its_own_id_branch_and_subject() {
    let project = project("git init -q --bare ../remote");
    let receipt = turns(
        &project,
        &[
            "git switch -qc fix/a; for n in 1 2 3; do git commit -q --allow-empty -m \"Step $n\" -m body; done; git push -q ../remote HEAD",
            "git commit -q --allow-empty --amend -m Last",
            "git switch -q main; git merge -q fix/a; echo 1 >> app.py; git stash -q; git gc -q",
            "git worktree add -q --detach ../tree; cd ../tree; git commit -q --allow-empty -m Apart",
        ],
    );
    let id = |revision: &str| project.sh(&format!("git rev-parse {revision}")).trim().to_owned();
    let commit =
        |revision, subject| json!({ "id": id(revision), "branch": "fix/a", "subject": subject });
    assert_eq!(
        items(&receipt.call("1")["commits"])[..2],
        [commit("main~2", "Step 1"), commit("main~", "Step 2")]
    );
    assert_eq!(receipt.call("1")["commits"][2]["undone"], true);
    assert_eq!(items(&receipt.call("1")["commits"]).len(), 3);
    assert_eq!(receipt.call("2")["commits"], json!([commit("main", "Last")]));
    assert_eq!(receipt.call("3")["commits"], json!([]));
    assert_eq!(
        receipt.call("4")["commits"],
        json!([{ "id": id("worktrees/tree/HEAD"), "branch": null, "subject": "Apart" }])
    );
}

#[test]
fn a_commit_must_stand_and_a_push_must_go_through() {
    let project = project(
        "git init -q --bare ../remote; git remote add origin ../remote; git config alias.ci commit",
    );
    let rows = [
        (
            "git commit -qm nothing; git push -qn origin main; true",
            "contradicted failed, contradicted never_attempted",
        ),
        (
            &format!(
                "{BREAK}; git commit -qam x; git reset -q --soft HEAD~; git push -q nowhere | cat"
            ),
            "contradicted removed, contradicted failed",
        ),
        ("git ci -qm y && git push -q origin main", "confirmed done, confirmed done"),
        (
            "echo 1 >> app.py; git stash push -q",
            "contradicted other_scope, contradicted other_scope",
        ),
    ];
    turns(&project, &rows.map(|it| it.0));
    for (index, (command, verdicts)) in rows.iter().enumerate() {
        assert_eq!(
            project.outcomes(&format!("--turn {} --committed --pushed", index + 1)),
            *verdicts,
            "{command}"
        );
    }
    let shown = project.turntrace("show").stdout;
    assert_has(
        &shown,
        &["on main \"y\"", "taken back later", "git reset -q --soft", "git stash push", "pushed"],
    );
    assert!(!shown.contains("changed   .git"), "{shown}");
}
