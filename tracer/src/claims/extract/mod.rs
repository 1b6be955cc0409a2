//! Finds the claims in a message, from its text alone.
//!
//! `markdown` cuts the message into lines and `token` cuts those into words and paths, with the
//! `glossary`'s English for those of other languages. `genre` tells a report from a review, and
//! `outline` decides what each line stands under. `entry` reads lists, tables and trees; `sentence`
//! finds the verbs that the agent asserts, and `object` what they were done to. `ledger` drops what
//! the message takes back. `outcome` and `only` read the claims that are not about one file.
//!
//! A wrong claim becomes a wrong accusation, so every rule gives up when in doubt. What is only
//! likely is left to `hint`, `title`, `beside` and `foreign`, whose claims are weak.
//!
//! The rules' claims are a `draft`, which the `tagger` then revises.

mod beside;
mod draft;
mod encoding;
mod entry;
mod foreign;
mod genre;
mod glossary;
mod hint;
mod label;
mod ledger;
mod markdown;
mod object;
mod only;
mod outcome;
mod outline;
mod path;
mod phrase;
mod reader;
mod sentence;
mod setting;
mod stated;
mod statement;
mod tagger;
mod title;
mod token;
mod transfer;
mod words;

pub use encoding::{MAX_MESSAGE_BYTES, decode};
pub use stated::{Check, Kind, Name, Outcome, Reading, Stated, StatedOutcome, Subject};
pub use statement::sentences;

/// The claims in `text`, in order and each once. Takes time linear in its length, plus the
/// tagger's, which has a bound.
pub fn read(text: &str) -> Reading {
    with_draft(text, |mut draft| {
        tagger::revise(&mut draft);
        draft.finish()
    })
}

/// As [`read`], without the tagger.
pub fn read_by_rules(text: &str) -> Reading {
    with_draft(text, |draft| draft.finish())
}

/// What the tagger is told of `text`, for its trainer.
pub fn tagger_input(text: &str) -> Vec<tagger::Row> {
    with_draft(text, |draft| tagger::rows(&draft))
}

fn with_draft<T>(text: &str, then: impl FnOnce(draft::Draft) -> T) -> T {
    then(reader::read(&markdown::lines(&encoding::plain(text))))
}
