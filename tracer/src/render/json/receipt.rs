//! `show --json` and `list --json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::effects::Effects;
use super::outcomes::Results;
use super::{Changes, Each, Failure, Failures, changes, event, lossy, words};
use crate::facts::{ProcessId, Seq, Status, Time};
use crate::receipt::checks::Doer;
use crate::receipt::timeline::{CallIx, TurnIx};
use crate::receipt::{self as net, Part, Recording, Scope};
use crate::report::summary::{Summary, Topic};

#[derive(Serialize, JsonSchema)]
pub struct Receipt<'a> {
    pub schema: &'static str,
    pub recording: About,
    /// False when anything in the scope was lost or not recorded.
    pub complete: bool,
    pub lost_events: u64,
    /// The losses that may be the scope's.
    pub losses: Vec<Loss>,
    /// The net effect of the whole scope.
    pub changes: Changes<'a>,
    #[serde(flatten)]
    pub effects: Effects,
    pub turns: Vec<Turn<'a>>,
    /// What happened outside every turn.
    pub no_call: Work<'a>,
}

/// A recording as a whole.
#[derive(Serialize, JsonSchema)]
pub struct About {
    pub id: String,
    pub name: Option<String>,
    pub command: Vec<String>,
    /// What `attach` was given, such as `container box`.
    pub target: Option<String>,
    pub project: String,
    /// The project's other work trees that the agent worked in.
    pub work_trees: Vec<String>,
    /// The ID of the recording that its conversation goes on from.
    pub continues: Option<String>,
    pub started_at: String,
    pub ended_at: Option<String>,
    /// `live`, `ended`, or `ended_early` when recording stopped before its subject did.
    pub status: &'static str,
    /// How the command of `run` ended, as a shell reports it.
    pub exit: Option<u8>,
    pub agent: Option<String>,
    /// What told the probe which files a syscall meant: `fentry`, `ctime` or `none`.
    pub witness: &'static str,
    /// Whether read-only opens were recorded.
    pub reads: bool,
    /// Whether connections, listeners and signals were.
    pub network: bool,
    /// The processes that were alive when it ended.
    pub survivors: Vec<Process>,
    /// If so: its container, pod and node, under OpenTelemetry's names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(default)]
    pub attributes: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Process {
    pub pid: Option<u32>,
    pub argv: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Loss {
    pub cause: &'static str,
    /// 0 for a stretch that was not recorded at all.
    pub count: u64,
    pub started_at: String,
    pub ended_at: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Turn<'a> {
    #[serde(flatten)]
    pub about: AboutTurn,
    pub complete: bool,
    pub changes: Changes<'a>,
    #[serde(flatten)]
    pub effects: Effects,
    pub calls: Vec<Call<'a>>,
    /// In this turn, by no call.
    pub no_call: Work<'a>,
}

#[derive(Serialize, JsonSchema)]
pub struct AboutTurn {
    pub id: String,
    pub number: usize,
    pub prompt: Option<String>,
    /// The agent's own session, which can go on over several recordings.
    pub conversation: Option<String>,
    pub said: Option<String>,
    /// The answers that `--feedback` sent back, in order.
    pub said_before: Vec<String>,
    pub started_at: String,
    pub ended_at: Option<String>,
    pub lost_events: u64,
    /// Its processes that were alive when it ended.
    pub survivors: Vec<Process>,
}

#[derive(Serialize, JsonSchema)]
pub struct Call<'a> {
    #[serde(flatten)]
    pub about: AboutCall,
    pub complete: bool,
    /// With that of the calls nested in it.
    #[serde(flatten)]
    pub work: Work<'a>,
}

#[derive(Serialize, JsonSchema)]
pub struct AboutCall {
    pub id: String,
    pub tool: Option<String>,
    pub command: Option<String>,
    pub parent: Option<String>,
    pub cwd: Option<String>,
    pub started_at: String,
    pub ended_at: Option<String>,
    /// How its first process ended.
    pub exit: Option<u8>,
    /// If so: the agent's permissions or a hook refused it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub denied: bool,
    pub lost_events: u64,
    pub commands: Vec<Command>,
}

#[derive(Serialize, JsonSchema)]
pub struct Command {
    pub argv: Vec<String>,
    pub exit: Option<u8>,
}

#[derive(Serialize, JsonSchema)]
pub struct Work<'a> {
    pub changes: Changes<'a>,
    pub failed: Failures<'a>,
    #[serde(flatten)]
    pub results: Results,
    #[serde(flatten)]
    pub effects: Effects,
}

