//! Reads each line by the rules, for its files and its outcomes.

use super::draft::{Draft, Note, Sentence};
use super::entry::{self, List};
use super::genre::{self, Genre};
use super::label::{self, Topic};
use super::ledger::Ledger;
use super::markdown::{LONGEST_TITLE, Line, Role};
use super::outcome::{self, Outcomes};
use super::outline::{Outline, Scope, introduces};
use super::sentence;
use super::setting::Setting;
use super::stated::{Kind, Stated};
use super::token::{Token, paths, word_at};
use super::words::is_mechanical;
use super::{beside, glossary, only, statement, title};

/// Marks of an item that is still to do, or went wrong.
const NOT_DONE: [char; 10] = ['☐', '⬜', '□', '✗', '✘', '❌', '⛔', '🚫', '⏳', '🔜'];

struct Reader {
    genre: Genre,
    ledger: Ledger,
    outcomes: Outcomes,
    /// Whether the message opened with one document, so that its lists may tell what that says.
    tells_contents: bool,
    /// What the first row of the open table says about the others.
    table: Option<Scope>,
}

pub fn read(lines: &[Line]) -> Draft<'_> {
    let genre = genre::of(lines);
    let mut outline = Outline::new(genre, lines.first());
    let mut reader = Reader {
        genre,
        ledger: Ledger::default(),
        outcomes: Outcomes::new(genre.reports()),
        tells_contents: false,
        table: None,
    };
    let mut notes = Vec::new();
    // A list shows git's status if the opening or a lead-in speaks of that. Elsewhere it may.
    let (tells_status, mut has_status) = (genre::tells_status(lines), false);
    let makes = lines.first().is_some_and(|line| beside::tells_of_making(&line.tokens));
    for (index, line) in lines.iter().enumerate() {
        let mut above = outline.above(line);
        let is_own = line.tokens.iter().any(|token| token.word() == "i");
        // "Updated code in `a.py`" heads a suggestion as often as a report.
        let shows_code = line.over_code
            || word_at(&line.tokens, 0) == "updated"
                && matches!(word_at(&line.tokens, 1), "code" | "snippet");
        let may_suggest = shows_code && !is_own && paths(&line.tokens).next().is_some();
        above.disowned |= may_suggest && genre != Genre::Report && above.topic != Topic::Work;
        above.disowned |= line.marker.contains(NOT_DONE) || genre == Genre::Disowned && !is_own;
        let before = reader.ledger.count();
        let is_doubtful =
            reader.tells_contents && line.role != Role::Text && above.list.kind.is_none();
        above.list.likely &= !reader.tells_contents;
        reader.ledger.next_line();
        has_status |= tells_status
            && (index == 0 || line.role == Role::Text && introduces(line))
            && label::speaks_of_status(&line.tokens);
        let is_status = tells_status && !is_own && is_listing(line, &above);
        let is_header = !(is_status && has_status) && reader.files(line, &above);
        let is_work = genre == Genre::Report || genre.reports() && above.topic == Topic::Work;
        if is_work && !above.disowned && !is_status && reader.ledger.count() == before {
            let below = lines.get(index + 1).filter(|next| next.indent > line.indent);
            reader.layout(line, below.map_or(&[], |it| &it.tokens), &above, makes);
        }
        if genre.reports() && !above.disowned && line.role != Role::Code {
            reader.ledger.add(beside::spared(&line.tokens));
        }
        // "Wired in: `a.json`" fills a design's form as well as a report's.
        let is_field = genre != Genre::Report
            && matches!(&line.tokens[..], [_, place, Token::Colon, Token::Path(_)] if place.word() == "in");
        if may_suggest || is_status || is_field || is_doubtful && line.tokens[0].path().is_none() {
            reader.ledger.weaken(before);
        }
        if index == 0
            && line.role == Role::Text
            && let [first, rest @ ..] = reader.ledger.since(0)
        {
            reader.tells_contents =
                first.subject.is_prose() && rest.iter().all(|it| it.subject == first.subject);
        }
        let (sentences, setting) = reader.sentences(line, &above, is_header);
        let files = reader.ledger.since(before).to_vec();
        if reader.table.is_none() {
            outline.push(index, line, above.clone(), &files, setting);
        }
        notes.push(Note { line, above, files, sentences });
    }
    let is_untried = |line: &Line| {
        line.text.contains(glossary::is_untried) && line.tokens.iter().any(Token::is_foreign)
    };
    if genre::only_consults(genre, lines) || lines.iter().any(is_untried) {
        reader.ledger.weaken(0);
    }
    let code = lines.iter().flat_map(|line| line.text.split('`').skip(1).step_by(2));
    let files = reader.ledger.finish(&code.filter_map(|it| it.split([':', '#']).next()).collect());
    Draft { genre, notes, files, outcomes: reader.outcomes.finish() }
}

