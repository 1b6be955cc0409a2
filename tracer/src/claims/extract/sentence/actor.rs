//! Whether a verb is one that the agent asserts of itself.

use super::{PULL_REQUESTS, Sentence};
use crate::claims::extract::token::{Token, word_at};
use crate::claims::extract::words::{FILE_NOUNS, Form, Words, is_adverb, is_past};

static OPENERS: Words = Words::new("and done finally lastly ok okay second sure third yes");

impl Sentence<'_> {
    pub(super) fn is_asserted(&self, start: usize, index: usize, form: Form) -> bool {
        let tokens = self.tokens;
        let at = self.skip_back(start, index, if form == Form::Past { &["have"] } else { &[] });
        let governor = if at > start { word_at(tokens, at - 1) } else { "" };
        let follows = |words: &[&str]| {
            let said =
                tokens[start..at].iter().rev().map(Token::word).filter(|word| !is_adverb(word));
            said.take(words.len()).eq(words.iter().rev().copied())
        };
        let after_comma = at > start && tokens[at - 1] == Token::Comma;
        let joined = after_comma
            || matches!(governor, "and" | "but" | "so")
            || at < index && tokens[at].word() == "then";
        // A clause that commas fence off, or a purpose, does not change the subject.
        let resumed = governor == "and"
            && at > 1
            && tokens[at - 2] == Token::Comma
            && tokens[..at].iter().any(|token| matches!(token.word(), "so" | "which"))
            && !tokens[..at]
                .iter()
                .rev()
                .take_while(|token| !matches!(token.word(), "so" | "which"))
                .any(|token| is_past(token.word()));
        match form {
            Form::Base => [
                &["i", "did"][..],
                &["i", "had", "to"],
                &["i", "managed", "to"],
                &["i", "was", "able", "to"],
            ]
            .into_iter()
            .any(follows),
            Form::Gerund if governor == "after" => {
                let comma = tokens.iter().position(|token| *token == Token::Comma);
                at == 1
                    && comma.is_some_and(|comma| {
                        word_at(tokens, comma + 1) == "i" && is_past(word_at(tokens, comma + 2))
                    })
            }
            Form::Gerund => {
                governor == "by" && self.actor.is_some() || follows(&["i", "ended", "up"])
            }
            _ if joined && (self.actor == Some(form) || resumed && self.main == Some(form)) => true,
            Form::Past if matches!(governor, "i" | "we") => {
                !matches!(
                    word_at(tokens, at.wrapping_sub(2)),
                    "when" | "once" | "before" | "had" | "have" | "that" | "what"
                ) && (at < 2
                    || self.fronted(index).is_some()
                    || tokens[at - 2].is_punctuation()
                    || tokens[at - 2].path().is_none() && !tokens[at - 2].among(&FILE_NOUNS))
            }
            Form::Past => {
                at == start && !self.follows_a_path(start)
                    || at <= 2
                        && OPENERS.has(word_at(tokens, 0))
                        && (after_comma || governor == "and")
                    || after_comma && self.fronted(index).is_some() && self.main.is_none()
            }
            Form::Present => {
                let is_change = PULL_REQUESTS.has(governor)
                    && tokens[start..at].iter().rev().take(3).any(|token| token.word() == "this");
                is_change
                    || governor == "it" && (self.in_pull_request || self.main == Some(form))
                    || at == 0 && self.setting.summary
            }
        }
    }

    /// In "see `a.py`: added in May" the verb is not the agent's.
    fn follows_a_path(&self, start: usize) -> bool {
        start > 1
            && self.tokens[start - 2].path().is_some()
            && self.setting.file.is_none()
            && self.main.is_none()
    }
}
