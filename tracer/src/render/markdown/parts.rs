//! Small pieces of Markdown.
//!
//! Text from the traced side stands only in code spans and code blocks, where GitHub makes no link,
//! mention or image of it.

use crate::report::deeds::Tone;
use crate::report::line::{Line, Listing, Piece};
use crate::report::text::{number, safe};

pub fn sign(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "✅",
        Tone::Bad => "❌",
        Tone::Warn => "⚠️",
        Tone::Plain => "➖",
    }
}

fn piece(piece: &Piece) -> String {
    match piece {
        Piece::Words(words) => words.clone(),
        Piece::Code(text) | Piece::Path { text, .. } => code(text),
        Piece::Note(text) => code(&text.replace('`', "")),
        Piece::Clock(time) => {
            let time = jiff::Timestamp::from_millisecond(*time).unwrap_or_default();
            time.strftime("%H:%M:%S UTC").to_string()
        }
    }
}

/// Such as ``modified `a.py` +3 -1 (emptied)``.
pub fn line(line: &Line) -> String {
    let is_claim = ["confirmed", "contradicted", "unknown"].contains(&line.label);
    let mut text =
        if is_claim { format!("**{}**: ", line.label) } else { format!("{} ", line.label) };
    text.extend(line.text.iter().map(piece));
    if let Some((added, removed)) = line.lines {
        text += &format!(" +{} -{}", number(added as u64), number(removed as u64));
    }
    if !line.remarks.is_empty() {
        text += &format!(
            " ({})",
            line.remarks.iter().take(3).map(piece).collect::<Vec<_>>().join("; ")
        );
    }
    text.trim_start().into()
}

/// A list of the lines that fit in `bytes`, and the count of the rest.
pub fn listed(listing: &Listing, bytes: usize, item: impl Fn(&Line) -> String) -> String {
    let (mut text, mut more) = (String::new(), listing.more);
    for line in &listing.lines {
        match Some(item(line)).filter(|it| text.len() + it.len() <= bytes && more == listing.more) {
            Some(item) => text += &format!("- {item}\n"),
            None => more += line.count,
        }
    }
    if more > 0 {
        text += &format!("- … and {} more\n", number(more as u64));
    }
    if text.is_empty() { text } else { text + "\n" }
}

pub fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().checked_sub(most).filter(|&more| more > 0);
    let more = more.map(|more| format!("… and {} more", number(more as u64)));
    let text: String = items.take(most).chain(more).map(|item| format!("- {item}\n")).collect();
    if text.is_empty() { text } else { text + "\n" }
}

pub fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{body}</details>\n\n")
}

/// A run of backticks that `text` does not hold.
pub fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Safe text as a code span.
pub fn code(text: &str) -> String {
    // Counted in characters, since marks that combine have no width.
    let text = cut(text, 200);
    let fence = fence(&text, 1);
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

pub fn block(text: &str, most: usize) -> String {
    let text = cut(text, most).lines().map(safe).collect::<Vec<_>>().join("\n");
    format!("{0}text\n{text}\n{0}\n\n", fence(&text, 3))
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;
    use crate::report::text::one_line;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_stays_code(text in "(`{1,4}|~~~|<b>|\\[a\\]\\(b\\)|[a*_|#@\\\\ \n\r-]){0,12}") {
            let document = list([code(&one_line(text.as_bytes()))].into_iter(), 1) + &block(&text, 99);
            let mut in_block = false;
            for event in Parser::new_ext(&document, Options::all()) {
                match event {
                    Event::Start(Tag::CodeBlock(_)) => in_block = true,
                    Event::End(TagEnd::CodeBlock) => in_block = false,
                    Event::Text(_) if in_block => {}
                    Event::Start(Tag::List(_) | Tag::Item) | Event::End(_) | Event::Code(_) => {}
                    other => prop_assert!(false, "{other:?} in {document:?}"),
                }
            }
        }
    }
}
