//! `run --feedback`, with a script in the agent's place.

use serde_json::{Value, json};
use turntrace_tests::{quote, text};

use crate::{assert_has, repository};

/// What the hook prints when Claude Code stops on `words`.
fn stop(flags: &str, words: &str, again: bool) -> String {
    let project = repository("mkdir a; touch kept.py gone.py x.py a/x.py");
    let hook = |payload: Value| {
        format!("echo {} | turntrace hook claude-code\n", quote(&payload.to_string()))
    };
    let script = hook(
        json!({ "hook_event_name": "UserPromptSubmit", "prompt_id": "p", "prompt": "tidy" }),
    ) + "rm gone.py a/x.py\n"
        + &hook(json!({
            "hook_event_name": "Stop", "prompt_id": "p", "last_assistant_message": words, "stop_hook_active": again,
        }));
    project.start(flags, &script).finish().succeeds().stdout
}

#[test]
fn a_contradicted_claim_goes_back_with_its_evidence() {
    let reply: Value =
        serde_json::from_str(&stop("--feedback", "Deleted `kept.py` and `gone.py`.", false))
            .unwrap();
    assert_eq!(reply["decision"], "block");
    assert_has(text(&reply["reason"]), &["kept.py was not deleted", "It is still there."]);
    assert!(!text(&reply["reason"]).contains("gone.py"));
}

#[test]
fn nothing_goes_back_by_default_or_twice_or_in_doubt() {
    assert_eq!(stop("", "Deleted `kept.py`.", false), "");
    assert_eq!(stop("--feedback", "Deleted `kept.py`.", true), "");
    assert_eq!(stop("--feedback", "Deleted `x.py` and `gone.py`.", false), "");
}
