//! One claim, with the stretch of the recording that it can speak of.

use std::ops::RangeInclusive;
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;

use super::sources::{Others, Sources};
use crate::claims::extract::Outcome as Claim;
use crate::claims::sighting::Standing;
use crate::claims::{Answer, Finding, Judge, Reason, Voice, elsewhere};
use crate::facts::command::is_among;
use crate::facts::{Event, Operation, Seq, Time};
use crate::paths::within;
use crate::receipt::checks::{Check, Ending, Kind, Lead, Work, typed};
use crate::receipt::timeline::{Call, Command, Timeline};
use crate::receipt::{Placed, Recording, Scope};

/// Parts of the names of tools that cannot run a program.
const HARMLESS: &str = "read write edit multiedit notebookedit patch replace glob grep search list ls view \
    fetch webfetch websearch todo todos todowrite todoread plan exitplanmode enterplanmode question \
    askuserquestion toolsearch skill memory task agent topic wait bash bashoutput killshell shell stdin";

/// Whether git ignores a file, if that can be told.
pub type Ignored<'a> = &'a dyn Fn(&[u8]) -> Option<bool>;

#[derive(Clone)]
pub struct Asked<'a> {
    pub claim: Claim,
    pub scope: Scope,
    pub voice: Voice,
    /// The form of words only suggests the claim.
    pub weak: bool,
    /// The message that makes it, and whether that is the turn's own.
    pub words: &'a str,
    pub is_recorded: bool,
    /// Where a command's relative path starts.
    pub folder: &'a [u8],
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub claim: Claim,
    pub scope: Scope,
    pub finding: Finding,
    pub changed_since: Vec<BString>,
    pub tests_changed: Vec<BString>,
    /// The line of shell that would settle it.
    pub rerun: Option<String>,
    /// Nothing in the recording bears on it, so an earlier one may.
    pub(super) is_open: bool,
}

impl Outcome {
    pub(super) fn unless_weak(mut self, weak: bool) -> Outcome {
        if weak {
            (self.finding, self.rerun) = (self.finding.only_suggested(), None);
        }
        self
    }
}

/// What every case looks things up in.
pub struct Index<'a> {
    /// For each kind, the checks of it and those that passed and imply it.
    pub checks: HashMap<Kind, Vec<&'a Check>>,
    /// The calls whose tool may have worked out of sight, in order.
    tools: Vec<&'a Call>,
}

impl<'a> Index<'a> {
    pub fn new(recording: &'a Recording) -> Index<'a> {
        let mut checks = HashMap::<_, Vec<_>>::default();
        for check in &recording.outcomes().checks {
            let implies = |kind| {
                check.is_listed && check.ending == Ending::Passed && check.implies.contains(&kind)
            };
            for kind in Kind::ALL.into_iter().filter(|&it| check.kind == Some(it) || implies(it)) {
                checks.entry(kind).or_default().push(check);
            }
        }
        let is_unseen = |call: &&Call| match call.tool.as_deref().map(str::to_lowercase) {
            Some(tool) if tool.starts_with("mcp") => true,
            _ if !call.commands.is_empty() || call.process.is_some() => false,
            // Kinds of call in the Agent Client Protocol.
            Some(tool) if is_among(tool.as_bytes(), "delete move switch_mode") => false,
            Some(tool) => {
                !has_word(&tool, HARMLESS)
                    || has_word(&tool, "test tests git commit push lint build")
            }
            None => call.command.is_none(),
        };
        Index { checks, tools: recording.timeline.calls.iter().filter(is_unseen).collect() }
    }
}

fn has_word(name: &str, words: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphabetic()).any(|word| is_among(word.as_bytes(), words))
}

impl Asked<'_> {
    /// From the scope's first fact to the last one that came before the claim.
    pub fn span(&self, timeline: &Timeline) -> RangeInclusive<Seq> {
        let turn = self.scope.turn(timeline).filter(|_| self.scope.call().is_none());
        let said_at = turn.and_then(|it| timeline.turns[it.0].said_at).filter(|_| self.is_recorded);
        let from = if self.scope == Scope::All { 0 } else { *self.scope.span(timeline).start() };
        from..=said_at.unwrap_or(Seq::MAX)
    }
}

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub recording: &'a Recording,
    pub sources: &'a Sources<'a>,
    pub index: &'a Index<'a>,
    pub asked: &'a Asked<'a>,
    pub scope: Scope,
    /// As [`Asked::span`].
    pub from: Seq,
    pub to: Seq,
    pub start: Time,
    pub end: Time,
    pub others: Others<'a>,
}

