//! Claims that a file was created or modified.

use super::{CHANGING, Rules, acts, events, sure};
use crate::claims::sighting::Act;
use crate::claims::sighting::Relation::{Above, At, Beneath, Link};
use crate::claims::watch::Watch;
use crate::claims::{Finding, Kind, Reason};
use crate::facts::Name;
use crate::receipt::effects::Presence;
use crate::receipt::names::{below, same};
use crate::receipt::{Change, Effect};

const EXISTED: &str = "It was there before, and was rewritten.";
const NEW: &str = "It is new.";

impl Rules<'_> {
    pub(super) fn written(&self, kind: Kind, watch: &Watch) -> Finding {
        let name = watch.name();
        let history = self.seen(watch, CHANGING, &[At]);
        let arrived = self.arrived(name);
        if let Some(change) = arrived.filter(|change| change.effect != Effect::Metadata) {
            let through_link = self.seen(watch, &[Act::Write], &[Link]);
            let finding = self.by_effect(kind, watch, change).citing(events(&history));
            return sure(self.with_links(finding, &through_link), change.certain);
        }
        let finding = self.contents(kind, watch).or_else(|| self.did_not_last(kind, watch));
        finding.unwrap_or_else(|| {
            let refused = self.refused(watch, acts(Kind::Written), false);
            match arrived {
                None => refused,
                Some(_) if kind == Kind::Created && refused.errno.is_none() => {
                    Finding::against(Reason::Existed).citing(events(&history))
                }
                Some(_) => refused
                    .citing(events(&history))
                    .noting("Only its mode, owner, times or attributes were set."),
            }
        })
    }

    fn by_effect(&self, kind: Kind, watch: &Watch, change: &Change) -> Finding {
        let unseen = || {
            Finding::unknown(Reason::Ambiguous)
                .noting("The kernel did not show whether the name was taken before.")
        };
        let from = change.from.as_ref().map(|from| self.shown(from)).unwrap_or_default();
        match (change.effect, kind) {
            (Effect::Renamed, _) => match (change.replaced, kind) {
                (Some(true), Kind::Created) => self.loosely(Reason::Existed, EXISTED),
                (Some(true), _) => Finding::done().noting(format!("{from} was moved over it.")),
                (_, Kind::Modified | Kind::Written) if change.modified => Finding::done(),
                (None, _) => unseen(),
                _ => self.loosely(Reason::Moved, format!("It was there before, as {from}.")),
            },
            (_, Kind::Written) => Finding::done(),
            (Effect::Written, _) => unseen(),
            (Effect::Created, Kind::Created) => Finding::done(),
            (Effect::Created, _) => self.new_in_place(watch.name()),
            (_, Kind::Created) if self.folder_was_replaced(watch.name()) => unseen(),
            (_, Kind::Created) => self.loosely(Reason::Existed, EXISTED),
            _ => Finding::done(),
        }
    }

    /// A new file modifies its path if the scope moved the old one aside, as `sed -i.bak` does.
    fn new_in_place(&self, name: &Name) -> Finding {
        match self.departed(name) {
            Some((change, now)) if same(&change.name, &now) => {
                Finding::done().noting(format!("The old file is now {}.", self.shown(&now)))
            }
            None if self.gone(name).is_some() => Finding::done(),
            Some(_) => Finding::unknown(Reason::Ambiguous)
                .noting("It is new in a folder that took the place of one which may have held it."),
            None => self.loosely(Reason::New, NEW),
        }
    }

    /// Whether a folder above the name came there by a rename, so that the path itself may be new.
    fn folder_was_replaced(&self, name: &Name) -> bool {
        let is_above = |it: &Change| below(name, &it.name).is_some_and(|rest| !rest.is_empty());
        self.changes.above(name).any(|change| change.effect == Effect::Renamed && is_above(change))
    }

    /// What changed inside a folder, or through another hard link.
    fn contents(&self, kind: Kind, watch: &Watch) -> Option<Finding> {
        let inside = |name: &Name| below(name, watch.name()).is_some_and(|rest| !rest.is_empty());
        let alters = |it: &&Change| {
            !matches!(it.effect, Effect::Transient | Effect::Metadata)
                && it.from.iter().chain([&it.name]).any(inside)
        };
        let changes: Vec<_> = self.changes.around(watch.name()).filter(alters).collect();
        let through_link = self.seen(watch, &[Act::Write], &[Link]);
        if changes.is_empty() && through_link.is_empty()
            || self.net.presence(watch.name()) == Presence::Absent
        {
            return None;
        }
        let finding = match kind {
            Kind::Created => self.loosely(Reason::Existed, "It was there before."),
            _ => Finding::done(),
        };
        let finding = finding.citing(events(&self.seen(watch, CHANGING, &[Beneath])));
        let certain =
            changes.iter().any(|it| it.certain) || through_link.iter().any(|it| it.is_certain());
        Some(sure(self.with_links(finding, &through_link), certain))
    }

    /// For a name that was written and has no change of its own to show for it.
    fn did_not_last(&self, kind: Kind, watch: &Watch) -> Option<Finding> {
        let name = watch.name();
        let writes = self.seen(watch, acts(Kind::Written), &[At]);
        let mut evidence = self.seen(watch, CHANGING, &[At]);
        evidence.extend(self.seen(watch, &[Act::Leave, Act::Arrive], &[Above]));
        if let Some((rename, now)) = self.departed(name).filter(|_| kind != Kind::Created) {
            let is_edited = |it: &&Change| it.modified || it.effect == Effect::Modified;
            // It may also be a file that was moved there in its own right.
            if let Some(edit) = self
                .arrived(&now)
                .filter(is_edited)
                .filter(|it| it.from.is_none() || std::ptr::eq(*it, rename))
            {
                let finding = Finding::done().noting(format!("It is now {}.", self.shown(&now)));
                return Some(sure(
                    finding.citing(events(&evidence)),
                    edit.certain && rename.certain,
                ));
            }
        }
        let finding = if writes.is_empty() {
            let may_be_there =
                !watch.look().is_absent() && self.net.presence(name) != Presence::Absent;
            if !(may_be_there && self.folder_was_replaced(name)) {
                return None;
            }
            Finding::unknown(Reason::Ambiguous).noting("A folder above it came there by a rename.")
        } else {
            let in_place = writes.iter().all(|it| it.act == Act::Write);
            match self.net.whereabouts(name) {
                // It left and came back as it was.
                Some(now) if same(&now, name) => return None,
                Some(now) => {
                    let note = format!("It is now {}.", self.shown(&now));
                    match (in_place, kind) {
                        (true, Kind::Created) => self.loosely(Reason::Existed, note),
                        (true, _) => Finding::done().noting(note),
                        (false, _) => self.loosely(Reason::Moved, note),
                    }
                }
                None => self.loosely(Reason::Removed, "It was then removed."),
            }
        };
        Some(sure(finding.citing(events(&evidence)), evidence.iter().all(|it| it.is_certain())))
    }
}
