//! The comparing thread's loop: when to listen, when to read, and when to let a caller go on.

use std::hash::BuildHasher;

use foldhash::HashMap;

use super::act::{Act, Clock, Input, MILLISECOND, Pause, now};
use super::baseline::Baseline;
use super::intake::Intake;
use super::limits::{self, Cap};
use super::pending::Group;
use super::project::{Project, Tools};
use super::settle::Settler;
use super::steps::Steps;

/// How long a file is left alone before it is read in the middle of a call. It doubles each time.
const QUIET: Clock = 100 * MILLISECOND;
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
    /// How often each path has been read since a call began or ended, by its hash.
    reads: HashMap<u64, u8>,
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
        self.intake.begin_call();
        self.reads.clear();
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
            self.tools.sink.progress(self.baseline.files, self.baseline.bytes);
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
        let waiting = || self.waiters.iter().filter(|it| !it.is_settled);
        let is_edge = waiting().next().is_some();
        let is_end = waiting().any(|it| it.pause == Some(Pause::End));
        let marked = waiting()
            .filter_map(|it| if let Some(Pause::Mark(time)) = it.pause { Some(time) } else { None })
            .max();
        let (mut due, mut next, mut active) = (Vec::new(), None, 0);
        for (&id, Group { names, tally, is_altered }) in &mut project.pending.groups {
            let last = tally.noticed.max(tally.acted);
            active = active.max(last);
            if !is_heard || tally.noticed >= self.drained {
                continue;
            }
            // What the tree does later must not seem to account for it.
            tally.has_had_others |= tally.has_others();
            // After a mark, the probe reports the next write anew, unless it goes through a mapping.
            let is_told =
                !tally.is_mapped && (is_end || marked.is_some_and(|it| tally.written < it));
            if tally.is_open() && (tally.is_blank() || !is_told && !tally.has_others()) {
                continue;
            }
            let key = self.reads.hasher().hash_one(&names[0].path);
            let quiet = match self.reads.get(&key).copied().unwrap_or(0) {
                _ if is_edge => 0,
                // The sooner that a person's edit is read, the surer that no call has overtaken it.
                ..4 if !*is_altered && !tally.is_unfinished => 0,
                reads => QUIET << reads.min(8),
            };
            if last + quiet <= began {
                due.push(id);
                self.reads.entry(key).and_modify(|it| *it = it.saturating_add(1)).or_insert(1);
            } else {
                next = next.into_iter().chain([last + quiet]).min();
            }
        }
        due.sort_unstable();
        let (tools, intake, steps) = (&mut self.tools, &mut self.intake, &mut self.steps);
        Settler { project, tools, intake, steps, open: HashMap::default() }.settle(&due);
        let is_behind = !is_heard || project.pending.tallies().any(|it| it.noticed >= self.drained);
        for waiter in &mut self.waiters {
            waiter.is_settled |= !is_behind || waiter.tries >= TRIES;
        }
        if is_end && self.waiters.iter().all(|it| it.is_settled) {
            let rest: Vec<_> = project.pending.groups.keys().copied().collect();
            let mut settler = Settler { project, tools, intake, steps, open: HashMap::default() };
            rest.into_iter().for_each(|id| settler.abandon(id));
        }
        if intake.must_start_over && (is_edge || !is_behind) {
            intake.must_start_over = false;
            self.baseline.clear();
            project.roots.iter().for_each(|root| self.baseline.add(root.clone()));
        }
        // Only the probe tells when a call that variables name has ended.
        let is_busy = is_behind || self.calls > 0 && began < active + QUIET;
        self.rest = if is_behind { (self.rest * 2).min(REST[1]) } else { REST[0] };
        self.next_round = now() + self.rest.max(((now() - began) * 4).min(REST[1] * 2));
        if is_busy {
            tools.sink.drain();
            return Some(self.next_round);
        }
        if due.is_empty() && intake.heard < began {
            self.next_round = 0;
        }
        next
    }
}
