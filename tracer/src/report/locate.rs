//! `where`: what all recordings, and this machine, know of one path.

use anyhow::Result;
use bstr::{BString, ByteSlice};

use super::whereabouts::{Present, Trace, trace};
use super::{Report, undo};
use crate::claims::glob::reachable;
use crate::facts::Subject;
use crate::facts::disk::Disk;
use crate::host::disk::{Local, current_folder};
use crate::host::mountinfo;
use crate::journal::store::Store;
use crate::paths::{join, split, within};
use crate::receipt::names::Durability;
use crate::receipt::{Recording, Scope};

pub struct Located {
    pub path: BString,
    /// The container whose path it is.
    pub container: Option<String>,
    /// Where the reader can look at it.
    pub seen_at: Option<BString>,
    pub durability: Durability,
    pub present: Option<Present>,
    /// False when a recording that may have seen it lacks events, or cannot be read.
    pub complete: bool,
    /// The `undo` that brings back what it held before its last recorded change.
    pub restore: Option<String>,
}

/// Visits what the `wanted` recording knows of `asked`, or else each, oldest first.
pub fn locate(
    store: &Store,
    wanted: Option<&str>,
    asked: &[u8],
    mut visit: impl FnMut(&Recording, &Trace),
) -> Result<Located> {
    let here = Local::here();
    let own = match split(asked.trim_end_with(|c| c == '/')) {
        Some((folder, last)) if last != b"." && last != b".." => join(&here.resolve(folder), last),
        _ => here.resolve(asked),
    };
    let files = match wanted {
        Some(_) => vec![store.find(wanted)?],
        None => store.entries()?.into_iter().rev().map(|entry| entry.path).collect(),
    };
    let ours = (own.clone(), Some(own.clone()), durability(&own));
    let (mut view, mut whose, mut complete) = (ours.clone(), None, true);
    let (is_here, mut removal, mut project) = (here.look(&own).stat().is_some(), None, None);
    let mut last_change = None;
    for file in files {
        let traced = Report::open(&file)
            .and_then(|it| Ok((it.with_judge(|judge| trace(judge, asked))?, it.recording)));
        let (trace, recording) = match traced {
            Err(_) if wanted.is_none() => {
                complete = false;
                continue;
            }
            traced => traced?,
        };
        visit(&recording, &trace);
        let Some(place) = trace.place else { continue };
        if trace.history.is_empty() && within(&place.path, &recording.header.project).is_none() {
            continue;
        }
        complete &= recording.timeline.missing.is_complete();
        // The newest recording that knows the path says whose it is.
        let container = container(&recording).filter(|_| {
            place.seen_at.as_ref() == Some(&own)
                || !trace.history.is_empty()
                || !is_here && recording.header.project != "/"
        });
        view = match container {
            Some(_) => (place.path, place.seen_at, place.durability),
            None if recording.names.is_container() => continue,
            None => ours.clone(),
        };
        whose = container;
        if let Some((_, change)) = trace.history.iter().rfind(|it| it.1.is_lasting()) {
            let scope = Scope::innermost(change.cause.owner.turn, change.cause.owner.call);
            last_change = recording.header.contents.then_some((file, scope));
        }
        removal = if trace.history.is_empty() { removal } else { place.removal };
        project = reachable(&recording, &here, &recording.header.project);
    }
    let ((path, seen_at, durability), caller) = (view, current_folder()?);
    let project = project.as_ref().map(|it| it.as_slice());
    let present = seen_at.as_ref().map(|it| Present::new(&here, it, removal, project, &caller));
    let restore = last_change.zip(seen_at.as_ref()).and_then(|((file, scope), path)| {
        let report = Report::open(&file).ok()?;
        let rest = undo::bringing_back(&report, scope, path, &caller).ok()??;
        Some(undo::command(store, wanted.unwrap_or(&report.recording.header.id)) + &rest)
    });
    Ok(Located { path, container: whose, seen_at, durability, present, complete, restore })
}

fn container(recording: &Recording) -> Option<String> {
    match &recording.header.subject {
        Subject::Container { name, .. } => Some(name.clone()),
        _ => recording.names.is_container().then(|| recording.header.id.clone()),
    }
}

fn durability(path: &[u8]) -> Durability {
    let mounts = mountinfo::own().unwrap_or_default();
    match mountinfo::locate(&mounts, path).map(|(mount, _)| mount.kind.as_str()) {
        Some(kind) if Durability::is_memory(kind) => Durability::Memory,
        _ => Durability::Disk,
    }
}

/// Names user IDs. Those of a container or another machine mean nothing here.
pub fn users(recording: &Recording) -> impl Fn(u32) -> String {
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
