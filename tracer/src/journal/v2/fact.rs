//! The kinds of fact, and the frame around each.

use super::layout::variants;
use crate::facts::disk::Observation;
use crate::facts::version::{self, Step};
use crate::facts::{
    Commit, Conversation, End, Event, Fact, Filesystem, FoundLink, Loss, LossCause, Mark, Mount,
    Time, WorkTree,
};
use crate::journal::wire::{Fault, Frame, Input, Output, Place, Stored};

variants!(Fact {
    0 => Event(event: Event),
    1 => Mark(mark: Box<Mark>),
    2 => Loss(loss: Loss),
    3 => Filesystem(filesystem: Filesystem),
    4 => Mount(mount: Mount),
    5 => Clock { time: u64, wall: i64 },
    6 => End(end: End),
    7 => WorkTree(tree: WorkTree),
    8 => Conversation(conversation: Conversation),
    9 => Observation(observation: Observation),
    10 => Commit(commit: Commit),
    11 => Step(step: Box<Step>),
    12 => Stored(stored: version::Stored),
    13 => FoundLink(link: FoundLink),
});

/// The kind of [`Fact::End`], which seals a recording even if nothing else of it can be read.
const END: u8 = 6;

/// What an earlier release must take for unknown, if it cannot read all of the fact. `latest` is
/// the time of the fact before it.
fn place(fact: &Fact, latest: Time) -> Place {
    let at = |time, process| Place { from: time, to: time, process };
    match fact {
        Fact::Event(event) => at(event.time, Some(event.process)),
        Fact::Mark(mark) => at(mark.time, None),
        Fact::Loss(loss) => Place { from: loss.from, to: loss.to, process: loss.process },
        Fact::Step(step) => at(step.time, None),
        Fact::Observation(_) | Fact::Stored(_) | Fact::FoundLink(_) => at(latest, None),
        Fact::Commit(commit) => at(latest, Some(commit.process)),
        Fact::Filesystem(_) | Fact::Mount(_) | Fact::WorkTree(_) | Fact::Conversation(_) => {
            Place { to: Time::MAX, ..at(latest, None) }
        }
        Fact::Clock { time, .. } | Fact::End(End { time, .. }) => at(*time, None),
    }
}

/// `gap` facts went to the other column since the one before, and `latest` is that one's time.
pub fn put_frame(out: &mut Output, gap: u32, latest: &mut Time, fact: &Fact) {
    let Place { from, to, process } = place(fact, *latest);
    gap.put(out);
    (from.wrapping_sub(*latest) as i64, to.wrapping_sub(from) as i64).put(out);
    process.put(out);
    fact.put(out);
    *latest = from;
}

/// `next` is the first offset that the fact can have.
#[inline]
pub fn take_frame(input: &mut Input, next: u64) -> Result<Frame, Fault> {
    let offset = next + u64::from(input.take::<u32>()?);
    let from = input.place.from.wrapping_add_signed(input.take()?);
    let (to, process) = (from.wrapping_add_signed(input.take()?), input.take()?);
    (input.place, input.skipped) = (Place { from, to, process }, false);
    let is_end = input.bytes.first() == Some(&END);
    let fact = match input.take() {
        Err(Fault::Unknown) => None,
        fact => Some(fact?),
    };
    let cause = LossCause::NewerRelease;
    let skipped = input.skipped.then_some(Loss { from, to, count: 1, process, cause });
    Ok(Frame { offset, fact, skipped, is_end })
}
