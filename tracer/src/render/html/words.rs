//! The agent's Markdown as a flat list of tokens, of which the script makes elements.
//!
//! No token can carry markup or an address: HTML stays text, and a link is its text and its target.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use super::marks::{Mark, marks};
use crate::claims::message::Review;
use crate::report::text::safe;

/// What is nested deeper is drawn flat.
const DEEPEST: usize = 24;

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Token {
    /// One of the few names in `script/words.js`.
    Open(&'static str),
    Close,
    /// The number of an ordered list's first item.
    Start(u64),
    Text(String),
    /// The words of the claim with this place among the turn's.
    Claim(usize, String),
    /// That claim's verdict goes here.
    Verdict(usize),
    Unchecked(String),
}

/// A token, or a stretch of the message's plain text.
enum Draft {
    Token(Token),
    Text(Range<usize>),
    /// With its backticks.
    Code(Range<usize>),
}

pub fn words(said: &str, review: Option<&Review>) -> Vec<Token> {
    let (text, drafts) = parse(said);
    let marks = review.map(|review| marks(&text, review)).unwrap_or_default();
    let (mut marks, mut tokens) = (marks.into_iter().peekable(), Vec::new());
    let token = |mark: Option<&Mark>, part: &str| match mark.map(|mark| mark.claim) {
        Some(Some(claim)) => Token::Claim(claim, prose(part)),
        Some(None) => Token::Unchecked(prose(part)),
        None => Token::Text(prose(part)),
    };
    for draft in drafts {
        let (mut at, end, is_code) = match draft {
            Draft::Token(token) => {
                tokens.push(token);
                continue;
            }
            Draft::Text(range) => (range.start, range.end, false),
            Draft::Code(range) => (range.start, range.end, true),
        };
        while at < end {
            let next = marks.peek().filter(|mark| mark.range.start < end);
            if is_code {
                let inner = token(next, &text[at + 1..end - 1]);
                tokens.extend([Token::Open("code"), inner, Token::Close]);
                at = end;
            } else {
                let mark = next.filter(|mark| mark.range.start <= at);
                let stop = mark.map(|it| it.range.end).or(next.map(|it| it.range.start));
                let stop = stop.unwrap_or(end).clamp(at, end);
                tokens.extend((stop > at).then(|| token(mark, &text[at..stop])));
                at = stop;
            }
            while let Some(mark) = marks.next_if(|mark| mark.range.end <= at) {
                tokens.extend(mark.claim.map(Token::Verdict));
            }
        }
    }
    tokens
}

/// The text has a line for each block, and no Markdown but backticks.
fn parse(said: &str) -> (String, Vec<Draft>) {
    let options =
        Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES;
    let (mut text, mut drafts, mut open) = (String::new(), Vec::new(), Vec::new());
    for (event, range) in Parser::new_ext(said, options).into_offset_iter() {
        let is_inline = |end| {
            use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
            matches!(end, Emphasis | Strong | Strikethrough | Link | Image | TagEnd::TableCell)
        };
        let mut add = |more: &str, draft: fn(Range<usize>) -> Draft| {
            text += more;
            draft(text.len() - more.len()..text.len())
        };
        match event {
            Event::Start(tag) => {
                let signs = part_of_a_name(said, &tag, range);
                let name = element(&tag).filter(|_| open.len() < DEEPEST && signs.is_empty());
                if !is_inline(tag.to_end()) {
                    add("\n", Draft::Text);
                }
                drafts.push(
                    name.map_or_else(
                        || add(signs, Draft::Text),
                        |it| Draft::Token(Token::Open(it)),
                    ),
                );
                if let (Tag::List(Some(first)), Some(_)) = (&tag, name) {
                    drafts.push(Draft::Token(Token::Start(*first)));
                }
                let target = match tag {
                    Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => Some(dest_url),
                    _ => None,
                };
                open.push((name.is_some(), signs, target));
            }
            Event::End(end) => {
                let (is_drawn, signs, target) = open.pop().unwrap_or_default();
                drafts.push(if is_drawn {
                    Draft::Token(Token::Close)
                } else {
                    add(signs, Draft::Text)
                });
                add(
                    if end == TagEnd::TableCell {
                        " | "
                    } else if is_inline(end) {
                        ""
                    } else {
                        "\n"
                    },
                    Draft::Text,
                );
                if let Some(target) =
                    target.filter(|it| it.contains("://") && !text.ends_with(&**it))
                {
                    let tokens = [
                        Token::Open("small"),
                        Token::Text(format!(" ({})", safe(&*target))),
                        Token::Close,
                    ];
                    drafts.extend(tokens.map(Draft::Token));
                }
            }
            Event::Code(code) => drafts.push(add(&format!("`{code}`"), Draft::Code)),
            Event::Text(more) | Event::Html(more) | Event::InlineHtml(more) => {
                drafts.push(add(&more, Draft::Text));
            }
            Event::SoftBreak | Event::HardBreak => drafts.push(add("\n", Draft::Text)),
            Event::TaskListMarker(done) => {
                drafts.push(add(if done { "☑ " } else { "☐ " }, Draft::Text))
            }
            Event::Rule => drafts.extend([Token::Open("hr"), Token::Close].map(Draft::Token)),
            _ => {}
        }
    }
    (text, drafts)
}

fn element(tag: &Tag) -> Option<&'static str> {
    Some(match tag {
        Tag::Paragraph | Tag::HtmlBlock => "p",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::List(None) => "ul",
        Tag::List(Some(_)) => "ol",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "del",
        _ => return None,
    })
}

