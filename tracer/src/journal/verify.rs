//! Checking that a recording is as its collector wrote it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;

use super::batch::{self, Head};
use super::writer::SCHEMA;
use super::{Index, reader};
use crate::facts::{Fact, Header, Seq};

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
    let db = reader::connect(path)?;
    // One snapshot, however a live recording grows meanwhile.
    db.execute_batch("BEGIN")?;
    let finding: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    ensure!(finding == "ok", "SQLite finds it damaged: {finding}");
    let model = Connection::open_in_memory()?;
    model.execute_batch(SCHEMA)?;
    ensure!(tables(&db)? == tables(&model)?, "its tables are not those of a recording");

    let read_header =
        |row: &rusqlite::Row| Ok((row.get::<_, String>(0)?, row.get::<_, Option<[u8; 32]>>(1)?));
    let (header, seal) = db
        .query_one("SELECT header, digest FROM recording", [], read_header)
        .context("its header is unreadable")?;
    let mut digest = batch::anchor(&header);
    let header: Header = serde_json::from_str(&header).context("its header is unreadable")?;
    let (mut next, mut has_ended): (Seq, _) = (1, false);
    let mut batches =
        db.prepare(&format!("SELECT {} FROM batches ORDER BY first", Head::COLUMNS))?;
    let mut rows = batches.query([])?;
    while let Some(row) = rows.next()? {
        let first: i64 = row.get(0)?;
        ensure!(first == next as i64, "fact {next} is missing: the next batch starts at {first}");
        let mut check = || -> Result<()> {
            let head = Head::read(row, next, &mut digest)?;
            has_ended = check_facts(&head, &batch::files(&db, next, &head.files_digest)?)?;
            next = head.end();
            Ok(())
        };
        let what = if first == 1 {
            "the header or the first batch".into()
        } else {
            format!("the batch at fact {first}")
        };
        check().with_context(|| format!("{what} was altered"))?;
    }
    match seal {
        Some(seal) if seal != digest || !has_ended => {
            bail!("it was cut off after fact {}, or its seal was altered", next - 1)
        }
        // The end and the seal are stored together.
        None if has_ended => bail!("its seal was removed"),
        _ => {}
    }
    Ok(Intact {
        id: header.id,
        facts: next - 1,
        digest: blake3::Hash::from(digest).to_string(),
        sealed: seal.is_some(),
    })
}

fn tables(db: &Connection) -> Result<Vec<Option<String>>> {
    let mut statement = db.prepare("SELECT sql FROM sqlite_schema ORDER BY name")?;
    Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Gives whether the batch holds the recording's end.
fn check_facts(head: &Head, files: &[u8]) -> Result<bool> {
    let files = batch::unpack(head.first, files)?;
    let outline = batch::unpack(head.first, head.outline)?;
    let sorted = |column: &[(Seq, Fact)], files| {
        column.iter().all(|(_, fact)| fact.is_file_event() == files)
    };
    ensure!(sorted(&outline, false) && sorted(&files, true), "a fact is in the wrong column");
    let mut numbers: Vec<_> = outline.iter().chain(&files).map(|(seq, _)| *seq).collect();
    numbers.sort();
    ensure!(numbers.into_iter().eq(head.first..head.end()), "its facts are misnumbered");
    let mut index = Index::default();
    for (_, fact) in &files {
        if let Fact::Event(event) = fact {
            index.add(event);
        }
    }
    ensure!(index.pack() == head.keys, "its index disagrees with its events");
    Ok(matches!(outline.last(), Some((_, Fact::End(_)))))
}
