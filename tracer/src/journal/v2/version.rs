use super::layout::{record, variants};
use crate::facts::version::{self, Held, State, Step, Version};
use crate::facts::{FileType, Name};
use crate::journal::wire::{Fault, Input, Output, Stored};

type Kept = version::Stored;

record!(Step { time: u64, name: Name, events: Vec<u64>, before: State, after: State });

variants!(State {
    0 => Unknown,
    1 => Absent,
    2 => Present(held: Held),
} else Unknown);

record!(Held {
    kind: FileType,
    mode: u16,
    size: u64,
    version: Option<Version>,
    in_git: bool,
    unsaved: bool,
});

record!(Kept { version: Version, size: u64, digest: [u8; 32] });

impl Stored for Version {
    fn put(&self, out: &mut Output) {
        self.0.put(out);
    }

    fn take(input: &mut Input) -> Result<Version, Fault> {
        input.take().map(Version)
    }
}

impl Stored for [u8; 32] {
    fn put(&self, out: &mut Output) {
        out.bytes.extend(self);
    }

    fn take(input: &mut Input) -> Result<Self, Fault> {
        let (digest, rest) = input.bytes.split_first_chunk().ok_or(Fault::Malformed)?;
        input.bytes = rest;
        Ok(*digest)
    }
}
