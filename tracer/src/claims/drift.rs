//! Explains a delete that missed because its call did not start in the folder that was meant.

use anyhow::Result;
use bstr::BString;

use super::glob::reachable;
use super::{Judge, Kind, Verdict};
use crate::facts::{BatchIndex, Errno, Key, Name, Operation};
use crate::paths::{join, split, within};
use crate::receipt::Scope;
use crate::receipt::names::{familiar, from_home};
use crate::receipt::shells::shells;
use crate::receipt::timeline::CallIx;

/// More misses than this are a program's routine.
const MOST: usize = 1000;

/// The scope's deletes and renames that found no file with one of these last components.
fn misses(judge: Judge, scope: Scope, lasts: &[&[u8]]) -> Result<Vec<(CallIx, Name)>> {
    use Operation::{Rename, Rmdir, Unlink};
    let (timeline, mut misses) = (&judge.recording.timeline, Vec::new());
    let span = scope.span(timeline);
    let keys: Vec<_> = lasts.iter().map(|last| Key::last(last)).collect();
    let wanted = |run: BatchIndex| run.overlaps(&span) && keys.iter().any(|&key| run.has(key));
    judge.events.each(&wanted, &mut |placed| {
        if let Unlink { file } | Rmdir { file } | Rename { from: file, .. } = placed.event.operation
            && let (Some(Errno::ENOENT), Some(call)) = (placed.event.errno, placed.owner.call)
            && split(&file.name.path).is_some_and(|(_, last)| lasts.contains(&last))
            && scope.holds(timeline, &placed.owner)
            && misses.len() < MOST
        {
            misses.push((call, file.name));
        }
    })?;
    Ok(misses)
}

pub fn explain<'v>(
    judge: Judge,
    scope: Scope,
    verdicts: impl Iterator<Item = &'v mut Verdict>,
) -> Result<()> {
    let Judge { recording, disk, .. } = judge;
    let is_removal = |it: &&mut Verdict| matches!(it.claim.kind, Kind::Deleted | Kind::Renamed);
    let removals: Vec<_> = verdicts.filter(is_removal).collect();
    let lasts: Vec<_> =
        removals.iter().filter_map(|it| Some(split(it.path.as_ref()?)?.1)).collect();
    let misses = if lasts.is_empty() { Vec::new() } else { misses(judge, scope, &lasts)? };
    if misses.is_empty() {
        return Ok(());
    }
    let shells = shells(recording);
    let shown = |path: &[u8]| from_home(&recording.header, path);
    let short = |path: &[u8]| familiar(&recording.header, path);
    let id = |call: CallIx| &recording.timeline.calls[call.0].id;
    // The path that was tried, the one that was meant, and the note.
    let drift = |(call, name): &(CallIx, Name)| -> Option<(BString, BString, [String; 2])> {
        let (shell, tried) = (&shells[call.0], recording.names.shown(name));
        let start = shell.cwd.as_ref()?;
        let before = &shells[shell.previous?.0];
        let (meant, why) = match before.cwd_at_end.as_ref()? {
            end if end != start => {
                (end, format!("not in {} where call {} ended", shown(end), id(before.call)))
            }
            _ => {
                let first = shells.iter().find_map(|it| it.cwd.as_ref())?;
                (first, format!("where an earlier call left it, and not in {}", shown(first)))
            }
        };
        let meant = join(meant, within(&tried, start).filter(|_| meant != start)?);
        let note = [
            format!(
                "The folder had drifted: call {} started in {}, {why}.",
                id(*call),
                shown(start)
            ),
            format!("So it tried {}, not {}.", short(&tried), short(&meant)),
        ];
        let exists = disk.look(&reachable(recording, disk, &meant)?).stat().is_some();
        exists.then_some((tried, meant, note))
    };
    let drifts: Vec<_> = misses.iter().filter_map(drift).collect();
    for verdict in removals {
        let is_it = |path: &BString| verdict.path.as_ref() == Some(path);
        if let Some((.., note)) = drifts.iter().find(|it| is_it(&it.0) || is_it(&it.1)) {
            verdict.finding.notes.extend(note.clone());
        }
    }
    Ok(())
}
