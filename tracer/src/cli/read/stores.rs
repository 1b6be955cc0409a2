//! `turntrace where` and `turntrace state`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::output;
use super::source::{ScopeArgs, Source, current_folder};
use crate::error::hinted;
use crate::journal::store::Store;
use crate::paths::{join, split, within};
use crate::receipt::Recording;
use crate::receipt::names::Durability;
use crate::render::{json, terminal};
use crate::stores::disk::{Disk, Local};
use crate::stores::{mountinfo, shell};
use crate::whereabouts::{self, Present};

#[derive(clap::Args)]
pub struct Where {
    /// A file or folder, yours or a recorded container's. It need not exist
    #[arg(required_unless_present = "env", value_parser = super::check::filled())]
    path: Option<OsString>,

    /// Tell of an environment variable instead
    #[arg(long, value_name = "NAME", conflicts_with = "path", value_parser = super::check::filled())]
    env: Option<OsString>,

    /// Look in this recording only [default: for a path all, for a variable the one that `show` takes]
    #[arg(long, value_name = "R")]
    recording: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Where {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        match (&self.env, &self.path) {
            (Some(name), _) => self.variable(store, name)?,
            (None, path) => self.file(store, path.as_deref().unwrap_or_default())?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn variable(&self, store: &Store, name: &OsStr) -> Result<()> {
        let name = name.as_bytes().strip_prefix(b"$").unwrap_or(name.as_bytes());
        if name.contains(&b'=') {
            return Err(hinted("--env takes a name alone", "Values are never recorded."));
        }
        if shell::is_left_out(name) {
            let message = format!("{} is the shell's own variable, or turntrace's", name.as_bstr());
            return Err(hinted(message, "`turntrace state` shows each call's folder."));
        }
        let recording = &Source::open(&store.find(self.recording.as_deref())?)?.recording;
        let answer = json::state::Variable::new(recording, &shell::shells(recording), name.into());
        if self.json { output::json(&answer) } else { output::text(&terminal::variable(&answer)) }
    }

    fn file(&self, store: &Store, written: &OsStr) -> Result<()> {
        let (here, caller) = (Local::here(), current_folder()?);
        let asked = super::check::absolute(written)?;
        let own = match split(asked.trim_end_with(|c| c == '/')) {
            Some((folder, last)) if last != b"." && last != b".." => {
                join(&here.resolve(folder), last)
            }
            _ => here.resolve(&asked),
        };
        let files = match &self.recording {
            Some(wanted) => vec![store.find(Some(wanted))?],
            None => store.entries()?.into_iter().rev().map(|entry| entry.path).collect(),
        };
        let mut answer = json::place::Where::new(own.clone(), durability(&own));
        let is_here = here.look(&own).stat().is_some();
        let (mut seen_at, mut removal, mut project) = (Some(own.clone()), None, None);
        for file in files {
            let traced = Source::open(&file).and_then(|source| {
                let trace = source.with_bench(|bench| whereabouts::trace(bench, &asked))?;
                Ok((source.recording, trace))
            });
            let (recording, trace) = match traced {
                Err(_) if self.recording.is_none() => {
                    answer.complete = false;
                    continue;
                }
                traced => traced?,
            };
            answer.add(&recording, &trace);
            let Some(place) = trace.place else { continue };
            if trace.history.is_empty() && within(&place.path, &recording.header.project).is_none()
            {
                continue;
            }
            answer.complete &= recording.timeline.missing.is_complete();
            // The newest recording that knows the path says whose it is.
            let container = json::place::Where::container(&recording).filter(|_| {
                place.seen_at.as_ref() == Some(&own)
                    || !trace.history.is_empty()
                    || !is_here && recording.header.project != "/"
            });
            let view = match container {
                Some(_) => (place.path, place.seen_at, place.durability),
                None if recording.names.is_container() => continue,
                None => (own.clone(), Some(own.clone()), durability(&own)),
            };
            (answer.path, seen_at, answer.durability) = (json::Path::new(view.0), view.1, view.2);
            answer.host_path =
                seen_at.as_ref().filter(|_| container.is_some()).map(BString::to_string);
            answer.container = container;
            removal = if trace.history.is_empty() { removal } else { place.removal };
            project = crate::claims::glob::reachable(&recording, &recording.header.project);
        }
        if let Some(path) = seen_at {
            answer.look(Present::new(
                &here,
                &path,
                removal,
                project.as_ref().map(|it| it.as_slice()),
                &caller,
            ));
        }
        match self.json {
            true => output::json(&answer),
            false => output::text(&terminal::place(&answer, &caller, &output::layout())),
        }
    }
}

fn durability(path: &[u8]) -> Durability {
    let mounts = mountinfo::own().unwrap_or_default();
    match mountinfo::locate(&mounts, path).map(|(mount, _)| mount.kind.as_str()) {
        Some(kind) if Durability::is_memory(kind) => Durability::Memory,
        _ => Durability::Disk,
    }
}

#[derive(clap::Args)]
pub struct State {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl State {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (source, scope) = self.scope.open(store)?;
        let (recording, timeline) = (&source.recording, &source.recording.timeline);
        let all = shell::shells(recording);
        let calls = scope.turns(timeline).into_iter().flat_map(|turn| scope.calls(timeline, turn));
        let listed: Vec<_> = calls.map(|call| &all[call.0]).collect();
        let state = json::state::State::new(recording, scope, &listed, &users(recording));
        match self.json {
            true => output::json(&state)?,
            false => output::text(&terminal::state(recording, &state, &listed, &all))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Names user IDs. Those of a container or another machine mean nothing here.
fn users(recording: &Recording) -> impl Fn(u32) -> String {
    let is_here = Local::new(&recording.header).look(b"/").stat().is_some();
    let table = (is_here && !recording.names.is_container())
        .then(|| std::fs::read_to_string("/etc/passwd"));
    let table = table.and_then(Result::ok).unwrap_or_else(|| "root:x:0".into());
    move |uid| {
        let uid = uid.to_string();
        let row = table.lines().find(|row| row.split(':').nth(2) == Some(&uid));
        row.and_then(|row| row.split(':').next()).map_or(uid.clone(), String::from)
    }
}
