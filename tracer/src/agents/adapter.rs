//! What an adapter does, and what the adapters share in switching hooks on.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde_json::{Value, json};

use crate::facts::Habits;
use crate::facts::command::{basename, launched, unversioned};
use crate::facts::mark::Statement;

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

pub trait Adapter: Habits {
    /// The agent's command, and its package on npm.
    fn installed_as(&self) -> (&'static str, &'static str);

    /// The events at which our hook runs.
    fn events(&self) -> &'static [&'static str];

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
}

/// Which word of `argv` is this agent. It must be what gets run, not an argument of something else.
pub fn find(adapter: &dyn Adapter, argv: &[OsString]) -> Option<usize> {
    let (program, package) = adapter.installed_as();
    let words: Vec<_> = argv.iter().map(|word| word.as_encoded_bytes()).collect();
    launched(&words, "").filter(|&index| {
        let name = unversioned(words[index]);
        basename(name) == program.as_bytes()
            || name == package.as_bytes()
            || words[index].contains_str(format!("node_modules/{package}/"))
    })
}

pub fn text_of(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8, as an agent's settings must be", path.display()))
}

/// The shell command that runs our hook.
pub fn hook_command(adapter: &dyn Adapter, exe: &Path) -> Result<String> {
    Ok(shlex::try_join([text_of(exe)?, "hook", adapter.name()])?)
}

/// Settings that run our hook at each event, in the form that Claude Code, Codex and Gemini CLI
/// share.
pub fn hook_settings(adapter: &dyn Adapter, exe: &Path) -> Result<String> {
    let entry =
        json!([{ "hooks": [{ "type": "command", "command": hook_command(adapter, exe)? }] }]);
    let hooks: serde_json::Map<_, _> =
        adapter.events().iter().map(|&event| (event.into(), entry.clone())).collect();
    Ok(serde_json::to_string_pretty(&json!({ "hooks": hooks }))? + "\n")
}

/// Writes a file, and makes the folders that lead to it.
pub fn put(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    (folder.and_then(|()| std::fs::write(path, text)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The first word of `text`, as a shell would unquote it. It is empty if the quotes do not close.
pub fn first_word(text: &[u8]) -> Vec<u8> {
    shlex::bytes::Shlex::new(text).next().unwrap_or_default()
}
