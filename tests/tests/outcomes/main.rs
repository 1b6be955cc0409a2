//! What ran, and how it came out, with real tools. `cargo xtask test --outcomes` installs them.

mod git;
mod history;
mod network;
mod ran;
mod tools;
mod views;

use serde_json::Value;
use turntrace_tests::{Project, Receipt, call_in, items, quote, text};

const TEST: &str = "python3 -m unittest";
const BREAK: &str = "echo 'VALUE = 22' > app.py";
const MEND: &str = "echo 'VALUE = 1' > app.py";

/// A repository with one source, a test that holds it to `MEND`, a test that always passes, and
/// what `setup` adds.
fn project(setup: &str) -> Project {
    let project = Project::new();
    project.sh(&format!(
        "git init -q -b main .; {MEND}; echo app > README.md; echo __pycache__ > .gitignore
        printf 'import unittest\\nimport app\\nclass T(unittest.TestCase):\\n    def test(self) -> None: assert app.VALUE == 1\\n' > test_app.py
        printf 'import unittest\\nclass T(unittest.TestCase):\\n    def test(self) -> None: pass\\n' > test_other.py
        {setup}
        git add -A; git commit -qm start"
    ));
    project
}

/// Shell that runs a call between marks, as an agent's hooks would have it.
fn marked(turn: &str, id: &str, command: &str) -> String {
    let scope = format!("--turn {turn} --call {id}");
    format!(
        "turntrace mark begin {scope}\n{}turntrace mark end {scope}\n",
        call_in(turn, id, command)
    )
}

fn say(turn: &str, words: &str) -> String {
    format!("printf %s {} | turntrace mark say --turn {turn}\n", quote(words))
}

/// Records each command as a turn of its own, whose call has the turn's number.
fn turns(project: &Project, commands: &[&str]) -> Receipt {
    let each = |(index, command): (usize, &&str)| {
        let number = (index + 1).to_string();
        marked(&number, &number, command)
    };
    project.record(&commands.iter().enumerate().map(each).collect::<String>())
}

fn brief(outcome: &Value) -> String {
    format!("{} {}", text(&outcome["verdict"]), text(&outcome["reason"]))
}

/// The verdicts on outcomes, with commas between them.
#[track_caller]
fn outcomes(project: &Project, flags: &str) -> String {
    let answer = project.json(&format!("check {flags}"));
    items(&answer["outcomes"]).iter().map(brief).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_has(shown: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(shown.contains(part), "no {part:?} in:\n{shown}"));
}
