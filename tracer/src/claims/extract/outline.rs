//! What the headings, lead-ins and list items above a line say about it.

use super::entry::List;
use super::genre::Genre;
use super::label::{self, MODALS, Topic};
use super::markdown::{LONGEST_TITLE, Line, Role};
use super::outcome;
use super::stated::{Kind, Name, Stated};
use super::token::{Token, any_among, paths, word_at};
use super::words::{EDITS, FILE_NOUNS, Verb, is_mechanical, is_past};

/// Ranks below this are those of Markdown headings.
const BODY: usize = 10;

/// What a line passes on to the lines under it.
#[derive(Clone, Default)]
pub struct Scope {
    /// A line stands under the nearest line above it that has a lower rank.
    pub rank: usize,
    /// Which line of the message this is.
    pub line: usize,
    pub disowned: bool,
    pub list: List,
    /// The file that the lines describe.
    pub file: Option<Name>,
    /// Whether the lines may describe a program's behaviour.
    pub describes: bool,
    pub topic: Topic,
    pub outcomes: outcome::Setting,
    /// Whether the line is a later paragraph, which may have left its heading's subject behind.
    pub is_left: bool,
    /// Whether the heading may be a plan's or a quotation's as well: "修改文件", "Example files".
    pub is_doubtful: bool,
    /// Whether a heading further up is of the second kind, or tells what git shows.
    pub is_in_part: bool,
}

pub struct Outline {
    genre: Genre,
    scopes: Vec<Scope>,
    /// The rank of the line that is being read.
    rank: usize,
    after_lead_in: bool,
    after_heading: bool,
}

impl Outline {
    pub fn new(genre: Genre, first: Option<&Line>) -> Self {
        // "Here is what changed." stands over all the headings that follow.
        let announces =
            genre == Genre::Report && first.is_some_and(|line| label::announces_work(&line.tokens));
        let topic = if announces { Topic::Work } else { Topic::Unknown };
        let list = List { likely: genre == Genre::Report, ..List::default() };
        let scopes = vec![Scope { list, topic, ..Scope::default() }];
        Self { genre, scopes, rank: 0, after_lead_in: false, after_heading: false }
    }

    /// Moves on to `line`.
    pub fn above(&mut self, line: &Line) -> Scope {
        let leads = is_lead_in(line);
        // "I would do this:" holds for all the labelled lists that follow it.
        if self.after_lead_in
            && leads
            && (line.tokens.len() <= LONGEST_TITLE || line.bold)
            && let Some(scope) = self.scopes.last_mut()
            && (scope.disowned || scope.is_in_part || scope.topic == Topic::Work)
        {
            scope.rank = scope.rank.min(BODY - 1);
        }
        self.rank = rank(line, leads, self.after_lead_in);
        while self.scopes.pop_if(|scope| scope.rank >= self.rank).is_some() {}
        let is_left = line.role == Role::Text
            && line.gap
            && !introduces(line)
            && !self.after_lead_in
            && !self.after_heading;
        // In a report, "You can run:" ends with the command that it leads to.
        let is_spent = line.before_code && self.genre == Genre::Report;
        (self.after_lead_in, self.after_heading) =
            (leads && !is_spent, matches!(line.role, Role::Heading(_)));
        Scope { is_left, ..self.scopes.last().cloned().unwrap_or_default() }
    }

    /// Puts `line`, which is at `index` and made `claims`, over the lines that follow.
    pub fn push(
        &mut self,
        index: usize,
        line: &Line,
        above: Scope,
        claims: &[Stated],
        below: outcome::Setting,
    ) {
        let outcomes = if introduces(line) { below } else { above.outcomes };
        let scope = scope(line, above, claims, self.genre);
        self.scopes.push(Scope { rank: self.rank, line: index, outcomes, ..scope });
    }
}

