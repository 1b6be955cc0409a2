//! The encoding of a run of facts.

use anyhow::{Context, Result, ensure};

use crate::facts::{Fact, Seq};

/// No batch that we write comes near this, so a larger one is damage and is not unpacked.
const LARGEST: usize = 64 << 20;

/// Facts on their way into one column of a batch.
#[derive(Default)]
pub struct Column(Vec<u8>);

impl Column {
    /// Adds the fact that stands `offset` places after the batch's first.
    pub fn push(&mut self, offset: u32, fact: &Fact) -> Result<()> {
        postcard::to_io(&(offset, fact), &mut self.0)?;
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn pack(&self) -> Vec<u8> {
        lz4_flex::compress_prepend_size(&self.0)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

pub fn unpack(first: Seq, packed: &[u8]) -> Result<Vec<(Seq, Fact)>> {
    let (size, body) = lz4_flex::block::uncompressed_size(packed)?;
    ensure!(size <= LARGEST, "it claims to hold {size} bytes");
    let bytes = lz4_flex::decompress(body, size)?;
    let (mut rest, mut facts) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        let ((offset, fact), after): ((u32, Fact), _) = postcard::take_from_bytes(rest)?;
        facts.push((first.checked_add(offset.into()).context("a fact's number overflows")?, fact));
        rest = after;
    }
    Ok(facts)
}

/// The next link of the hash chain, which covers everything stored up to the end of a batch.
pub fn link(previous: &[u8; 32], first: Seq, count: u32, outline: &[u8], files: &[u8]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(previous).update(&first.to_le_bytes()).update(&count.to_le_bytes());
    hasher.update(&(outline.len() as u64).to_le_bytes()).update(outline).update(files);
    hasher.finalize().into()
}

/// Where the chain begins.
pub fn anchor(header: &str) -> [u8; 32] {
    blake3::hash(header.as_bytes()).into()
}
