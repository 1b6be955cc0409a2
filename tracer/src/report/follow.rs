//! Reading a recording while it grows.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use foldhash::HashMap;

use super::open::{Report, journal};
use super::view::Annotations;
use crate::facts::{Seq, Status};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Receipt, Recording, Scope};

/// How often new facts are looked for.
const POLL: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Waits after a look that began at `since`. Each look attributes the processes anew, so the pause
/// grows with them, and the follower leaves most of a core to the agent.
pub fn pause(since: Instant) {
    std::thread::sleep((since.elapsed() * 4).clamp(POLL, LONGEST_PAUSE));
}

/// Calls `step` whenever the recording has grown, until it or the scope is over. The flag says
/// that this is the last time. A turn or call that has not begun is waited for.
pub fn follow(
    path: &Path,
    find: impl Fn(&Recording) -> Result<Scope>,
    mut step: impl FnMut(&Report, Scope, bool) -> Result<()>,
) -> Result<()> {
    let (mut facts, mut scope) = (None, None);
    loop {
        let since = Instant::now();
        if let Some(report) = grown(path, &mut facts)? {
            let live = report.journal.status() == Status::Live;
            // Found once, so that `last` does not move on.
            scope = match scope.ok_or(()).or_else(|()| find(&report.recording)) {
                Err(_) if live => None,
                found => Some(found?),
            };
            if let Some(scope) = scope {
                let over = !live || scope.period(&report.recording).1.is_some();
                step(&report, scope, over)?;
                if over {
                    return Ok(());
                }
            }
        }
        pause(since);
    }
}

/// The recording, unless it is live and still has the number of `facts` that it had the last time.
pub fn grown(path: &Path, facts: &mut Option<Seq>) -> Result<Option<Report>> {
    let journal = journal(path)?;
    let has_grown = facts.replace(journal.facts()) != Some(journal.facts());
    (has_grown || journal.status() != Status::Live).then(|| Report::new(journal)).transpose()
}

/// For each part, how many facts there were when it was last shown, and whether it was over.
#[derive(Default)]
pub struct Shown(HashMap<Part, (Seq, bool)>);

/// A part to show, with its turn and the number of the last fact that was shown of it.
pub type Due = (TurnIx, Part, Seq);

impl Shown {
    /// A part is shown when it ends, and again if its background jobs then did more.
    pub fn due(&mut self, report: &Report, scope: Scope, last: bool) -> Vec<Due> {
        let (recording, timeline) = (&report.recording, &report.recording.timeline);
        let mut due = Vec::new();
        for part in Part::disjoint(recording, scope) {
            let (turn, ended, whole) = match part {
                Part::Own(call) => {
                    (timeline.calls[call.0].turn, timeline.calls[call.0].ended, Scope::Call(call))
                }
                Part::NoCall(Some(turn)) => (turn, timeline.turns[turn.0].ended, Scope::Turn(turn)),
                _ => continue,
            };
            let over = whole.period(recording).1.is_some();
            let shown = self.0.get(&part).copied();
            if last || shown.map_or(ended.is_some(), |(_, was_over)| over && !was_over) {
                due.push((turn, part, shown.map_or(0, |(facts, _)| facts)));
                self.0.insert(part, (report.journal.facts(), over));
            }
        }
        due
    }
}

impl Report {
    /// What it takes to show the parts that are due.
    pub fn catch_up(&self, scope: Scope, due: &[Due]) -> Result<(Receipt, Annotations)> {
        let timeline = &self.recording.timeline;
        let first = due.iter().map(|(_, part, _)| *part.span(timeline).start()).min();
        let parts: Vec<_> = due.iter().map(|it| it.1).collect();
        let ends =
            due.iter().filter(|it| matches!(it, (_, Part::NoCall(_), 0)) && scope.call().is_none());
        let turns: Vec<_> = ends.map(|(turn, ..)| *turn).collect();
        self.piece(scope, first.unwrap_or(Seq::MAX)..=Seq::MAX, &parts, &turns)
    }
}
