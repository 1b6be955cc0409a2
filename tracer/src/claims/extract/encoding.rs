//! From a message's bytes to text in one spelling.

use anyhow::Result;
use encoding_rs::UTF_8;

use crate::error::hinted;

/// The largest message that [`decode`] accepts. To refuse a larger one, read one byte more.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;

/// The text of a message in UTF-8, or in UTF-16 with a byte order mark.
///
/// A malformed sequence becomes U+FFFD, and a name that holds one is never a claim's subject.
pub fn decode(bytes: &[u8]) -> Result<String> {
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(hinted(
            format!("the message is larger than {} MiB", MAX_MESSAGE_BYTES >> 20),
            "pass the agent's answer alone, not a whole transcript or log",
        ));
    }
    let (text, ..) = UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(hinted(
            "the message is not text: it holds NUL characters",
            "save it as UTF-8, or as UTF-16 with a byte order mark",
        ));
    }
    Ok(text.into_owned())
}

/// `text` with one kind of line end, quote and space, and without invisible marks.
pub(super) fn plain(text: &str) -> String {
    let unify = |character| match character {
        '\u{feff}' | '\u{200b}' | '\u{fe0f}' => None,
        '\r' | '\u{2028}' => Some('\n'),
        '‘' | '’' => Some('\''),
        '“' | '”' | '„' | '«' | '»' => Some('"'),
        '\u{a0}' | '\u{202f}' => Some(' '),
        other => Some(other),
    };
    // A message that was copied from a terminal may still have its colours.
    let text = match text.contains('\x1b') {
        true => &anstream::adapter::strip_str(text).to_string(),
        false => text,
    };
    text.replace("\r\n", "\n").chars().filter_map(unify).collect()
}
