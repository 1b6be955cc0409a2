//! Holds a message against a scope: the verdicts on what it says, and the changes that it leaves out.

mod names;
mod recall;
mod review;

use anyhow::Result;

pub use super::mentions::names_path;
pub use recall::Recall;
pub use review::Review;

use super::extract::{Reading, Stated};
use super::glob::reachable;
use super::judge::Question;
use super::{Judge, Verdict};
use crate::facts::disk::Look;
use crate::facts::mark::WORDS_LIMIT;
use crate::receipt::Scope;
use crate::receipt::timeline::TurnIx;

impl Judge<'_> {
    /// One review for each of the turns that has recorded words, which `read` gets all at once.
    pub fn review_turns(
        self,
        turns: &[TurnIx],
        read: fn(&[&str]) -> Vec<Reading>,
    ) -> Result<Vec<Review>> {
        let words = |&turn: &TurnIx| {
            let said = self.recording.timeline.turns[turn.0].said.as_deref()?;
            let cut = said.len() + 4 > WORDS_LIMIT && said.ends_with('…');
            // The last line stops in the middle, perhaps of a name or before a "not".
            let whole = if cut { said.rsplit_once('\n').map_or("", |it| it.0) } else { said };
            let scope = Scope::Turn(turn);
            Some((Question::new(scope, self.disk_at_words(scope)), whole, cut))
        };
        let (questions, texts, cuts): (Vec<_>, Vec<_>, Vec<_>) =
            turns.iter().filter_map(words).collect();
        let messages = questions.into_iter().zip(&texts).zip(read(&texts));
        let messages = messages.map(|((question, text), reading)| (question, *text, reading));
        let mut reviews = self.review_readings(messages.collect())?;
        for (review, cut) in reviews.iter_mut().zip(cuts) {
            (review.is_recorded, review.cut) = (true, cut);
            for Verdict { path, disk, .. } in &mut review.verdicts {
                let seen = path.as_ref().and_then(|it| reachable(self.recording, self.disk, it));
                *disk = seen.map_or(Look::Unknown, |it| self.disk.look(&it));
            }
        }
        Ok(reviews)
    }

    /// The review of a message that was not recorded, which is held against today's disk.
    pub fn review(self, scope: Scope, words: &str, reading: Reading) -> Result<Vec<Review>> {
        self.review_readings(vec![(Question::new(scope, self.disk), words, reading)])
    }

    fn review_readings(self, messages: Vec<(Question, &str, Reading)>) -> Result<Vec<Review>> {
        let is_whole = |it: &&Stated| {
            !it.to.iter().chain([&it.subject]).any(|name| name.text.contains("[redacted]"))
        };
        let files = |it: &Reading| it.files.iter().filter(is_whole).cloned().collect();
        let stated = messages.iter().map(|(question, _, it)| (*question, files(it))).collect();
        let mut reviews = self.review_stated(stated)?;
        for (review, (_, words, reading)) in reviews.iter_mut().zip(messages) {
            (review.words, review.stated_outcomes) = (words.into(), reading.outcomes);
            review.unchecked = reading.unchecked;
        }
        Ok(reviews)
    }
}
