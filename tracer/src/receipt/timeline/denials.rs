//! The calls that the agent's permissions or a hook refused.
//!
//! Few agents say so. Mostly such a call is announced, runs nothing and gives no result, while the
//! agent goes on. One that was interrupted, or that failed in silence, must not be taken for it.

use foldhash::HashSet;

use super::windows::Cover;
use super::{CallIx, Timeline};
use crate::facts::mark::Work;

pub fn find(timeline: &mut Timeline) {
    let Timeline { calls, windows, turns, housekeeping, .. } = timeline;
    let parents: HashSet<_> = calls.iter().filter_map(|call| call.parent).collect();
    for turn in turns {
        let mut later_ran = false;
        for &CallIx(index) in turn.calls.iter().rev() {
            let (call, window) = (&mut calls[index], &windows[index]);
            let is_shell = window.work == Work::Shell;
            let went_on = window.was_ended
                || turn.said_at > Some(window.began().seq)
                || is_shell && later_ran;
            let seems_refused = matches!(window.cover, Some(Cover::Agent(_)))
                && window.abandoned
                && went_on
                && call.missing.is_complete()
                && (is_shell || housekeeping.reports_failures());
            call.denied = call.commands.is_empty()
                && !parents.contains(&CallIx(index))
                && window.denied.unwrap_or(seems_refused);
            later_ran |= window.was_ended && !window.abandoned;
        }
    }
}