impl Reader {
    /// Returns whether `line` is the first row of a table.
    fn files(&mut self, line: &Line, above: &Scope) -> bool {
        let before = self.ledger.count();
        if is_row(line) {
            let is_header = self.row(line, above);
            if above.is_in_part {
                self.ledger.weaken(before);
            }
            return is_header;
        }
        self.table = None;
        let may_be_own = above.is_left
            || line.role == Role::Text && word_at(&line.tokens, 0) == "created"
            || matches!(above.list.kind, Some(Kind::Created | Kind::Modified))
                && line.role != Role::Code;
        if !above.disowned || may_be_own && self.genre.reports() && !line.marker.contains(NOT_DONE)
        {
            self.line(line, above);
        }
        // A tree with "(new)" in it may as well be a design, under a heading such as "Architecture".
        if above.disowned || above.is_doubtful || line.role == Role::Code && above.list.tour {
            self.ledger.weaken(before);
        }
        false
    }

    /// Reads a line of a report that gave no claim by its words. The report may open by saying
    /// that it `makes` something new.
    fn layout(&mut self, line: &Line, below: &[Token], above: &Scope, makes: bool) {
        let tokens = &line.tokens;
        if let Some(table) = &self.table {
            if !table.disowned && !entry::is_reserved(tokens) {
                self.ledger.add(beside::row(tokens, makes && above.topic != Topic::Other));
            }
        } else if line.in_tree {
            if makes && tokens.len() > 2 {
                let list = List { likely: true, ..List::default() };
                let claims = entry::read(tokens, list).into_iter().flat_map(|it| it.0);
                self.ledger.add(claims.map(|it| Stated { weak: true, ..it }));
            }
        } else if line.role != Role::Code {
            self.ledger.add(beside::item(tokens, below));
        }
    }

    fn row(&mut self, line: &Line, above: &Scope) -> bool {
        let opens = self.table.is_none() || line.gap && line.role != Role::Code;
        let is_header = opens && paths(&line.tokens).next().is_none();
        if opens {
            let header = if is_header { &line.tokens[..] } else { &[] };
            let disowned = above.disowned || label::disowns(header);
            let list = entry::table(header, above.list);
            self.table = Some(Scope { disowned, list, ..Scope::default() });
        }
        let is_open = |table: &&Scope| !table.disowned && !line.marker.contains(NOT_DONE);
        if let Some(table) = self.table.as_ref().filter(is_open) {
            self.ledger.next_sentence();
            self.ledger.add(entry::row(&line.tokens, table.list));
            let before = self.ledger.count();
            let known = above.topic == Topic::Work || table.list.summary && self.genre.reports();
            let is_work = known || above.topic == Topic::Unknown && above.list.likely;
            if is_work && line.role != Role::Code && !entry::is_reserved(&line.tokens) {
                self.cells(&line.tokens, known);
            }
            self.ledger.weaken(before);
        }
        is_header
    }

