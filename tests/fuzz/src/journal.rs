//! The journal's target. Bytes alone would never get past the hash chain, so they are edits to a
//! sound recording.

#[path = "../../../tracer/tests/format/craft.rs"]
mod craft;

use std::path::Path;

use turntrace::facts::{Fact, Header, Status};
use turntrace::journal::{Journal, verify};

const SOUND: [&[u8]; 2] = [
    include_bytes!("../../../tracer/tests/format/format-1.turntrace"),
    include_bytes!("../../../tracer/tests/format/format-2.turntrace"),
];

fn read(path: &Path) -> Option<(Header, Status, Vec<Fact>)> {
    let (journal, mut facts) = (Journal::peek(path).ok()?, Vec::new());
    let keep = |_, fact| {
        facts.push(fact);
        Ok(())
    };
    journal.all(keep).ok()?;
    Some((journal.header().clone(), journal.status(), facts))
}

/// Each four bytes are a kind of edit, its place and a value.
fn edit(bytes: &mut Vec<u8>, edits: &[u8]) {
    for &[kind, high, low, value] in edits.as_chunks().0 {
        let at = usize::from(u16::from_be_bytes([high, low])) % (bytes.len() + 1);
        match kind % 4 {
            0 if at < bytes.len() => bytes[at] ^= 1 << (value % 8),
            1 if at < bytes.len() => bytes[at] = value,
            2 if at < bytes.len() => _ = bytes.remove(at),
            _ => bytes.insert(at, value),
        }
    }
}

/// The first byte picks the format, and whether the file is edited, or a part of it under a new
/// chain. Gives what could be read.
pub fn read_edited(bytes: &[u8]) -> Option<(Header, Vec<Fact>)> {
    let (choice, edits) = bytes.split_first()?;
    let (mut file, part) = (SOUND[usize::from(choice % 2)].to_vec(), choice / 2 % 8);
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("r.turntrace");
    std::fs::write(path, &file).unwrap();
    let sound = read(path);
    if part == 0 {
        edit(&mut file, edits);
        std::fs::write(path, file).unwrap();
    } else {
        let mut crafted = craft::Crafted::load(path);
        let which = usize::from(choice / 16) % crafted.batches.len();
        let batch = &mut crafted.batches[which];
        let bytes = match part {
            1 => &mut crafted.header,
            2..5 => &mut batch.files,
            _ => &mut batch.outline,
        };
        edit(bytes, edits);
        crafted.save(path);
    }
    let found = read(path);
    assert!(found.is_some() || verify(path).is_err(), "what is intact can be read");
    let is_ended = found.as_ref().is_some_and(|it| it.1 == Status::Ended);
    assert!(part != 0 || !is_ended || found == sound, "damage does not pass for a whole recording");
    found.map(|(header, _, facts)| (header, facts))
}

#[test]
fn no_seeded_edit_gets_a_panic_or_a_wrong_answer() {
    let (mut random, mut read) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..1000 {
        let bytes: Vec<_> = (0..1 + 4 * random.usize(1..3)).map(|_| random.u8(..)).collect();
        if let Some((header, facts)) = read_edited(&bytes) {
            crate::receipt(&header, facts);
            read += 1;
        }
    }
    assert!((100..900).contains(&read), "{read} of 1000 were read");
}
