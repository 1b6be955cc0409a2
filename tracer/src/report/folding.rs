//! What a change is to a reviewer: news, or something to fold away.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::changes::{amount, is_a_test, is_gits, repository};
use super::deeds::Tone;
use super::line::{Line, Piece, Place};
use super::redirects::{inherited, is_scratch, targets};
use super::text;
use crate::claims::Judge;
use crate::claims::ignore::is_generated;
use crate::facts::command::basename;
use crate::facts::generated::{Generated, generated};
use crate::facts::{FileType, Key, Operation, Seq};
use crate::paths::{upwards, within};
use crate::receipt::{Change, Effect, Recording, Scope};

/// How many places a folded line names.
const NAMED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Project,
    Outside,
    /// A cache, build output, or what a command printed.
    Generated,
    /// Git's own work in its folder. Its hooks and settings can run programs, so they are news.
    Git,
    /// It did not last, or is the agent's housekeeping, a checkout, or in a sandbox only.
    Hidden,
}

impl Class {
    pub fn is_news(self) -> bool {
        matches!(self, Class::Project | Class::Outside)
    }
}

/// What the names of files do not tell.
#[derive(Default)]
pub struct Folding {
    /// Named as generated files are, and yet the project's own.
    kept: HashSet<BString>,
    outputs: HashSet<BString>,
    /// The `.git` folders that came or went as a whole.
    repositories: HashSet<BString>,
}

impl Folding {
    /// `net` are the changes of the scope's events in `span`.
    pub fn new<'a>(
        judge: Judge,
        scope: Scope,
        span: &RangeInclusive<Seq>,
        net: impl Iterator<Item = &'a Change> + Clone,
    ) -> Result<Folding> {
        let repositories = repositories(judge, scope, span)?;
        let (recording, mut it) = (judge.recording, Folding { repositories, ..Folding::default() });
        it.learn(judge, net.clone());
        let news: Vec<_> = net.filter(|change| it.class(recording, change).is_news()).collect();
        it.outputs.extend(inherited(judge, news.iter().copied())?);
        it.outputs.extend(redirected(recording, &news));
        Ok(it)
    }

    /// Looks into the names of changes, before they are asked about.
    pub fn learn<'a>(&mut self, judge: Judge, changes: impl Iterator<Item = &'a Change>) {
        let recording = judge.recording;
        for change in changes.filter(|change| change.is_lasting()) {
            for name in change.from.iter().chain([&change.name]) {
                let (path, is_folder) = (recording.names.shown(name), change.kind == FileType::Dir);
                let kind = recording.timeline.project.locate(&path).and_then(|it| generated(it.1));
                let is_kept = match kind {
                    None | Some(Generated::Git) => false,
                    // What git tracks is compared, whatever it is called.
                    Some(_) if recording.versions.has(name) && !is_folder => true,
                    Some(Generated::Cache) if recording.header.compared => false,
                    Some(_) => !is_generated(recording, judge.disk, &path, is_folder),
                };
                self.kept.extend(is_kept.then_some(path));
            }
        }
    }

    pub fn class(&self, recording: &Recording, change: &Change) -> Class {
        let (names, owner) = (&recording.names, &change.cause.owner);
        if !change.is_lasting()
            || owner.housekeeping
            || owner.checkout
            || !names.is_own(&change.name)
        {
            return Class::Hidden;
        }
        let path = names.shown(&change.name);
        // Work that was moved into a cache has gone from its place.
        let from = change.from.as_ref().map(|from| self.at(recording, &names.shown(from), change));
        let class = self.at(recording, &path, change);
        from.filter(|from| from.is_news() && !class.is_news()).unwrap_or(class)
    }

    fn at(&self, recording: &Recording, path: &BString, change: &Change) -> Class {
        let inside = recording.timeline.project.locate(path).map(|it| it.1);
        let came_along = |folder: &[u8]| {
            let is_hook = path.contains_str("/hooks/") && !path.ends_with(b".sample");
            matches!(change.effect, Effect::Created | Effect::Deleted)
                && path != folder
                && self.repositories.contains(folder.as_bstr())
                && !(is_hook && change.effect == Effect::Created)
        };
        let news = if inside.is_some() { Class::Project } else { Class::Outside };
        match (repository(path), generated(inside.unwrap_or(path))) {
            (Some(folder), _) if is_gits(path) || came_along(folder) => Class::Git,
            (Some(_), _) => news,
            _ if change.compared().discarded => news,
            _ if self.outputs.contains(path) => Class::Generated,
            (_, None) => news,
            _ if self.kept.contains(path) || inside.is_none() && is_installed(path) => news,
            _ => Class::Generated,
        }
    }
}

