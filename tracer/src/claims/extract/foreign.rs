//! Weak claims in other languages, from how near a path stands to a verb that we know.

use super::hint::is_doubt;
use super::setting::Setting;
use super::stated::{Kind, Name, Stated};
use super::token::{Token, any_among};
use super::words::{FILE_NOUNS, NEGATIONS, UNIT_NOUNS, Verb, Words, is_past};

/// How many words may stand between a verb and its path.
const REACH: usize = 12;

static GIT: Words = Words::new("--cached commits git history staging tracking");

/// The claims of a sentence in another language, of which the glossary knows a few words.
pub fn read(tokens: &[Token], setting: Setting) -> Vec<Stated> {
    let Setting { listed, file, is_report, .. } = setting;
    let opens_with_path = |token: &Token| token.unfolded()[0].path().is_some();
    let tokens = tokens
        .iter()
        .flat_map(|it| if opens_with_path(it) { it.unfolded() } else { std::slice::from_ref(it) });
    let mut tokens: Vec<_> = tokens.collect();
    // After one deed, a path with a verb and an object of its own tells of another.
    let opens_clause = |at: usize| {
        matches!(tokens[at + 1..], [_, verb, Token::Term, ..] if verb.deed().is_some())
            && tokens[..at].iter().rev().take(REACH).any(|it| it.deed().is_some())
    };
    // A comma between two paths, or after "in `a.py`", parts no clauses.
    let joins = |at: usize| {
        *tokens[at] == Token::Comma
            && (tokens.get(at + 1).is_some_and(|it| it.path().is_some())
                || at > 0 && matches!(tokens[at - 1].word(), "from" | "in"))
            && tokens[..at].iter().rev().take(2).any(|it| it.path().is_some())
            && !opens_clause(at)
    };
    tokens = (0..tokens.len()).filter(|at| !joins(*at)).map(|at| tokens[at]).collect();
    // In a chain of verbs, only the first or the last may show the tense.
    if !listed
        && !tokens.iter().any(|it| it.word() == "done" || it.is_foreign() && is_past(it.word()))
    {
        return if is_report { implied(&tokens) } else { Vec::new() };
    }
    // After the mark of the past, a plan is what was written and a suggestion what was followed.
    let mut is_done = false;
    tokens.retain(|it| {
        is_done = it.word() == "done" || is_done && !it.is_punctuation();
        !(is_done && matches!(it.word(), "plan" | "suggest"))
    });
    if let Some(file) = file {
        let first = tokens.iter().take_while(|it| !stops(it)).find_map(|it| it.deed());
        return first.and_then(|verb| claim(verb, false, file)).into_iter().collect();
    }
    let (mut claims, mut last) = (Vec::new(), None);
    for clause in tokens.split(|token| matches!(token, Token::Comma | Token::Stop(_))) {
        if let Some(claim) = renamed(clause) {
            claims.push(claim);
            continue;
        }
        for (at, name) in clause.iter().enumerate().filter_map(|(at, it)| Some((at, it.path()?))) {
            // A verb with another object, or with "in" after the path, was done inside the file.
            let is_place = clause[at + 1..].iter().take(2).any(|it| it.word() == "inside");
            let before = nearest(clause[..at].iter().rev().copied())
                .map(|(verb, is_object, _)| (verb, is_object && !is_place, at));
            let after = nearest(clause[at + 1..].iter().copied()).map(|(verb, is_object, far)| {
                let end = at + far + 2;
                // In "`a.py` 删掉 旧函数" the object follows the verb.
                let next = clause[end..].iter().find(|it| it.word() != "done");
                let is_last = next.is_none_or(|it| it.is_punctuation() || it.is_foreign());
                let is_passive = far > 0 || is_past(clause[end - 1].word());
                (
                    verb,
                    is_object && (is_last || is_passive && clause.get(end) != Some(&&Token::Term)),
                    end,
                )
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
    if claims.is_empty() && is_report {
        return implied(&tokens);
    }
    // What is removed from git may stay on the disk.
    let of_git = tokens.iter().any(|it| it.among(&GIT));
    claims.retain(|claim| !(of_git && claim.kind == Kind::Deleted));
    claims
}

fn stops(token: &&Token) -> bool {
    is_doubt(token) && token.word() != "you" || token.word() == "checked"
}

/// What a report implies with no verb: "`a.py` now retries", "File: `a.py`", "Changes in `a.py`".
fn implied(tokens: &[&Token]) -> Vec<Stated> {
    let start = tokens.iter().position(|it| it.path().is_some()).unwrap_or(tokens.len());
    let (before, rest) = tokens.split_at(start);
    let count = rest.iter().take_while(|it| it.path().is_some() || it.word() == "and").count();
    let (names, after) = rest.split_at(count);
    let is_label =
        matches!(before, [noun, Token::Colon] if matches!(noun.word(), "file" | "files"));
    let tells = is_label
        || before.iter().rev().take(3).any(|it| matches!(it.word(), "changes" | "modifications"))
        || before.len() <= 3 && after.iter().take(2).any(|it| it.word() == "now");
    let is_real =
        !before.iter().chain(after.iter().take(3)).any(|it| stops(it) || it.word() == "using");
    let names = names.iter().filter_map(|it| it.path()).filter(|_| tells && is_real);
    names.filter_map(|name| claim(Verb::Edit, false, name)).collect()
}

/// A clause with a verb for renaming and two paths, of which the old one comes first in any language.
fn renamed(clause: &[&Token]) -> Option<Stated> {
    let mut names = clause.iter().filter_map(|it| it.path());
    let (from, to) = (names.next()?, names.next()?);
    let verb = clause.iter().find_map(|it| it.deed())?;
    let is_whole = names.next().is_none()
        && !clause.iter().any(|it| stops(it) || **it == Token::Term)
        // What moves from one file to another is code.
        && (verb == Verb::Rename || verb == Verb::Move && (to.folder || from.base() == to.base()));
    is_whole.then(|| Stated { weak: true, ..Stated::renamed(from, to) })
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
