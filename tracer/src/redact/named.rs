//! Secrets that follow their name: in assignments, documents, headers, source code and prose.

use std::ops::Range;

use bstr::ByteSlice;

use super::looks::{self, JUDGED, ends_with, is_in, is_literal, is_random, run, starts_with};
use super::names::{self, Kind, is_name_byte};

/// What an `Authorization` header puts before the secret.
#[rustfmt::skip]
const SCHEMES: &[&str] = &[
    "apikey", "api-key", "basic", "bearer", "bot", "digest", "key", "negotiate", "ntlm", "oauth", "splunk", "ssws", "token",
];

/// What joins a name to its value in a sentence.
const LINKS: &[&str] = &["is", "was", "to", "as", "now", "set", "be", "of", "been", "has", "reset"];

/// How a value is joined to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `name=value`, or an XML element.
    Tight,
    /// `name: value` or `name = value`.
    Loose,
    /// `name is value`.
    Sentence,
    /// `name value`, or `("name", "value")`.
    Beside,
}

struct Value {
    place: Range<usize>,
    quote: Option<u8>,
}

pub fn find(text: &[u8], found: &mut Vec<Range<usize>>) {
    let mut at = 0;
    while at < text.len() {
        let start = at + run(&text[at..], |it| !is_name_byte(it));
        at = start + run(&text[start..], is_name_byte);
        if let Some((place, is_secret)) = after(text, start..at) {
            // No long stretch is read twice.
            if is_secret || place.len() > JUDGED {
                at = place.end;
            }
            found.extend(is_secret.then_some(place));
        }
    }
}

/// The value that the word at `place` names, and whether that is a secret.
fn after(text: &[u8], place: Range<usize>) -> Option<(Range<usize>, bool)> {
    let name = &text[place.clone()];
    if is_in(&["identified"], name) {
        return identified_by(text, place.end);
    }
    if is_in(&["credentials", "creds", "login", "auth"], name)
        && let Some(password) = after_a_user(text, place.end)
    {
        return Some((password, true));
    }
    // A full stop ends the sentence, and a name in a path is a file's.
    let kind = names::kind(name).filter(|_| !name.ends_with(b"."))?;
    let (joint, mut at) = joint(text, &place)?;
    if text[..place.start].ends_with(b"/") && joint != Joint::Tight {
        return None;
    }
    let mut value = value(text, at)?;
    if ends_with(name, "cookie") && joint == Joint::Loose && value.quote.is_none() {
        let end = at + run(&text[at..], |it| !b"\"'`\\\r\n".contains(&it));
        let first = text[value.place].split_once_str("=");
        return Some((at..end, first.is_some_and(|(_, it)| !it.starts_with(b"$"))));
    }
    if ends_with(name, "authorization") && joint != Joint::Sentence {
        at = value.place.start;
        let scheme = run(&text[at..], is_name_byte);
        if is_in(SCHEMES, &text[at..at + scheme]) && text.get(at + scheme) == Some(&b' ') {
            value = self::value(text, spaces(text, at + scheme))?;
            return Some((value.place.clone(), is_literal(&text[value.place])));
        }
    }
    let word = &text[value.place.clone()];
    // The shell expands nothing between single quotes.
    let is_unexpanded =
        value.quote == Some(b'\'') && word.get(1).is_some_and(u8::is_ascii_lowercase);
    let plain = word.strip_prefix(b"$").filter(|it| is_unexpanded && looks::is_unlike_words(it));
    let is_secret = is_literal(plain.unwrap_or(word)) && judge(text, place, kind, joint, &value);
    Some((value.place, is_secret))
}

