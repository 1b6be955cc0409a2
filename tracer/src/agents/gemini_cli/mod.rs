//! Gemini CLI. Its hooks are switched on by an extension, and their payloads hold no IDs.

mod home;
mod obstacles;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use serde_json::Value;

use super::adapter::{Adapter, Launch, Setup, Unsaved, hook_settings, put};
use super::obstacle::{Obstacle, Situation};
use super::payload::{answer, text, tool_call};
use super::transcript::Transcript;
use crate::facts::Habits;
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};

const EVENTS: &[&str] =
    &["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd"];

/// How the words begin with which `--feedback` sends an agent back.
const OBJECTION: &str = "turntrace compared your answer";

#[derive(Debug)]
pub struct GeminiCli;

impl Adapter for GeminiCli {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        let home = home::StandIn::new(setup);
        let extension = home.extension();
        put(&extension.join("gemini-extension.json"), r#"{"name":"turntrace","version":"1.0.0"}"#)?;
        put(&extension.join("hooks/hooks.json"), &hook_settings(self, setup.exe)?)?;
        home.link()?;
        Ok(Launch { argv: argv.to_vec(), env: vec![(home::VARIABLE.into(), home.folder.into())] })
    }

    /// It filters the environment of hooks under GitHub Actions.
    fn passes_variables(&self) -> Option<&'static str> {
        Some("GEMINI_CLI_")
    }

    fn unsaved(&self, setup: &Setup) -> Vec<Unsaved> {
        home::StandIn::new(setup).unsaved()
    }

    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle> {
        obstacles::find(situation)
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        Ok(("~/.gemini/settings.json", hook_settings(self, exe)?))
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let call =
            || tool_call(&payload["tool_name"], &payload["tool_input"], &payload["cwd"], work);
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "BeforeAgent" => {
                vec![Statement::TurnBegan { turn: None, prompt: text(&payload["prompt"]) }]
            }
            "BeforeTool" => {
                let mut ids = scheduled(payload).unwrap_or_default();
                // Only the main agent's calls are in its transcript.
                let caller = if ids.is_empty() { Caller::Subagent(None) } else { Caller::Agent };
                let id = ids.pop().filter(|_| ids.is_empty());
                vec![Statement::CallBegan(ToolCall { id, caller, ..call() })]
            }
            "AfterTool" => vec![Statement::CallEnded(call(), Outcome::default())],
            "AfterAgent" => {
                let transcript = Transcript::of(payload);
                let again = payload["stop_hook_active"] == true
                    || transcript.as_ref().is_some_and(follows_our_objection);
                answer(again, None, last_message(payload, transcript.as_ref()))
            }
            "SessionEnd" => vec![Statement::TurnEnded { turn: None }],
            _ => Vec::new(),
        }
    }
}

impl Habits for GeminiCli {
    fn name(&self) -> &'static str {
        "gemini-cli"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("gemini", "@google/gemini-cli")
    }

    fn unwrap(&self, script: &[u8]) -> Option<Vec<u8>> {
        let inner = script.strip_prefix(b"shopt -u promptvars")?.split_once_str("EXIT\n")?.1;
        Some(inner.rsplit_once_str("\n)\n__code=$?")?.0.into())
    }

    fn own_files(&self) -> &'static [&'static str] {
        &["**/{.gemini,gemini-shell-*}", "**/{.gemini,gemini-shell-*}/**"]
    }

    fn settings(&self) -> &'static [&'static str] {
        &[
            "**/.gemini/{settings.json,trustedFolders.json,trusted_hooks.json,*.md,.env,*.sh,*.py,*.js}",
            "**/.gemini/{hooks,extensions,policies,agents,commands,skills}/**",
            "**/.gemini/{hooks,extensions,policies,agents,commands,skills}",
        ]
    }

    fn reports_failures(&self) -> bool {
        true
    }

    fn uses_a_subshell(&self) -> bool {
        true
    }

    fn plumbing(&self) -> &'static [&'static str] {
        &["**/gemini-shell-*/bgpids.tmp"]
    }
}

/// The payload has all that the model said in the turn, with a space wherever the stream paused. So
/// it only serves where there is no transcript.
fn last_message(payload: &Value, transcript: Option<&Transcript>) -> Option<String> {
    let is_message = |row: &Value| row["type"] == "gemini" || row["type"] == "user";
    let row = transcript.and_then(|it| it.newest_first().find(is_message));
    let Some(row) = row else { return text(&payload["prompt_response"]) };
    let calls = row["toolCalls"].as_array().is_some_and(|calls| !calls.is_empty());
    words(&row).filter(|_| row["type"] == "gemini" && !calls)
}

/// Gemini CLI forgets that it was sent back as soon as it calls a tool.
fn follows_our_objection(transcript: &Transcript) -> bool {
    let mut prompts = transcript.newest_first().filter(|row| row["type"] == "user");
    prompts.find_map(|row| words(&row)).is_some_and(|prompt| prompt.contains(OBJECTION))
}

fn words(row: &Value) -> Option<String> {
    let parts = row["content"].as_array().into_iter().flatten();
    let parts =
        parts.filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str());
    let words: String = row["content"].as_str().into_iter().chain(parts).collect();
    (!words.is_empty()).then_some(words)
}

/// The IDs of the calls in the model's latest response that are like this one and have yet to end.
fn scheduled(payload: &Value) -> Option<Vec<String>> {
    let row = Transcript::of(payload)?.newest_first().find(|row| row["toolCalls"].is_array())?;
    let is_it = |call: &&Value| {
        let is_over =
            ["success", "error", "cancelled"].iter().any(|&status| call["status"] == status);
        call["name"] == payload["tool_name"]
            && !is_over
            && agrees(&call["args"], &payload["tool_input"])
    };
    Some(
        row["toolCalls"]
            .as_array()?
            .iter()
            .filter(is_it)
            .filter_map(|call| text(&call["id"]))
            .collect(),
    )
}

/// By the time of the hook, a relative path among the model's arguments may have been made absolute.
fn agrees(asked: &Value, given: &Value) -> bool {
    asked.as_object().into_iter().flatten().all(|(name, value)| {
        let paths = given[name].as_str().zip(value.as_str()).filter(|_| name.ends_with("path"));
        given[name] == *value
            || given[name].is_null()
            || paths.is_some_and(|(given, asked)| {
                Path::new(given).ends_with(asked.trim_start_matches("./"))
            })
    })
}

fn work(tool: &str) -> Work {
    match tool {
        "run_shell_command" => Work::Shell,
        "write_file" | "replace" => Work::Edit,
        "read_file" | "read_many_files" | "list_directory" | "glob" | "grep_search"
        | "web_fetch" | "google_web_search" | "write_todos" | "ask_user" | "complete_task" => {
            Work::Look
        }
        "invoke_agent" => Work::Delegate,
        _ if tool.starts_with("mcp_") => Work::Server,
        _ => Work::Other,
    }
}