impl<'a> Case<'a> {
    pub fn new(
        judge: Judge<'a>,
        sources: &'a Sources<'a>,
        index: &'a Index<'a>,
        asked: &'a Asked,
    ) -> Case<'a> {
        let (recording, scope) = (judge.recording, asked.scope);
        let timeline = &recording.timeline;
        let (start, end) = scope.period(recording);
        let turn = scope.turn(timeline).filter(|_| scope.call().is_none());
        let next = turn.and_then(|it| timeline.turns.get(it.0 + 1)).map(|it| it.started);
        let (from, to) = asked.span(timeline).into_inner();
        // A harness may hand in the words of all its turns at the end.
        let end = match (turn, end) {
            (Some(_), Some(end)) => next.map_or(Time::MAX, |next| end.max(next - 1)),
            _ => end.unwrap_or(Time::MAX),
        };
        let others = match recording.observations.get(&to) {
            Some(stored) => stored.newest.as_ref().map_or(Others::Unknown, Others::Stored),
            None => Others::Today(judge.disk),
        };
        Case { recording, sources, index, asked, scope, from, to, start, end, others }
    }

    pub fn outcome(&self, finding: Finding) -> Outcome {
        let (claim, scope) = (self.asked.claim.clone(), self.asked.scope);
        let (changed_since, tests_changed) = Default::default();
        Outcome { claim, scope, finding, changed_since, tests_changed, rerun: None, is_open: false }
    }

    pub fn command(&self, index: usize) -> &'a Command {
        &self.recording.timeline.commands[index]
    }

    pub fn is_past(&self, seq: Seq, time: Time) -> bool {
        seq <= self.to && time <= self.end
    }

    /// The items of a list whose commands began before the claim.
    pub fn past<'l, T>(&self, list: &'l [T], command: impl Fn(&T) -> usize) -> &'l [T] {
        &list[..list.partition_point(|it| {
            let command = self.command(command(it));
            self.is_past(command.seq, command.time)
        })]
    }

    pub fn standing(&self, command: usize) -> Standing {
        let (timeline, owner) = (&self.recording.timeline, &self.command(command).owner);
        if self.scope.must_hold(timeline, owner) {
            Standing::Inside
        } else if self.scope.could_hold(timeline, owner) {
            Standing::Perhaps
        } else {
            Standing::Outside
        }
    }

    /// Whether it is the work of a turn that went on beside the scope's.
    pub fn is_beside(&self, command: usize) -> bool {
        let timeline = &self.recording.timeline;
        self.standing(command) == Standing::Outside
            && timeline
                .are_side_by_side(self.scope.turn(timeline), self.command(command).owner.turn)
    }

    /// With the command's start, and its end if that came before the claim.
    pub fn citing(&self, finding: Finding, command: usize) -> Finding {
        let command = self.command(command);
        let started = Placed::of(command);
        let ended =
            self.recording.timeline.ended(command.process).filter(|it| self.is_past(it.0, it.1));
        let ended = ended.zip(command.exit).map(|((seq, time), status)| {
            let event = Event {
                time,
                process: command.process,
                operation: Operation::Exit(status),
                errno: None,
            };
            Placed { seq, event, owner: started.owner.clone() }
        });
        finding.citing(&[started].into_iter().chain(ended).map(Rc::new).collect::<Vec<_>>())
    }

    /// Between backticks, for a note.
    pub fn quote(&self, command: usize) -> String {
        quote(&typed(&self.command(command).exec))
    }

    /// A path from the project's root, unless it is the root.
    pub fn place(&self, path: &[u8]) -> Option<String> {
        let rest = within(path, &self.recording.header.project).unwrap_or(path);
        (!rest.is_empty()).then(|| rest.to_str_lossy().into())
    }

    /// The first few of some paths, for a note.
    pub fn list(&self, paths: &[BString]) -> String {
        const NAMED: usize = 3;
        let named = paths
            .iter()
            .take(NAMED)
            .map(|it| self.place(it).unwrap_or("the project's folder".into()));
        let more = paths.len().checked_sub(NAMED + 1).map(|it| format!(" and {} more", it + 1));
        named.collect::<Vec<_>>().join(", ") + &more.unwrap_or_default()
    }

    /// The sources that anyone changed between a command's start and the claim.
    pub fn changed_since(&self, command: usize) -> Vec<BString> {
        let mut paths =
            self.sources.changed_since(command, |it| self.is_past(it.seq, it.event.time));
        let after = self.recording.wall(self.command(command).time);
        let over = self.recording.timeline.end.as_ref().map_or(Time::MAX, |it| it.time);
        let until = match (self.others, self.end) {
            (Others::Today(_), end) if end.min(over) < Time::MAX => {
                self.recording.wall(end.min(over))
            }
            (_, Time::MAX) => i128::MAX,
            (_, end) => self.recording.wall(end),
        };
        paths.extend(self.sources.changed_by_others(self.others, after, until));
        paths.sort();
        paths.dedup();
        paths
    }

    /// Withdraws a finding if events are missing between `since` and the claim.
    pub fn unless_missing(&self, since: Time, finding: Finding) -> Finding {
        let mut losses = self.recording.losses.iter().map(|(_, it)| it);
        let lost = losses.find(|it| it.to >= since && it.from <= self.end);
        let is_cut = self.recording.ended_early()
            && self.to == Seq::MAX
            && self.scope.missing(&self.recording.timeline).gap;
        let reason = match lost {
            _ if finding.answer == Answer::Unknown && finding.reason != Reason::Interrupted => {
                return finding;
            }
            Some(loss) if !loss.cause.is_gap() => Reason::EventsLost,
            None if !is_cut => return finding,
            _ => Reason::NotRecorded,
        };
        Finding {
            notes: vec!["Events that could change the answer are missing.".into()],
            ..finding.doubted(reason)
        }
    }

    /// The latest thing since `since` that could have done the work out of sight. With `leads`,
    /// only one that looks like it.
    pub fn unseen(&self, work: Work, since: Time, leads: Option<&[Lead]>) -> Option<Finding> {
        const NEAREST: usize = 1000;
        let unknown = Finding::unknown(Reason::NotRecorded);
        let commands =
            self.past(self.recording.outcomes().unseen(work), |it| it.command).iter().rev();
        let mut commands =
            commands.take_while(|it| self.command(it.command).time > since).take(NEAREST);
        if let Some(found) = commands.find(|it| leads.is_none_or(|leads| leads.contains(&it.lead)))
        {
            let what = match found.lead {
                Lead::Unsure => "failed, or is not installed",
                _ => "may have done it out of sight",
            };
            let note = format!("{} {what}.", self.quote(found.command));
            return Some(self.citing(unknown, found.command).noting(note));
        }
        let handed = self.recording.timeline.elsewhere.iter();
        let mut handed =
            handed.filter(|it| it.is_command() && (since..=self.end).contains(&it.time));
        if let Some(command) = handed.next_back() {
            return Some(elsewhere::unknown(command).doubted(Reason::NotRecorded));
        }
        let tools =
            &self.index.tools[..self.index.tools.partition_point(|it| it.started <= self.end)];
        let mut tools = tools.iter().rev().take_while(|it| it.started >= since).take(NEAREST);
        let is_likely = |tool: &str| {
            has_word(
                &tool.to_lowercase(),
                "run exec execute test tests shell terminal command build lint git commit push",
            )
        };
        let tool = tools.find(|it| {
            leads.is_none_or(|leads| {
                leads.contains(&Lead::Remote) && it.tool.as_deref().is_some_and(is_likely)
            })
        })?;
        Some(unknown.noting(format!(
            "The call {} may have done it out of sight.",
            tool.tool.as_ref().unwrap_or(&tool.id)
        )))
    }
}

pub fn line(argv: &[BString]) -> String {
    let is_plain = |word: &BString| {
        !word.is_empty()
            && word.iter().all(|it| it.is_ascii_alphanumeric() || b"%+,-./:=@_".contains(it))
    };
    let word = |word: &BString| match is_plain(word) {
        true => word.to_string(),
        false => format!("'{}'", word.to_str_lossy().replace('\'', r"'\''")),
    };
    argv.iter().map(word).collect::<Vec<_>>().join(" ")
}

pub fn quote(argv: &[BString]) -> String {
    const LONGEST: usize = 100;
    let line = line(argv);
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &line[..end]),
        None => format!("`{line}`"),
    }
}