fn judge(text: &[u8], name: Range<usize>, kind: Kind, joint: Joint, value: &Value) -> bool {
    let (word, rest) = (&text[value.place.clone()], &text[value.place.end..]);
    let is_string = matches!(value.quote, Some(b'"' | b'\''));
    let is_one_word = || word.iter().all(|it| it.is_ascii_alphanumeric() || *it == b'-');
    let is_number = word.iter().all(u8::is_ascii_digit);
    if value.quote.is_none() && is_expression(word, rest) {
        return false;
    }
    match (kind, joint) {
        (Kind::Perhaps, Joint::Tight | Joint::Loose) => word.len() >= 12 && is_generated(word),
        // "The key is in 3f2a…" and "tests pass 3f2a…" speak of commits.
        (Kind::Perhaps | Kind::Short, Joint::Beside) => {
            word.len() >= 16
                && is_generated(word)
                && (!word.iter().all(u8::is_ascii_hexdigit) || ends_with(&text[name], "bearer"))
        }
        (Kind::Perhaps | Kind::Short, Joint::Sentence) => word.len() >= 12 && is_generated(word),
        (Kind::Short, _) if is_number && word.len() < 6 => false,
        (_, Joint::Tight) => value.quote != Some(b'`'),
        (_, Joint::Loose) if is_string => true,
        (Kind::Short, Joint::Loose) => {
            // Test runners write "PASS: name".
            !starts_with(word, "test") && is_one_word() && looks::is_unlike_words(word)
                || word.len() >= 16 && is_generated(word)
        }
        (Kind::Password, Joint::Loose) if is_a_line(text, name.start, rest) => {
            is_one_word() || looks::is_unlike_words(word)
        }
        (Kind::Password, Joint::Sentence) if value.quote.is_some() && is_one_word() => true,
        (Kind::Password, Joint::Beside) if value.quote == Some(b'\'') => true,
        (Kind::Password, Joint::Beside) if is_netrc(text, name.start) => true,
        (Kind::Token, Joint::Beside) => word.len() >= 10 && is_generated(word),
        (_, Joint::Loose) if value.quote.is_none() => looks::is_unlike_words(word),
        _ => looks::is_unlike_words(word) && (!word.contains(&b'_') || is_random(word)),
    }
}

fn is_generated(word: &[u8]) -> bool {
    is_random(word) && !word.contains_str("::") && !word.contains_str("://")
}

/// Whether a bare value is source code: a call, an index, or a variable among arguments.
fn is_expression(word: &[u8], rest: &[u8]) -> bool {
    let is_listed = rest.starts_with(b")") || rest.starts_with(b",");
    let is_variable =
        |it: &[u8]| it.iter().all(|it| is_name_byte(*it) || *it == b'!') && !is_random(it);
    let callee = word.find_byteset(b"[{").map(|end| &word[..end]);
    (rest.starts_with(b"(") || rest.starts_with(b"<") && !rest.starts_with(b"</"))
        && !is_random(word)
        || callee.is_some_and(is_variable)
        || word.contains_str("::")
        || is_listed
            && (looks::is_words(word) || is_in(&["pw", "pwd"], word))
            && !rest.get(1).is_some_and(u8::is_ascii_alphabetic)
}

/// The start of the line before `at`, if that is near.
fn line_before(text: &[u8], at: usize) -> &[u8] {
    let near = &text[at.saturating_sub(JUDGED)..at];
    near.rsplit_once_str("\n").map_or(near, |(_, line)| line)
}

/// Whether name and value have a line to themselves, as in YAML or an INI file, or a diff of one.
fn is_a_line(text: &[u8], name: usize, rest: &[u8]) -> bool {
    line_before(text, name).iter().all(|it| b" \t+-".contains(it))
        && rest.first().is_none_or(|it| b"\r\n".contains(it))
}

fn is_netrc(text: &[u8], name: usize) -> bool {
    let words: Vec<_> =
        text[name.saturating_sub(JUDGED)..name].fields_with(char::is_whitespace).collect();
    matches!(words[..], [.., b"machine", _, b"login", _] | [.., b"default", b"login", _])
        || matches!(words[..], [.., first, _, b"login", _] if first.ends_with(b"machine"))
}

