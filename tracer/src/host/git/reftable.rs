//! Reads a stack of reftables, git's binary store of refs and their logs.
//!
//! The format is that of git's `Documentation/technical/reftable`. Blocks are read in order, so
//! their indexes are of no use here.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};
use gix::ObjectId;
use gix::hash::Kind;

use super::names::{is_special, on_disk};

/// The most that a stack may hold on disk, and that its names or its logs may unpack to.
const MOST_BYTES: usize = 256 << 20;
/// Git may merge tables between our reading their list and opening them.
const TRIES: usize = 5;

#[derive(Clone)]
pub enum Target {
    Object(ObjectId),
    Symbolic(BString),
}

/// One move of a ref. An ID is all zeros where the ref did not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub old: ObjectId,
    pub new: ObjectId,
    /// Seconds since 1970.
    pub time: i64,
    pub message: BString,
}

pub struct Stack {
    /// Oldest first.
    tables: Vec<Vec<u8>>,
    hash: Kind,
}

impl Stack {
    pub fn read(folder: &Path, hash: Kind) -> Result<Stack> {
        let mut tries = 1;
        loop {
            match tables(folder) {
                Err(error) if error.kind() == ErrorKind::NotFound && tries < TRIES => tries += 1,
                tables => {
                    return Ok(Stack {
                        tables: tables.context("cannot read its reftables")?,
                        hash,
                    });
                }
            }
        }
    }

    /// The refs whose names pass the test.
    pub fn refs(&self, wanted: impl Fn(&[u8]) -> bool) -> Result<BTreeMap<BString, Target>> {
        let mut refs = BTreeMap::new();
        self.records(b'r', |name, kind, rest| {
            rest.number()?;
            let target = match kind {
                0 => None,
                1 => Some(Target::Object(rest.id(self.hash)?)),
                // An annotated tag, and then what it tags.
                2 => Some(Target::Object(rest.id(self.hash).and(rest.id(self.hash))?)),
                3 => Some(Target::Symbolic(rest.string()?.into())),
                _ => bail!("a ref is of the unknown type {kind}"),
            };
            match target {
                Some(target) if wanted(name) => refs.insert(name.into(), target),
                _ => refs.remove(name.as_bstr()),
            };
            Ok(())
        })?;
        Ok(refs)
    }

    /// The moves of the ref `name`, newest first.
    pub fn log(&self, name: &[u8]) -> Result<Vec<Move>> {
        let mut moves = BTreeMap::new();
        self.records(b'g', |key, kind, rest| {
            ensure!(kind <= 1, "a log record is of the unknown type {kind}");
            let entry = (kind == 1).then(|| rest.log_entry(self.hash)).transpose()?;
            // After the name comes a number that is lower for later moves.
            if let Some([0, order @ ..]) = key.strip_prefix(name) {
                moves.insert(order.to_vec(), entry);
            }
            Ok(())
        })?;
        // A move from nothing to nothing only says that there is a log.
        let is_real = |entry: &Move| !entry.old.is_null() || !entry.new.is_null();
        Ok(moves.into_values().flatten().filter(is_real).collect())
    }

    /// Visits the key and type of each record in the blocks of one type. The visitor reads its value.
    fn records(
        &self,
        section: u8,
        mut visit: impl FnMut(&[u8], u8, &mut Bytes) -> Result<()>,
    ) -> Result<()> {
        let mut budget = MOST_BYTES;
        let mut block = |block: &[u8]| {
            budget = budget.checked_sub(block.len()).context("it unpacks to too much")?;
            let (rest, restarts) = block.split_last_chunk().context("a block is cut short")?;
            let length = rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*restarts)));
            let mut rest = Bytes(&rest[..length.context("a block is cut short")?]);
            let mut key = Vec::new();
            while !rest.0.is_empty() {
                let (shared, more) = (rest.number()?, rest.number()?);
                ensure!(shared <= key.len(), "a name shares more than there is");
                budget = budget.checked_sub(shared).context("it unpacks to too much")?;
                key.truncate(shared);
                key.extend_from_slice(rest.take(more >> 3)?);
                visit(&key, (more & 7) as u8, &mut rest)?;
            }
            Ok(())
        };
        let each = |table: &Vec<u8>| blocks(table, self.hash, section, &mut block);
        self.tables.iter().try_for_each(each).context("a reftable is damaged")
    }
}

