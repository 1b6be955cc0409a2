//! Explains a delete that missed because its call did not start in the folder that was meant.

use bstr::BString;

use super::glob::reachable;
use super::{Bench, Kind, Verdict};
use crate::facts::{Errno, Name, Operation};
use crate::paths::{join, within};
use crate::receipt::Placed;
use crate::receipt::names::{familiar, from_home};
use crate::receipt::timeline::CallIx;
use crate::stores::shell;

/// More misses than this are a program's routine.
const MOST: usize = 1000;

/// The deletes and renames of a scope that found no such file.
#[derive(Default)]
pub struct Misses(Vec<(CallIx, Name)>);

impl Misses {
    pub fn push(&mut self, placed: &Placed) {
        use Operation::{Rename, Rmdir, Unlink};
        if let Unlink { file } | Rmdir { file } | Rename { from: file, .. } =
            &placed.event.operation
            && let (Some(Errno::ENOENT), Some(call)) = (placed.event.errno, placed.owner.call)
            && self.0.len() < MOST
        {
            self.0.push((call, file.name.clone()));
        }
    }

    pub fn explain<'v>(&self, bench: Bench, verdicts: impl Iterator<Item = &'v mut Verdict>) {
        let Bench { recording, disk, .. } = bench;
        let removals = verdicts.filter(|it| matches!(it.claim.kind, Kind::Deleted | Kind::Renamed));
        let mut removals = removals.peekable();
        if self.0.is_empty() || removals.peek().is_none() {
            return;
        }
        let shells = shell::shells(recording);
        let shown = |path: &[u8]| from_home(&recording.header, path);
        let short = |path: &[u8]| familiar(&recording.header, path);
        let id = |call: CallIx| &recording.timeline.calls[call.0].id;
        // The path that was tried, the one that was meant, and the story.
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
            let exists = disk.look(&reachable(recording, &meant)?).stat().is_some();
            exists.then_some((tried, meant, note))
        };
        let drifts: Vec<_> = self.0.iter().filter_map(drift).collect();
        for verdict in removals {
            let is_it = |path: &BString| verdict.path.as_ref() == Some(path);
            if let Some((.., note)) = drifts.iter().find(|it| is_it(&it.0) || is_it(&it.1)) {
                verdict.finding.notes.extend(note.clone());
            }
        }
    }
}
