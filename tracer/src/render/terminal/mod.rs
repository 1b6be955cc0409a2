//! Text for a terminal. It always has colours, which the command line drops where they are unwanted.

mod follow;
mod list;
mod notes;
mod outcomes;
mod place;
mod receipt;
mod review;
mod state;
mod summary;
#[cfg(test)]
mod tests;
mod verdicts;
mod work;

use anstyle::{AnsiColor, Style};
use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthStr;

pub use follow::Follower;
pub use list::{Row, list};
pub use notes::Frame;
pub use place::place;
pub use receipt::Page;
pub use review::answers;
pub use state::{state, variable};
pub use summary::ending;
pub use verdicts::{objection, verdicts};

use crate::claims::Answer;
use crate::report::deeds::Tone;
use crate::report::line::Piece;
use crate::report::text::number;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();

const MARGIN: usize = "contradicted  ".len();
/// Remarks start here if the line leaves room.
const REMARKS: usize = 56;

/// Such as `+3` and `-1`. What is nothing is empty.
fn signed((added, removed): (usize, usize)) -> (String, String) {
    let signed = |sign, lines| match lines {
        0 => String::new(),
        _ => format!("{sign}{}", number(lines as u64)),
    };
    (signed('+', added), signed('-', removed))
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GREEN,
        Tone::Bad => RED.bold(),
        Tone::Warn => YELLOW,
        Tone::Plain => PLAIN,
    }
}

/// The start of a verdict's line.
fn answer(answer: Answer) -> Line {
    let (style, word) = match answer {
        Answer::Confirmed => (GREEN, "confirmed"),
        Answer::Contradicted => (RED, "contradicted"),
        Answer::Unknown => (YELLOW, "unknown"),
    };
    Line::default().add(style.bold(), word).pad(MARGIN)
}

/// How text is laid out for its reader.
#[derive(Clone)]
pub struct Layout {
    /// Without one, output is not going to a terminal.
    pub width: Option<usize>,
    pub zone: TimeZone,
}

impl Layout {
    fn columns(&self) -> usize {
        self.width.unwrap_or(100).clamp(60, 160)
    }

    fn clock(&self, time: jiff::Timestamp) -> String {
        time.to_zoned(self.zone.clone()).strftime("%H:%M:%S").to_string()
    }

    fn phrase(&self, pieces: &[Piece]) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Clock(time) => {
                self.clock(jiff::Timestamp::from_millisecond(*time).unwrap_or_default())
            }
            piece => piece.text().into(),
        };
        pieces.iter().map(text).collect()
    }

    fn date(&self, time: jiff::Timestamp) -> String {
        time.to_zoned(self.zone.clone()).strftime("%Y-%m-%d %H:%M").to_string()
    }
}

/// A line that knows how many columns it takes.
#[derive(Default)]
struct Line {
    text: String,
    width: usize,
}

impl Line {
    fn at(indent: usize) -> Line {
        Line::default().add(PLAIN, " ".repeat(indent))
    }

    fn add(mut self, style: Style, text: impl AsRef<str>) -> Line {
        let text = text.as_ref();
        if !text.is_empty() {
            self.text += &format!("{style}{text}{style:#}");
            self.width += text.width();
        }
        self
    }

    /// Adds a remark two columns on.
    fn note(self, style: Style, text: impl AsRef<str>) -> Line {
        if text.as_ref().is_empty() { self } else { self.add(PLAIN, "  ").add(style, text) }
    }

    /// Fills up to `column`.
    fn pad(self, column: usize) -> Line {
        let gap = column.saturating_sub(self.width);
        self.add(PLAIN, " ".repeat(gap))
    }

    fn join(mut self, other: Line) -> Line {
        self.text += &other.text;
        self.width += other.width;
        self
    }

    fn end(self, out: &mut String) {
        out.push_str(self.text.trim_end_matches(' '));
        out.push('\n');
    }
}
