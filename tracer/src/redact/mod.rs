//! Takes tokens, keys and passwords out of text before it is stored.
//!
//! A secret is known by its shape, by the name that it is given, or by its place in a program's
//! arguments. One with none of these stays. This runs in every hook and for every exec, so the rules
//! are tables that need no compiling, and each pass takes linear time.

mod commands;
mod looks;
mod named;
mod names;
mod programs;
mod shapes;
#[cfg(test)]
mod tests;
mod urls;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use bstr::{BString, ByteSlice};

use words::{Command, Word};

pub const REDACTED: &str = "[redacted]";

/// How many layers of shell quoting are taken off. An agent's wrapper around `ssh` and `sh -c` has 4.
const LAYERS: usize = 6;

/// Where the secrets are in `text`, which the shell would read as `commands`.
fn find(text: &[u8], commands: impl Iterator<Item = Command>, layers: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    shapes::find(text, &mut found);
    urls::find(text, &mut found);
    named::find(text, &mut found);
    let mut previous = Command::default();
    for command in commands {
        commands::find(text, &command, &previous, &mut found);
        for word in command.words.iter().filter(|word| layers > 0 && word.may_hold_more(text)) {
            let inner = word.text(text);
            let within = find(inner, words::split(inner), layers - 1);
            found.extend(within.into_iter().map(|range| word.place(range)));
        }
        previous = command;
    }
    found.retain(|range| !range.is_empty());
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// The part `within` of `text`, less the `secrets` that fall in it.
fn without(text: &[u8], secrets: &[Range<usize>], within: Range<usize>) -> Vec<u8> {
    let (mut clean, mut from) = (Vec::new(), within.start);
    let first = secrets.partition_point(|secret| secret.end <= within.start);
    for secret in secrets[first..].iter().take_while(|secret| secret.start < within.end) {
        clean.extend_from_slice(&text[from..secret.start.max(from)]);
        clean.extend_from_slice(REDACTED.as_bytes());
        from = secret.end.min(within.end);
    }
    clean.extend_from_slice(&text[from..within.end]);
    clean
}

pub fn bytes(text: &[u8]) -> Cow<'_, [u8]> {
    match find(text, words::split(text), LAYERS) {
        found if found.is_empty() => text.into(),
        found => without(text, &found, 0..text.len()).into(),
    }
}

/// Redacts a command's text, prose or source code.
pub fn text(text: &str) -> String {
    bytes(text.as_bytes()).to_str_lossy().into_owned()
}

/// Redacts a command line, in which one argument may say that the next is a secret.
pub fn argv<A: AsRef<[u8]>>(arguments: &[A]) -> Vec<BString> {
    let joined = bstr::join(" ", arguments.iter().map(AsRef::as_ref));
    let places = || {
        arguments.iter().scan(0, |start, argument| {
            let place = *start..*start + argument.as_ref().len();
            *start = place.end + 1;
            Some(place)
        })
    };
    let command = Command { words: places().map(Word::argument).collect(), ..Command::default() };
    let found = find(&joined, [command].into_iter(), LAYERS);
    places().map(|place| without(&joined, &found, place).into()).collect()
}

/// Whether a variable of this name holds a secret.
pub fn is_secret_name(name: &[u8]) -> bool {
    names::kind(name).is_some_and(|kind| kind != names::Kind::Perhaps)
}
