//! One turn of a session: its calls, and which of the agent's words are its answer.

use foldhash::HashMap;
use serde_json::Value;

use super::call::Call;
use crate::agents::payload::text;
use crate::facts::mark::{Outcome, Statement, ToolCall, WORDS_LIMIT};

/// What one line says.
#[derive(Debug, Default)]
pub struct Told {
    pub statements: Vec<Statement>,
    /// The other side acts on it, so the marks so far should be stored before it goes on.
    pub is_awaited: bool,
    /// It tells of a call for the first time when that is over.
    pub is_belated: bool,
}

#[derive(Default)]
pub struct Turn {
    id: String,
    cwd: Option<String>,
    /// How many of its prompts wait for their answer.
    pub prompts: usize,
    /// The agent has said that it is at work, and so will say when it is done.
    pub is_running: bool,
    /// `None` for one that has ended.
    calls: HashMap<String, Option<Call>>,
    words: String,
    message: Option<String>,
    /// A call has ended since the last words, which may have been a subagent's.
    has_paused: bool,
}

impl Turn {
    pub fn new(id: String, cwd: Option<String>) -> Turn {
        Turn { id, cwd, ..Turn::default() }
    }

    /// Takes news of a call, which may be the first.
    pub fn call(&mut self, update: &Value, told: &mut Told) {
        let Some(id) = text(&update["toolCallId"]) else {
            return tracing::debug!("acp: a call is not understood: it has no ID");
        };
        let status = update["status"].as_str().unwrap_or_default();
        let is_over = matches!(status, "completed" | "failed" | "cancelled");
        let known = self.calls.entry(id.clone()).or_insert_with(|| {
            self.words.clear();
            told.is_belated |= is_over;
            Some(Call::default())
        });
        let Some(call) = known else { return };
        if let Some(described) = call.update(update, self.cwd.as_deref()) {
            let (turn, id) = (Some(self.id.clone()), Some(id.clone()));
            told.statements.push(Statement::CallBegan(ToolCall { turn, id, ..described }));
        }
        if is_over {
            told.statements.extend(self.close(&id, status != "completed", false));
        }
    }

    pub fn refuse(&mut self, id: &str, told: &mut Told) {
        told.statements.extend(self.close(id, true, true));
    }

    fn close(&mut self, id: &str, abandoned: bool, denied: bool) -> Option<Statement> {
        self.calls.get_mut(id)?.take()?;
        self.has_paused = true;
        let call =
            ToolCall { turn: Some(self.id.clone()), id: Some(id.into()), ..ToolCall::default() };
        Some(Statement::CallEnded(
            call,
            Outcome { abandoned, denied: Some(denied), ..Outcome::default() },
        ))
    }

    /// Takes a piece of a message, or with `is_whole`, all of it.
    pub fn say(&mut self, update: &Value, is_whole: bool) {
        let Some(piece) = words(&update["content"]) else { return };
        let message = text(&update["messageId"]);
        // A job in the background can also end in the middle of a sentence.
        let goes_on = piece.starts_with(|it: char| it.is_lowercase() || " ,.;'".contains(it));
        let follows_a_call = std::mem::take(&mut self.has_paused) && message.is_none() && !goes_on;
        if is_whole || follows_a_call || message != self.message {
            self.words.clear();
        }
        self.message = message;
        // With more than is kept, so that the cut shows.
        if self.words.len() <= WORDS_LIMIT {
            self.words += &piece;
        }
    }

    /// Words that were cut short are no answer.
    pub fn end(mut self, is_whole: bool) -> Vec<Statement> {
        let ids: Vec<_> = self.calls.keys().cloned().collect();
        let mut all: Vec<_> = ids.iter().filter_map(|id| self.close(id, true, false)).collect();
        if is_whole && !self.words.trim().is_empty() {
            all.push(Statement::Said { turn: Some(self.id.clone()), text: self.words });
        }
        all.push(Statement::TurnEnded { turn: Some(self.id) });
        all
    }
}

/// The text in a block of content, or in a list of them.
pub fn words(content: &Value) -> Option<String> {
    let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let blocks = blocks.iter().filter(|block| block["type"] == "text");
    let words: String = blocks.filter_map(|block| block["text"].as_str()).collect();
    (!words.is_empty()).then_some(words)
}
