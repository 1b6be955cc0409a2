//! Lines that open with a path: the entries of lists, tables, trees and status listings.

use super::label::{self, MODALS};
use super::object::STILL;
use super::phrase::leading_paths;
use super::stated::{Kind, Name, Stated};
use super::token::{Token, any_among, paths, word_at};
use super::words::{
    DETERMINERS, DISTANCING, FILE_NOUNS, Form, NEGATIONS, PREPOSITIONS, UNIT_NOUNS, Verb, Words,
    is_adverb, is_mechanical, verb,
};

/// A note that opens with one of these sets its entry apart from the list.
static RESERVATIONS: Words = Words::new(
    "already cannot checked could failed inspected kept left needs not only passed passing \
     pending permission previous read reviewed should skipped still todo unable will would",
);

/// A table with one of these in its first row is about files.
static COLUMNS: Words =
    Words::new("artifact component deliverable document file files module path script");

/// What the lines above say about an entry.
#[derive(Clone, Copy, Default)]
pub struct List {
    /// What the heading claims of every entry.
    pub kind: Option<Kind>,
    /// Whether the heading announces the agent's changes.
    pub summary: bool,
    /// Whether the entries are likely the agent's work, though no heading says so.
    pub likely: bool,
    /// Whether the heading says that they were all made, as "Here is what I created:" does.
    pub is_new: bool,
    /// Whether they are there to explain, in a message that tells of no work.
    pub tour: bool,
    /// As [`Stated::mechanical`], as under "Files formatted:".
    pub mechanical: bool,
}

