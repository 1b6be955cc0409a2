//! `export --format otlp`: a trace for each turn, by OpenTelemetry's conventions for agents.

mod effects;
pub mod proto;
mod verdicts;

use std::collections::BTreeMap;

use anyhow::Result;
use prost::Message;
use serde_json::{Value, json};

use self::proto::{Event, Request, Span, attributes};
use super::json::receipt::{About, AboutCall};
use super::json::{Change, Failure};
use crate::facts::Time;
use crate::receipt::timeline::{CallIx, TurnIx};
use crate::receipt::{Cause, Effect, Part, Recording, Scope, Work};
use crate::report::section::{Excerpt, Section};
use crate::report::{noise, text};

/// A request is closed once it has this many bytes. Collectors commonly take 4 MiB.
const REQUEST_BYTES: usize = 1 << 20;
/// A span's events stop at this many bytes, however many are allowed.
const EVENT_BYTES: usize = 2 << 20;
const MOST_COMMANDS: usize = 100;

/// What the standard variables of OpenTelemetry say about the spans.
pub struct Options {
    /// These add to, or replace, our own.
    pub resource: BTreeMap<String, String>,
    /// How many changes and failures one span lists.
    pub most_events: usize,
}

/// Visits the requests that hold a section's spans.
pub fn requests(
    section: &Section,
    options: &Options,
    mut visit: impl FnMut(Request) -> Result<()>,
) -> Result<()> {
    let Some(root) = root(section, options) else { return Ok(()) };
    let (trace, parent) = (root.trace_id.clone(), root.span_id.clone());
    let (mut bytes, mut spans) = (root.encoded_len(), vec![root]);
    for (call, work) in section.works() {
        let Some(call) = call else { continue };
        if bytes >= REQUEST_BYTES {
            visit(request(&section.excerpt, options, std::mem::take(&mut spans)))?;
            bytes = 0;
        }
        let mut span = Span { trace_id: trace.clone(), ..tool(section, call, &parent) };
        add_work(&mut span, section, Some(call), work, options);
        bytes += span.encoded_len();
        spans.push(span);
    }
    visit(request(&section.excerpt, options, spans))
}

fn request(excerpt: &Excerpt, options: &Options, spans: Vec<Span>) -> Request {
    let (header, about) = (&excerpt.recording.header, About::new(excerpt.recording));
    let mut resource = json!({
        "service.name": "turntrace",
        "host.name": header.host,
        "turntrace.recording.id": about.id,
        "turntrace.recording.name": about.name,
        "turntrace.target": about.target,
        "turntrace.project": about.project,
    });
    for (key, value) in header.attributes.iter().map(|it| (&it.0, &it.1)).chain(&options.resource) {
        resource[key] = value.as_str().into();
    }
    let scope = proto::Instrumentation {
        name: "turntrace".into(),
        version: env!("CARGO_PKG_VERSION").into(),
    };
    let resource = proto::Resource { attributes: attributes(resource) };
    let scope_spans = vec![proto::ScopeSpans { scope, spans }];
    Request { resource_spans: vec![proto::ResourceSpans { resource, scope_spans }] }
}

/// The span of a turn. What is outside every turn has one only if there is something to say.
fn root(section: &Section, options: &Options) -> Option<Span> {
    let Excerpt { recording, .. } = section.excerpt;
    let (header, timeline) = (&recording.header, &recording.timeline);
    let work = section.receipt.work(Part::NoCall(section.turn));
    let mut span = match section.turn {
        Some(index) => {
            let turn = &timeline.turns[index.0];
            let message = |role, text: &Option<String>| {
                let parts = [json!({ "type": "text", "content": text.as_ref()? })];
                let mut message = json!({ "role": role, "parts": parts });
                if role == "assistant" {
                    message["finish_reason"] = "stop".into();
                }
                Some(json!([message]).to_string())
            };
            let fields = json!({
                "gen_ai.operation.name": "invoke_agent",
                "gen_ai.provider.name": provider(header.agent.as_deref(), options),
                "gen_ai.agent.name": header.agent,
                "gen_ai.input.messages": message("user", &turn.prompt),
                "gen_ai.output.messages": message("assistant", &turn.said),
                "turntrace.turn.number": index.0 + 1,
            });
            let name = span_name("invoke_agent", header.agent.as_deref());
            span(section, None, name, (turn.started, turn.ended), fields)
        }
        None => {
            let is_idle = work.changes.is_empty()
                && work.failed.is_empty()
                && section.beyond_files(None).is_empty();
            if is_idle && section.is_complete(None) && !timeline.turns.is_empty() {
                return None;
            }
            span(section, None, "outside turns".into(), Scope::All.period(recording), json!({}))
        }
    };
    span.trace_id = id(recording, section.turn, None)[16..].into();
    add_work(&mut span, section, None, work, options);
    verdicts::add(&mut span, section, options.most_events);
    Some(span)
}

