//! The kinds of layer that the network has, as PyTorch defines them.
//!
//! They use only sums, products and quotients in a fixed order, so every machine reads the same claims.

use safetensors::SafeTensors;
use twox_hash::XxHash3_64;

/// The file that the trainer wrote. It is part of the binary, so a fault in it is a bug.
pub struct Weights(SafeTensors<'static>);

/// A vector for each feature, in eight bits.
pub struct Table {
    /// The features' hashes, in order.
    keys: &'static [[u8; 4]],
    rows: &'static [u8],
    width: usize,
    scale: f32,
}

pub struct Linear {
    /// One run for each input, so that no sum depends on the one before it.
    weights: Vec<f32>,
    bias: Vec<f32>,
}

/// A long short-term memory in each direction. Its inputs are followed by its last output.
pub struct Recurrent([Linear; 2]);

impl Weights {
    pub fn new(file: &'static [u8]) -> Self {
        Self(SafeTensors::deserialize(file).expect("the weights are whole"))
    }

    pub fn members(&self) -> usize {
        self.0.iter().filter(|(name, _)| name.ends_with(".path.bias")).count()
    }

    fn bytes(&self, name: &str) -> &'static [u8] {
        self.0.tensor(name).expect("the weights have every layer").data()
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        self.bytes(name).as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect()
    }

    pub fn table(&self, keys: &str, name: &str) -> Table {
        let (keys, rows) = (self.bytes(keys).as_chunks().0, self.bytes(&format!("{name}.rows")));
        let scale = self.floats(&format!("{name}.scale"))[0];
        Table { keys, rows, width: rows.len() / keys.len(), scale }
    }

    pub fn linear(&self, name: &str) -> Linear {
        let [weights, bias] = ["weight", "bias"].map(|it| self.floats(&format!("{name}.{it}")));
        Linear { weights, bias }
    }

    pub fn recurrent(&self, name: &str) -> Recurrent {
        Recurrent(["onward", "backward"].map(|it| self.linear(&format!("{name}.{it}"))))
    }
}

impl Table {
    /// The sum of the vectors of those `features` that it knows.
    pub fn sum(&self, features: &[String]) -> Vec<f32> {
        let mut sum = vec![0.0; self.width];
        for feature in features {
            let key = XxHash3_64::oneshot(feature.as_bytes()) as u32;
            if let Ok(at) = self.keys.binary_search_by_key(&key, |it| u32::from_le_bytes(*it)) {
                for (sum, value) in sum.iter_mut().zip(&self.rows[at * self.width..]) {
                    *sum += f32::from(value.cast_signed()) * self.scale;
                }
            }
        }
        sum
    }
}

impl Linear {
    pub fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let mut outputs = self.bias.clone();
        let width = outputs.len();
        let (fours, rest) = inputs.as_chunks::<4>();
        debug_assert!(rest.is_empty() && inputs.len() * width == self.weights.len());
        // Four inputs at a time save loads and stores of the sums.
        for ([a, b, c, d], runs) in fours.iter().zip(self.weights.chunks_exact(4 * width)) {
            let [wa, wb, wc, wd] = [0, 1, 2, 3].map(|run| &runs[run * width..][..width]);
            for (at, output) in outputs.iter_mut().enumerate() {
                *output += (a * wa[at] + b * wb[at]) + (c * wc[at] + d * wd[at]);
            }
        }
        outputs
    }
}

impl Recurrent {
    /// For each input, the output of the onward pass and then that of the backward pass.
    pub fn run(&self, inputs: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let mut outputs = pass(&self.0[0], inputs.iter());
        let backward = pass(&self.0[1], inputs.iter().rev());
        outputs.iter_mut().zip(backward.iter().rev()).for_each(|(it, more)| it.extend(more));
        outputs
    }
}

fn pass<'a>(layer: &Linear, inputs: impl Iterator<Item = &'a Vec<f32>>) -> Vec<Vec<f32>> {
    let width = layer.bias.len() / 4;
    let (mut cell, mut output) = (vec![0.0; width], vec![0.0; width]);
    let step = |input: &Vec<f32>| {
        let gates = layer.apply(&[&input[..], &output].concat());
        let [admit, keep, new, show] = [0, 1, 2, 3].map(|gate| &gates[gate * width..][..width]);
        for (at, (cell, output)) in cell.iter_mut().zip(&mut output).enumerate() {
            *cell = sigmoid(keep[at]) * *cell + sigmoid(admit[at]) * tanh(new[at]);
            *output = sigmoid(show[at]) * tanh(*cell);
        }
        output.clone()
    };
    inputs.map(step).collect()
}

/// Lambert's continued fraction, which is within 0.0001 and, unlike the library's, is vectorised.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-4.97, 4.97);
    let square = x * x;
    x * (135135.0 + square * (17325.0 + square * (378.0 + square)))
        / (135135.0 + square * (62370.0 + square * (3150.0 + square * 28.0)))
}

#[inline(always)]
fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

pub fn relu(mut values: Vec<f32>) -> Vec<f32> {
    values.iter_mut().for_each(|it| *it = it.max(0.0));
    values
}

/// The largest value in each place.
pub fn top(vectors: &[Vec<f32>]) -> Vec<f32> {
    let mut top = vectors.first().cloned().unwrap_or_default();
    for vector in vectors {
        top.iter_mut().zip(vector).for_each(|(top, it)| *top = top.max(*it));
    }
    top
}
