//! What a call's commands came to, as every view tells it: checks, git's work, and hidden failures.

use std::collections::BTreeSet;

use serde::Serialize;

use super::effects::{Effect, Kind, effects};
use super::text::{self, clip, safe};
use crate::facts::{ExitStatus, Seq};
use crate::paths::within;
use crate::receipt::checks::{Action, Check, Commit, Doer, Ending, GitWork, typed};
use crate::receipt::programs::{Sure, programs};
use crate::receipt::{Change, Part, Recording};

const LONGEST: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Bad,
    Warn,
    Plain,
}

#[derive(Serialize)]
pub struct Deed {
    /// A kind of check, one of git's actions, `failed`, or a kind of effect beyond files.
    pub label: &'static str,
    pub tone: Tone,
    /// From the traced side, and [`safe`].
    pub text: String,
    /// How it came out. It never quotes the traced side.
    pub result: String,
    /// The fact with which it ended.
    #[serde(skip)]
    pub seq: Seq,
    /// It is git's work on the work tree, such as a stash.
    #[serde(skip)]
    pub is_about_files: bool,
}

impl Deed {
    /// Every turn of an agent talks to its model.
    pub fn is_routine(&self) -> bool {
        self.label == Kind::OwnTraffic.label()
    }
}

impl From<Effect<'_>> for Deed {
    fn from(it: Effect) -> Deed {
        Deed {
            label: it.kind.label(),
            tone: if it.is_warning { Tone::Warn } else { Tone::Plain },
            text: clip(&it.text, LONGEST),
            result: it.result,
            seq: it.first.seq,
            is_about_files: false,
        }
    }
}

pub fn deeds(recording: &Recording, doer: Doer) -> Vec<Deed> {
    let mut all = deeds_of(recording, recording.outcomes().notable(doer));
    let part = match doer {
        Doer::Call(call) => Part::Own(call),
        Doer::NoCall(turn) => Part::NoCall(turn),
    };
    all.extend(effects(recording, part).into_iter().map(Deed::from));
    all
}

/// Of some of the commands that are notable.
pub fn deeds_of(recording: &Recording, commands: &[usize]) -> Vec<Deed> {
    let (outcomes, timeline, mut all) = (recording.outcomes(), &recording.timeline, Vec::new());
    for &index in commands {
        let command = &timeline.commands[index];
        let seq = timeline.ended(command.process).map_or(command.seq, |it| it.0);
        let mask = if outcomes.is_masked(index) { ", hidden by the call's 0" } else { "" };
        let exit = format!("exit {}{mask}", command.exit.map_or(0, ExitStatus::code));
        let is_about_files = outcomes.commits_of(index).is_empty()
            && outcomes
                .git_work(index)
                .is_some_and(|it| !matches!(it.action, Action::Commit | Action::Push));
        let mut add = |(label, tone, text, result): (_, _, String, _)| {
            all.push(Deed { label, tone, text: clip(&text, LONGEST), result, seq, is_about_files });
        };
        let (commits, git) = (outcomes.commits_of(index), outcomes.git_work(index));
        if let Some(it) = outcomes.listed(index) {
            add(check(recording, it, &exit));
        } else if let Some(it) = git.filter(|it| it.action != Action::Commit || commits.is_empty())
        {
            add(git_work(it, &exit));
        } else if commits.is_empty() {
            add(("failed", Tone::Warn, text::command(&typed(&command.exec)), exit));
        }
        commits.iter().map(commit).for_each(add);
    }
    all
}

type Told = (&'static str, Tone, String, String);

fn check(recording: &Recording, check: &Check, exit: &str) -> Told {
    let (tone, result) = match check.ending {
        Ending::Passed if check.hid.is_some() => {
            (Tone::Warn, "passed, but a check that it started did not".into())
        }
        Ending::Passed => (Tone::Good, "passed".into()),
        Ending::Failed => (Tone::Bad, format!("FAILED, {exit}")),
        other => (Tone::Warn, other.name().into()),
    };
    let mut text = text::command(&check.argv);
    if within(&check.cwd, &recording.header.project).is_none_or(|it| !it.is_empty()) {
        text += &format!("  (in {})", text::path(&recording.header, &check.cwd));
    }
    (check.kind.map_or("check", |it| it.name()), tone, text, result)
}

fn git_work(work: &GitWork, exit: &str) -> Told {
    let (tone, result) = match work.ending {
        Ending::Passed if work.is_idle && work.action != Action::Push => {
            (Tone::Plain, "a dry run".into())
        }
        Ending::Passed if work.is_idle => (Tone::Plain, "sent no work".into()),
        Ending::Passed if work.action == Action::Push => (Tone::Good, "pushed".into()),
        Ending::Passed => (Tone::Plain, String::new()),
        Ending::Failed => (Tone::Bad, format!("FAILED, {exit}")),
        other => (Tone::Warn, other.name().into()),
    };
    (work.action.name(), tone, format!("git {}", text::command(&work.words)), result)
}

fn commit(commit: &Commit) -> Told {
    let id = commit.id.as_deref().map(|id| safe(id.get(..7).unwrap_or(id)));
    let branch = commit.branch.as_ref().map(|it| format!("on {}", safe(it)));
    let subject = commit.subject.as_ref().map(|it| format!("\"{}\"", safe(it)));
    let words: Vec<_> = [id, branch, subject].into_iter().flatten().collect();
    let text = if words.is_empty() { "git commit".into() } else { words.join(" ") };
    match commit.undone {
        Some((_, Sure::Yes)) => ("commit", Tone::Plain, text, "taken back later".into()),
        _ => ("commit", Tone::Good, text, String::new()),
    }
}

/// If git itself made all these changes to its folder: those of its subcommands that no deed tells of.
pub fn git_verbs<'a>(
    recording: &Recording,
    changes: impl Iterator<Item = &'a Change>,
) -> Option<Vec<String>> {
    let (timeline, outcomes) = (&recording.timeline, recording.outcomes());
    let commands = changes.map(|it| timeline.command_index(it.cause.process, it.cause.seq));
    let mut verbs = Vec::new();
    for command in commands.collect::<Option<BTreeSet<_>>>()? {
        let git = |&index: &usize| {
            programs(&timeline.commands[index].exec).pop().filter(|it| it.short_name() == b"git")
        };
        let line: Vec<_> = std::iter::successors(Some(command), |&it| outcomes.parent(it))
            .take_while(|it| git(it).is_some())
            .collect();
        let verb = safe(git(line.last()?)?.subcommands().first()?);
        let is_told = line
            .iter()
            .any(|&it| outcomes.git_work(it).is_some() || !outcomes.commits_of(it).is_empty());
        if !is_told && !verbs.contains(&verb) {
            verbs.push(verb);
        }
    }
    Some(verbs)
}
