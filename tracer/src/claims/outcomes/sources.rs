//! What became of the project's files, by the recorded tree's work or anyone else's.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use crate::claims::Judge;
use crate::claims::glob::reachable;
use crate::facts::command::basename;
use crate::facts::disk::Disk;
use crate::facts::generated::{Generated, generated};
use crate::facts::newest::newest;
use crate::facts::sources::{Newest, Recent, is_prose, is_report};
use crate::facts::{FileType, Operation, ProcessId, Seq, Time};
use crate::paths::{components, split};
use crate::receipt::checks::Kind;
use crate::receipt::effects::NetEffects;
use crate::receipt::{Cause, Change, Effect, Placed, Recording, Scope};

/// How far a file's clock and ours may be apart.
const SLACK: i128 = 20_000_000;

/// What can show changes that were not recorded.
#[derive(Clone, Copy)]
pub enum Others<'a> {
    Stored(&'a Newest),
    Today(&'a dyn Disk),
    Unknown,
}

pub struct Sources<'a> {
    recording: &'a Recording,
    span: RangeInclusive<Seq>,
    /// The first and the last fact that any answer so far depends on.
    needed: Cell<(Seq, Seq)>,
    /// The events on the project's files that are not generated.
    events: Vec<Placed>,
    /// Who worked on each file or in each folder, and when.
    touched: HashMap<BString, Vec<(Time, ProcessId)>>,
    /// For each command that was asked about, its events so far and where they stop. Turn after
    /// turn may speak of one check.
    since: RefCell<HashMap<usize, (NetEffects, usize)>>,
    today: OnceCell<Newest>,
}

