//! The records of containers that are at work before their recordings are open.

use bytes::{BufMut, Bytes, BytesMut};
use foldhash::HashMap;

use crate::capture::{RawLoss, Slot, now};
use crate::facts::LossCause;

/// How many bytes may wait, for all slots together.
const LIMIT: usize = 32 << 20;

#[derive(Default)]
pub struct Early {
    slots: HashMap<Slot, Waiting>,
    bytes: usize,
}

#[derive(Default)]
struct Waiting {
    records: BytesMut,
    /// How many records found no room. None is kept after the first of those.
    dropped: u64,
    /// All that the probe lost, as one.
    loss: Option<RawLoss>,
}

impl Early {
    pub fn expect(&mut self, slots: Vec<Slot>) {
        self.slots.extend(slots.into_iter().map(|slot| (slot, Waiting::default())));
    }

    pub fn keep(&mut self, slot: Slot, record: &[u8]) {
        let Some(waiting) = self.slots.get_mut(&slot) else { return };
        if self.bytes > LIMIT || waiting.dropped > 0 {
            waiting.dropped += 1;
            return;
        }
        waiting.records.put_u32_ne(record.len() as u32);
        waiting.records.put_slice(record);
        self.bytes += size_of::<u32>() + record.len();
    }

    pub fn lose(&mut self, loss: RawLoss) {
        let Some(waiting) = self.slots.get_mut(&loss.slot) else { return };
        // Every slot is told of a skipped run, also one that no container has taken yet.
        if loss.cause == LossCause::ProgramSkipped && waiting.records.is_empty() {
            return;
        }
        let joined = |it: RawLoss| {
            let (from, to) = (it.from.min(loss.from), it.to.max(loss.to));
            let process = it.process.filter(|_| it.process == loss.process);
            RawLoss { process, from, to, count: it.count + loss.count, ..it }
        };
        waiting.loss = Some(waiting.loss.map_or(loss, joined));
    }

    /// The slot's records, each led by its length, and its losses. No more are kept for it.
    pub fn take(&mut self, slot: Slot) -> (Bytes, Vec<RawLoss>) {
        let Waiting { records, dropped: count, loss } =
            self.slots.remove(&slot).unwrap_or_default();
        self.bytes -= records.len();
        let cause = LossCause::RingFull;
        let dropped = RawLoss { slot, process: None, from: 0, to: now(), count, cause };
        (records.freeze(), loss.into_iter().chain((count > 0).then_some(dropped)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_finds_no_room_is_counted_and_the_room_comes_back() {
        let (mut early, record) = (Early::default(), vec![0; LIMIT / 2]);
        early.expect(vec![1, 2, 3]);
        [1, 1, 2, 2, 9].into_iter().for_each(|slot| early.keep(slot, &record));
        let mut take = |slot| {
            let (records, losses) = early.take(slot);
            (records.len() / record.len(), losses.iter().map(|it| it.count).sum::<u64>())
        };
        assert_eq!([1, 2, 9].map(&mut take), [(2, 0), (0, 2), (0, 0)]);
        early.keep(3, b"x");
        assert_eq!(early.take(3).0.len(), 5);
    }
}
