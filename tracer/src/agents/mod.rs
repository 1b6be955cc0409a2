//! What turntrace knows of particular agents: one file each, behind [`Adapter`].
//!
//! An adapter keeps no state. It turns one hook payload into statements, and leaves it to the
//! timeline to work out what the payload does not say.

mod claude_code;
mod codex;
mod gemini_cli;
mod launcher;
mod opencode;
mod payload;
pub mod shell;
#[cfg(test)]
mod tests;
mod upkeep;

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub use upkeep::Upkeep;

use crate::error::hinted;

use crate::facts::mark::Statement;

pub const TURN_LABEL: &str = "TURNTRACE_TURN";
pub const CALL_LABEL: &str = "TURNTRACE_CALL";
pub const TOOL_LABEL: &str = "TURNTRACE_TOOL";
const CODEX_LABEL: &str = "CODEX_TOOL_CALL_ID";

/// The variables that name a call. Where both are new, the second is inside the first.
pub const CALL_LABELS: &[&str] = &[CALL_LABEL, CODEX_LABEL];

/// The environment variables whose values are stored, because they name a turn, a call or a tool.
pub const LABELS: &[&str] = &[TURN_LABEL, CALL_LABEL, TOOL_LABEL, CODEX_LABEL];

pub static ADAPTERS: [&dyn Adapter; 4] =
    [&claude_code::ClaudeCode, &codex::Codex, &gemini_cli::GeminiCli, &opencode::OpenCode];

pub struct Setup<'a> {
    /// The turntrace binary, for the hooks to run.
    pub exe: &'a Path,
    /// A private folder that lasts as long as the run.
    pub scratch: &'a Path,
    pub home: Option<&'a Path>,
}

/// What to start, and what to add to its environment.
#[derive(Debug)]
pub struct Launch {
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
}

pub trait Adapter: Sync + std::fmt::Debug {
    /// As `--agent` and `hook` take it, and as recordings store it.
    fn name(&self) -> &'static str;

    /// The agent's command, and its package on npm.
    fn installed_as(&self) -> (&'static str, &'static str);

    /// Switches the hooks on for one run, leaving the user's settings as they are.
    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch>;

    /// Runs after the agent has ended, while the scratch folder is still there. The agent has had
    /// its hands on that folder, so this must run with no more rights than the agent had.
    fn switch_off(&self, _setup: &Setup) -> Result<()> {
        Ok(())
    }

    /// Where settings go that switch the hooks on for good, and those settings.
    fn config(&self, exe: &Path) -> Result<(&'static str, String)>;

    /// What a hook's payload says. Nothing, if it is not understood.
    fn read(&self, payload: &Value) -> Vec<Statement>;

    /// The command inside `script`, if that is how this agent wraps the commands of its shell tool.
    fn unwrap(&self, _script: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Globs for the files that the agent keeps for itself. One that starts with `./` is for the
    /// project, and the rest are for anywhere else.
    fn own_files(&self) -> &'static [&'static str];

    /// Globs for the temporary files through which the agent hears from a command's shell.
    fn plumbing(&self) -> &'static [&'static str] {
        &[]
    }
}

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

/// The adapter that `--agent` names, or else the one for the command.
pub fn recognise(name: Option<&str>, argv: &[OsString]) -> Result<Option<&'static dyn Adapter>> {
    match name {
        Some("none") => Ok(None),
        Some(name) => named(name).map(Some),
        None => {
            Ok(ADAPTERS.iter().copied().find(|&adapter| launcher::find(adapter, argv).is_some()))
        }
    }
}

/// What a hook's payload says, led by the statement that it is this agent's.
pub fn read(adapter: &dyn Adapter, payload: &[u8]) -> Result<Vec<Statement>> {
    let payload = serde_json::from_str(&payload::well_formed(payload))?;
    let hook = Statement::Hook { agent: adapter.name().into() };
    Ok([hook].into_iter().chain(adapter.read(&payload)).collect())
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8, as an agent's settings must be", path.display()))
}

/// The shell command that runs our hook.
fn hook_command(adapter: &dyn Adapter, exe: &Path) -> Result<String> {
    Ok(shlex::try_join([text_of(exe)?, "hook", adapter.name()])?)
}

/// Settings that run our hook at each of `events`, in the form that Claude Code, Codex and Gemini
/// CLI share.
fn hook_settings(adapter: &dyn Adapter, exe: &Path, events: &[&str]) -> Result<String> {
    let entry =
        json!([{ "hooks": [{ "type": "command", "command": hook_command(adapter, exe)? }] }]);
    let hooks: serde_json::Map<_, _> =
        events.iter().map(|&event| (event.into(), entry.clone())).collect();
    Ok(serde_json::to_string_pretty(&json!({ "hooks": hooks }))? + "\n")
}

/// Writes a file, and makes the folders that lead to it.
fn put(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    (folder.and_then(|()| std::fs::write(path, text)))
        .with_context(|| format!("cannot write {}", path.display()))
}
