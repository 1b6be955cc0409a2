//! What turntrace knows of particular agents: one file each, behind [`Adapter`].
//!
//! An adapter keeps no state. It turns one hook payload into statements, and leaves it to the
//! timeline to work out what the payload does not say.

pub mod acp;
mod adapter;
mod claude_code;
mod codex;
mod copilot_cli;
mod gemini_cli;
mod obstacle;
mod opencode;
mod payload;
mod pi;
mod qwen_code;
#[cfg(test)]
mod tests;
mod transcript;

use std::ffi::OsString;

use anyhow::Result;
use serde_json::Value;

pub use adapter::{Adapter, Launch, Setup, Unsaved};
pub use obstacle::{Obstacle, Situation};

use crate::error::hinted;
use crate::facts::Habits;
use crate::facts::mark::Statement;

pub static ADAPTERS: [&dyn Adapter; 7] = [
    &claude_code::ClaudeCode,
    &codex::Codex,
    &gemini_cli::GeminiCli,
    &opencode::OpenCode,
    &pi::Pi,
    &copilot_cli::CopilotCli,
    &qwen_code::QwenCode,
];

/// The adapter with this name or command.
pub fn named(name: &str) -> Result<&'static dyn Adapter> {
    let found =
        ADAPTERS.iter().find(|adapter| [adapter.name(), adapter.installed_as().0].contains(&name));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = ADAPTERS.iter().map(|adapter| adapter.name()).collect();
        hinted(
            format!("there is no adapter for an agent called {name:?}"),
            format!("There are {}. Any other agent is recorded without one.", names.join(", ")),
        )
    })
}

/// `None` for an agent that only a later release knows.
pub fn habits(name: &str) -> Option<&'static dyn Habits> {
    Some(named(name).ok()?)
}

/// The adapter that `--agent` names, or else the one for the command.
pub fn recognise(name: Option<&str>, argv: &[OsString]) -> Result<Option<&'static dyn Adapter>> {
    match name {
        Some("none") => Ok(None),
        None | Some(acp::NAME) => Ok(ADAPTERS.iter().copied().find(|&adapter| {
            obstacle::find(adapter, argv).is_some_and(|at| !adapter.is_namesake(&argv[at]))
        })),
        Some(name) => named(name).map(Some),
    }
}

/// The event that a hook's payload is for, if it is one that we ask for, and what the payload says.
/// That is led by the statement that it is this agent's.
pub fn read(
    adapter: &dyn Adapter,
    payload: &[u8],
) -> Result<(Option<&'static str>, Vec<Statement>)> {
    let payload: Value = serde_json::from_str(&payload::well_formed(payload))?;
    let named = payload["hook_event_name"].as_str().or(payload["event"].as_str());
    let event = adapter.events().iter().copied().find(|&event| Some(event) == named);
    let hook = Statement::Hook { agent: adapter.name().into() };
    Ok((
        event,
        [hook]
            .into_iter()
            .chain(adapter.conversation(&payload))
            .chain(adapter.read(&payload))
            .collect(),
    ))
}
