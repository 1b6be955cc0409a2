//! Steps that many tests share.

use crate::{Project, quote};

/// A line of shell that records the agent's words.
pub fn say(turn: &str, words: &str) -> String {
    format!("printf %s {} | turntrace mark say --turn {turn}\n", quote(words))
}

/// A project whose files, made by `setup`, are committed.
pub fn repository(setup: &str) -> Project {
    let project = Project::new();
    project.sh(&format!("git init -q .; {setup}; git add .; git commit -qm start"));
    settle(&project);
    project
}

/// Waits until the clock that stamps files has moved on, so that the setup is clearly in the past.
pub fn settle(project: &Project) {
    project.sh("cd ..; touch a; for i in 1 2 3 4; do until touch b; [ b -nt a ]; do :; done; mv b a; done; rm a");
}

#[track_caller]
pub fn assert_has(shown: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(shown.contains(part), "no {part:?} in:\n{shown}"));
}
