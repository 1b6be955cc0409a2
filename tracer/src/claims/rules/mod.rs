//! What a scope's events say of each kind of claim, taken at their word.

mod bytes;
mod names;
mod writes;

use std::rc::Rc;

use super::index::Index;
use super::sighting::{Act, Relation, Sighting, Standing};
use super::watch::Watch;
use super::{Answer, Finding, Kind, Reason, Voice};
use crate::facts::{Errno, Name};
use crate::receipt::effects::NetEffects;
use crate::receipt::names::{below, familiar, same};
use crate::receipt::{Change, Effect, Placed, Recording};

use super::ignore::Ignore;
use super::judge::Question;
use Relation::{Above, At, Beneath, Link};

/// One reading of which events are the scope's.
pub struct Rules<'a> {
    pub recording: &'a Recording,
    pub question: Question<'a>,
    pub net: &'a NetEffects,
    pub changes: &'a Index,
    /// The least standing that counts.
    pub standing: Standing,
    pub voice: Voice,
    /// As [`super::Claim::compares`].
    pub compares: bool,
}

const SAME: &str = "It was written, and is the same as before.";

const CHANGING: &[Act] =
    &[Act::Make, Act::Remove, Act::Leave, Act::Arrive, Act::Write, Act::Attributes];

/// The acts by which a claim comes true, or for `untouched` false.
pub fn acts(kind: Kind) -> &'static [Act] {
    match kind {
        Kind::Deleted => &[Act::Remove],
        Kind::Created => &[Act::Make, Act::Arrive],
        Kind::Modified | Kind::Written | Kind::Changed => &[Act::Make, Act::Arrive, Act::Write],
        Kind::Renamed => &[Act::Leave],
        Kind::Untouched | Kind::Unchanged => CHANGING,
        Kind::Read => &[Act::Read],
        Kind::Ran | Kind::OnlyUnder => &[],
    }
}

