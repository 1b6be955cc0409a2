//! Claims that checks pass, that work was committed or pushed, that only some files changed, and
//! about the network.
//!
//! A `case` is one claim in its scope. `passed`, `git`, `only` and `network` have the rules for each kind, and
//! `sources` tells them what changed since. `earlier` takes what is left to other recordings.

mod case;
mod earlier;
mod git;
mod network;
mod only;
mod passed;
mod sources;
mod subject;
#[cfg(test)]
mod tests;

use anyhow::Result;

pub use case::{Asked, Ignored, Outcome};
pub use earlier::Earlier;
pub use sources::is_test;

use super::Judge;
use super::extract::Outcome as Claim;
use case::Case;
use sources::Sources;

impl Judge<'_> {
    /// A verdict for each claim, in order. The events are read once for all of them.
    pub fn outcomes(
        self,
        asked: Vec<Asked>,
        ignored: Ignored,
        earlier: Earlier,
    ) -> Result<Vec<Outcome>> {
        if asked.is_empty() {
            return Ok(Vec::new());
        }
        let (sources, index) = (Sources::read(self)?, case::Index::new(self.recording));
        let cases: Vec<_> = asked.iter().map(|it| Case::new(self, &sources, &index, it)).collect();
        let decide = |case: &Case| match &case.asked.claim {
            Claim::Only(names) => only::judge(case, names, ignored),
            Claim::Network(claim) => case.outcome(network::judge(self, case.scope, claim)),
            _ => earlier::judge(case),
        };
        let mut outcomes: Vec<_> = cases.iter().map(decide).collect();
        earlier::look_back(&cases, &mut outcomes, earlier);
        Ok(outcomes.into_iter().zip(&asked).map(|(it, asked)| it.unless_weak(asked.weak)).collect())
    }
}
