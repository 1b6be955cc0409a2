//! OpenCode. It has plugins and no hook commands, so a small plugin of ours runs the hook.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::adapter::{Adapter, Launch, Setup, put, text_of};
use super::obstacle::{Effect, Obstacle, Situation, json_with_comments};
use super::payload::{opens_with_any, text, tool_call};
use crate::facts::Habits;
use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};

/// As our plugin calls them.
const EVENTS: &[&str] = &["start", "prompt", "before", "after", "failed", "text", "idle"];

/// From its own errors: for a call that was refused, and for one that could not go on.
const REFUSALS: &[&str] = &["The user rejected permission", "The user has specified a rule"];
const FAILURES: &[&str] = &["abort", "Abort", "invalid", "Invalid", "ENOENT", "NotFound"];

/// Settings that OpenCode merges into the user's.
const SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";

#[derive(Debug)]
pub struct OpenCode;

impl Adapter for OpenCode {
    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch> {
        let plugin = setup.scratch.join("turntrace.js");
        put(&plugin, &self.config(setup.exe)?.1)?;
        let theirs = std::env::var(SETTINGS).ok().filter(|settings| !settings.trim().is_empty());
        let settings = with_plugin(theirs.as_deref().unwrap_or("{}"), text_of(&plugin)?)
            .with_context(|| format!("{SETTINGS} is not a JSON object with a list of plugins"))?;
        Ok(Launch { argv: argv.to_vec(), env: vec![(SETTINGS.into(), settings.into())] })
    }

    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle> {
        let flag = |names: &[&str], effect: Effect| {
            Some(effect.by(format!("`{}`", situation.flag(names)?)))
        };
        let found = [
            flag(&["--attach", "attach"], Effect::Elsewhere),
            flag(&["--pure"], Effect::Off),
            situation.is_on("OPENCODE_PURE").then(|| Effect::Off.by("OPENCODE_PURE")),
            situation.replaces(SETTINGS),
        ];
        found.into_iter().flatten().collect()
    }

    fn config(&self, exe: &Path) -> Result<(&'static str, String)> {
        let exe = json!(text_of(exe)?).to_string();
        let plugin = include_str!("plugin.js").replacen(r#""turntrace""#, &exe, 1);
        Ok(("~/.config/opencode/plugins/turntrace.js", plugin))
    }

    fn conversation(&self, payload: &Value) -> Option<Statement> {
        let id = text(&payload["conversation"]).filter(|_| payload["subagent"].is_null())?;
        Some(Statement::Conversation { id, resumed: payload["resumed"] == true })
    }

    fn read(&self, payload: &Value) -> Vec<Statement> {
        let subagent = text(&payload["subagent"]);
        let call = || ToolCall {
            id: text(&payload["call"]),
            caller: subagent.clone().map_or(Caller::Agent, |id| Caller::Subagent(Some(id))),
            ..tool_call(&payload["tool"], &payload["args"], &payload["cwd"], work)
        };
        let statement = match (payload["event"].as_str().unwrap_or_default(), subagent.clone()) {
            ("before", _) => Some(Statement::CallBegan(call())),
            (event @ ("after" | "failed"), _) => {
                let exit = payload["exit"].as_u64().and_then(|code| code.try_into().ok());
                let outcome = Outcome {
                    abandoned: event == "failed",
                    exit,
                    subagent: text(&payload["started"]),
                    denied: denied(payload),
                };
                Some(Statement::CallEnded(call(), outcome))
            }
            ("idle", Some(subagent)) => Some(Statement::SubagentEnded { subagent }),
            ("idle", None) => Some(Statement::TurnEnded { turn: None }),
            ("prompt", None) => Some(Statement::TurnBegan {
                turn: text(&payload["turn"]),
                prompt: text(&payload["prompt"]),
            }),
            ("text", None) => {
                text(&payload["text"]).map(|text| Statement::Said { turn: None, text })
            }
            _ => None,
        };
        statement.into_iter().collect()
    }
}

impl Habits for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn installed_as(&self) -> (&'static str, &'static str) {
        ("opencode", "opencode-ai")
    }

    fn own_files(&self) -> &'static [&'static str] {
        &[
            "**/{.local/share,.local/state,.config,.cache,tmp}/{opencode,opentui}",
            "**/{.local/share,.local/state,.config,.cache,tmp}/{opencode,opentui}/**",
            "**/{.bun-*,.[0-9a-f]*-[0-9]*.so,.[0-9a-f]*-[0-9]*.node}",
            // Bun keeps a plugin of our size there, transpiled.
            "**/{.bun,.bun/install,.bun/install/cache,.bun/install/cache/@t@,.bun/install/cache/@t@/*}",
            "./.git/opencode",
        ]
    }

    fn settings(&self) -> &'static [&'static str] {
        &["**/.config/opencode/**", "**/.local/share/opencode/auth.json"]
    }

    /// It installs what its plugins need.
    fn state(&self) -> &'static [&'static str] {
        &[
            "**/opencode/{auth.json,.gitignore,package*.json,bun.lock,node_modules}",
            "**/opencode/node_modules/**",
        ]
    }
}

/// A plugin refuses a call by throwing any error, and our own then may not hear of its beginning.
fn denied(payload: &Value) -> Option<bool> {
    match &payload["error"] {
        error if opens_with_any(error, REFUSALS) => Some(true),
        error if opens_with_any(error, FAILURES) => Some(false),
        _ => (payload["began"] == false).then_some(true),
    }
}

/// The user's `settings`, with one plugin more.
fn with_plugin(settings: &str, plugin: &str) -> Option<String> {
    let mut settings = json_with_comments(settings)?;
    let plugins = settings.as_object_mut()?.entry("plugin").or_insert(json!([]));
    plugins.as_array_mut()?.push(json!(plugin));
    Some(settings.to_string())
}

fn work(tool: &str) -> Work {
    match tool {
        "bash" => Work::Shell,
        "write" | "edit" | "multiedit" | "patch" | "apply_patch" => Work::Edit,
        "read" | "glob" | "grep" | "list" | "webfetch" | "websearch" | "todowrite" | "question"
        | "skill" => Work::Look,
        "task" => Work::Delegate,
        _ => Work::Other,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_users_settings_may_have_comments_and_trailing_commas() {
        let settings = super::with_plugin("{ // mine\r\n\"plugin\": [\"a\",], }", "b");
        assert_eq!(settings.unwrap(), r#"{"plugin":["a","b"]}"#);
    }
}
