//! Weak claims in other languages, from how near a path stands to a verb that we know.

use super::hint::is_doubt;
use super::stated::{Kind, Name, Stated};
use super::token::{Token, any_among};
use super::words::{FILE_NOUNS, NEGATIONS, UNIT_NOUNS, Verb, Words, is_past};

/// How many words may stand between a verb and its path.
const REACH: usize = 12;

static GIT: Words = Words::new("--cached commits git history staging tracking");

/// The claims of a sentence in another language, of which the glossary knows a few words. It may
/// stand under the name of a `file`.
pub fn read(tokens: &[Token], listed: bool, file: Option<&Name>) -> Vec<Stated> {
    let opens_with_path = |token: &Token| token.unfolded()[0].path().is_some();
    let tokens = tokens
        .iter()
        .flat_map(|it| if opens_with_path(it) { it.unfolded() } else { std::slice::from_ref(it) });
    let mut tokens: Vec<_> = tokens.collect();
    // A comma between two paths, or after "in `a.py`", parts no clauses.
    let joins = |at: usize| {
        *tokens[at] == Token::Comma
            && (tokens.get(at + 1).is_some_and(|it| it.path().is_some())
                || at > 0 && matches!(tokens[at - 1].word(), "from" | "in"))
            && tokens[..at].iter().rev().take(2).any(|it| it.path().is_some())
    };
    tokens = (0..tokens.len()).filter(|at| !joins(*at)).map(|at| tokens[at]).collect();
    // In a chain of verbs, only the first or the last may show the tense.
    if !listed
        && !tokens.iter().any(|it| it.word() == "done" || it.is_foreign() && is_past(it.word()))
    {
        return Vec::new();
    }
    let stops = |it: &&Token| is_doubt(it) && it.word() != "you" || it.word() == "checked";
    if let Some(file) = file {
        let first = tokens.iter().take_while(|it| !stops(it)).find_map(|it| it.deed());
        return first.and_then(|verb| claim(verb, false, file)).into_iter().collect();
    }
    let (mut claims, mut last) = (Vec::new(), None);
    for clause in tokens.split(|token| matches!(token, Token::Comma | Token::Stop(_))) {
        for (at, name) in clause.iter().enumerate().filter_map(|(at, it)| Some((at, it.path()?))) {
            // A verb with another object, or with "in" after the path, was done inside the file.
            let is_place = clause[at + 1..].iter().take(2).any(|it| it.word() == "inside");
            let before = nearest(clause[..at].iter().rev().copied())
                .map(|(verb, is_object, _)| (verb, is_object && !is_place, at));
            let after = nearest(clause[at + 1..].iter().copied()).map(|(verb, is_object, far)| {
                let end = at + far + 2;
                (verb, is_object && clause.get(end) != Some(&&Token::Term), end)
            });
            let deed = before.filter(|it| it.1).or(after.filter(|it| it.1)).or(before).or(after);
            // What follows the path and its verb explains them, and may deny what it likes.
            let said = &clause[..clause.len().min(deed.map_or(at, |it| it.2) + 1)];
            let previous = clause[..at].last().map_or("", |it| it.word());
            last = match deed {
                _ if said.iter().any(stops) || previous == "using" => None,
                Some((verb, is_object, _)) => Some((verb, is_object)),
                None if at == 0 && clause.len() <= 3 => last,
                None => (listed && previous == "in").then_some((Verb::Edit, false)),
            };
            claims.extend(last.and_then(|(verb, is_object)| claim(verb, is_object, name)));
        }
        // "If" and "next" govern all the rest.
        if clause.iter().any(|it| stops(it) && !it.among(&NEGATIONS)) {
            break;
        }
    }
    // What is removed from git may stay on the disk.
    let of_git = tokens.iter().any(|it| it.among(&GIT));
    claims.retain(|claim| !(of_git && claim.kind == Kind::Deleted));
    claims
}

/// The first verb among `tokens`, whether nothing but small words leads up to it, and how far it is.
fn nearest<'a>(tokens: impl Iterator<Item = &'a Token>) -> Option<(Verb, bool, usize)> {
    let mut is_object = true;
    for (far, token) in tokens.take(REACH).enumerate() {
        if let Some(verb) = token.deed() {
            return Some((verb, is_object, far));
        }
        let word = token.word();
        if matches!(word, "checked" | "using") {
            return None;
        }
        is_object &= matches!(word, "" | "and" | "done" | "new" | "the") && *token != Token::Term
            || [&FILE_NOUNS, &UNIT_NOUNS]
                .into_iter()
                .any(|words| any_among(std::slice::from_ref(token), words));
    }
    None
}

fn claim(verb: Verb, is_object: bool, name: &Name) -> Option<Stated> {
    let kind = match verb {
        Verb::Rename | Verb::Move | Verb::Leave => return None,
        Verb::Remove if is_object => Kind::Deleted,
        Verb::Create if is_object => Kind::Created,
        _ if name.is_file() => Kind::Written,
        _ => return None,
    };
    Some(Stated::weak(kind, name))
}
