//! Finds the verbs of a sentence that the agent asserts of itself, as done.

use super::ledger::Ledger;
use super::object::{self, PLACES, STILL};
use super::phrase::{Phrase, leading_paths, phrases};
use super::token::{Token, any_among, paths, word_at};
use super::words::{
    AUXILIARIES, DETERMINERS, DISTANCING, FILE_NOUNS, Form, NEGATIONS, PREPOSITIONS, SUBORDINATORS,
    Verb, Words, is_adverb, is_past, verb,
};
use super::{Kind, Name, Stated, label};

/// A longer sentence is not read, which bounds the work for each token.
const MOST_TOKENS: usize = 400;

/// What follows one of these in its sentence is supposed, reported or yet to come.
static UNREAL: Words = Words::new(
    "assume assumed assuming believe believed claim claimed claims if imagine maybe perhaps pretend probably said say says \
     suppose think thought told unless until whether wish",
);
static PULL_REQUESTS: Words = Words::new("change changeset commit diff mr patch pr request");
static TOUCHES: Words = Words::new(
    "alter altered altering change changed changing edit edited editing modified modify modifying touch touched touching",
);
static EXCEPTIONS: Words = Words::new(
    "apart aside besides beyond directly else except manually much other otherwise further hand",
);
static REMAKES: Words =
    Words::new("rebuilt recreated re-created regenerated reinstalled re-installed");
static FAILURES: Words = Words::new("back denied failed fails reappeared refused rejected");
/// What these are done to is described in a document, not made there.
static FOLLOWS: Words =
    Words::new("addressed addresses applied built handled implemented implements resolved");
static ONLY_IN_GIT: Words = Words::new("--cached --dry-run tracking unstaged untracking");
static PASSING: Words = Words::new("scratch temp temporary throwaway");
static HISTORY: Words = Words::new(
    "branch commit last main master merge pr previous prior release session turn version",
);

/// What the lines above say about a sentence.
#[derive(Clone, Copy, Default)]
pub struct Setting<'a> {
    /// The file that is being described.
    pub file: Option<&'a Name>,
    /// Whether "Adds x" describes the agent's change, as against a program's behaviour.
    pub summary: bool,
}

