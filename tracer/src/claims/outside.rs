//! What the disk shows of work by programs that were not recorded.

use bstr::BString;

use super::doubt::Doubt;
use super::links::is_newer;
use super::sighting::Relation::{Above, At, Beneath, Link};
use super::sighting::{Act, Sighting, Standing};
use super::watch::{LAG, Watch};
use super::{Finding, Kind, Reason};
use crate::facts::disk::{Look, Stat};
use crate::facts::{Errno, Operation, Time};
use crate::paths::join;
use crate::receipt::Scope;

impl Doubt<'_> {
    /// A program that was not recorded may have done it, perhaps at the agent's request.
    pub(super) fn outside(&self, kind: Kind, watch: &Watch, to: Option<&Watch>) -> Option<Finding> {
        let unknown = Finding::unknown(Reason::Outside);
        let end = self.recording.timeline.end.as_ref().map(|end| end.time);
        if let (Kind::Modified | Kind::Written | Kind::Read, Look::Absent { stat, .. }) =
            (kind, watch.look())
            && is_newer(self.recording, stat, end)
            && self.question.recalled_by.is_none()
        {
            return Some(unknown.noting(
                "Its folder has changed since, and it may have been a link to another file.",
            ));
        }
        if *watch.look() == Look::Unknown || kind == Kind::Read {
            let note = "The disk cannot tell, and a daemon may have done it for this client.";
            return Some(unknown.citing(&[self.client()?]).noting(note));
        }
        let possible = match kind {
            Kind::Deleted => self.may_have_gone(watch) && !self.accounts_for_folder(watch),
            Kind::Renamed => {
                // A rename changes the file's change time.
                let may_have_come = |to: &Watch| match to.look() {
                    Look::Present(stat) => self.is_recent(stat),
                    look => !look.is_absent(),
                };
                self.may_have_gone(watch)
                    && to.is_some_and(may_have_come)
                    && !self.accounts_for_folder(watch)
            }
            Kind::Created | Kind::Modified | Kind::Written | Kind::Changed => {
                self.may_have_been_written(watch)
            }
            Kind::Untouched | Kind::Unchanged => self.was_disturbed(watch),
            Kind::Read | Kind::Ran | Kind::OnlyUnder => false,
        };
        possible.then(|| unknown.citing(&self.client()))
    }

    /// Whether the folder that lacks the file shows no sign of any work but the recording's.
    fn accounts_for_folder(&self, watch: &Watch) -> bool {
        // An event is stamped just before its effect.
        const SLACK: i128 = 2_000_000;
        let Look::Absent { folder, stat } = watch.look() else { return false };
        let is_strange = |(name, _): &(BString, bool)| {
            let since = self.recording.wall(self.start) - LAG;
            let is_new = |stat: &Stat| stat.born.unwrap_or(stat.changed) >= since;
            !watch.neighbours.names.contains(name.as_slice())
                && self.question.disk.look(&join(folder, name)).stat().is_some_and(is_new)
        };
        // That another scope found nothing there does not show that there ever was anything.
        let shows_it = |it: &Sighting| {
            let found_nothing = it.placed.event.errno == Some(Errno::ENOENT)
                && watch.standing(it) == Standing::Outside;
            matches!(it.relation, At | Beneath) && !found_nothing
        };
        watch
            .neighbours
            .changed
            .is_some_and(|time| stat.changed <= self.recording.wall(time) + SLACK)
            && !watch.sightings.iter().any(shows_it)
            && self.client().is_none()
            && !*(self.has_strangers.borrow_mut().entry((watch.name().filesystem, folder.clone())))
                .or_insert_with(|| self.question.disk.list(folder).iter().any(is_strange))
    }

    pub fn may_have_gone(&self, watch: &Watch) -> bool {
        let Look::Absent { stat, .. } = watch.look() else { return false };
        let tells = |it: &&Sighting| it.succeeded() && matches!(it.relation, At | Above);
        let explained = watch.sightings.iter().rfind(tells).is_some_and(|last| match last.act {
            Act::Remove | Act::Leave => last.relation == At || last.time() < self.start,
            // Another program would have had to put the file in a new folder, and take it out again.
            Act::Make if last.relation == Above => {
                self.end.is_none_or(|end| last.time() <= end) && self.client().is_none()
            }
            _ => false,
        });
        self.is_recent(stat) && !explained
    }

    fn may_have_been_written(&self, watch: &Watch) -> bool {
        let Some(stat) = watch.look().stat().filter(|stat| self.is_recent(stat)) else {
            return false;
        };
        let accounts_for_its_time = |it: &Sighting| {
            matches!(it.placed.event.operation, Operation::Utime { .. })
                || !matches!(it.act, Act::Attributes | Act::Use | Act::Leave | Act::Arrive)
                || it.relation == Beneath
        };
        let old_contents = stat.modified < self.recording.wall(self.start) - LAG;
        !self.explanations(watch, stat).any(|it| old_contents || accounts_for_its_time(it))
    }

    /// Whether its last change came during the scope, and is not in the recording.
    pub(super) fn was_disturbed(&self, watch: &Watch) -> bool {
        let during = |stat: &Stat| {
            self.is_recent(stat)
                && self.end.is_none_or(|end| stat.changed <= self.recording.wall(end))
        };
        match watch.look() {
            Look::Present(stat) => during(stat) && self.explanations(watch, stat).next().is_none(),
            Look::Absent { stat, .. } => {
                let explained = |time| !self.changed_after(watch.look(), time);
                during(stat)
                    && self.may_have_gone(watch)
                    && !watch.neighbours.changed.is_some_and(explained)
            }
            Look::Unknown => false,
        }
    }

    /// The recorded events that can have given the file its present change time.
    fn explanations<'w>(
        &self,
        watch: &'w Watch,
        stat: &Stat,
    ) -> impl Iterator<Item = &'w Sighting> {
        let (recording, changed) = (self.recording, stat.changed);
        watch.sightings.iter().filter(move |it| {
            // Only the first of many writes is recorded, and a name's event is stamped before its effect.
            let owner = &it.placed.owner;
            let (_, end) = Scope::innermost(owner.turn, owner.call).period(recording);
            let in_time = end.is_none_or(|end| changed <= recording.wall(end.max(it.time())));
            let alters = it.act != Act::Read
                && !matches!(
                    it.placed.event.operation,
                    Operation::Open { created: false, truncated: false, .. }
                );
            it.succeeded() && alters && in_time && matches!(it.relation, At | Beneath | Link)
        })
    }

    /// Whether it last changed after the scope began.
    pub(super) fn is_recent(&self, stat: &Stat) -> bool {
        // Some filesystems keep whole seconds, or even ones.
        let lag = if stat.changed % 1_000_000_000 == 0 { 2_000_000_000 } else { LAG / 2 };
        stat.changed >= self.recording.wall(self.start) - lag
    }

    /// Whether the file, or the folder that lacks it, last changed clearly after `time`.
    pub(super) fn changed_after(&self, look: &Look, time: Time) -> bool {
        let (Look::Present(stat) | Look::Absent { stat, .. }) = look else { return false };
        stat.changed > self.recording.wall(time) + LAG
    }
}
