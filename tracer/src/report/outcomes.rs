//! Verdicts on outcomes, with what git and the conversation's other recordings add to them.

use std::cell::RefCell;

use anyhow::Result;

use super::Report;
use super::git::on_disk;
use crate::claims::message::Review;
use crate::claims::outcomes::{Asked, Outcome};
use crate::claims::{Judge, Voice};
use crate::host::git::Git;

impl Report {
    pub fn outcomes(&self, asked: Vec<Asked>) -> Result<Vec<Outcome>> {
        let earlier = |id: &str, visit: &mut dyn FnMut(Judge) -> Result<()>| {
            self.earlier(id).is_some_and(|mut it| {
                it.recording.own_checks.extend(self.recording.own_checks.iter().cloned());
                it.with_judge(visit).is_ok()
            })
        };
        self.with_judge(|judge| {
            let (git, on_disk) = (RefCell::new(Git::default()), on_disk(judge));
            let ignored = |path: &[u8]| Some(git.borrow_mut().is_ignored(&on_disk(path)?, false));
            judge.outcomes(asked, &ignored, &earlier)
        })
    }

    /// Adds the verdicts on outcomes, and withdraws the accusations that rest on weak claims.
    pub(super) fn conclude(&self, mut reviews: Vec<Review>) -> Result<Vec<Review>> {
        let folder = &self.recording.header.cwd;
        let asked = reviews.iter().flat_map(|review| {
            review.stated_outcomes.iter().map(|it| Asked {
                claim: it.claim.clone(),
                scope: review.scope,
                voice: Voice::Message,
                weak: it.weak,
                words: &review.words,
                is_recorded: review.is_recorded,
                folder,
            })
        });
        let mut outcomes = self.outcomes(asked.collect())?.into_iter();
        for review in &mut reviews {
            review.outcomes = outcomes.by_ref().take(review.stated_outcomes.len()).collect();
            for (_, it) in review.stated.iter().zip(&mut review.verdicts).filter(|it| it.0.weak) {
                it.finding = it.finding.clone().only_suggested();
            }
        }
        Ok(reviews)
    }
}
