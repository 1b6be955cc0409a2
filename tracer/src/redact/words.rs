//! Splits text into commands and words as a shell would, and forgives what is not shell.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::is_in;

pub struct Word {
    place: Range<usize>,
    /// Without its quoting, and where each byte of that came from.
    unquoted: Option<(Vec<u8>, Vec<usize>)>,
    /// It is known to be one word, whatever it holds.
    pub is_whole: bool,
}

impl Word {
    pub fn argument(place: Range<usize>) -> Word {
        Word { place, unquoted: None, is_whole: true }
    }

    pub fn text<'a>(&'a self, source: &'a [u8]) -> &'a [u8] {
        self.unquoted.as_ref().map_or(&source[self.place.clone()], |(text, _)| text)
    }

    /// Where a part of its text is in the source.
    pub fn place(&self, part: Range<usize>) -> Range<usize> {
        match &self.unquoted {
            _ if part.is_empty() => 0..0,
            Some((_, from)) => from[part.start]..from[part.end - 1] + 1,
            None => self.place.start + part.start..self.place.start + part.end,
        }
    }

    /// Whether it may be a script or a document in its own right.
    pub fn may_hold_more(&self, source: &[u8]) -> bool {
        self.is_whole && self.text(source).iter().any(|byte| b" \t\n'\"".contains(byte))
    }

    pub fn end(&self) -> usize {
        self.place.end
    }
}

#[derive(Default)]
pub struct Command {
    /// A redirection's operator is a word too.
    pub words: Vec<Word>,
    /// Its output goes to the next.
    pub is_piped: bool,
}

pub fn split(text: &[u8]) -> impl Iterator<Item = Command> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let mut command = Command::default();
        text.get(at)?;
        while let Some(&byte) = text.get(at) {
            match (byte, text.get(at + 1)) {
                (b'\\', Some(b'\n' | b'\r')) => {
                    at += if text[at..].starts_with(b"\\\r\n") { 3 } else { 2 };
                }
                // The last two are of an argument list in source code.
                (b' ' | b'\t' | b'\r', _) | (b'[', Some(b'"' | b'\'')) | (b',' | b']', _) => {
                    at += 1
                }
                (b'\n', _) if command.words.is_empty() => at += 1,
                (b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'`', _) => {
                    command.is_piped = byte == b'|';
                    at += 1;
                    break;
                }
                (b'<' | b'>', _) => {
                    let place = at..at + text[at..].iter().take_while(|it| **it == byte).count();
                    at = place.end;
                    command.words.push(Word { place, unquoted: None, is_whole: false });
                }
                _ => {
                    let word = word(text, at);
                    at = word.place.end;
                    command.words.push(word);
                }
            }
        }
        Some(command)
    })
}

fn word(text: &[u8], start: usize) -> Word {
    // `from` is filled only once there is quoting, up to `copied`.
    let (mut at, mut copied, mut from) = (start, start, Vec::new());
    while let Some(&byte) = text.get(at) {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'`' | b'<'
            | b'>' => {
                break;
            }
            b',' | b']' if at > start && copied == at => break,
            b'\\' if matches!(text.get(at + 1), Some(b'\n' | b'\r')) => break,
            b'\\' if at + 1 < text.len() => {
                from.extend((copied..at).chain([at + 1]));
                at += 2;
                copied = at;
            }
            b'\'' | b'"'
                if !is_apostrophe(text, at)
                    && let Some(end) = closing(text, at) =>
            {
                from.extend(copied..at);
                at += 1;
                while at < end {
                    let is_escape =
                        byte == b'"' && text[at] == b'\\' && b"\"\\$`".contains(&text[at + 1]);
                    at += usize::from(is_escape);
                    from.push(at);
                    at += 1;
                }
                at = end + 1;
                copied = at;
            }
            _ => at += 1,
        }
    }
    let unquoted = (copied > start).then(|| {
        from.extend(copied..at);
        (from.iter().map(|&index| text[index]).collect(), from)
    });
    Word { place: start..at, is_whole: unquoted.is_some(), unquoted }
}

/// As in "don't".
fn is_apostrophe(text: &[u8], at: usize) -> bool {
    let rest = &text[at + 1..];
    let ending = &rest[..rest.iter().take(3).take_while(|it| it.is_ascii_alphabetic()).count()];
    text[at] == b'\''
        && text[..at].last().is_some_and(u8::is_ascii_alphabetic)
        && is_in(&["s", "t", "d", "m", "ll", "re", "ve"], ending)
        && rest.get(ending.len()).is_none_or(|next| b" \n,.".contains(next))
}

/// The quote that closes the one at `open`.
fn closing(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    if text[open] == b'\'' {
        return Some(at + text[at..].find_byte(b'\'')?);
    }
    loop {
        at += text.get(at..)?.find_byteset(b"\"\\")?;
        if text[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}
