//! Exports, as the programs that they are meant for read them.

mod docs;
mod files;
mod otlp;
mod page;
mod receiver;
mod rows;
mod schemas;
mod text;

use std::path::{Path, PathBuf};

use serde_json::Value;
use turntrace_tests::{FIND_COLLECTOR, Project, Running, assert_has, call_in, quote};

/// Names that mean something to a browser, to Markdown, to a spreadsheet or to a terminal.
const HOSTILE: [&str; 6] = [
    "<img src=x onerror=alert(1)>",
    "<!--<script>",
    "``[a](b) @someone | #1 `",
    "=cmd|' calc'!A0,\"x\"",
    "line\n# heading\x1b[2J",
    "txt.\u{202e}exe",
];
const HOSTILE_WORDS: &str = "</script><script>alert(2)</script>\n```\n</details>\n![a](b)";

fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Shell for a turn with its prompt and the agent's last words.
fn turn(id: &str, prompt: &str, calls: &[(&str, &str)], said: &str) -> String {
    let call = |(call, command): &(&str, &str)| {
        format!("TURNTRACE_TOOL=Bash {}", call_in(id, call, command))
    };
    format!(
        "turntrace mark begin --turn {id} --prompt {}\n{}\
         printf %s {} | turntrace mark say --turn {id}\nturntrace mark end --turn {id}\n",
        quote(prompt),
        calls.iter().map(call).collect::<String>(),
        quote(said)
    )
}

/// A recording with a false claim, an unclaimed delete, a change outside the project, and hostile text.
fn story() -> Project {
    let project = Project::new();
    project.sh("mkdir -p src build/cache; touch src/app.py old.txt secret.env build/cache/db");
    let hostile = format!("touch -- {} \"$(printf 'bad\\377')\"", HOSTILE.map(quote).join(" "));
    let first = [("edit", "echo 1 >> src/app.py; echo 1 > ~/.npmrc"), ("=1+1", &hostile)];
    let second = [
        ("move", "mv src/app.py src/main.py; touch scratch; rm scratch"),
        ("tidy", "rm old.txt secret.env; rmdir build/cache"),
    ];
    project.record(
        &(turn("1", HOSTILE_WORDS, &first, HOSTILE_WORDS)
            + &turn("2", "tidy up", &second, "I deleted `old.txt` and `build/cache`.")),
    );
    project
}

/// A recording whose collector was stopped while the small ring overflowed.
fn lossy() -> Project {
    let project = Project::new();
    let flood = "kill -STOP $0; seq -f a-long-name-%g 3000 | xargs touch; kill -CONT $0";
    let script = format!("{FIND_COLLECTOR}\nTURNTRACE_CALL=flood sh -c {} $c", quote(flood));
    assert_eq!(project.record_with("--buffer 65536", &script)["complete"], false);
    project
}

#[track_caller]
fn export(project: &Project, words: &str) -> String {
    project.turntrace(&format!("export --format {words}")).succeeds().stdout
}

#[track_caller]
fn digest(project: &Project) -> String {
    project.json("verify")["digest"].as_str().unwrap().into()
}

/// Runs Python that has the packages of xtask/src/exports.rs, and parses what it prints.
#[track_caller]
fn python(project: &Project, program: &str, input: &str) -> Value {
    let folder = std::env::var_os("TURNTRACE_READERS");
    let folder = folder.expect("TURNTRACE_READERS is not set: run `cargo xtask test --exports`");
    let mut command = project.command(Path::new(&folder).join("bin/python"));
    command.args(["-I", "-c", &format!("import sys, json\n{program}")]);
    Running::start(&mut command, input).finish().succeeds().json()
}
