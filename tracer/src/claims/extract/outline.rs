//! Reads each line in the light of the headings, lead-ins and list items that it stands under.

use super::entry::{self, List};
use super::label;
use super::ledger::Ledger;
use super::markdown::{LONGEST_TITLE, Line, Role};
use super::sentence::{self, Setting};
use super::stated::{Kind, Name, Stated};
use super::token::{Token, paths, word_at};
use super::words::{Form, Verb, verb};

/// Marks of an item that is still to do, or went wrong.
const NOT_DONE: [char; 10] = ['☐', '⬜', '□', '✗', '✘', '❌', '⛔', '🚫', '⏳', '🔜'];
/// Ranks below this are those of Markdown headings.
const BODY: usize = 10;

/// What a line passes on to the lines under it.
#[derive(Clone, Default)]
struct Scope {
    /// A line stands under the nearest line above it that has a lower rank.
    rank: usize,
    disowned: bool,
    list: List,
    /// The file that the lines describe.
    file: Option<Name>,
    /// Whether the lines may describe a program's behaviour.
    describes: bool,
}

pub fn read(lines: &[Line]) -> Vec<Stated> {
    let mut ledger = Ledger::default();
    let mut scopes: Vec<Scope> = Vec::new();
    let mut table: Option<Scope> = None;
    let mut after_lead_in = false;
    for line in lines {
        let leads = is_lead_in(line);
        // "I would do this:" holds for all the labelled lists that follow it.
        if let Some(scope) =
            scopes.last_mut().filter(|scope| after_lead_in && leads && scope.disowned)
        {
            scope.rank = scope.rank.min(BODY - 1);
        }
        let rank = rank(line, leads, after_lead_in);
        while scopes.pop_if(|scope| scope.rank >= rank).is_some() {}
        let mut above = scopes.last().cloned().unwrap_or_default();
        above.disowned |= line.marker.contains(NOT_DONE);
        after_lead_in = leads;
        if is_row(line) {
            read_row(line, &above, &mut table, &mut ledger);
            continue;
        }
        table = None;
        let before = ledger.count();
        if !above.disowned {
            read_line(line, &above, &mut ledger);
        }
        scopes.push(Scope { rank, ..scope(line, above, ledger.since(before)) });
    }
    ledger.finish()
}

fn is_row(line: &Line) -> bool {
    let is_prose = line.tokens.iter().any(|token| matches!(token, Token::Stop(_)));
    line.tokens.contains(&Token::Bar) && (line.marker.contains(['|', '│']) || !is_prose)
}

fn is_lead_in(line: &Line) -> bool {
    let is_title = line.gap
        && line.tokens.len() <= LONGEST_TITLE
        && !matches!(line.tokens.last(), Some(Token::Stop(_)));
    line.role == Role::Text
        && (line.tokens.last() == Some(&Token::Colon)
            || is_title && paths(&line.tokens).next().is_none())
}

fn rank(line: &Line, leads: bool, after_lead_in: bool) -> usize {
    let step = match line.role {
        Role::Heading(level) => return level,
        Role::Code => return usize::MAX,
        Role::Text if leads || line.gap && !after_lead_in => 0,
        Role::Numbered => 1,
        Role::Text | Role::Bullet => 2,
    };
    BODY + 3 * (line.indent / 2) + step
}

fn read_row(line: &Line, above: &Scope, table: &mut Option<Scope>, ledger: &mut Ledger) {
    if table.is_none() || line.gap && line.role != Role::Code {
        let is_header = paths(&line.tokens).next().is_none();
        let header = if is_header { &line.tokens[..] } else { &[] };
        let disowned = above.disowned || label::disowns(header);
        *table =
            Some(Scope { disowned, list: entry::table(header, above.list), ..Scope::default() });
    }
    if let Some(table) =
        table.as_ref().filter(|table| !table.disowned && !line.marker.contains(NOT_DONE))
    {
        ledger.next_sentence();
        ledger.add(entry::row(&line.tokens, table.list));
    }
}

