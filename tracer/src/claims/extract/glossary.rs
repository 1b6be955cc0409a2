//! Other languages, as far as a list of their words goes.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

/// In characters. It bounds the work for each word.
const LONGEST_ENTRY: usize = 16;

/// In bytes. No stem is shorter.
const OPENING: usize = 4;

#[derive(Default)]
struct Glossary {
    words: HashMap<&'static str, &'static str>,
    stems: HashMap<&'static str, &'static str>,
    /// The first bytes of each stem, which rule most words out in one look-up.
    openings: HashSet<&'static [u8]>,
}

static GLOSSARY: LazyLock<Glossary> = LazyLock::new(|| {
    let mut glossary = Glossary::default();
    let lines = include_str!("glossary.txt").lines().filter(|line| !line.starts_with('#'));
    for (english, entries) in lines.filter_map(|line| line.split_once(": ")) {
        for entry in entries.split(' ') {
            match entry.strip_suffix('*') {
                Some(stem) => glossary.stems.insert(stem, english),
                None => glossary.words.insert(entry, english),
            };
        }
    }
    glossary.openings = glossary.stems.keys().map(|stem| &stem.as_bytes()[..OPENING]).collect();
    glossary
});

/// The English for `word`, which is in lower case.
pub fn english(word: &str) -> Option<&'static str> {
    let by_stem = || {
        GLOSSARY.openings.get(word.as_bytes().get(..OPENING)?)?;
        starts(word).filter_map(|start| GLOSSARY.stems.get(start)).last()
    };
    GLOSSARY.words.get(word).or_else(by_stem).copied()
}

fn starts(text: &str) -> impl Iterator<Item = &str> {
    text.char_indices().take(LONGEST_ENTRY).map(|(at, last)| &text[..at + last.len_utf8()])
}

/// Chinese, Japanese or Korean, whose words no spaces set apart from each other or from a name.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// Greek, Hebrew, Arabic or Devanagari script, whose words were not tuned to real messages.
pub fn is_untried(character: char) -> bool {
    matches!(character, '\u{370}'..='\u{3ff}' | '\u{590}'..='\u{6ff}' | '\u{900}'..='\u{97f}')
}

/// The joiners, vowels and marks of direction that Persian and Arabic words may have or lack.
pub fn is_optional(character: char) -> bool {
    matches!(character, '\u{200c}' | '\u{200e}' | '\u{200f}' | '\u{64b}'..='\u{654}')
}

/// `text` with spaces around the words that we know, and with ASCII punctuation.
pub fn spaced(text: &str) -> Cow<'_, str> {
    if text.chars().all(|character| character < '\u{3000}' && !is_untried(character)) {
        return text.into();
    }
    let (mut spaced, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|it| !is_unspaced(it)).unwrap_or(rest.len());
        let (run, after) = rest.split_at(length.max(first.len_utf8()));
        let goes_on = |it: &str| it.starts_with(|next: char| next.is_ascii_alphanumeric());
        let in_a_name = spaced.ends_with(['/', '_'])
            || after.starts_with(['/', '_'])
            || after.strip_prefix('.').is_some_and(goes_on);
        match first {
            '。' | '।' => spaced.push_str(". "),
            '，' | '、' | '،' => spaced.push_str(", "),
            '＆' | '・' => spaced.push_str(" & "),
            // Chinese puts no space after ASCII punctuation either.
            ',' | ':' | ';' if spaced.ends_with(is_unspaced) => spaced.extend([first, ' ']),
            '：' => spaced.push_str(": "),
            '；' | '؛' => spaced.push_str("; "),
            '！' => spaced.push_str("! "),
            '？' | '؟' => spaced.push_str("? "),
            '（' => spaced.push_str(" ("),
            '）' => spaced.push_str(") "),
            '「' => spaced.push_str(" \""),
            '」' => spaced.push_str("\" "),
            _ if length == 0 || in_a_name => spaced.push_str(run),
            _ => {
                push_words(run, &mut spaced);
                if after.starts_with([':', ',', ';', '.', ')']) {
                    spaced.truncate(spaced.trim_end().len());
                }
            }
        }
        rest = after;
    }
    spaced.into()
}

fn push_words(mut run: &str, spaced: &mut String) {
    spaced.push(' ');
    while let Some(first) = starts(run).next() {
        let known = starts(run).filter(|start| GLOSSARY.words.contains_key(start)).last();
        spaced.extend(known.map_or(["", first, ""], |word| [" ", word, " "]));
        run = &run[known.unwrap_or(first).len()..];
    }
    spaced.push(' ');
}