#[derive(Serialize, JsonSchema)]
pub struct List {
    pub schema: &'static str,
    /// Newest first.
    pub recordings: Vec<Listed>,
    pub unreadable: Vec<Unreadable>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    #[serde(flatten)]
    pub about: About,
    pub file: String,
    pub turns: usize,
    pub calls: usize,
    pub complete: bool,
    pub lost_events: u64,
    /// The IDs of the conversations that its turns are in.
    pub conversations: Vec<String>,
    pub claims: Claims,
    /// How many things there are under each topic of the summary that has any.
    pub needs_a_look: BTreeMap<Topic, usize>,
    /// False when it is too large or too damaged for the topics about files to be counted.
    pub files_searched: bool,
    #[serde(skip)]
    pub is_judged: bool,
}

/// The verdicts and outcomes on the agent's recorded words.
#[derive(Default, Serialize, JsonSchema)]
pub struct Claims {
    pub confirmed: usize,
    pub contradicted: usize,
    pub unknown: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Unreadable {
    pub file: String,
    pub error: String,
}

impl<'a> Receipt<'a> {
    /// The parts that [`Receipt::new`] needs.
    pub fn parts(recording: &Recording, scope: Scope) -> Vec<Part> {
        let timeline = &recording.timeline;
        let mut parts = vec![Part::Whole(scope)];
        for turn in scope.turns(timeline) {
            parts.extend([Part::Whole(Scope::Turn(turn)), Part::NoCall(Some(turn))]);
            parts.extend(scope.calls(timeline, turn).map(|call| Part::Whole(Scope::Call(call))));
        }
        parts.extend((scope == Scope::All).then_some(Part::NoCall(None)));
        parts
    }

    pub fn new(recording: &'a Recording, scope: Scope, receipt: &'a net::Receipt) -> Receipt<'a> {
        let timeline = &recording.timeline;
        let work = |part| {
            let net::Work { changes: items, failed } = receipt.work(part);
            let failed = Each { recording, items: failed, convert: Failure::new };
            let doer = match part {
                Part::Whole(Scope::Call(call)) => Some(Doer::Call(call)),
                Part::NoCall(turn) if turn.is_some() || scope == Scope::All => {
                    Some(Doer::NoCall(turn))
                }
                _ => None,
            };
            let results = doer.map(|it| Results::new(recording, it)).unwrap_or_default();
            let effects = doer.map(|_| Effects::new(recording, part)).unwrap_or_default();
            Work { changes: changes(recording, items), failed, results, effects }
        };
        let call = |call| Call {
            about: AboutCall::new(recording, call),
            complete: Scope::Call(call).missing(timeline).is_complete(),
            work: work(Part::Whole(Scope::Call(call))),
        };
        let turn = |turn| Turn {
            about: AboutTurn::new(recording, turn),
            complete: Scope::Turn(turn).missing(timeline).is_complete(),
            changes: work(Part::Whole(Scope::Turn(turn))).changes,
            effects: Effects::new(recording, Part::Whole(Scope::Turn(turn))),
            calls: scope.calls(timeline, turn).map(call).collect(),
            no_call: work(Part::NoCall(Some(turn))),
        };
        let loss = |(_, loss): &(Seq, crate::facts::Loss)| Loss {
            cause: event::cause(loss.cause),
            count: loss.count,
            started_at: time(recording, loss.from),
            ended_at: recording.stretch(loss.from, loss.to)[1].to_string(),
        };
        Receipt {
            schema: "turntrace.receipt/1",
            recording: About::new(recording),
            complete: scope.missing(timeline).is_complete(),
            lost_events: scope.missing(timeline).lost,
            losses: scope.losses(recording).map(loss).collect(),
            changes: work(Part::Whole(scope)).changes,
            effects: Effects::new(recording, Part::Whole(scope)),
            turns: scope.turns(timeline).into_iter().map(turn).collect(),
            no_call: work(Part::NoCall(None)),
        }
    }
}

