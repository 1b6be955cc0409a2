//! Codex. Its hooks are switched on with `-c`, and it puts each call's ID in the shell's environment.

mod obstacles;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::adapter::{
    Adapter, Launch, Setup, first_argument, first_word, hook_command, hook_settings,
};
use super::obstacle::{Obstacle, Situation};
use super::payload::{opens_with_any, text, tool_call, turn_event};
use super::transcript::Transcript;
use crate::facts::Habits;
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "SubagentStop",
    "Interrupt",
    "Stop",
    "SessionEnd",
];

/// What the model is told of a call that was refused, and of a command that could not be started.
const REFUSALS: &[&str] =
    &["blocked by PreToolUse hook", "rejected by user", "patch rejected", "` rejected: "];
const FAILURES: &[&str] = &["exec_command failed", "Failed to create"];

#[derive(Debug)]
pub struct Codex;

impl Adapter for Codex {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    /// Codex silently skips a hook that is not trusted. Ours are trusted by their hash, since the
    /// flag that trusts all hooks would also start the user's untrusted ones.
    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        // A JSON string is also a TOML string.
        let command = json!(hook_command(self, setup.exe)?);
        let (mut settings, mut trusted) = (Vec::new(), Vec::new());
        for event in EVENTS {
            let key = snake_case(event);
            settings.push(format!(
                r#"hooks.{event}=[{{hooks=[{{type="command",command={command},timeout=3}}]}}]"#
            ));
            let hash = Sha256::digest(format!(
                r#"{{"event_name":"{key}","hooks":[{{"async":false,"command":{command},"timeout":3,"type":"command"}}]}}"#
            ));
            let hash: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
            trusted.push(format!(
                r#""/<session-flags>/config.toml:{key}:0:0"={{trusted_hash="sha256:{hash}"}}"#
            ));
        }
        settings.push(format!("hooks.state={{{}}}", trusted.join(",")));

        let mut argv = argv.to_vec();
        let at = place_for_settings(&argv, first_argument(self, &argv));
        argv.splice(at..at, settings.into_iter().flat_map(|setting| ["-c".into(), setting.into()]));
        Ok(Launch { argv, env: Vec::new() })
    }

    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle> {
        obstacles::find(situation)
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        let place = "~/.codex/hooks.json, and then trust them with /hooks in Codex";
        Ok((place, hook_settings(self, exe)?))
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let subagent = text(&payload["agent_id"]);
        // A subagent has turns of its own, which are not the user's.
        let turn = text(&payload["turn_id"]).filter(|_| subagent.is_none());
        let call = || ToolCall {
            turn: turn.clone(),
            id: text(&payload["tool_use_id"]),
            caller: (text(&payload["parent_tool_use_id"]).map(Caller::Call))
                .or(subagent.clone().map(|id| Caller::Subagent(Some(id))))
                .unwrap_or_default(),
            ..tool_call(&payload["tool_name"], &payload["tool_input"], &payload["cwd"], work)
        };
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "PreToolUse" => vec![Statement::CallBegan(call())],
            "PostToolUse" => {
                let call = call();
                let response =
                    payload["tool_response"].as_str().filter(|_| call.work == Work::Delegate);
                let response: Value =
                    response.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
                let outcome =
                    Outcome { subagent: text(&response["agent_id"]), ..Outcome::default() };
                vec![Statement::CallEnded(call, outcome)]
            }
            "Stop" if subagent.is_none() => {
                [without_result(payload), turn_event(payload, turn, None)].concat()
            }
            _ => turn_event(payload, turn, subagent),
        }
    }
}

impl Habits for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("codex", "@openai/codex")
    }

    fn unwrap(&self, script: &[u8]) -> Option<Vec<u8>> {
        let (_, last) =
            script.rsplit_once_str("\nexec '").filter(|_| script.contains_str("__CODEX_"))?;
        Some(first_word(last.split_once_str("' -c ")?.1))
    }

    fn own_files(&self) -> &'static [&'static str] {
        &["**/{.codex,codex-bwrap-*,codex-daemon-*}", "**/{.codex,codex-bwrap-*,codex-daemon-*}/**"]
    }

    fn settings(&self) -> &'static [&'static str] {
        &[
            "**/.codex/{*.toml,hooks.json,auth.json,*.md,.env,*.sh,*.py,*.js}",
            "**/.codex/{hooks,rules,plugins,agents,prompts,skills}",
            "**/.codex/{hooks,rules,plugins,agents,prompts,skills}/**",
        ]
    }

    fn state(&self) -> &'static [&'static str] {
        &["**/.codex/{auth.json,plugins/**,skills/.system/**}"]
    }

    fn sandbox_files(&self) -> &'static [&'static str] {
        &["**/{codex-bwrap-*,codex-daemon-*}", "**/codex-bwrap-*/**"]
    }
}

/// The ends of this turn's calls that were refused or could not start. Neither has a hook.
fn without_result(payload: &Value) -> Vec<Statement> {
    let Some(transcript) = Transcript::of(payload) else { return Vec::new() };
    let rows = transcript.newest_first().take_while(|row| row["payload"]["type"] != "task_started");
    let end = |row: Value| {
        let (id, output) = (text(&row["payload"]["call_id"])?, &row["payload"]["output"]);
        let denied = opens_with_any(output, REFUSALS);
        (denied || opens_with_any(output, FAILURES)).then(|| {
            let outcome = Outcome { abandoned: true, denied: Some(denied), ..Outcome::default() };
            Statement::CallEnded(ToolCall { id: Some(id), ..ToolCall::default() }, outcome)
        })
    };
    rows.filter_map(end).collect()
}

/// An event as the table of trusted hooks spells it.
fn snake_case(event: &str) -> String {
    let parted = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]));
    parted.skip(1).collect::<String>().to_lowercase()
}

/// A `-c` after a subcommand makes Codex forget those before it, so ours go beside the user's last.
fn place_for_settings(argv: &[OsString], first: usize) -> usize {
    let is_setting = |word: &OsString| {
        let word = word.as_encoded_bytes();
        word == b"--config" || word.starts_with(b"--config=") || word.starts_with(b"-c")
    };
    let options = argv[first..].iter().take_while(|word| *word != "--");
    options
        .enumerate()
        .filter(|(_, word)| is_setting(word))
        .last()
        .map_or(first, |(index, _)| first + index)
}

fn work(tool: &str) -> Work {
    match tool {
        "Bash" => Work::Shell,
        "apply_patch" => Work::Edit,
        "update_plan" | "view_image" | "web_search" => Work::Look,
        _ if tool.starts_with("mcp__") => Work::Server,
        _ if tool.ends_with("spawn_agent") => Work::Delegate,
        _ if tool.ends_with("_agent") => Work::Look,
        _ => Work::Other,
    }
}
