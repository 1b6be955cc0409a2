//! pi. It has extensions and no hook commands, so a small extension of ours runs the hook.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::adapter::{Adapter, Launch, Setup, first_argument, put, text_of};
use super::obstacle::{Obstacle, Situation};
use super::payload::{answer, text, tool_call};
use crate::facts::Habits;
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};

/// As our extension calls them.
const EVENTS: &[&str] = &["start", "prompt", "before", "after", "answer", "idle"];

/// These talk to no model, and are only known as the first argument.
const CHORES: &[&str] =
    &["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

#[derive(Debug)]
pub struct Pi;

impl Adapter for Pi {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    /// Other programs have this name. The agent is a script, or a binary beside its `package.json`.
    fn is_namesake(&self, word: &OsStr) -> bool {
        let folders = std::env::var_os("PATH").filter(|_| word == "pi").unwrap_or_default();
        let found = std::env::split_paths(&folders).map(|it| it.join(word)).find(|it| it.is_file());
        let Some(file) = found.and_then(|it| it.canonicalize().ok()) else { return false };
        let mut magic = [0; 4];
        let _ = std::fs::File::open(&file).and_then(|mut it| it.read_exact(&mut magic));
        &magic == b"\x7fELF"
            && file.ends_with("pi")
            && !file.with_file_name("package.json").exists()
    }

    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        let extension = setup.scratch.join("turntrace.js");
        put(&extension, &self.config(setup.exe)?.1)?;
        let (mut argv, at) = (argv.to_vec(), first_argument(self, argv));
        let skipped = if argv.get(at).is_some_and(|word| word == "--agent-dir") { 2 } else { 0 };
        if !argv.get(at + skipped).is_some_and(|word| CHORES.iter().any(|chore| word == chore)) {
            argv.splice(at..at, ["--extension".into(), extension.into()]);
        }
        Ok(Launch { argv, env: Vec::new() })
    }

    /// An extension that a flag names is loaded even with `--no-extensions`.
    fn obstacles(&self, _: &Situation) -> Vec<Obstacle> {
        Vec::new()
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        let exe = json!(text_of(exe)?).to_string();
        let extension = include_str!("extension.js").replacen(r#""turntrace""#, &exe, 1);
        Ok(("~/.pi/agent/extensions/turntrace.js", extension))
    }

    fn conversation(&self, payload: &Value) -> Option<Statement> {
        let id = text(&payload["conversation"])?;
        Some(Statement::Conversation { id, resumed: payload["resumed"] == true })
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let call = || ToolCall {
            id: text(&payload["call"]),
            caller: text(&payload["parent"]).map_or(Caller::Agent, Caller::Call),
            ..tool_call(&payload["tool"], &payload["args"], &payload["cwd"], work)
        };
        match payload["event"].as_str().unwrap_or_default() {
            "prompt" => vec![Statement::TurnBegan { turn: None, prompt: text(&payload["prompt"]) }],
            "before" => vec![Statement::CallBegan(call())],
            "after" => {
                let (abandoned, denied) = (payload["ran"] == false, payload["blocked"].as_bool());
                vec![Statement::CallEnded(
                    call(),
                    Outcome { abandoned, denied, ..Outcome::default() },
                )]
            }
            "answer" => answer(payload["again"] == true, None, text(&payload["text"])),
            "idle" => vec![Statement::TurnEnded { turn: None }],
            _ => Vec::new(),
        }
    }
}

impl Habits for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("pi", "@earendil-works/pi-coding-agent")
    }

    fn own_files(&self) -> &'static [&'static str] {
        &[
            "**/{.pi,node-compile-cache,jiti}",
            "**/{.pi,node-compile-cache,jiti}/**",
            "**/pi-{bash,output}-*.log",
        ]
    }

    fn settings(&self) -> &'static [&'static str] {
        &[
            "**/.pi/agent/{*.json,*.md}",
            "**/.pi/agent/{extensions,skills,prompts,npm,git}",
            "**/.pi/agent/{extensions,skills,prompts,npm,git}/**",
        ]
    }

    fn state(&self) -> &'static [&'static str] {
        &["**/.pi/agent/{auth,models-store}.json"]
    }

    fn reports_failures(&self) -> bool {
        true
    }
}

fn work(tool: &str) -> Work {
    match tool {
        "bash" => Work::Shell,
        "write" | "edit" => Work::Edit,
        "read" | "grep" | "find" | "ls" | "tool_search" => Work::Look,
        "codemode" => Work::Delegate,
        _ if tool.starts_with("mcp__") => Work::Server,
        _ => Work::Other,
    }
}
