//! What a summary takes from each turn, as a sweep goes by.

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::entry::{Entry, without_folders};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Change, Part, Recording};
use crate::report::noise::Tally;
use crate::report::view::{View, reviews_among};

/// For how many of a turn's unclaimed changes its words are searched.
const SEARCHED: usize = 200;

pub struct Gathered {
    /// The paths that the scope as a whole changed, if it was netted.
    pub(super) changed: Option<HashSet<BString>>,
    pub(super) tally: Tally,
    /// What a later call did to the file does not bring the work back.
    pub(super) discarded: Vec<(BString, Entry)>,
    /// The first change to each file that its turn's words do not cover.
    pub(super) unclaimed: HashMap<BString, Entry>,
}

impl Gathered {
    pub fn new(recording: &Recording, net: Option<&[Change]>) -> Gathered {
        let path = |it: &Change| it.is_lasting().then(|| recording.names.shown(&it.name));
        let changed = net.map(|net| net.iter().filter_map(path).collect());
        let (tally, discarded, unclaimed) = Default::default();
        Gathered { changed, tally, discarded, unclaimed }
    }

    pub fn has_changed(&self, path: &BString) -> bool {
        self.changed.as_ref().is_none_or(|all| all.contains(path))
    }

    /// Takes some turns, and their parts.
    pub fn add(&mut self, view: View, turns: &[Option<TurnIx>], parts: &[Part]) {
        let View { recording, scope, receipt, annotations, .. } = view;
        let is_ours = |part: &&Part| scope.call().is_none() || matches!(part, Part::Own(_));
        for work in parts.iter().filter(is_ours).map(|&part| receipt.work(part)) {
            self.tally.add(recording, work);
            let discarded = work.changes.iter().filter(|change| change.compared().discarded);
            let entry = |it: &Change| (recording.names.shown(&it.name), Entry::new(recording, it));
            self.discarded.extend(discarded.map(entry));
        }
        for review in &annotations.reviews[reviews_among(&annotations.reviews, turns)] {
            // Only a file that was compared can turn out to be discarded.
            let is_wanted = |it: &Change| {
                self.has_changed(&recording.names.shown(&it.name))
                    || recording.versions.has(&it.name)
            };
            if !review.unclaimed.iter().any(is_wanted) {
                continue;
            }
            let mut changes = view.unclaimed(review);
            without_folders(recording, &mut changes);
            let wanted: Vec<_> = changes.iter().enumerate().filter(|it| is_wanted(it.1)).collect();
            for (at, change) in wanted {
                self.unclaimed.entry(recording.names.shown(&change.name)).or_insert_with(|| {
                    let mut entry = Entry::new(recording, change);
                    let is_named = at < SEARCHED && review.mentions(recording, change);
                    entry.remarks.extend(is_named.then_some("the words only name it"));
                    entry
                });
            }
        }
    }
}
