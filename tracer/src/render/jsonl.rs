//! `export --format jsonl`: one JSON object on each line.

use std::io::Write;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::json::event::Event;
use super::json::receipt::{AboutCall, AboutTurn};
use super::json::{Change, Failure};
use crate::receipt::timeline::{CallIx, TurnIx};
use crate::receipt::{Part, Receipt, Recording, Scope};

#[derive(Serialize, JsonSchema)]
pub struct Row<'a> {
    pub recording: &'a str,
    pub turn: Option<&'a str>,
    pub call: Option<&'a str>,
    /// False when anything was lost in the row's call, else turn, else recording.
    pub complete: bool,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    Turn(AboutTurn),
    Call(AboutCall),
    Change(Change),
    Failed(Failure),
}

/// A row of `--events`.
#[derive(Serialize, JsonSchema)]
pub struct EventRow<'a> {
    pub kind: &'static str,
    pub recording: &'a str,
    pub complete: bool,
    #[serde(flatten)]
    pub event: Event,
}

/// Visits the rows of one turn of the scope, or of what is outside every turn. The receipt has the
/// scope's [`Part::disjoint`].
pub fn rows(
    recording: &Recording,
    scope: Scope,
    turn: Option<TurnIx>,
    receipt: &Receipt,
    mut visit: impl FnMut(Row) -> Result<()>,
) -> Result<()> {
    let timeline = &recording.timeline;
    let mut section = |call: Option<CallIx>, head: Option<Body>, part: Option<Part>| {
        let work = part.map(|part| receipt.work(part));
        let changes = work.iter().flat_map(|work| &work.changes);
        let failed = work.iter().flat_map(|work| &work.failed);
        let changes = changes.map(|change| Body::Change(Change::new(recording, change)));
        let failed = failed.map(|failure| Body::Failed(Failure::new(recording, failure)));
        head.into_iter().chain(changes).chain(failed).try_for_each(|body| {
            visit(Row {
                recording: &recording.header.id,
                turn: turn.map(|turn| timeline.turns[turn.0].id.as_str()),
                call: call.map(|call| timeline.calls[call.0].id.as_str()),
                complete: Scope::innermost(turn, call).missing(timeline).is_complete(),
                body,
            })
        })
    };
    if let Some(turn) = turn {
        section(None, Some(Body::Turn(AboutTurn::new(recording, turn))), None)?;
        for call in scope.calls(timeline, turn) {
            let head = Body::Call(AboutCall::new(recording, call));
            section(Some(call), Some(head), Some(Part::Own(call)))?;
        }
    }
    section(None, None, scope.call().is_none().then_some(Part::NoCall(turn)))
}

pub fn write(out: &mut dyn Write, row: &impl Serialize) -> Result<()> {
    // One write for each row: the many small ones of a serializer are slow through `dyn`.
    let mut line = serde_json::to_vec(row)?;
    line.push(b'\n');
    Ok(out.write_all(&line)?)
}
