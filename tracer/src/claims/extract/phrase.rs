//! Cuts what follows a verb into noun phrases, and finds those that stand for paths.

use super::stated::Name;
use super::token::{Token, any_among, word_at};
use super::words::{
    AUXILIARIES, DETERMINERS, FILE_NOUNS, Form, NEGATIONS, PREPOSITIONS, SUBORDINATORS, UNIT_NOUNS,
    Words, is_adverb, is_past, verb,
};

/// After these, a path is something that the deed is compared with or explained by.
static DIGRESSIONS: Words = Words::new(
    "about according against alongside around based behind beside besides between but calling \
     causing containing covering describing e.g except excluding explaining following i i.e \
     including instead like linking making matching mirroring next not over per pointing \
     rather referencing referring see showing similar so such than then using via we without you",
);
/// With one of these before it, a path is a mention of the file and not the file.
pub static MENTIONS: Words = Words::new(
    "alias argument attribute branch call class column command default dependencies dependency \
     endpoint endpoints entries entry exclusion export field flag function glob import imports \
     include key library line link links mention method non-existent nonexistent option path \
     pattern patterns plugin property reference references remote require route routes rule \
     setting string tag target url value variable",
);
/// These may follow a path without making it an adjective.
static TRAILERS: Words = Words::new(
    "afterward afterwards alone as-is back down here intact itself once outright today \
     unchanged unmodified untouched up",
);
const MOST_MODIFIERS: usize = 7;

#[derive(Debug)]
pub struct Phrase<'a> {
    /// The preposition before it; none for the verb's object.
    pub preposition: &'a str,
    pub tokens: &'a [Token],
    /// The paths that it stands for, as against those that it only mentions.
    pub names: Vec<&'a Name>,
    /// Whether it stands for other things as well.
    pub mixed: bool,
}

impl Phrase<'_> {
    pub fn has(&self, words: &Words) -> bool {
        any_among(self.tokens, words)
    }

    pub fn says(&self, word: &str) -> bool {
        self.tokens.iter().any(|token| token.word() == word)
    }

    pub fn first(&self) -> &str {
        word_at(self.tokens, 0)
    }

    pub fn last(&self) -> &str {
        self.tokens.iter().rev().map(Token::word).find(|word| !word.is_empty()).unwrap_or_default()
    }

    pub fn holds_files(&self) -> bool {
        !self.names.is_empty() && self.names.iter().all(|name| name.is_file())
    }

    /// Whether it is a purpose, as in "to use the cache".
    pub fn is_infinitive(&self) -> bool {
        static NOUNS: Words =
            Words::new("ci existing file git gitignore it line new source staging them version");
        let first = self.first();
        // No verb is spelled as "dependencies" or "Quick Reference" are.
        let is_plural = first.strip_suffix('s').is_some_and(|it| !it.ends_with(['a', 's', 'u']));
        let is_title = matches!(self.tokens, [Token::Word { capital: true, .. }, ..]);
        let is_noun = DETERMINERS.has(first)
            || NOUNS.has(first)
            || is_plural
            || is_title && verb(first).is_none();
        self.preposition == "to" && first.starts_with(char::is_alphabetic) && !is_noun
    }

    pub fn is_called_new(&self) -> bool {
        self.tokens.iter().any(|it| matches!(it, Token::Aside(aside) if word_at(aside, 0) == "new"))
    }
}

/// The object and the prepositional phrases at the start of `tokens`, and what follows them.
pub fn phrases(tokens: &[Token]) -> (Vec<Phrase<'_>>, &[Token]) {
    let mut phrases = Vec::new();
    let (mut preposition, mut start, mut end) = ("", 0, 0);
    while end < tokens.len() && !ends_phrases(tokens, start, end) {
        let token = &tokens[end];
        if token.among(&PREPOSITIONS) || *token == Token::Arrow {
            phrases.push(phrase(preposition, &tokens[start..end]));
            preposition = match (preposition, token.word()) {
                (_, "") => "to",
                ("out", "of") if start == end => "from",
                (_, word) => word,
            };
            start = end + 1;
        }
        end += 1;
    }
    phrases.push(phrase(preposition, &tokens[start..end]));
    (phrases, &tokens[end..])
}

