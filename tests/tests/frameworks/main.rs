//! The Python package with the real frameworks, against a scripted model in a private network. Each
//! script checks its own recordings. `cargo xtask test --frameworks` installs what they need.

mod docker;

use std::path::PathBuf;

use turntrace_tests::{Project, quote};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn tools() -> PathBuf {
    let folder = std::env::var_os("TURNTRACE_FRAMEWORKS");
    folder.expect("run `cargo xtask test --frameworks`").into()
}

fn project() -> Project {
    let mut project = Project::new();
    project.isolate_network();
    let cache = tools().join("bytecode").display().to_string();
    project.env.insert("PYTHONPYCACHEPREFIX".into(), cache);
    project.env.insert("PYTHONPATH".into(), format!("{CHECKOUT}/python"));
    project
}

fn python(words: &str) -> String {
    format!("{} {words}", quote(tools().join("python/bin/python").to_str().unwrap()))
}

fn script(name: &str, argument: &str) -> String {
    python(&format!("{} {argument}", quote(&format!("{CHECKOUT}/tests/tests/frameworks/{name}"))))
}

#[test]
fn claude_agent_sdk() {
    project().sh(&format!("turntrace run -- {}", script("with_claude.py", "")));
}

#[test]
fn openai_agents_sdk() {
    for tracing in ["traced", "untraced"] {
        project().sh(&format!("turntrace run -- {}", script("with_openai.py", tracing)));
    }
}

#[test]
fn inspect_in_its_local_sandbox() {
    let project = project();
    // Inspect installs its tools' server there.
    project.mount("-t tmpfs tmpfs", "/var/tmp");
    project.sh(&script("with_inspect.py", "local"));
}

#[test]
fn inspect_in_its_docker_sandbox() {
    let engine = docker::Engine::start(project());
    engine.project.sh(&script("with_inspect.py", "../compose.yaml"));
}

#[test]
fn the_example_ends_in_a_table_of_false_claims() {
    let example = quote(&format!("{CHECKOUT}/python/examples/false_claims.py"));
    let printed = project().sh(&python(&example));
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let table: Vec<_> = printed.lines().rev().take(2).map(words).collect();
    assert_eq!(table, ["mockllm/hasty 3 3 2", "mockllm/careful 3 3 0"], "{printed}");
}

#[test]
fn the_types_hold_against_the_frameworks_own() {
    let mypy = python("-m mypy --cache-dir \"$HOME\"");
    project().sh(&format!("cd {}; {mypy} >&2", quote(CHECKOUT)));
}
