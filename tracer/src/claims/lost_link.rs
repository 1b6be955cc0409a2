//! Symbolic links that someone else has removed since.

use bstr::ByteSlice;

use super::glob::reachable;
use super::sighting::{Act, Relation, Sighting};
use super::watch::Watch;
use crate::facts::disk::Disk;
use crate::facts::{FileType, Time};
use crate::paths::upwards;
use crate::receipt::Recording;

/// Whether the recording knows of a symbolic link at the watched name, or at a folder above it, that
/// no event took away before the scope's `end`, and that the disk no longer shows.
pub fn lost_a_link(
    recording: &Recording,
    disk: &dyn Disk,
    watch: &Watch,
    end: Option<Time>,
) -> bool {
    let path = recording.names.shown(watch.name());
    let is_gone =
        |path: &[u8]| reachable(recording, disk, path).is_none_or(|it| disk.link(&it).is_none());
    let is_naming =
        |it: &&Sighting| it.succeeded() && it.is(Act::NAMING, &[Relation::At, Relation::Above]);
    let mut past = watch.sightings.iter().filter(|it| end.is_none_or(|end| it.time() <= end));
    match past.rfind(is_naming) {
        Some(last) => {
            let file = last.placed.event.operation.file();
            last.is(&[Act::Make, Act::Arrive], &[Relation::At])
                && file.is_some_and(|it| it.kind == FileType::Symlink)
                && is_gone(&path)
        }
        None => {
            upwards(&path).any(|it| recording.links.get(it.as_bstr()) == Some(&None) && is_gone(it))
        }
    }
}
