//! Appending facts to a recording.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, params};

use super::batch::{self, Column};
use super::{APPLICATION_ID, FORMAT};
use crate::facts::{Fact, Header, Seq};

const SCHEMA: &str = "
    CREATE TABLE recording (header TEXT NOT NULL, digest BLOB);
    CREATE TABLE batches (
        first INTEGER PRIMARY KEY,
        count INTEGER NOT NULL,
        digest BLOB NOT NULL,
        outline BLOB NOT NULL,
        files BLOB NOT NULL
    );";

/// A batch is written once it holds this much, before compression.
const BATCH_BYTES: usize = 256 << 10;

pub struct Writer {
    db: Connection,
    digest: [u8; 32],
    /// The number of the first fact that is not yet on disk.
    first: Seq,
    count: u32,
    outline: Column,
    files: Column,
    written: u64,
}

impl Writer {
    /// Starts a recording in `path`, which must be empty or absent.
    pub fn create(path: &Path, header: &Header) -> Result<Writer> {
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(path, flags)?;
        db.busy_timeout(Duration::from_secs(1))?;
        // Readers may lack the right to make the log's files again, so closing must leave them.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.execute_batch(&format!(
            "PRAGMA synchronous = OFF;
             PRAGMA application_id = {APPLICATION_ID};
             PRAGMA user_version = {FORMAT};
             PRAGMA cache_size = 64;
             {SCHEMA}"
        ))?;
        let header = serde_json::to_string(header)?;
        db.execute("INSERT INTO recording (header) VALUES (?)", [&header])?;
        // The read opens the log now, while we have the right to create it.
        db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")?;
        db.query_row("SELECT count(*) FROM batches", [], |_| Ok(()))?;
        let (outline, files) = Default::default();
        Ok(Writer {
            db,
            digest: batch::anchor(&header),
            first: 1,
            count: 0,
            outline,
            files,
            written: 0,
        })
    }

    /// Adds a fact to the batch in memory. [`Writer::flush`] stores it.
    pub fn append(&mut self, fact: &Fact) -> Result<()> {
        let column = if fact.is_file_event() { &mut self.files } else { &mut self.outline };
        column.push(self.count, fact)?;
        self.count += 1;
        Ok(())
    }

    /// Whether the batch in memory is large enough to store.
    pub fn is_due(&self) -> bool {
        self.unwritten() >= BATCH_BYTES
    }

    pub fn unwritten(&self) -> usize {
        self.outline.bytes() + self.files.bytes()
    }

    /// How many bytes of facts are stored.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Stores what was appended. After a failure it is still in memory, for another try.
    pub fn flush(&mut self) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let (outline, files) = (self.outline.pack(), self.files.pack());
        let digest = batch::link(&self.digest, self.first, self.count, &outline, &files);
        let row = params![self.first as i64, self.count, digest, outline, files];
        self.db.prepare_cached("INSERT INTO batches VALUES (?, ?, ?, ?, ?)")?.execute(row)?;
        self.written += (outline.len() + files.len()) as u64;
        (self.digest, self.first, self.count) = (digest, self.first + Seq::from(self.count), 0);
        self.outline.clear();
        self.files.clear();
        Ok(())
    }

    /// Stores the rest, seals the recording and gives its final digest.
    pub fn finish(mut self) -> Result<String> {
        self.flush()?;
        self.db
            .execute("UPDATE recording SET digest = ?", [self.digest])
            .context("cannot seal the recording")?;
        // This folds the log into the one file. It fails while a reader is at work, and the
        // recording is then just as whole with its log beside it.
        for _ in 0..100 {
            if self.db.execute_batch("PRAGMA journal_mode = DELETE").is_ok() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(blake3::Hash::from(self.digest).to_string())
    }
}