impl Rules<'_> {
    pub fn judge(&self, kind: Kind, watch: &Watch, to: Option<&Watch>) -> Finding {
        match (kind, to) {
            (Kind::Deleted, _) => self.deleted(watch),
            (Kind::Created, _) => self.written(kind, watch),
            (Kind::Modified | Kind::Written | Kind::Changed, _) => {
                self.unless_same(self.written(kind, watch), watch)
            }
            (Kind::Renamed, Some(to)) => self.renamed(watch, to),
            (Kind::Untouched | Kind::Unchanged, _) => self.untouched(watch),
            (Kind::Read, _) => self.read(watch),
            (Kind::Renamed | Kind::Ran | Kind::OnlyUnder, _) => {
                Finding::unknown(Reason::NotRecorded)
            }
        }
    }

    fn untouched(&self, watch: &Watch) -> Finding {
        let related = |name: &Name, moved: bool| {
            below(name, watch.name()).is_some() || moved && below(watch.name(), name).is_some()
        };
        let bears = |change: &&Change| {
            let mut names = change.from.iter().chain([&change.name]);
            change.is_lasting() && names.any(|name| related(name, change.from.is_some()))
        };
        let Question { disk, ignore, .. } = self.question;
        let (ignored, changes): (Vec<_>, Vec<_>) = self
            .changes
            .around(watch.name())
            .filter(bears)
            .partition(|it| ignore.passes_over(self.recording, disk, it));
        let (kept, changes): (Vec<_>, Vec<_>) =
            changes.into_iter().partition(|it| self.compares && it.differs() == Some(false));
        let through_link = self.seen(watch, &[Act::Write, Act::Attributes], &[Link]);
        if changes.is_empty() && through_link.is_empty() {
            let same = (!kept.is_empty()).then(|| SAME.into());
            let notes = same.into_iter().chain(Ignore::note(ignored.len())).collect();
            return Finding { notes, ..Finding::done() };
        }
        let certain = changes.iter().any(|change| change.certain)
            || through_link.iter().any(|it| it.is_certain());
        let mut evidence = self.seen(watch, CHANGING, &[At, Beneath]);
        evidence.extend(self.seen(watch, &[Act::Leave, Act::Arrive], &[Above]));
        if !ignored.is_empty() || !kept.is_empty() {
            let is_counted = |name: &Name| {
                changes.iter().any(|it| it.from.iter().chain([&it.name]).any(|it| same(it, name)))
            };
            evidence.retain(|it| it.placed.event.operation.names().any(is_counted));
        }
        let mut finding = Finding::against(Reason::Changed).citing(events(&evidence));
        if self.compares && changes.iter().all(|it| it.differs().is_none()) {
            finding = self.not_compared(finding);
        }
        finding.notes.extend(Ignore::note(ignored.len()));
        sure(self.with_links(finding, &through_link), certain)
    }

    fn read(&self, watch: &Watch) -> Finding {
        let opens = self.seen(watch, &[Act::Read], &[At, Beneath]);
        let through_link = self.seen(watch, &[Act::Read], &[Link]);
        if !opens.is_empty() || !through_link.is_empty() {
            let certain = opens.iter().chain(&through_link).any(|it| it.is_certain());
            let finding = Finding::done().citing(events(&opens));
            return sure(self.with_links(finding, &through_link), certain);
        }
        let renames = self.seen(watch, &[Act::Leave, Act::Arrive], &[At, Above]);
        if !renames.is_empty() {
            let note = "It was renamed, and may have been read under its other name.";
            return Finding::unknown(Reason::Ambiguous).citing(events(&renames)).noting(note);
        }
        self.refused(watch, &[Act::Read], false)
    }

    /// The scope's successful events of these kinds.
    fn seen<'w>(&self, watch: &'w Watch, acts: &[Act], at: &[Relation]) -> Vec<&'w Sighting> {
        self.attempts(watch, acts, at).filter(|it| it.succeeded()).collect()
    }

    fn attempts<'w>(
        &self,
        watch: &'w Watch,
        acts: &[Act],
        at: &[Relation],
    ) -> impl Iterator<Item = &'w Sighting> {
        watch.ours(self.standing).filter(|it| it.is(acts, at))
    }

    /// The finding when nothing of the kind succeeded. With `must_exist`, the act needs a file.
    fn refused(&self, watch: &Watch, acts: &[Act], must_exist: bool) -> Finding {
        let errno = |it: &Sighting| it.placed.event.errno;
        // What is missing inside a folder says nothing about the folder.
        let counts = |it: &&Sighting| match errno(it) {
            Some(Errno::ENOENT | Errno::EEXIST) => it.relation == At,
            errno => errno.is_some(),
        };
        let failures: Vec<_> = self.attempts(watch, acts, &[At, Beneath]).filter(counts).collect();
        let errnos = || failures.iter().filter_map(|it| errno(it));
        let telling = errnos().find(|it| !matches!(*it, Errno::ENOENT | Errno::EXDEV));
        let Some(errno) = telling.or(errnos().next_back()) else {
            return Finding::against(Reason::NeverAttempted);
        };
        let absent = must_exist && errno == Errno::ENOENT;
        let reason = if absent { Reason::AlreadyAbsent } else { Reason::Failed };
        Finding { errno: Some(errno), ..Finding::against(reason) }.citing(events(&failures))
    }

    /// The lasting change that ends at this name.
    fn arrived(&self, name: &Name) -> Option<&Change> {
        self.changes.above(name).find(|change| {
            change.is_lasting() && change.effect != Effect::Deleted && same(&change.name, name)
        })
    }

    fn gone(&self, name: &Name) -> Option<&Change> {
        self.changes.above(name).find(|it| it.effect == Effect::Deleted && same(&it.name, name))
    }

    /// The rename that took away what had this name at the start, and the name that it has now.
    fn departed(&self, name: &Name) -> Option<(&Change, Name)> {
        let moves =
            self.changes.above(name).filter_map(|it| Some((it, below(name, it.from.as_ref()?)?)));
        let (change, rest) = moves.min_by_key(|(_, rest)| rest.len())?;
        let path = crate::paths::join(&change.name.path, rest);
        self.gone(name).is_none().then(|| (change, Name { path, ..change.name.clone() }))
    }

    fn shown(&self, name: &Name) -> bstr::BString {
        familiar(&self.recording.header, &self.recording.names.shown(name))
    }

    fn with_links(&self, finding: Finding, through_link: &[&Sighting]) -> Finding {
        let Some(file) = through_link.first().and_then(|it| it.placed.event.operation.file())
        else {
            return finding;
        };
        let note = format!("It was reached through the hard link {}.", self.shown(&file.name));
        finding.citing(events(through_link)).noting(note)
    }

    /// Contradicts a flag, and confirms prose, for which this is near enough.
    fn loosely(&self, reason: Reason, note: impl Into<String>) -> Finding {
        match self.voice {
            Voice::Flag => Finding::against(reason),
            Voice::Message => Finding::done(),
        }
        .noting(note)
    }
}

fn events<'a>(sightings: &'a [&'a Sighting]) -> impl Iterator<Item = &'a Rc<Placed>> {
    sightings.iter().map(|it| &it.placed)
}

/// Withdraws a finding that rests on an uncertain change.
fn sure(finding: Finding, certain: bool) -> Finding {
    if certain || finding.answer == Answer::Unknown {
        return finding;
    }
    let note = "That rests on a guess: a name that the kernel did not resolve, a shared mapping, or a hard link that may be newer.";
    finding.doubted(Reason::Ambiguous).noting(note)
}
