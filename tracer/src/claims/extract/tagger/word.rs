//! Cuts a sentence into the network's words, each a bag of features.
//!
//! The rules' tokens would not do: they leave out marks, quotations and what code says.

use std::fmt::Arguments;

use serde::Serialize;

use crate::claims::extract::path::{self, Likeness};
use crate::claims::extract::stated::Name;
use crate::claims::extract::words::verb;
use crate::claims::extract::{glossary, outcome};

/// How many parts of a piece of code tell what it is.
const OPENING: usize = 5;
/// How many paths one pair of braces may stand for.
const MOST_CHOICES: usize = 8;

/// A word, a mark, a path, a piece of code, or the start of a line or a sentence.
#[derive(Debug, Default, Serialize)]
pub struct Word {
    pub features: Vec<String>,
    /// The path that it may be.
    #[serde(serialize_with = "text_of")]
    pub name: Option<Name>,
    /// Whether that is a path by its spelling or by the rules, and not just as likely a symbol.
    #[serde(skip)]
    pub is_sure: bool,
    /// Which of its line's sentences it is in.
    pub sentence: usize,
}

fn text_of<S: serde::Serializer>(name: &Option<Name>, to: S) -> Result<S::Ok, S::Error> {
    name.as_ref().map(|it| &it.text).serialize(to)
}

