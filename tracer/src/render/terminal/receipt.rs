//! `show`: turns, their calls, and what no call did.

use std::collections::BTreeMap;

use super::outcomes;
use super::summary::remark;
use super::work::{LABEL, Lines};
use super::{BOLD, DIM, Layout, Line, PLAIN, RED, REMARKS, YELLOW};
use crate::facts::command::{basename, is_shell};
use crate::facts::{ExitStatus, Seq};
use crate::paths::within;
use crate::receipt::timeline::{Basis, CallIx, TurnIx};
use crate::receipt::{Change, Failure, Part, Recording, Scope, checks};
use crate::report::folding::{Class, generated_line};
use crate::report::summary::lacking;
use crate::report::text::{self, clip, count, one_line, safe};
use crate::report::view::{Doer, Row, View, review_of};

/// Some turns of a receipt, being written.
pub struct Page<'a> {
    pub(super) view: View<'a>,
    layout: &'a Layout,
    pub(super) out: String,
}

/// Deeper calls are indented no further.
const DEEPEST: usize = 8;

impl<'a> Page<'a> {
    pub fn new(view: View<'a>, layout: &'a Layout) -> Page<'a> {
        Page { view, layout, out: String::new() }
    }

    /// Each of these turns in full. `None` is what lies outside every turn.
    pub fn turns(mut self, turns: &[Option<TurnIx>]) -> String {
        for &turn in turns {
            let Some(turn) = turn else {
                self.outside_turns();
                continue;
            };
            self.turn_heading(turn);
            for (row, depth) in self.view.rows(turn) {
                match row {
                    Row::Call(call) => self.call(call, depth, 0),
                    Row::Quiet(calls) => self.quiet(&calls, depth),
                }
            }
            self.turn_ending(turn);
        }
        self.out
    }

    pub fn turn_heading(&mut self, index: TurnIx) {
        let turn = &self.view.recording.timeline.turns[index.0];
        let number = self.view.recording.timeline.label(index).to_string();
        let prompt = turn.prompt.as_ref().map(|prompt| {
            format!("\"{}\"", self.fit(&one_line(prompt.as_bytes()), self.layout.columns() - 24))
        });
        // An agent's own ID for a turn is long, and its number does as well.
        let id = if turn.id != number && (self.view.all || prompt.is_none()) {
            safe(&turn.id)
        } else {
            String::new()
        };
        self.out.push('\n');
        Line::default()
            .add(BOLD, format!("turn {number}"))
            .note(PLAIN, prompt.unwrap_or_default())
            .note(DIM, id)
            .note(RED, lacking(turn.missing).unwrap_or_default())
            .end(&mut self.out);
    }

    fn quiet(&mut self, calls: &[CallIx], depth: usize) {
        let (timeline, mut tools, mut programs) =
            (&self.view.recording.timeline, BTreeMap::<_, usize>::new(), Vec::new());
        for call in calls.iter().map(|call| &timeline.calls[call.0]) {
            *tools.entry(call.tool.as_deref().unwrap_or("shell")).or_default() += 1;
            let typed = call.command.as_deref().filter(|_| !call.commands.is_empty());
            let program = typed.and_then(|it| it.split_whitespace().next());
            let program = program
                .filter(|it| !is_shell(it.as_bytes()))
                .map(|it| safe(basename(it.as_bytes())));
            programs.extend(program.filter(|it| programs.len() < 8 && !programs.contains(it)));
        }
        let tools: Vec<_> =
            tools.iter().map(|(tool, times)| format!("{times} {}", safe(tool))).collect();
        let has_changes = calls.iter().any(|&it| !self.view.visible(Part::Own(it), 0).0.is_empty());
        let what = if has_changes { "only caches or git's files" } else { "nothing" };
        let mut text =
            format!("{} that changed {what}: {}", count(calls.len(), "call"), tools.join(", "));
        if !programs.is_empty() {
            text += &format!(" ({})", programs.join(", "));
        }
        let room = self.layout.columns() - indent(depth);
        Line::at(indent(depth)).add(DIM, clip(&text, room)).end(&mut self.out);
    }

    /// A call, with what it did after the fact numbered `after`. With nothing new, only the first
    /// time is anything written.
    pub fn call(&mut self, index: CallIx, depth: usize, after: Seq) {
        let timeline = &self.view.recording.timeline;
        let call = &timeline.calls[index.0];
        let (changes, failures) = self.view.visible(Part::Own(index), after);
        let deeds = self.view.deeds(checks::Doer::Call(index), after);
        if after > 0 && changes.is_empty() && failures.is_empty() && deeds.is_empty() {
            return;
        }
        let first = || Some(text::shell(&timeline.commands[*call.commands.first()?].exec.argv));
        let command = call.command.as_ref().map(|text| one_line(text.as_bytes())).or_else(first);
        let (style, status) = match call.exit {
            _ if call.denied => (YELLOW, "denied".into()),
            Some(ExitStatus::Code(0)) => (DIM, "exit 0".into()),
            Some(ExitStatus::Code(code)) => (RED, format!("exit {code}")),
            Some(ExitStatus::Signal(signal)) => (RED, format!("signal {signal}")),
            None if call.ended.is_none()
                && timeline.end.is_none()
                && !self.view.recording.ended_early() =>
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
            .note(RED, lacking(call.missing).unwrap_or_default());
        let head = match &call.tool {
            Some(tool) => Line::at(indent(depth)).add(BOLD, safe(tool)).add(PLAIN, "  "),
            None => Line::at(indent(depth)).add(BOLD, "$ "),
        };
        self.headline(head, &command.unwrap_or_default(), tail);
        outcomes::deeds(&deeds, indent(depth) + 2, self.view.all, &mut self.out);
        self.work(depth, &changes, &failures);
    }

    pub fn turn_ending(&mut self, index: TurnIx) {
        if self.view.scope.call().is_some() {
            return self.maybe_this_calls(index);
        }
        self.no_call(Some(index), 0);
        let turn = &self.view.recording.timeline.turns[index.0];
        let before = turn.said_before.iter().map(|said| (said, "sent back"));
        for (said, remark) in before.chain(turn.said.iter().map(|said| (said, ""))) {
            let said =
                self.fit(&one_line(said.as_bytes()), self.layout.columns() - 10 - remark.len());
            Line::at(2)
                .add(DIM, format!("said  \"{said}\""))
                .note(YELLOW, remark)
                .end(&mut self.out);
        }
        if let Some(review) = review_of(&self.view.annotations.reviews, index) {
            super::review::under_turn(self.view, review, self.layout, &mut self.out);
        }
        if let Some(processes) =
            super::notes::processes(self.view.recording, &turn.survivors, *turn.span.end())
        {
            let text = format!("still running when the turn ended: {processes}");
            Line::at(2).add(YELLOW, text).end(&mut self.out);
        }
    }

    pub fn outside_turns(&mut self) {
        let (changes, failures) = self.view.visible(Part::NoCall(None), 0);
        let has_deeds = self.view.scope == Scope::All
            && !self.view.deeds(checks::Doer::NoCall(None), 0).is_empty();
        if changes.is_empty() && failures.is_empty() && !has_deeds {
            return;
        }
        self.out.push('\n');
        if !self.view.recording.timeline.turns.is_empty() {
            Line::default().add(BOLD, "outside every turn").end(&mut self.out);
        }
        self.no_call(None, 0);
    }

    /// What is no call's for certain: by the calls that it may be, or by the command that did it.
    pub fn no_call(&mut self, turn: Option<TurnIx>, after: Seq) {
        let (changes, failures) = self.view.visible(Part::NoCall(turn), after);
        self.strays(changes, failures);
        let deeds = self.view.deeds(checks::Doer::NoCall(turn), after);
        let has_calls = !self.view.recording.timeline.calls.is_empty();
        if !deeds.is_empty() && has_calls {
            Line::at(2).add(BOLD, "no call").end(&mut self.out);
        }
        outcomes::deeds(&deeds, if has_calls { 4 } else { 2 }, self.view.all, &mut self.out);
    }

    fn maybe_this_calls(&mut self, turn: TurnIx) {
        let (mut changes, _) = self.view.visible(Part::NoCall(Some(turn)), 0);
        changes
            .retain(|it| self.view.scope.may_hold(&self.view.recording.timeline, &it.cause.owner));
        self.strays(changes, Vec::new());
    }

    fn strays(&mut self, changes: Vec<&'a Change>, failures: Vec<&'a Failure>) {
        for (doer, (changes, failures)) in self.view.by_doer(changes, failures) {
            self.stray_heading(&doer, &changes);
            self.work(0, &changes, &failures);
        }
    }

    fn stray_heading(&mut self, doer: &Doer, changes: &[&Change]) {
        let Recording { timeline, names, header, .. } = self.view.recording;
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

    fn headline(&mut self, head: Line, text: &str, tail: Line) {
        let room = self.layout.columns().saturating_sub(head.width + tail.width).max(24);
        head.add(PLAIN, self.fit(text, room)).pad(REMARKS).join(tail).end(&mut self.out);
    }

    fn work(&mut self, depth: usize, changes: &[&Change], failures: &[&Failure]) {
        let (View { recording, annotations, all, .. }, indent) = (self.view, indent(depth) + 2);
        let is_folded =
            |it: &&Change| !all && annotations.folding.class(recording, it) == Class::Generated;
        let (generated, changes): (Vec<_>, Vec<_>) = changes.iter().copied().partition(is_folded);
        self.lines(indent).changes(&changes);
        if let Some(line) = generated_line(recording, &generated) {
            let start = Line::at(indent).add(DIM, line.label).pad(indent + LABEL);
            let text = start.add(DIM, self.layout.phrase(&line.text));
            text.pad(REMARKS).note(DIM, remark(&line)).end(&mut self.out);
        }
        self.lines(indent).failures(failures);
    }

    fn lines(&mut self, indent: usize) -> Lines<'_> {
        Lines {
            recording: self.view.recording,
            in_git: &self.view.annotations.in_git,
            counts: &self.view.annotations.lines,
            all: self.view.all,
            indent,
            out: &mut self.out,
        }
    }

    fn fit(&self, text: &str, room: usize) -> String {
        if self.view.all { text.into() } else { clip(text, room) }
    }
}

fn indent(depth: usize) -> usize {
    2 + 2 * depth.min(DEEPEST)
}
