//! Stops hearing what is not needed, since each notice slows the syscall that causes it.

use super::act::now;
use super::intake::Intake;
use super::project::{Project, Tools};
use super::watch::Notice;
use crate::facts::FileType;
use crate::paths::{join, split};

/// With more open files than this, it is no stream.
const MOST: usize = 16;

/// Stops hearing of a flooded folder in which no name is followed, or can be until a call begins or
/// ends. Every notice of it would be dropped.
pub fn silence(project: &mut Project, tools: &mut Tools, intake: &mut Intake) {
    let Some(name) = intake.flooding.take() else { return };
    let Some((path, _)) = split(&name) else { return };
    let is_idle = tools.scratch.is_none()
        && intake.is_full()
        && project.files.in_folder(path).next().is_none()
        && project.pending.below(path).next().is_none();
    if is_idle && project.disk.folder(path).is_some_and(|it| !tools.watch.silence(path, &it)) {
        intake.drop_all(project, tools);
    }
}

/// Stops hearing of writes in a folder while the tree streams into a file there. Nothing is read
/// meanwhile, and change times make up for it. Does nothing unless all that is pending is open.
pub fn mute(project: &Project, tools: &mut Tools) {
    let groups = project.pending.groups.values();
    if groups.len() > MOST || !groups.clone().all(|it| it.tally.is_open()) {
        return;
    }
    let streams = groups.filter(|it| it.tally.is_unfinished).flat_map(|it| &it.names);
    for (path, _) in streams.filter_map(|it| split(&it.path)) {
        project.disk.folder(path).inspect(|folder| tools.watch.mute(path, folder));
    }
}

/// False if nothing was muted.
pub fn unmute(project: &mut Project, tools: &mut Tools) -> bool {
    let muted = tools.watch.take_muted();
    for path in &muted {
        let Some(folder) = project.disk.folder(path).filter(|it| tools.watch.add(path, it)) else {
            continue;
        };
        for (name, known) in project.files.in_folder(path) {
            let (path, is_file) = (join(path, name), known.stat.kind == FileType::File);
            let is_written = || folder.stat(name).is_some_and(|it| it != known.stat);
            if is_file && project.pending.get(&path).is_none() && is_written() {
                project.pending.hear(&path, Notice::Modified, now());
            }
        }
    }
    // Any of these may have been written since the last event.
    project.pending.tallies().filter(|_| !muted.is_empty()).for_each(|it| it.noticed = now());
    !muted.is_empty()
}
