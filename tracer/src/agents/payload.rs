//! What the adapters share in reading a hook's payload.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::transcript::Transcript;
use crate::facts::mark::{PATHS_LIMIT, Statement, ToolCall, Work};

/// JavaScript writes half of a surrogate pair when it cuts a tool's output there, and a strict parser
/// would refuse the whole payload for it. Each lone half becomes the replacement character.
pub fn well_formed(payload: &[u8]) -> String {
    let payload = String::from_utf8_lossy(payload);
    let half = |text: &str| {
        let unit = u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()?;
        (0xd800..0xe000).contains(&unit).then_some(unit < 0xdc00)
    };
    let (mut clean, mut rest) = (String::with_capacity(payload.len()), &*payload);
    while let Some(escape) = rest.find('\\') {
        clean += &rest[..escape];
        rest = &rest[escape..];
        let (length, keep) = match half(rest) {
            Some(true) if half(&rest[6..]) == Some(false) => (12, true),
            Some(_) => (6, false),
            None => (if rest.starts_with("\\\\") { 2 } else { 1 }, true),
        };
        clean += if keep { &rest[..length] } else { "\u{fffd}" };
        rest = &rest[length..];
    }
    clean + rest
}

/// The string in `value`, unless it is empty.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(String::from)
}

/// Whether the first line of what a tool answered has one of `phrases`.
pub fn opens_with_any(answer: &Value, phrases: &[&str]) -> bool {
    let line = answer.as_str().and_then(|answer| answer.lines().next()).unwrap_or_default();
    phrases.iter().any(|phrase| line.contains(phrase))
}

/// The conversation that a session starts in, or that a prompt or an answer is a part of.
///
/// Only its start says whether it is resumed. That may have been missed, and Gemini CLI switches
/// without one, so at the others the transcript shows whether it has a past.
pub fn conversation(payload: &Value) -> Option<Statement> {
    let id = text(&payload["session_id"]).filter(|_| text(&payload["agent_id"]).is_none())?;
    let resumed = match payload["hook_event_name"].as_str()? {
        "SessionStart" => !matches!(payload["source"].as_str(), None | Some("startup" | "clear")),
        "UserPromptSubmit" | "BeforeAgent" | "Stop" | "AfterAgent" => {
            Transcript::of(payload).is_some_and(|transcript| transcript.has_an_answer())
        }
        _ => return None,
    };
    Some(Statement::Conversation { id, resumed })
}

/// The end of a turn, with the agent's answer. With `again`, the one before it was sent back.
pub fn answer(again: bool, turn: Option<String>, words: Option<String>) -> Vec<Statement> {
    let sent_back = again.then(|| Statement::SentBack { turn: turn.clone() });
    let said = words.map(|text| Statement::Said { turn: turn.clone(), text });
    sent_back.into_iter().chain(said).chain([Statement::TurnEnded { turn }]).collect()
}

/// The events that are not about a call, which Claude Code and Codex word alike.
pub fn turn_event(
    payload: &Value,
    turn: Option<String>,
    subagent: Option<String>,
) -> Vec<Statement> {
    match (payload["hook_event_name"].as_str().unwrap_or_default(), subagent) {
        ("SubagentStop", Some(subagent)) => vec![Statement::SubagentEnded { subagent }],
        ("UserPromptSubmit", None) => {
            vec![Statement::TurnBegan { turn, prompt: text(&payload["prompt"]) }]
        }
        ("Stop", None) => answer(
            payload["stop_hook_active"] == true,
            turn,
            text(&payload["last_assistant_message"]),
        ),
        ("Interrupt" | "StopFailure" | "SessionEnd", None) => {
            vec![Statement::TurnEnded { turn: None }]
        }
        _ => Vec::new(),
    }
}

/// A call of `tool` with the arguments `input`. Agents agree closely enough on their names.
pub fn tool_call(tool: &Value, input: &Value, cwd: &Value, work: fn(&str) -> Work) -> ToolCall {
    let (tool, cwd) = (text(tool), text(cwd));
    let work = work(tool.as_deref().unwrap_or_default());
    let mut command = text(&input["command"]);
    let patch = text(&input["patchText"]).or_else(|| command.take_if(|_| work == Work::Edit));
    let fields = ["file_path", "filePath", "notebook_path", "path"];
    let named: Vec<_> = (fields.iter().filter_map(|field| input[field].as_str()))
        .chain(patched_files(patch.as_deref().unwrap_or_default()))
        .take(PATHS_LIMIT)
        .collect();

    let folder = Path::new(cwd.as_deref().unwrap_or("/"));
    let mut paths: Vec<_> = named.iter().flat_map(|name| real_paths(&folder.join(name))).collect();
    paths.dedup();
    // What the call was about, for a tool that has no command.
    let subject = || {
        let short = |name: &&str| {
            Path::new(name)
                .strip_prefix(folder)
                .map_or(name.to_string(), |rest| rest.display().to_string())
        };
        let files = named.iter().map(short).collect::<Vec<_>>().join(" ");
        let about = ["pattern", "description", "url", "query", "agent_name"]
            .iter()
            .find_map(|field| text(&input[field]));
        about.or(Some(files).filter(|files| !files.is_empty()))
    };
    ToolCall { tool, work, command: command.or_else(subject), paths, cwd, ..ToolCall::default() }
}

/// The files in a patch of the form that Codex and OpenCode share.
fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    const HEADS: [&str; 4] =
        ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
    patch
        .lines()
        .filter_map(|line| HEADS.iter().find_map(|head| line.trim().strip_prefix(head)))
        .map(str::trim)
}

/// The names that the kernel may report for `path`. Where that is a symbolic link, a write goes to
/// its target and a rename or a delete to the link.
pub fn real_paths(path: &Path) -> impl Iterator<Item = String> + use<> {
    let resolve = |folder: &Path| -> Option<PathBuf> {
        let rest = path.strip_prefix(folder).ok()?.as_os_str().as_encoded_bytes();
        let folder = folder.canonicalize().ok()?;
        Some(
            crate::paths::normalize(folder.as_os_str().as_encoded_bytes(), rest).to_string().into(),
        )
    };
    let link = path.ancestors().skip(1).find_map(resolve);
    let paths = link.into_iter().chain(path.canonicalize().ok());
    paths.filter_map(|path| path.into_os_string().into_string().ok())
}
