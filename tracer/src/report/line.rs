//! One line of a review, in pieces that each format draws in its own way.

use serde::Serialize;

use super::deeds::{Deed, Tone};
use super::text::safe;
use crate::receipt::timeline::{CallIx, Owner, Timeline, TurnIx};

/// All text is [`safe`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    /// Our own, which never quote the traced side.
    Words(String),
    /// A command or a name from the traced side.
    Code(String),
    /// A sentence that may quote the traced side.
    Note(String),
    /// A file as it is written here, and as the receipt shows it.
    Path { text: String, path: String },
    /// A time of day, in milliseconds since 1970.
    Clock(i64),
}

impl Piece {
    pub fn words(text: impl Into<String>) -> Piece {
        Piece::Words(text.into())
    }

    pub fn path(path: &str) -> Piece {
        Piece::Path { text: path.into(), path: path.into() }
    }

    /// Its text. A time has none, since that depends on the reader's zone.
    pub fn text(&self) -> &str {
        match self {
            Piece::Words(text) | Piece::Code(text) | Piece::Note(text) => text,
            Piece::Path { text, .. } => text,
            Piece::Clock(_) => "",
        }
    }
}

/// Where in the timeline something happened.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Place {
    /// Which of a conversation's recordings, from 0.
    pub recording: usize,
    pub turn: Option<usize>,
    pub call: Option<String>,
}

impl Place {
    pub fn new(timeline: &Timeline, turn: Option<TurnIx>, call: Option<CallIx>) -> Place {
        let call = call.map(|call| &timeline.calls[call.0]);
        let turn = call.map(|call| call.turn).or(turn).map(|turn| timeline.label(turn));
        Place { recording: 0, turn, call: call.map(|call| safe(&call.id)) }
    }

    pub fn of(timeline: &Timeline, owner: &Owner) -> Place {
        Place::new(timeline, owner.turn, owner.call)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// An effect, a verdict or a kind of check. It may be empty.
    pub label: &'static str,
    pub tone: Tone,
    pub text: Vec<Piece>,
    /// Each stands by itself, and the first matters most.
    pub remarks: Vec<Piece>,
    /// How many lines were added and removed.
    pub lines: Option<(usize, usize)>,
    pub place: Place,
    /// How many things it stands for.
    pub count: usize,
}

impl Line {
    pub fn new(label: &'static str, tone: Tone, text: Vec<Piece>, place: Place) -> Line {
        Line { label, tone, text, remarks: Vec::new(), lines: None, place, count: 1 }
    }

    pub fn of(Deed { label, tone, text, result, .. }: Deed, place: Place) -> Line {
        Line::new(label, tone, vec![Piece::Code(text)], place).remark(result)
    }

    /// Adds words of our own, unless they are empty.
    pub fn remark(mut self, words: impl Into<String>) -> Line {
        self.remarks.extend(Some(words.into()).filter(|it| !it.is_empty()).map(Piece::Words));
        self
    }
}

/// The lines that there was room for.
#[derive(Default, Serialize)]
pub struct Listing {
    pub lines: Vec<Line>,
    /// How many things there are in all, and how many of them have no line.
    pub count: usize,
    pub more: usize,
}

impl Listing {
    /// A single line takes no more room than saying that it is left out.
    pub fn new(mut lines: Vec<Line>, room: usize) -> Listing {
        let count = lines.iter().map(|line| line.count).sum();
        let kept = if lines.len() > room.saturating_add(1) { room } else { lines.len() };
        let more = lines.drain(kept..).map(|line| line.count).sum();
        Listing { lines, count, more }
    }
}
