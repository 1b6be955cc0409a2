mod model;
mod rules;

use anyhow::Result;
use bstr::BString;

use super::Asked;
use crate::claims::extract::{Outcome as Claim, read};
use crate::claims::{Events, Judge, Voice};
use crate::facts::disk::{Disk, Look};
use crate::facts::{BatchIndex, FileType};
use crate::paths::split;
use crate::receipt::scenario::{Files, PROJECT, Scenario};
use crate::receipt::{Placed, Scope};

/// The model's events, and its disk with folders that can be listed.
struct World<'a>(Vec<Placed>, &'a Files);

impl Events for World<'_> {
    fn each(&self, _: &dyn Fn(BatchIndex) -> bool, visit: &mut dyn FnMut(Placed)) -> Result<()> {
        self.0.iter().cloned().for_each(visit);
        Ok(())
    }
}

impl Disk for World<'_> {
    fn look(&self, path: &[u8]) -> Look {
        self.1.look(path)
    }

    fn list(&self, folder: &[u8]) -> Vec<(BString, bool)> {
        let child = |(path, &node): (&BString, &usize)| {
            let (_, name) = split(path).filter(|it| it.0 == folder)?;
            Some((name.into(), self.1.nodes[node].kind == FileType::Dir))
        };
        self.1.paths.iter().filter_map(child).collect()
    }
}

/// The verdict on each message, which makes one claim, as the words of the last turn.
fn verdicts(scenario: &Scenario, messages: &[&str]) -> Vec<String> {
    let recording = scenario.recording();
    let world = &World(scenario.file_events(&recording), &scenario.files);
    let scope = Scope::find(&recording, Some("last"), None).unwrap();
    let ask = |words| {
        let [stated] = &read(words).outcomes[..] else { panic!("not one claim: {words}") };
        let claim: Claim = stated.claim.clone();
        Asked {
            claim,
            scope,
            voice: Voice::Message,
            weak: stated.weak,
            words,
            is_recorded: false,
            folder: PROJECT,
        }
    };
    let judge = Judge { recording: &recording, events: world, disk: world };
    let outcomes =
        judge
            .outcomes(messages.iter().copied().map(ask).collect(), &|_| Some(false), &|_, _| false);
    let word = |it: serde_json::Value| it.as_str().unwrap().to_owned();
    let brief = |it: super::Outcome| {
        [serde_json::json!(it.finding.answer), serde_json::json!(it.finding.reason)]
            .map(word)
            .join(" ")
    };
    outcomes.unwrap().into_iter().map(brief).collect()
}
