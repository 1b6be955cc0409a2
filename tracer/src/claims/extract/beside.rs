//! Weak claims that a report's layout makes in any language: a file with a deed beside it, under it or
//! over it.

use super::hint::{ASIDES, is_doubt};
use super::phrase::leading_paths;
use super::stated::{Kind, Name, Stated};
use super::token::{Token, paths};

/// How many tokens open a note.
const OPENING: usize = 5;
/// How many tokens a title may have.
const TITLE: usize = 10;

/// The files that open an item, if its note tells of a deed. Without a note, the line `below` it may.
pub fn item(tokens: &[Token], below: &[Token]) -> Vec<Stated> {
    if let Some(claim) = moved(tokens) {
        return vec![claim];
    }
    if let Some(name) = titled(tokens).filter(|_| below.iter().any(Token::is_foreign)) {
        return written([name].into_iter().filter(|_| opens_with_deed(below)));
    }
    let (names, rest) = leading_paths(tokens);
    let rest = &rest[rest.iter().take(1).filter(|it| matches!(it, Token::Aside(_))).count()..];
    let tells = match rest {
        [] | [Token::Colon] => opens_with_deed(below),
        [Token::Colon | Token::Dash, note @ ..] => opens_with_deed(note),
        _ => rest[0].deed().is_some() && rest[0].is_foreign() && opens_with_deed(rest),
    };
    written(names.into_iter().filter(|_| tells))
}

/// The one file of a short title that says nothing against an edit.
fn titled(tokens: &[Token]) -> Option<&Name> {
    let all = || tokens.iter().flat_map(Token::unfolded);
    let is_plain = tokens.len() <= TITLE
        && !all().any(|it| {
            is_doubt(it)
                || it.among(&ASIDES)
                || it.word() == "failed"
                || it.deed().is_some() && !writes(it)
        });
    let mut names = all().filter_map(Token::path);
    names.next().filter(|_| is_plain && names.next().is_none())
}

/// "Logs: `logs/` → `var/logs/`": an arrow to the same name in another place, or with another ending.
fn moved(tokens: &[Token]) -> Option<Stated> {
    let [label @ .., Token::Path(from), Token::Arrow, Token::Path(to)] = tokens else {
        return None;
    };
    let is_label = matches!(label, [] | [.., Token::Colon | Token::Dash])
        && label.len() <= OPENING
        && !label.iter().any(|it| {
            is_doubt(it)
                || ["cop", "import", "link", "symlink"]
                    .iter()
                    .any(|stem| it.word().starts_with(stem))
        });
    let is_same = match (from.folder, to.folder) {
        (true, true) => from.base() == to.base(),
        // Under a label, the one file may be built from the other.
        (false, false) => {
            label.is_empty()
                && from.text.split('.').next() == to.text.split('.').next()
                && !from.text.starts_with('.')
        }
        _ => false,
    };
    (is_label && is_same && from != to).then(|| Stated { weak: true, ..Stated::renamed(from, to) })
}

/// The files of the cells that open with one, if the row is marked as done or the table `is_work`.
pub fn row(tokens: &[Token], is_work: bool) -> Vec<Stated> {
    let cells = || tokens.split(|token| *token == Token::Bar);
    let is_done = cells().any(|cell| matches!(cell, [it] if it.word() == "done" || writes(it)));
    let cell = cells().find(|cell| paths(cell).next().is_some()).unwrap_or_default();
    let (names, rest) = leading_paths(cell);
    let is_own = rest.iter().take(1).all(|it| it.is_punctuation() || writes(it));
    written(names.into_iter().filter(|_| is_own && (is_done || is_work)))
}

/// What a line says in passing was left alone: "(`a.py` unchanged)".
pub fn spared(tokens: &[Token]) -> Vec<Stated> {
    let is_link = |it: &Token| {
        !it.word().contains(char::is_alphabetic)
            || matches!(it.word(), "and" | "are" | "is" | "left")
    };
    let asides = tokens.iter().filter_map(|token| token.unfolded().split_last());
    let spared = asides.filter(|(still, files)| is_still(still) && files.iter().all(is_link));
    spared.flat_map(|(_, files)| paths(files)).map(|it| Stated::weak(Kind::Untouched, it)).collect()
}

fn is_still(token: &Token) -> bool {
    matches!(token.word(), "unchanged" | "unmodified" | "untouched")
}

/// Whether `line` says that something was made from nothing, so that a tree under it shows new files.
pub fn tells_of_making(line: &[Token]) -> bool {
    let is_made = |it: &Token| matches!(it.word(), "built" | "created" | "generated" | "produced");
    let is_timeless = |it: &[Token]| it[0].word() == "done" && it[1].word() == "create";
    (line.iter().any(is_made) || line.windows(2).any(is_timeless))
        && paths(line).next().is_none()
        && !line.iter().any(is_doubt)
}

fn opens_with_deed(note: &[Token]) -> bool {
    let opening = note.iter().take_while(|it| !is_doubt(it) && it.word() != "checked");
    // Many languages put the verb last.
    let ends = |at: usize| {
        note.iter()
            .skip(at + 1)
            .take(3)
            .find(|it| it.word() != "done")
            .is_none_or(Token::is_punctuation)
    };
    // In English a later participle only describes: "the list of what was added".
    opening
        .enumerate()
        .any(|(at, it)| writes(it) && (at < 2 || it.is_foreign() && (at < OPENING || ends(at))))
}

fn writes(token: &Token) -> bool {
    token.deed().is_some_and(|verb| verb.writes())
}

fn written<'a>(names: impl Iterator<Item = &'a Name>) -> Vec<Stated> {
    names.filter(|name| name.is_file()).map(|name| Stated::weak(Kind::Written, name)).collect()
}