fn spaces(text: &[u8], at: usize) -> usize {
    at + run(&text[at..], |it| it == b' ' || it == b'\t')
}

/// How the name is joined to a value, and where that starts.
fn joint(text: &[u8], name: &Range<usize>) -> Option<(Joint, usize)> {
    // What closes a name: `"name"`, `env["name"]`, `**name**`.
    let closed = name.end + run(&text[name.end..], |it| b"\"'`\\]*".contains(&it));
    if let Some(at) = value_field(text, closed) {
        return Some((Joint::Tight, at));
    }
    let at = spaces(text, closed);
    let past = |length| spaces(text, at + length);
    match text[at..] {
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => Some((Joint::Loose, past(2))),
        [b':', b'-', ..] if text[..name.start].ends_with(b"${") => Some((Joint::Tight, at + 2)),
        [b'=', ..] if at == name.end => Some((Joint::Tight, at + 1)),
        [b'=', ..] => Some((Joint::Loose, past(1))),
        [b':', b'*', b'*', ..] => Some((Joint::Loose, past(3))),
        [b':', ..] => Some((Joint::Loose, past_type(text, past(1)))),
        [b'>', ..] if at == name.end && text[..name.start].ends_with(b"<") => {
            let end = at + 1 + run(&text[at + 1..], |it| it != b'<' && it != b' ');
            text[end..].starts_with(b"</").then_some((Joint::Tight, at + 1))
        }
        [b'|', b' ', ..] if text[..name.start].ends_with(b"| ") => Some((Joint::Sentence, past(1))),
        [b',', ..] if closed > name.end => Some((Joint::Beside, past(1))),
        [b'(', b'"' | b'\'', ..] => Some((Joint::Beside, at + 1)),
        _ if at > closed => Some(past_links(text, at)),
        _ => None,
    }
}

/// In `name: DB_PASSWORD, value: x` and its like, where `x` starts.
fn value_field(text: &[u8], at: usize) -> Option<usize> {
    let at = at + run(&text[at..], |it| b" \t\r\n,\"'\\+".contains(&it));
    let end = at + run(&text[at..], is_name_byte);
    let field = &text[at..end];
    is_in(&["value", "--value", "ParameterValue"], field).then_some(())?;
    let end = end + run(&text[end..], |it| b"\"'\\".contains(&it));
    let is_joined = matches!(text.get(end)?, b'=' | b':') || field.starts_with(b"--");
    is_joined.then(|| spaces(text, end + 1))
}

/// Passes the type in `name: &str = "x"`.
fn past_type(text: &[u8], at: usize) -> usize {
    let near = &text[at..text.len().min(at + 32)];
    let length = run(near, |it| it.is_ascii_alphanumeric() || b"&'[]<>|? ".contains(&it));
    match near[..length].ends_with(b" ") && near[length..].starts_with(b"= ") {
        true => at + length + 2,
        false => at,
    }
}

/// Passes "is now", and "for the admin is".
fn past_links(text: &[u8], start: usize) -> (Joint, usize) {
    let (mut at, mut joint, mut is_aside) = (start, (Joint::Beside, start), false);
    for _ in 0..6 {
        let near = &text[at..text.len().min(at + 32)];
        let word = &near[..run(near, |it| !it.is_ascii_whitespace())];
        let next = spaces(text, at + word.len());
        if is_in(LINKS, word.strip_suffix(b":").unwrap_or(word))
            || is_aside && (word == b"=" || word.ends_with(b":"))
        {
            (joint, is_aside) = ((Joint::Sentence, next), false);
        } else if at == start && is_in(&["for"], word) {
            is_aside = true;
        } else if !is_aside || word.ends_with(b".") {
            break;
        }
        at = next;
    }
    joint
}

