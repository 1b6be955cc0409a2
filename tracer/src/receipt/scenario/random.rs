//! Random histories over so few names that they keep colliding.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{Scenario, Witness};

pub const PATHS: [&str; 10] = ["a", "b", "d", "e", "d/a", "d/e", "e/a", "e/e", "d/e/a", "e/e/a"];
const VERBS: [&str; 15] = [
    "put", "put", "write", "open", "chmod", "mkdir", "rm", "rm", "rmdir", "ln", "mv", "mv", "mv",
    "swap", "!rm",
];

pub fn config(cases: u32) -> Config {
    let cases = Config::default().cases.max(cases);
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn script(most: usize) -> impl Strategy<Value = String> {
    let step = (select(&VERBS[..]), select(&PATHS[..]), select(&PATHS[..]));
    let step = step.prop_map(|(verb, a, b)| format!("{verb} {a} {b}"));
    prop::collection::vec(step, 0..most).prop_map(|steps| steps.join("; "))
}

/// `kernel` picks a witness and a way to number inodes.
pub fn scenario(setup: &str, kernel: u8) -> Scenario {
    let mut scenario = Scenario::after(&format!("mkdir d; mkdir d/e; put d/a; put a; {setup}"));
    scenario.reuses_inodes = kernel == 1;
    scenario.header.witness = if kernel == 2 { Witness::None } else { Witness::Fentry };
    scenario
}
