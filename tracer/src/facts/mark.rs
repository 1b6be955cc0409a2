//! What the agent's side says is going on. A mark is a statement, not evidence.

use serde::{Deserialize, Serialize};

use super::{ProcessId, Time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub time: Time,
    /// The process that sent it, when that is a recorded one.
    pub sender: Option<ProcessId>,
    /// The process that the sender named with `--pid`.
    pub process: Option<ProcessId>,
    pub statement: Statement,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Statement {
    Said { turn: Option<String>, text: String },
}

impl Statement {
    /// Takes secrets out and cuts text to its limit. The collector calls this before it stores a mark.
    pub fn clean(&mut self) {
        let Statement::Said { text, .. } = self;
        *text = crate::redact::text(text);
    }
}
