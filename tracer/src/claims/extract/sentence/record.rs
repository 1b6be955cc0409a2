//! From an asserted verb to the ledger's claims.

use std::ops::Range;

use super::reference::is_pronoun;
use super::{EXCEPTIONS, Sentence, is_distant};
use crate::claims::extract::phrase::{Phrase, leading_paths, phrases};
use crate::claims::extract::stated::{Kind, Stated};
use crate::claims::extract::token::{Token, any_among, paths, word_at};
use crate::claims::extract::words::{
    DETERMINERS, FILE_NOUNS, Form, NEGATIONS, Verb, Words, is_mechanical,
};
use crate::claims::extract::{label, object};

static HISTORY: Words = Words::new(
    "branch commit last main master merge pr previous prior release session turn version",
);
static PASSING: Words = Words::new("scratch temp temporary throwaway");
static NOT_ON_DISK: Words = Words::new("bookmark breakpoint breakpoints cursor understanding");
static ONLY_IN_GIT: Words = Words::new("--cached --dry-run tracking unstaged untracking");
/// What these are done to is described in a document, not made there.
static FOLLOWS: Words =
    Words::new("addressed addresses applied built handled implemented implements resolved");

impl<'a> Sentence<'a> {
    /// Enters the claims of the asserted verb at `index`.
    pub(super) fn record(
        &mut self,
        verb: Verb,
        index: usize,
        mut phrases: Vec<Phrase<'a>>,
        rest: &[Token],
    ) {
        let tokens = self.tokens;
        let clause = index..tokens.len() - rest.len();
        if self.main == Some(Form::Past) {
            self.weighed.extend(paths(&tokens[clause.clone()]));
        }
        if self.is_disowned(verb, clause.clone(), &phrases)
            || self.takes_back(verb, &tokens[clause], &phrases[0])
        {
            return;
        }
        if is_pronoun(&phrases[0]) && verb != Verb::Fix {
            phrases[0].names = self.antecedent(index, &phrases[0]);
            phrases[0].mixed = false;
        }
        if verb == Verb::Leave && phrases[0].names.is_empty() && phrases[0].has(&object::STILL) {
            let names = self.likely_antecedent(index, &phrases[0]);
            self.ledger.add(names.into_iter().map(|name| Stated::weak(Kind::Untouched, name)));
        }
        if let Some((name, is_place)) =
            self.relative(index).filter(|_| phrases[0].tokens.is_empty())
        {
            // In "the check in `a.py`, which I removed" it may be either that went.
            match verb {
                Verb::Remove | Verb::Rename | Verb::Move if is_place => return,
                Verb::Add | Verb::Alter | Verb::Fix if is_place => {
                    return self.ledger.add([Stated::new(Kind::Modified, name)]);
                }
                _ => (phrases[0].names, phrases[0].mixed) = (vec![name], false),
            }
        }
        let files = self.fronted(index).unwrap_or_else(|| self.setting.file.into_iter().collect());
        let mut claims = object::claims(verb, &phrases, rest, !files.is_empty());
        if claims.is_empty()
            && !matches!(verb, Verb::Leave | Verb::Copy | Verb::Write)
            && !phrases[0].has(&NEGATIONS)
            && phrases.iter().flat_map(|it| it.tokens).any(|it| !it.is_punctuation())
        {
            claims = Stated::each(Kind::Modified, &files);
        }
        if phrases[0].says("there")
            && matches!(verb, Verb::Add | Verb::Edit | Verb::Fix | Verb::Alter)
        {
            let mut mentioned = paths(self.previous).chain(paths(&tokens[..index]));
            if let (Some(name), None) = (mentioned.next(), mentioned.next())
                && name.is_file()
            {
                claims.insert(0, Stated::new(Kind::Modified, name));
            }
        }
        let follows_a_text = FOLLOWS.has(tokens[index].word())
            && phrases.iter().any(|phrase| phrase.preposition == "in");
        claims.retain(|claim| match claim.kind {
            Kind::Deleted => !any_among(tokens, &ONLY_IN_GIT),
            _ => !(follows_a_text && claim.subject.is_prose()),
        });
        let mechanical = is_mechanical(tokens[index].word());
        // "Added `gen/api`" may well put a pattern into a list.
        let is_pattern = |claim: &Stated| {
            verb == Verb::Add && claim.subject.folder && !phrases[0].has(&FILE_NOUNS)
        };
        self.ledger.add(claims.into_iter().map(|it| Stated {
            mechanical,
            weak: is_pattern(&it),
            ..it
        }));
        self.further_objects(verb, &phrases);
    }

    /// Whether the deed in `clause` is set in another time, or said not to have lasted.
    fn is_disowned(&self, verb: Verb, mut clause: Range<usize>, phrases: &[Phrase]) -> bool {
        let tokens = self.tokens;
        let in_the_past = phrases.iter().any(|phrase| {
            matches!(phrase.preposition, "in" | "on")
                && phrase.names.is_empty()
                && phrase.has(&HISTORY)
                && !phrase.says("this")
        });
        let aside_disowns = tokens[clause.clone()]
            .iter()
            .any(|token| matches!(token, Token::Aside(aside) if label::takes_back(aside)));
        in_the_past
            || aside_disowns
            || phrases[0].has(&NOT_ON_DISK)
            || clause.any(|at| is_distant(tokens, at) && !tokens[at - 1].among(&DETERMINERS))
            || verb == Verb::Leave && any_among(tokens, &EXCEPTIONS)
            || matches!(verb, Verb::Create | Verb::Write | Verb::Add) && phrases[0].has(&PASSING)
    }

    /// Withdraws the claims that `clause` undoes. Returns whether that is all it does.
    fn takes_back(&mut self, verb: Verb, clause: &[Token], object: &Phrase) -> bool {
        let is_unnamed = paths(clause).next().is_none();
        if verb == Verb::Undo || verb == Verb::Insert && object.says("back") {
            if is_unnamed && !object.tokens.contains(&Token::Term) {
                self.ledger.withdraw_recent(|_| true);
            }
            paths(clause).for_each(|name| self.ledger.withdraw(name));
            return true;
        }
        let is_tidying = verb == Verb::Remove || word_at(clause, 0) == "cleaned";
        let may_be_ours = is_pronoun(object)
            || object.has(&FILE_NOUNS) && (object.first() == "the" || object.has(&PASSING))
            || object.first() == "up"
                && matches!(word_at(object.tokens, 1), "" | "afterward" | "afterwards");
        if is_tidying && is_unnamed && may_be_ours {
            self.ledger.withdraw_recent(|kind| matches!(kind, Kind::Created | Kind::Written));
        }
        false
    }

    /// Reads the second half of "added a flag to `a.py` and a test to `b.py`".
    fn further_objects(&mut self, verb: Verb, all: &[Phrase]) {
        if !matches!(verb, Verb::Add | Verb::Remove | Verb::Edit) || !all[0].names.is_empty() {
            return;
        }
        for pair in all[1..].windows(2) {
            let (place, next) = (&pair[0], &pair[1]);
            let follows = place.mixed
                && place.holds_files()
                && place.tokens.first().is_some_and(|first| first.path().is_some());
            if !follows || !matches!(next.preposition, "to" | "in" | "from") {
                return;
            }
            let (object, _) = phrases(leading_paths(place.tokens).1);
            let (mut second, _) = phrases(next.tokens);
            second[0].preposition = next.preposition;
            let clause: Vec<_> = object.into_iter().take(1).chain(second).collect();
            self.ledger.add(object::claims(verb, &clause, &[], true));
        }
    }
}
