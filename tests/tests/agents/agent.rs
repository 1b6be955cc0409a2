//! The agents, and their tools.

use serde_json::{Value, json};

use crate::rig::Rig;
use crate::script::{Action, SUBAGENT_PROMPT};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Pi,
    Copilot,
    Qwen,
    Mini,
}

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
                    Claude | Pi | Qwen => "mcp__files__",
                    Copilot => "files-",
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

            (Pi, Shell(command)) => ("bash", json!({ "command": command })),
            (Pi, Write(name, text)) => ("write", json!({ "path": name, "content": text })),
            (Pi, Read(name)) => ("read", json!({ "path": name })),
            (Pi, Edit(name, old, new)) => {
                ("edit", json!({ "path": name, "edits": [{ "oldText": old, "newText": new }] }))
            }

            (Copilot, Shell(command)) => {
                ("bash", json!({ "command": command, "description": "run" }))
            }
            (Copilot, Background(command)) => {
                ("bash", json!({ "command": command, "description": "run", "mode": "async" }))
            }
            (Copilot, Slow(command)) => {
                ("bash", json!({ "command": command, "description": "run", "initial_wait": 1 }))
            }
            (Copilot, Write(name, text)) => {
                ("create", json!({ "path": path(name), "file_text": text }))
            }
            (Copilot, Read(name)) => ("view", json!({ "path": path(name) })),
            (Copilot, Edit(name, old, new)) => {
                ("edit", json!({ "path": path(name), "old_str": old, "new_str": new }))
            }
            (Copilot, Subagent) => (
                "task",
                json!({ "name": "help", "description": "help", "prompt": SUBAGENT_PROMPT, "agent_type": "general-purpose", "mode": "background" }),
            ),

            (Qwen, Shell(_) | Background(_) | Slow(_) | Read(_)) => {
                return Gemini.tool(action, rig);
            }
            (Qwen, Write(name, text)) => {
                ("write_file", json!({ "file_path": path(name), "content": text }))
            }
            (Qwen, Edit(..)) => ("edit", Claude.tool(action, rig)?.1),
            (Qwen, Subagent) => ("agent", Claude.tool(action, rig)?.1),

            (Mini, Shell(command)) => ("bash", json!({ "command": command })),
            (Mini, Write(name, text)) => {
                return self.tool(&Shell(format!("echo {text} > {name}")), rig);
            }
            (Mini, Edit(name, old, new)) => {
                return self.tool(&Shell(format!("sed -i 's/{old}/{new}/' {name}")), rig);
            }

            // These kill a command that is slow, so it has to leave a job behind.
            (OpenCode | Pi | Mini, Background(command) | Slow(command)) => {
                return self.tool(&Shell(format!("({command}) >/dev/null 2>&1 &")), rig);
            }
            (_, Delete(name)) => return self.tool(&Shell(format!("rm {name}")), rig),
            (Codex | Mini, Read(_)) | (Pi | Mini, Subagent) => return None,
        };
        Some((tool.into(), arguments))
    }
}
