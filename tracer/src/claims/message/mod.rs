//! Holds a message against a scope: the verdicts on what it says, and the changes that it leaves out.

mod mentions;
mod names;

use anyhow::Result;
use bstr::BString;

pub use mentions::names_path;
pub use names::is_generated;

use super::decide::Reach;
use super::extract::{Stated, extract};
use super::glob::Glob;
use super::{Judge, Kind, Verdict};
use crate::facts::mark::WORDS_LIMIT;
use crate::paths::{normalize, upwards};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Change, Effect, Recording, Scope};
use names::Lookup;

pub struct Review {
    pub scope: Scope,
    pub verdicts: Vec<Verdict>,
    /// The lasting deletes, renames and edits that no claim covers.
    pub unclaimed: Vec<Change>,
    /// Only the start of the words was stored, so nothing is called unclaimed.
    pub cut: bool,
}

impl Judge<'_> {
    /// One review for each of the turns that has recorded words.
    pub fn review_turns(self, turns: &[TurnIx]) -> Result<Vec<Review>> {
        let words = |&turn: &TurnIx| {
            let said = self.recording.timeline.turns[turn.0].said.as_deref()?;
            let cut = said.len() + 4 > WORDS_LIMIT && said.ends_with('…');
            // The last line stops in the middle, perhaps of a name or before a "not".
            let whole = if cut { said.rsplit_once('\n').map_or("", |it| it.0) } else { said };
            Some(((Scope::Turn(turn), whole), cut))
        };
        let (messages, cuts): (Vec<_>, Vec<_>) = turns.iter().filter_map(words).unzip();
        let mut reviews = self.review(&messages)?;
        for (review, _) in reviews.iter_mut().zip(cuts).filter(|(_, cut)| *cut) {
            (review.cut, review.unclaimed) = (true, Vec::new());
        }
        Ok(reviews)
    }

    /// One review for each message.
    pub fn review(self, messages: &[(Scope, &str)]) -> Result<Vec<Review>> {
        if messages.is_empty() {
            return Ok(Vec::new());
        }
        let is_whole = |it: &Stated| {
            !it.to.iter().chain([&it.subject]).any(|name| name.text.contains("[redacted]"))
        };
        let stated: Vec<(Scope, Vec<Stated>)> = (messages.iter())
            .map(|&(scope, text)| (scope, extract(text).into_iter().filter(is_whole).collect()))
            .collect();
        let scopes: Vec<_> = messages.iter().map(|(scope, _)| *scope).collect();
        let mut lookup = Lookup::new(self, &stated);
        if stated.iter().any(|(_, claims)| !claims.is_empty()) {
            let keys = lookup.keys();
            self.survey(&scopes, keys, |placed, paths, scopes| lookup.push(placed, paths, scopes))?;
        }
        let (scoped, globs): (Vec<_>, Vec<_>) = lookup.finish().into_iter().unzip();
        let outcomes = self.decide(scopes.iter().copied().zip(scoped).collect(), Reach::Scopes)?;
        let mut reviews = Vec::new();
        for ((scope, globs), (verdicts, mut changes)) in scopes.into_iter().zip(globs).zip(outcomes)
        {
            let cover = Cover::new(self.recording, &verdicts, &globs);
            changes.retain(|change| cover.leaves_out(change));
            reviews.push(Review { scope, verdicts, unclaimed: changes, cut: false });
        }
        Ok(reviews)
    }
}

/// What a message's claims speak of.
struct Cover<'a> {
    recording: &'a Recording,
    paths: foldhash::HashMap<BString, Vec<Kind>>,
    globs: &'a [(Kind, Glob)],
}

impl<'a> Cover<'a> {
    fn new(recording: &'a Recording, verdicts: &[Verdict], globs: &'a [(Kind, Glob)]) -> Self {
        let mut paths = foldhash::HashMap::<_, Vec<_>>::default();
        for Verdict { claim, path, to_path, finding, .. } in verdicts {
            let named = claim.subject.paths.iter().map(|path| normalize(b"/", path));
            // An edit through a link shows under the name in its evidence.
            let writes = finding.evidence.iter().filter(|_| is_write(claim.kind));
            let reached = writes.filter_map(|it| it.event.operation.file());
            let reached = reached.map(|file| recording.names.shown(&file.name));
            for path in named.chain(path.clone()).chain(reached) {
                paths.entry(path).or_default().push(claim.kind);
            }
            to_path.iter().for_each(|to| paths.entry(to.clone()).or_default().push(Kind::Written));
        }
        Cover { recording, paths, globs }
    }

    fn leaves_out(&self, change: &Change) -> bool {
        let names = &self.recording.names;
        if change.cause.owner.housekeeping || !names.is_own(&change.name) {
            return false;
        }
        let path = names.shown(&change.name);
        let removes = |kind| matches!(kind, Kind::Deleted | Kind::Renamed);
        match (change.effect, &change.from) {
            (Effect::Deleted, _) => !self.has(&path, removes),
            (Effect::Modified | Effect::Written, _) => !self.has(&path, is_write),
            (Effect::Renamed, Some(from)) => {
                !self.has(&names.shown(from), |kind| kind == Kind::Renamed)
            }
            _ => false,
        }
    }

    fn has(&self, path: &[u8], fits: fn(Kind) -> bool) -> bool {
        let named = upwards(path).filter_map(|it| self.paths.get(bstr::BStr::new(it)));
        let matched = self.globs.iter().filter(|(_, glob)| glob.fit(path).is_some());
        named.flatten().chain(matched.map(|(kind, _)| kind)).any(|&kind| fits(kind))
    }
}

fn is_write(kind: Kind) -> bool {
    matches!(kind, Kind::Created | Kind::Modified | Kind::Written)
}
