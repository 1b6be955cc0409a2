//! Files that a clause refers to without naming them.

use super::Sentence;
use crate::claims::extract::object::STILL;
use crate::claims::extract::phrase::{Phrase, leading_paths};
use crate::claims::extract::stated::Name;
use crate::claims::extract::token::{Token, paths, word_at};
use crate::claims::extract::words::{DETERMINERS, FILE_NOUNS, PREPOSITIONS, is_adverb};

impl<'a> Sentence<'a> {
    /// The files of an opening "In `a.py`,", if it comes before `index`.
    pub(super) fn fronted(&self, index: usize) -> Option<Vec<&'a Name>> {
        let (first, rest) = self.tokens[..index].split_first()?;
        let (names, rest) = leading_paths(rest);
        let is_set_off =
            rest.first().is_none_or(|next| next.is_punctuation() || next.word() == "i");
        (matches!(first.word(), "in" | "inside" | "within")
            && is_set_off
            && !names.is_empty()
            && names.iter().all(|name| name.is_file()))
        .then_some(names)
    }

    /// The file of "`a.py`, which I", if that ends at `index`, and whether a preposition governs it.
    pub(super) fn relative(&self, index: usize) -> Option<(&'a Name, bool)> {
        match &self.tokens[..self.skip_back(0, index, &["have"])] {
            [.., before, Token::Path(name), Token::Comma, which, _]
                if which.word() == "which" && name.is_file() =>
            {
                Some((name, before.among(&PREPOSITIONS)))
            }
            _ => None,
        }
    }

    /// The paths that "it", "them" or "that file" stands for, if nothing else could be meant.
    pub(super) fn antecedent(&self, index: usize, pronoun: &Phrase) -> Vec<&'a Name> {
        let here = &self.tokens[..index];
        let scope = if paths(here).next().is_some() || self.main.is_some() && index > 4 {
            here
        } else {
            self.previous
        };
        let Some(first) =
            scope.iter().position(|token| token.path().is_some()).filter(|_| is_pronoun(pronoun))
        else {
            return Vec::new();
        };
        let (names, rest) = leading_paths(&scope[first..]);
        let is_topic = first == 0
            || !scope[first - 1].among(&PREPOSITIONS)
                && scope[..first]
                    .iter()
                    .all(|token| !token.among(&DETERMINERS) && *token != Token::Term || first == 1);
        let is_described = matches!(word_at(rest, 0), "is" | "was" | "are" | "were");
        let has_rival = rest.iter().any(|token| {
            token.among(&DETERMINERS) && token.word() != "any"
                || *token == Token::Term
                || token.word() == "'s"
        }) || matches!(word_at(rest, 0), "had" | "has" | "contained" | "contains")
            && word_at(rest, 1) != "no";
        let is_clear = pronoun.has(&FILE_NOUNS) || is_topic && (is_described || !has_rival);
        if is_clear && paths(rest).next().is_none() && is_plural(pronoun) == (names.len() > 1) {
            names
        } else {
            Vec::new()
        }
    }

    /// The only paths before `pronoun`, if they agree with it and are not just the place of something.
    pub(super) fn likely_antecedent(&self, index: usize, pronoun: &Phrase) -> Vec<&'a Name> {
        let here = &self.tokens[..index];
        let scope = if paths(here).next().is_some() { here } else { self.previous };
        let first = scope.iter().position(|token| token.path().is_some()).unwrap_or(scope.len());
        let (names, rest) = leading_paths(&scope[first..]);
        let is_meant = is_pronoun(pronoun)
            && !PREPOSITIONS.has(word_at(scope, first.wrapping_sub(1)))
            && scope[..first].iter().all(|it| it.deed().is_none())
            && paths(rest).next().is_none()
            && is_plural(pronoun) == (names.len() > 1);
        if is_meant { names } else { Vec::new() }
    }
}

fn is_plural(pronoun: &Phrase) -> bool {
    matches!(pronoun.first(), "them" | "both" | "those" | "these")
}

pub fn is_pronoun(phrase: &Phrase) -> bool {
    let is_trailer = |token: &Token| {
        token.among(&STILL)
            || is_adverb(token.word())
            || token.is_punctuation()
            || matches!(token.word(), "both" | "afterwards" | "afterward" | "as-is" | "up")
    };
    match phrase.tokens {
        [first, rest @ ..] if matches!(first.word(), "it" | "them" | "both") => {
            rest.iter().all(is_trailer)
        }
        [first, noun, rest @ ..] => {
            matches!(first.word(), "that" | "this" | "the" | "those" | "these")
                && matches!(noun.word(), "file" | "files")
                && rest.iter().all(is_trailer)
        }
        _ => false,
    }
}
