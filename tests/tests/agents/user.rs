//! How a user of each agent would have set it up.
//!
//! That user has an MCP server, and a hook of their own that logs each call to the project and
//! denies those that hold `DENYME`.

use serde_json::json;
use turntrace_tests::quote;

use crate::agent::Agent;
use crate::rig::{Rig, installed};
use crate::script::PROMPT;

/// The file in the project that the user's hook appends to.
pub const HOOK_LOG: &str = "hook.log";

impl Agent {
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
            Agent::Pi => {
                rig.set(&[("PI_OFFLINE", "1")]);
                let provider = json!({
                    "baseUrl": format!("{model}/v1"), "api": "openai-completions", "apiKey": "dummy",
                    "models": [{ "id": "m" }],
                });
                rig.put(
                    ".pi/agent/models.json",
                    &json!({ "providers": { "scripted": provider } }).to_string(),
                );
                let mut servers = servers;
                servers["files"]["exposure"] = json!("direct");
                rig.put(".pi/agent/mcp.json", &json!({ "mcpServers": servers }).to_string());
                let extension = format!(
                    r#"import {{ spawnSync }} from "node:child_process";
                    export default (pi) => pi.on("tool_call", ({{ input }}) => {{
                        if (spawnSync("sh", ["-c", {}], {{ input: JSON.stringify(input) }}).status) return {{ block: true, reason: "no" }};
                    }});"#,
                    json!(hook)
                );
                rig.put(".pi/agent/extensions/user.js", &extension);
                ("pi/node_modules/.bin/pi", "--model scripted/m -p".into())
            }
            Agent::Copilot => {
                rig.set(&[
                    ("COPILOT_OFFLINE", "true"),
                    ("COPILOT_PROVIDER_BASE_URL", &format!("{model}/v1")),
                    ("COPILOT_MODEL", "scripted"),
                    ("COPILOT_ALLOW_ALL", "true"),
                ]);
                rig.put(".copilot/mcp-config.json", &json!({ "mcpServers": servers }).to_string());
                rig.put(
                    ".copilot/settings.json",
                    &json!({ "hooks": { "PreToolUse": hooks(&hook) } }).to_string(),
                );
                ("copilot/node_modules/.bin/copilot", "--allow-all --silent -p".into())
            }
            Agent::Qwen => {
                rig.set(&[
                    ("OPENAI_API_KEY", "dummy"),
                    ("OPENAI_BASE_URL", &format!("{model}/v1")),
                    ("OPENAI_MODEL", "scripted"),
                ]);
                let settings = json!({
                    "security": { "auth": { "selectedType": "openai" } },
                    "privacy": { "usageStatisticsEnabled": false },
                    // It would ask the machine's systemd to stay awake, and the model for notes.
                    "general": { "enableAutoUpdate": false, "preventSystemSleep": false },
                    "memory": { "enableManagedAutoMemory": false, "enableManagedAutoDream": false },
                    "mcpServers": servers,
                });
                rig.put(".qwen/settings.json", &settings.to_string());
                // In the file that turntrace stands in for.
                let defaults = json!({ "hooks": { "PreToolUse": hooks(&hook) } });
                rig.put_in_etc("qwen-code/system-defaults.json", &defaults.to_string());
                ("qwen/node_modules/.bin/qwen", "--yolo -p".into())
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
