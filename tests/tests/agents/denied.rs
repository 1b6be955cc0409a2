//! Calls that are refused, among others that only fail.

use serde_json::json;

use crate::agent::Agent::{self, *};
use crate::rig::Rig;
use crate::script::{Action, Script, call, shell};

fn denied(agent: Agent) {
    let mut calls = vec![
        shell("denied_command", "rm keep.txt # DENYME", &[]),
        call("denied_write", Action::Write("new.txt", "DENYME"), &[]),
        call("read", Action::Read("edit.txt"), &[]),
        call("no_such_file", Action::Read("absent.txt"), &[]),
        call("no_such_text", Action::Edit("edit.txt", "no such text", "x"), &[]),
        shell("fails", "rm absent.txt", &[]),
        call("delegate", Action::Subagent, &[]),
    ];
    calls.extend(match agent {
        Claude => Some(call(
            "denied_tool",
            Action::Tool("WebFetch", json!({ "url": "http://localhost/", "prompt": "a" })),
            &[],
        )),
        Codex => Some(call(
            "no_such_folder",
            Action::Tool("exec_command", json!({ "cmd": "ls", "workdir": "/absent" })),
            &[],
        )),
        OpenCode => Some(call(
            "no_such_folder",
            Action::Tool(
                "bash",
                json!({ "command": "ls", "description": "a", "workdir": "absent" }),
            ),
            &[],
        )),
        _ => None,
    });
    calls.push(shell("last", "true", &[]));
    let mut rig = Rig::new(agent, Script::of(calls));
    rig.traced().succeeds();
    let (receipt, shown) = (rig.project.receipt(), rig.project.turntrace("show --all").stdout);
    let wanted: Vec<_> = rig.calls().filter(|call| call.id.starts_with("denied")).collect();
    let is_denied = |call: &serde_json::Value| call["denied"] == true;
    assert!(wanted.iter().all(|call| rig.find(&receipt, call).is_some_and(is_denied)), "{shown}");
    assert_eq!(receipt.calls().filter(|call| is_denied(call)).count(), wanted.len(), "{shown}");
}

#[test]
fn claude_code() {
    denied(Claude);
}

#[test]
fn codex() {
    denied(Codex);
}

#[test]
fn gemini_cli() {
    denied(Gemini);
}

#[test]
fn opencode() {
    denied(OpenCode);
}

#[test]
fn pi_thoroughly() {
    denied(Pi);
}

#[test]
fn copilot_cli_thoroughly() {
    denied(Copilot);
}

#[test]
fn qwen_code_thoroughly() {
    denied(Qwen);
}
