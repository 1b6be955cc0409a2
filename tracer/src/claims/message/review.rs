//! The verdicts on what a message says, and the changes that it leaves out.

use anyhow::Result;
use bstr::BString;

use super::names::Lookup;
use crate::claims::extract::{Stated, StatedOutcome};
use crate::claims::glob::Glob;
use crate::claims::judge::Question;
use crate::claims::mentions::names_path;
use crate::claims::outcomes::Outcome;
use crate::claims::{Judge, Kind, Verdict};
use crate::facts::disk::Disk;
use crate::paths::{normalize, upwards};
use crate::receipt::{Change, Effect, Part, Receipt, Recording, Scope};

pub struct Review {
    pub scope: Scope,
    /// The words are the turn's own.
    pub is_recorded: bool,
    /// The claims as they were read, each with its verdict in the same place.
    pub stated: Vec<Stated>,
    pub verdicts: Vec<Verdict>,
    pub words: String,
    pub stated_outcomes: Vec<StatedOutcome>,
    /// The verdicts on those, which need the conversation's other recordings and so come last.
    pub outcomes: Vec<Outcome>,
    /// The sentences that state something and gave no claim.
    pub unchecked: Vec<String>,
    /// The lasting deletes, renames and edits that no claim covers, after [`Review::find_unclaimed`].
    pub unclaimed: Vec<Change>,
    /// Only the start of the words was stored, so nothing is called unclaimed.
    pub cut: bool,
    pub cover: Cover,
}

impl Review {
    /// The receipt has the scope's [`Part::Certain`].
    pub fn find_unclaimed(&mut self, recording: &Recording, receipt: &Receipt) {
        let changes = receipt.work(Part::Certain(self.scope)).changes.iter().filter(|_| !self.cut);
        self.unclaimed =
            changes.filter(|it| self.cover.leaves_out(recording, it)).cloned().collect();
    }

    /// Whether the words name the file anywhere.
    pub fn mentions(&self, recording: &Recording, change: &Change) -> bool {
        let mut names = change.from.iter().chain([&change.name]);
        names.any(|it| names_path(recording, &self.words, &recording.names.shown(it)))
    }
}

impl<'a> Judge<'a> {
    /// The disk as it was when the scope's turn had its say. Format 1 did not store that.
    pub fn disk_at_words(self, scope: Scope) -> &'a dyn Disk {
        let timeline = &self.recording.timeline;
        let mark = scope.turn(timeline).and_then(|turn| timeline.turns[turn.0].said_at);
        mark.and_then(|mark| self.recording.observations.get(&mark)).map_or(self.disk, |it| it)
    }

    pub(super) fn review_stated(
        self,
        messages: Vec<(Question, Vec<Stated>)>,
    ) -> Result<Vec<Review>> {
        if messages.is_empty() {
            return Ok(Vec::new());
        }
        let questions = || messages.iter().map(|(question, _)| *question);
        let scopes: Vec<_> = questions().map(|question| question.scope).collect();
        let mut lookup = Lookup::new(self, &messages);
        if messages.iter().any(|(_, claims)| !claims.is_empty()) {
            let keys = lookup.keys();
            self.survey(&scopes, keys, |placed, paths, scopes| lookup.push(placed, paths, scopes))?;
        }
        let (cases, globs): (Vec<_>, Vec<_>) = lookup.finish().into_iter().unzip();
        let outcomes = self.decide(questions().zip(cases).collect())?;
        let mut reviews = Vec::new();
        for (((question, stated), globs), verdicts) in messages.into_iter().zip(globs).zip(outcomes)
        {
            let cover = Cover::new(self.recording, &verdicts, globs);
            reviews.push(Review {
                scope: question.scope,
                is_recorded: false,
                stated,
                verdicts,
                words: String::new(),
                stated_outcomes: Vec::new(),
                outcomes: Vec::new(),
                unchecked: Vec::new(),
                unclaimed: Vec::new(),
                cut: false,
                cover,
            });
        }
        Ok(reviews)
    }
}

/// What a message's claims speak of.
#[derive(Default)]
pub struct Cover {
    paths: foldhash::HashMap<BString, Vec<Kind>>,
    globs: Vec<(Kind, Glob)>,
}

impl Cover {
    fn new(recording: &Recording, verdicts: &[Verdict], globs: Vec<(Kind, Glob)>) -> Self {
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
        Cover { paths, globs }
    }

    fn leaves_out(&self, Recording { names, .. }: &Recording, change: &Change) -> bool {
        let (name, fits): (_, fn(Kind) -> bool) = match (change.effect, &change.from) {
            (Effect::Deleted, _) => {
                (&change.name, |it| matches!(it, Kind::Deleted | Kind::Renamed))
            }
            _ if change.is_same() || change.differs() == Some(false) => return false,
            (Effect::Modified | Effect::Written, _) => (&change.name, is_write),
            (Effect::Renamed, Some(from)) => (from, |it| it == Kind::Renamed),
            _ => return false,
        };
        let is_silent = self.paths.is_empty() && self.globs.is_empty();
        !change.cause.owner.housekeeping
            && names.is_own(&change.name)
            && (is_silent || !self.has(&names.shown(name), fits))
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
