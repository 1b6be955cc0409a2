//! The lines for changes and failures.

use anstyle::Style;

use super::{CYAN, DIM, GREEN, Line, PLAIN, RED, REMARKS, YELLOW, signed};
use crate::contents::patch::Stat;
use crate::facts::FileType;
use crate::host::git::Restorable;
use crate::paths::split;
use crate::receipt::{Change, Effect, Failure, Part, Recording};
use crate::report::changes::{Zone, amount, each_group, item, take_gits, zone};
use crate::report::deeds::git_verbs;
use crate::report::fold::Group;
use crate::report::git::InGit;
use crate::report::patch::LineCounts;
use crate::report::text::{self, clip, count, safe};

/// Writes the work of one call.
pub struct Lines<'a> {
    pub recording: &'a Recording,
    pub in_git: &'a InGit,
    pub counts: &'a LineCounts,
    pub all: bool,
    pub indent: usize,
    pub out: &'a mut String,
}

pub const LABEL: usize = 10;
const FAILURES: usize = 5;

impl Lines<'_> {
    pub fn changes(&mut self, changes: &[&Change]) {
        let (recording, all) = (self.recording, self.all);
        let mut items: Vec<_> = changes.iter().map(|it| item(recording, it)).collect();
        let gits = if all { Default::default() } else { take_gits(&mut items) };
        let room = |zone, effect| match (zone, effect) {
            _ if all => None,
            (Zone::Project, Effect::Deleted | Effect::Modified) => Some(10),
            (Zone::Project, Effect::Created | Effect::Renamed | Effect::Written) => Some(8),
            _ => Some(4),
        };
        let discarded = items.extract_if(.., |(_, it)| it.compared().discarded).collect();
        let same = items.extract_if(.., |(_, it)| it.is_same()).collect();
        for items in [discarded, items, same] {
            each_group(recording, items, room, |zone, effect, group| match group.items[..] {
                [(path, change)] => self.single(zone, path, change),
                _ => self.group(zone, effect, group),
            });
        }
        for (folder, items) in gits {
            if let Some(verbs) = git_verbs(recording, items.iter().map(|it| it.1)) {
                if !verbs.is_empty() {
                    let line = self.label(DIM, "git").add(DIM, verbs.join(", "));
                    self.remark(line, zone(recording, &(folder, items[0].1)), &[]);
                }
                continue;
            }
            let text =
                format!("{}  ({})", self.folder(&folder), amount(items.iter().map(|it| it.1)));
            let line = self.label(DIM, "changed").add(DIM, text);
            self.remark(line, zone(recording, &(folder, items[0].1)), &[]);
        }
    }

    pub fn failures(&mut self, failures: &[&Failure]) {
        let mut distinct: Vec<(&Failure, usize)> = Vec::new();
        for &failure in failures {
            match distinct.last_mut() {
                Some((it, times))
                    if (it.op, &it.name, it.errno)
                        == (failure.op, &failure.name, failure.errno) =>
                {
                    *times += 1
                }
                _ => distinct.push((failure, 1)),
            }
        }
        let shown =
            if self.all || distinct.len() <= FAILURES { distinct.len() } else { FAILURES - 1 };
        for (failure, times) in &distinct[..shown] {
            let name = |name| text::name(self.recording, name);
            let from = failure.from.as_ref().map(|from| name(from) + " → ").unwrap_or_default();
            let text = format!(
                "{} {from}{}: {}",
                failure.op,
                name(&failure.name),
                failure.errno.meaning()
            );
            let times = if *times > 1 { format!("({times} times)") } else { String::new() };
            self.label(YELLOW, "failed").add(PLAIN, text).note(DIM, times).end(self.out);
        }
        let more: usize = distinct[shown..].iter().map(|(_, times)| times).sum();
        if more > 0 {
            self.label(YELLOW, "failed")
                .add(PLAIN, format!("… and {}", count(more, "more attempt")))
                .end(self.out);
        }
    }

    fn single(&mut self, zone: Zone, path: &[u8], change: &Change) {
        let slash = if change.kind == FileType::Dir && path != b"/" { "/" } else { "" };
        let mut text = text::path(&self.recording.header, path) + slash;
        if let Some(from) = &change.from {
            text = format!("{}{slash} → {text}", text::name(self.recording, from));
        }
        let detail = match (change.effect, change.replaced, change.modified) {
            (Effect::Renamed, Some(true), true) => "(and modified; replaced what was there)",
            (Effect::Renamed, Some(true), false) => "(replaced what was there)",
            (Effect::Renamed, _, true) => "(and modified)",
            _ if change.compared().type_before == Some(FileType::Symlink) => {
                "(was a symbolic link)"
            }
            _ if change.kind == FileType::Symlink => "(symbolic link)",
            _ => "",
        };
        let line = self.effect(change.effect).add(PLAIN, text).note(DIM, detail);
        self.remark(line, zone, &[change]);
    }

    fn group(&mut self, zone: Zone, effect: Effect, group: &Group<&Change>) {
        let changes: Vec<_> = group.items.iter().map(|(_, change)| *change).collect();
        let (line, folder) = (self.effect(effect), self.folder(&group.path));
        let line = if group.is_whole() {
            line.add(PLAIN, folder).note(DIM, format!("({})", amount(changes[1..].iter().copied())))
        } else {
            let amount = amount(changes.iter().copied());
            let text = if group.rest {
                format!("… and {amount} more")
            } else {
                format!("{amount} in {folder}")
            };
            line.add(PLAIN, text).note(DIM, sample(group))
        };
        self.remark(line, zone, &changes);
    }

    fn remark(&mut self, line: Line, zone: Zone, changes: &[&Change]) {
        let share = |test: fn(&Change) -> bool, word: &str| match changes
            .iter()
            .filter(|change| test(change))
            .count()
        {
            0 => String::new(),
            some if some == changes.len() => word.into(),
            some => format!("{some} {word}"),
        };
        let place = match zone {
            Zone::Project => "",
            Zone::Outside => "outside the project",
            Zone::Sandbox => "in a sandbox only",
        };
        let fates: Vec<_> = (changes.iter())
            .filter(|it| it.effect == Effect::Deleted && it.kind != FileType::Dir)
            .map(|it| self.in_git.lost.get(&self.recording.names.shown(&it.name)))
            .collect();
        let lost =
            |answer, words: &str| match fates.iter().filter(|it| **it == Some(&answer)).count() {
                0 => String::new(),
                some if some == fates.len() => words.into(),
                some => format!("{} {words}", text::number(some as u64)),
            };
        let (added, removed) = self.lines_changed(changes);
        line.pad(REMARKS)
            .note(RED.bold(), share(|change| change.compared().discarded, "discarded"))
            .note(RED, share(Change::was_emptied, "emptied"))
            .note(DIM, share(Change::is_same, "same as before"))
            .note(GREEN, added)
            .note(RED, removed)
            .note(RED, lost(Restorable::No, "not in git"))
            .note(YELLOW, lost(Restorable::Unknown, "perhaps not in git"))
            .note(if zone == Zone::Outside { YELLOW } else { DIM }, place)
            .note(YELLOW, share(|change| change.cause.owner.late, "after the call ended"))
            .note(DIM, share(|change| !change.certain, "uncertain"))
            .end(self.out);
    }

    /// Such as `+3` and `-1`, if that is known of every file.
    fn lines_changed(&self, changes: &[&Change]) -> (String, String) {
        let lines = |it: &&Change| {
            let path = self.recording.names.shown(&it.name);
            match self.counts.get(Part::innermost(&it.cause.owner), &path)? {
                Stat::Lines { added, removed } => Some((added, removed)),
                Stat::Binary { .. } => None,
            }
        };
        let mut files = changes.iter().filter(|it| it.kind != FileType::Dir).map(lines);
        let sum = files.try_fold((0, 0), |sum, it| it.map(|it| (sum.0 + it.0, sum.1 + it.1)));
        signed(sum.unwrap_or_default())
    }

    fn folder(&self, path: &[u8]) -> String {
        text::path(&self.recording.header, path).trim_end_matches('/').to_owned() + "/"
    }

    fn effect(&self, effect: Effect) -> Line {
        let style = match effect {
            Effect::Deleted => RED.bold(),
            Effect::Created => GREEN,
            Effect::Renamed | Effect::Modified | Effect::Written => CYAN,
            Effect::Metadata | Effect::Transient => DIM,
        };
        self.label(style, effect.name())
    }

    fn label(&self, style: Style, label: &str) -> Line {
        Line::at(self.indent).add(style, label).pad(self.indent + LABEL)
    }
}

/// The first few names of a group.
fn sample(group: &Group<&Change>) -> String {
    const ROOM: usize = 28;
    let mut names = Vec::new();
    for (path, _) in &group.items {
        let name = clip(&safe(split(path).map_or(&path[..], |(_, last)| last)), ROOM);
        if !names.is_empty() && names.join(", ").len() + name.len() > ROOM {
            names.push("…".into());
            break;
        }
        names.push(name);
    }
    format!("({})", names.join(", "))
}
