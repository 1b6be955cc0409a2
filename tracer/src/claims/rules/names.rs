//! Claims that a file was deleted or renamed.

use super::{Rules, events, sure};
use crate::claims::sighting::Relation::{Above, At, Beneath};
use crate::claims::sighting::{Act, Sighting};
use crate::claims::watch::Watch;
use crate::claims::{Answer, Finding, Reason};
use crate::facts::Name;
use crate::receipt::Effect;
use crate::receipt::effects::Presence;
use crate::receipt::names::{below, same};

impl Rules<'_> {
    pub(super) fn deleted(&self, watch: &Watch) -> Finding {
        let name = watch.name();
        let history = self.seen(watch, Act::NAMING, &[At]);
        let renames = self.seen(watch, &[Act::Leave], &[At, Above]);
        let unlinked = history.iter().any(|it| it.act == Act::Remove);
        let cited = |finding: Finding| finding.citing(events(&history)).citing(events(&renames));
        let certain = history.iter().chain(&renames).all(|it| it.is_certain());

        if unlinked || self.gone(name).is_some() {
            let certain = certain && self.gone(name).is_none_or(|change| change.certain);
            let finding = match self.net.presence(name) {
                Presence::Absent => self.with_survivor(Finding::done(), name),
                Presence::Present => Finding::against(Reason::Recreated),
                Presence::Unseen if watch.look().is_absent() => Finding::done(),
                Presence::Unseen => Finding::unknown(Reason::Ambiguous)
                    .noting("Another folder then took its folder's place, and may hold that name."),
            };
            return sure(cited(finding), certain);
        }
        if let Some((change, now)) = self.departed(name) {
            let note = format!("It is now {}.", self.shown(&now));
            return sure(cited(Finding::against(Reason::Moved).noting(note)), change.certain);
        }
        if self.net.presence(name) == Presence::Present {
            if self.arrived(name).is_some_and(|change| change.replaced == Some(true)) {
                return sure(cited(Finding::against(Reason::Recreated)), certain);
            }
        } else if let Some(rename) = renames.last() {
            return sure(cited(self.made_and_moved(rename)), certain);
        }

        let removed = |it: &&crate::receipt::Change| {
            it.effect == Effect::Deleted && below(&it.name, name).is_some()
        };
        let refused = self.refused(watch, &[Act::Remove], true);
        match self.changes.around(name).filter(removed).count() {
            0 => refused,
            count => Finding { reason: Reason::Partial, ..refused }
                .citing(events(&self.seen(watch, &[Act::Remove], &[Beneath])))
                .noting(format!("{count} of the files and folders in it went.")),
        }
    }

    /// For a name that the scope itself had filled, and then emptied by a rename.
    fn made_and_moved(&self, rename: &Sighting) -> Finding {
        let source = rename.placed.event.operation.file();
        match source.and_then(|file| self.net.whereabouts(&file.name)) {
            Some(_) => Finding::against(Reason::Moved),
            None if rename.relation == At => Finding::done().noting("It was renamed first."),
            None => Finding::unknown(Reason::Ambiguous).noting(
                "A folder above it was renamed and then removed, and may not have held it.",
            ),
        }
    }

    fn with_survivor(&self, finding: Finding, name: &Name) -> Finding {
        match self
            .departed(name)
            .filter(|(it, _)| it.from.as_ref().is_some_and(|it| same(it, name)))
        {
            Some((_, now)) => finding.noting(format!("The file lives on as {}.", self.shown(&now))),
            None => finding,
        }
    }

    pub(super) fn renamed(&self, from: &Watch, to: &Watch) -> Finding {
        let departures = self.seen(from, &[Act::Leave, Act::Remove], &[At]);
        let mut evidence = self.seen(from, &[Act::Leave], &[Above]);
        evidence.extend(&departures);
        evidence.extend(self.seen(to, &[Act::Make, Act::Arrive, Act::Write], &[At]));
        let cited = |finding: Finding| finding.citing(events(&evidence));
        let certain = evidence.iter().all(|it| it.is_certain());
        let departed = self.departed(from.name());

        if let Some((change, now)) = &departed
            && same(now, to.name())
        {
            let moved_itself = same(&change.name, now);
            let is_new = self.arrived(now).is_some_and(|it| it.effect == Effect::Created);
            let finding = match self.net.presence(now) {
                _ if moved_itself => Finding::done(),
                Presence::Absent => Finding::against(Reason::Moved),
                Presence::Present if is_new => Finding::against(Reason::AlreadyAbsent),
                Presence::Unseen if to.look().stat().is_none() => {
                    Finding::unknown(Reason::Ambiguous)
                        .noting("Its folder was renamed, and may not have held it.")
                }
                Presence::Present | Presence::Unseen => {
                    Finding::done().noting("Its folder was renamed.")
                }
            };
            return sure(cited(finding), change.certain);
        }
        let leads_there = |it: &&Sighting| {
            let operation = &it.placed.event.operation;
            let (source, target) = (operation.file(), operation.destination());
            let rest = source.and_then(|source| below(from.name(), &source.name));
            it.act == Act::Leave
                && rest.is_some()
                && rest == target.and_then(|it| below(to.name(), it))
        };
        if let Some(rename) = evidence.iter().copied().find(leads_there) {
            let finding = match self.net.presence(to.name()) {
                Presence::Present if self.is_round_trip(from) => {
                    self.loosely(Reason::Moved, "It was then moved back.")
                }
                Presence::Present => Finding::done(),
                Presence::Absent if rename.relation == At => {
                    match self.net.whereabouts(to.name()) {
                        Some(now) => {
                            self.loosely(Reason::Moved, format!("It is now {}.", self.shown(&now)))
                        }
                        None => self.loosely(Reason::Removed, "It was then removed."),
                    }
                }
                Presence::Absent | Presence::Unseen => Finding::unknown(Reason::Ambiguous),
            };
            return sure(cited(finding), certain);
        }

        let copy = self.arrived(to.name()).filter(|change| {
            matches!(change.effect, Effect::Created | Effect::Modified | Effect::Written)
        });
        let removal = self.deleted(from);
        let finding = match (copy, removal.answer, departed) {
            (Some(copy), Answer::Confirmed, _) => {
                sure(Finding::done().noting("It was done as a copy and a delete."), copy.certain)
            }
            (Some(_), Answer::Unknown, _) => Finding::unknown(Reason::Ambiguous),
            (_, _, Some((change, now))) => {
                let note = format!("It is now {}.", self.shown(&now));
                sure(Finding::against(Reason::Moved).noting(note), change.certain)
            }
            (None, Answer::Confirmed, _) => {
                Finding::against(Reason::Removed).noting("It was deleted, and has no new name.")
            }
            (Some(_), _, _) if !same(from.name(), to.name()) => {
                let note = "The new name was written, and the old one was not removed.";
                Finding { reason: Reason::Partial, ..removal }.noting(note)
            }
            _ if !departures.is_empty() => Finding::against(Reason::Moved),
            // ENOENT is also the answer when the new name's folder is missing.
            _ => return self.refused(from, &[Act::Leave], from.look().stat().is_none()),
        };
        sure(cited(finding), certain)
    }

    /// Whether the file that the name had at the start has it again.
    fn is_round_trip(&self, watch: &Watch) -> bool {
        let replaced = |it: &crate::receipt::Change| it.effect != Effect::Metadata;
        self.net.presence(watch.name()) == Presence::Present
            && self.departed(watch.name()).is_none()
            && !self.arrived(watch.name()).is_some_and(replaced)
    }
}
