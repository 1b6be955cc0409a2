//! The agent's words against its work, and where files and variables live.

mod conversations;
mod feedback;
mod gate;
mod place;
mod reported;
mod said;
mod state;
mod truth;

use serde_json::Value;
use turntrace_tests::{assert_has, items, repository, say, settle, text};

/// Each verdict as `deleted a.py: confirmed done`.
fn verdicts(answer: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let [claim, subject, verdict, reason] =
            ["claim", "subject", "verdict", "reason"].map(|field| text(&it[field]));
        format!("{claim} {subject}: {verdict} {reason}")
    };
    items(&answer["verdicts"]).iter().map(describe).collect()
}
