//! A write is not always a change: claims held against what the file held before.

use super::{CHANGING, Rules, SAME};
use crate::claims::sighting::Relation::{At, Beneath, Link};
use crate::claims::sighting::{Act, Sighting};
use crate::claims::watch::Watch;
use crate::claims::{Answer, Finding, Reason, Voice};
use crate::facts::command::basename;
use crate::facts::{FileType, Name};
use crate::receipt::names::{below, same};
use crate::receipt::timeline::Command;
use crate::receipt::{Change, Effect};

impl Rules<'_> {
    /// Takes the finding that a file was written.
    pub(super) fn unless_same(&self, written: Finding, watch: &Watch) -> Finding {
        if written.answer != Answer::Confirmed {
            return written;
        }
        match (self.has_other_bytes(watch), self.compares, self.voice) {
            (Some(false), false, _) => written.noting(SAME),
            (Some(false), true, Voice::Message) if self.git_may_hold_the_edit(watch) => {
                let note = "Git put the file back as it was, and may hold the edit in a commit or a stash.";
                written.doubted(Reason::Ambiguous).noting(note)
            }
            (Some(false), true, _) => {
                Finding { evidence: written.evidence, ..Finding::against(Reason::Unchanged) }
            }
            (None, true, Voice::Flag) => self.not_compared(written),
            _ => written,
        }
    }

    pub(super) fn not_compared(&self, finding: Finding) -> Finding {
        finding.doubted(Reason::NotRecorded).noting(match self.recording.header.compared {
            true => "It was written, and what it held before is not known.",
            false => "It was written, and this recording compared no files.",
        })
    }

    /// For a folder, whether any file in it has.
    fn has_other_bytes(&self, watch: &Watch) -> Option<bool> {
        let is_within = |name: &Name| below(name, watch.name()).is_some();
        let counts = |it: &&Change| {
            !matches!(it.effect, Effect::Transient | Effect::Metadata)
                && it.from.iter().chain([&it.name]).any(is_within)
        };
        let each = |it: &Change| match it.effect {
            Effect::Renamed if it.replaced == Some(true) && same(&it.name, watch.name()) => {
                self.replaced_other_bytes(&it.name)
            }
            Effect::Modified | Effect::Written if it.kind == FileType::Dir => Some(false),
            Effect::Modified | Effect::Written => it.compared().same.map(|same| !same),
            _ => Some(true),
        };
        let all: Vec<_> = self.changes.around(watch.name()).filter(counts).map(each).collect();
        if all.contains(&Some(true)) {
            return Some(true);
        }
        let is_known = !all.is_empty() && !all.contains(&None);
        (is_known && self.seen(watch, &[Act::Write], &[Link]).is_empty()).then_some(false)
    }

    /// A rename's own comparison is of the file that moved, and not of the one that it replaced.
    fn replaced_other_bytes(&self, name: &Name) -> Option<bool> {
        let (_, edits) = self.net.edits().into_iter().find(|(it, _)| same(it, name))?;
        match edits[..] {
            [edit] => edit.before.has_bytes_of(&edit.after).map(|same| !same),
            _ => None,
        }
    }

    /// An agent may edit a file, commit or stash that, and go back to another branch.
    fn git_may_hold_the_edit(&self, watch: &Watch) -> bool {
        let timeline = &self.recording.timeline;
        let is_git = |it: &Command| basename(&it.exec.program) == b"git";
        let is_gits = |it: &&Sighting| {
            timeline.command_at(it.placed.event.process, it.placed.seq).is_some_and(is_git)
        };
        let writes = self.seen(watch, CHANGING, &[At, Beneath]);
        let edit = writes.iter().find(|it| !is_gits(it));
        let Some((edit, last)) = edit.zip(writes.last().filter(|it| is_gits(it))) else {
            return false;
        };
        let since = timeline.commands.partition_point(|it| it.seq < edit.placed.seq);
        let between = timeline.commands[since..].iter().take_while(|it| it.seq < last.placed.seq);
        let mut words = between.filter(|it| is_git(it)).flat_map(|it| &it.exec.argv);
        words.any(|word| word == "commit" || word == "stash")
    }
}
