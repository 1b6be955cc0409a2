//! Marks that were read from an agent's protocol. Nothing waits for those, so a call's work can come
//! before its mark, and some work is done by the editor.

use foldhash::{HashMap, HashSet};

use super::process::{Moment, ProcessIx};
use super::walk::Step;
use super::windows::Cover;
use super::{CallIx, Elsewhere, Owner, Timeline};
use crate::facts::mark::{Statement, ToolCall, Work};
use crate::facts::{Mark, ProcessId, Time};

/// Puts each call's beginning where the call may really have begun.
#[derive(Default)]
pub struct Stream {
    pub agent: Option<ProcessIx>,
    /// When the latest marks arrived, and how early their work may have begun.
    latest: Option<(Time, Time)>,
    /// The last description of each call, by its turn and ID. The first often lacks the arguments.
    calls: HashMap<(Option<String>, Option<String>), ToolCall>,
}

impl Stream {
    /// Gives the mark back if it is not one of the stream's.
    pub fn take(
        &mut self,
        at: Moment,
        mark: Box<Mark>,
        steps: &mut Vec<(Moment, Step)>,
    ) -> Option<Box<Mark>> {
        if let Statement::Streamed { early } = mark.statement {
            self.latest = Some((mark.time, mark.time.saturating_sub(early)));
        }
        let latest = self.latest.filter(|it| it.0 == mark.time && mark.sender.is_none());
        let Some((_, earliest)) = latest.filter(|_| self.agent.is_some()) else {
            return Some(mark);
        };
        let Statement::CallBegan(call) = &mark.statement else {
            steps.push((at, Step::Streamed(mark)));
            return None;
        };
        if self.calls.insert((call.turn.clone(), call.id.clone()), call.clone()).is_none() {
            let comes_before = |(at, step): &(Moment, Step)| {
                let began = |it: &Mark| {
                    matches!(it.statement, Statement::TurnBegan { .. } | Statement::CallBegan(_))
                };
                at.time <= earliest || matches!(step, Step::Streamed(it) if began(it))
            };
            let place = steps.iter().rposition(comes_before).map_or(0, |before| before + 1);
            let before = steps[..place].last().map_or(Moment::default(), |step| step.0);
            let at = Moment { time: before.time.max(earliest), ..before };
            steps.insert(place, (at, Step::Streamed(mark)));
        }
        None
    }

    pub fn describe(&mut self, steps: &mut [(Moment, Step)]) {
        for (_, step) in steps {
            if let Step::Streamed(mark) = step
                && let Statement::CallBegan(call) = &mut mark.statement
                && let Some(last) = self.calls.remove(&(call.turn.clone(), call.id.clone()))
            {
                *call = last;
            }
        }
    }
}

impl Timeline {
    /// Whether the call was read from an agent's protocol.
    pub fn is_streamed(&self, call: CallIx) -> bool {
        self.stream.is_some() && self.windows[call.0].cover == self.stream.map(Cover::Agent)
    }

    /// Whether it may be for a call that the agent never sent to its editor, such as a subagent's.
    pub fn may_be_untold(&self, owner: &Owner) -> bool {
        self.stream.is_some()
            && owner.basis.is_none()
            && owner.turn.is_some()
            && !owner.housekeeping
    }

    /// Whether it is the process that speaks the protocol.
    pub fn is_streaming(&self, process: ProcessId) -> bool {
        self.stream.is_some_and(|agent| self.processes[agent].id == process)
    }

    /// A command that succeeded, and for which no process was started here, ran somewhere else.
    pub(super) fn find_commands_elsewhere(&mut self) {
        let possible: HashSet<_> = self.memberships.iter().flat_map(|it| &it.candidates).collect();
        let is_unseen = |index: &usize| {
            let (call, window) = (&self.calls[*index], &self.windows[*index]);
            let from = self.elsewhere.partition_point(|it| it.time < call.started);
            let mut during =
                self.elsewhere[from..].iter().take_while(|it| Some(it.time) <= call.ended);
            self.is_streamed(CallIx(*index))
                && window.work == Work::Shell
                && window.was_ended
                && !window.abandoned
                && call.process.is_none()
                && !possible.contains(&CallIx(*index))
                && !during.any(|it| it.work == Work::Shell)
        };
        let unseen = (0..self.calls.len()).filter(is_unseen).map(|index| &self.calls[index]);
        let unseen: Vec<_> = unseen
            .map(|call| Elsewhere {
                time: call.ended.unwrap_or(call.started),
                work: Work::Shell,
                subject: call.command.clone().unwrap_or(call.id.clone()),
            })
            .collect();
        self.elsewhere.extend(unseen);
        self.elsewhere.sort_by_key(|it| it.time);
    }
}
