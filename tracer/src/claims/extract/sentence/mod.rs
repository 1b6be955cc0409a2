//! Reads prose, a sentence at a time.

mod actor;
mod passive;
mod record;
mod reference;
mod untouched;

use super::ledger::Ledger;
use super::phrase::phrases;
use super::setting::Setting;
use super::stated::{Kind, Name};
use super::token::{Token, any_among, paths, word_at};
use super::words::{
    AUXILIARIES, DETERMINERS, DISTANCING, EDITS, FILE_NOUNS, Form, PREPOSITIONS, SUBORDINATORS,
    UNREAL, Verb, Words, is_adverb, is_past, verb,
};
use super::{foreign, hint, label};

/// A longer sentence is not read, which bounds the work for each token.
const MOST_TOKENS: usize = 400;

static PULL_REQUESTS: Words = Words::new("change changeset commit diff mr patch pr request");
static EXCEPTIONS: Words = Words::new(
    "apart aside besides beyond directly else except manually much other otherwise further hand",
);
static REMAKES: Words =
    Words::new("rebuilt recreated re-created regenerated reinstalled re-installed");
static FAILURES: Words = Words::new("back denied failed fails reappeared refused rejected");

/// Reads each sentence of a line.
pub fn read(tokens: &[Token], setting: Setting, ledger: &mut Ledger) {
    let mut previous: &[Token] = &[];
    let mut in_pull_request = false;
    for tokens in tokens.split_inclusive(|token| matches!(token, Token::Stop(_) | Token::Bar)) {
        // An ellipsis is one pause, not three sentences.
        if matches!(tokens, [Token::Stop(_)]) {
            continue;
        }
        ledger.next_sentence();
        if tokens.len() > MOST_TOKENS || tokens.last() == Some(&Token::Stop('?')) {
            continue;
        }
        let listed = setting.listed && previous.is_empty();
        if is_foreign(tokens) {
            // In a report, a verb that opens a line needs no mark of the past.
            let listed = listed
                || setting.is_report
                    && previous.is_empty()
                    && tokens[0].deed().is_some_and(Verb::writes);
            if !setting.digresses {
                ledger.add(foreign::read(tokens, Setting { listed, ..setting }));
            }
            continue;
        }
        let setting = Setting { summary: setting.summary && previous.is_empty(), ..setting };
        let mut sentence = Sentence {
            tokens,
            previous,
            setting,
            in_pull_request,
            main: None,
            actor: None,
            weighed: Vec::new(),
            ledger,
        };
        sentence.read();
        sentence.ledger.add(hint::english(
            tokens,
            listed,
            setting.reports,
            setting.is_report,
            &sentence.weighed,
        ));
        in_pull_request = sentence.main == Some(Form::Present)
            || word_at(tokens, 0) == "this"
                && any_among(&tokens[..tokens.len().min(3)], &PULL_REQUESTS);
        previous = tokens;
    }
}

fn is_foreign(tokens: &[Token]) -> bool {
    static ENGLISH: Words = Words::new("for is of the to with");
    // "And" may have been written as "/" or "+", in any language.
    let has_deed = tokens.iter().any(|it| it.is_foreign() && it.deed().is_some());
    let is_english = |it: &Token| it.among(&ENGLISH) || it.word() == "and" && !has_deed;
    tokens.iter().any(Token::is_foreign)
        && !tokens.iter().any(|it| is_english(it) && !it.is_foreign())
}

struct Sentence<'a> {
    tokens: &'a [Token],
    previous: &'a [Token],
    setting: Setting<'a>,
    /// Whether "it" is the agent's change.
    in_pull_request: bool,
    /// The tense in which the agent last spoke of itself.
    main: Option<Form>,
    /// The same, unless another subject has come between.
    actor: Option<Form>,
    /// The paths within reach of an asserted verb, claimed or not.
    weighed: Vec<&'a Name>,
    ledger: &'a mut Ledger,
}