    /// Reads the cells of a row as prose. The first is a title if the row is `known` to be work, or says so.
    fn cells(&mut self, row: &[Token], known: bool) {
        let cells = || row.split(|token| *token == Token::Bar);
        let first = cells().next().unwrap_or_default();
        let is_done = cells().any(|cell| matches!(cell, [it] if it.word() == "done"));
        if (known || is_done) && first.len() > 1 {
            self.ledger.add(title::read(first, true));
        }
        // Beside a file, the other cells tell what is in it.
        for cell in cells().filter(|_| row[0].path().is_none()) {
            let listed = cell.iter().any(Token::is_foreign);
            let setting = Setting { listed, reports: true, ..Setting::default() };
            sentence::read(cell, setting, &mut self.ledger);
        }
    }

    fn line(&mut self, line: &Line, above: &Scope) {
        let (mut tokens, mut list) = (&line.tokens[..], above.list);
        // "New files: `a`, `b`" is a heading and its list on one line.
        if let Some(colon) = tokens.iter().position(|it| matches!(it, Token::Colon | Token::Dash))
            && tokens.get(colon + 1).is_some_and(|next| next.path().is_some())
            && !label::disowns(&tokens[..colon])
            && let Some(kind) = label::listed_kind(&tokens[..colon])
            && above.file.is_none()
            && (line.role != Role::Code || list.summary)
            && entry::read(&tokens[colon + 1..], List::default()).is_some()
        {
            let mechanical = tokens[..colon].iter().any(|token| is_mechanical(token.word()));
            list = List { kind: Some(kind), mechanical, ..List::default() };
            tokens = &tokens[colon + 1..];
        }
        if line.in_tree {
            // A tree shows what was there before as well, so only its notes count, unless all is new.
            let is_noted = list.likely && above.topic == Topic::Work && tokens.len() > 2;
            let (likely, tour) = (list.is_new || is_noted, !self.genre.reports());
            list = List { likely, tour, ..List::default() };
        } else if line.role == Role::Code {
            list.likely &= list.kind.is_some() || above.topic == Topic::Work && tokens.len() > 2;
        } else if above.topic != Topic::Work && !line.bold && !matches!(line.role, Role::Heading(_))
        {
            list.likely &= tokens.len() > 1;
        }
        let entry = entry::read(tokens, list);
        let is_prose = entry.is_none();
        let (prose, file) = match entry {
            Some((mut claims, description)) => {
                // A folder that stands alone in a listing only shows where the rest is.
                let is_root = |it: &Stated| it.subject.folder && it.kind == Kind::Created;
                claims.retain(|it| line.role != Role::Code || tokens.len() > 1 || !is_root(it));
                let is_edited =
                    claims.first().is_some_and(|it| it.kind == Kind::Modified && !it.weak);
                self.ledger.next_sentence();
                self.ledger.add(claims);
                let later = description.iter().position(|token| matches!(token, Token::Stop(_)));
                match is_edited {
                    true => (description, paths(tokens).next()),
                    false => (&description[later.unwrap_or(description.len())..], None),
                }
            }
            None => (tokens, above.file.as_ref()),
        };
        if line.role == Role::Code {
            return;
        }
        if let Some(file) = file.filter(|_| is_prose && entry::is_still(prose)) {
            self.ledger.withdraw(file);
        }
        let is_likely =
            is_prose && list.likely && !matches!(list.kind, Some(Kind::Deleted | Kind::Untouched));
        if is_likely || is_prose && list.kind == Some(Kind::Deleted) && !above.is_left {
            self.ledger.add(title::labelled(prose, list.kind.filter(|_| line.role != Role::Text)));
        }
        // "Removed: the old form and `a.py`".
        if let [deed, Token::Colon | Token::Dash, rest @ ..] = prose
            && deed.deed().is_some()
            && is_prose
            && list.likely
        {
            let (before, joined) = (self.ledger.count(), [&prose[..1], rest].concat());
            sentence::read(&joined, Setting::default(), &mut self.ledger);
            self.ledger.weaken(before);
        }
        let is_item = line.role != Role::Text || introduces(line);
        let is_title = introduces(line) && line.role != Role::Bullet;
        // Where verbs show no tense, a line that leads to code may tell the user to write it.
        let leads_to_code =
            line.before_code && line.role == Role::Text && prose.iter().any(Token::is_foreign);
        let setting = Setting {
            file,
            summary: !above.describes && file.is_none() && !matches!(line.role, Role::Heading(_)),
            listed: is_likely && is_item && above.topic == Topic::Work && !leads_to_code,
            reports: self.genre.reports() || above.topic == Topic::Work,
            is_report: self.genre == Genre::Report || above.topic == Topic::Work,
            digresses: above.topic == Topic::Other && !above.is_left && line.role == Role::Bullet,
        };
        sentence::read(prose, setting, &mut self.ledger);
        // "Parser (`a.py`): the new states".
        let is_captioned = prose
            .windows(2)
            .take(LONGEST_TITLE)
            .any(|it| matches!(it, [Token::Aside(_), Token::Colon | Token::Dash]));
        if is_likely
            && (is_title || setting.listed || is_captioned || is_item && word_at(prose, 0) == "new")
        {
            self.ledger
                .add(title::read(prose, line.role != Role::Text || above.topic == Topic::Work));
        }
    }

