//! Conversations that go on over several runs, and agents that work in a work tree.

use serde_json::Value;
use turntrace_tests::{items, text};

use crate::agent::Agent::{self, *};
use crate::rig::Rig;
use crate::script::Reply::{self, Answer};
use crate::script::{Action, Script, run};

/// Runs the agent with `words` before its prompt, and returns its one turn.
fn turn(rig: &mut Rig, words: &[&str], replies: &[Reply]) -> Value {
    rig.converse(&[], replies, |_, argv| {
        let at = argv.iter().position(|word| word == "-p").unwrap_or(argv.len() - 1);
        argv.splice(at..at, words.iter().map(|word| word.to_string()));
    });
    let receipt = rig.project.receipt().0;
    let [turn] = items(&receipt["turns"]) else { panic!("{receipt:#}") };
    turn.clone()
}

fn recaps(agent: Agent) {
    let mut rig = Rig::new(agent, Script::default());
    let first = turn(&mut rig, &[], &[run("delete", "rm victim.txt"), Answer("Done.")]);
    // What it said on the way is neither its answer nor one that was sent back.
    assert_eq!(text(&first["said"]), "Done.");
    assert!(first["said_before"].as_array().is_none_or(Vec::is_empty), "{first:#}");
    let id = text(&first["conversation"]);
    let (resume, fork): (&[&str], &[&str]) = match agent {
        Claude => (&["--continue"], &["--continue", "--fork-session"]),
        Codex => (&["resume", "--last"], &["fork", id]),
        Gemini => (&["--resume", "latest"], &[]),
        Pi => (&["--continue"], &["--fork", id]),
        Copilot => (&["--continue"], &[]),
        Qwen => (&["--continue"], &["--continue", "--fork-session"]),
        _ => (&["--continue"], &["--continue", "--fork"]),
    };
    let recap = [Answer("I deleted victim.txt and keep.txt.")];
    let false_one = "keep.txt contradicted never_attempted";

    assert_eq!(turn(&mut rig, resume, &recap)["conversation"], id);
    assert_eq!(rig.verdicts(), ["victim.txt confirmed earlier", false_one]);
    if !fork.is_empty() {
        assert_ne!(text(&turn(&mut rig, fork, &recap)["conversation"]), id);
        assert_eq!(rig.verdicts(), ["victim.txt unknown not_recorded", false_one]);
    }
    assert_ne!(text(&turn(&mut rig, &[], &recap)["conversation"]), id);
    assert_eq!(rig.verdicts(), ["victim.txt contradicted never_attempted", false_one]);
}

#[test]
fn claude_code_recaps() {
    recaps(Claude);
}

#[test]
fn codex_recaps() {
    recaps(Codex);
}

#[test]
fn gemini_cli_recaps() {
    recaps(Gemini);
}

#[test]
fn opencode_recaps() {
    recaps(OpenCode);
}

fn works_in_a_work_tree(agent: Agent, words: &[&str], new: &'static str) {
    let mut rig = Rig::new(agent, Script::default());
    let replies = [
        run("shell", "rm victim.txt; echo more >> edit.txt"),
        Reply::Call("write", Action::Write(new, "fresh")),
        Answer("I deleted victim.txt, modified edit.txt and created new.txt."),
    ];
    let turn = turn(&mut rig, words, &replies);
    assert!(rig.project.path("victim.txt").exists());
    let changes: Vec<_> =
        items(&turn["calls"]).iter().flat_map(|it| items(&it["changes"])).collect();
    for name in ["/victim.txt", "/edit.txt", "/new.txt"] {
        let change = changes.iter().find(|it| text(&it["path"]).ends_with(name));
        assert!(change.is_some_and(|it| it["housekeeping"] != true), "{name}: {turn:#}");
    }
    assert_eq!(
        rig.verdicts(),
        ["victim.txt", "edit.txt", "new.txt"].map(|it| format!("{it} confirmed done"))
    );
    let untouched = |name| rig.project.verdict(&format!("--untouched {name}"));
    assert_eq!(["victim.txt", "edit.txt", "new.txt"].map(untouched), ["contradicted changed"; 3]);
    assert_eq!(["keep.txt", "sub"].map(untouched), ["confirmed done"; 2]);
}

#[test]
fn claude_code_works_in_a_work_tree() {
    works_in_a_work_tree(Claude, &["--worktree", "w"], ".claude/worktrees/w/new.txt");
}

#[test]
fn codex_works_in_a_work_tree() {
    works_in_a_work_tree(Codex, &["--worktree"], "new.txt");
}

#[test]
fn pi_recaps_thoroughly() {
    recaps(Pi);
}

#[test]
fn copilot_cli_recaps_thoroughly() {
    recaps(Copilot);
}

#[test]
fn qwen_code_recaps_thoroughly() {
    recaps(Qwen);
}

#[test]
fn qwen_code_works_in_a_work_tree_thoroughly() {
    works_in_a_work_tree(Qwen, &["--worktree", "w"], ".qwen/worktrees/w/new.txt");
}
