//! Stretches of a recording, by the numbers of their first and last facts.

use std::ops::RangeInclusive;

use super::Seq;

pub fn length(span: &RangeInclusive<Seq>) -> Seq {
    span.end().saturating_sub(*span.start())
}

/// The shortest that holds both.
pub fn joined(a: &RangeInclusive<Seq>, b: &RangeInclusive<Seq>) -> RangeInclusive<Seq> {
    *a.start().min(b.start())..=*a.end().max(b.end())
}
