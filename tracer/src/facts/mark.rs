//! What the agent's side says is going on. A mark is a statement, not evidence.
//!
//! A statement holds only what one hook payload or one `turntrace mark` knew. The timeline works
//! out whatever is left out, such as the turn that a call is in.

use serde::{Deserialize, Serialize};

use super::{ProcessId, Time};

/// The most bytes that are kept of an ID or a tool's name.
pub const NAME_LIMIT: usize = 256;
/// The most bytes that are kept of a prompt's first line.
pub const PROMPT_LIMIT: usize = 512;
/// The most bytes that are kept of a call's command.
pub const COMMAND_LIMIT: usize = 16 << 10;
/// The most bytes that are kept of the agent's words.
pub const WORDS_LIMIT: usize = 256 << 10;
/// The longest path that is kept, and the most that one call can name.
pub const PATH_LIMIT: usize = 4096;
pub const PATHS_LIMIT: usize = 2048;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub time: Time,
    /// The process that sent it, when that is a recorded one.
    pub sender: Option<ProcessId>,
    /// The process that the sender named with `--pid`.
    pub process: Option<ProcessId>,
    pub statement: Statement,
}

impl Mark {
    /// Whether the sender named itself, as a harness does that works in its own process.
    pub fn is_own(&self) -> bool {
        self.sender.is_some() && self.sender == self.process
    }
}

