//! The hash chain from a recording's header to its seal. Nothing is read from a file but along it.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OptionalExtension, Row};

use super::column::{LARGEST, Unpacked, Unpacker};
use super::database::{self, Format};
use super::wire::Input;
use super::{v1, v2};
use crate::facts::{Header, Seq};

pub type Digest = [u8; 32];

/// The weight of the longest command line that the kernel takes.
const HEADER_WEIGHT: u64 = 64 << 20;

/// Where the chain begins.
pub fn anchor(header: &[u8]) -> Digest {
    blake3::hash(header).into()
}

/// A stored batch, less its file events. Those are the bulk, and are read only when they are wanted.
pub struct Head<'a> {
    pub first: Seq,
    pub count: u32,
    pub files_digest: Digest,
    pub keys: &'a [u8],
    pub outline: &'a [u8],
}

impl<'a> Head<'a> {
    /// The columns that [`Head::read`] takes.
    const COLUMNS: &'static str = "first, count, files_digest, keys, outline, digest";

    /// Takes the row that should follow the link `previous` and start at fact `first`, and moves the
    /// link on.
    fn read(row: &'a Row, first: Seq, previous: &mut Digest) -> Result<Head<'a>> {
        let (keys, outline) = (row.get_ref(3)?.as_blob()?, row.get_ref(4)?.as_blob()?);
        let head = Head { first, count: row.get(1)?, files_digest: row.get(2)?, keys, outline };
        *previous = head.link(previous);
        ensure!(*previous == row.get::<_, Digest>(5)?, "it does not match its digest");
        ensure!((1..=LARGEST).contains(&(head.count as usize)), "it claims {} facts", head.count);
        Ok(head)
    }

    /// The next link of the hash chain, which covers everything stored up to the end of the batch.
    pub fn link(&self, previous: &Digest) -> Digest {
        let mut hasher = blake3::Hasher::new();
        hasher.update(previous).update(&self.first.to_le_bytes()).update(&self.count.to_le_bytes());
        hasher.update(&self.files_digest).update(blake3::hash(self.keys).as_bytes());
        hasher.update(blake3::hash(self.outline).as_bytes()).finalize().into()
    }
}

/// What it takes to decide on a batch's file events, and to check them.
pub struct Entry {
    pub numbers: std::ops::Range<Seq>,
    pub keys: Vec<[u8; 4]>,
    files_digest: Digest,
    file_count: u64,
    /// The link that the next batch follows, and whether none may.
    link: Digest,
    ends: bool,
    /// As [`Chain::is_newer`].
    may_skip: bool,
}

/// What the file says of its own end. It holds only once [`Chain::walk`] has got there.
#[derive(Clone, Copy, Default)]
pub struct Tail {
    pub facts: u64,
    pub digest: Digest,
    pub seal: Option<Digest>,
}

/// What a file's header says.
pub struct Beginning {
    pub header: Header,
    /// Whether the header holds more than this release can read.
    pub skipped: bool,
}

pub struct Chain {
    pub db: Connection,
    pub format: Format,
    /// Whether its writer knew kinds or fields of facts that this release does not.
    pub is_newer: bool,
    pub tail: Tail,
    anchor: Digest,
}

impl Chain {
    pub fn new(db: Connection, format: Format) -> Result<(Chain, Beginning)> {
        database::check_tables(&db)?;
        let read = |row: &Row| -> Result<_> {
            let bytes = row.get_ref(0)?.as_bytes()?;
            ensure!(bytes.len() <= LARGEST, "it has {} bytes", bytes.len());
            let mut input = Input::new(bytes, HEADER_WEIGHT);
            let (header, is_newer) = match format {
                Format::One => (v1::take_header(&mut input)?, false),
                Format::Two => v2::take_header(&mut input)?,
            };
            Ok((Beginning { header, skipped: input.skipped }, is_newer, anchor(bytes)))
        };
        let read = db.query_one("SELECT header FROM recording", [], |row| Ok(read(row)));
        let (beginning, is_newer, anchor) =
            read.map_err(anyhow::Error::from).flatten().context("its header is unreadable")?;
        let mut chain = Chain { db, format, is_newer, anchor, tail: Tail::default() };
        chain.find_tail()?;
        Ok((chain, beginning))
    }

