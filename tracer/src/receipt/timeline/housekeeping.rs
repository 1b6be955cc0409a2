//! What the agents of one recording do for their own sake, and not for a tool call.

use std::path::Path;

use bstr::{BString, ByteSlice};
use globset::{GlobBuilder, GlobSet};

use super::Project;
use crate::facts::command::basename;
use crate::facts::{Exec, Habits, Header, Name, Operation};
use crate::paths;

/// The folders in a home that an agent makes on the way to its own.
const BASE_FOLDERS: &str = "**/{.cache,.config,.local,.local/share,.local/state}";

#[derive(Debug, Default)]
pub struct Housekeeping {
    agents: Vec<&'static dyn Habits>,
    pub(super) project: Project,
    /// The project is the home folder or above it, so the agents' own folders are inside it.
    holds_home: bool,
    own_inside: GlobSet,
    own_outside: GlobSet,
    settings: GlobSet,
    state: GlobSet,
    sandbox: GlobSet,
    outputs: GlobSet,
    plumbing: GlobSet,
}

/// What a file is to the agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A log, a cache or the like.
    Own,
    /// Settings that an agent saves all the time.
    State,
    Settings,
    /// It is none of theirs.
    Other,
}

fn globs<'a>(patterns: impl Iterator<Item = &'a str>) -> GlobSet {
    let globs = patterns.map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build());
    let globs = globs.collect::<Result<Vec<_>, _>>();
    globs.and_then(GlobSet::new).expect("the patterns are constant, and tested")
}

fn matches(globs: &GlobSet, path: &[u8]) -> bool {
    globs.is_match(Path::new(&*path.to_str_lossy()))
}

impl Housekeeping {
    pub fn new(header: &Header) -> Housekeeping {
        let holds_home =
            header.home.as_ref().is_some_and(|home| paths::within(home, &header.project).is_some());
        let project = Project::new(&header.project);
        Housekeeping {
            holds_home: holds_home || header.project == "/",
            project,
            ..Housekeeping::default()
        }
    }

    pub fn learn(&mut self, agent: &'static dyn Habits) {
        if self.agents.iter().any(|it| it.name() == agent.name()) {
            return;
        }
        self.agents.push(agent);
        let own = || self.agents.iter().flat_map(|it| it.own_files()).copied();
        self.own_inside = globs(own().filter_map(|pattern| pattern.strip_prefix("./")));
        self.own_outside =
            globs(own().filter(|pattern| !pattern.starts_with("./")).chain([BASE_FOLDERS]));
        let all = |which: fn(&dyn Habits) -> &'static [&'static str]| {
            globs(self.agents.iter().flat_map(|&it| which(it)).copied())
        };
        (self.settings, self.state) = (all(|it| it.settings()), all(|it| it.state()));
        (self.outputs, self.plumbing) = (all(|it| it.outputs()), all(|it| it.plumbing()));
        self.sandbox = all(|it| it.sandbox_files());
    }

    pub fn knows_an_agent(&self) -> bool {
        !self.agents.is_empty()
    }

    pub fn uses_a_subshell(&self) -> bool {
        self.agents.iter().any(|it| it.uses_a_subshell())
    }

    pub fn reports_failures(&self) -> bool {
        self.knows_an_agent() && self.agents.iter().all(|it| it.reports_failures())
    }

    pub fn is_in_project(&self, path: &[u8]) -> bool {
        self.project.holds(path)
    }

    /// Whether an agent keeps this file for itself.
    pub fn is_own(&self, path: &[u8]) -> bool {
        match self.project.locate(path) {
            Some((_, rest)) if matches(&self.own_inside, rest) => true,
            // Agents keep work trees among their own files.
            Some((root, _)) if !self.holds_home || *root != self.project.roots[0] => false,
            _ => matches(&self.own_outside, path),
        }
    }

    pub fn role(&self, path: &[u8]) -> Role {
        match () {
            _ if !self.is_own(path) => Role::Other,
            _ if !matches(&self.settings, path) => Role::Own,
            _ if matches(&self.state, path) => Role::State,
            _ => Role::Settings,
        }
    }

    pub fn is_sandbox_file(&self, path: &[u8]) -> bool {
        matches(&self.sandbox, path) && self.is_own(path)
    }

    /// Whether this runs an agent, by its name. Where hooks arrive, they say it better.
    pub fn is_agent(&self, exec: &Exec) -> bool {
        self.agents.iter().any(|it| it.place_in(&exec.argv).is_some())
    }

    /// Whether the operation only hands a shell's output or folder to the agent. `exec` is what the
    /// process runs.
    pub fn is_plumbing(
        &self,
        operation: &Operation,
        exec: Option<&Exec>,
        shown: &dyn Fn(&Name) -> BString,
    ) -> bool {
        let (Operation::Open { file, .. } | Operation::Write { file, .. }) = operation else {
            return false;
        };
        // A command can give any file such a name, but it cannot make the agent open or name it.
        let is_output = !matches!(operation, Operation::Open { created: true, .. })
            && matches(&self.outputs, &file.name.path);
        let is_named = || {
            let (name, script) = (basename(&file.name.path), exec.and_then(Exec::script));
            let command = script.filter(|it| it.contains_str(name)).and_then(|it| self.unwrap(it));
            command.is_some_and(|command| !command.contains_str(name))
        };
        (is_output || matches(&self.plumbing, &file.name.path) && is_named())
            && (self.holds_home || !self.is_in_project(&shown(&file.name)))
    }

    /// The command inside `script`, if that is an agent's wrapper.
    pub fn unwrap(&self, script: &[u8]) -> Option<Vec<u8>> {
        self.agents.iter().find_map(|it| it.unwrap(script))
    }

    /// The command as its author would have typed it.
    pub fn command_text(&self, exec: &Exec) -> String {
        let text = match exec.script() {
            Some(script) => {
                self.unwrap(script).filter(|text| !text.is_empty()).unwrap_or(script.into())
            }
            None => {
                let words = exec.argv.iter().map(|word| word.as_slice());
                shlex::bytes::try_join(words).unwrap_or_else(|_| bstr::join(" ", &exec.argv))
            }
        };
        text.to_str_lossy().into()
    }
}