fn tables(folder: &Path) -> std::io::Result<Vec<Vec<u8>>> {
    let mut budget = MOST_BYTES;
    let mut read = |name: &[u8]| {
        let path = folder.join(on_disk(name));
        if name.contains(&b'/') || is_special(&path) {
            return Err(std::io::Error::other(format!("{:?} is not a table", name.as_bstr())));
        }
        let length = usize::try_from(path.metadata()?.len()).unwrap_or(usize::MAX);
        budget = budget.checked_sub(length).ok_or(ErrorKind::FileTooLarge)?;
        std::fs::read(path)
    };
    read(b"tables.list")?.lines().filter(|name| !name.is_empty()).map(read).collect()
}

/// Visits what follows the header in each block of one type.
fn blocks(
    table: &[u8],
    hash: Kind,
    section: u8,
    visit: &mut impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (header, own_hash) = match (table.get(..5), table.get(24..28)) {
        (Some(b"REFT\x01"), _) => (24, Kind::Sha1),
        (Some(b"REFT\x02"), Some(b"sha1")) => (28, Kind::Sha1),
        (Some(b"REFT\x02"), Some(b"s256")) => (28, Kind::Sha256),
        _ => bail!("its version is unknown"),
    };
    ensure!(own_hash == hash, "its hash is not the repository's");
    // The footer repeats the header, and has five positions and a checksum.
    let end = table.len().checked_sub(header + 44).filter(|end| *end >= header);
    let (body, footer) = table.split_at(end.context("it is cut short")?);
    let (fields, checksum) = footer.split_at(header + 40);
    let mut crc = flate2::Crc::new();
    crc.update(fields);
    let is_whole = crc.sum().to_be_bytes() == checksum && fields[..header] == body[..header];
    ensure!(is_whole, "its footer is wrong");

    let mut start = if section == b'g' { big_endian(&fields[header + 24..][..8]) } else { 0 };
    loop {
        // The first block has the file's header in it.
        let at = start.max(header);
        let Some((&[kind, a, b, c], rest)) = body.get(at..).and_then(<[u8]>::split_first_chunk)
        else {
            ensure!(at == body.len(), "a block is cut short");
            return Ok(());
        };
        ensure!(b"riog".contains(&kind), "a block is of an unknown type");
        if kind != section {
            return Ok(());
        }
        let length = big_endian(&[a, b, c]).checked_sub(at - start + 4);
        let length = length.context("a block is too short")?;
        if kind == b'g' {
            let (mut packed, mut block) = (flate2::bufread::ZlibDecoder::new(rest), Vec::new());
            packed.by_ref().take(length as u64 + 1).read_to_end(&mut block)?;
            ensure!(block.len() == length, "a block of logs has the wrong length");
            visit(&block)?;
            start = at + 4 + packed.total_in() as usize;
        } else {
            let (block, rest) = rest.split_at_checked(length).context("a block is cut short")?;
            visit(block)?;
            start = at + 4 + length + rest.iter().take_while(|padding| **padding == 0).count();
        }
    }
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

/// What is left of a block.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).context("a record is cut short")
    }

    /// Seven bits a byte, with one added at each step so that a number has only one spelling.
    fn number(&mut self) -> Result<usize> {
        let mut number = 0;
        loop {
            let byte = self.take(1)?[0];
            number |= usize::from(byte & 0x7f);
            if byte < 0x80 {
                return Ok(number);
            }
            let shifted = number.checked_add(1).and_then(|it| it.checked_mul(0x80));
            number = shifted.context("a number is too large")?;
        }
    }

    fn string(&mut self) -> Result<&'a [u8]> {
        let length = self.number()?;
        self.take(length)
    }

    fn id(&mut self, hash: Kind) -> Result<ObjectId> {
        Ok(ObjectId::from_bytes_or_panic(self.take(hash.len_in_bytes())?))
    }

    fn log_entry(&mut self, hash: Kind) -> Result<Move> {
        let (old, new) = (self.id(hash)?, self.id(hash)?);
        let (_name, _email) = (self.string()?, self.string()?);
        let (time, _zone) = (self.number()?.try_into()?, self.take(2)?);
        let message = self.string()?;
        Ok(Move { old, new, time, message: message.strip_suffix(b"\n").unwrap_or(message).into() })
    }
}
