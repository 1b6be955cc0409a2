//! What became of the bytes of the project's files.

mod compare;
mod compare_bounds;
mod diff;
mod oracle;
mod undo;
mod undo_faults;
mod undo_random;
mod undo_rig;

use std::process::Command;

use serde_json::Value;
use turntrace_tests::{Project, Running, call_in};

/// Shell that runs `command` as a call between marks, as an agent's hooks would give it.
fn marked(turn: &str, id: &str, command: &str) -> String {
    let scope = format!("--turn {turn} --call {id}");
    let call = call_in(turn, id, command);
    format!("turntrace mark begin {scope}\n{call}turntrace mark end {scope}\n")
}

/// Makes the project a repository that holds what `script` writes.
fn commit(project: &Project, script: &str) {
    project.sh(&format!("git init -q -b main .\n{script}\ngit add -A; git commit -qm start"));
}

/// A process that is not recorded, as a person's editor is.
struct Person(#[expect(dead_code, reason = "it is killed when it is dropped")] Running);

impl Person {
    /// Runs each of `scripts` in turn, when [`Person::ACTS`] asks for it.
    fn new(project: &Project, scripts: &[impl AsRef<str>]) -> Person {
        project.sh("rm -f ~/ask ~/done; mkfifo ~/ask ~/done");
        let act = |script: &str| format!("read _ <&7\n{script}\necho >&8\n");
        let acts: String = scripts.iter().map(|it| act(it.as_ref())).collect();
        let mut shell: Command = project.command("sh");
        shell.args(["-c", &format!("exec 7<> ~/ask 8<> ~/done\n{acts}read _ <&7")]);
        Person(Running::start(&mut shell, ""))
    }

    /// Shell that waits while the person runs their next script.
    const ACTS: &str = "echo > ~/ask; read _ < ~/done\n";
}

/// What a change says of the bytes, such as `differs 5 0 discarded`. `?` stands for what is left out.
fn compared(project: &Project, scope: &Value, path: &str) -> String {
    let change = project.change(scope, path);
    let same = change["same"].as_bool().map_or("?", |same| if same { "same" } else { "differs" });
    let size = |field| change[field].as_u64().map_or("?".into(), |size| size.to_string());
    let discarded = if change["discarded"] == true { " discarded" } else { "" };
    format!("{same} {} {}{discarded}", size("size_before"), size("size"))
}