/// Whether the lines under `line` go on from it.
pub fn introduces(line: &Line) -> bool {
    let mut last = line.tokens.iter().rev();
    matches!(line.role, Role::Heading(_))
        || !matches!(last.next(), Some(Token::Stop(_)))
        || last.next().is_some_and(|last| matches!(last.word(), "following" | "follows"))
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

/// What `line`, which made `claims`, passes on.
fn scope(line: &Line, above: Scope, claims: &[Stated], genre: Genre) -> Scope {
    let tokens = line.tokens.strip_suffix(&[Token::Colon]).unwrap_or(&line.tokens);
    let mut sentences = tokens.split(|token| matches!(token, Token::Stop('.' | '!' | '?')));
    let label = sentences.rfind(|sentence| !sentence.is_empty()).unwrap_or_default();
    let is_heading = matches!(line.role, Role::Heading(_));
    let introduces = introduces(line);
    let moves = label.iter().any(|token| matches!(token.deed(), Some(Verb::Rename | Verb::Move)));
    let kind = label::listed_kind(label).or(moves.then_some(Kind::Renamed)).filter(|_| introduces);
    let summary = introduces && label::is_summary(label);
    // What follows "I updated `a.py`." is not about that file, as it would be after a colon.
    let is_statement = line.role == Role::Text
        && claims.iter().any(|claim| !claim.weak)
        && tokens.len() == line.tokens.len()
        && tokens[0].path().is_none();
    // A folder or an area between a heading and its entries changes nothing.
    let is_group = !is_heading
        && line.role != Role::Text
        && label.len() <= 2
        && kind.is_none()
        && paths(label).next().is_none();
    let is_title = line.bold || line.role != Role::Text;
    let topic = if introduces { label::topic(label, above.topic, is_title) } else { above.topic };
    let is_timeless = label.iter().any(Token::is_foreign)
        && !label.iter().any(|it| it.word() == "done" || is_past(it.word()));
    // Where no work is reported, "Fix:" and "Solution" head advice, and "it is stored in:" a tour.
    let is_advice = topic == Topic::Work
        && above.topic != Topic::Work
        && !genre.reports()
        && !label::lists_changes(label)
        && !(word_at(label, 0) == "what" && label.last().is_some_and(|it| is_past(it.word())))
        && (label.iter().any(|it| matches!(it.word(), "are" | "is"))
            && word_at(label, 0) != "here"
            || is_timeless && !any_among(label, &FILE_NOUNS)
            || !label.iter().any(|it| it.deed().is_some() || it.word() == "deliverables"));
    let topic = if is_advice { Topic::Unknown } else { topic };
    let file = described_file(label, claims)
        .filter(|_| !is_statement)
        .or(above.file.filter(|_| !is_heading));
    let likely = file.is_none()
        && (topic == Topic::Work || topic == Topic::Unknown && genre == Genre::Report);
    let mechanical = label.iter().any(|it| it.deed().is_some() && is_mechanical(it.word()));
    let is_new = kind == Some(Kind::Created)
        || likely && label.last().is_some_and(|it| it.deed() == Some(Verb::Create));
    let tour = topic == Topic::Other && !genre.reports();
    let is_status = introduces
        && claims.is_empty()
        && label::speaks_of_status(label)
        && !label.windows(2).any(|it| it[0].word() == "i" && it[1].deed().is_some());
    let is_reserved =
        label.iter().any(|it| matches!(it, Token::Aside(it) if any_among(it, &MODALS)));
    let disowns =
        introduces && claims.is_empty() && label::disowns(label) || is_status && !genre.reports();
    let is_part = disowns
        && genre == Genre::Report
        && label::may_name_a_part(
            label,
            above.topic == Topic::Work
                || topic == Topic::Work
                    && (word_at(label, 1) == "commits" || any_among(label, &EDITS))
                || matches!(
                    [word_at(label, 0), word_at(label, 1)],
                    ["commit", _] | ["the", "commit"]
                )
                || label::is_summary(label),
        );

    Scope {
        topic,
        is_doubtful: is_group && above.list.kind.is_some()
            || is_timeless
            || is_reserved
            || is_status
            || is_part
            || above.is_in_part,
        is_in_part: is_status || is_part || above.is_in_part,
        disowned: above.disowned || disowns && !is_part,
        list: if is_group {
            List {
                kind: above.list.kind.filter(|_| introduces && !label::is_apart(label)),
                likely,
                ..above.list
            }
        } else {
            List {
                kind,
                summary: introduces && label::lists_changes(label),
                likely,
                is_new,
                tour,
                mechanical,
            }
        },
        file,
        describes: !summary && (introduces || line.role != Role::Text),
        ..Scope::default()
    }
}

/// The file of "`a.py`", "In `a.py`:", "Parser (`a.py`)" or "Updated `a.py`:".
fn described_file(label: &[Token], claims: &[Stated]) -> Option<Name> {
    let claims = if claims.iter().all(|claim| claim.weak) { &[] } else { claims };
    let name = match (label, claims) {
        (_, [claim, rest @ ..])
            if matches!(claim.kind, Kind::Modified | Kind::Created)
                && rest.iter().all(|it| it.weak || it.subject == claim.subject) =>
        {
            &claim.subject
        }
        ([Token::Path(name)] | [Token::Path(name), Token::Aside(_)], []) => name,
        ([Token::Path(name), changes], []) if changes.word() == "changes" => name,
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