/// What a note beside a path says of it.
enum Note<'a> {
    Whole(Kind),
    RenamedTo(&'a Name),
    RenamedFrom(&'a Name),
    /// As `Whole`, in a word that shows no tense.
    Timeless(Kind),
    /// Something in it was changed.
    Edited,
    /// As `Edited`, unless the verb is an adjective, as in "pinned version".
    Participle(Verb),
    Reserved,
    Description,
}

/// The claims of a line that opens with paths, and the words after them; `None` for other lines.
pub fn read(tokens: &[Token], list: List) -> Option<(Vec<Stated>, &[Token])> {
    if let Some(claim) = status_letter(tokens).filter(|_| list.summary || list.kind.is_some()) {
        return Some((vec![claim], &[]));
    }
    if let Some(claims) = several(tokens, list) {
        return Some((claims, &[]));
    }
    if let [the, Token::Path(_), noun] = tokens
        && the.word() == "the"
        && noun.among(&FILE_NOUNS)
    {
        return read(&tokens[1..2], list);
    }
    let (names, rest) = leading_paths(tokens);
    let first = *names.first()?;
    if let [Token::Arrow, Token::Path(to), more @ ..] = rest {
        let renames = list.kind == Some(Kind::Renamed)
            || more.iter().take(3).any(|token| match token {
                Token::Aside(aside) => matches!(word_at(aside, 0), "renamed" | "moved"),
                _ => matches!(token.word(), "renamed" | "moved"),
            });
        return Some((renames.then(|| Stated::renamed(first, to)).into_iter().collect(), &[]));
    }
    // "`old/` folder: the prototypes".
    if let [noun, Token::Colon | Token::Dash, ..] = rest
        && noun.among(&FILE_NOUNS)
        && list.kind.is_some()
    {
        let bare = [&tokens[..tokens.len() - rest.len()], &rest[1..]].concat();
        let claims = read(&bare, list)?.0.into_iter().map(|it| Stated { weak: true, ..it });
        return Some((claims.collect(), &rest[2..]));
    }
    let (aside, rest) = match rest {
        [Token::Aside(aside), rest @ ..] => (&aside[..], rest),
        _ => (&[][..], rest),
    };
    let description = match rest {
        [] | [Token::Stop('.' | ';') | Token::Comma] => &[],
        [Token::Colon | Token::Dash | Token::Bar | Token::Arrow, description @ ..] => description,
        [next, ..]
            if (list.kind.is_some() || list.likely) && matches!(next.word(), "with" | "for") =>
        {
            rest
        }
        _ => return None,
    };
    let cells = description.split(|token| *token == Token::Bar);
    let mut notes = [aside].into_iter().chain(cells).map(note);
    let note = notes.find(|note| !matches!(note, Note::Description)).unwrap_or(Note::Description);
    let is_listed = list.summary || list.kind.is_some();
    let weak = !is_listed
        && matches!(note, Note::Participle(verb) if !list.likely || matches!(verb, Verb::Alter | Verb::Insert));
    let kind = match note {
        Note::RenamedTo(to) => return Some((vec![Stated::renamed(first, to)], &[])),
        // The folder that a file was "moved from" stays where it is.
        Note::RenamedFrom(from) if from.folder && first.is_file() => {
            let text = format!("{}/{}", from.text, first.base());
            let from = Name { text, link: None, folder: false };
            return Some((vec![Stated { weak: true, ..Stated::renamed(&from, first) }], &[]));
        }
        Note::RenamedFrom(from) => return Some((vec![Stated::renamed(from, first)], &[])),
        Note::Reserved => list.kind.filter(|kind| *kind == Kind::Untouched),
        Note::Timeless(kind) => {
            let claims = names.iter().filter(|_| list.likely).map(|name| Stated::weak(kind, name));
            return Some((claims.collect(), &[]));
        }
        Note::Whole(kind) => Some(kind),
        Note::Edited | Note::Participle(_) if list.tour => None,
        Note::Participle(Verb::Alter | Verb::Insert) if !is_listed && !list.likely => None,
        Note::Edited | Note::Participle(_) if list.kind == Some(Kind::Created) => list.kind,
        // Under "Deleted files", "replaced by the new map" says why, or takes the heading back.
        Note::Edited | Note::Participle(_) if list.kind == Some(Kind::Deleted) => {
            let is_reason = matches!(note, Note::Participle(Verb::Alter));
            let kind = if is_reason { Kind::Deleted } else { Kind::Modified };
            return Some((names.iter().map(|it| Stated::weak(kind, it)).collect(), &[]));
        }
        Note::Edited | Note::Participle(_) => first.is_file().then_some(Kind::Modified),
        Note::Description if list.kind.is_some() => list.kind,
        Note::Description => (list.summary
            && first.is_file()
            && rest != [Token::Colon]
            && (description.iter().any(|token| token.word().starts_with(char::is_alphabetic))
                || description.is_empty() && !aside.is_empty()))
        .then_some(Kind::Modified),
    };
    // A folder with no note of its own may only be the heading of the entries below it.
    let is_heading = first.folder && rest == [Token::Colon];
    let kind = kind.filter(|kind| *kind != Kind::Renamed && !is_heading);
    let is_pair = rest.first() == Some(&Token::Arrow) && paths(description).next().is_some();
    let is_figures = description.iter().all(|it| *it == Token::Term || it.is_punctuation())
        && description.contains(&Token::Bar)
        && !(list.summary && description.contains(&Token::Arrow));
    let mechanical = list.mechanical
        || is_mechanical(word_at(description, 0))
        || is_mechanical(word_at(aside, 0));
    let claims = match kind {
        Some(kind) => Stated::each(kind, &names)
            .into_iter()
            .map(|it| Stated { mechanical, weak, ..it })
            .collect(),
        // Figures alone, as in a table of coverage, tell of no work.
        None if list.likely
            && list.kind.is_none()
            && matches!(note, Note::Description)
            && !is_figures
            && !is_pair =>
        {
            let files = names.iter().filter(|name| name.is_file());
            files.map(|name| Stated::weak(Kind::Written, name)).collect()
        }
        None => Vec::new(),
    };
    Some((claims, description))
}

/// The weak claims of a line or a cell of files that have notes of their own: "`a` (new), `b` (form)".
fn several(tokens: &[Token], list: List) -> Option<Vec<Stated>> {
    let cell = tokens.split(|it| matches!(it, Token::Bar | Token::Dash)).next()?;
    let items = || cell.split(|it| *it == Token::Comma || it.word() == "and");
    let is_entry =
        |item: &&[Token]| matches!(item, [Token::Path(_)] | [Token::Path(_), Token::Aside(_)]);
    let is_list = cell.first()?.path().is_some()
        && items().filter(is_entry).count() > 1
        && items().all(|item| is_entry(&item) || paths(item).next().is_none() && item.len() <= 3)
        && (items().filter(is_entry).rev().skip(1).any(|item| item.len() > 1)
            || cell.len() < tokens.len() && items().any(|it| !it.is_empty() && !is_entry(&it)));
    if !is_list {
        return None;
    }
    let list = List { likely: list.likely || list.summary, ..list };
    let is_open = !is_reserved(&tokens[cell.len()..]);
    let entries =
        items().filter(|item| is_open && is_entry(item)).filter_map(|item| read(item, list));
    Some(entries.flat_map(|(claims, _)| claims).map(|it| Stated { weak: true, ..it }).collect())
}

/// Whether a cell of `row` says that its work was not done.
pub fn is_reserved(row: &[Token]) -> bool {
    row.split(|token| *token == Token::Bar)
        .any(|cell| matches!(note(cell), Note::Reserved | Note::Whole(Kind::Untouched)))
}

/// Whether an entry's only verb may be an adjective that hardly tells of an edit.
pub fn may_only_describe(tokens: &[Token]) -> bool {
    matches!(tokens, [Token::Path(_), Token::Colon | Token::Dash, rest @ ..]
        if matches!(note(rest), Note::Participle(Verb::Alter | Verb::Insert)))
}

/// Whether a note opens by saying that its file is as it was.
pub fn is_still(tokens: &[Token]) -> bool {
    matches!(note(tokens), Note::Whole(Kind::Untouched))
}

fn note(tokens: &[Token]) -> Note<'_> {
    let tokens = &tokens[tokens
        .iter()
        .take_while(|token| {
            is_adverb(token.word()) && !token.among(&DISTANCING)
                || token.word() == "i"
                || token.is_foreign() && token.word() == "done"
        })
        .count()..];
    let (first, second) = (word_at(tokens, 0), word_at(tokens, 1));
    let rest = tokens.get(1..).unwrap_or_default();
    let opening = &tokens[..tokens.len().min(3)];
    let ends = |rest: &[Token]| {
        let is_mark = |it: &Token| is_adverb(it.word()) || it.is_foreign() && it.word() == "done";
        rest.iter().find(|token| !is_mark(token)).is_none_or(Token::is_punctuation)
    };
    let is_this_turn = matches!(
        [second, word_at(tokens, 2), word_at(tokens, 3)],
        ["in", "this", "turn"] | ["this", "turn", _]
    );
    let is_still = STILL.has(first) && (ends(rest) || second == "per" || is_this_turn)
        || first == "left" && (STILL.has(second) || matches!(second, "as" | "as-is"))
        || matches!(first, "no" | "without")
            && matches!(second, "change" | "changes")
            && !PREPOSITIONS.has(word_at(tokens, 2))
        || first == "not" && matches!(second, "modified" | "changed" | "touched");
    if is_still {
        return Note::Whole(Kind::Untouched);
    }
    let needs_none = tokens.windows(2).enumerate().any(|(at, pair)| {
        NEGATIONS.has(pair[0].word())
            && matches!(pair[1].word(), "change" | "changes" | "modify")
            && matches!(word_at(tokens, at + 2), "" | "necessary" | "needed" | "required")
    });
    if RESERVATIONS.has(first)
        || needs_none && tokens[0].deed().is_none()
        || label::takes_back(tokens)
        || any_among(opening, &MODALS) && !tokens.iter().any(|it| it.word() == "now")
        || any_among(opening, &DISTANCING)
        || NEGATIONS.has(first) && second != "longer"
        || first == "to"
    {
        return Note::Reserved;
    }
    if first == "new" {
        let is_file = ends(rest)
            || rest.iter().take(2).any(|token| {
                token.among(&FILE_NOUNS)
                    || matches!(token.word(), "module" | "component" | "migration" | "workflow")
            });
        return if is_file { Note::Whole(Kind::Created) } else { Note::Description };
    }
    let Some((verb, form)) = verb(first) else { return Note::Description };
    let is_whole = ends(rest)
        || matches!(second, "because" | "since" | "as" | "after")
        || rest
            .iter()
            .find(|token| {
                !matches!(token.word(), "the" | "this" | "a" | "new" | "whole" | "entire")
            })
            .is_some_and(|noun| noun.word() == "file")
            && rest.iter().skip_while(|t| t.word() != "file").nth(1).is_none_or(|next| {
                !next.among(&UNIT_NOUNS)
                    && (next.is_punctuation()
                        || matches!(next.word(), "with" | "for" | "entirely" | "that" | "to"))
            });
    match (verb, second, rest.get(1).and_then(Token::path)) {
        _ if form == Form::Base && ends(rest) => label::whole_file_kind(verb)
            // "Rewrite" fills a column of actions, and "PATCH" one of HTTP methods.
            .filter(|_| tokens[0].is_foreign() || verb == Verb::Edit && first != "patch")
            .filter(|kind| *kind != Kind::Renamed)
            .map_or(Note::Reserved, Note::Timeless),
        _ if form != Form::Past => Note::Description,
        (Verb::Rename | Verb::Move, "to" | "into", Some(to)) => Note::RenamedTo(to),
        (Verb::Rename | Verb::Move, "from", Some(from)) => Note::RenamedFrom(from),
        (Verb::Undo | Verb::Leave, ..) => Note::Reserved,
        (_, "by" | "in" | "on" | "at" | "from" | "into" | "automatically" | "when", _) => {
            Note::Description
        }
        (Verb::Create, ..) if second != "a" || is_whole => Note::Whole(Kind::Created),
        _ if is_whole => label::whole_file_kind(verb).map_or(Note::Reserved, Note::Whole),
        (Verb::Add | Verb::Rename | Verb::Move | Verb::Alter, "to" | "with", _)
        | (Verb::Write | Verb::Copy, ..) => Note::Description,
        _ if NEGATIONS.has(second) => Note::Reserved,
        // In "added index is redundant" the verb is an adjective.
        _ if matches!(word_at(rest, 1), "is" | "are") && !matches!(second, "that" | "which") => {
            Note::Reserved
        }
        (Verb::Alter | Verb::Edit | Verb::Fix | Verb::Insert, ..)
            if !second.is_empty() && !DETERMINERS.has(second) && !PREPOSITIONS.has(second) =>
        {
            Note::Participle(verb)
        }
        _ => Note::Edited,
    }
}

