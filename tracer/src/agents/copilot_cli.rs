//! GitHub Copilot CLI. Its hooks are switched on by a plugin, and their payloads hold neither IDs nor
//! words. Those come from its transcript.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::adapter::{Adapter, Launch, Setup, first_argument, hook_settings, put_plugin};
use super::obstacle::{Layer, Obstacle, Situation, decided, json_with_comments};
use super::payload::{answer, text, tool_call, turn_event};
use super::transcript::Transcript;
use crate::facts::Habits;
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStop",
    "Stop",
    "SessionEnd",
];

/// It writes its transcript about every tenth of a second, and not for a hook's sake.
const PATIENCE: Duration = Duration::from_millis(1500);

/// How far back in it refusals are looked for.
const ROWS: usize = 200;

#[derive(Debug)]
pub struct CopilotCli;

impl Adapter for CopilotCli {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        let plugin = put_plugin(self, setup, "copilot-plugin")?;
        let (mut argv, at) = (argv.to_vec(), first_argument(self, argv));
        // A session has no subcommand. AWS has a `copilot` too, which always has one.
        if argv.get(at).is_none_or(|word| word.as_encoded_bytes().starts_with(b"-")) {
            argv.splice(at..at, ["--plugin-dir".into(), plugin.into()]);
        }
        Ok(Launch { argv, env: Vec::new() })
    }

    /// It makes a folder for each plugin's data, named by a hash. Ours is new, and empty.
    fn switch_off(&self, setup: &Setup) {
        let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
        let Some(began) = changed(&setup.scratch.join("copilot-plugin/hooks")) else { return };
        let folders =
            home(setup.home).and_then(|it| it.join("plugin-data/_direct").read_dir().ok());
        for folder in folders.into_iter().flatten().flatten().map(|entry| entry.path()) {
            if changed(&folder) >= Some(began) {
                let _ = fs::remove_dir(folder);
            }
        }
    }

    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle> {
        let read = |path: PathBuf| Layer::read(&path, json_with_comments);
        // In the user's own settings, the switch leaves plugins alone.
        let project = situation.project().join(".github/copilot");
        let layers =
            [read(project.join("settings.json")), read(project.join("settings.local.json"))];
        let layers: Vec<_> = layers.into_iter().flatten().collect();
        let managed = read(situation.etc.join("github-copilot/managed-settings.json"));
        let managed = Vec::from_iter(managed.map(Layer::managed));
        let blame = |layers, name| decided(layers, name, true).map(|layer| layer.blame(name));
        let found = [blame(&layers, "disableAllHooks"), blame(&managed, "allowManagedHooksOnly")];
        found.into_iter().flatten().collect()
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        Ok(("~/.copilot/settings.json", hook_settings(self, exe)?))
    }

    fn conversation(&self, payload: &Value) -> Option<Statement> {
        let id = text(&payload["session_id"]).filter(|_| payload["agent_id"].is_null())?;
        let resumed = match payload["hook_event_name"].as_str()? {
            "SessionStart" => payload["source"] == "resume",
            // This may come before the start.
            "UserPromptSubmit" => (transcript(payload).as_deref().and_then(Transcript::at))
                .is_some_and(|it| it.newest_first().any(|row| row["type"] == "assistant.message")),
            _ => return None,
        };
        Some(Statement::Conversation { id, resumed })
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let subagent = text(&payload["agent_id"]);
        let call = || describe(&payload["tool_name"], &payload["tool_input"], payload);
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "PreToolUse" => {
                let (id, denied) = once_written(payload, call_id);
                [denied, vec![Statement::CallBegan(ToolCall { id, ..call() })]].concat()
            }
            "PostToolUse" | "PostToolUseFailure" => {
                let result = payload["tool_result"]["text_result_for_llm"].as_str();
                let started = result.and_then(|it| it.lines().next()?.split_once(" agent_id: "));
                let started = started.filter(|_| payload["tool_name"] == "Agent");
                let subagent = started.and_then(|it| Some(it.1.split('.').next()?.into()));
                vec![Statement::CallEnded(call(), Outcome { subagent, ..Outcome::default() })]
            }
            "Stop" if subagent.is_none() => {
                let (words, denied) = once_written(payload, last_message);
                [denied, answer(payload["stop_hook_active"] == true, None, words)].concat()
            }
            _ => turn_event(payload, None, subagent),
        }
    }
}

impl Habits for CopilotCli {
    fn name(&self) -> &'static str {
        "copilot-cli"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("copilot", "@github/copilot")
    }

    fn own_files(&self) -> &'static [&'static str] {
        &[
            "**/{.copilot,.cache/copilot,node-compile-cache}",
            "**/{.copilot,.cache/copilot,node-compile-cache}/**",
            "**/copilot-detached-*.{pid,log,exit}",
            "**/.cache/{Microsoft,Microsoft/DeveloperTools,Microsoft/DeveloperTools/*}",
        ]
    }

    fn settings(&self) -> &'static [&'static str] {
        &[
            "**/.copilot/{*.json,*.md}",
            "**/.copilot/{hooks,extensions,installed-plugins,agents,skills,instructions}",
            "**/.copilot/{hooks,extensions,installed-plugins,agents,skills,instructions}/**",
        ]
    }

    fn state(&self) -> &'static [&'static str] {
        &["**/.copilot/{config,command-history-state}.json"]
    }

    fn outputs(&self) -> &'static [&'static str] {
        &["**/copilot-detached-*.log"]
    }

    fn reports_failures(&self) -> bool {
        true
    }
}

