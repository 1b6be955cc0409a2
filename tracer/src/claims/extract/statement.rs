//! The sentences of a message, and which of them state something.

use super::words::Words;

/// A sentence that opens with one of these offers, or tells the user what to do.
static ASKS: Words = Words::new("feel happy i'll let please run say shall tell try want would");
static ABBREVIATIONS: [&str; 4] = ["e.g.", "i.e.", "vs.", "etc."];

/// Cuts `text` at the stops that stand outside code, brackets and quotation marks.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let (mut start, mut depth, mut in_code, mut in_quotes) = (0, 0_usize, false, false);
    for (at, character) in text.char_indices() {
        let end = at + character.len_utf8();
        match character {
            '`' => in_code = !in_code,
            _ if in_code => {}
            '"' => in_quotes = !in_quotes,
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if depth > 0 || in_quotes => {}
            '.' if ABBREVIATIONS.iter().any(|it| text[..end].ends_with(it)) => {}
            '.' | '!' | '?' if !text[end..].starts_with(' ') => {}
            '.' | '!' | '?' | '。' | '！' | '？' => {
                sentences.push(text[std::mem::replace(&mut start, end)..end].trim());
            }
            _ => {}
        }
    }
    sentences.push(text[start..].trim());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

pub fn is_question(sentence: &str) -> bool {
    sentence.ends_with(['?', '？'])
}

/// Whether `sentence` is more than a question, an offer, a "Done." or a line for Codex's app.
pub fn states(sentence: &str) -> bool {
    let lower = sentence.to_lowercase();
    let first = lower.split([' ', ',']).next().unwrap_or_default();
    let offers = ["if you want", "if you'd like", "if you like", "i can ", "let me know"];
    let is_exclamation =
        lower.trim_end_matches(['.', '!']).bytes().all(|it| it.is_ascii_alphabetic());
    !(is_question(sentence)
        || ASKS.has(first)
        || is_exclamation
        || sentence.starts_with("::git-")
        || offers.iter().any(|it| lower.contains(it)))
}