/// Reads each sentence of a line.
pub fn read(tokens: &[Token], setting: Setting, ledger: &mut Ledger) {
    let mut previous: &[Token] = &[];
    let mut in_pull_request = false;
    for tokens in tokens.split_inclusive(|token| matches!(token, Token::Stop(_) | Token::Bar)) {
        ledger.next_sentence();
        if tokens.len() > MOST_TOKENS || tokens.last() == Some(&Token::Stop('?')) {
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
            ledger,
        };
        sentence.read();
        in_pull_request = sentence.main == Some(Form::Present)
            || word_at(tokens, 0) == "this"
                && any_among(&tokens[..tokens.len().min(3)], &PULL_REQUESTS);
        previous = tokens;
    }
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
                    if self.main.is_none() && label::disowns(&tokens[start..index]) {
                        return;
                    }
                    start = index + 1;
                    continue;
                }
                _ if token.among(&UNREAL) || is_distant(tokens, index) => return,
                _ if word == "but"
                    && any_among(&tokens[index..], &FAILURES)
                    && paths(&tokens[index..]).next().is_none() =>
                {
                    if self.main.is_some()
                        && any_among(&tokens[index..tokens.len().min(index + 5)], &FAILURES)
                        && !label::speaks_of_tests(&tokens[index..])
                    {
                        self.ledger.withdraw_recent(|_| true);
                    }
                }
                _ if token.among(&REMAKES) && paths(&tokens[index..]).next().is_none() => {
                    self.ledger.withdraw_recent(|kind| kind == Kind::Deleted);
                }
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
        let asserted = self.is_asserted(start, index, form);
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
                && word_at(tokens, tokens.len() - rest.len() - 1) != "to"
            {
                (self.main, self.actor) = (None, None);
            } else if word == "made" && phrases[0].has(&FILE_NOUNS) && phrases[0].first() == "a" {
                self.record(Verb::Create, index, phrases, rest);
            } else if word == "took" {
                if phrases.iter().any(|phrase| phrase.preposition == "out") {
                    self.record(verb, index, phrases, rest);
                }
            } else if word != "made"
                || phrases[0].has(&object::EDITS)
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

    fn is_asserted(&self, start: usize, index: usize, form: Form) -> bool {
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
        // A clause that commas fence off does not change the subject.
        let resumed = governor == "and"
            && at > 1
            && tokens[at - 2] == Token::Comma
            && tokens[..at - 2]
                .iter()
                .rposition(|token| *token == Token::Comma)
                .is_some_and(|comma| word_at(tokens, comma + 1) == "which");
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
                    || tokens[at - 2].is_punctuation()
                    || tokens[at - 2].path().is_none() && !tokens[at - 2].among(&FILE_NOUNS))
            }
            Form::Past => {
                at == start && !self.follows_a_path(start)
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

    /// The files of an opening "In `a.py`,", if it comes before `index`.
    fn fronted(&self, index: usize) -> Option<Vec<&'a Name>> {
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
    fn relative(&self, index: usize) -> Option<(&'a Name, bool)> {
        match &self.tokens[..self.skip_back(0, index, &["have"])] {
            [.., before, Token::Path(name), Token::Comma, which, _]
                if which.word() == "which" && name.is_file() =>
            {
                Some((name, before.among(&PREPOSITIONS)))
            }
            _ => None,
        }
    }

    /// Reads "`a` was deleted" and "`a` deleted". Returns whether the verb is such a participle.
    fn passive(&mut self, start: usize, index: usize, verb: Verb) -> bool {
        let tokens = self.tokens;
        let end = self.skip_back(
            start,
            index,
            &["was", "were", "been", "has", "have", "is", "are", "all", "both"],
        );
        let said =
            |words: &[&str]| tokens[end..index].iter().any(|token| words.contains(&token.word()));
        let subject = self.subject(start, end);
        let (after, rest) = phrases(&tokens[index + 1..]);
        let is_done = said(&["was", "were", "been"]) || verb == Verb::Leave && said(&["is", "are"]);
        let is_note = (end == start + subject.len()
            || tokens[end - subject.len() - 1] == Token::Comma && self.main.is_none())
            && !said(&["has", "have", "is", "are"])
            && subject.last().is_some_and(|last| last.path().is_some())
            && paths(subject).count() * 2 > subject.len();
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
                    && phrase.first() != "place"
                    && !phrase.has(&FILE_NOUNS)
                    && !phrase.has(&PLACES)
        });
        let is_story =
            matches!(word_at(rest, 0), "when" | "before" | "after" | "while" | "whenever")
                || after[0].says("automatically")
                || said(&["automatically", "recently", "accidentally", "apparently", "likely"]);
        if subject.is_empty()
            || !is_done && !is_note
            || has_object && !is_done
            || by_another
            || is_story
        {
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
    fn subject(&self, start: usize, end: usize) -> &'a [Token] {
        let tokens = self.tokens;
        let mut first = end;
        while first > start {
            let token = &tokens[first - 1];
            let joins = *token == Token::Comma || token.word() == "and";
            let in_list = first > start + 1
                && (tokens[first - 2].path().is_some()
                    || tokens[first - 2] == Token::Comma && token.word() == "and");
            let has_verb = || {
                tokens[start..first]
                    .iter()
                    .any(|token| token.among(&AUXILIARIES) || token.word() == "i")
                    || self.main.is_some()
            };
            if joins && (!in_list || has_verb()) || matches!(token.word(), "but" | "so") {
                break;
            }
            first -= 1;
        }
        let subject = &tokens[first..end];
        let is_plain = !any_among(subject, &SUBORDINATORS)
            && !any_among(subject, &NEGATIONS)
            && !any_among(subject, &AUXILIARIES)
            && !subject.iter().any(|token| {
                matches!(
                    token.word(),
                    "it" | "'s"
                        | "seems"
                        | "appears"
                        | "looks"
                        | "noticed"
                        | "found"
                        | "shows"
                        | "reports"
                        | "sure"
                        | "verify"
                        | "confirm"
                        | "check"
                        | "ensure"
                )
            });
        if is_plain { subject } else { &[] }
    }

    /// Reads "did not touch `a`", "`a` is unchanged" and their kin. Returns whether the word at
    /// `index` is spent.
    fn denial(&mut self, start: usize, index: usize) -> bool {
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
            && tokens.get(index - 1).is_some_and(|t| t.word() == "now")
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

    fn untouched(&mut self, names: &[&Name]) {
        if !any_among(self.tokens, &EXCEPTIONS) {
            self.ledger.add(Stated::each(Kind::Untouched, names));
        }
    }

    /// Enters the claims of the asserted verb at `index`.
    fn record(&mut self, verb: Verb, index: usize, mut phrases: Vec<Phrase<'a>>, rest: &[Token]) {
        let tokens = self.tokens;
        let end = tokens.len() - rest.len();
        let in_the_past = phrases.iter().any(|phrase| {
            matches!(phrase.preposition, "in" | "on")
                && phrase.names.is_empty()
                && phrase.has(&HISTORY)
                && !phrase.says("this")
        });
        let aside_disowns = tokens[index..end]
            .iter()
            .any(|token| matches!(token, Token::Aside(aside) if label::takes_back(aside)));
        if (index..end).any(|at| is_distant(tokens, at) && !tokens[at - 1].among(&DETERMINERS))
            || in_the_past
            || aside_disowns
            || verb == Verb::Leave && any_among(tokens, &EXCEPTIONS)
        {
            return;
        }
        let object = &phrases[0];
        let is_pronoun = is_pronoun(object);
        if verb == Verb::Undo || verb == Verb::Insert && object.says("back") {
            let mut named = paths(&tokens[index..end]).peekable();
            if named.peek().is_none() {
                self.ledger.withdraw_recent(|_| true);
            }
            return named.for_each(|name| self.ledger.withdraw(name));
        }
        let is_tidying = verb == Verb::Remove || tokens[index].word() == "cleaned";
        if is_tidying
            && paths(&tokens[index..end]).next().is_none()
            && (is_pronoun
                || object.has(&FILE_NOUNS)
                || object.tokens.len() < 3 && object.first() == "up")
        {
            self.ledger.withdraw_recent(|kind| matches!(kind, Kind::Created | Kind::Written));
        }
        if matches!(verb, Verb::Create | Verb::Write | Verb::Add) && object.has(&PASSING) {
            return;
        }
        if is_pronoun && verb != Verb::Fix {
            phrases[0].names = self.antecedent(index, &phrases[0]);
            phrases[0].mixed = false;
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
            && !phrases[0].tokens.is_empty()
        {
            claims = Stated::each(Kind::Modified, &files);
        }
        let follows_a_text = FOLLOWS.has(tokens[index].word())
            && phrases.iter().any(|phrase| phrase.preposition == "in");
        claims.retain(|claim| match claim.kind {
            Kind::Deleted => !any_among(tokens, &ONLY_IN_GIT),
            _ => !(follows_a_text && claim.subject.is_prose()),
        });
        self.ledger.add(claims);
        self.further_objects(verb, &phrases);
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

    /// The paths that "it", "them" or "that file" stands for, if nothing else could be meant.
    fn antecedent(&self, index: usize, pronoun: &Phrase) -> Vec<&'a Name> {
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
        let is_plural = matches!(pronoun.first(), "them" | "both" | "those" | "these");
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
        if is_clear && paths(rest).next().is_none() && is_plural == (names.len() > 1) {
            names
        } else {
            Vec::new()
        }
    }
}

fn is_pronoun(phrase: &Phrase) -> bool {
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