impl Word {
    pub fn add(&mut self, feature: Arguments) {
        let feature = feature.to_string();
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    /// Adds the features that hold.
    pub fn flags(&mut self, flags: &[(&str, bool)]) {
        flags.iter().filter(|it| it.1).for_each(|(flag, _)| self.add(format_args!("{flag}")));
    }
}

/// Adds the words of `sentence`, in whose line the rules have found the `known` paths.
/// It takes its own from the line's `links`.
pub fn cut(
    sentence: &str,
    known: &[&Name],
    links: &mut Vec<(String, String)>,
    words: &mut Vec<Word>,
) {
    for (index, run) in sentence.split('`').enumerate() {
        if index % 2 == 1 {
            let names = names(run, true, known);
            let mut found = if names.is_empty() { vec![code(run)] } else { names };
            found.iter_mut().for_each(|word| word.add(format_args!("code")));
            words.append(&mut found);
            continue;
        }
        let mut rest = run;
        links.retain(|(text, target)| {
            let Some((before, after)) = rest.split_once(text) else { return true };
            let is_path = path::judge(text, true)
                .is_some_and(|(name, _)| known.iter().any(|it| it.text == name.text));
            let mut found = names(if is_path { text } else { target }, true, known);
            if !found.is_empty() {
                prose(before, known, words);
                found.iter_mut().for_each(|word| word.add(format_args!("link")));
                words.append(&mut found);
                rest = after;
            }
            false
        });
        prose(rest, known, words);
    }
}

fn prose(text: &str, known: &[&Name], words: &mut Vec<Word>) {
    for chunk in glossary::spaced(text).split_inclusive([' ', '—', '→']) {
        let opened = chunk.trim_start_matches(['(', '"', '\'', '|', '[']);
        let core = opened.trim_end_matches(|it| ")]\"',:;.!?| —→".contains(it));
        let mut found = names(core, false, known);
        if !found.is_empty() {
            plain(&chunk[..chunk.len() - opened.len()], words);
            words.append(&mut found);
            plain(&opened[core.len()..], words);
        } else if chunk.contains("://") {
            words.push_mut(Word::default()).add(format_args!("url"));
        } else {
            plain(chunk, words);
        }
    }
}

/// Adds `text`, which holds no path.
fn plain(mut text: &str, words: &mut Vec<Word>) {
    let is_letter =
        |it: char| it.is_alphanumeric() || "'_".contains(it) || glossary::is_optional(it);
    while let Some(first) = text.chars().next() {
        let end = text.find(|it| !is_letter(it)).unwrap_or(text.len()).max(first.len_utf8());
        let written;
        (written, text) = text.split_at(end);
        if first.is_whitespace() {
            continue;
        }
        let lower = written.to_lowercase();
        let english = glossary::english(&lower);
        if glossary::is_unspaced(first) && english.is_none() {
            for (before, character) in " ".chars().chain(written.chars()).zip(written.chars()) {
                let word = words.push_mut(Word::default());
                word.add(format_args!("word {character}"));
                word.add(format_args!("pair {before}{character}"));
                word.add(format_args!("unspaced"));
            }
            continue;
        }
        let word = words.push_mut(Word::default());
        if let Ok(count) = written.parse::<u32>() {
            let total = text
                .strip_prefix('/')
                .and_then(|it| it.split(|c: char| !c.is_ascii_digit()).next());
            word.add(format_args!("count {}", if count == 100 { 100 } else { count.min(2) }));
            word.add(format_args!("whole {:?}", total.map(|it| it == written)));
        } else if is_hash(written) {
            word.add(format_args!("hash"));
        } else {
            spelling(word, &lower, english);
            word.flags(&[("capital", first.is_uppercase())]);
        }
    }
}

fn spelling(word: &mut Word, lower: &str, english: Option<&str>) {
    word.add(format_args!("word {lower}"));
    if let Some(english) = english {
        word.add(format_args!("word {english}"));
        word.add(format_args!("foreign"));
    }
    let starts: Vec<_> = lower.char_indices().map(|it| it.0).collect();
    if let [_, _, _, _, fifth, ..] = starts[..] {
        word.add(format_args!("start {}", &lower[..fifth]));
        word.add(format_args!("end {}", &lower[starts[starts.len() - 2]..]));
    }
    if let Some((verb, form)) = verb(english.unwrap_or(lower)) {
        word.add(format_args!("verb {verb:?}"));
        word.add(format_args!("form {form:?}"));
    }
}

/// The word for `code`, which is no path.
pub fn code(code: &str) -> Word {
    let mut word = Word::default();
    let parts = code.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
    parts.take(OPENING).for_each(|it| word.add(format_args!("code {}", it.to_lowercase())));
    word.flags(&[("hash", code.split(' ').next().is_some_and(is_hash))]);
    if let Some((some, all)) = code.split_once('/').filter(|it| it.0.parse::<u32>().is_ok()) {
        word.add(format_args!("whole {:?}", Some(some == all)));
    }
    add_commands(&mut word, code);
    word
}

fn add_commands(word: &mut Word, code: &str) {
    for command in code.split(" && ").take(OPENING).filter_map(outcome::command) {
        word.add(format_args!("command {:?}", command.check));
    }
}

/// A word for each path that `text` may be.
fn names(text: &str, marked: bool, known: &[&Name]) -> Vec<Word> {
    let braces = text.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    match braces {
        Some((head, (choices, tail)))
            if (1..MOST_CHOICES).contains(&choices.matches(',').count())
                && head.contains(['/', '.']) =>
        {
            choices
                .split(',')
                .filter_map(|it| name(&format!("{head}{}{tail}", it.trim()), marked, known))
                .collect()
        }
        _ => name(text, marked, known).into_iter().collect(),
    }
}

fn name(text: &str, marked: bool, known: &[&Name]) -> Option<Word> {
    let (name, likeness) = path::judge(text, marked)?;
    let known = known.iter().find(|it| it.text == name.text);
    let is_likely = likeness != Likeness::Word && (likeness != Likeness::Dotted || marked);
    let name = known.map(|it| (*it).clone()).or(is_likely.then_some(name))?;
    let is_sure = known.is_some() || likeness == Likeness::Sure && !path::may_be_branch(text);
    let mut word = Word { is_sure, ..Word::default() };
    word.add(format_args!("path {}", known.is_some()));
    word.add(format_args!("path {likeness:?}"));
    word.flags(&[
        ("path folder", name.folder),
        ("path glob", name.text.contains('*')),
        ("path nested", name.text.contains('/')),
        ("path absolute", name.text.starts_with(['/', '~'])),
        ("path place", text.contains([':', '#'])),
        ("path test", name.is_test()),
        ("path prose", name.is_prose()),
        ("path spaced", name.text.contains(' ')),
        ("path product", name.may_be_product(marked)),
    ]);
    if let Some((_, extension)) = name.base().rsplit_once('.') {
        word.add(format_args!("extension {extension}"));
    }
    add_commands(&mut word, text);
    word.name = Some(name);
    Some(word)
}

fn is_hash(word: &str) -> bool {
    (7..=40).contains(&word.len())
        && word.bytes().all(|it| it.is_ascii_hexdigit())
        && word.contains(|it: char| it.is_ascii_digit())
}
