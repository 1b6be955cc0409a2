//! A run of facts, packed, and the limits on what it may unpack to.

use anyhow::{Result, ensure};
use rustix::process::{Resource, getrlimit};

use super::database::{Format, too_large};
use super::wire::{Fault, Input, Output};
use super::{v1, v2};
use crate::facts::{Fact, Loss, Seq, Time};

/// No column that we write comes near this, so a larger one is damage and is not unpacked.
pub const LARGEST: usize = 32 << 20;
/// Work on a name grows with the square of its depth. The kernel's own are a quarter of this.
const LONGEST_NAME: usize = 16 << 10;

const FACT_WEIGHT: u64 = 512;
/// A pass may read this much weight, and [`WEIGHT_PER_BYTE`] more for each stored byte.
const FREE_WEIGHT: u64 = 128 << 20;
const WEIGHT_PER_BYTE: u64 = 256;

pub fn has_overlong_name(fact: &Fact) -> bool {
    let Fact::Event(event) = fact else { return false };
    event.operation.names().any(|name| name.path.len() > LONGEST_NAME)
}

/// Facts on their way into one column of a batch.
#[derive(Default)]
pub struct Column {
    pub out: Output,
    next: u32,
    latest: Time,
}

impl Column {
    /// Adds the fact that stands `offset` places after the batch's first.
    pub fn push(&mut self, offset: u32, fact: &Fact) {
        v2::put_frame(&mut self.out, offset - self.next, &mut self.latest, fact);
        self.out.weight += FACT_WEIGHT;
        self.next = offset + 1;
    }

    pub fn pack(&self) -> Vec<u8> {
        let Output { bytes, weight } = &self.out;
        let packed = lz4_flex::compress_prepend_size(bytes);
        let beyond = bytes.len().checked_sub(15);
        match beyond.filter(|_| bytes.len() as u64 + weight > packed.len() as u64 * WEIGHT_PER_BYTE)
        {
            None => packed,
            // A reader would take it for a bomb, so it becomes an LZ4 block of one literal run.
            Some(beyond) => {
                let length = [&[0xf0][..], &vec![0xff; beyond / 255], &[(beyond % 255) as u8]];
                [&packed[..4], &length.concat(), bytes].concat()
            }
        }
    }

    pub fn clear(&mut self) {
        self.out.bytes.clear();
        (self.out.weight, self.next, self.latest) = (0, 0, 0);
    }
}

#[derive(Default)]
pub struct Unpacked {
    pub facts: Vec<(Seq, Fact)>,
    /// One for each fact that was skipped, whole or in part.
    pub skipped: Vec<(Seq, Loss)>,
    /// How many facts it holds, known or not.
    pub count: u64,
    /// Whether the last is the recording's end.
    pub ends: bool,
}

/// Unpacks the columns of one pass over a recording.
pub struct Unpacker {
    format: Format,
    /// What the bytes that were read so far still justify.
    credit: u64,
    /// What is left for the outline, which a reader keeps.
    memory: u64,
}

impl Unpacker {
    pub fn new(format: Format) -> Unpacker {
        let system = rustix::system::sysinfo();
        let limits = [Resource::As, Resource::Data].map(|it| getrlimit(it).current);
        let installed = system.totalram * u64::from(system.mem_unit);
        let memory = limits.into_iter().flatten().fold(installed, u64::min) / 2;
        Unpacker { format, credit: FREE_WEIGHT, memory }
    }

    /// `numbers` are those of the batch, and `files` says which of its columns this is.
    pub fn unpack(
        &mut self,
        numbers: std::ops::Range<Seq>,
        files: bool,
        packed: &[u8],
    ) -> Result<Unpacked> {
        let (size, body) = lz4_flex::block::uncompressed_size(packed)?;
        let earned = packed.len() as u64 * WEIGHT_PER_BYTE;
        ensure!(size <= LARGEST && size as u64 <= earned, "it claims to hold {size} bytes");
        let bytes = lz4_flex::decompress(body, size)?;
        self.credit += earned;
        let room = self.credit.min(self.memory);
        let mut input = Input::new(&bytes, room);
        let unpacked = match self.frames(&mut input, numbers, files) {
            Err(Fault::TooHeavy) if self.memory < self.credit => return Err(too_large()),
            unpacked => unpacked?,
        };
        self.credit -= room - input.room;
        self.memory -= if files { 0 } else { room - input.room };
        Ok(unpacked)
    }

    fn frames(
        &self,
        input: &mut Input,
        numbers: std::ops::Range<Seq>,
        files: bool,
    ) -> Result<Unpacked, Fault> {
        input.weigh(input.bytes.len() as u64)?;
        let facts = Vec::with_capacity(input.bytes.len() / 64);
        let (mut column, mut next) = (Unpacked { facts, ..Unpacked::default() }, 0);
        while !input.bytes.is_empty() {
            input.weigh(FACT_WEIGHT)?;
            let frame = match self.format {
                Format::One => v1::take_frame(input)?,
                Format::Two => v2::take_frame(input, next)?,
            };
            let seq = numbers.start + frame.offset;
            let is_amiss = |fact| Fact::is_file_event(fact) != files || has_overlong_name(fact);
            if frame.offset < next
                || seq >= numbers.end
                || frame.is_end && seq + 1 != numbers.end
                || frame.fact.as_ref().is_some_and(is_amiss)
            {
                return Err(Fault::Malformed);
            }
            (next, column.count, column.ends) = (frame.offset + 1, column.count + 1, frame.is_end);
            if let Some(loss) = frame.skipped {
                column.skipped.push((seq, loss));
            }
            if let Some(fact) = frame.fact {
                column.facts.push((seq, fact));
            }
        }
        Ok(column)
    }
}