impl<'a> Sources<'a> {
    /// Its answers hold unless it turns out that it [`Sources::lacks`] events outside `span`.
    pub fn read(judge: Judge<'a>, span: RangeInclusive<Seq>) -> Result<Sources<'a>> {
        let recording = judge.recording;
        let (mut events, mut touched) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        let mut outputs = HashMap::default();
        judge.events.each(&|run| run.overlaps(&span), &mut |placed| {
            let mut counts = false;
            for name in placed.event.altered().filter(|_| span.contains(&placed.seq)) {
                let path = recording.names.shown(name);
                let Some((root, rest)) = recording.timeline.project.locate(&path) else { continue };
                let kind = generated(rest);
                let is_source = match kind {
                    None => !components(rest).any(|part| part == b".git"),
                    // What git tracks is compared, whatever it is called.
                    Some(_) if recording.header.compared => recording.versions.has(name),
                    Some(Generated::Output) => {
                        check_behind(recording, &placed.cause()).is_none()
                            && !*outputs
                                .entry(path.clone())
                                .or_insert_with(|| judge.disk.is_generated(root, &path, false))
                    }
                    Some(_) => false,
                };
                counts |= is_source;
                let above = rest.rfind_byte(b'/').map(|slash| &rest[..slash]);
                let folder = split(&path).filter(|_| above.and_then(generated).is_none());
                let is_naming = !matches!(placed.event.operation, Operation::Write { .. });
                let own = (is_source
                    || kind.is_none_or(|it| it == Generated::Output) && folder.is_some())
                .then_some(path.as_slice());
                for path in own.into_iter().chain(folder.map(|it| it.0).filter(|_| is_naming)) {
                    touched
                        .entry(BString::from(path))
                        .or_default()
                        .push((placed.event.time, placed.event.process));
                }
            }
            if counts && !placed.owner.housekeeping && !placed.owner.checkout {
                events.push(placed);
            }
        })?;
        Ok(Sources {
            recording,
            needed: Cell::new((*span.start(), *span.end())),
            span,
            events,
            touched,
            since: RefCell::default(),
            today: OnceCell::new(),
        })
    }

    /// The span that it would have taken to give its answers so far, if that is wider.
    pub fn lacks(&self) -> Option<RangeInclusive<Seq>> {
        let (first, last) = self.needed.get();
        Some(first..=last).filter(|needed| *needed != self.span)
    }

    fn need(&self, from: Seq, to: Seq) {
        self.needed.update(|(first, last)| (first.min(from), last.max(to)));
    }

    fn net(&self) -> NetEffects {
        NetEffects::new(self.recording.header.witness).comparing(&self.recording.versions)
    }

    fn upto(&self, seq: Seq) -> usize {
        self.events.partition_point(|it| it.seq <= seq)
    }

    pub fn event(&self, seq: Seq) -> Option<Rc<Placed>> {
        self.events[..self.upto(seq)].last().filter(|it| it.seq == seq).cloned().map(Rc::new)
    }

    /// Whether the tree worked on any source between two commands.
    pub fn any_between(&self, first: usize, last: usize) -> bool {
        let commands = &self.recording.timeline.commands;
        self.need(commands[first].seq, commands[last].seq);
        let between = &self.events[self.upto(commands[first].seq)
            ..self.upto(commands[last].seq.max(commands[first].seq))];
        between
            .iter()
            .any(|it| !self.is_own(first, it) && it.event.altered().any(|it| !is_prose(&it.path)))
    }

    /// The scope's changes to files, less those that left them as they were.
    pub fn changed_in(&self, scope: Scope, to: Seq) -> Vec<Change> {
        let timeline = &self.recording.timeline;
        let (span, mut net) = (scope.span(timeline), self.net());
        self.need(*span.start(), to.min(*span.end()));
        let events = self.events[self.upto(span.start().saturating_sub(1))..].iter();
        let events = events.take_while(|it| it.seq <= to.min(*span.end()));
        events.filter(|it| scope.holds(timeline, &it.owner)).for_each(|it| net.push(it));
        self.real(net.changes())
    }

    fn real(&self, mut changes: Vec<Change>) -> Vec<Change> {
        changes.retain(|it| match it.effect {
            Effect::Transient | Effect::Metadata => false,
            Effect::Renamed => true,
            _ => {
                it.kind != FileType::Dir && it.compared().same != Some(true) && !self.is_output(it)
            }
        });
        changes
    }

    /// Whether it is a program or a report that some check made.
    fn is_output(&self, change: &Change) -> bool {
        let (path, check) = (&change.name.path, check_behind(self.recording, &change.cause));
        check.is_some_and(|kind| kind != Some(Kind::Lint))
            && (is_report(path) || !basename(path).contains(&b'.'))
    }

    /// Whether the event is the command's own output.
    fn is_own(&self, command: usize, placed: &Placed) -> bool {
        let (timeline, outcomes) = (&self.recording.timeline, self.recording.outcomes());
        let Some(by) = timeline.command_index(placed.event.process, placed.seq) else {
            return false;
        };
        let (ours, theirs) = (&timeline.commands[command], &timeline.commands[by]);
        let is_copy = basename(&theirs.exec.program) == b"tee"
            && theirs.owner.call == ours.owner.call
            && timeline
                .ended(ours.process)
                .is_none_or(|end| theirs.seq < end.0 || theirs.process.0 == ours.process.0 + 1);
        let mut line = std::iter::successors(Some(by), |&it| outcomes.parent(it));
        is_copy || line.find(|&it| it <= command) == Some(command)
    }

    /// The sources that are not as they were when a command began, by recorded events.
    pub fn changed_since(&self, command: usize, is_past: impl Fn(&Placed) -> bool) -> Vec<BString> {
        let began = self.recording.timeline.commands[command].seq;
        self.need(began, began);
        let first = self.upto(began);
        let last = first + self.events[first..].partition_point(is_past);
        let mut since = self.since.borrow_mut();
        let (mut net, next) =
            since.remove(&command).filter(|it| it.1 <= last).unwrap_or_else(|| (self.net(), first));
        self.events[next..last]
            .iter()
            .filter(|it| !self.is_own(command, it))
            .for_each(|it| net.push(it));
        let changes = self.real(net.changes());
        since.insert(command, (net, last));
        let names = changes.iter().flat_map(|it| it.from.iter().chain([&it.name]));
        let paths = names.map(|it| self.recording.names.shown(it));
        paths.filter(|it| self.is_source(it)).collect()
    }

    fn is_source(&self, path: &[u8]) -> bool {
        self.recording.timeline.project.locate(path).is_some_and(|(_, rest)| !is_prose(rest))
    }

    /// Those that changed within a stretch of the wall clock, and by no recorded event.
    pub fn changed_by_others(&self, others: Others, after: i128, until: i128) -> Vec<BString> {
        let found = match others {
            Others::Stored(stored) => stored,
            Others::Today(disk) => self.today.get_or_init(|| {
                let roots = self.recording.timeline.project.roots.iter();
                let seen: Vec<_> = roots
                    .filter(|it| reachable(self.recording, disk, it).as_ref() == Some(it))
                    .cloned()
                    .collect();
                newest(disk, &seen, self.recording.wall(0), usize::MAX)
            }),
            Others::Unknown => return Vec::new(),
        };
        let rest = &found.files[found.files.partition_point(|it| it.changed > until)..];
        let recent = &rest[..rest.partition_point(|it| it.changed > after)];
        // A folder changes with each file that is saved in it, and alone shows one that has gone.
        let is_for_a_file = |at: usize| {
            let near = |it: &&Recent| (it.changed - recent[at].changed).abs() < SLACK;
            let mut near = recent[..at]
                .iter()
                .rev()
                .take_while(near)
                .chain(recent[at + 1..].iter().take_while(near));
            near.any(|it| split(&it.path).is_some_and(|it| it.0 == recent[at].path))
        };
        let counts = |&(at, it): &(usize, &Recent)| {
            let is_ignored = it.is_ignored && !basename(&it.path).starts_with(b".env");
            let is_explained = || self.explains(it) || it.is_folder && is_for_a_file(at);
            !is_ignored && self.is_source(&it.path) && !is_explained()
        };
        let paths: Vec<_> =
            recent.iter().enumerate().filter(counts).map(|it| it.1.path.clone()).collect();
        if !paths.is_empty() {
            // A process that began to write it long before may have gone on.
            self.need(0, Seq::MAX);
        }
        paths
    }

    fn explains(&self, file: &Recent) -> bool {
        let recording = self.recording;
        // Only the first of a process's writes is recorded, and an event is stamped before its effect.
        let covers = |&(time, process): &(Time, ProcessId)| {
            let end = if file.is_folder {
                Some(time)
            } else {
                recording.timeline.ended(process).map(|it| it.1)
            };
            end.is_none_or(|end| file.changed <= recording.wall(end) + SLACK / 4)
        };
        let touches = self.touched.get(&file.path).map_or(&[][..], Vec::as_slice);
        let before = touches.partition_point(|it| recording.wall(it.0) - SLACK <= file.changed);
        touches[..before].iter().rev().take(8).any(covers)
    }
}

/// The kind of the check that did it, if one did.
fn check_behind(recording: &Recording, cause: &Cause) -> Option<Option<Kind>> {
    let command = recording.timeline.command_index(cause.process, cause.seq)?;
    Some(recording.outcomes().check_of(command)?.kind)
}

/// Whether a file is named, or kept, as tests are. `path` is from the project's root.
pub fn is_test(path: &[u8]) -> bool {
    let path = [b"/", path].concat();
    let stem = basename(&path).rsplit_once_str(".").map_or(basename(&path), |it| it.0);
    let in_folder = ["/test/", "/tests/", "/__tests__/", "/spec/", "/e2e/", "/__snapshots__/"]
        .iter()
        .any(|it| path.contains_str(it));
    let by_name = stem.starts_with(b"test_")
        || matches!(stem, b"test" | b"tests" | b"conftest")
        || ["_test", "_tests", ".test", ".spec", "_spec", "Test", "Tests"]
            .iter()
            .any(|it| stem.ends_with_str(it));
    in_folder || by_name || path.ends_with(b".bats")
}