impl<'a> Sentence<'a> {
    fn read(&mut self) {
        let tokens = self.tokens;
        let mut start = 0;
        for (index, token) in tokens.iter().enumerate() {
            let word = token.word();
            match token {
                Token::Colon | Token::Dash => {
                    if (self.main.is_none() || index <= 3) && label::disowns(&tokens[start..index])
                    {
                        return;
                    }
                    start = index + 1;
                    continue;
                }
                _ if token.among(&UNREAL) || is_distant(tokens, index) => return,
                _ if word == "but" && self.main.is_some() && is_failure(&tokens[index..]) => {
                    self.ledger.withdraw_recent(|_| true);
                }
                _ if index == 0
                    && matches!(word, "actually" | "but" | "however" | "that")
                    && is_failure(tokens) =>
                {
                    self.ledger.withdraw_recent(|kind| kind != Kind::Modified);
                }
                _ if token.among(&REMAKES) && paths(&tokens[index..]).next().is_none() => {
                    self.ledger.withdraw_recent(|kind| kind == Kind::Deleted);
                }
                // "That" as an object and "as it was" open no clause.
                _ if word == "that" && PREPOSITIONS.has(word_at(tokens, index + 1)) => {}
                _ if token.among(&AUXILIARIES)
                    && tokens[index.saturating_sub(2)..index].iter().any(|t| t.word() == "as") => {}
                _ if word == "once"
                    && matches!(word_at(tokens, index + 1), "and" | "more" | "") => {}
                _ if token.among(&SUBORDINATORS) || matches!(word, "you" | "they") => {
                    self.actor = None
                }
                _ if token.among(&AUXILIARIES) && !matches!(word, "have" | "did") => {
                    self.actor = None
                }
                _ => {}
            }
            if !self.denial(start, index) {
                self.deed(start, index);
            }
        }
    }

    /// The index just past the token that governs the verb at `index`, skipping adverbs.
    fn skip_back(&self, start: usize, index: usize, also: &[&str]) -> usize {
        let skipped = |token: &&Token| {
            is_adverb(token.word()) || token.word() == "only" || also.contains(&token.word())
        };
        index - self.tokens[start..index].iter().rev().take_while(skipped).count()
    }

    /// Reads the word at `index` as a verb, in the clause that opens at `start`.
    fn deed(&mut self, start: usize, index: usize) {
        let tokens = self.tokens;
        let word = tokens[index].word();
        let rid = word == "got" && word_at(tokens, index + 1) == "rid";
        let known = if rid { Some((Verb::Remove, Form::Past)) } else { verb(word) };
        let Some(form) = known.map(|(_, form)| form).or(is_past(word).then_some(Form::Past)) else {
            return;
        };
        let rest = tokens.get(index + if rid { 3 } else { 1 }..).unwrap_or_default();
        // "Set it in `a.env`" is as often an instruction.
        let is_order =
            index == 0 && word == "set" && (!self.setting.reports || word_at(rest, 0) == "your");
        let asserted = !is_order && self.is_asserted(start, index, form);
        if asserted && self.actor != Some(Form::Present) {
            let tense = Some(if form == Form::Present { form } else { Form::Past });
            (self.main, self.actor) = (tense, tense);
        }
        let Some((verb, _)) = known else { return };
        if asserted {
            let (phrases, rest) = phrases(rest);
            // "Generated files are in…" opens with an adjective.
            if rest.first().is_some_and(|next| next.among(&AUXILIARIES))
                && index == start
                && phrases.last().is_some_and(|last| !matches!(last.preposition, "to" | "as"))
            {
                (self.main, self.actor) = (None, None);
            } else if word == "made" && phrases[0].has(&FILE_NOUNS) && phrases[0].first() == "a" {
                self.record(Verb::Create, index, phrases, rest);
            } else if word == "took" {
                if phrases.iter().any(|phrase| phrase.preposition == "out") {
                    self.record(verb, index, phrases, rest);
                }
            } else if word != "made"
                || phrases[0].has(&EDITS)
                || phrases[0].tokens.contains(&Token::Term)
            {
                self.record(verb, index, phrases, rest);
            }
        } else if form == Form::Past && !self.passive(start, index, verb) {
            let before = &tokens[index.saturating_sub(1)];
            if !before.among(&DETERMINERS)
                && !before.among(&PREPOSITIONS)
                && !is_past(before.word())
            {
                self.actor = None;
            }
        }
    }
}

/// Whether `clause` says no more than that what came before it did not work.
fn is_failure(clause: &[Token]) -> bool {
    any_among(&clause[..clause.len().min(6)], &FAILURES)
        && paths(clause).next().is_none()
        && !label::speaks_of_tests(clause)
}

/// Whether the word at `index` puts the deed in another turn, or says that it did not last.
fn is_distant(tokens: &[Token], index: usize) -> bool {
    static TIMES: Words = Words::new("conversation message month reply session time turn week");
    let is_relative = index > 0
        && tokens[index - 1].among(&AUXILIARIES)
        && word_at(tokens, index.wrapping_sub(2)) == "which";
    tokens[index].among(&DISTANCING) && !is_relative
        || matches!(tokens[index].word(), "last" | "previous" | "prior")
            && TIMES.has(word_at(tokens, index + 1))
}
