//! `show`: turns, their calls, and what no call did.

use std::collections::BTreeMap;

use super::work::{Lines, REMARKS};
use super::{BOLD, DIM, Layout, Line, PLAIN, RED, YELLOW};
use crate::claims::message::Review;
use crate::facts::{ExitStatus, Seq};
use crate::paths::within;
use crate::receipt::names::from_home;
use crate::receipt::timeline::{Basis, CallIx, Missing, TurnIx};
use crate::receipt::{Cause, Change, Failure, Part, Receipt, Recording, Scope};
use crate::render::json::receipt::About;
use crate::render::noise;
use crate::render::text::{self, clip, count, one_line, safe};
use crate::whereabouts::backing::Backing;

/// What a receipt tells besides its changes.
#[derive(Default)]
pub struct Annex {
    pub reviews: Vec<Review>,
    pub backing: Backing,
}

/// A receipt being written, whole or a piece at a time. It needs the scope's [`Part::disjoint`].
pub struct Page<'a> {
    pub recording: &'a Recording,
    pub scope: Scope,
    pub receipt: &'a Receipt,
    pub annex: &'a Annex,
    /// Fold and hide nothing.
    pub all: bool,
    pub layout: &'a Layout,
    pub out: String,
}

/// More commands than this that belong to no call are shown as one.
const STRAY_COMMANDS: usize = 5;
/// Deeper calls are indented no further.
const DEEPEST: usize = 8;
/// Parts of the names of tools that only look.
const LOOKING: [&str; 7] = ["read", "grep", "glob", "search", "list", "fetch", "todo"];

impl<'a> Page<'a> {
    pub fn whole(mut self) -> String {
        self.heading();
        for turn in self.scope.turns(&self.recording.timeline) {
            self.turn_heading(turn);
            self.calls(turn);
            self.turn_ending(turn);
        }
        self.outside_turns();
        self.footer();
        self.out
    }

    pub fn heading(&mut self) {
        let (header, about) = (&self.recording.header, About::new(self.recording));
        let subject = about.target.map_or_else(|| text::command(&header.command), safe);
        let status = match (about.status, about.exit) {
            ("live", _) => "still recording".into(),
            (_, Some(code @ 1..)) => format!("exit {code}"),
            _ => String::new(),
        };
        let tail = Line::default()
            .note(DIM, format!("in {}", safe(from_home(header, &header.project))))
            .note(DIM, self.layout.date(self.recording.timestamp(0)))
            .note(YELLOW, status);
        let line = Line::default().add(DIM, "recording ").add(PLAIN, safe(&header.id));
        let line = line.note(BOLD, safe(header.name.as_deref().unwrap_or_default()));
        let room = self.layout.columns().saturating_sub(line.width + tail.width + 2).max(24);
        line.note(PLAIN, clip(&subject, room)).join(tail).end(&mut self.out);
    }

    pub fn turn_heading(&mut self, index: TurnIx) {
        let turn = &self.recording.timeline.turns[index.0];
        let number = self.recording.timeline.label(index).to_string();
        let prompt = turn.prompt.as_ref().map(|prompt| {
            format!("\"{}\"", self.fit(&one_line(prompt.as_bytes()), self.layout.columns() - 24))
        });
        // An agent's own ID for a turn is long, and its number does as well.
        let id = if turn.id != number && (self.all || prompt.is_none()) {
            safe(&turn.id)
        } else {
            String::new()
        };
        self.out.push('\n');
        Line::default()
            .add(BOLD, format!("turn {number}"))
            .note(PLAIN, prompt.unwrap_or_default())
            .note(DIM, id)
            .note(RED, lacking(turn.missing))
            .end(&mut self.out);
    }

    fn calls(&mut self, turn: TurnIx) {
        let timeline = &self.recording.timeline;
        let listed: Vec<_> = self.scope.calls(timeline, turn).collect();
        let mut children = BTreeMap::<_, Vec<_>>::new();
        for &call in &listed {
            let parent =
                timeline.calls[call.0].parent.filter(|it| listed.binary_search(it).is_ok());
            children.entry(parent).or_default().push(call);
        }
        let under = |parent| children.get(&parent).map_or(&[][..], Vec::as_slice);
        let mut open = vec![under(None)];
        while let Some(calls) = open.pop() {
            let depth = open.len();
            let idle = |call: &&CallIx| under(Some(**call)).is_empty() && self.only_looked(**call);
            match (calls, calls.iter().take_while(idle).count()) {
                ([], _) => {}
                (_, idle @ 3..) => {
                    self.looks(&calls[..idle], depth);
                    open.push(&calls[idle..]);
                }
                ([call, rest @ ..], _) => {
                    self.call(*call, depth, 0);
                    open.extend([rest, under(Some(*call))]);
                }
            }
        }
    }

