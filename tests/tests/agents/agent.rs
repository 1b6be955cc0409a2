//! The five agents: their tools, and how a user of each would have set it up.
//!
//! That user has an MCP server, and a hook of their own that logs each call to the project and
//! denies those that hold `DENYME`.

use serde_json::{Value, json};
use turntrace_tests::quote;

use crate::rig::{Rig, installed};
use crate::script::{Action, PROMPT, SUBAGENT_PROMPT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Mini,
}

/// The file in the project that the user's hook appends to.
pub const HOOK_LOG: &str = "hook.log";

impl Agent {
    /// The tool and arguments for an action, if this agent has such a tool.
    pub fn tool(self, action: &Action, rig: &Rig) -> Option<(String, Value)> {
        use Action::*;
        use Agent::*;
        let path = |name: &str| json!(rig.project.path(name));
        let patch = |body: String| {
            ("apply_patch", json!(format!("*** Begin Patch\n{body}\n*** End Patch\n")))
        };
        let (tool, arguments) = match (self, action) {
            (_, Server(tool, name)) => {
                let prefix = match self {
                    Claude => "mcp__files__",
                    Codex => "mcp__files/",
                    Gemini => "mcp_files_",
                    OpenCode => "files_",
                    Mini => return None,
                };
                return Some((format!("{prefix}{tool}"), json!({ "name": path(name) })));
            }
            (_, Tool(tool, arguments)) => (*tool, arguments.clone()),

            (Claude, Shell(command)) => ("Bash", json!({ "command": command })),
            (Claude, Background(command)) => {
                ("Bash", json!({ "command": command, "run_in_background": true }))
            }
            (Claude, Slow(command)) => ("Bash", json!({ "command": command, "timeout": 1000 })),
            (Claude, Write(name, text)) => {
                ("Write", json!({ "file_path": path(name), "content": text }))
            }
            (Claude, Read(name)) => ("Read", json!({ "file_path": path(name) })),
            (Claude, Edit(name, old, new)) => {
                ("Edit", json!({ "file_path": path(name), "old_string": old, "new_string": new }))
            }
            (Claude, Subagent) => (
                "Agent",
                json!({ "description": "help", "prompt": SUBAGENT_PROMPT, "subagent_type": "general-purpose" }),
            ),

            (Codex, Shell(command)) => {
                ("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 }))
            }
            (Codex, Background(command) | Slow(command)) => {
                ("exec_command", json!({ "cmd": command, "yield_time_ms": 250 }))
            }
            (Codex, Write(name, text)) => patch(format!("*** Add File: {name}\n+{text}")),
            (Codex, Edit(name, old, new)) => {
                patch(format!("*** Update File: {name}\n@@\n-{old}\n+{new}"))
            }
            (Codex, Delete(name)) => patch(format!("*** Delete File: {name}")),
            (Codex, Subagent) => {
                ("multi_agent_v1/spawn_agent", json!({ "message": SUBAGENT_PROMPT }))
            }

            (Gemini, Shell(command)) => ("run_shell_command", json!({ "command": command })),
            (Gemini, Background(command) | Slow(command)) => {
                ("run_shell_command", json!({ "command": command, "is_background": true }))
            }
            (Gemini, Write(name, text)) => {
                ("write_file", json!({ "file_path": name, "content": text }))
            }
            (Gemini, Read(name)) => ("read_file", json!({ "file_path": path(name) })),
            (Gemini, Edit(name, old, new)) => (
                "replace",
                json!({ "file_path": path(name), "instruction": "edit", "old_string": old, "new_string": new }),
            ),
            (Gemini, Subagent) => {
                ("invoke_agent", json!({ "agent_name": "generalist", "prompt": SUBAGENT_PROMPT }))
            }

            (OpenCode, Shell(command)) => {
                ("bash", json!({ "command": command, "description": "run" }))
            }
            (OpenCode, Write(name, text)) => {
                ("write", json!({ "filePath": path(name), "content": text }))
            }
            (OpenCode, Read(name)) => ("read", json!({ "filePath": path(name) })),
            (OpenCode, Edit(name, old, new)) => {
                ("edit", json!({ "filePath": path(name), "oldString": old, "newString": new }))
            }
            (OpenCode, Subagent) => (
                "task",
                json!({ "description": "help", "prompt": SUBAGENT_PROMPT, "subagent_type": "general" }),
            ),

            (Mini, Shell(command)) => ("bash", json!({ "command": command })),
            (Mini, Write(name, text)) => {
                return self.tool(&Shell(format!("echo {text} > {name}")), rig);
            }
            (Mini, Edit(name, old, new)) => {
                return self.tool(&Shell(format!("sed -i 's/{old}/{new}/' {name}")), rig);
            }

            // These two kill a command that is slow, so it has to leave a job behind.
            (OpenCode | Mini, Background(command) | Slow(command)) => {
                return self.tool(&Shell(format!("({command}) >/dev/null 2>&1 &")), rig);
            }
            (_, Delete(name)) => return self.tool(&Shell(format!("rm {name}")), rig),
            (Codex | Mini, Read(_)) | (Mini, Subagent) => return None,
        };
        Some((tool.into(), arguments))
    }

    /// Writes the user's settings, and returns the command that does the task without a terminal.
    pub fn set_up(self, rig: &mut Rig, model: &str) -> Vec<String> {
        let server = rig.put(".local/mcp_server.mjs", include_str!("mcp_server.mjs"));
        let servers = json!({ "files": { "command": "node", "args": [server] } });
        let log = rig.project.path(HOOK_LOG).display().to_string();
        let hook = format!(
            "echo call >> {}; if grep -q DENYME; then echo no >&2; exit 2; fi",
            quote(&log)
        );
        let hooks =
            |command: &str| json!([{ "hooks": [{ "type": "command", "command": command }] }]);
        let (program, words) = match self {
            Agent::Claude => {
                rig.set(&[
                    ("ANTHROPIC_BASE_URL", model),
                    ("ANTHROPIC_API_KEY", "sk-dummy"),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ]);
                let allow = ["Bash", "Write", "Edit", "Read", "Agent", "mcp__files"];
                let settings = json!({
                    "permissions": { "allow": allow },
                    "sandbox": { "enabled": rig.sandbox, "failIfUnavailable": true },
                    "hooks": { "PreToolUse": hooks(&hook), "Stop": hooks(rig.at_stop) },
                });
                rig.put(".claude/settings.json", &settings.to_string());
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "customApiKeyResponses": { "approved": ["sk-dummy"] },
                    "projects": { rig.project.root.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
                    "mcpServers": servers,
                });
                rig.put(".claude.json", &state.to_string());
                ("claude/node_modules/.bin/claude", "--permission-mode manual -p".into())
            }
            Agent::Codex => {
                rig.set(&[("SCRIPTED_KEY", "sk-dummy")]);
                let trust = codex_trust(rig, "config.toml", "pre_tool_use", &hook);
                let (hook, root) = (json!(hook), rig.project.root.display());
                let settings = format!(
                    r#"model = "gpt-5.5"
                    approval_policy = "never"
                    check_for_update_on_startup = false
                    [model_providers.scripted]
                    name = "scripted"
                    base_url = "{model}/v1"
                    env_key = "SCRIPTED_KEY"
                    wire_api = "responses"
                    [projects."{root}"]
                    trust_level = "trusted"
                    [mcp_servers.files]
                    command = "node"
                    args = ["{server}"]
                    required = true
                    default_tools_approval_mode = "approve"
                    [[hooks.PreToolUse]]
                    hooks = [{{ type = "command", command = {hook} }}]
                    {trust}"#
                );
                rig.put(".codex/config.toml", &settings);
                // The provider is set with `-c`, which must go on working beside turntrace's own.
                let mode = if rig.sandbox { "workspace-write" } else { "danger-full-access" };
                (
                    "codex/node_modules/.bin/codex",
                    format!("exec -c model_provider=scripted -s {mode}"),
                )
            }
            Agent::Gemini => {
                rig.set(&[
                    ("GEMINI_API_KEY", "dummy"),
                    ("GOOGLE_GEMINI_BASE_URL", model),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                ]);
                let settings = json!({
                    "security": { "auth": { "selectedType": "gemini-api-key" } },
                    "privacy": { "usageStatisticsEnabled": false },
                    "general": { "enableAutoUpdate": false },
                    "hooks": { "BeforeTool": hooks(&hook) },
                });
                let extension = json!({ "name": "own", "version": "1.0.0", "mcpServers": servers });
                rig.put(".gemini/extensions/own/gemini-extension.json", &extension.to_string());
                rig.put(".gemini/settings.json", &settings.to_string());
                ("gemini/node_modules/.bin/gemini", "-m gemini-2.5-pro --yolo -p".into())
            }
            Agent::OpenCode => {
                for what in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
                    rig.set(&[(&format!("OPENCODE_DISABLE_{what}"), "1")]);
                }
                let plugin = format!(
                    r#"import {{ spawnSync }} from "node:child_process";
                    export const Own = async () => ({{ "tool.execute.before": async (_, {{ args }}) => {{
                        if (spawnSync("sh", ["-c", {}], {{ input: JSON.stringify(args) }}).status) throw new Error("no");
                    }} }});"#,
                    json!(hook)
                );
                let plugin = json!({ "plugin": [rig.put(".local/own.js", &plugin)] }).to_string();
                // In the variable that turntrace also uses.
                rig.set(&[("OPENCODE_CONFIG_CONTENT", &plugin), ("npm_config_offline", "true")]);
                let settings = json!({
                    "model": "scripted/m",
                    "share": "disabled",
                    "provider": { "scripted": {
                        "npm": "@ai-sdk/openai-compatible",
                        "models": { "m": { "tool_call": true } },
                        "options": { "baseURL": format!("{model}/v1"), "apiKey": "dummy" },
                    } },
                    "mcp": { "files": { "type": "local", "command": ["node", server] } },
                });
                rig.put(".config/opencode/opencode.json", &settings.to_string());
                ("opencode/node_modules/.bin/opencode", "run".into())
            }
            Agent::Mini => {
                rig.set(&[
                    ("OPENAI_API_KEY", "dummy"),
                    ("OPENAI_API_BASE", &format!("{model}/v1")),
                    ("MSWEA_CONFIGURED", "true"),
                    ("MSWEA_COST_TRACKING", "ignore_errors"),
                    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
                ]);
                ("mini/bin/mini", "-m openai/scripted -y --exit-immediately -t".into())
            }
        };
        let program = installed().join(program).display().to_string();
        [&*program].into_iter().chain(words.split(' ')).chain([PROMPT]).map(String::from).collect()
    }
}

/// The settings that Codex writes when the user trusts the first hook for `event` in `file`.
pub fn codex_trust(rig: &Rig, file: &str, event: &str, command: &str) -> String {
    let hook =
        format!(r#"{{"async":false,"command":{},"timeout":600,"type":"command"}}"#, json!(command));
    let identity = format!(r#"{{"event_name":"{event}","hooks":[{hook}]}}"#);
    let hash = &rig.project.sh(&format!("printf %s {} | sha256sum", quote(&identity)))[..64];
    let home = rig.project.home.display();
    format!(
        "[hooks.state.\"{home}/.codex/{file}:{event}:0:0\"]\ntrusted_hash = \"sha256:{hash}\"\n"
    )
}