/// The password in `auth=("dev", "x")`, "credentials: dev / x" and "login with dev:x".
fn after_a_user(text: &[u8], at: usize) -> Option<Range<usize>> {
    let near = &text[at..text.len().min(at + JUDGED)];
    let signs = |from: usize, all: &[u8]| from + run(&near[from..], |it| all.contains(&it));
    let link = [" with ", " are ", " is "].into_iter().find(|it| starts_with(near, it));
    let user = signs(link.map_or(0, str::len), b" :=(\"'`*");
    let sign = user + run(&near[user..], |it| is_name_byte(it) || it == b'@');
    let start = signs(sign, b" :/,\"'`");
    let is_pair = near[sign..start].contains_str(" / ")
        || matches!(near[sign..start], [b':'] | [b'"' | b'\'', b',', .., b'"' | b'\'']);
    let password = &near[start..start + bare(&near[start..])];
    let is_led = link.is_some() || near[..user].find_byteset(b":=(").is_some();
    (is_led && sign > user && is_pair && is_literal(password) && looks::is_unlike_words(password))
        .then_some(at + start..at + start + password.len())
}

/// SQL's `IDENTIFIED BY 'x'` and `IDENTIFIED WITH plugin BY 'x'`.
fn identified_by(text: &[u8], at: usize) -> Option<(Range<usize>, bool)> {
    let near = &text[at..text.len().min(at + 48)];
    let by = (0..near.len()).find(|&index| starts_with(&near[index..], " by "))?;
    let value = value(text, at + by + 4)?;
    let word = &text[value.place.clone()];
    let is_sql = value.quote == Some(b'\'') || near[by + 1] == b'B';
    Some((value.place, is_sql && is_literal(word)))
}

/// The quoted string or the bare word at `at`.
fn value(text: &[u8], at: usize) -> Option<Value> {
    const QUOTES: &[&str] = &["\"\"\"", "'''", "\\\"", "\"", "'", "`", "**"];
    // Python's and the shell's marks on a string.
    let at = at + usize::from(matches!(text.get(at..)?, [b'b' | b'r' | b'$', b'"' | b'\'', ..]));
    let rest = &text[at..];
    let Some(quote) = QUOTES.iter().map(|it| it.as_bytes()).find(|it| rest.starts_with(it)) else {
        return Some(Value { place: at..at + bare(rest), quote: None });
    };
    let inner = &rest[quote.len()..];
    // The quote closes a string, or belongs to a layer of quoting that is yet to be taken off.
    if b" \t\r\n\"'\\),;".contains(inner.first()?) {
        return None;
    }
    let mut length = 0;
    while inner.get(length).is_some_and(|it| *it != b'\n') && !inner[length..].starts_with(quote) {
        length += if inner[length] == b'\\' && quote == b"\"" { 2 } else { 1 };
    }
    let start = at + quote.len();
    Some(Value { place: start..start + length.min(inner.len()), quote: quote.last().copied() })
}

/// The length of the unquoted value at the start of `text`.
fn bare(text: &[u8]) -> usize {
    let ends = |at: usize| match text[at] {
        b',' => {
            starts_a_pair(&text[at + 1..]) || !text.get(at + 1).is_some_and(u8::is_ascii_graphic)
        }
        b'&' => {
            starts_a_pair(&text[at + 1..])
                || !text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric)
        }
        b'.' => text.get(at + 1).is_none_or(u8::is_ascii_whitespace),
        b'}' => !text[..at].starts_with(b"{") && !text[..at].starts_with(b"$"),
        byte => byte.is_ascii_whitespace() || b"\"'`;|<>()\\".contains(&byte),
    };
    match text {
        [b'$', b'(', ..] => 0,
        _ => (0..text.len()).find(|&at| ends(at)).unwrap_or(text.len()),
    }
}

/// Whether `text` starts with `name=`.
pub fn starts_a_pair(text: &[u8]) -> bool {
    let length = run(text, is_name_byte);
    length > 0 && text.get(length) == Some(&b'=')
}
