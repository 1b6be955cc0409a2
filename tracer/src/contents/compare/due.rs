//! Decides which of the names that were touched are read now.

use std::hash::BuildHasher;

use foldhash::HashMap;

use super::act::{Clock, MILLISECOND, now};
use super::pending::{Group, GroupId, Pending};
use super::tally::Tally;

/// How long a file is left alone before it is read in the middle of a call. It doubles each time.
pub const QUIET: Clock = 100 * MILLISECOND;
/// A syscall is heard of before its event, which waits while its process has no processor.
const GRACE: Clock = 40 * MILLISECOND;
/// How many groups are read in one round, so that events do not pile up meanwhile.
const MOST: usize = 2048;

/// Why a round is made.
#[derive(Clone, Copy)]
pub struct Occasion {
    /// Every event from before this has been entered.
    pub drained: Clock,
    /// A call has begun or ended, or somebody is waiting.
    pub is_edge: bool,
    /// A file that was first written before this can be read although it is open: either the probe
    /// reports its next write anew, or the recording ends.
    pub marked: Clock,
}

#[derive(Default)]
pub struct Due {
    pub groups: Vec<GroupId>,
    /// When more will be.
    pub next: Option<Clock>,
    /// Some are left for the next round.
    pub has_more: bool,
    /// Some seem to be others' work, unless an event is late.
    pub wants_events: bool,
    /// When the last of any was touched.
    pub active: Clock,
}

/// How often each path has been read since a call began or ended, by its hash.
#[derive(Default)]
pub struct Reads(HashMap<u64, u8>);

impl Reads {
    pub fn choose(&mut self, pending: &mut Pending, occasion: Occasion) -> Due {
        let (mut due, time) = (Due::default(), now());
        // The event of an open comes before its close, so a close too many is never the tree's.
        let is_outsiders = |it: &mut Tally| it.opens < 0 && it.noticed < occasion.drained;
        let is_sure = occasion.marked > 0 || pending.tallies().any(is_outsiders);
        let is_pressing = occasion.is_edge || pending.len() > MOST * 4;
        for (&id, Group { names, tally, is_altered }) in &mut pending.groups {
            let last = tally.noticed.max(tally.acted);
            due.active = due.active.max(last);
            if tally.noticed >= occasion.drained {
                continue;
            }
            if tally.has_others() && !tally.has_had_others {
                if !is_sure && occasion.drained < tally.noticed + GRACE {
                    due.wants_events = true;
                    continue;
                }
                // What the tree does later must not seem to account for it.
                tally.has_had_others = true;
            }
            let is_told = !tally.is_mapped && tally.written < occasion.marked;
            let is_blank = !*is_altered && tally.is_blank();
            if tally.is_open() && (is_blank || !is_told && !tally.has_others()) {
                continue;
            }
            let key = self.0.hasher().hash_one(&names[0].path);
            let quiet = match self.0.get(&key).copied().unwrap_or(0) {
                _ if is_pressing => 0,
                // The sooner that a person's edit is read, the surer that no call has overtaken it.
                ..4 if !*is_altered && !tally.is_unfinished => 0,
                reads => QUIET << reads.min(8),
            };
            if last + quiet > time {
                due.next = due.next.into_iter().chain([last + quiet]).min();
            } else if due.groups.len() == MOST {
                due.has_more = true;
            } else {
                due.groups.push(id);
                self.0.entry(key).and_modify(|it| *it = it.saturating_add(1)).or_insert(1);
            }
        }
        if self.0.len() > MOST * 8 {
            self.0.clear();
        }
        due.groups.sort_unstable();
        due
    }
}