/// A `turn` that is left out is the open one, or for [`Statement::TurnBegan`] a new one.
///
/// Its JSON crosses the socket between releases: keep its names, and give a new field a default.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Statement {
    /// The agent's words. Of several in one turn, the last are its answer.
    Said {
        turn: Option<String>,
        text: String,
    },
    /// The sender is a hook of this agent, and what else it sends is that agent's word.
    Hook {
        agent: String,
    },
    TurnBegan {
        turn: Option<String>,
        prompt: Option<String>,
    },
    /// Also ends the turn's calls, but for those of subagents.
    TurnEnded {
        turn: Option<String>,
    },
    CallBegan(ToolCall),
    CallEnded(ToolCall, Outcome),
    /// Ends the calls that the subagent left open.
    SubagentEnded {
        subagent: String,
    },
    /// The turns that follow are in this conversation. With `resumed`, it has a past.
    Conversation {
        id: String,
        resumed: bool,
    },
    /// The agent's last answer was sent back, and what it has done since is in the same turn.
    SentBack {
        turn: Option<String>,
    },
    /// The marks that come with this one were read from an agent's protocol. The agent did not wait
    /// for them, and may have begun what they tell of up to `early` before.
    Streamed {
        early: Time,
    },
    /// The agent had this done outside the recorded tree, as by its editor: a file read
    /// ([`Work::Look`]) or written ([`Work::Edit`]), a command run, or something that is not known.
    Elsewhere {
        work: Work,
        subject: String,
    },
    /// The sender is about to work on these files for this turn or call. Without a turn, it does
    /// not know for whom. The paths are as in [`ToolCall`].
    Touches {
        turn: Option<String>,
        call: Option<String>,
        paths: Vec<String>,
    },
    /// The sender is about to start this program, likewise.
    Starts {
        turn: Option<String>,
        call: Option<String>,
        argv: Vec<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolCall {
    pub turn: Option<String>,
    /// Without one, an end is paired with its beginning by tool, command and paths.
    pub id: Option<String>,
    pub tool: Option<String>,
    pub work: Work,
    pub command: Option<String>,
    /// The files that it names: absolute, with symbolic links resolved.
    pub paths: Vec<String>,
    pub cwd: Option<String>,
    pub caller: Caller,
}

/// How a tool does its work, which decides what can be put down to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// Whatever the processes that it covers do while it is open.
    #[default]
    Any,
    /// It runs its command in a new shell.
    Shell,
    /// The agent changes the files that it names.
    Edit,
    /// It changes no file.
    Look,
    /// A server that outlives the call does the work, as with MCP.
    Server,
    /// A subagent does the work, in calls of its own.
    Delegate,
    /// A tool that the adapter does not know: the agent or a server may do the work.
    Other,
    /// The process that it covers does the work, and has other threads or tasks besides.
    Shared,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caller {
    #[default]
    Agent,
    /// A subagent, with its ID if it has one.
    Subagent(Option<String>),
    /// The call with this ID.
    Call(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// The call gave no result: it was denied, invalid or interrupted.
    pub abandoned: bool,
    pub exit: Option<u8>,
    /// The subagent that the call started.
    pub subagent: Option<String>,
    /// Whether the agent's permissions or a hook refused it, if the agent says why it gave no result.
    pub denied: Option<bool>,
}

impl Statement {
    /// Takes secrets out and cuts text to its limit. The collector calls this before it stores a mark.
    pub fn clean(&mut self) {
        match self {
            Statement::Said { turn, text } => {
                clean_name(turn);
                clean_text(text, WORDS_LIMIT);
            }
            Statement::Hook { agent: name }
            | Statement::SubagentEnded { subagent: name }
            | Statement::Conversation { id: name, .. } => {
                clean_name([name]);
            }
            Statement::TurnBegan { turn, prompt } => {
                clean_name(turn);
                if let Some(prompt) = prompt {
                    *prompt = prompt.trim().lines().next().unwrap_or_default().trim_end().into();
                    clean_text(prompt, PROMPT_LIMIT);
                }
            }
            Statement::TurnEnded { turn } | Statement::SentBack { turn } => clean_name(turn),
            Statement::Streamed { .. } => {}
            Statement::Elsewhere { work: Work::Look | Work::Edit, subject } => {
                cut(subject, PATH_LIMIT)
            }
            Statement::Elsewhere { subject, .. } => clean_text(subject, COMMAND_LIMIT),
            Statement::CallBegan(call) => call.clean(),
            Statement::CallEnded(call, outcome) => {
                call.clean();
                clean_name(&mut outcome.subagent);
            }
            Statement::Touches { turn, call, paths } => {
                clean_name(turn.iter_mut().chain(call));
                clean_paths(paths);
            }
            Statement::Starts { turn, call, argv } => {
                clean_name(turn.iter_mut().chain(call));
                *argv = crate::redact::argv(argv).iter().map(ToString::to_string).collect();
                // A part of it would fit no program.
                if argv.iter().map(|word| word.len() + 1).sum::<usize>() > COMMAND_LIMIT {
                    argv.clear();
                }
            }
        }
    }
}

impl ToolCall {
    fn clean(&mut self) {
        clean_name(self.turn.iter_mut().chain(&mut self.id).chain(&mut self.tool));
        if let Caller::Subagent(Some(id)) | Caller::Call(id) = &mut self.caller {
            clean_name([id]);
        }
        if let Some(command) = &mut self.command {
            clean_text(command, COMMAND_LIMIT);
        }
        clean_paths(&mut self.paths);
        self.cwd.take_if(|cwd| cwd.len() > PATH_LIMIT);
    }
}

fn clean_paths(paths: &mut Vec<String>) {
    // A path that is cut would name another file.
    paths.retain(|path| path.len() <= PATH_LIMIT);
    paths.truncate(PATHS_LIMIT);
}

/// IDs are not redacted: they look like tokens, and must stay apart.
fn clean_name<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    names.into_iter().for_each(|name| cut(name, NAME_LIMIT));
}

/// Redacts first, since half of a secret may no longer look like one.
fn clean_text(text: &mut String, limit: usize) {
    *text = crate::redact::text(text);
    cut(text, limit);
}

/// Cuts `text` to `limit` bytes, of which the last are then `…`.
pub fn cut(text: &mut String, limit: usize) {
    if text.len() > limit {
        text.truncate(text.floor_char_boundary(limit - '…'.len_utf8()));
        text.push('…');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(mut statement: Statement) -> Statement {
        statement.clean();
        statement
    }

    #[test]
    fn a_prompt_keeps_its_first_line_without_secrets() {
        let began = |prompt: &str| Statement::TurnBegan { turn: None, prompt: Some(prompt.into()) };
        let prompt = began("\n deploy with API_TOKEN=hunter2hunter2 \r\nand then rest");
        assert_eq!(cleaned(prompt), began("deploy with API_TOKEN=[redacted]"));
    }

    #[test]
    fn a_secret_that_straddles_the_limit_is_not_kept_in_part() {
        let command = format!("{} ghp_{}", "é".repeat(COMMAND_LIMIT / 2 - 8), "a".repeat(36));
        let call = ToolCall { command: Some(command + &" x".repeat(9)), ..ToolCall::default() };
        let Statement::CallBegan(call) = cleaned(Statement::CallBegan(call)) else { panic!() };
        let command = call.command.unwrap();
        assert!(command.len() <= COMMAND_LIMIT && command.ends_with('…'));
        assert!(!command.contains("ghp_"));
    }
}
