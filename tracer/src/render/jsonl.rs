//! `export --format jsonl`: one JSON object on each line.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::json::effects::{Connection, Effect, Listener, Signal};
use super::json::event::Event;
use super::json::outcomes::{self, AboutOutcome, Commit, Results};
use super::json::receipt::{AboutCall, AboutTurn, time};
use super::json::verdicts::AboutVerdict;
use super::json::{Change, Failure, Path, Source};
use crate::facts::LossCause;
use crate::receipt::Scope;
use crate::receipt::checks::{Doer, Ending, Kind};
use crate::receipt::timeline::CallIx;
use crate::report::section::{Excerpt, Section, Written};

/// A turn, a call, or something that one did or said.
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
    /// If so: the recording's container, pod and node, under OpenTelemetry's names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(default)]
    pub attributes: BTreeMap<&'a str, &'a str>,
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
    Check(Check),
    Commit(Commit),
    Verdict(AboutVerdict),
    Outcome(AboutOutcome),
    Unclaimed(Unclaimed),
    Gap(Gap),
}

/// A stretch in which a node's collector was not watching.
#[derive(Serialize, JsonSchema)]
pub struct Gap {
    pub started_at: String,
    pub ended_at: String,
}

/// One run of a test runner, a build, a linter or a type checker.
#[derive(Serialize, JsonSchema)]
pub struct Check {
    pub check_kind: Kind,
    pub argv: Vec<String>,
    pub cwd: String,
    /// That process's own, as a shell reports it.
    pub exit: Option<u8>,
    pub result: Ending,
}

/// A change that its turn's words leave out. It has a row of the kind `change` too.
#[derive(Serialize, JsonSchema)]
pub struct Unclaimed {
    pub unclaimed_effect: crate::receipt::Effect,
    #[serde(flatten)]
    pub path: Path,
    #[serde(flatten)]
    pub from: Source,
    /// If so: the words name the file, though no claim covers the change.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub mentioned: bool,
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
    /// If so: the recording's container, pod and node, under OpenTelemetry's names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(default)]
    pub attributes: BTreeMap<&'a str, &'a str>,
}

impl<'a> EventRow<'a> {
    pub fn new(excerpt: &Excerpt<'a>, complete: bool, event: Event) -> EventRow<'a> {
        let recording = &excerpt.recording.header.id;
        let (digest, attributes) = (excerpt.digest, attributes(excerpt));
        EventRow { kind: "event", recording, complete, event, digest, attributes }
    }
}

fn attributes<'a>(excerpt: &Excerpt<'a>) -> BTreeMap<&'a str, &'a str> {
    excerpt.recording.header.attributes.iter().map(|(key, value)| (&key[..], &value[..])).collect()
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
            attributes: attributes(&section.excerpt),
        })
    };
    if let Some(turn) = section.turn {
        row(None, Body::Turn(AboutTurn::new(recording, turn)))?;
    }
    if section.turn.is_none() && !recording.header.attributes.is_empty() {
        for (_, loss) in Scope::All.losses(recording).filter(|it| it.1.cause == LossCause::Detached)
        {
            let [started_at, ended_at] = [loss.from, loss.to].map(|it| time(recording, it));
            row(None, Body::Gap(Gap { started_at, ended_at }))?;
        }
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
        let commands =
            recording.outcomes().notable(call.map_or(Doer::NoCall(section.turn), Doer::Call));
        let old = commands.partition_point(|&it| timeline.commands[it].seq <= written.facts);
        let Results { checks, commits, .. } = Results::of(recording, &commands[old..]);
        for outcomes::Check { kind: check_kind, argv, cwd, exit, result } in checks {
            row(call, Body::Check(Check { check_kind, argv, cwd, exit, result }))?;
        }
        commits.into_iter().try_for_each(|commit| row(call, Body::Commit(commit)))?;
    }
    let Some((review, turn)) = section.review.zip(section.turn) else { return Ok(()) };
    let is_new = timeline.turns[turn.0].said_at > Some(written.facts);
    for verdict in review.verdicts.iter().filter(|_| is_new) {
        row(None, Body::Verdict(AboutVerdict::new(recording, verdict)))?;
    }
    for outcome in review.outcomes.iter().filter(|_| is_new) {
        row(None, Body::Outcome(AboutOutcome::new(recording, outcome)))?;
    }
    for change in review.unclaimed.iter().filter(|it| is_new || it.cause.seq > written.facts) {
        let Change { effect: unclaimed_effect, path, from, .. } = Change::new(recording, change);
        let mentioned = review.mentions(recording, change);
        let body = Body::Unclaimed(Unclaimed { unclaimed_effect, path, from, mentioned });
        row(change.cause.owner.call, body)?;
    }
    Ok(())
}

pub fn write(out: &mut dyn Write, row: &impl Serialize) -> Result<()> {
    // One write for each row: the many small ones of a serializer are slow through `dyn`.
    let mut line = serde_json::to_vec(row)?;
    line.push(b'\n');
    Ok(out.write_all(&line)?)
}