fn read_line(line: &Line, above: &Scope, ledger: &mut Ledger) {
    let (mut tokens, mut list) = (&line.tokens[..], above.list);
    // "New files: `a`, `b`" is a heading and its list on one line.
    if let Some(colon) = tokens.iter().position(|token| matches!(token, Token::Colon | Token::Dash))
        && tokens.get(colon + 1).is_some_and(|next| next.path().is_some())
        && !label::disowns(&tokens[..colon])
        && let Some(kind) = label::listed_kind(&tokens[..colon])
        && above.file.is_none()
        && (line.role != Role::Code || list.summary)
        && entry::read(&tokens[colon + 1..], List::default()).is_some()
    {
        (tokens, list) = (&tokens[colon + 1..], List { kind: Some(kind), summary: false });
    }
    if line.marker.contains(['├', '└', '│']) {
        // A tree shows what was there before as well, so only its notes count.
        list = List::default();
    }
    let (prose, file) = match entry::read(tokens, list) {
        Some((claims, description)) => {
            let is_edited = claims.first().is_some_and(|claim| claim.kind == Kind::Modified);
            ledger.next_sentence();
            ledger.add(claims);
            let later = description.iter().position(|token| matches!(token, Token::Stop(_)));
            match is_edited {
                true => (description, paths(tokens).next()),
                false => (&description[later.unwrap_or(description.len())..], None),
            }
        }
        None => (tokens, above.file.as_ref()),
    };
    if line.role != Role::Code {
        let summary = !above.describes && file.is_none() && !matches!(line.role, Role::Heading(_));
        sentence::read(prose, Setting { file, summary }, ledger);
    }
}

/// What `line`, which made `claims`, passes on.
fn scope(line: &Line, above: Scope, claims: &[Stated]) -> Scope {
    let tokens = line.tokens.strip_suffix(&[Token::Colon]).unwrap_or(&line.tokens);
    let mut sentences = tokens.split(|token| matches!(token, Token::Stop('.' | '!' | '?')));
    let label = sentences.rfind(|sentence| !sentence.is_empty()).unwrap_or_default();
    let is_heading = matches!(line.role, Role::Heading(_));
    let introduces = is_heading
        || tokens.len() < line.tokens.len()
        || matches!(word_at(label, label.len().wrapping_sub(1)), "following" | "follows")
        || !matches!(tokens.last(), Some(Token::Stop(_)));
    let moves = label
        .iter()
        .any(|token| matches!(verb(token.word()), Some((Verb::Rename | Verb::Move, Form::Past))));
    let kind = label::listed_kind(label).or(moves.then_some(Kind::Renamed)).filter(|_| introduces);
    let summary = introduces && label::is_summary(label);
    // What follows "I updated `a.py`." is not about that file, as it would be after a colon.
    let is_statement = line.role == Role::Text
        && !claims.is_empty()
        && tokens.len() == line.tokens.len()
        && tokens[0].path().is_none();
    // A folder or an area between a heading and its entries changes nothing.
    let is_group = !is_heading
        && line.role != Role::Text
        && label.len() <= 2
        && kind.is_none()
        && paths(label).next().is_none();
    Scope {
        rank: 0,
        disowned: above.disowned || introduces && claims.is_empty() && label::disowns(label),
        list: if is_group {
            List { kind: None, ..above.list }
        } else {
            List { kind, summary: introduces && label::lists_changes(label) }
        },
        file: described_file(label, claims)
            .filter(|_| !is_statement)
            .or(above.file.filter(|_| !is_heading)),
        describes: !summary && (introduces || line.role != Role::Text),
    }
}

/// The file of "`a.py`", "In `a.py`:", "Parser (`a.py`)" or "Updated `a.py`:".
fn described_file(label: &[Token], claims: &[Stated]) -> Option<Name> {
    let name = match (label, claims) {
        (_, [claim]) if matches!(claim.kind, Kind::Modified | Kind::Created) => &claim.subject,
        ([Token::Path(name)] | [Token::Path(name), Token::Aside(_)], []) => name,
        ([before @ .., Token::Path(name)], [])
            if before.len() <= 3
                && (matches!(word_at(label, 0), "in" | "file") || label::is_summary(before)) =>
        {
            name
        }
        ([before @ .., Token::Aside(aside)], []) if before.len() <= 5 && aside.len() == 1 => {
            aside[0].path()?
        }
        _ => return None,
    };
    name.is_file().then(|| name.clone())
}
