//! What the network is told of a message. A change here, or in `word`, needs new weights.

use foldhash::HashMap;
use serde::Serialize;

use super::word::{self, Word};
use crate::claims::extract::draft::{Draft, Note};
use crate::claims::extract::genre::Genre;
use crate::claims::extract::markdown::Role;
use crate::claims::extract::stated::{Kind, Name, Outcome, Stated};
use crate::claims::extract::token::paths;

/// What the network scores a path for, in the order of its outputs.
pub const KINDS: [Kind; 4] = [Kind::Written, Kind::Deleted, Kind::Renamed, Kind::Untouched];
/// The outcomes that the network scores, in the order of its outputs.
pub const OUTCOMES: [&str; 7] =
    ["tests", "build", "lint", "typecheck", "command", "committed", "pushed"];

/// How many commands of a shell's code count as words of the line above it.
const MOST_COMMANDS: usize = 6;

#[derive(Debug, Serialize)]
pub struct Row {
    /// The row that it stands under, or itself.
    pub parent: usize,
    /// Its words. The first stands for the line, and one more opens each sentence.
    pub words: Vec<Word>,
    /// By these the trainer finds the sentence that a label is about.
    pub sentences: Vec<String>,
}

/// Where `kind` is in [`KINDS`], which takes every write as one.
pub fn kind_index(kind: Kind) -> usize {
    KINDS.iter().position(|it| *it == kind).unwrap_or_default()
}

/// Where `claim` is in [`OUTCOMES`].
pub fn outcome_index(claim: &Outcome) -> Option<usize> {
    let kind = claim.label()?;
    OUTCOMES.iter().position(|it| *it == kind)
}

/// One row for each line.
pub fn rows(draft: &Draft) -> Vec<Row> {
    let row = |(index, note): (usize, &Note)| Row {
        parent: if note.above.rank == 0 { index } else { note.above.line },
        words: words(note, draft),
        sentences: note.sentences.iter().map(|it| it.text.to_owned()).collect(),
    };
    let mut rows: Vec<_> = draft.notes.iter().enumerate().map(row).collect();
    let mut mentions: HashMap<String, usize> = HashMap::default();
    for name in rows.iter().flat_map(|row| &row.words).filter_map(|word| word.name.as_ref()) {
        *mentions.entry(name.base().to_owned()).or_default() += 1;
    }
    for (row, note) in rows.iter_mut().zip(&draft.notes) {
        for word in &mut row.words {
            let Some(name) = word.name.clone() else { continue };
            word.add(format_args!("mentions {}", mentions[name.base()].min(3)));
            add_rulings(word, "here", &name, &note.files);
            add_rulings(word, "stands", &name, &draft.files);
        }
    }
    rows
}

fn add_rulings(word: &mut Word, place: &str, name: &Name, claims: &[Stated]) {
    if let Some(Stated { kind, weak, .. }) = claims.iter().find(|it| it.subject.text == name.text) {
        let kind = KINDS[kind_index(*kind)];
        word.add(format_args!("rule {place} {kind:?} {weak}"));
        word.add(format_args!("rule {place} {weak}"));
    }
    if claims.iter().filter_map(|it| it.to.as_ref()).any(|to| to.text == name.text) {
        word.add(format_args!("rule {place} target"));
    }
}

fn words(note: &Note, draft: &Draft) -> Vec<Word> {
    let known: Vec<_> = note.line.tokens.iter().flat_map(|it| paths(it.unfolded())).collect();
    let mut links = note.line.links.clone();
    let mut words = vec![opening(note, draft.genre)];
    for (index, sentence) in note.sentences.iter().enumerate() {
        let mut start = Word::default();
        start.add(format_args!("sentence"));
        for stated in &sentence.outcomes {
            let Some(kind) = stated.claim.label() else { continue };
            let stands = draft.outcomes.iter().find(|it| it.claim == stated.claim);
            start.add(format_args!("rule here {kind} {}", stated.weak));
            start.add(format_args!("rule stands {kind} {:?}", stands.map(|it| it.weak)));
        }
        let first = words.len();
        words.push(start);
        word::cut(sentence.text, &known, &mut links, &mut words);
        if index + 1 == note.sentences.len() {
            for command in note.line.commands.iter().take(MOST_COMMANDS) {
                words.push_mut(word::code(command)).add(format_args!("fenced"));
            }
        }
        words[first..].iter_mut().for_each(|word| word.sentence = index);
    }
    words
}

fn opening(Note { line, above, .. }: &Note, genre: Genre) -> Word {
    let mut word = Word::default();
    word.add(format_args!("line {:?}", line.role));
    word.add(format_args!("line indent {}", line.indent.div_ceil(3).min(3)));
    word.flags(&[
        ("line heading", matches!(line.role, Role::Heading(_))),
        ("line gap", line.gap),
        ("line bold", line.bold),
        ("line over code", line.over_code),
        ("line before code", line.before_code),
        ("line in tree", line.in_tree),
        ("rule disowned", above.disowned),
        ("rule file", above.file.is_some()),
        ("rule left", above.is_left),
        ("rule doubtful", above.is_doubtful),
        ("rule summary", above.list.summary),
        ("rule likely", above.list.likely),
        ("rule tour", above.list.tour),
        ("rule unreal", above.outcomes.unreal),
    ]);
    word.add(format_args!("rule topic {:?}", above.topic));
    word.add(format_args!("rule list {:?}", above.list.kind));
    word.add(format_args!("rule genre {genre:?}"));
    for mark in line.marker.chars().filter(|it| !it.is_ascii_digit()).take(2) {
        word.add(format_args!("word {mark}"));
    }
    word
}
