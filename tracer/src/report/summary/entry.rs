//! Changed files as a summary keeps them, and any number of them in a few lines.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use crate::facts::FileType;
use crate::paths::upwards;
use crate::receipt::{Change, Effect, Recording};
use crate::report::deeds::Tone;
use crate::report::fold::{Group, spread};
use crate::report::line::{Line, Listing, Piece, Place};
use crate::report::text::{self, clip, count, number};

#[derive(Clone)]
pub struct Entry {
    pub effect: Effect,
    /// As it is shown. A folder's ends in a slash.
    pub path: String,
    pub from: Option<String>,
    pub lines: Option<(usize, usize)>,
    pub remarks: Vec<&'static str>,
    pub place: Place,
    /// It only gets the room that the others leave.
    pub is_lesser: bool,
}

impl Entry {
    pub fn new(recording: &Recording, change: &Change) -> Entry {
        let slash = if change.kind == FileType::Dir { "/" } else { "" };
        let shown = |name| text::name(recording, name).trim_end_matches('/').to_owned() + slash;
        let remarks = [
            (change.was_emptied(), "emptied"),
            (change.is_same(), "same as before"),
            (change.modified, "and modified"),
            (change.from.is_some() && change.replaced == Some(true), "replaced what was there"),
            (change.compared().mode_changed == Some(true), "mode changed"),
            (change.kind == FileType::Symlink, "symbolic link"),
            (!change.certain, "uncertain"),
        ];
        Entry {
            effect: change.effect,
            path: shown(&change.name),
            from: change.from.as_ref().map(shown),
            lines: None,
            remarks: remarks.into_iter().filter(|it| it.0).map(|it| it.1).collect(),
            place: Place::of(&recording.timeline, &change.cause.owner),
            is_lesser: false,
        }
    }
}

/// Drops each folder that came or went with something in it, since that tells of it.
pub fn without_folders(recording: &Recording, changes: &mut Vec<&Change>) {
    let mut folders = HashSet::<BString>::default();
    for change in changes.iter() {
        for folder in upwards(&recording.names.shown(&change.name)).skip(1) {
            if folders.contains(folder.as_bstr()) {
                break;
            }
            folders.insert(folder.into());
        }
    }
    changes.retain(|it| {
        it.kind != FileType::Dir
            || !matches!(it.effect, Effect::Created | Effect::Deleted)
            || !folders.contains(&recording.names.shown(&it.name))
    });
}

/// Deletes come first, and single files before folders. Folders open as far as there is `room`.
/// What does not fit in that follows, up to `most` lines.
pub fn listing(entries: &[Entry], room: usize, most: usize) -> Listing {
    let (lesser, others) = entries.iter().partition(|it| it.is_lesser);
    let mut lines = ranked(others, room);
    lines.extend(ranked(lesser, room.saturating_sub(lines.len())));
    Listing::new(lines, most)
}

fn ranked(entries: Vec<&Entry>, room: usize) -> Vec<Line> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for entry in entries {
        let base = ["~/", "/"].into_iter().find(|it| entry.path.starts_with(it)).unwrap_or("");
        let path = BString::from(format!("/{}", entry.path[base.len()..].trim_end_matches('/')));
        classes.entry((entry.effect, base)).or_default().push((path, entry));
    }
    let (mut classes, mut lines) = (classes.into_iter().collect::<Vec<_>>(), Vec::new());
    // The small ones leave what they do not need to the large.
    classes.sort_by_key(|(_, items)| items.len());
    for (done, left) in (0..classes.len()).zip((1..=classes.len()).rev()) {
        let ((effect, base), items) = &mut classes[done];
        let share = room.saturating_sub(lines.len()) / left;
        let groups = spread(b"/", items, share.max(1));
        lines
            .extend(groups.iter().map(|it| ((*effect, it.items.len() > 1, *base), line(base, it))));
    }
    lines.sort_by_key(|(order, _)| *order);
    // A crowd of one effect must not push the others off the screen.
    let (mut seen, mut ranks) = (HashMap::<Effect, usize>::default(), Vec::new());
    for (at, ((effect, ..), _)) in lines.iter().enumerate() {
        ranks.push((*seen.entry(*effect).and_modify(|it| *it += 1).or_default(), at));
    }
    ranks.sort_unstable();
    let kept: HashSet<_> = ranks.into_iter().take(room).map(|(_, at)| at).collect();
    let mut lines: Vec<_> = lines.into_iter().map(|it| it.1).enumerate().collect();
    lines.sort_by_key(|(at, _)| !kept.contains(at));
    lines.into_iter().map(|it| it.1).collect()
}

