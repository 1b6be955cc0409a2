//! `state --json` and `where --env NAME --json`.

use bstr::BStr;
use schemars::JsonSchema;
use serde::Serialize;

use super::lossy;
use crate::receipt::shells::{Shell, Variables};
use crate::receipt::{Recording, Scope};

#[derive(Serialize, JsonSchema)]
pub struct State {
    pub schema: &'static str,
    pub recording: String,
    /// False when anything in the scope was lost or not recorded.
    pub complete: bool,
    pub calls: Vec<CallState>,
}

/// A tool that works inside the agent has no shell, and so no `pid`, `user` or `host`.
#[derive(Serialize, JsonSchema)]
pub struct CallState {
    pub id: String,
    pub turn: String,
    /// As the call's shell knows itself.
    pub pid: Option<u32>,
    /// A name, or a number where the name is not known.
    pub user: Option<String>,
    pub host: Option<String>,
    pub cwd: Option<String>,
    pub cwd_at_end: Option<String>,
    /// Its commands saw them, and the call did not start with them.
    pub env_set: Vec<String>,
    /// In the previous call's `env_set`, and not here.
    pub env_dropped: Vec<String>,
    /// The command's text exports them, and no program saw them.
    pub env_unseen: Vec<String>,
}

impl State {
    /// `user` names a user ID.
    pub fn new(
        recording: &Recording,
        scope: Scope,
        shells: &[&Shell],
        user: &dyn Fn(u32) -> String,
    ) -> State {
        let timeline = &recording.timeline;
        let names = |names: &Variables| names.iter().map(|name| lossy(name)).collect();
        let describe = |shell: &&Shell| {
            let call = &timeline.calls[shell.call.0];
            CallState {
                id: call.id.clone(),
                turn: timeline.turns[call.turn.0].id.clone(),
                pid: call.process.and_then(|process| timeline.inner_pid(process)),
                user: shell.exec.map(|exec| user(exec.uid)),
                host: shell.exec.map(|exec| lossy(&exec.host)),
                cwd: shell.cwd.as_ref().map(|path| lossy(path)),
                cwd_at_end: shell.cwd_at_end.as_ref().map(|path| lossy(path)),
                env_set: names(&shell.set),
                env_dropped: names(&shell.dropped),
                env_unseen: names(&shell.unseen),
            }
        };
        State {
            schema: "turntrace.state/1",
            recording: recording.header.id.clone(),
            complete: scope.missing(timeline).is_complete(),
            calls: shells.iter().map(describe).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Variable {
    pub schema: &'static str,
    pub recording: String,
    pub complete: bool,
    pub name: String,
    /// Each call that ran a program.
    pub calls: Vec<VariableInCall>,
}

#[derive(Serialize, JsonSchema)]
pub struct VariableInCall {
    pub id: String,
    pub turn: String,
    pub state: Presence,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    /// The call started with it.
    Inherited,
    /// Its commands saw it, and it did not start with it.
    Set,
    /// The command's text exports it, and no program saw it.
    Unseen,
    Absent,
}

impl Variable {
    pub fn new(recording: &Recording, shells: &[Shell], name: &BStr) -> Variable {
        let timeline = &recording.timeline;
        let describe = |shell: &Shell| {
            let call = &timeline.calls[shell.call.0];
            let state = match () {
                () if shell.started_with.contains(name) => Presence::Inherited,
                () if shell.set.contains(name) => Presence::Set,
                () if shell.unseen.contains(name) => Presence::Unseen,
                () => Presence::Absent,
            };
            VariableInCall {
                id: call.id.clone(),
                turn: timeline.turns[call.turn.0].id.clone(),
                state,
            }
        };
        Variable {
            schema: "turntrace.variable/1",
            recording: recording.header.id.clone(),
            complete: timeline.missing.is_complete(),
            name: lossy(name),
            calls: shells.iter().filter(|it| it.exec.is_some()).map(describe).collect(),
        }
    }
}