fn repositories(
    judge: Judge,
    scope: Scope,
    span: &RangeInclusive<Seq>,
) -> Result<HashSet<BString>> {
    use Operation::{Mkdir, Open, Rmdir, Unlink};
    let (Recording { names, timeline, .. }, mut found) = (judge.recording, HashSet::default());
    judge.events.each(&|run| run.overlaps(span) && run.has(Key::last(b".git")), &mut |placed| {
        if let Mkdir { file } | Rmdir { file } | Unlink { file } | Open { file, created: true, .. } =
            &placed.event.operation
            && placed.event.errno.is_none()
            && file.name.path.ends_with(b"/.git")
            && span.contains(&placed.seq)
            && scope.holds(timeline, &placed.owner)
        {
            found.insert(names.shown(&file.name));
        }
    })?;
    Ok(found)
}

/// Whether a path outside the project is a package for every project, and in nobody's cache.
fn is_installed(path: &[u8]) -> bool {
    let at = ["/site-packages/", "/node_modules/"].iter().filter_map(|it| path.find(it)).min();
    at.is_some_and(|at| generated(&path[..at]).is_none())
}

/// The files that only hold what a program printed, by the command that made each.
fn redirected(recording: &Recording, changes: &[&Change]) -> Vec<BString> {
    let (timeline, mut scripts) = (&recording.timeline, HashMap::default());
    let is_output = |change: &&Change| {
        let (path, cause) = (recording.names.shown(&change.name), &change.cause);
        let inside = timeline.project.locate(&path).map(|it| it.1);
        // `prog > tests/expected.out` changes what a test expects.
        let may_be = match (change.effect, inside) {
            (Effect::Created, Some(rest)) => !is_a_test(rest) && is_scratch(&[b"/", rest].concat()),
            (Effect::Created | Effect::Modified, None) => is_scratch(&path),
            _ => false,
        };
        let call = cause.owner.call.filter(|_| may_be)?;
        let script = timeline.calls[call.0].command.as_deref()?;
        let names = scripts.entry(call).or_insert_with(|| targets(script));
        names.contains(basename(&path)).then_some(path)
    };
    changes.iter().filter_map(is_output).collect()
}

/// The one line for generated files: how many there are, and where most of them are.
pub fn generated_line(recording: &Recording, changes: &[&Change]) -> Option<Line> {
    let (mut places, mut last) = (BTreeMap::<BString, (usize, bool)>::new(), None::<BString>);
    for change in changes {
        let path = recording.names.shown(&change.name);
        let place = last.take().filter(|last| within(&path, last).is_some()).unwrap_or_else(|| {
            let root = recording.timeline.project.locate(&path).map(|it| it.0);
            let is_generated = |folder: &&[u8]| {
                generated(
                    root.map_or(Some(*folder), |root| within(folder, root)).unwrap_or_default(),
                )
                .is_some()
            };
            upwards(&path).take_while(is_generated).last().unwrap_or(&path).into()
        });
        let (count, is_folder) = places.entry(place.clone()).or_default();
        *count += 1;
        *is_folder |= place != path || change.kind == FileType::Dir;
        last = Some(place);
    }
    let mut places: Vec<_> = places.into_iter().collect();
    places.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    let mut text = vec![Piece::words(amount(changes.iter().copied()))];
    for (at, (path, (_, is_folder))) in places.iter().take(NAMED).enumerate() {
        let path = text::path(&recording.header, path) + if *is_folder { "/" } else { "" };
        text.extend([Piece::words(if at == 0 { ": " } else { ", " }), Piece::path(&path)]);
    }
    text.extend((places.len() > NAMED).then(|| Piece::words(", …")));
    let deleted = changes.iter().copied().filter(|it| it.effect == Effect::Deleted);
    let remark = match deleted.clone().count() {
        0 => String::new(),
        all if all == changes.len() => "deleted".into(),
        _ => format!("{} deleted", amount(deleted)),
    };
    let line = Line::new("generated", Tone::Plain, text, Place::default()).remark(remark);
    (!changes.is_empty()).then_some(Line { count: changes.len(), ..line })
}