/// The conventions ask for the best that is known, though a gateway or a cloud may stand in between.
fn provider<'a>(agent: Option<&str>, options: &'a Options) -> &'a str {
    let own = match agent {
        Some("claude-code") => "anthropic",
        Some("codex") => "openai",
        Some("gemini-cli") => "gcp.gen_ai",
        _ => "unknown",
    };
    options.resource.get("gen_ai.provider.name").map_or(own, String::as_str)
}

fn tool(section: &Section, index: CallIx, root: &[u8]) -> Span {
    let Excerpt { recording, scope, .. } = section.excerpt;
    let timeline = &recording.timeline;
    let (call, about) = (&timeline.calls[index.0], AboutCall::new(recording, index));
    let failure = about.exit.filter(|&code| code != 0);
    let commands = call.commands.iter().take(MOST_COMMANDS);
    let commands =
        commands.map(|&it| text::clip(&text::command(&timeline.commands[it].exec.argv), 500));
    let fields = json!({
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": about.tool.as_deref().unwrap_or("unknown"),
        "gen_ai.tool.call.id": about.id,
        "gen_ai.tool.call.arguments": about.command.map(|it| json!({ "command": it })),
        "process.pid": call.process.and_then(|process| timeline.pid(process)),
        "process.working_directory": about.cwd,
        "process.exit.code": about.exit,
        "error.type": failure.map(|code| code.to_string()),
        "turntrace.call.parent": about.parent,
        "turntrace.commands": commands.collect::<Vec<_>>(),
        "turntrace.count.commands": call.commands.len(),
    });
    let name = span_name("execute_tool", about.tool.as_deref());
    // A span's parent must be in its trace, and in the export.
    let parent = call.parent.filter(|parent| {
        timeline.calls[parent.0].turn == call.turn && scope.call().is_none_or(|it| it <= *parent)
    });
    let parent = parent.map(|parent| id(recording, section.turn, Some(parent)));
    let status =
        |code| proto::Status { code: proto::STATUS_ERROR, message: format!("exit {code}") };
    Span {
        parent_span_id: parent.as_ref().map_or(root, |id| &id[..8]).into(),
        status: failure.map(status),
        ..span(section, Some(index), name, (call.started, call.ended), fields)
    }
}

fn span(
    section: &Section,
    call: Option<CallIx>,
    name: String,
    (start, end): (Time, Option<Time>),
    mut fields: Value,
) -> Span {
    let Excerpt { recording, digest, .. } = section.excerpt;
    let timeline = &recording.timeline;
    let missing = Scope::innermost(section.turn, call).missing(timeline);
    fields["gen_ai.conversation.id"] = recording.header.id.as_str().into();
    fields["turntrace.turn.id"] = section.turn.map(|it| timeline.turns[it.0].id.as_str()).into();
    fields["turntrace.complete"] = missing.is_complete().into();
    fields["turntrace.lost_events"] = missing.lost.into();
    fields["turntrace.digest"] = digest.into();
    fields["turntrace.unfinished"] = end.is_none().then_some(true).into();
    let end = end.or(timeline.end.as_ref().map(|end| end.time)).unwrap_or(start);
    Span {
        span_id: id(recording, section.turn, call)[..8].into(),
        name,
        kind: proto::KIND_INTERNAL,
        start_time_unix_nano: nanoseconds(recording, start),
        // The wall clock may have been set back in between.
        end_time_unix_nano: nanoseconds(recording, end).max(nanoseconds(recording, start)),
        attributes: attributes(fields),
        ..Span::default()
    }
}

