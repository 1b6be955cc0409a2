//! The comparing thread's loop: when to listen, when to read, and when to let a caller go on.

use foldhash::HashMap;

use super::act::{Act, Clock, Input, MILLISECOND, Pause, now};
use super::baseline::Baseline;
use super::due::{Occasion, QUIET, Reads};
use super::intake::Intake;
use super::limits::{self, Cap};
use super::mute::{mute, silence, unmute};
use super::project::{Project, Tools};
use super::settle::Settler;
use super::steps::Steps;

/// The least and the most time between two rounds while files keep changing.
const REST: [Clock; 2] = [MILLISECOND, 8 * MILLISECOND];
/// How long the baseline and the storing of copies go on before anything else is looked at.
const SLICE: Clock = 2 * MILLISECOND;
/// How often a caller waits for newer events, for the sake of files that keep changing.
const TRIES: u32 = 3;

struct Waiter {
    /// `None` for the edge of a call that only variables name.
    pause: Option<Pause>,
    tries: u32,
    is_settled: bool,
    _busy: Box<dyn Send>,
}

/// What to wait for, besides input.
pub struct Wait {
    pub until: Option<Clock>,
    pub for_notices: bool,
}

pub struct Comparer {
    pub tools: Tools,
    project: Option<Project>,
    intake: Intake,
    baseline: Baseline,
    steps: Steps,
    waiters: Vec<Waiter>,
    /// Every event from before this has been entered.
    drained: Clock,
    /// How many calls that only variables name are running.
    calls: usize,
    reads: Reads,
    rest: Clock,
    next_round: Clock,
    reported: Clock,
}

impl Comparer {
    pub fn new(tools: Tools) -> Comparer {
        let (project, intake, steps, waiters, reads) = Default::default();
        let (baseline, reported) = (Baseline::new(), now());
        let (drained, calls, rest, next_round) = (0, 0, REST[0], 0);
        Comparer {
            tools,
            project,
            intake,
            baseline,
            steps,
            waiters,
            drained,
            calls,
            reads,
            rest,
            next_round,
            reported,
        }
    }

    pub fn take(&mut self, input: Input) {
        match input {
            Input::Acts(acts, drained) => {
                acts.into_iter().for_each(|act| self.act(act));
                self.drained = drained.unwrap_or(self.drained);
                self.waiters.iter_mut().for_each(|it| it.tries += u32::from(drained.is_some()));
            }
            Input::Overrun => {
                self.project.iter_mut().for_each(|it| self.intake.drop_all(it, &mut self.tools));
            }
            Input::Pause(pause, busy) => self.wait(Some(pause), busy),
            Input::Move(site) => {
                self.leave();
                if let Some(site) = site {
                    let root = site.project.clone();
                    self.project = Some(Project::new(site));
                    self.act(Act::Root(root));
                }
            }
        }
    }

    fn leave(&mut self) {
        self.tools.watch.clear();
        self.baseline.clear();
        for known in self.project.take().into_iter().flat_map(|it| it.files.into_all()) {
            self.tools.release(Some(known));
        }
    }

    fn wait(&mut self, pause: Option<Pause>, _busy: Box<dyn Send>) {
        self.waiters.retain(|it| it.pause.is_some() || pause.is_some());
        self.waiters.push(Waiter {
            pause,
            tries: 0,
            is_settled: pause == Some(Pause::Baseline),
            _busy,
        });
        if let Some(project) = &self.project {
            self.tools.watch.end_silence(|path| project.disk.folder(path));
        }
        self.intake.begin_call();
        self.reads = Reads::default();
    }

    fn act(&mut self, act: Act) {
        let Some(project) = &mut self.project else { return };
        match act {
            Act::Did { stamp, path, deed, alters, shared } => {
                // Inotify hears a write only under the name that it went through.
                if self.intake.did((project, &mut self.tools), &path, stamp, deed, alters) && shared
                {
                    project.pending.tally(&path).is_doubted = true;
                }
            }
            Act::Moved { stamp, from, to, deed } => {
                self.intake.moved((project, &mut self.tools), stamp, [from, to], deed);
            }
            Act::Exited(process, time) => project.pending.exited(process, time),
            Act::Calls(running) => {
                self.calls = running;
                self.wait(None, Box::new(()));
            }
            Act::Lost => self.intake.has_lost = true,
            Act::Root(root) if project.add_root(&root, &mut self.tools) => self.baseline.add(root),
            Act::Root(_) => {}
        }
    }