impl About {
    pub fn new(recording: &Recording) -> About {
        let (header, end) = (&recording.header, recording.timeline.end.as_ref());
        About {
            id: header.id.clone(),
            name: header.name.clone(),
            command: words(&header.command),
            target: header.subject.target(),
            project: lossy(&header.project),
            work_trees: words(recording.timeline.project.roots.get(1..).unwrap_or_default()),
            continues: recording.continues().cloned(),
            started_at: time(recording, 0),
            ended_at: end.map(|end| time(recording, end.time)),
            status: match recording.status {
                _ if recording.ended_early() => "ended_early",
                Status::Live => "live",
                Status::Ended | Status::Cut => "ended",
            },
            exit: end.and_then(|end| Some(end.status?.code())),
            agent: header.agent.clone(),
            witness: header.witness.name(),
            reads: header.reads,
            network: header.network,
            survivors: end.map_or(vec![], |end| processes(recording, &end.survivors, Seq::MAX)),
            attributes: header.attributes.iter().cloned().collect(),
        }
    }
}

impl AboutTurn {
    pub fn new(recording: &Recording, index: TurnIx) -> AboutTurn {
        let turn = &recording.timeline.turns[index.0];
        AboutTurn {
            id: turn.id.clone(),
            number: index.0 + 1,
            prompt: turn.prompt.clone(),
            conversation: turn.conversation.clone(),
            said: turn.said.clone(),
            said_before: turn.said_before.clone(),
            started_at: time(recording, turn.started),
            ended_at: turn.ended.map(|ended| time(recording, ended)),
            lost_events: turn.missing.lost,
            survivors: processes(recording, &turn.survivors, *turn.span.end()),
        }
    }
}

impl AboutCall {
    pub fn new(recording: &Recording, index: CallIx) -> AboutCall {
        let timeline = &recording.timeline;
        let call = &timeline.calls[index.0];
        let command = |&index: &usize| {
            let it = &timeline.commands[index];
            Command { argv: words(&it.exec.argv), exit: it.exit.map(|exit| exit.code()) }
        };
        AboutCall {
            id: call.id.clone(),
            tool: call.tool.clone(),
            command: call.command.clone(),
            parent: call.parent.map(|parent| timeline.calls[parent.0].id.clone()),
            cwd: call.cwd.as_ref().map(|cwd| lossy(&recording.folder(cwd))),
            started_at: time(recording, call.started),
            ended_at: call.ended.map(|ended| time(recording, ended)),
            exit: call.exit.map(|exit| exit.code()),
            denied: call.denied,
            lost_events: call.missing.lost,
            commands: call.commands.iter().map(command).collect(),
        }
    }
}

impl Listed {
    pub fn new(recording: &Recording, file: &std::path::Path, summary: Option<&Summary>) -> Listed {
        let timeline = &recording.timeline;
        let claims = summary.map(|it| Claims {
            confirmed: it.totals.confirmed,
            contradicted: it.contradicted.len(),
            unknown: it.unknown.len(),
        });
        let concerns = summary.into_iter().flat_map(|it| it.concerns(0, 0));
        Listed {
            about: About::new(recording),
            file: file.display().to_string(),
            turns: timeline.turns.len(),
            calls: timeline.calls.len(),
            complete: timeline.missing.is_complete(),
            lost_events: timeline.missing.lost,
            conversations: recording.conversations.iter().map(|it| it.id.clone()).collect(),
            claims: claims.unwrap_or_default(),
            needs_a_look: concerns.map(|it| (it.topic, it.listing.count)).collect(),
            files_searched: summary.is_some_and(|it| it.totals.changes.is_some()),
            is_judged: summary.is_some(),
        }
    }
}

pub fn time(recording: &Recording, time: Time) -> String {
    recording.timestamp(time).to_string()
}

fn processes(recording: &Recording, processes: &[ProcessId], seq: Seq) -> Vec<Process> {
    let timeline = &recording.timeline;
    let describe = |&process: &ProcessId| Process {
        pid: timeline.pid(process),
        argv: timeline.command_at(process, seq).map_or(vec![], |it| words(&it.exec.argv)),
    };
    processes.iter().map(describe).collect()
}
