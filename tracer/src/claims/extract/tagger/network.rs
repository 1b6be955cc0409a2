//! Runs the network that `xtask/tagger/network.py` describes and trains.

use std::sync::LazyLock;

use super::input::{OUTCOMES, Row};
use super::layers::{Linear, Recurrent, Table, Weights, relu, top};

/// How many scores a path has: one for each of [`super::input::KINDS`], and one for being the
/// target of a rename.
pub const PATH_SCORES: usize = 5;

static WEIGHTS: &[u8] = include_bytes!("weights.safetensors");
static MEMBERS: LazyLock<Vec<Network>> = LazyLock::new(|| {
    let weights = Weights::new(WEIGHTS);
    (0..weights.members()).map(|member| Network::new(&weights, member)).collect()
});

/// The log-odds of each claim that a row could make.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    /// For each word that has a name.
    pub paths: Vec<[f32; PATH_SCORES]>,
    /// For each sentence.
    pub outcomes: Vec<[f32; OUTCOMES.len()]>,
}

/// The mean of the members' scores. They err in different places.
pub fn scores(rows: &[Row]) -> Vec<Scores> {
    let mut mean = MEMBERS[0].scores(rows);
    for (member, count) in MEMBERS.iter().zip(1_u8..).skip(1) {
        for (mean, mut more) in mean.iter_mut().zip(member.scores(rows)) {
            for (mean, more) in mean.each().zip(more.each()) {
                *mean += (*more - *mean) / f32::from(count);
            }
        }
    }
    mean
}

impl Scores {
    fn each(&mut self) -> impl Iterator<Item = &mut f32> {
        self.paths.as_flattened_mut().iter_mut().chain(self.outcomes.as_flattened_mut())
    }
}

struct Network {
    meanings: Table,
    /// What the rules' findings add to the scores, past all layers.
    rulings: Table,
    words: Recurrent,
    rows: Recurrent,
    path_hidden: Linear,
    path: Linear,
    sentence_hidden: Linear,
    word_hidden: Linear,
    outcome: Linear,
    outcome_word: Linear,
}

/// What the network makes of a row by itself.
struct States {
    meanings: Vec<Vec<f32>>,
    words: Vec<Vec<f32>>,
    whole: Vec<f32>,
}

impl Network {
    fn new(weights: &Weights, member: usize) -> Self {
        let name = |layer: &str| format!("{member}.{layer}");
        let linear = |layer| weights.linear(&name(layer));
        Self {
            meanings: weights.table("meanings.keys", &name("meanings")),
            rulings: weights.table("rulings.keys", &name("rulings")),
            words: weights.recurrent(&name("words")),
            rows: weights.recurrent(&name("rows")),
            path_hidden: linear("path_hidden"),
            path: linear("path"),
            sentence_hidden: linear("sentence_hidden"),
            word_hidden: linear("word_hidden"),
            outcome: linear("outcome"),
            outcome_word: linear("outcome_word"),
        }
    }

    fn scores(&self, rows: &[Row]) -> Vec<Scores> {
        let states: Vec<_> = rows.iter().map(|row| self.states(row)).collect();
        let parent = |at: usize| &states[rows[at].parent].whole[..];
        let pairs: Vec<_> =
            (0..rows.len()).map(|at| [&states[at].whole, parent(at)].concat()).collect();
        let contexts = self.rows.run(&pairs);
        let row =
            |at: usize| self.row(&rows[at], &states[at], &[&contexts[at], parent(at)].concat());
        (0..rows.len()).map(row).collect()
    }

    fn states(&self, row: &Row) -> States {
        let meanings: Vec<_> = row.words.iter().map(|it| self.meanings.sum(&it.features)).collect();
        let words = self.words.run(&meanings);
        States { whole: top(&words), meanings, words }
    }

    fn row(&self, row: &Row, states: &States, context: &[f32]) -> Scores {
        let mut scores = Scores::default();
        let mut start = 1;
        for words in row.words[1..].chunk_by(|a, b| a.sentence == b.sentence) {
            let range = start..start + words.len();
            start = range.end;
            let setting = [&top(&states.words[range.clone()]), context].concat();
            let hidden = self.sentence_hidden.apply(&setting);
            let mut outcomes = [f32::MIN; OUTCOMES.len()];
            for (word, at) in words.iter().zip(range) {
                let state = &states.words[at][..];
                if word.name.is_some() {
                    let own =
                        self.path.apply(&relu(self.path_hidden.apply(&[state, &setting].concat())));
                    let ruled = self.rulings.sum(&word.features);
                    scores.paths.push(std::array::from_fn(|kind| own[kind] + ruled[kind]));
                }
                let mut mixed = self.word_hidden.apply(state);
                mixed.iter_mut().zip(&hidden).for_each(|(it, more)| *it += more);
                let own = self.outcome.apply(&relu(mixed));
                let named = self.outcome_word.apply(&states.meanings[at]);
                for (kind, best) in outcomes.iter_mut().enumerate() {
                    // The last output is shared by all kinds: whether anything is said to hold.
                    *best = best.max(own[kind] + own[OUTCOMES.len()] + named[kind]);
                }
            }
            let ruled = self.rulings.sum(&words[0].features);
            scores
                .outcomes
                .push(std::array::from_fn(|kind| outcomes[kind] + ruled[PATH_SCORES + kind]));
        }
        scores
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::claims::extract::tagger_input;

    #[derive(Deserialize)]
    struct Sample {
        text: String,
        /// Those of each word.
        features: Vec<Vec<String>>,
        paths: Vec<f32>,
        outcomes: Vec<f32>,
    }

    /// The rules may learn to read the sample better. Any other change of its features needs new weights.
    #[test]
    fn the_scores_are_those_that_the_trainer_got() {
        let (_, header) = safetensors::SafeTensors::read_metadata(WEIGHTS).unwrap();
        let sample = &header.metadata().as_ref().unwrap()["sample"];
        let sample: Sample = serde_json::from_str(sample).unwrap();
        let mut rows = tagger_input(&sample.text);
        let words = rows.iter_mut().flat_map(|row| &mut row.words);
        for (word, features) in words.zip(sample.features) {
            let is_own = |feature: &&String| !feature.starts_with("rule ");
            assert!(
                word.features.iter().filter(is_own).eq(features.iter().filter(is_own)),
                "{word:?}"
            );
            word.features = features;
        }
        let scores = scores(&rows);
        let paths = scores.iter().flat_map(|it| it.paths.as_flattened());
        let outcomes = scores.iter().flat_map(|it| it.outcomes.as_flattened());
        let ours: Vec<_> = paths.chain(outcomes).collect();
        let theirs = [sample.paths, sample.outcomes].concat();
        assert!(ours.len() == theirs.len() && ours.len() > 50);
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            assert!((ours - theirs).abs() < 0.01, "{ours} against {theirs}");
        }
    }
}
