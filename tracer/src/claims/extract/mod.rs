//! Finds the claims in a message, from its text alone.
//!
//! `markdown` cuts the message into lines and `token` cuts those into words and paths. `outline`
//! decides what each line stands under. `entry` reads lists, tables and trees; `sentence` finds the
//! verbs that the agent asserts, and `object` what they were done to. `ledger` drops what the
//! message takes back. A wrong claim becomes a wrong accusation, so every rule gives up when in doubt.

mod encoding;
mod entry;
mod label;
mod ledger;
mod markdown;
mod object;
mod outline;
mod path;
mod phrase;
mod sentence;
mod stated;
mod token;
mod transfer;
mod words;

pub use encoding::{MAX_MESSAGE_BYTES, decode};
pub use stated::{Kind, Name, Stated};

/// The claims in `text`, in order and each once. Takes time linear in its length.
pub fn extract(text: &str) -> Vec<Stated> {
    outline::read(&markdown::lines(&encoding::plain(text)))
}
