//! Which call last wrote each file in a folder, by the recording that the caller runs inside.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;
use bstr::ByteSlice;

use super::Report;
use crate::collector::front::scratch::Writers;
use crate::collector::socket::client::enclosing_recording;
use crate::facts::{Operation, Seq};
use crate::paths::within;

pub fn writers(folder: &Path) -> Result<Writers> {
    let mut writers = Writers::new();
    let Some(file) = enclosing_recording() else { return Ok(writers) };
    let report = Report::open(&file)?;
    let (names, timeline) = (&report.recording.names, &report.recording.timeline);
    // Once one call is named, no others are inferred.
    if !timeline.heard_from_agent {
        return Ok(writers);
    }
    report.file_events(1..=Seq::MAX, |placed| {
        let name = match &placed.event.operation {
            Operation::Open { file, created: true, .. }
            | Operation::Open { file, truncated: true, .. }
            | Operation::Write { file, .. }
            | Operation::Truncate { file } => Some(&file.name),
            other => other.destination(),
        };
        let call = placed.owner.call.filter(|_| placed.event.errno.is_none());
        let Some((path, call)) = name.map(|it| names.shown(it)).zip(call) else { return };
        if within(&path, folder.as_os_str().as_bytes()).is_some() {
            let call = &timeline.calls[call.0];
            let ids = (timeline.turns[call.turn.0].id.clone(), call.id.clone());
            writers.insert(path.to_path_lossy().into_owned(), ids);
        }
    })?;
    Ok(writers)
}
