//! Everywhere that one file is, or has been.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::BString;
use foldhash::HashSet;

use crate::claims::focus::Focus;
use crate::claims::glob::reachable;
use crate::claims::message::names_path;
use crate::claims::subject::{Alias, Resolver, Role};
use crate::claims::{Answer, Judge, Kind, Verdict};
use crate::facts::disk::{Disk, Look, Stat};
use crate::facts::{FileType, Inode, Name, Operation, Time};
use crate::host::copies::{self, Held};
use crate::host::git::{Git, Restorable, Standing};
use crate::paths::{split, within};
use crate::receipt::names::{Durability, below, familiar, same};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Change, Ledger, Part, Placed, Recording};

/// What one recording knows of a path.
#[derive(Default)]
pub struct Trace {
    /// Each turn that names it, and whether the agent did and not only the user.
    pub chat: Vec<(TurnIx, bool)>,
    pub history: Vec<(Time, Change)>,
    pub place: Option<Place>,
}

/// A file as a recording and this machine see it.
pub struct Place {
    /// As the recorded command sees it.
    pub path: BString,
    /// Where the reader can look at it.
    pub seen_at: Option<BString>,
    pub durability: Durability,
    /// The last removal of the name.
    pub removal: Option<Removal>,
}

/// A file that lost one of its names, and may have others.
#[derive(Clone, Copy)]
pub struct Removal {
    inode: Inode,
    /// Nanoseconds since 1970.
    at: i128,
}

impl Removal {
    fn of(recording: &Recording, placed: &Placed) -> Option<Removal> {
        let Operation::Unlink { file } = &placed.event.operation else { return None };
        let inode = file.inode.filter(|it| it.linked && placed.event.errno.is_none())?;
        Some(Removal { inode, at: recording.wall(placed.event.time) })
    }

    /// An inode's number is given out again once its file is gone.
    fn was_of(self, stat: &Stat, device: u64) -> bool {
        (stat.inode, stat.device) == (self.inode.number, device)
            && stat.born.is_some_and(|born| born <= self.at)
    }
}

/// `path` is the reader's, or the recorded container's.
pub fn trace(judge: Judge, path: &[u8]) -> Result<Trace> {
    let Judge { recording, events, disk } = judge;
    let (names, mut trace) = (&recording.names, Trace::default());
    let subjects = Resolver { names, disk }.subjects(path, Kind::Deleted);
    let aliases: Vec<&Alias> =
        subjects.iter().flat_map(|it| &it.aliases).filter(|it| it.role == Role::Itself).collect();
    let holds = |name: &Name| aliases.iter().any(|it| below(name, &it.name).is_some());
    let carries = |name: &Name| aliases.iter().any(|it| below(&it.name, name).is_some());

    let (mut parts, mut times, mut removal) = (HashSet::default(), BTreeMap::new(), None);
    let mut focus = Focus::default();
    aliases.iter().for_each(|alias| focus.add_name(&alias.name));
    events.each(&|run| focus.may_be_in(run), &mut |placed| {
        let operation = &placed.event.operation;
        let Some(file) = operation.file().filter(|_| placed.event.errno.is_none()) else { return };
        let is_rename = matches!(operation, Operation::Rename { .. });
        if operation.names().any(|name| holds(name) || is_rename && carries(name)) {
            parts.insert(Part::innermost(&placed.owner));
            times.insert(placed.seq, placed.event.time);
            if aliases.iter().any(|it| same(&it.name, &file.name)) {
                removal = Removal::of(recording, &placed);
            }
        }
    })?;
    if !parts.is_empty() {
        // A temporary file that became this one shows only among all of a call's events.
        let mut ledger = Ledger::new(recording, parts.iter().copied());
        let spans: Vec<_> = parts.iter().map(|part| part.span(&recording.timeline)).collect();
        events.each(&|run| spans.iter().any(|it| run.overlaps(it)), &mut |it| ledger.push(&it))?;
        let receipt = ledger.finish();
        let is_there = aliases.iter().any(|it| it.look.stat().is_some());
        let concerns = |change: &&Change| {
            let Some(from) = &change.from else { return holds(&change.name) };
            // A folder that was renamed need not have held it.
            let went_along = |alias: &&Alias| {
                let rest = below(&alias.name, from);
                let now = rest.map(|rest| crate::paths::join(&names.shown(&change.name), rest));
                now.and_then(|it| reachable(recording, disk, &it))
                    .is_some_and(|it| disk.look(&it).stat().is_some())
            };
            holds(&change.name)
                || holds(from)
                || is_there && carries(&change.name)
                || aliases.iter().any(went_along)
        };
        let mut changes: Vec<_> =
            parts.iter().flat_map(|&part| &receipt.work(part).changes).filter(concerns).collect();
        changes.sort_by_key(|change| change.cause.seq);
        let time = |seq| times.range(seq..).next().or(times.last_key_value()).map_or(0, |it| *it.1);
        trace.history = changes.into_iter().map(|it| (time(it.cause.seq), it.clone())).collect();
    }

    let touched =
        |alias: &&&Alias| trace.history.iter().any(|it| below(&it.1.name, &alias.name).is_some());
    if let Some(alias) = aliases.iter().find(touched).or(aliases.first()) {
        let path = names.shown(&alias.name);
        for (index, turn) in recording.timeline.turns.iter().enumerate() {
            let names_it = |words: &Option<String>| {
                words.as_ref().is_some_and(|words| names_path(recording, words, &path))
            };
            let by_agent = names_it(&turn.said);
            trace
                .chat
                .extend((by_agent || names_it(&turn.prompt)).then_some((TurnIx(index), by_agent)));
        }
        let (seen_at, durability) =
            (reachable(recording, disk, &path), names.durability(&alias.name));
        trace.place = Some(Place { path, seen_at, durability, removal });
    }
    Ok(trace)
}

