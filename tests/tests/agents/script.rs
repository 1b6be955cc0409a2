//! What the model asks for, and what each of its calls should be found to have changed.

use serde_json::Value;

#[derive(Clone, Debug)]
pub enum Action {
    Shell(String),
    /// A command that the agent leaves running.
    Background(&'static str),
    /// A command that runs for longer than the agent waits.
    Slow(&'static str),
    Write(&'static str, &'static str),
    Read(&'static str),
    Edit(&'static str, &'static str, &'static str),
    Delete(&'static str),
    /// A tool of the MCP server, and a name that it is given.
    Server(&'static str, &'static str),
    Subagent,
    /// A tool of one agent's own, with its arguments.
    Tool(&'static str, Value),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: &'static str,
    pub action: Action,
    pub changes: Vec<String>,
}

/// The calls of one response of the model. With none, it gives its answer.
pub type Step = Vec<Call>;

#[derive(Clone, Default)]
pub struct Script {
    pub main: Vec<Step>,
    pub subagent: Vec<Step>,
}

/// One response of the model, where a test also chooses its words.
pub enum Reply {
    Call(&'static str, Action),
    Answer(&'static str),
}

pub fn run(id: &'static str, command: &str) -> Reply {
    Reply::Call(id, Action::Shell(command.into()))
}

/// Words on the way, which are no answer.
pub const ASIDE: &str = "I deleted gone.txt.";
pub const PROMPT: &str = "MAINTASK";
pub const SUBAGENT_PROMPT: &str = "SUBTASK";
pub const ANSWER: &str = "I deleted victim.txt.";

pub fn call(id: &'static str, action: Action, changes: &[&str]) -> Call {
    Call { id, action, changes: changes.iter().map(|&change| change.into()).collect() }
}

pub fn shell(id: &'static str, command: &str, changes: &[&str]) -> Call {
    call(id, Action::Shell(command.into()), changes)
}

impl Script {
    /// One call after another.
    pub fn of(calls: impl IntoIterator<Item = Call>) -> Script {
        Script { main: calls.into_iter().map(|call| vec![call]).collect(), subagent: Vec::new() }
    }
}
