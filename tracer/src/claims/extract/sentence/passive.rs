//! Participles, whose subject is what the deed was done to.

use super::Sentence;
use crate::claims::extract::object::{PLACES, STILL};
use crate::claims::extract::phrase::phrases;
use crate::claims::extract::token::{Token, any_among, paths, word_at};
use crate::claims::extract::words::{
    AUXILIARIES, FILE_NOUNS, FOLDER_NOUNS, NEGATIONS, SUBORDINATORS, Verb, Words, is_adverb,
};

/// With one of these, what looks like a subject is a clause about someone's view of it.
static REPORTING: Words = Words::new(
    "'s appears check confirm ensure found it looks noticed reports seems shows sure verify",
);

/// After one of these, the rest of the sentence tells what the agent found.
static OBSERVING: Words = Words::new(
    "according appears between discovered found looks meanwhile noticed saw see seems shows still",
);

impl<'a> Sentence<'a> {
    /// Reads "`a` was deleted" and "`a` deleted". Returns whether the verb is such a participle.
    pub(super) fn passive(&mut self, start: usize, index: usize, verb: Verb) -> bool {
        let tokens = self.tokens;
        let end = self.skip_back(
            start,
            index,
            &["was", "were", "been", "has", "have", "is", "are", "all", "both"],
        );
        let said =
            |words: &[&str]| tokens[end..index].iter().any(|token| words.contains(&token.word()));
        if end == index
            && tokens[..end]
                .last()
                .is_none_or(|last| last.path().is_none() && !last.among(&FOLDER_NOUNS))
        {
            return false;
        }
        let subject = self.subject(start, end);
        if subject.is_empty() || any_among(&tokens[..end], &OBSERVING) {
            return false;
        }
        let (after, rest) = phrases(&tokens[index + 1..]);
        let is_done = said(&["was", "were", "been"])
            || said(&["is", "are"]) && (verb == Verb::Leave || word_at(tokens, 0) == "done")
            // With more after it, "is now deleted" may tell what a program does.
            || said(&["is", "are"])
                && said(&["now"])
                && matches!(verb, Verb::Remove | Verb::Edit)
                && tokens[index + 1..].iter().all(|token| matches!(token, Token::Stop(_)));
        let names = &subject
            [..subject.len() - usize::from(subject[subject.len() - 1].among(&FOLDER_NOUNS))];
        let is_note = (end == start + subject.len()
            || tokens[end - subject.len() - 1] == Token::Comma && self.main.is_none())
            && !said(&["has", "have", "is", "are"])
            && names.last().is_some_and(|last| last.path().is_some())
            && paths(names).count() * 2 > names.len();
        let has_object = after[0]
            .tokens
            .iter()
            .take_while(|token| **token != Token::Comma && token.word() != "and")
            .any(|token| {
                !is_adverb(token.word())
                    && !token.among(&STILL)
                    && !token.is_punctuation()
                    && token.word() != "as-is"
            });
        let by_another = after.iter().any(|phrase| {
            phrase.preposition == "by" && !phrase.first().ends_with("ing")
                || matches!(phrase.preposition, "in" | "on" | "at")
                    && phrase.names.is_empty()
                    && phrase.last() != "place"
                    && !phrase.has(&FILE_NOUNS)
                    && !phrase.has(&PLACES)
        });
        let is_story =
            matches!(word_at(rest, 0), "when" | "before" | "after" | "while" | "whenever")
                || after[0].says("automatically")
                || said(&["automatically", "recently", "accidentally", "apparently", "likely"]);
        if !(is_done || is_note && !has_object) || by_another || is_story {
            return false;
        }
        let (mut whole, unread) = phrases(subject);
        if !unread.is_empty() {
            return false;
        }
        if verb == Verb::Leave && after[0].has(&STILL) {
            self.untouched(&whole[0].names);
        }
        if !after[0].tokens.iter().any(|token| *token == Token::Comma || token.word() == "and") {
            whole.extend(after.into_iter().skip(1));
        }
        self.record(verb, index, whole, rest);
        true
    }

    /// The subject that ends at `end`; nothing if its clause is subordinate or negated.
    pub(super) fn subject(&self, start: usize, end: usize) -> &'a [Token] {
        let tokens = self.tokens;
        let first_verb = tokens[start..end]
            .iter()
            .position(|token| token.among(&AUXILIARIES) || token.word() == "i");
        let mut first = end;
        while first > start {
            let token = &tokens[first - 1];
            let joins = *token == Token::Comma || token.word() == "and";
            let in_list = first > start + 1
                && (tokens[first - 2].path().is_some()
                    || tokens[first - 2] == Token::Comma && token.word() == "and");
            let has_verb =
                self.main.is_some() || first_verb.is_some_and(|verb| start + verb < first);
            if joins && (!in_list || has_verb) || matches!(token.word(), "but" | "so") {
                break;
            }
            first -= 1;
        }
        let subject = &tokens[first..end];
        let is_plain = ![&SUBORDINATORS, &NEGATIONS, &AUXILIARIES, &REPORTING]
            .into_iter()
            .any(|words| any_among(subject, words));
        if is_plain { subject } else { &[] }
    }
}
