//! Claude Code. Its hooks are switched on by a plugin that lasts for one run.

mod obstacles;

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;
use serde_json::Value;

use super::adapter::{Adapter, Launch, Setup, first_word, hook_settings, put_plugin};
use super::obstacle::{Obstacle, Situation};
use super::payload::{opens_with_any, text, tool_call, turn_event};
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
    "Interrupt",
    "Stop",
    "StopFailure",
    "SessionEnd",
];

/// What the model is told of a call that a rule refused, which may be before its first hook.
const REFUSALS: &[&str] =
    &["denied by your permission settings", "has been denied", "haven't granted it yet"];

/// Unlike `--settings`, a plugin is not dropped when the user passes settings of their own.
const PLUGINS: &str = "CLAUDE_CODE_PLUGIN_DIRS";

#[derive(Debug)]
pub struct ClaudeCode;

impl Adapter for ClaudeCode {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        let plugin = put_plugin(self, setup, "claude-plugin")?;
        let theirs = std::env::var_os(PLUGINS).filter(|folders| !folders.is_empty());
        let folders =
            std::env::join_paths(theirs.iter().flat_map(std::env::split_paths).chain([plugin]))?;
        Ok(Launch { argv: argv.to_vec(), env: vec![(PLUGINS.into(), folders)] })
    }

    /// Claude Code makes a folder for each plugin's data. Ours is empty, or it stays.
    fn switch_off(&self, setup: &Setup) {
        if let Some(home) = setup.home {
            let _ = std::fs::remove_dir(home.join(".claude/plugins/data/turntrace-inline"));
        }
    }

    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle> {
        obstacles::find(situation, PLUGINS)
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        Ok(("~/.claude/settings.json", hook_settings(self, exe)?))
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let turn = text(&payload["prompt_id"]);
        let subagent = text(&payload["agent_id"]);
        let call = |about: &Value| ToolCall {
            turn: turn.clone(),
            id: text(&about["tool_use_id"]),
            caller: subagent.clone().map_or(Caller::Agent, |id| Caller::Subagent(Some(id))),
            ..tool_call(&about["tool_name"], &about["tool_input"], &payload["cwd"], work)
        };
        match payload["hook_event_name"].as_str().unwrap_or_default() {
            "PreToolUse" => vec![Statement::CallBegan(call(payload))],
            "PostToolUse" | "PostToolUseFailure" => {
                let error = payload["error"].as_str().and_then(|error| error.lines().next());
                let outcome = Outcome {
                    exit: error.and_then(|line| line.strip_prefix("Exit code ")?.parse().ok()),
                    subagent: text(&payload["tool_response"]["agentId"]),
                    ..Outcome::default()
                };
                vec![Statement::CallEnded(call(payload), outcome)]
            }
            // Any of these that is still open was denied or invalid, and had no hook of its own.
            "PostToolBatch" => {
                let refused = |about: &Value| Outcome {
                    abandoned: true,
                    denied: opens_with_any(&about["tool_response"], REFUSALS).then_some(true),
                    ..Outcome::default()
                };
                let calls = payload["tool_calls"].as_array().into_iter().flatten();
                calls.map(|about| Statement::CallEnded(call(about), refused(about))).collect()
            }
            _ => turn_event(payload, turn, subagent),
        }
    }
}

impl Habits for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("claude", "@anthropic-ai/claude-code")
    }

    fn unwrap(&self, script: &[u8]) -> Option<Vec<u8>> {
        let (before, file) = script.rsplit_once_str(" && pwd -P >| ")?;
        // The shells that set up the sandbox hold the same script, in quotes.
        if file.ends_with(b"'") && !file.starts_with(b"'") || file.ends_with(b"''") {
            return None;
        }
        Some(
            before
                .split_once_str(" && eval ")
                .map(|(_, rest)| first_word(rest))
                .unwrap_or_default(),
        )
    }

    fn own_files(&self) -> &'static [&'static str] {
        &[
            "**/{.claude,.claude.json*,claude-cli-nodejs,cc-socks,cc-daemon-*}",
            "**/{.claude,.claude.json*,claude-cli-nodejs,cc-socks,cc-daemon-*}/**",
            "**/{claude-[0-9]*,claude-*-cwd,claude-*.sock,claude-empty-*,claude-settings-*}",
            "**/{claude-[0-9]*,.cache/claude}/**",
            "**/{.cache/claude,.config/git,.config/git/ignore,.config/anthropic,claude-host-*}",
            "./.claude",
            "./.claude/.cc-writes",
            // What its sandbox guards against being created, it creates itself.
            "./.git/{glab-cli,NOTES_MERGE_WORKTREE,config.worktree,lfs,lfs/tmp,remotes,worktrees}",
            "./.git/objects/info/{alternates,commit-graphs}",
            "./.git/**/.claude-sandbox-noreplace",
        ]
    }

    fn settings(&self) -> &'static [&'static str] {
        &[
            "**/.claude.json",
            "**/.claude/{*.json,*.md,*.sh,*.py,*.js}",
            "**/.claude/{hooks,plugins,agents,commands,skills,rules,output-styles}",
            "**/.claude/{hooks,plugins,agents,commands,skills,rules,output-styles}/**",
        ]
    }

    fn state(&self) -> &'static [&'static str] {
        &["**/.claude.json", "**/.claude/plugins/**"]
    }

    fn reports_failures(&self) -> bool {
        true
    }

    fn outputs(&self) -> &'static [&'static str] {
        &["**/claude-[0-9]*/**/tasks/*.output"]
    }

    fn plumbing(&self) -> &'static [&'static str] {
        &["**/claude-????-cwd", "**/claude-[0-9]*/cwd-????"]
    }
}

fn work(tool: &str) -> Work {
    match tool {
        "Bash" | "Monitor" => Work::Shell,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Work::Edit,
        "Read" | "Glob" | "Grep" | "WebFetch" | "WebSearch" | "TodoWrite" | "TaskOutput"
        | "AskUserQuestion" | "ExitPlanMode" | "ToolSearch" | "Skill" => Work::Look,
        "Agent" | "Task" => Work::Delegate,
        _ if tool.starts_with("mcp__") => Work::Server,
        _ => Work::Other,
    }
}