    fn only_looked(&self, index: CallIx) -> bool {
        let call = &self.recording.timeline.calls[index.0];
        let tool = call.tool.as_deref().unwrap_or_default().to_lowercase();
        let (changes, failures) = self.visible(Part::Own(index), 0);
        !self.all
            && LOOKING.iter().any(|word| tool.contains(word))
            && call.missing.is_complete()
            && changes.is_empty()
            && failures.is_empty()
    }

    fn looks(&mut self, calls: &[CallIx], depth: usize) {
        let mut tools = BTreeMap::<_, usize>::new();
        for call in calls {
            *tools.entry(&self.recording.timeline.calls[call.0].tool).or_default() += 1;
        }
        let each = |(tool, times): (&Option<String>, usize)| {
            format!("{times} {}", safe(tool.as_deref().unwrap_or_default()))
        };
        let tools: Vec<_> = tools.into_iter().map(each).collect();
        let text =
            format!("{} that changed nothing: {}", count(calls.len(), "call"), tools.join(", "));
        Line::at(indent(depth)).add(DIM, text).end(&mut self.out);
    }

    /// A call, with what it did after the fact numbered `after`. With nothing new, only the first
    /// time is anything written.
    pub fn call(&mut self, index: CallIx, depth: usize, after: Seq) {
        let timeline = &self.recording.timeline;
        let call = &timeline.calls[index.0];
        let (changes, failures) = self.visible(Part::Own(index), after);
        if after > 0 && changes.is_empty() && failures.is_empty() {
            return;
        }
        let first = || Some(text::shell(&timeline.commands[*call.commands.first()?].exec.argv));
        let command = call.command.as_ref().map(|text| one_line(text.as_bytes())).or_else(first);
        let (style, status) = match call.exit {
            Some(ExitStatus::Code(0)) => (DIM, "exit 0".into()),
            Some(ExitStatus::Code(code)) => (RED, format!("exit {code}")),
            Some(ExitStatus::Signal(signal)) => (RED, format!("signal {signal}")),
            None if call.ended.is_none()
                && timeline.end.is_none()
                && !self.recording.ended_early() =>
            {
                (YELLOW, "running".into())
            }
            None => (DIM, String::new()),
        };
        let guessed = |basis| changes.iter().any(|it| it.cause.owner.basis == Some(basis));
        let guess = if guessed(Basis::Window) { "by timing" } else { "" };
        let tail = Line::default()
            .note(DIM, safe(&call.id))
            .note(style, status)
            .note(DIM, guess)
            .note(RED, lacking(call.missing));
        let head = match &call.tool {
            Some(tool) => Line::at(indent(depth)).add(BOLD, safe(tool)).add(PLAIN, "  "),
            None => Line::at(indent(depth)).add(BOLD, "$ "),
        };
        self.headline(head, &command.unwrap_or_default(), tail);
        self.work(depth, &changes, &failures);
    }

    pub fn turn_ending(&mut self, index: TurnIx) {
        if self.scope.call().is_some() {
            return self.maybe_this_calls(index);
        }
        self.no_call(Some(index), 0);
        let turn = &self.recording.timeline.turns[index.0];
        if let Some(said) = &turn.said {
            let said = self.fit(&one_line(said.as_bytes()), self.layout.columns() - 10);
            Line::at(2).add(DIM, format!("said  \"{said}\"")).end(&mut self.out);
        }
        if let Some(review) = self.annex.reviews.iter().find(|it| it.scope == Scope::Turn(index)) {
            super::review::under_turn(self, review);
        }
        if let Some(processes) =
            super::notes::processes(self.recording, &turn.survivors, *turn.span.end())
        {
            let text = format!("still running when the turn ended: {processes}");
            Line::at(2).add(YELLOW, text).end(&mut self.out);
        }
    }

    pub fn outside_turns(&mut self) {
        let (changes, failures) = self.visible(Part::NoCall(None), 0);
        if changes.is_empty() && failures.is_empty() {
            return;
        }
        self.out.push('\n');
        if !self.recording.timeline.turns.is_empty() {
            Line::default().add(BOLD, "outside every turn").end(&mut self.out);
        }
        self.no_call(None, 0);
    }

