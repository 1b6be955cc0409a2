//! What an adapter does, and what the adapters share in switching hooks on.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::obstacle::{Obstacle, Situation, find};
use crate::facts::Habits;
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

pub struct Unsaved {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Unsaved {
    /// One file that cannot be saved is no reason to lose the others.
    pub fn save(files: &[Unsaved]) -> Result<()> {
        let save = |Unsaved { from, to }: &Unsaved| {
            let folder = to.parent().map_or(Ok(()), fs::create_dir_all);
            (folder.and_then(|()| fs::copy(from, to)).map(drop))
                .with_context(|| format!("cannot save {}", to.display()))
        };
        files.iter().map(save).fold(Ok(()), Result::and)
    }
}

pub trait Adapter: Habits {
    /// The events at which our hook runs.
    fn events(&self) -> &'static [&'static str];

    /// Whether this word, which is the agent's name, runs some other program.
    fn is_namesake(&self, _word: &OsStr) -> bool {
        false
    }

    /// Switches the hooks on for one run, leaving the user's settings as they are.
    fn switch_on(&self, setup: &Setup, argv: &[OsString]) -> Result<Launch>;

    /// What will keep the hooks from arriving, as far as the agent's settings and flags show.
    fn obstacles(&self, situation: &Situation) -> Vec<Obstacle>;

    /// How the names of variables must start to reach a hook, if the agent may filter them.
    fn passes_variables(&self) -> Option<&'static str> {
        None
    }

    /// The files in the scratch folder that belong in the user's home. The agent has had its hands
    /// on that folder, so they must be saved with no more rights than the agent had.
    fn unsaved(&self, _setup: &Setup) -> Vec<Unsaved> {
        Vec::new()
    }

    /// Runs after the agent has ended.
    fn switch_off(&self, _setup: &Setup) {}

    /// Where settings go that switch the hooks on for good, and those settings.
    fn config(&self, exe: &Path) -> Result<(&'static str, String)>;

    /// The conversation that a hook's payload is in, if it is one that should tell of that.
    fn conversation(&self, payload: &Value) -> Option<Statement> {
        super::payload::conversation(payload)
    }

    /// What else a hook's payload says. Nothing, if it is not understood.
    fn read(&self, payload: &Value) -> Vec<Statement>;
}

pub fn text_of(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8, as an agent's settings must be", path.display()))
}

/// Where the agent's own arguments begin. `npm exec AGENT -- ARGS` hands on only what follows the dashes.
pub fn first_argument(agent: &dyn Habits, argv: &[OsString]) -> usize {
    let at = find(agent, argv).unwrap_or(0);
    let dashes = argv[..at].iter().any(|word| word == "exec")
        && argv.get(at + 1).is_some_and(|word| word == "--");
    (at + 1 + usize::from(dashes)).min(argv.len())
}

/// The shell command that runs our hook.
pub fn hook_command(adapter: &dyn Adapter, exe: &Path) -> Result<String> {
    Ok(shlex::try_join([text_of(exe)?, "hook", adapter.name()])?)
}

/// Settings that run our hook at each event, in the form that most agents share.
pub fn hook_settings(adapter: &dyn Adapter, exe: &Path) -> Result<String> {
    let entry =
        json!([{ "hooks": [{ "type": "command", "command": hook_command(adapter, exe)? }] }]);
    let hooks: serde_json::Map<_, _> =
        adapter.events().iter().map(|&event| (event.into(), entry.clone())).collect();
    Ok(serde_json::to_string_pretty(&json!({ "hooks": hooks }))? + "\n")
}

/// Writes a file, and makes the folders that lead to it.
pub fn put(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    (folder.and_then(|()| fs::write(path, text)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The first word of `text`, as a shell would unquote it. It is empty if the quotes do not close.
pub fn first_word(text: &[u8]) -> Vec<u8> {
    shlex::bytes::Shlex::new(text).next().unwrap_or_default()
}

/// Writes the hooks as a plugin in Claude Code's layout, and gives its folder.
pub fn put_plugin(adapter: &dyn Adapter, setup: &Setup, name: &str) -> Result<PathBuf> {
    let plugin = setup.scratch.join(name);
    put(&plugin.join(".claude-plugin/plugin.json"), r#"{"name":"turntrace"}"#)?;
    put(&plugin.join("hooks/hooks.json"), &hook_settings(adapter, setup.exe)?)?;
    Ok(plugin)
}
