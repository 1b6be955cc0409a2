//! Nets the events of a part, and remembers where it moved things.

use bstr::{BStr, BString};
use foldhash::HashMap;

use crate::facts::{Operation, Seq};
use crate::paths::upwards;
use crate::receipt::effects::NetEffects;
use crate::receipt::{Placed, Recording};

pub struct Net {
    pub effects: NetEffects,
    /// For each path, where it was renamed or linked to, in order.
    moves: HashMap<BString, Vec<(Seq, BString)>>,
}

impl Net {
    pub fn new(recording: &Recording) -> Net {
        let effects = NetEffects::new(recording.header.witness).comparing(&recording.versions);
        Net { effects, moves: HashMap::default() }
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
            self.moves
                .entry(names.shown(&from.name))
                .or_default()
                .push((placed.seq, names.shown(to)));
        }
    }

    /// The names that the file at `path` went on to have, from the event numbered `since`.
    pub fn travels(&self, path: &BString, mut since: Seq) -> Vec<BString> {
        let mut names = Vec::<BString>::new();
        loop {
            let now = names.last().unwrap_or(path);
            let next = upwards(now).filter_map(|moved| {
                let moves = self.moves.get(BStr::new(moved))?;
                let (seq, to) = moves.get(moves.partition_point(|it| it.0 < since))?;
                Some((*seq, [to, &now[moved.len()..]].concat()))
            });
            let Some((seq, name)) = next.min() else { return names };
            since = seq + 1;
            names.push(name.into());
        }
    }
}