    /// What is no call's for certain: by the calls that it may be, or by the command that did it.
    pub fn no_call(&mut self, turn: Option<TurnIx>, after: Seq) {
        let (changes, failures) = self.visible(Part::NoCall(turn), after);
        let (upkeep, changes): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|change| change.cause.owner.housekeeping && !self.all);
        self.strays(changes, failures);
        if !upkeep.is_empty() {
            self.lines(2).housekeeping(&upkeep);
        }
    }

    fn maybe_this_calls(&mut self, turn: TurnIx) {
        let (mut changes, _) = self.visible(Part::NoCall(Some(turn)), 0);
        changes.retain(|it| self.scope.may_hold(&self.recording.timeline, &it.cause.owner));
        self.strays(changes, Vec::new());
    }

    fn strays(&mut self, changes: Vec<&'a Change>, failures: Vec<&'a Failure>) {
        let recording = self.recording;
        let doer = |cause: &'a Cause| match cause.owner.basis {
            Some(Basis::Ambiguous) => Doer::OneOf(&cause.owner.candidates),
            _ => {
                let command = recording.command_behind(cause);
                Doer::Command(
                    cause.owner.housekeeping,
                    command.map(|it| (it.seq, &it.exec.argv[..])),
                )
            }
        };
        let causes = changes.iter().map(|it| &it.cause).chain(failures.iter().map(|it| &it.cause));
        let doers: std::collections::BTreeSet<_> = causes.map(doer).collect();
        let commands = doers.iter().filter(|doer| matches!(doer, Doer::Command(..))).count();
        let key = |cause| match doer(cause) {
            Doer::Command(..) if commands > STRAY_COMMANDS && !self.all => Doer::Many(commands),
            doer => doer,
        };
        let mut groups = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        changes.into_iter().for_each(|it| groups.entry(key(&it.cause)).or_default().0.push(it));
        failures.into_iter().for_each(|it| groups.entry(key(&it.cause)).or_default().1.push(it));
        for (doer, (changes, failures)) in groups {
            self.stray_heading(&doer, &changes);
            self.work(0, &changes, &failures);
        }
    }

    fn stray_heading(&mut self, doer: &Doer, changes: &[&Change]) {
        let Recording { timeline, names, header, .. } = self.recording;
        let in_project = |it: &&Change| within(&names.shown(&it.name), &header.project).is_some();
        let style = if changes.iter().any(in_project) { YELLOW.bold() } else { BOLD };
        let head = match doer {
            Doer::OneOf(_) => Line::at(2).add(YELLOW.bold(), "unclear  "),
            Doer::Command(true, _) => Line::at(2).add(DIM, "housekeeping  "),
            // With no calls at all, there is nothing for this to stand out from.
            _ if timeline.calls.is_empty() => Line::at(2).add(BOLD, "$ "),
            _ => Line::at(2).add(style, "no call  "),
        };
        let text = match doer {
            Doer::OneOf([]) => "by a process whose call was not recorded".into(),
            Doer::OneOf(calls) => {
                let ids: Vec<_> =
                    calls.iter().map(|call| safe(&timeline.calls[call.0].id)).collect();
                format!("perhaps by {}", ids.join(" or "))
            }
            Doer::Command(_, Some((_, argv))) => text::shell(argv),
            Doer::Command(_, None) => "an unknown command".into(),
            Doer::Many(commands) => format!("({})", count(*commands, "command")),
        };
        self.headline(head, &text, Line::default());
    }

    pub fn footer(&mut self) {
        self.out.push('\n');
        super::notes::footer(self);
    }

    fn headline(&mut self, head: Line, text: &str, tail: Line) {
        let room = self.layout.columns().saturating_sub(head.width + tail.width).max(24);
        head.add(PLAIN, self.fit(text, room)).pad(REMARKS).join(tail).end(&mut self.out);
    }

    fn work(&mut self, depth: usize, changes: &[&Change], failures: &[&Failure]) {
        let mut lines = self.lines(indent(depth) + 2);
        lines.changes(changes);
        lines.failures(failures);
    }

    fn lines(&mut self, indent: usize) -> Lines<'_> {
        Lines {
            recording: self.recording,
            backing: &self.annex.backing,
            all: self.all,
            indent,
            out: &mut self.out,
        }
    }

    fn visible(&self, part: Part, after: Seq) -> (Vec<&'a Change>, Vec<&'a Failure>) {
        let work = self.receipt.work(part);
        let shows = |it: &&Change| it.cause.seq > after && (self.all || it.is_lasting());
        let mut failures = match self.all {
            true => work.failed.iter().collect(),
            false => noise::notable(self.recording, work),
        };
        failures.retain(|failure| failure.cause.seq > after);
        (work.changes.iter().filter(shows).collect(), failures)
    }

    fn fit(&self, text: &str, room: usize) -> String {
        if self.all { text.into() } else { clip(text, room) }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Doer<'a> {
    OneOf(&'a [CallIx]),
    /// Whether it was housekeeping, and the exec's number and arguments.
    Command(bool, Option<(Seq, &'a [bstr::BString])>),
    Many(usize),
}

fn indent(depth: usize) -> usize {
    2 + 2 * depth.min(DEEPEST)
}

fn lacking(missing: Missing) -> String {
    match missing {
        Missing { lost: 0, gap: false } => String::new(),
        Missing { lost: 0, .. } => "not all recorded".into(),
        Missing { lost, .. } => format!("{} lost", count(lost, "event")),
    }
}
