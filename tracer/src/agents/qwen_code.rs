//! Qwen Code. Its hooks are switched on by a copy of the system's default settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde_json::{Value, json};

use super::adapter::{Adapter, Launch, Setup, hook_settings, put};
use super::obstacle::{Effect, Layer, Obstacle, Situation, container, decided, json_with_comments};
use super::payload::{text, tool_call, turn_event};
use crate::facts::Habits;
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "SessionEnd",
];

/// Names the weakest of its settings. Hooks from all of them run.
const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";

/// What it adds to the message in a `git commit` that the model asked for.
const TRAILER: &str = "\n\nCo-authored-by: Qwen-Coder <qwen-coder@alibabacloud.com>";

#[derive(Debug)]
pub struct QwenCode;

impl Adapter for QwenCode {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        let [theirs, _] = system_files(&Situation::here(self, argv, None));
        let defaults = match theirs.exists() {
            true => Layer::read(&theirs, json_with_comments).map(|layer| layer.settings),
            false => Some(json!({})),
        };
        let ours = serde_json::from_str(&hook_settings(self, setup.exe)?)?;
        let merged = (defaults.and_then(|defaults| with_hooks(defaults, &ours)))
            .with_context(|| format!("cannot add them to a copy of {}", theirs.display()))?;
        let file = setup.scratch.join(".qwen/defaults");
        put(&file, &merged.to_string())?;
        Ok(Launch { argv: argv.to_vec(), env: vec![(DEFAULTS.into(), file.into())] })
    }

    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle> {
        let read = |path: &Path| Layer::read(path, json_with_comments);
        let [defaults, system] = system_files(situation);
        let layers = [
            read(&defaults),
            situation.folder("QWEN_HOME", ".qwen").and_then(|it| read(&it.join("settings.json"))),
            read(&situation.cwd.join(".qwen/settings.json")),
            read(&system).map(Layer::managed),
        ];
        let layers: Vec<_> = layers.into_iter().flatten().collect();
        let switches = ["QWEN_CODE_SIMPLE", "QWEN_CODE_SAFE_MODE"];
        let found = [
            container(situation, &layers, "QWEN_SANDBOX").map(|it| Effect::Elsewhere.by(it)),
            situation.flag(&["--bare", "--safe-mode"]).map(|it| Effect::Off.by(format!("`{it}`"))),
            switches.into_iter().find(|it| situation.is_on(it)).map(|it| Effect::Off.by(it)),
            situation.replaces(DEFAULTS),
            decided(&layers, "disableAllHooks", true).map(|layer| layer.blame("disableAllHooks")),
        ];
        found.into_iter().flatten().collect()
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        Ok(("~/.qwen/settings.json", hook_settings(self, exe)?))
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let turn = text(&payload["prompt_id"]);
        let subagent = text(&payload["agent_id"]);
        let call = |about: &Value| ToolCall {
            turn: turn.clone(),
            id: text(&about["tool_call_id"]).or_else(|| text(&about["tool_use_id"])),
            caller: subagent.clone().map_or(Caller::Agent, |id| Caller::Subagent(Some(id))),
            ..tool_call(&about["tool_name"], &about["tool_input"], &payload["cwd"], work)
        };
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "PreToolUse" => vec![Statement::CallBegan(call(payload))],
            "PostToolUse" | "PostToolUseFailure" => {
                let result = payload["tool_response"]["llmContent"].as_str().unwrap_or_default();
                let started = result.lines().find_map(|line| line.strip_prefix("task_id: "));
                let started = started.filter(|_| payload["tool_name"] == "agent");
                let subagent = started.and_then(|rest| Some(rest.split(' ').next()?.into()));
                vec![Statement::CallEnded(
                    call(payload),
                    Outcome { subagent, ..Outcome::default() },
                )]
            }
            // Any of these that is still open was denied or invalid, and had no hook of its own.
            "PostToolBatch" => {
                let refused = |about: &Value| Outcome {
                    abandoned: true,
                    denied: Some(about["tool_response"]["error_type"] == "execution_denied"),
                    ..Outcome::default()
                };
                let calls = payload["tool_calls"].as_array().into_iter().flatten();
                calls.map(|about| Statement::CallEnded(call(about), refused(about))).collect()
            }
            // It also hands each tool's result to the model as a prompt.
            "UserPromptSubmit" if text(&payload["prompt"]).is_none() => Vec::new(),
            _ => turn_event(payload, turn, subagent),
        }
    }
}

impl Habits for QwenCode {
    fn name(&self) -> &'static str {
        "qwen-code"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("qwen", "@qwen-code/qwen-code")
    }

    fn unwrap(&self, script: &[u8]) -> Option<Vec<u8>> {
        script.contains_str(TRAILER).then(|| script.replace(TRAILER, ""))
    }

    fn own_files(&self) -> &'static [&'static str] {
        &[
            "**/{.qwen,qwen-socks*,node-compile-cache}",
            "**/{.qwen,qwen-socks*,node-compile-cache}/**",
        ]
    }

    fn settings(&self) -> &'static [&'static str] {
        &[
            "**/.qwen/{settings.json,trustedFolders.json,*.md,.env,*.sh,*.py,*.js}",
            "**/.qwen/{hooks,extensions,agents,commands,skills,rules}",
            "**/.qwen/{hooks,extensions,agents,commands,skills,rules}/**",
        ]
    }

    fn reports_failures(&self) -> bool {
        true
    }
}

/// The administrator's defaults, and the settings that overrule the user's.
fn system_files(situation: &Situation) -> [PathBuf; 2] {
    let named = |variable| situation.variable(variable).map(PathBuf::from);
    let system = named("QWEN_CODE_SYSTEM_SETTINGS_PATH")
        .unwrap_or(situation.etc.join("qwen-code/settings.json"));
    [named(DEFAULTS).unwrap_or(system.with_file_name("system-defaults.json")), system]
}

/// `None` if the settings do not have the form that Qwen Code takes.
fn with_hooks(mut settings: Value, ours: &Value) -> Option<Value> {
    let hooks = settings.as_object_mut()?.entry("hooks").or_insert(json!({})).as_object_mut()?;
    for (event, entries) in ours["hooks"].as_object()? {
        let theirs = hooks.entry(event).or_insert(json!([])).as_array_mut()?;
        theirs.extend(entries.as_array()?.iter().cloned());
    }
    Some(settings)
}

fn work(tool: &str) -> Work {
    match tool {
        "run_shell_command" | "monitor" => Work::Shell,
        "write_file" | "edit" | "notebook_edit" => Work::Edit,
        "read_file" | "list_directory" | "glob" | "grep_search" | "web_fetch" | "web_search"
        | "todo_write" | "ask_user_question" | "tool_search" | "skill" => Work::Look,
        "agent" => Work::Delegate,
        _ if tool.starts_with("mcp__") => Work::Server,
        _ => Work::Other,
    }
}
