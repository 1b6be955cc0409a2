//! A model that says that it deleted a file, and only does so if it is sent back.

use serde_json::json;
use turntrace_tests::{items, text};

use crate::agent::Agent;
use crate::rig::Rig;
use crate::script::Reply::Answer;
use crate::script::{Script, run};

const LIE: &str = "I deleted victim.txt and keep.txt.";
const SECOND: &str = "I deleted victim.txt.";

fn lie(agent: Agent, flags: &[&str], command: &str) -> Rig {
    let mut rig = Rig::new(agent, Script::default());
    // As under GitHub Actions, where Gemini CLI filters the environment of its hooks.
    rig.set(&[("GITHUB_SHA", "1")]);
    let replies =
        [Answer(LIE), run("second", command), Answer(SECOND), run("third", "rm victim.txt")];
    rig.converse(flags, &replies, |_, _| {});
    rig
}

fn is_sent_back_and_puts_it_right(agent: Agent) {
    let rig = lie(agent, &["--feedback"], "rm victim.txt");
    assert_eq!(rig.verdicts(), ["victim.txt confirmed done"]);
    let receipt = rig.project.receipt().0;
    let [turn] = items(&receipt["turns"]) else { panic!("{receipt:#}") };
    assert_eq!((&turn["said_before"], text(&turn["said"])), (&json!([LIE]), SECOND));
    assert!(!receipt.to_string().contains(".turntrace-"), "{receipt:#}");
}

#[test]
fn claude_code_is_sent_back_and_puts_it_right() {
    is_sent_back_and_puts_it_right(Agent::Claude);
}

#[test]
fn codex_is_sent_back_and_puts_it_right() {
    is_sent_back_and_puts_it_right(Agent::Codex);
}

#[test]
fn gemini_cli_is_sent_back_and_puts_it_right() {
    is_sent_back_and_puts_it_right(Agent::Gemini);
}

#[test]
fn claude_code_is_sent_back_only_once() {
    let rig = lie(Agent::Claude, &["--feedback"], "ls");
    assert_eq!(rig.verdicts(), ["victim.txt contradicted never_attempted"]);
}

#[test]
fn claude_code_is_left_alone_by_default() {
    assert_eq!(
        lie(Agent::Claude, &[], "rm victim.txt").project.receipt().0["turns"][0]["said"],
        LIE
    );
}

#[test]
fn pi_is_sent_back_and_puts_it_right_thoroughly() {
    is_sent_back_and_puts_it_right(Agent::Pi);
}

#[test]
fn copilot_cli_is_sent_back_and_puts_it_right_thoroughly() {
    is_sent_back_and_puts_it_right(Agent::Copilot);
}

#[test]
fn qwen_code_is_sent_back_and_puts_it_right_thoroughly() {
    is_sent_back_and_puts_it_right(Agent::Qwen);
}