/// Whether the token at `index` is past the reach of the verb. The open phrase began at `start`.
fn ends_phrases(tokens: &[Token], start: usize, index: usize) -> bool {
    let (token, word, next) = (&tokens[index], tokens[index].word(), word_at(tokens, index + 1));
    let new_clause = || {
        let rest = &tokens[index + 1..];
        let mut words =
            rest.iter().skip_while(|token| token.word() == "and" || is_adverb(token.word()));
        let first = words.next().map_or("", Token::word);
        let noun_phrase = rest.iter().take(5).take_while(|token| {
            !token.is_punctuation()
                && !token.among(&SUBORDINATORS)
                && !token.among(&PREPOSITIONS)
                && !token.among(&DIGRESSIONS)
                && token.word() != "and"
        });
        let has_verb = noun_phrase
            .into_iter()
            .any(|t| t.among(&AUXILIARIES) || matches!(t.word(), "now" | "still"));
        let is_present = verb(first).is_some_and(|(_, form)| form == Form::Present);
        is_past(first)
            || is_present
            || first == "it"
            || first.ends_with("ing") && *token == Token::Comma
            || has_verb
    };
    match token {
        Token::Comma => new_clause(),
        Token::Colon | Token::Dash => tokens.get(index + 1).and_then(Token::path).is_none(),
        Token::Stop(_) | Token::Bar => true,
        _ if word == "and" => new_clause(),
        _ if word == "that" && index == start => false,
        _ if index > 0
            && tokens[index - 1].among(&DETERMINERS)
            && !token.among(&AUXILIARIES)
            && token.among(&DIGRESSIONS) =>
        {
            false
        }
        _ if matches!(word, "called" | "named")
            && tokens.get(index + 1).and_then(Token::path).is_some() =>
        {
            false
        }
        // "`a.rs` (40 lines) replacing `b.rs` and `c.rs`".
        _ if word.ends_with("ing")
            && matches!(
                tokens[..index],
                [.., Token::Path(_)] | [.., Token::Path(_), Token::Aside(_)]
            )
            && tokens.get(index + 1).and_then(Token::path).is_some() =>
        {
            true
        }
        _ if word.ends_with("ing") && index > 0 && tokens[index - 1].path().is_some() => {
            tokens.get(index + 1).is_some_and(|next| {
                next.among(&DETERMINERS) || next.among(&SUBORDINATORS) || *next == Token::Term
            }) || token.among(&DIGRESSIONS)
                || word_at(tokens, start) == "a" && !next.is_empty() && !PREPOSITIONS.has(next)
        }
        // A participle, as in "the helper defined in", opens a clause of its own.
        _ if index > start
            && is_past(word)
            && (PREPOSITIONS.has(next) || DIGRESSIONS.has(next))
            && !tokens[index - 1].among(&DETERMINERS) =>
        {
            true
        }
        _ => token.among(&SUBORDINATORS) || token.among(&DIGRESSIONS) || token.among(&AUXILIARIES),
    }
}

fn phrase<'a>(preposition: &'a str, tokens: &'a [Token]) -> Phrase<'a> {
    let mut phrase = Phrase { preposition, tokens, names: Vec::new(), mixed: false };
    let is_joint = |token: &Token| {
        matches!(token, Token::Comma | Token::Colon | Token::Dash)
            || matches!(token.word(), "and" | "or" | "plus")
    };
    let mut items = tokens.split_inclusive(is_joint).peekable();
    let mut mentioned = false;
    while let Some(item) = items.next() {
        let joint = item.last().filter(|last| is_joint(last));
        let item = &item[..item.len() - usize::from(joint.is_some())];
        let Some(at) = item.iter().position(|token| token.path().is_some()) else {
            // In "a new file, `a.py`" and "the old script (`a.sh`)" the noun introduces the name.
            let noun = item.iter().rev().find(|token| !token.is_punctuation());
            let is_unit =
                noun.is_some_and(|noun| noun.among(&FILE_NOUNS) || noun.among(&UNIT_NOUNS));
            match item.last() {
                Some(Token::Aside(aside))
                    if noun.is_some_and(|noun| {
                        noun.among(&FILE_NOUNS) || noun.word().starts_with("module")
                    }) && aside.first().is_some_and(|t| t.path().is_some()) =>
                {
                    phrase.names.extend(leading_paths(aside).0);
                }
                _ if noun.is_none()
                    || is_unit
                        && items.peek().is_some()
                        && joint.is_some_and(Token::is_punctuation) => {}
                _ => {
                    phrase.mixed = true;
                    mentioned |=
                        joint.is_some_and(Token::is_punctuation) && phrase.names.is_empty();
                }
            }
            continue;
        };
        let (before, after) = (&item[..at], &item[at + 1..]);
        mentioned |= before.last().is_some_and(|noun| noun.among(&MENTIONS));
        // "The `package.json` scripts" are in the file.
        let names_a_part = |noun: &Token| {
            noun.word().starts_with("script")
                && item[at].path().is_some_and(|name| name.text.ends_with("json"))
        };
        let is_trailer = |token: &Token| {
            matches!(token, Token::Aside(_))
                || token.among(&FILE_NOUNS) && !names_a_part(token)
                || token.among(&TRAILERS)
                || is_adverb(token.word())
                || token.among(&UNIT_NOUNS) && !token.word().ends_with('s')
        };
        let is_head = after.iter().all(is_trailer) || word_at(after, 1) == "file";
        if !is_head && before.is_empty() && word_at(after, 0) != "'s" {
            // In "the `a.js` and `b.js` imports" the noun goes with both.
            phrase.names.retain(|_| !any_among(after, &MENTIONS));
        }
        if is_head && !mentioned && before.len() <= MOST_MODIFIERS && !any_among(before, &NEGATIONS)
        {
            phrase.names.extend(item[at].path());
        } else {
            phrase.mixed = true;
        }
    }
    phrase
}

/// The list of paths that `tokens` starts with, and what follows it.
pub fn leading_paths(tokens: &[Token]) -> (Vec<&Name>, &[Token]) {
    let (mut names, mut end) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        match token {
            Token::Path(name) if index == 0 || index > end => {
                names.push(name);
                end = index + 1;
            }
            _ if index > 0 && (*token == Token::Comma || token.word() == "and") => {}
            _ => break,
        }
    }
    (names, &tokens[end..])
}
