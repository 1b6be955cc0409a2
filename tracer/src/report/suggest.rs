//! The path that someone probably meant, where theirs fits nothing.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::open::Report;
use super::text::safe;
use crate::error::nearest;
use crate::facts::disk::Disk;
use crate::host::disk::{Local, current_folder};
use crate::paths::{join, normalize, split, upwards, within};

/// How many of a command's paths get a suggestion.
const MOST: usize = 3;

/// A question for each of the first few `paths` that is nearly the path of a recorded file, or of
/// one on the disk. They are as the user wrote them.
pub fn suggestions<'a>(
    report: Option<&Report>,
    paths: impl Iterator<Item = &'a [u8]>,
) -> Vec<String> {
    let (here, disk) = (current_folder().unwrap_or_default(), Local::here());
    let paths = paths.map(|written| (written, normalize(&here, written)));
    let paths: Vec<_> = paths.filter(|it| disk.look(&it.1).stat().is_none()).take(MOST).collect();
    let mut known = HashSet::<String>::default();
    if let Some(report) = report.filter(|_| !paths.is_empty()) {
        // A recording that cannot be read has been complained of by now.
        let _ = report.file_events(1..=u64::MAX, |placed| {
            let paths = placed.event.altered().map(|name| report.recording.names.shown(name));
            known.extend(paths.filter(|_| !placed.owner.housekeeping).map(|it| it.to_string()));
        });
    }
    let question = |(written, path): &(&[u8], bstr::BString)| {
        let path = path.to_str().ok().filter(|it| !known.contains(*it))?;
        let folder = upwards(path.as_bytes()).find(|it| disk.look(it).stat().is_some())?;
        let rest = within(path.as_bytes(), folder)?.to_str().ok()?;
        let (first, below) = rest.split_once('/').unwrap_or((rest, ""));
        let listed: Vec<_> = disk.list(folder).into_iter().map(|it| it.0.to_string()).collect();
        let on_disk = nearest(first, listed.iter().map(String::as_str))
            .map(|name| join(&join(folder, name.as_bytes()), below.as_bytes()))
            .filter(|it| disk.look(it).stat().is_some());
        let beside = known.iter().filter_map(|it| within(it.as_bytes(), folder)?.to_str().ok());
        let recorded = nearest(rest, beside).map(|rest| join(folder, rest.as_bytes()));
        let name = split(path.as_bytes())?.1;
        let elsewhere =
            || known.iter().filter(|it| split(it.as_bytes()).is_some_and(|it| it.1 == name));
        let meant = recorded.or_else(|| Some(elsewhere().min()?.as_str().into())).or(on_disk)?;
        let meant = safe(within(&meant, &here).unwrap_or(&meant));
        Some(format!("Nothing is called {}. Did you mean {meant}?", safe(written)))
    };
    paths.iter().filter_map(question).collect()
}
