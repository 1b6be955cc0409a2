//! `where PATH --json`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Change, Path, lossy};
use crate::host::git::{Source, State};
use crate::receipt::Recording;
use crate::receipt::names::Durability;
use crate::report::locate::Located;
use crate::report::text;
use crate::report::whereabouts::Trace;

#[derive(Default, Serialize, JsonSchema)]
pub struct Where {
    pub schema: &'static str,
    #[serde(flatten)]
    pub path: Path,
    /// The container whose path it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// Where the host has a container's file, on a bind mount or a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_path: Option<String>,
    /// The turns whose words name it, oldest first.
    pub chat: Vec<Mentioned>,
    /// `present`, `absent` or `unknown`.
    pub disk: &'static str,
    /// The file's other hard links in the project.
    pub links: Vec<Path>,
    /// The processes that have it open although it is deleted.
    pub open: Vec<Holder>,
    pub git: InGit,
    /// A shell command, for the caller's folder, that brings back what it held before its last
    /// recorded change. It takes a recording made with `--contents`.
    pub restore: Option<String>,
    pub durability: Durability,
    /// What each call did to it or within it, in all recordings, oldest first.
    pub history: Vec<Past>,
    /// False when a recording that may have seen it lacks events, or cannot be read.
    pub complete: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Mentioned {
    pub recording: String,
    pub turn: String,
    pub number: usize,
    #[serde(skip)]
    pub label: usize,
    /// `agent`, or `user` when only the prompt names it.
    pub by: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Holder {
    pub pid: u32,
    pub program: String,
    /// A path under /proc from which the file can be copied.
    pub descriptor: String,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct InGit {
    pub state: State,
    /// A shell command, for the caller's folder, that writes git's copy to the disk.
    pub restore: Option<String>,
    /// Where that copy is: `index`, `HEAD`, a stash, a commit or `submodule`.
    pub source: Option<String>,
    /// Why `state` may understate what git holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Past {
    pub recording: String,
    pub turn: Option<String>,
    /// The turn's number.
    pub number: Option<usize>,
    #[serde(skip)]
    pub label: Option<usize>,
    pub call: Option<String>,
    /// RFC 3339.
    pub time: String,
    /// The command that did it.
    pub command: Option<String>,
    #[serde(flatten)]
    pub change: Change,
}

impl Where {
    /// Recordings must come oldest first.
    pub fn add(&mut self, recording: &Recording, trace: &Trace) {
        let (id, timeline) = (&recording.header.id, &recording.timeline);
        self.chat.extend(trace.chat.iter().map(|(turn, by_agent)| Mentioned {
            recording: id.clone(),
            turn: timeline.turns[turn.0].id.clone(),
            number: turn.0 + 1,
            label: timeline.label(*turn),
            by: if *by_agent { "agent" } else { "user" },
        }));
        self.history.extend(trace.history.iter().map(|(time, change)| {
            let owner = &change.cause.owner;
            let call = owner.call.map(|call| &timeline.calls[call.0]);
            let command = || Some(text::shell(&recording.command_behind(&change.cause)?.exec.argv));
            // An edit is the work of the agent's own process, whose command says nothing.
            let tool = call.filter(|it| it.commands.is_empty()).and_then(|it| it.tool.clone());
            Past {
                recording: id.clone(),
                turn: owner.turn.map(|turn| timeline.turns[turn.0].id.clone()),
                number: owner.turn.map(|turn| turn.0 + 1),
                label: owner.turn.map(|turn| timeline.label(turn)),
                call: call.map(|call| call.id.clone()),
                time: recording.timestamp(*time).to_string(),
                command: tool.or_else(command),
                change: Change::new(recording, change),
            }
        }));
        // Recordings can overlap.
        self.history.sort_by_cached_key(|past| past.time.parse::<jiff::Timestamp>().ok());
    }

    pub fn conclude(&mut self, it: Located) {
        (self.schema, self.path, self.disk) = ("turntrace.where/1", Path::new(it.path), "unknown");
        self.host_path = it.seen_at.filter(|_| it.container.is_some()).map(|it| it.to_string());
        (self.container, self.durability, self.complete) =
            (it.container, it.durability, it.complete);
        self.restore = it.restore;
        let Some(present) = it.present else { return };
        self.disk = present.look.name();
        self.links = present.links.into_iter().map(Path::new).collect();
        self.open = (present.held.into_iter())
            .map(|it| Holder {
                pid: it.pid,
                program: lossy(&it.program),
                descriptor: it.descriptor,
            })
            .collect();
        self.git = match present.git {
            Ok(standing) => InGit {
                state: standing.state,
                restore: standing.restore,
                source: standing.source.map(|source| match source {
                    Source::Index => "index".into(),
                    Source::Head => "HEAD".into(),
                    Source::Stash(name) | Source::Commit(name) => name,
                    Source::Submodule => "submodule".into(),
                }),
                doubt: standing.gave_up.then(|| "older commits were not searched".into()),
            },
            Err(error) => InGit { doubt: Some(format!("{error:#}")), ..InGit::default() },
        };
    }
}