fn home(of_user: Option<&Path>) -> Option<PathBuf> {
    let named = std::env::var_os("COPILOT_HOME").filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or(of_user.map(|it| it.join(".copilot")))
}

/// Only some payloads name it. A subagent writes to its parent's.
fn transcript(payload: &Value) -> Option<PathBuf> {
    text(&payload["transcript_path"]).map(PathBuf::from).or_else(|| {
        let session = text(&payload["parent_agent_id"]).or(text(&payload["session_id"]))?;
        let sessions = home(std::env::home_dir().as_deref())?.join("session-state");
        Some(sessions.join(session).join("events.jsonl"))
    })
}

/// A call by whichever agent the payload is from.
fn describe(tool: &Value, input: &Value, payload: &Value) -> ToolCall {
    let patch = input.as_str().map(|it| json!({ "patchText": it }));
    ToolCall {
        caller: text(&payload["agent_id"]).map_or(Caller::Agent, |id| Caller::Subagent(Some(id))),
        ..tool_call(tool, patch.as_ref().unwrap_or(input), &payload["cwd"], work)
    }
}

/// What `find` makes of the transcript as soon as that has got far enough, and the refusals in it.
fn once_written(
    payload: &Value,
    find: fn(&Transcript, &Value) -> Option<Option<String>>,
) -> (Option<String>, Vec<Statement>) {
    let (path, began, mut seen) = (transcript(payload).unwrap_or_default(), Instant::now(), None);
    while path.parent().is_some_and(Path::is_dir) && began.elapsed() < PATIENCE {
        let length = path.metadata().ok().map(|it| it.len());
        if length != std::mem::replace(&mut seen, length)
            && let Some(transcript) = Transcript::at(&path)
            && let Some(found) = find(&transcript, payload)
        {
            return (found, refusals(&transcript, payload));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    (None, Vec::new())
}

/// The turn's latest calls that were refused. No hook follows those, and if a hook of the user's
/// refused one, ours did not hear of it at all.
fn refusals(transcript: &Transcript, payload: &Value) -> Vec<Statement> {
    let (mut ids, mut found) = (Vec::new(), Vec::new());
    let rows =
        transcript.newest_first().take(ROWS).filter(|row| row["agentId"] == payload["agent_id"]);
    for row in rows.take_while(|row| row["type"] != "user.message") {
        let (data, id) = (&row["data"], text(&row["data"]["toolCallId"]));
        if matches!(data["error"]["code"].as_str(), Some("denied" | "rejected")) {
            ids.push(id);
        } else if row["type"] == "tool.execution_start" && id.is_some() && ids.contains(&id) {
            let call = ToolCall { id, ..describe(&data["toolName"], &data["arguments"], payload) };
            let outcome = Outcome { abandoned: true, denied: Some(true), ..Outcome::default() };
            found.insert(0, Statement::CallEnded(call, outcome));
        }
    }
    found
}

/// The ID of the running call that has these arguments, unless several have.
fn call_id(transcript: &Transcript, payload: &Value) -> Option<Option<String>> {
    let (mut ended, mut ids) = (Vec::new(), Vec::new());
    let rows = transcript.newest_first().filter(|row| row["agentId"] == payload["agent_id"]);
    for row in rows.take_while(|row| row["type"] != "assistant.turn_start") {
        let id = text(&row["data"]["toolCallId"]);
        if row["type"] == "tool.execution_complete" {
            ended.push(id);
        } else if row["type"] == "tool.execution_start"
            && row["data"]["arguments"] == payload["tool_input"]
            && !ended.contains(&id)
        {
            ids.push(id);
        }
    }
    ids.pop().map(|id| id.filter(|_| ids.is_empty()))
}

/// The answer, if the turn ends with one. Until the stop is written, an earlier turn's would pass for it.
fn last_message(transcript: &Transcript, payload: &Value) -> Option<Option<String>> {
    let mut rows = transcript.newest_first().filter(|row| row["agentId"].is_null());
    rows.next().filter(|row| row["timestamp"].as_str() >= payload["timestamp"].as_str())?;
    let row =
        rows.find(|row| row["type"] == "assistant.message" || row["type"] == "user.message")?;
    let calls = row["data"]["toolRequests"].as_array().is_some_and(|calls| !calls.is_empty());
    Some(text(&row["data"]["content"]).filter(|_| row["type"] == "assistant.message" && !calls))
}

/// It gives hooks of this form Claude Code's names for the tools that have one. Its transcript has its own.
fn work(tool: &str) -> Work {
    match tool {
        "Bash" | "bash" => Work::Shell,
        "Write" | "Edit" | "create" | "edit" | "apply_patch" => Work::Edit,
        "Read" | "Grep" | "Glob" | "WebFetch" | "WebSearch" | "AskUserQuestion" | "TodoWrite"
        | "read_bash" | "list_bash" | "read_agent" | "list_agents" | "skill" | "sql" => Work::Look,
        "Agent" => Work::Delegate,
        _ => Work::Other,
    }
}