fn line(base: &str, group: &Group<&Entry>) -> Line {
    let entries = || group.items.iter().map(|it| it.1);
    let (first, all) = (group.items[0].1, group.items.len());
    let mut place = first.place.clone();
    for other in entries().map(|it| &it.place) {
        if (other.recording, other.turn) != (place.recording, place.turn) {
            place.turn = None;
        }
        place.call.take_if(|call| place.turn.is_none() || other.call.as_ref() != Some(call));
    }
    let text = match (all, &first.from) {
        (1, Some(from)) => vec![Piece::path(from), Piece::words(" → "), Piece::path(&first.path)],
        (1, None) => vec![Piece::path(&first.path)],
        _ => {
            let folder = format!("{base}{}/", group.path[1..].as_bstr());
            let mut text = vec![Piece::words(count(all, "file") + " in "), Piece::path(&folder)];
            let names =
                entries().take(3).map(|it| it.path.strip_prefix(&folder).unwrap_or(&it.path));
            let names = names.collect::<Vec<_>>().join(", ") + if all > 3 { ", …" } else { "" };
            text.extend([Piece::words(" ("), Piece::Code(clip(&names, 32)), Piece::words(")")]);
            text
        }
    };
    let tone = if first.effect == Effect::Deleted { Tone::Bad } else { Tone::Plain };
    let mut remarks = Vec::<(&str, usize)>::new();
    for remark in entries().flat_map(|it| &it.remarks) {
        match remarks.iter_mut().find(|it| it.0 == *remark) {
            Some((_, times)) => *times += 1,
            None => remarks.push((remark, 1)),
        }
    }
    let remark = |(words, times): (&str, usize)| match times == all {
        true => Piece::words(words),
        false => Piece::words(format!("{} {words}", number(times as u64))),
    };
    Line {
        remarks: remarks.into_iter().map(remark).collect(),
        lines: total(entries()),
        count: all,
        ..Line::new(first.effect.name(), tone, text, place)
    }
}

/// The lines added and removed, if that is known of every file.
pub fn total<'a>(entries: impl Iterator<Item = &'a Entry>) -> Option<(usize, usize)> {
    let mut files = entries.filter(|it| !it.path.ends_with('/')).map(|it| it.lines);
    files
        .try_fold((0, 0), |sum, it| it.map(|it| (sum.0 + it.0, sum.1 + it.1)))
        .filter(|it| *it != (0, 0))
}

/// The net of two recordings' lists. Lines cannot be added up, so they go where both have a file.
pub fn netted(earlier: Vec<Entry>, later: Vec<Entry>) -> Vec<Entry> {
    let mut all: BTreeMap<_, _> = earlier.into_iter().map(|it| (it.path.clone(), it)).collect();
    for mut entry in later {
        let Some(before) = all.remove(entry.from.as_ref().unwrap_or(&entry.path)) else {
            all.insert(entry.path.clone(), entry);
            continue;
        };
        entry.lines = None;
        match (before.effect, entry.effect, before.from) {
            (Effect::Created, Effect::Deleted, _) => continue,
            (Effect::Created, ..) => (entry.effect, entry.from) = (Effect::Created, None),
            (Effect::Deleted, Effect::Created, _) | (Effect::Modified, Effect::Metadata, _) => {
                entry.effect = Effect::Modified;
            }
            (_, Effect::Deleted, Some(from)) => entry.path = from,
            (.., Some(from)) => (entry.effect, entry.from) = (Effect::Renamed, Some(from)),
            _ => {}
        }
        all.insert(entry.path.clone(), entry);
    }
    all.into_values().collect()
}
