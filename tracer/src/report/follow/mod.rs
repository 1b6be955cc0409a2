//! Reading a recording while it grows.

mod growing;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use foldhash::HashMap;

pub use growing::Growing;

use super::Report;
use super::view::Annotations;
use crate::facts::{Seq, Status};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Receipt, Recording, Scope};

/// How often new facts are looked for.
const POLL: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Waits after a look that began at `since`. The pause grows with the look, so that a follower leaves
/// most of a core to the agent.
pub fn pause(since: Instant) {
    std::thread::sleep((since.elapsed() * 4).clamp(POLL, LONGEST_PAUSE));
}

/// Calls `step` whenever the recording has grown, until it or the scope is over. The flag says
/// that this is the last time, and only then is the report sure to be whole. A turn or call that
/// has not begun is waited for.
pub fn follow(
    path: &Path,
    find: impl Fn(&Recording) -> Result<Scope>,
    mut step: impl FnMut(&Report, Scope, bool) -> Result<()>,
) -> Result<()> {
    let (mut growing, mut found) = (Growing::new(path), None);
    loop {
        let since = Instant::now();
        if let Some(report) = growing.look()? {
            let live = report.journal.status() == Status::Live;
            // Found once, so that `last` does not move on.
            found = match found.ok_or(()).or_else(|()| find(&report.recording)) {
                Err(_) if live => None,
                found => Some(found?),
            };
            if let Some(whole) = found {
                let scope = whole.in_abridged(&report.recording.timeline);
                match scope.filter(|it| live && it.period(&report.recording).1.is_none()) {
                    Some(scope) => step(&report, scope, false)?,
                    None => return report.with_whole(Scope::All, |it, _| step(it, whole, true)),
                }
                growing.put_back(report);
            }
        }
        pause(since);
    }
}

/// For each call and turn of the whole recording, how many facts there were when it was last shown,
/// and whether it was over.
#[derive(Default)]
pub struct Shown(HashMap<Scope, (Seq, bool)>);

/// A part to show, with its turn and the number of the last fact that was shown of it.
pub type Due = (TurnIx, Part, Seq);

impl Shown {
    /// Lets `show` have the parts that are due, and a report that has all that they take. A part is
    /// shown when it ends, and again if its background jobs then did more.
    pub fn catch_up(
        &mut self,
        report: &Report,
        scope: Scope,
        last: bool,
        show: &mut impl FnMut(&Report, Scope, &[Due]) -> Result<()>,
    ) -> Result<()> {
        let (recording, timeline) = (&report.recording, &report.recording.timeline);
        let (mut due, mut now) = (Vec::new(), Vec::new());
        for part in Part::disjoint(recording, scope) {
            let (turn, ended, own) = match part {
                Part::Own(call) => {
                    (timeline.calls[call.0].turn, timeline.calls[call.0].ended, Scope::Call(call))
                }
                Part::NoCall(Some(turn)) => (turn, timeline.turns[turn.0].ended, Scope::Turn(turn)),
                _ => continue,
            };
            let over = own.period(recording).1.is_some();
            let shown = self.0.get(&own.in_whole(timeline)).copied();
            if last || shown.map_or(ended.is_some(), |(_, was_over)| over && !was_over) {
                due.push((turn, part, shown.map_or(0, |(facts, _)| facts)));
                now.push((own.in_whole(timeline), (report.journal.facts(), over)));
            }
        }
        // Words can speak of anything that came before them.
        let has_words = |turn: &TurnIx| timeline.turns[turn.0].said.is_some();
        let is_old = |it: &Due| timeline.abridgement.touches(&it.1.span(timeline));
        if !report.is_whole()
            && (due.iter().any(is_old) || endings(scope, &due).iter().any(has_words))
        {
            return report.with_whole(scope, |it, scope| self.catch_up(it, scope, last, show));
        }
        self.0.extend(now);
        show(report, scope, &due)
    }
}

/// The turns whose end is shown for the first time.
fn endings(scope: Scope, due: &[Due]) -> Vec<TurnIx> {
    let ends = due.iter().filter(|it| matches!(it, (_, Part::NoCall(_), 0)));
    ends.filter(|_| scope.call().is_none()).map(|(turn, ..)| *turn).collect()
}

impl Report {
    /// What it takes to show the parts that are due.
    pub fn work_due(&self, scope: Scope, due: &[Due]) -> Result<(Receipt, Annotations)> {
        let timeline = &self.recording.timeline;
        let first = due.iter().map(|(_, part, _)| *part.span(timeline).start()).min();
        let parts: Vec<_> = due.iter().map(|it| it.1).collect();
        self.piece(scope, first.unwrap_or(Seq::MAX)..=Seq::MAX, &parts, &endings(scope, due))
    }
}
