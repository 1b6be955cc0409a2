//! A second opinion on the rules' claims, from a small network that was trained on real messages.
//!
//! It can make a claim weak, and drop or add a weak one. Only the rules make a claim that accuses.

mod bars;
mod files;
mod input;
mod layers;
mod network;
mod outcomes;
mod word;

use std::ops::RangeInclusive;

pub use input::{Row, rows};

use super::draft::{Draft, Note};

/// The sizes of the messages that it reads, in bytes of text and link targets. On shorter ones the rules do as
/// well, and the network needs context. The upper end bounds the work.
const SIZES: RangeInclusive<usize> = 300..=16 << 10;
/// Each path is compared with all the others.
const MOST_PATHS: usize = 100;

pub fn revise(draft: &mut Draft) {
    let size = |Note { line, .. }: &Note| -> usize {
        let targets = line.links.iter().map(|link| &link.1);
        targets.chain(&line.commands).chain([&line.text]).map(|it| it.len() + 1).sum()
    };
    if !SIZES.contains(&draft.notes.iter().map(size).sum()) {
        return;
    }
    let rows = rows(draft);
    let paths = rows.iter().flat_map(|row| &row.words).filter(|word| word.name.is_some());
    if paths.count() <= MOST_PATHS {
        let scores = network::scores(&rows);
        files::revise(draft, &rows, &scores);
        outcomes::revise(draft, &scores);
    }
}