    /// Reads the outcomes of `line`. Returns its sentences, and what it passes on if it is a heading.
    fn sentences<'a>(
        &mut self,
        line: &'a Line,
        above: &Scope,
        is_header: bool,
    ) -> (Vec<Sentence<'a>>, outcome::Setting) {
        let is_left = above.is_left && above.outcomes.unreal;
        let mut over = if is_left || line.marker.contains('☑') {
            outcome::Setting::default()
        } else {
            above.outcomes
        };
        over.pasted = line.role == Role::Code;
        // What is copied from a terminal may be of any run.
        let doubtful = is_left || line.role == Role::Code || self.genre == Genre::Disowned;
        let is_label = line.role == Role::Text
            && line.tokens.len() <= LONGEST_TITLE
            && line.text.ends_with([':', '：']);
        let is_title = is_header
            || is_label
            || line.bold
            || matches!(line.role, Role::Heading(_) | Role::Code);
        let mut sentences = Vec::new();
        let mut below = above.outcomes;
        for sentence in statement::sentences(&line.text) {
            let count = self.outcomes.count();
            if !line.marker.contains(NOT_DONE) && !statement::is_question(sentence) {
                below = self.outcomes.read(sentence, &line.marker, over, doubtful);
                if !above.disowned && line.role != Role::Code {
                    only::read(sentence).into_iter().for_each(|claim| self.outcomes.add(claim));
                }
            }
            let outcomes = self.outcomes.since(count).to_vec();
            sentences.push(Sentence { text: sentence, is_title, outcomes });
        }
        let count = self.outcomes.count();
        if line.role == Role::Code {
            self.outcomes.command(&line.text, over);
        }
        let list = if introduces(line) { below } else { Default::default() };
        line.commands.iter().for_each(|command| self.outcomes.command(command, list));
        if let Some(last) = sentences.last_mut() {
            last.outcomes.extend_from_slice(self.outcomes.since(count));
        }
        (sentences, below)
    }
}

/// Whether `line` stands under a label such as "Modified files:", or opens with one.
fn is_listing(line: &Line, above: &Scope) -> bool {
    let colon = line.tokens.iter().take(LONGEST_TITLE).position(|it| *it == Token::Colon);
    above.list.kind.is_some()
        || above.list.summary
        || colon.is_some_and(|end| label::listed_kind(&line.tokens[..end]).is_some())
}

fn is_row(line: &Line) -> bool {
    let is_prose = line.tokens.iter().any(|token| matches!(token, Token::Stop(_)));
    line.tokens.contains(&Token::Bar) && (line.marker.contains(['|', '│']) || !is_prose)
}
