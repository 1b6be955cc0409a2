//! The files that the paths on a command line stand for.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use bstr::{BStr, BString, ByteSlice};
use foldhash::HashSet;

use super::altered::Alterations;
use super::file::on_host;
use crate::facts::disk::Disk;
use crate::host::disk::{Local, absolute};
use crate::paths::{join, normalize, split, upwards, within};
use crate::receipt::Recording;

/// Keeps the files at or below `paths`, or all if there are none. Gives the paths that fit nothing.
pub fn select(
    all: &mut Alterations,
    recording: &Recording,
    paths: &[OsString],
) -> Result<Vec<BString>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let (mut chosen, mut unused) = (HashSet::default(), Vec::new());
    let seen: Vec<_> = all.files.keys().map(|path| (path, on_host(recording, path))).collect();
    for written in paths {
        let below = |wanted: &BString| -> Vec<BString> {
            let fits = |it: &&(&BString, Option<BString>)| {
                it.1.iter().chain([it.0]).any(|path| within(path, wanted).is_some())
            };
            seen.iter().filter(fits).map(|it| it.0.clone()).collect()
        };
        let mut found = meanings(recording, written)?.into_iter().map(|it| below(&it));
        match found.find(|it| !it.is_empty()) {
            Some(found) => chosen.extend(found),
            None => unused.push(written.as_bytes().into()),
        }
    }
    // Half of a rename would leave two files, or none.
    let renames = all.files.iter().filter_map(|(from, it)| Some([from, it.moved_to.as_ref()?]));
    let renames = renames.filter(|ends| ends.iter().any(|it| chosen.contains(*it)));
    let ends: Vec<_> = renames.flatten().cloned().collect();
    chosen.extend(ends);
    let sources = chosen.iter().filter_map(|it| all.files.get(it)?.others_from.clone());
    chosen.extend(sources.collect::<Vec<_>>());
    // A folder that was deleted with the file comes back with its own mode.
    let is_deleted = |path: &&BStr| all.files.get(*path).is_some_and(|it| it.is_gone());
    let above = chosen.iter().flat_map(|it| upwards(it).skip(1)).map(BStr::new);
    let folders: Vec<_> = above.filter(is_deleted).map(BString::from).collect();
    chosen.extend(folders);
    all.files.retain(|path, _| chosen.contains(path));
    all.passed_over = Default::default();
    Ok(unused)
}

/// What a path may mean, the likeliest first.
fn meanings(recording: &Recording, written: &OsString) -> Result<Vec<BString>> {
    let (whole, project) = (absolute(written)?, &recording.timeline.project);
    let mut meanings = vec![normalize(b"/", &whole)];
    if let Some((folder, last)) = split(whole.trim_end_with(|c| c == '/')) {
        meanings.push(normalize(b"/", &join(&Local::here().resolve(folder), last)));
    }
    let is_inside = |root: &BString| {
        on_host(recording, root).is_some_and(|root| within(&meanings[0], &root).is_some())
    };
    match project.roots.iter().any(is_inside) {
        true => meanings.extend(project.elsewhere(&meanings[0])),
        false if written.as_bytes().starts_with(b"..") => {}
        false => meanings.extend(project.roots.iter().map(|it| normalize(it, written.as_bytes()))),
    }
    Ok(meanings)
}
