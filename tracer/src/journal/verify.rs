//! Checking that a recording is as its collector wrote it.

use std::path::Path;

use anyhow::{Result, ensure};
use foldhash::HashSet;

use super::chain::{Chain, Entry};
use super::column::{Unpacked, Unpacker};
use super::copies;
use super::database::{self, Format};
use super::index::Index;
use crate::facts::Fact;

/// What an intact recording holds.
#[derive(Debug, PartialEq, Eq)]
pub struct Intact {
    pub id: String,
    pub facts: u64,
    pub digest: String,
    /// Whether its collector ended it. If not, nothing in the file shows whether its tail was cut off.
    pub sealed: bool,
}

/// Follows the hash chain from the header to the seal. The error says what is wrong first.
pub fn verify(path: &Path) -> Result<Intact> {
    let (db, format) = database::connect(path)?;
    let (chain, beginning) = Chain::new(db, format)?;
    let finding: String = chain.db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(finding == "ok", "SQLite finds it damaged: {finding}");
    // Later releases may add tables to format 2, and none adds any to format 1.
    let tables: u32 =
        chain.db.query_row("SELECT count(*) FROM sqlite_schema", [], |it| it.get(0))?;
    ensure!(format != Format::One || tables == 2, "its tables are not those of a recording");
    let mut versions = HashSet::default();
    chain.walk(None, &mut Unpacker::new(format), true, |entry, outline, files| {
        for (_, fact) in &outline.facts {
            if let Fact::Stored(stored) = fact {
                ensure!(versions.insert(stored.version), "it has two copies of one version");
                copies::load(&chain.db, stored)?;
            }
        }
        check(&entry, &outline, &files).map(|()| true)
    })?;
    Ok(Intact {
        id: beginning.header.id,
        facts: chain.tail.facts,
        digest: blake3::Hash::from(chain.tail.digest).to_string(),
        sealed: chain.tail.seal.is_some(),
    })
}

fn check(entry: &Entry, outline: &Unpacked, files: &Unpacked) -> Result<()> {
    let mut numbers = Vec::new();
    for Unpacked { facts, skipped, .. } in [outline, files] {
        numbers.extend(facts.iter().map(|it| it.0).chain(skipped.iter().map(|it| it.0)));
    }
    numbers.sort();
    numbers.dedup();
    ensure!(numbers.into_iter().eq(entry.numbers.clone()), "its facts are misnumbered");
    let mut index = Index::default();
    for (_, fact) in &files.facts {
        if let Fact::Event(event) = fact {
            index.add(event);
        }
    }
    // A key too many hides nothing, and may be that of a fact which this release cannot read.
    let is_stored = |key| entry.keys.binary_search(key).is_ok();
    let agrees = entry.keys.is_sorted() && index.pack().as_chunks().0.iter().all(is_stored);
    ensure!(agrees, "its index disagrees with its events");
    Ok(())
}
