//! What `check` answers.

use anyhow::Result;

use super::Report;
use super::git::{self, InGit};
use super::redirects::inherited;
use super::whereabouts::note_survivors;
use crate::claims::extract::{self, Reading};
use crate::claims::flags::Flags;
use crate::claims::message::Review;
use crate::claims::outcomes::{Asked, Outcome};
use crate::claims::{Answer, Verdict, Voice};
use crate::host::disk::current_folder;
use crate::receipt::{Effect, Recording, Scope};

/// The message whose claims are checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Words<'a> {
    /// Each turn's own.
    Recorded,
    /// With the claims in it.
    Given(&'a str, &'a Reading),
}

pub struct Answers<'a> {
    pub recording: &'a Recording,
    pub scope: Scope,
    /// On the claims that flags made.
    pub verdicts: Vec<Verdict>,
    pub outcomes: Vec<Outcome>,
    pub words: Option<Words<'a>>,
    pub reviews: Vec<Review>,
}

impl Report {
    pub fn answers<'a>(
        &'a self,
        scope: Scope,
        flags: Flags,
        outcomes: Vec<extract::Outcome>,
        words: Option<Words<'a>>,
    ) -> Result<Answers<'a>> {
        let (voice, folder) = (Voice::Flag, &flags.caller);
        let ask = |claim| Asked {
            claim,
            scope,
            voice,
            weak: false,
            words: "",
            is_recorded: false,
            folder,
        };
        let outcomes = self.outcomes(outcomes.into_iter().map(ask).collect())?;
        self.with_judge(|judge| {
            let mut verdicts =
                if flags.claims.is_empty() { Vec::new() } else { judge.verdicts(scope, flags)? };
            let mut reviews = match words {
                Some(Words::Given(text, reading)) => self.review(scope, text, reading.clone())?,
                Some(Words::Recorded) => self.reviews(&scope.turns(&self.recording.timeline))?,
                None => Vec::new(),
            };
            let all = verdicts.iter_mut().chain(reviews.iter_mut().flat_map(|it| &mut it.verdicts));
            note_survivors(judge, all, &current_folder().unwrap_or_default());
            Ok(Answers { recording: &self.recording, scope, verdicts, outcomes, words, reviews })
        })
    }

    pub fn unclaimed_in_git(&self, answers: &Answers) -> Result<InGit> {
        let unclaimed = || answers.reviews.iter().flat_map(|review| &review.unclaimed);
        self.with_judge(|judge| {
            let mut minor = git::minor(judge, unclaimed());
            minor.extend(
                inherited(judge, unclaimed())?.into_iter().map(|it| (it, Effect::Modified)),
            );
            Ok(InGit { minor, lost: git::lost(judge, unclaimed()) })
        })
    }
}

impl Answers<'_> {
    /// Whether recorded words were asked about, and there are none.
    pub fn is_silent(&self) -> bool {
        self.words == Some(Words::Recorded) && self.reviews.is_empty()
    }

    pub fn is_cut(&self) -> bool {
        self.reviews.iter().any(|review| review.cut)
    }

    pub fn status(&self) -> u8 {
        let all = || self.verdicts.iter().chain(self.reviews.iter().flat_map(|it| &it.verdicts));
        // Most messages speak of some outcome that cannot be told, which a gate should survive.
        let stated = || self.reviews.iter().flat_map(|it| &it.outcomes);
        let refuted = || stated().filter(|it| it.finding.answer == Answer::Contradicted);
        let any = |answer| {
            all().any(|it| it.finding.answer == answer)
                || self.outcomes.iter().chain(refuted()).any(|it| it.finding.answer == answer)
        };
        match (any(Answer::Contradicted), any(Answer::Unknown) || self.is_silent() || self.is_cut())
        {
            (true, _) => 1,
            (false, true) => 3,
            (false, false) => 0,
        }
    }
}
