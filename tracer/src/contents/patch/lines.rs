//! Which lines differ.

use std::ops::Range;

use bstr::ByteSlice;
use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// How many lines of each side are compared at once. The search takes more than linear time, so
/// this is what bounds it.
const WINDOW: usize = 100_000;

/// The lines `before` gave way to the lines `after`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.find_byte(0).is_some()
}

/// Each line, with its end.
pub fn split(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.lines_with_terminator().collect()
}

/// In order, and with at least one common line between any two.
pub fn edits(before: &[&[u8]], after: &[&[u8]]) -> Vec<Edit> {
    in_windows(before, after, WINDOW)
}

pub(super) fn in_windows(before: &[&[u8]], after: &[&[u8]], window: usize) -> Vec<Edit> {
    if before.len().max(after.len()) <= window {
        return compare(before, after);
    }
    let tail = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
    let (before, after) = (&before[..before.len() - tail], &after[..after.len() - tail]);
    let (mut all, mut old, mut new) = (Vec::<Edit>::new(), 0, 0);
    while old < before.len() || new < after.len() {
        let mut taken = (window.min(before.len() - old), window.min(after.len() - new));
        let mut found = compare(&before[old..][..taken.0], &after[new..][..taken.1]);
        // An edit at the window's end may be due to the cut alone, so the next window starts there.
        let is_cut = |edit: &mut Edit| {
            (edit.before.end, edit.after.end) == taken
                && edit.before.start.max(edit.after.start) > window / 2
        };
        if let Some(cut) = found.pop_if(is_cut) {
            taken = (cut.before.start, cut.after.start);
        }
        for edit in found {
            let before = old + edit.before.start..old + edit.before.end;
            let after = new + edit.after.start..new + edit.after.end;
            match all.last_mut().filter(|last| last.before.end == before.start) {
                Some(last) => (last.before.end, last.after.end) = (before.end, after.end),
                None => all.push(Edit { before, after }),
            }
        }
        (old, new) = (old + taken.0, new + taken.1);
    }
    all
}

fn compare(before: &[&[u8]], after: &[&[u8]]) -> Vec<Edit> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    // Git's default. The histogram algorithm takes quadratic time on some files.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Edit { before: wide(hunk.before), after: wide(hunk.after) }).collect()
}
