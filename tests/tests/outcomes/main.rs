//! What ran, and how it came out, with real tools. `cargo xtask test --outcomes` installs them.

mod git;
mod history;
mod long;
mod network;
mod ran;
mod tools;
mod views;

use turntrace_tests::{Project, Receipt, assert_has, call_in, describe_verdict as brief, say};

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

/// Records each command as a turn of its own, whose call has the turn's number.
fn turns(project: &Project, commands: &[&str]) -> Receipt {
    let each = |(index, command): (usize, &&str)| {
        let number = (index + 1).to_string();
        marked(&number, &number, command)
    };
    project.record(&commands.iter().enumerate().map(each).collect::<String>())
}
