//! From the scores of a message's sentences to its outcomes.

use foldhash::HashMap;

use super::bars::Bars;
use super::input::{OUTCOMES, outcome_index};
use super::network::Scores;
use crate::claims::extract::draft::Draft;
use crate::claims::extract::outcome;
use crate::claims::extract::stated::{Check, Outcome, StatedOutcome};

const BARS: Bars = Bars { accuse: -1.0, keep: -1.5, add: 1.5 };

pub fn revise(draft: &mut Draft, scores: &[Scores]) {
    let mut best: HashMap<Outcome, f32> = HashMap::default();
    for (note, scores) in draft.notes.iter().zip(scores) {
        for (sentence, scores) in note.sentences.iter().zip(&scores.outcomes) {
            for StatedOutcome { claim, .. } in &sentence.outcomes {
                let Some(score) = outcome_index(claim).map(|kind| scores[kind]) else { continue };
                best.entry(claim.clone()).and_modify(|it| *it = it.max(score)).or_insert(score);
            }
        }
    }
    draft.retain_outcomes(|it| {
        best.get(&it.claim).is_none_or(|score| BARS.hold(*score, &mut it.weak))
    });

    for (line, scores) in scores.iter().enumerate() {
        for (sentence, scores) in scores.outcomes.iter().enumerate() {
            for kind in (0..OUTCOMES.len()).filter(|kind| scores[*kind] >= BARS.add) {
                if let Some(claim) = suggested(draft, line, sentence, kind) {
                    draft.add_outcome(line, sentence, StatedOutcome { claim, weak: true });
                }
            }
        }
    }
}

/// The claim of a sentence that tells of an outcome of `kind`, unless the rules have read one there.
fn suggested(draft: &Draft, line: usize, sentence: usize, kind: usize) -> Option<Outcome> {
    let is_of_kind = |claim: &Outcome| outcome_index(claim) == Some(kind);
    let (note, passed) = (&draft.notes[line], |subject| Outcome::Passed { subject, all: false });
    if note.sentences[sentence].outcomes.iter().any(|it| is_of_kind(&it.claim)) {
        return None;
    }
    let inline = note.sentences[sentence].text.split('`').skip(1).step_by(2);
    let fenced = note.line.commands.iter().filter(|_| sentence + 1 == note.sentences.len());
    let code = inline.chain(fenced.map(String::as_str)).flat_map(|it| it.split(" && "));
    let commands = code.filter_map(outcome::command).filter(outcome::may_be_check);
    // Words with no command add nothing to another sentence's claim of that kind.
    let known = draft.outcomes.iter().map(|it| it.claim.clone());
    let checks = [Check::Tests, Check::Build, Check::Lint, Check::Typecheck];
    let plain = checks.map(outcome::check_of).map(passed).into_iter();
    let plain = plain.chain([Outcome::Committed, Outcome::Pushed]);
    let is_command = OUTCOMES[kind] == "command";
    commands.map(passed).chain(known.filter(|_| !is_command)).chain(plain).find(is_of_kind)
}