/// A line of `git status --short`.
fn status_letter(tokens: &[Token]) -> Option<Stated> {
    match (word_at(tokens, 0), tokens.get(1..)?) {
        ("a", [Token::Path(name)]) => Some(Stated::new(Kind::Created, name)),
        ("m", [Token::Path(name)]) => Some(Stated::new(Kind::Modified, name)),
        ("d", [Token::Path(name)]) => Some(Stated::new(Kind::Deleted, name)),
        ("r", [Token::Path(from), Token::Arrow, Token::Path(to)]) => {
            Some(Stated::renamed(from, to))
        }
        _ => None,
    }
}

/// What a table's first row says about the others.
pub fn table(header: &[Token], list: List) -> List {
    let has = |words: &[&str]| header.iter().any(|token| words.contains(&token.word()));
    let old_and_new = has(&["old", "from", "before", "original"]) && has(&["new", "to", "after"]);
    let renames = old_and_new
        && (list.kind == Some(Kind::Renamed) || has(&["path", "name", "location", "filename"]));
    let reach = if has(&["fix"]) { header.len() } else { 3 };
    let first = header.split(|it| *it == Token::Bar).next().unwrap_or_default();
    let names_files = header.iter().take(reach).any(|it| it.among(&COLUMNS))
        || first.len() == 1 && label::listed_kind(first).is_some();
    List {
        kind: if renames { Some(Kind::Renamed) } else { list.kind },
        summary: label::lists_changes(header),
        likely: list.likely && names_files || list.summary,
        ..list
    }
}

/// The claims of a table's row.
pub fn row(tokens: &[Token], list: List) -> Vec<Stated> {
    let cells: Vec<_> = tokens.split(|token| *token == Token::Bar).collect();
    if let ([[Token::Path(from)], [Token::Path(to)], ..], Some(Kind::Renamed)) =
        (&cells[..], list.kind)
    {
        return vec![Stated::renamed(from, to)];
    }
    let Some(at) = cells.iter().position(|cell| paths(cell).next().is_some()) else {
        return Vec::new();
    };
    let kind = cells[..at].iter().find_map(|cell| label::listed_kind(cell)).or(list.kind);
    let start = cells[..at].iter().map(|cell| cell.len() + 1).sum();
    let list = List {
        kind,
        summary: list.summary && at == 0,
        likely: list.likely || list.summary,
        ..list
    };
    read(&tokens[start..], list).map(|(claims, _)| claims).unwrap_or_default()
}
