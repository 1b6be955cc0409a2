//! The log's account of why each process's changes went to their call, or to none.

use anyhow::Result;
use foldhash::HashSet;
use tracing::{Level, debug, enabled};

use super::text::{name, safe};
use crate::claims::Events;
use crate::facts::command::basename;
use crate::receipt::Recording;

/// One line for the first event that each process has under each owner. Without `-vv`, only where
/// that is no call.
pub fn explain(recording: &Recording, events: &dyn Events) -> Result<()> {
    if !enabled!(Level::DEBUG) {
        return Ok(());
    }
    let (timeline, mut told) = (&recording.timeline, HashSet::default());
    events.each(&|_| true, &mut |placed| {
        let (process, owner) = (placed.event.process, &placed.owner);
        let Some(file) = placed.event.operation.file() else { return };
        if (owner.call.is_none() || enabled!(Level::TRACE))
            && told.insert((process, owner.call, owner.basis, owner.housekeeping))
        {
            let command = timeline.command_at(process, placed.seq);
            debug!(
                "{} (pid {}) worked on {}: {}",
                command.map_or("a process".into(), |it| safe(basename(&it.exec.program))),
                timeline.pid(process).unwrap_or(0),
                name(recording, &file.name),
                safe(timeline.why(process, placed.seq, owner)),
            );
        }
    })
}
