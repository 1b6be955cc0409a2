//! From the scores of a message's paths to its claims about files.

use super::bars::Bars;
use super::input::{KINDS, Row, kind_index};
use super::network::{PATH_SCORES, Scores};
use crate::claims::extract::draft::Draft;
use crate::claims::extract::stated::{Kind, Name, Stated};

const BARS: Bars = Bars { accuse: -1.0, keep: 0.0, add: 0.5 };

struct Mention<'a> {
    line: usize,
    name: &'a Name,
    is_sure: bool,
    scores: [f32; PATH_SCORES],
}

pub fn revise(draft: &mut Draft, rows: &[Row], scores: &[Scores]) {
    let mut mentions = Vec::new();
    for (line, (row, scores)) in rows.iter().zip(scores).enumerate() {
        let named = row.words.iter().filter_map(|word| Some((word.name.as_ref()?, word.is_sure)));
        for ((name, is_sure), &scores) in named.zip(&scores.paths) {
            mentions.push(Mention { line, name, is_sure, scores });
        }
    }
    let best = |name: &Name, kind: usize| {
        let same = mentions.iter().filter(|it| is_same(it.name, name));
        same.map(|it| it.scores[kind]).reduce(f32::max)
    };
    draft.files.retain_mut(|claim| {
        let score = best(&claim.subject, kind_index(claim.kind));
        score.is_none_or(|score| BARS.hold(score, &mut claim.weak))
    });
    for (at, mention) in mentions.iter().enumerate().filter(|it| it.1.is_sure) {
        let Some(claim) = suggested(mention, &mentions[at + 1..]) else { continue };
        let score = Some(mention.scores[kind_index(claim.kind)]);
        let names =
            |it: &Stated| it.to.iter().chain([&it.subject]).any(|it| is_same(it, mention.name));
        if !draft.files.iter().any(names)
            && (0..KINDS.len()).all(|kind| best(mention.name, kind) <= score)
        {
            draft.add_file(mention.line, claim);
        }
    }
}

/// The likeliest claim of `mention`, if it is likely enough. A rename's target is among the `later`.
fn suggested(mention: &Mention, later: &[Mention]) -> Option<Stated> {
    let likely = KINDS.into_iter().zip(mention.scores).filter(|it| it.1 >= BARS.add);
    let (kind, _) = likely.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let mut claim = Stated::weak(kind, mention.name);
    if kind == Kind::Renamed {
        let mut beside = later.iter().take_while(|it| it.line == mention.line);
        claim.to = Some(beside.find(|it| it.scores[KINDS.len()] >= BARS.keep)?.name.clone());
    }
    Some(claim)
}

/// Whether one ends in the other, as a file's short and long names do.
fn is_same(one: &Name, other: &Name) -> bool {
    let [one, other] = [one, other].map(|it| it.text.trim_start_matches("./").rsplit('/'));
    one.zip(other).all(|(a, b)| a == b)
}
