//! The encoding of a run of facts.

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, Row};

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
    let (mut rest, mut facts) = (&bytes[..], Vec::with_capacity(size / 64));
    while !rest.is_empty() {
        let ((offset, fact), after): ((u32, Fact), _) = postcard::take_from_bytes(rest)?;
        facts.push((first.checked_add(offset.into()).context("a fact's number overflows")?, fact));
        rest = after;
    }
    Ok(facts)
}

/// A stored batch, less its file events. Those are the bulk, and are read only when they are wanted.
pub struct Head<'a> {
    pub first: Seq,
    pub count: u32,
    pub files_digest: [u8; 32],
    pub keys: &'a [u8],
    pub outline: &'a [u8],
}

impl<'a> Head<'a> {
    /// The columns that [`Head::read`] takes, and after them the batch's digest.
    pub const COLUMNS: &'static str = "first, count, files_digest, keys, outline, digest";

    /// Takes the row that should follow the link `previous` and start at fact `first`, and moves the
    /// link on.
    pub fn read(row: &'a Row, first: Seq, previous: &mut [u8; 32]) -> Result<Head<'a>> {
        let (keys, outline) = (row.get_ref(3)?.as_blob()?, row.get_ref(4)?.as_blob()?);
        let head = Head { first, count: row.get(1)?, files_digest: row.get(2)?, keys, outline };
        *previous = head.link(previous);
        ensure!(*previous == row.get::<_, [u8; 32]>(5)?, "it does not match its digest");
        Ok(head)
    }

    /// The next link of the hash chain, which covers everything stored up to the end of the batch.
    pub fn link(&self, previous: &[u8; 32]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(previous).update(&self.first.to_le_bytes()).update(&self.count.to_le_bytes());
        hasher.update(&self.files_digest).update(blake3::hash(self.keys).as_bytes());
        hasher.update(blake3::hash(self.outline).as_bytes()).finalize().into()
    }

    pub fn end(&self) -> Seq {
        self.first + Seq::from(self.count)
    }
}

/// The file events of the batch that starts at `first`, still packed.
pub fn files(db: &Connection, first: Seq, digest: &[u8; 32]) -> Result<Vec<u8>> {
    let mut statement = db.prepare_cached("SELECT files FROM batches WHERE first = ?")?;
    let mut rows = statement.query([first as i64])?;
    let packed = rows.next()?.context("it has gone")?.get_ref(0)?.as_blob()?;
    ensure!(blake3::hash(packed) == *digest, "it does not match its digest");
    Ok(packed.to_vec())
}

/// Where the chain begins.
pub fn anchor(header: &str) -> [u8; 32] {
    blake3::hash(header.as_bytes()).into()
}