/// What this machine holds of a file now.
pub struct Present {
    pub look: Look,
    /// Its other hard links in the project.
    pub links: Vec<BString>,
    pub held: Vec<Held>,
    pub git: Result<Standing>,
}

impl Present {
    /// `caller` is the folder from which git's command is to work.
    pub fn new(
        disk: &dyn Disk,
        path: &[u8],
        removal: Option<Removal>,
        project: Option<&[u8]>,
        caller: &[u8],
    ) -> Present {
        let (look, git) = (disk.look(path), Git::default().standing(path, caller));
        let tree = git.as_ref().ok().and_then(|it| it.work_tree.as_deref()).map(Vec::as_slice);
        let around = tree.or(project.filter(|it| within(path, it).is_some()));
        let around = around.or(split(path).map(|(folder, _)| folder)).unwrap_or(path);
        let mut links = other_names(disk, &look, path, removal, around);
        links.retain(|link| link != path);
        Present { look, links, held: copies::held(&[path]), git }
    }
}

fn other_names(
    disk: &dyn Disk,
    look: &Look,
    path: &[u8],
    removal: Option<Removal>,
    around: &[u8],
) -> Vec<BString> {
    match (look, removal) {
        (Look::Present(own), _) if own.kind != FileType::Dir && copies::has_other_names(path) => {
            copies::names_of(disk, around, |it| (it.device, it.inode) == (own.device, own.inode))
        }
        (Look::Absent { stat, .. }, Some(removal)) => {
            copies::names_of(disk, around, |it| removal.was_of(it, stat.device))
        }
        _ => Vec::new(),
    }
}

/// How many confirmed deletes are followed up: each may mean a search of git's history.
const FOLLOWED: usize = 50;

/// Adds to each confirmed delete where its file still lives.
pub fn note_survivors<'v>(
    judge: Judge,
    verdicts: impl Iterator<Item = &'v mut Verdict>,
    caller: &[u8],
) {
    let Judge { recording, disk, .. } = judge;
    let gone = |it: &&mut Verdict| {
        it.claim.kind == Kind::Deleted
            && it.finding.answer == Answer::Confirmed
            && it.disk.is_absent()
    };
    let seen = |it: &'v mut Verdict| Some((reachable(recording, disk, it.path.as_ref()?)?, it));
    let verdicts: Vec<_> = verdicts.filter(gone).filter_map(seen).take(FOLLOWED).collect();
    if verdicts.is_empty() {
        return;
    }
    let paths: Vec<_> = verdicts.iter().map(|(path, _)| path.as_slice()).collect();
    let mut git = Git::default();
    let (held, in_git) = (copies::held(&paths), git.restorable(&paths));
    let removal = |verdict: &Verdict| {
        let Look::Absent { stat, .. } = &verdict.disk else { return None };
        Some((Removal::of(recording, verdict.finding.evidence.last()?)?, stat.device))
    };
    let removals: Vec<_> = verdicts.iter().filter_map(|(_, verdict)| removal(verdict)).collect();
    let project =
        reachable(recording, disk, &recording.header.project).filter(|_| !removals.is_empty());
    let was_removed = |stat: &Stat| removals.iter().any(|(it, device)| it.was_of(stat, *device));
    let links = project.map(|it| copies::names_of(disk, &it, was_removed)).unwrap_or_default();
    for ((path, verdict), in_git) in verdicts.into_iter().zip(in_git) {
        let link = removal(verdict).and_then(|(removal, device)| {
            links
                .iter()
                .find(|it| disk.look(it).stat().is_some_and(|it| removal.was_of(it, device)))
        });
        let notes = &mut verdict.finding.notes;
        if let Some(link) = link {
            notes.push(format!(
                "It lives on as the hard link {}.",
                familiar(&recording.header, link)
            ));
        }
        if let Some(Held { program, pid, .. }) =
            held.iter().find(|it| within(&it.path, &path).is_some())
        {
            notes.push(format!("{program} (pid {pid}) still has it open."));
        }
        let standing = (in_git == Restorable::Yes).then(|| git.standing(&path, caller).ok());
        if let Some(restore) = standing.flatten().and_then(|it| it.restore) {
            notes.push(format!("Git still has it: {restore}"));
        }
    }
}
