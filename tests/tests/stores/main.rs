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
use turntrace_tests::{Project, items, quote, text};

/// A line of shell that records the agent's words.
fn say(turn: &str, words: &str) -> String {
    format!("printf %s {} | turntrace mark say --turn {turn}\n", quote(words))
}

/// Each verdict as `deleted a.py: confirmed done`.
fn verdicts(answer: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let [claim, subject, verdict, reason] =
            ["claim", "subject", "verdict", "reason"].map(|field| text(&it[field]));
        format!("{claim} {subject}: {verdict} {reason}")
    };
    items(&answer["verdicts"]).iter().map(describe).collect()
}

/// A project whose files, made by `setup`, are committed.
fn repository(setup: &str) -> Project {
    let project = Project::new();
    project.sh(&format!("git init -q .; {setup}; git add .; git commit -qm start"));
    settle(&project);
    project
}

/// Waits until the clock that stamps files has moved on, so that the setup is clearly in the past.
fn settle(project: &Project) {
    project.sh("cd ..; touch a; for i in 1 2 3 4; do until touch b; [ b -nt a ]; do :; done; mv b a; done; rm a");
}

#[track_caller]
fn assert_has(shown: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(shown.contains(part), "no {part:?} in:\n{shown}"));
}