    /// Does what is due.
    pub fn work(&mut self) -> Wait {
        let mut until = Some(self.next_round);
        if now() >= self.next_round || self.waiters.iter().any(|it| !it.is_settled) {
            until = self.round();
        }
        self.release();
        let (end, is_urgent) = (now() + SLICE, self.waiters.iter().any(|it| !it.is_settled));
        while let Some(project) =
            self.project.as_mut().filter(|_| !self.baseline.is_done() && !is_urgent && now() < end)
        {
            self.baseline.advance(project, &mut self.tools, &mut self.intake);
            until = Some(0);
        }
        let is_awaited = self.waiters.iter().any(|it| it.pause == Some(Pause::Baseline));
        if is_awaited && self.tools.scratch.is_some() && now() > self.reported + QUIET {
            self.reported = now();
            self.tools.sink.progress(self.baseline.files, self.baseline.expected());
        }
        while self.steps.has_copies() && !is_urgent && now() < end {
            self.steps.store(&mut self.tools);
            until = Some(0);
        }
        self.release();
        let is_resting = now() < self.next_round;
        let until = until.into_iter().chain(is_resting.then_some(self.next_round)).min();
        Wait { until, for_notices: !is_resting }
    }

    fn release(&mut self) {
        self.tools.sink.flush();
        let is_over = |it: &Waiter| match it.pause {
            Some(Pause::Baseline) => self.baseline.is_done(),
            Some(Pause::Flush | Pause::End) => it.is_settled && !self.steps.has_copies(),
            Some(Pause::Mark(_)) | None => it.is_settled,
        };
        self.waiters.retain(|it| !is_over(it));
    }

    /// Reads what is due, and gives when more will be.
    fn round(&mut self) -> Option<Clock> {
        if self.steps.count >= limits::STEPS && self.project.is_some() {
            self.tools.reach(Cap::Steps);
            self.leave();
        }
        let Some(project) = &mut self.project else {
            self.tools.watch.listen();
            self.waiters.iter_mut().for_each(|it| it.is_settled = true);
            return None;
        };
        let began = now();
        let is_heard = self.intake.listen(project, &mut self.tools);
        self.intake.adopt(project);
        project.pending.retire_writers();
        let waiting = || self.waiters.iter().filter(|it| !it.is_settled).map(|it| it.pause);
        let marked = waiting().filter_map(|pause| match pause? {
            Pause::Mark(time) => Some(time),
            Pause::End => Some(Clock::MAX),
            Pause::Baseline | Pause::Flush => None,
        });
        let (is_edge, marked) = (waiting().next().is_some(), marked.max().unwrap_or(0));
        let occasion =
            Occasion { drained: if is_heard { self.drained } else { 0 }, is_edge, marked };
        let mut due = self.reads.choose(&mut project.pending, occasion);
        let (tools, intake, steps) = (&mut self.tools, &mut self.intake, &mut self.steps);
        if (is_edge || !due.groups.is_empty()) && unmute(project, tools) {
            due.groups.clear();
        }
        Settler { project, tools, intake, steps, open: HashMap::default() }.settle(&due.groups);
        let is_behind = !is_heard || project.pending.tallies().any(|it| it.noticed >= self.drained);
        for waiter in self.waiters.iter_mut().filter(|_| !due.has_more) {
            waiter.is_settled |= !is_behind || waiter.tries >= TRIES;
        }
        if !is_edge && is_behind && self.rest == REST[1] {
            mute(project, tools);
        }
        silence(project, tools, intake);
        if marked == Clock::MAX && self.waiters.iter().all(|it| it.is_settled) {
            let rest: Vec<_> = project.pending.groups.keys().copied().collect();
            let mut settler = Settler { project, tools, intake, steps, open: HashMap::default() };
            rest.into_iter().for_each(|id| settler.abandon(id));
        }
        if intake.must_start_over && (is_edge || !is_behind) {
            intake.must_start_over = false;
            self.baseline.start_over(&project.roots);
        }
        // Only the probe tells when a call that variables name has ended.
        let is_busy = is_behind || due.wants_events || self.calls > 0 && began < due.active + QUIET;
        self.rest =
            if is_behind || due.wants_events { (self.rest * 2).min(REST[1]) } else { REST[0] };
        self.next_round = now() + self.rest.max(((now() - began) * 4).min(REST[1] * 2));
        if due.has_more {
            self.next_round = 0;
        }
        if is_busy || due.has_more {
            tools.sink.drain();
            return Some(self.next_round);
        }
        if due.groups.is_empty() && intake.heard < began {
            self.next_round = 0;
        }
        due.next
    }
}