    /// Moves the tail to where the file ends now.
    pub fn find_tail(&mut self) -> Result<()> {
        // A collector stores the last batch and the seal at once.
        let db = self.db.transaction()?;
        let seal = db.query_row("SELECT digest FROM recording", [], |row| row.get(0))?;
        let last = "SELECT first, count, digest FROM batches ORDER BY first DESC LIMIT 1";
        let (first, count, digest): (i64, u32, Digest) = db
            .query_row(last, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
            .optional()?
            .unwrap_or((1, 0, self.anchor));
        self.tail = Tail { facts: (first.max(1) as u64 - 1) + u64::from(count), digest, seal };
        Ok(())
    }

    /// Visits each batch's outline, and with `files` its file events, for as long as `visit` gives true.
    /// It begins `after` a batch that was read before. The error says what is wrong first.
    pub fn walk(
        &self,
        after: Option<&Entry>,
        unpacker: &mut Unpacker,
        files: bool,
        mut visit: impl FnMut(Entry, Unpacked, Unpacked) -> Result<bool>,
    ) -> Result<()> {
        let rest = "FROM batches NOT INDEXED WHERE first >= ? ORDER BY first";
        let mut statement = self.db.prepare(&format!("SELECT {} {rest}", Head::COLUMNS))?;
        let mut rows = statement.query([after.map_or(i64::MIN, |it| it.numbers.end as i64)])?;
        let (mut next, mut link, mut has_ended) =
            after.map_or((1, self.anchor, false), |it| (it.numbers.end, it.link, it.ends));
        while link != self.tail.digest {
            let Some(row) = rows.next()? else { bail!("fact {next} is missing") };
            let first: i64 = row.get(0)?;
            ensure!(
                first == next as i64,
                "fact {next} is missing: the next batch starts at {first}"
            );
            ensure!(!has_ended, "it goes on after its end");
            let mut step = || {
                let head = Head::read(row, next, &mut link)?;
                let numbers = next..next + Seq::from(head.count);
                let outline = unpacker.unpack(numbers.clone(), false, head.outline)?;
                (next, has_ended) = (numbers.end, outline.ends);
                let (keys, file_count) =
                    (head.keys.as_chunks().0, u64::from(head.count) - outline.count);
                let entry = Entry {
                    numbers,
                    keys: keys.into(),
                    files_digest: head.files_digest,
                    file_count,
                    link,
                    ends: has_ended,
                    may_skip: self.is_newer,
                };
                let files = match files {
                    true => entry.files(&self.packed_files(&entry)?, unpacker)?,
                    false => Unpacked::default(),
                };
                visit(entry, outline, files)
            };
            if !step().map_err(|error| altered(first as Seq, error))? {
                return Ok(());
            }
        }
        ensure!(next - 1 == self.tail.facts, "its last batch is misnumbered");
        match self.tail.seal {
            Some(seal) if seal != link || !has_ended => {
                bail!("it was cut off after fact {}, or its seal was altered", next - 1)
            }
            None if has_ended => bail!("its seal was removed"),
            _ => Ok(()),
        }
    }

    pub fn packed_files(&self, entry: &Entry) -> Result<Vec<u8>> {
        let mut statement = self.db.prepare_cached("SELECT files FROM batches WHERE first = ?")?;
        let mut rows = statement.query([entry.numbers.start as i64])?;
        Ok(rows.next()?.context("it has gone")?.get_ref(0)?.as_blob()?.into())
    }
}

impl Entry {
    /// The file events that [`Chain::packed_files`] gave.
    pub fn files(&self, packed: &[u8], unpacker: &mut Unpacker) -> Result<Unpacked> {
        ensure!(blake3::hash(packed) == self.files_digest, "it does not match its digest");
        let files = unpacker.unpack(self.numbers.clone(), true, packed)?;
        ensure!(files.count == self.file_count, "its facts are misnumbered");
        ensure!(self.may_skip || files.skipped.is_empty(), "it holds what its writer did not know");
        Ok(files)
    }
}

/// Says in which batch an error was met.
pub fn altered(first: Seq, error: anyhow::Error) -> anyhow::Error {
    match first {
        _ if crate::error::hint(&error).is_some() => error,
        1 => error.context("the header or the first batch was altered"),
        _ => error.context(format!("the batch at fact {first} was altered")),
    }
}
