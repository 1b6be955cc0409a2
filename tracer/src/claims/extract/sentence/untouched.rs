//! Ways to say that a file was left as it was, or is gone.

use super::{EXCEPTIONS, Sentence};
use crate::claims::extract::label;
use crate::claims::extract::phrase::phrases;
use crate::claims::extract::stated::{Kind, Name, Stated};
use crate::claims::extract::token::{any_among, word_at};
use crate::claims::extract::words::{Words, is_past};

/// With one of these, "it is gone" is a finding and no deed.
static NOTICED: Words =
    Words::new("already because but by must not probably someone something why");
/// "No changes to `a.py` are needed" is advice.
static NEEDED: Words = Words::new("necessary needed required");
static TOUCHES: Words = Words::new(
    "alter altered altering change changed changing edit edited editing modified modify \
     modifying touch touched touching",
);

impl Sentence<'_> {
    /// Reads "did not touch `a`", "`a` is unchanged" and their kin. Returns whether the word at
    /// `index` is spent.
    pub(super) fn denial(&mut self, start: usize, index: usize) -> bool {
        let tokens = self.tokens;
        let word = tokens[index].word();
        let subject_before = |end: usize| {
            let end_of_subject = self.skip_back(
                start,
                end,
                &[
                    "is", "are", "was", "were", "has", "have", "remain", "remains", "remained",
                    "stays", "stay", "stayed", "both", "all",
                ],
            );
            let (subject, unread) = phrases(self.subject(start, end_of_subject));
            let whole = subject.into_iter().next().filter(|_| {
                unread.is_empty()
                    && !tokens[end_of_subject..end].iter().any(|t| {
                        matches!(t.word(), "mostly" | "largely" | "functionally" | "essentially")
                    })
            });
            whole.map(|phrase| phrase.names).unwrap_or_default()
        };
        if matches!(word, "unchanged" | "untouched" | "unmodified")
            && (self.main.is_none() || self.actor.is_none())
        {
            self.untouched(&subject_before(index));
            return true;
        }
        if word == "gone"
            && matches!(
                word_at(tokens, self.skip_back(start, index, &[]).wrapping_sub(1)),
                "is" | "are"
            )
            && !any_among(tokens, &NOTICED)
        {
            self.ledger.add(Stated::each(Kind::Deleted, &subject_before(index)));
            return true;
        }
        let at = self.skip_back(start, index, &["been", "any", "make", "made"]);
        let negation = word_at(tokens, at.wrapping_sub(1));
        let (after, _) = match word {
            "changes" | "edits" | "modifications"
                if matches!(negation, "no" | "not" | "without") =>
            {
                let made = tokens[index + 1..]
                    .iter()
                    .take_while(|t| matches!(t.word(), "were" | "was" | "made" | "have" | "been"))
                    .count();
                let (after, _) = phrases(&tokens[index + 1 + made..]);
                if let [object, place, ..] = &after[..]
                    && object.tokens.is_empty()
                    && matches!(place.preposition, "to" | "in")
                    && !matches!(
                        word_at(tokens, at.wrapping_sub(2)),
                        "shows" | "are" | "is" | "need" | "needs" | "requires"
                    )
                    && !any_among(&tokens[start..at], &label::MODALS)
                    && !any_among(&tokens[index..], &NEEDED)
                {
                    self.untouched(&place.names);
                }
                return true;
            }
            _ if TOUCHES.has(word) && matches!(negation, "not" | "never" | "without") => {
                phrases(&tokens[index + 1..])
            }
            _ => return false,
        };
        let doer = self.skip_back(start, at - 1, &["did", "have"]);
        let by_agent = match (negation, word_at(tokens, doer.wrapping_sub(1))) {
            ("without", _) => self.actor.is_some(),
            _ if doer == at - 1 && !is_past(word) => false,
            (_, "i" | "we") => true,
            (_, "and" | "but") => self.main.is_some(),
            _ => doer == start,
        };
        match &after[..] {
            [object, place, ..]
                if by_agent
                    && object.first() == "anything"
                    && matches!(place.preposition, "in" | "under") =>
            {
                self.untouched(&place.names)
            }
            [object, ..] if by_agent => {
                let names = if object.names.is_empty() {
                    self.antecedent(index, object)
                } else {
                    object.names.clone()
                };
                self.untouched(&names);
            }
            [object] if is_past(word) && object.tokens.iter().all(|t| t.is_punctuation()) => {
                self.untouched(&subject_before(at - 1))
            }
            _ => {}
        }
        true
    }

    pub(super) fn untouched(&mut self, names: &[&Name]) {
        if !any_among(self.tokens, &EXCEPTIONS) {
            self.ledger.add(Stated::each(Kind::Untouched, names));
        }
    }
}
