//! `run --feedback`: what goes back to an agent that tries to stop on a false claim.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::output;
use super::source::Source;
use crate::agents::Adapter;
use crate::claims::Answer;
use crate::client::enclosing_recording;
use crate::facts::mark::Statement;
use crate::receipt::timeline::TurnIx;
use crate::render::terminal;

/// Holds the name of the collector's socket, so that a recording inside this one is left alone.
pub const VARIABLE: &str = "TURNTRACE_FEEDBACK";

/// The agents that go on when their stop hook says so.
pub const AGENTS: [&str; 3] = ["claude-code", "codex", "gemini-cli"];

/// How many verdicts are spelled out. The agent pays for each word.
const MOST: usize = 20;

/// An agent's attempt to stop, which may yet be turned back.
pub struct Stop {
    turn: Option<String>,
    words: String,
    /// How long the check may take, if longer than a hook otherwise does.
    pub patience: Option<Duration>,
}

impl Stop {
    /// `statements` are what `payload` said, as the collector at `socket` stores them.
    pub fn of(
        adapter: &dyn Adapter,
        socket: &str,
        payload: &[u8],
        statements: &[Statement],
    ) -> Option<Stop> {
        if !AGENTS.contains(&adapter.name()) || std::env::var(VARIABLE).ok()? != socket {
            return None;
        }
        // Codex gives our hooks 3 seconds, and the others a minute.
        let patience = (adapter.name() != "codex").then_some(Duration::from_secs(20));
        let stop = statements.iter().find_map(|statement| match statement {
            Statement::Said { turn, text } => {
                Some(Stop { turn: turn.clone(), words: text.clone(), patience })
            }
            _ => None,
        })?;
        // The agent says when it has been turned back already, and then it may stop.
        #[derive(serde::Deserialize)]
        struct Payload {
            stop_hook_active: Option<bool>,
        }
        let payload: Payload = serde_json::from_str(&String::from_utf8_lossy(payload)).ok()?;
        (payload.stop_hook_active != Some(true)).then_some(stop)
    }

    /// The hook's output, if a claim is contradicted.
    pub fn objection(&self) -> Result<Option<String>> {
        let Some(file) = enclosing_recording() else { return Ok(None) };
        let source = Source::open(&file)?;
        let turn = source.recording.timeline.turns.iter().rposition(|turn| {
            turn.said.as_ref() == Some(&self.words)
                && self.turn.as_ref().is_none_or(|id| *id == turn.id)
        });
        let Some(mut review) = source.reviews(turn.map(TurnIx).as_slice())?.pop() else {
            return Ok(None);
        };
        review.verdicts.retain(|verdict| verdict.finding.answer == Answer::Contradicted);
        // The part that was cut off may take a claim back.
        if review.verdicts.is_empty() || review.cut {
            return Ok(None);
        }
        let more = review.verdicts.len().saturating_sub(MOST);
        review.verdicts.truncate(MOST);
        let verdicts = terminal::verdicts(
            &source.recording,
            review.scope,
            &review.verdicts,
            &output::layout(),
        );
        let reason = format!(
            "turntrace compared your answer with the kernel's record of this turn, and they disagree:\n\n{}{}\n\
             Do the work if it is still wanted, or else correct your answer. Then say what really happened.",
            anstream::adapter::strip_str(&verdicts),
            if more > 0 { format!("… and {more} more.\n") } else { String::new() },
        );
        Ok(Some(json!({ "decision": "block", "reason": reason }).to_string()))
    }
}
