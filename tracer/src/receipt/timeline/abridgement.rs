//! What a follower's timeline lacks, and the things that it may keep.

use std::ops::RangeInclusive;

use super::process::ProcessIx;
use super::{CallIx, TurnIx};
use crate::facts::Seq;

/// What a timeline lacks. By default, nothing.
#[derive(Clone, Debug, Default)]
pub struct Abridgement {
    /// It has every fact that is numbered higher.
    pub cut: Seq,
    pub turns: Places,
    pub calls: Places,
}

impl Abridgement {
    /// Whether any of these facts may be lacking.
    pub fn touches(&self, span: &RangeInclusive<Seq>) -> bool {
        self.cut >= 1.max(*span.start())
    }
}

/// Where each of a timeline's turns or calls stands among all those of the recording.
#[derive(Clone, Debug, Default)]
pub struct Places {
    pub(super) kept: Vec<usize>,
    /// How many there were in all then. Later ones follow without a gap.
    pub(super) count: usize,
}

impl Places {
    pub fn of(&self, index: usize) -> usize {
        self.kept.get(index).copied().unwrap_or_else(|| self.count + index - self.kept.len())
    }

    /// The index of the one at this place, unless it was left out.
    pub fn find(&self, place: usize) -> Option<usize> {
        let later = place.checked_sub(self.count).map(|it| it + self.kept.len());
        later.or_else(|| self.kept.binary_search(&place).ok())
    }

    pub(super) fn keeping(&self, count: usize, keeps: impl Fn(usize) -> bool) -> Places {
        let kept = (0..count).filter(|&it| keeps(it)).map(|it| self.of(it)).collect();
        Places { kept, count: self.of(count) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    /// Whatever comes next.
    Future,
    Turn(TurnIx),
    Call(CallIx),
    Process(ProcessIx),
    Mark(Seq),
}
