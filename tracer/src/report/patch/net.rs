//! Nets the events of a part, and remembers where it moved things.

use bstr::BString;

use crate::facts::{Operation, Seq};
use crate::paths::{join, within};
use crate::receipt::effects::NetEffects;
use crate::receipt::{Placed, Recording};

pub struct Net {
    pub effects: NetEffects,
    /// Each rename and hard link, in order, with the two paths.
    moves: Vec<(Seq, BString, BString)>,
}

impl Net {
    pub fn new(recording: &Recording) -> Net {
        let effects = NetEffects::new(recording.header.witness).comparing(&recording.versions);
        Net { effects, moves: Vec::new() }
    }

    pub fn push(&mut self, recording: &Recording, placed: &Placed) {
        if placed.owner.housekeeping || placed.owner.checkout || placed.event.errno.is_some() {
            return;
        }
        self.effects.push(placed);
        if let Operation::Rename { from, to, .. } | Operation::Link { from, to } =
            &placed.event.operation
        {
            let names = &recording.names;
            self.moves.push((placed.seq, names.shown(&from.name), names.shown(to)));
        }
    }

    /// The names that the file at `path` went on to have, from the event numbered `since`.
    pub fn travels(&self, path: &BString, since: Seq) -> Vec<BString> {
        let mut names = Vec::<BString>::new();
        for (_, from, to) in &self.moves[self.moves.partition_point(|it| it.0 < since)..] {
            let rest = within(names.last().unwrap_or(path), from);
            names.extend(rest.map(|rest| join(to, rest)));
        }
        names
    }
}
