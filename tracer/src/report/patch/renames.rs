//! Which of a scope's files are one file under two names, and which came from elsewhere.

use bstr::{BStr, BString};
use foldhash::{HashMap, HashSet};

use super::file::{Files, renamed_to};
use super::net::Net;
use crate::facts::command::basename;
use crate::paths::upwards;
use crate::receipt::{Change, Effect, Recording};

/// Fills in `is_moved_in`, `moved_to` and `others_from`. `elsewhere` has the changed paths that are not put back.
pub fn follow(
    files: &mut Files,
    elsewhere: &HashSet<BString>,
    recording: &Recording,
    changes: &[Change],
    net: &Net,
) {
    let names = &recording.names;
    let renames = changes
        .iter()
        .filter_map(|it| Some((names.shown(it.from.as_ref()?), names.shown(&it.name))));
    let renames: HashMap<_, _> = renames.collect();
    let mut moved_in = from_elsewhere(elsewhere, recording, changes, net);
    moved_in.extend(renames.iter().filter(|it| elsewhere.contains(it.0)).map(|it| it.1.clone()));

    let mut arrivals = HashMap::<BString, usize>::default();
    for (path, file) in files.iter_mut() {
        let above = || upwards(path).map(BStr::new);
        file.is_moved_in = !file.is_gone() && above().any(|it| moved_in.contains(it));
        let renamed = |it: &BStr| Some([renames.get(it)?, &path[it.len()..]].concat().into());
        // A receipt tells of no rename if the file was then replaced, as `sed -i` does.
        let went = || net.travels(path, file.edits.first().filter(|_| file.is_gone())?.first).pop();
        file.moved_to = above().find_map(renamed).or_else(went).filter(|_| !file.is_new());
        file.moved_to.iter().for_each(|to| *arrivals.entry(to.clone()).or_default() += 1);
    }
    for file in files.values_mut() {
        file.moved_to.take_if(|to| arrivals[&*to] > 1);
    }

    let mut reached = Vec::new();
    for (path, since) in files.iter().filter_map(|(path, it)| Some((path, it.after_others()?))) {
        let names = net.travels(path, since);
        if renamed_to(files, path).is_none_or(|to| names != std::slice::from_ref(to)) {
            reached.extend(names.into_iter().map(|name| (name, path.clone())));
        }
    }
    for (name, from) in reached {
        if let Some(file) = files.get_mut(&name) {
            file.others_from = Some(from);
        }
    }
}

/// The names taken by files that the receipt shows as deleted from a place that is not put back.
fn from_elsewhere(
    elsewhere: &HashSet<BString>,
    recording: &Recording,
    changes: &[Change],
    net: &Net,
) -> HashSet<BString> {
    let (mut names, mut movers) = (HashSet::default(), HashSet::default());
    for change in changes.iter().filter(|it| it.effect == Effect::Deleted) {
        let (path, cause) = (recording.names.shown(&change.name), &change.cause);
        if elsewhere.contains(&path) {
            names.extend(net.travels(&path, 0).pop());
        }
        // From another filesystem, `mv` copies and deletes.
        let program = recording
            .timeline
            .command_at(cause.process, cause.seq)
            .and_then(|it| it.exec.argv.first());
        if program.is_some_and(|it| basename(it) == b"mv")
            && !recording.timeline.project.holds(&path)
        {
            movers.insert(cause.process);
        }
    }
    let is_copy = |it: &&Change| {
        it.from.is_none() && it.effect != Effect::Deleted && movers.contains(&it.cause.process)
    };
    names.extend(changes.iter().filter(is_copy).map(|it| recording.names.shown(&it.name)));
    names
}
