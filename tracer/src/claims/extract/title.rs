//! Weak claims: the file that a title names, or that follows a label.

use super::entry::{self, List};
use super::hint::{ASIDES, CHECKS, describes, is_doubt};
use super::phrase::leading_paths;
use super::stated::{Kind, Stated};
use super::token::{Token, any_among, paths, word_at};
use super::words::{AUXILIARIES, EDITS, FILE_NOUNS, Form, NEGATIONS, Verb, Words, verb};

/// After a path, these say that it is as it was.
static STAYS: Words = Words::new("not remain remained remains stay stayed stays");
/// How many tokens of a line may be its title.
const TITLE: usize = 14;

/// The file of a title, as in "Parser (`a.py`)". If it `heads` a section, the brackets may be missing.
pub fn read(tokens: &[Token], heads: bool) -> Vec<Stated> {
    let is_break = |it: &Token| matches!(it, Token::Colon | Token::Dash);
    // A title may name a fault, so it may deny.
    let ends = |it: &Token| {
        matches!(it, Token::Stop(_))
            || is_doubt(it) && !it.among(&NEGATIONS) && it.word() != "plan"
            || it.among(&ASIDES)
    };
    let mut names = Vec::new();
    for (index, token) in tokens.iter().enumerate().take(TITLE).take_while(|(_, it)| !ends(it)) {
        let (before, next) = (word_at(tokens, index.wrapping_sub(1)), tokens.get(index + 1));
        let closes = next.map_or(heads && matches!(token, Token::Aside(_)), is_break);
        if any_among(&tokens[..index], &NEGATIONS) && !closes {
            continue;
        }
        let is_last = next.is_none_or(|it| is_break(it) || matches!(it, Token::Aside(_)));
        match token {
            Token::Aside(aside)
                if aside.len() <= 5
                    && aside.iter().take(2).any(|it| it.path().is_some())
                    && aside.iter().all(|it| {
                        matches!(it.word(), "and" | "in" | "line" | "lines" | "new")
                            || !it.word().contains(char::is_alphabetic)
                    }) =>
            {
                names.extend(paths(aside))
            }
            Token::Path(name)
                if heads
                    && (index == 0
                        && !(leading_paths(tokens).1.first())
                            .is_some_and(|it| it.among(&AUXILIARIES) || it.among(&STAYS))
                        || before == "new" && index == 1
                        || is_last
                            && match &tokens[..index] {
                                // After a route or other code, an arrow only maps it to its file.
                                [.., from, Token::Arrow] => !from.word().is_empty(),
                                _ => index <= 4,
                            })
                    && !matches!(before, "for" | "of" | "with")
                    && verb(before)
                        .is_none_or(|(verb, form)| verb.writes() && form == Form::Past) =>
            {
                names.push(name)
            }
            _ => {}
        }
    }
    // What was moved "to the sidebar (`a.tsx`)" is no file.
    let is_within = |verb| {
        verb == Verb::Move && paths(tokens).next().is_none() && !any_among(tokens, &FILE_NOUNS)
    };
    let only_commits = tokens.iter().any(|it| matches!(it.word(), "committed" | "pushed"))
        && tokens.iter().all(|it| it.deed().is_none());
    let is_work = !describes(tokens)
        && !only_commits
        && !any_among(tokens, &CHECKS)
        && !tokens
            .iter()
            .take(3)
            .any(|it| it.deed().is_some_and(|verb| !verb.writes() && !is_within(verb)));
    names
        .into_iter()
        .filter(|name| is_work && name.is_file())
        .map(|name| Stated::weak(Kind::Written, name))
        .collect()
}

/// The files of an entry that follows a short label, as in "Fix 2 — `a.py`: the new guard". The
/// heading may give their `kind`.
pub fn labelled(tokens: &[Token], kind: Option<Kind>) -> Vec<Stated> {
    let end = tokens.iter().take(TITLE / 2).position(|it| matches!(it, Token::Dash | Token::Colon));
    let is_open = |end: usize| {
        tokens[end] == Token::Dash
            || kind.is_some()
            || word_at(tokens, end.wrapping_sub(1)) == "file"
    };
    let is_label = |end: &usize| {
        (is_open(*end) || any_among(&tokens[..*end], &EDITS))
            && !tokens[..*end]
                .iter()
                .any(|it| is_doubt(it) || it.among(&ASIDES) || it.path().is_some())
    };
    // After "Fix:" the entry may be advice, unless its own words tell of a deed.
    let list = |end: usize| List { kind, likely: is_open(end), ..List::default() };
    let entry = end.filter(is_label).and_then(|end| entry::read(&tokens[end + 1..], list(end)));
    let claims = entry.into_iter().flat_map(|(claims, _)| claims);
    claims.map(|claim| Stated { weak: true, ..claim }).collect()
}