/// Counts all of the work, and lists as much as is allowed, the gravest first.
fn add_work(
    span: &mut Span,
    section: &Section,
    call: Option<CallIx>,
    work: &Work,
    options: &Options,
) {
    let recording = section.excerpt.recording;
    let failed = noise::notable(recording, work);
    let mut counts = BTreeMap::from([("failed", failed.len())]);
    for change in &work.changes {
        *counts.entry(change.effect.name()).or_default() += 1;
    }
    let beyond = section.beyond_files(call);
    let effects: Vec<_> =
        beyond.iter().filter_map(|it| Some((it, effects::event(recording, it)?))).collect();
    for (folded, (kind, _)) in &effects {
        *counts.entry(kind).or_default() += folded.count as usize;
    }
    let counts = counts.into_iter().map(|(name, count)| (format!("turntrace.count.{name}"), count));
    span.attributes.extend(attributes(counts.collect()));

    let event = |name: &str, cause: &Cause, fields: Value| Event {
        time_unix_nano: nanoseconds(recording, section.time(cause.seq)),
        name: name.into(),
        attributes: attributes(qualified(fields)),
    };
    let mut changes: Vec<_> = work.changes.iter().collect();
    changes.sort_by_key(|change| (change.cause.owner.housekeeping, change.effect));
    let deletes =
        changes.partition_point(|it| it.effect == Effect::Deleted && !it.cause.owner.housekeeping);
    let change = |index: usize| {
        let mut fields = json!(Change::new(recording, changes[index]));
        fields["outside"] = crate::report::changes::is_outside(recording, changes[index]).into();
        event("turntrace.change", &changes[index].cause, fields)
    };
    let failures = failed
        .iter()
        .map(|it| event("turntrace.failed", &it.cause, json!(Failure::new(recording, it))));
    let effects = effects.into_iter().map(|(folded, (kind, fields))| Event {
        time_unix_nano: nanoseconds(recording, folded.first.event.time),
        name: format!("turntrace.{kind}"),
        attributes: attributes(fields),
    });
    // A flood of connections leaves half of the room to files.
    let effects = effects.take(
        options
            .most_events
            .div_ceil(2)
            .max(options.most_events.saturating_sub(changes.len() + failed.len())),
    );
    let events = (0..deletes).map(change).chain(effects).chain(failures);
    let events = events.chain((deletes..changes.len()).map(change));
    let mut bytes = 0;
    let fits = |event: &Event| {
        bytes += event.encoded_len();
        bytes <= EVENT_BYTES
    };
    span.events = events.take(options.most_events).take_while(fits).collect();
    span.events.sort_by_key(|event| event.time_unix_nano);
    let dropped = changes.len() + failed.len() + beyond.len() - span.events.len();
    span.dropped_events_count = dropped.try_into().unwrap_or(u32::MAX);
}

/// Our JSON's fields under the conventions' names where there are any, else in our namespace.
fn qualified(fields: Value) -> Value {
    let Value::Object(fields) = fields else { return fields };
    let qualify = |(key, value): (String, Value)| match key.as_str() {
        "path" => ("file.path".into(), value),
        "errno" => ("error.type".into(), value),
        _ => (format!("turntrace.{key}"), value),
    };
    Value::Object(fields.into_iter().map(qualify).collect())
}

fn span_name(operation: &str, subject: Option<&str>) -> String {
    subject
        .map_or(operation.into(), |it| format!("{operation} {}", text::clip(&text::safe(it), 100)))
}

/// Made of names alone, so it is the same in every export, whatever its scope or its time.
fn id(recording: &Recording, turn: Option<TurnIx>, call: Option<CallIx>) -> [u8; 32] {
    let timeline = &recording.timeline;
    let calls = timeline.lineage(call).map(|call| &timeline.calls[call.0]);
    let names = calls.flat_map(|call| [&call.id, &timeline.turns[call.turn.0].id]);
    let mut hasher = blake3::Hasher::new_derive_key("turntrace OTLP IDs 1");
    let turn = turn.map(|turn| &timeline.turns[turn.0].id);
    for name in [&recording.header.id].into_iter().chain(turn).chain(names) {
        hasher.update(&(name.len() as u64).to_le_bytes()).update(name.as_bytes());
    }
    hasher.finalize().into()
}

fn nanoseconds(recording: &Recording, time: Time) -> u64 {
    recording.wall(time).try_into().unwrap_or(0)
}