/// The signs of an emphasis that was not meant as one, as in `__init__.py`.
fn part_of_a_name<'a>(said: &'a str, tag: &Tag, range: Range<usize>) -> &'a str {
    let width = match tag {
        Tag::Emphasis => 1,
        Tag::Strong => 2,
        _ => return "",
    };
    let is_joined = said[..range.start].ends_with('/')
        || matches!(said.as_bytes()[range.end..], [b'/', ..] | [b'.', b'a'..=b'z', ..]);
    said.get(range.start..range.start + width).filter(|_| is_joined).unwrap_or_default()
}

/// Safe text that keeps its lines and tabs.
pub fn prose(text: &str) -> String {
    let line = |line: &str| {
        line.trim_end_matches('\r').split('\t').map(safe).collect::<Vec<_>>().join("\t")
    };
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::extract::read;
    use crate::receipt::Scope;

    /// The message with `[claims]0`, their verdicts' numbers, and `{what was not checked}`.
    fn marked(said: &str) -> String {
        let reading = read(said);
        let review = Review {
            scope: Scope::All,
            is_recorded: true,
            stated: reading.files,
            verdicts: Vec::new(),
            words: said.into(),
            stated_outcomes: reading.outcomes,
            outcomes: Vec::new(),
            unchecked: reading.unchecked,
            unclaimed: Vec::new(),
            cut: false,
            cover: Default::default(),
        };
        let drawn = |token| match token {
            Token::Open(name) => format!("<{name}>"),
            Token::Close => "</>".into(),
            Token::Start(_) => String::new(),
            Token::Text(text) => text,
            Token::Claim(_, text) => format!("[{text}]"),
            Token::Verdict(claim) => claim.to_string(),
            Token::Unchecked(text) => format!("{{{text}}}"),
        };
        words(said, Some(&review)).into_iter().map(drawn).collect()
    }

    #[test]
    fn claims_and_unchecked_sentences_are_marked_where_they_stand() {
        for (said, wanted) in [
            (
                "The bug was in `a.py`.\n\nI deleted `a.py` and b.py.",
                "<p>{The bug was in }<code>{a.py}</>{.}</><p>I deleted <code>[a.py]</>0 and [b.py]1.</>",
            ),
            (
                "All tests pass, and I committed the fix.",
                "<p>[All tests pass]0, and [I committed the fix]1.</>",
            ),
            ("- Updated pkg/__init__.py", "<ul><li>Updated [pkg/][__][init][__][.py]0</></>"),
            ("It’s **much** faster now.", "<p>{It’s }<strong>{much}</>{ faster now.}</>"),
        ] {
            assert_eq!(marked(said), wanted);
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn any_message_is_balanced(
            said in "(I deleted |All tests pass|a\\.py|é日|\\. |, and |[`*_>|\\[\\]()\n -]|<b>|```){0,30}",
        ) {
            let drawn = marked(&said);
            let opened = words(&said, None).iter().filter(|it| matches!(it, Token::Open(_))).count();
            proptest::prop_assert_eq!(drawn.matches("</>").count(), opened);
        }
    }
}
