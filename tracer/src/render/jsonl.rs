//! `export --format jsonl`: one JSON object on each line.

use std::io::Write;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::json::effects::{Connection, Effect, Listener, Signal};
use super::json::event::Event;
use super::json::receipt::{AboutCall, AboutTurn};
use super::json::{Change, Failure};
use crate::receipt::timeline::CallIx;
use crate::report::section::{Excerpt, Section, Written};

/// A turn, a call, a change or a failed attempt.
#[derive(Serialize, JsonSchema)]
pub struct Row<'a> {
    pub recording: &'a str,
    pub turn: Option<&'a str>,
    pub call: Option<&'a str>,
    /// False when anything was lost in the row's call, else turn, else recording.
    pub complete: bool,
    #[serde(flatten)]
    pub body: Body,
    /// What `verify --digest` takes. Null while the recording is live.
    pub digest: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    Turn(AboutTurn),
    Call(AboutCall),
    Change(Change),
    Failed(Failure),
    Connection(Connection),
    Listener(Listener),
    Signal(Signal),
}

/// A row of `--events`.
#[derive(Serialize, JsonSchema)]
pub struct EventRow<'a> {
    pub kind: &'static str,
    pub recording: &'a str,
    pub complete: bool,
    #[serde(flatten)]
    pub event: Event,
    /// What `verify --digest` takes. Null while the recording is live.
    pub digest: Option<&'a str>,
}

impl<'a> EventRow<'a> {
    pub fn new(excerpt: &Excerpt<'a>, complete: bool, event: Event) -> EventRow<'a> {
        let recording = &excerpt.recording.header.id;
        EventRow { kind: "event", recording, complete, event, digest: excerpt.digest }
    }
}

/// Visits the rows of a section. Of a reopened turn, they are its own row and what is new.
pub fn rows(section: &Section, mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
    let Excerpt { recording, digest, .. } = section.excerpt;
    let timeline = &recording.timeline;
    let written = section.written.unwrap_or(Written { facts: 0, calls: 0 });
    let mut row = |call: Option<CallIx>, body| {
        visit(Row {
            recording: &recording.header.id,
            turn: section.turn.map(|turn| timeline.turns[turn.0].id.as_str()),
            call: call.map(|call| timeline.calls[call.0].id.as_str()),
            complete: section.is_complete(call),
            body,
            digest,
        })
    };
    if let Some(turn) = section.turn {
        row(None, Body::Turn(AboutTurn::new(recording, turn)))?;
    }
    for (call, work) in section.works() {
        if let Some(new) = call.filter(|call| call.0 >= written.calls) {
            row(call, Body::Call(AboutCall::new(recording, new)))?;
        }
        for change in work.changes.iter().filter(|it| it.cause.seq > written.facts) {
            row(call, Body::Change(Change::new(recording, change)))?;
        }
        for failure in work.failed.iter().filter(|it| it.cause.seq > written.facts) {
            row(call, Body::Failed(Failure::new(recording, failure)))?;
        }
        for effect in section.beyond_files(call).iter().filter_map(|it| Effect::new(recording, it))
        {
            let body = match effect {
                Effect::Connection(it) => Body::Connection(it),
                Effect::Listener(it) => Body::Listener(it),
                Effect::Signal(it) => Body::Signal(it),
            };
            row(call, body)?;
        }
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, row: &impl Serialize) -> Result<()> {
    // One write for each row: the many small ones of a serializer are slow through `dyn`.
    let mut line = serde_json::to_vec(row)?;
    line.push(b'\n');
    Ok(out.write_all(&line)?)
}
