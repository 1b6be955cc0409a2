//! The outline of a live recording, less what is over and can no longer bear on what comes next.

use std::sync::Arc;

use super::timeline::{Abridgement, Agents, Past};
use super::versions::Versions;
use super::{Outline, Recording};
use crate::facts::{Fact, Header, Seq, Status};

/// Takes the facts of the outline, in order.
pub struct Recent {
    header: Header,
    agents: Agents,
    /// So many of the latest facts are always kept.
    tail: usize,
    facts: Vec<(Seq, Fact)>,
    /// How many older ones were left by the last attempt to abridge them.
    kept: usize,
    versions: Arc<Versions>,
    past: Past,
}

impl Recent {
    pub fn new(header: &Header, agents: Agents, tail: usize) -> Recent {
        let (facts, kept, versions, past) = Default::default();
        Recent { header: header.clone(), agents, tail, facts, kept, versions, past }
    }

    pub fn push(&mut self, seq: Seq, fact: Fact) {
        self.facts.extend(Versions::absorb(&mut self.versions, fact).map(|fact| (seq, fact)));
    }

    /// `None` if a new fact leads back to one that was left out.
    pub fn recording(&self) -> Option<Recording> {
        let mut recording = self.of(&self.facts, self.past.abridgement.clone());
        self.past.admit(&mut recording.timeline, &self.facts).then_some(recording)
    }

    fn of(&self, facts: &[(Seq, Fact)], abridgement: Abridgement) -> Recording {
        let outline = Outline::new(&self.header, self.agents);
        let mut outline = outline.abridged(abridgement, self.versions.clone());
        facts.iter().for_each(|(seq, fact)| outline.push(*seq, fact.clone()));
        outline.finish(Status::Live)
    }

    /// Leaves out what is over in its latest `recording`, each time that the old facts have doubled.
    pub fn abridge(&mut self, Recording { timeline, .. }: &Recording) {
        // The call that is under way has yet to be shown.
        let running = timeline.calls.last().filter(|call| call.ended.is_none());
        let before = self.facts.partition_point(|it| running.is_none_or(|call| it.0 < call.first));
        let old = before.min(self.facts.len().saturating_sub(self.tail));
        if old <= 2 * self.kept + self.tail {
            return;
        }
        let (new, last) = (self.facts.len() - old, self.facts[self.facts.len() - 1].0);
        let (abridgement, facts) = timeline.abridge(&self.facts, self.facts[old - 1].0);
        if self.past.agree(timeline, &self.of(&facts, abridgement).timeline, last) {
            self.facts = facts;
        }
        self.kept = self.facts.len() - new;
    }
}
