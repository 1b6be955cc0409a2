//! Which calls or turns were open at a given moment.

use super::process::{Moment, ProcessIx};
use super::{CallIx, TurnIx};
use crate::facts::mark::{Caller, Work};
use crate::facts::{Seq, Time};

/// The processes that a marked call can cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cover {
    /// Those in no call, or in none but this one.
    Loose(Option<CallIx>),
    /// The one named with `--pid`.
    Process(ProcessIx),
    /// An agent and whatever it starts.
    Agent(ProcessIx),
}

/// When a call was open, and what its marks said.
#[derive(Debug, Default)]
pub struct Window {
    /// In order. A call that was reopened has several.
    pub spans: Vec<(Moment, Moment)>,
    /// Set for a call that a mark began.
    pub cover: Option<Cover>,
    /// The turn that the variables of the harness which began it name. Its mark overrules them.
    pub label: Option<TurnIx>,
    pub work: Work,
    pub paths: Vec<String>,
    pub caller: Caller,
    /// It was closed without a result.
    pub abandoned: bool,
    /// A mark of its own ended it, and not the end of its turn.
    pub was_ended: bool,
    /// Whether it was refused, if that mark tells.
    pub denied: Option<bool>,
    /// The process that was first to have its variables or run its command.
    pub leader: Option<ProcessIx>,
    /// How many such processes are alive.
    pub leaders: usize,
    /// The first exec of a shell in it.
    pub first_shell: Option<Seq>,
}

impl Window {
    pub fn began(&self) -> Moment {
        self.spans.first().map_or(Moment::NEVER, |span| span.0)
    }

    pub fn ended(&self) -> Moment {
        self.spans.last().map_or(Moment::NEVER, |span| span.1)
    }

    /// Whether its tool may change any file, without naming it or running a command.
    pub fn is_free(&self) -> bool {
        matches!(self.work, Work::Server | Work::Other)
    }

    pub fn is_open(&self) -> bool {
        self.spans.last().is_some_and(|span| span.1 == Moment::NEVER)
    }

    pub fn open(&mut self, at: Moment) {
        match self.spans.last_mut() {
            Some(span) if span.1 >= at => span.1 = Moment::NEVER,
            _ => self.spans.push((at, Moment::NEVER)),
        }
    }

    pub fn close(&mut self, at: Moment) {
        if let Some(span) = self.spans.last_mut() {
            span.1 = span.1.min(at.max(span.0));
        }
    }

    pub fn is_late(&self, seq: Seq) -> bool {
        let after = self.spans.partition_point(|span| span.0.seq <= seq);
        after > 0 && self.spans[after - 1].1.seq < seq
    }
}

/// When a turn was open, by its marks.
#[derive(Debug)]
pub struct TurnMarks {
    pub began: Moment,
    /// A mark began it. Otherwise only its calls show where it lies.
    pub marked: bool,
    pub ended: Option<Moment>,
    /// Where the next turn began.
    pub followed: Option<Moment>,
}

/// How many can be open at once. It keeps a harness that never ends its calls from costing the
/// square of their number.
pub const CROWD: usize = 128;

/// A set, and how it changed.
#[derive(Debug)]
pub struct Openings<T>(Vec<(Moment, Box<[T]>)>);

impl<T> Default for Openings<T> {
    fn default() -> Self {
        Openings(Vec::new())
    }
}

impl<T: Copy + PartialEq> Openings<T> {
    /// Oldest first.
    pub fn at(&self, seq: Seq) -> &[T] {
        let after = self.0.partition_point(|change| change.0.seq <= seq);
        self.0[..after].last().map_or(&[], |change| &change.1)
    }

    /// All that were open at some time in the range, with repeats.
    pub fn during(&self, from: Time, to: Time) -> impl Iterator<Item = T> {
        let first = self.0.partition_point(|change| change.0.time < from).saturating_sub(1);
        let changes = self.0[first..].iter().take_while(move |change| change.0.time <= to);
        changes.flat_map(|change| change.1.iter().copied())
    }

    /// Returns the oldest if it had to make room.
    pub fn add(&mut self, at: Moment, item: T) -> Option<T> {
        let mut open = self.at(Seq::MAX).to_vec();
        if open.contains(&item) {
            return None;
        }
        open.push(item);
        let evicted = (open.len() > CROWD).then(|| open.remove(0));
        self.0.push((at, open.into()));
        evicted
    }

    pub fn remove(&mut self, at: Moment, item: T) {
        let open = self.at(Seq::MAX);
        if open.contains(&item) {
            self.0.push((at, open.iter().copied().filter(|&other| other != item).collect()));
        }
    }
}
