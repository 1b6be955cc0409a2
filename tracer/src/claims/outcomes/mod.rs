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

use std::ops::RangeInclusive;

use anyhow::Result;

pub use case::{Asked, Ignored, Outcome};
pub use earlier::Earlier;
pub use sources::is_test;

use super::Judge;
use super::extract::Outcome as Claim;
use crate::facts::Seq;
use crate::facts::span::{joined, length};
use crate::receipt::Recording;
use case::Case;
use sources::Sources;

/// Claims are judged together while their turns span no more facts than this.
const WINDOW: Seq = 40_000;

impl Judge<'_> {
    /// A verdict for each claim, in order. Only the events that some claims need are held at a time.
    pub fn outcomes(
        self,
        asked: Vec<Asked>,
        ignored: Ignored,
        earlier: Earlier,
    ) -> Result<Vec<Outcome>> {
        if asked.is_empty() {
            return Ok(Vec::new());
        }
        let (index, mut all) = (case::Index::new(self.recording), Vec::new());
        let decide = |case: &Case| match &case.asked.claim {
            Claim::Only(names) => only::judge(case, names, ignored),
            Claim::Network(claim) => case.outcome(network::judge(self, case.scope, claim)),
            _ => earlier::judge(case),
        };
        let (mut window, mut lacked) = (WINDOW, None::<RangeInclusive<Seq>>);
        while let Some((group, own)) = together(self.recording, &asked[all.len()..], window) {
            let span = lacked.take().map_or(own.clone(), |lacked| joined(&lacked, &own));
            let sources = Sources::read(self, span)?;
            let cases: Vec<_> =
                group.iter().map(|it| Case::new(self, &sources, &index, it)).collect();
            let mut outcomes: Vec<_> = cases.iter().map(decide).collect();
            lacked = sources.lacks();
            if let Some(lacked) = &lacked {
                // Where claims look far back, more of them share the work.
                let beyond = length(lacked).saturating_sub(length(&own));
                window = window.max(beyond.saturating_mul(2));
                continue;
            }
            earlier::look_back(&cases, &mut outcomes, earlier);
            all.extend(
                outcomes.into_iter().zip(group).map(|(it, asked)| it.unless_weak(asked.weak)),
            );
        }
        Ok(all)
    }
}

/// The first claims, as many as span no more than `window`, and their span.
fn together<'a>(
    recording: &Recording,
    asked: &'a [Asked<'a>],
    window: Seq,
) -> Option<(&'a [Asked<'a>], RangeInclusive<Seq>)> {
    let (mut count, mut span) = (1, asked.first()?.span(&recording.timeline));
    while let Some(both) = asked.get(count).map(|it| joined(&span, &it.span(&recording.timeline)))
        && (both == span || length(&both) <= window)
    {
        (count, span) = (count + 1, both);
    }
    Some((&asked[..count], span))
}
