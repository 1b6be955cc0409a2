//! Appending facts to a recording.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, params};

use super::chain::{Digest, Head, anchor};
use super::column::{Column, has_overlong_name};
use super::copies::Packed;
use super::database::{APPLICATION_ID, FORMAT, SCHEMA};
use super::index::Index;
use super::{lock, v2};
use crate::facts::{Fact, Header, Loss, LossCause, Seq};

/// A batch is written once it holds this much, before compression.
const BATCH_BYTES: usize = 256 << 10;

pub struct Writer {
    db: Connection,
    /// The device and the inode of its file.
    identity: (u64, u64),
    _lock: std::fs::File,
    digest: Digest,
    /// The number of the first fact that is not yet on disk.
    first: Seq,
    count: u32,
    outline: Column,
    files: Column,
    index: Index,
    written: u64,
}

impl Writer {
    /// Starts a recording in a new file with the permissions `mode`.
    pub fn create(path: &Path, mode: u32, header: &Header) -> Result<Writer> {
        let open = |path: &Path| {
            Connection::open_with_flags(
                path,
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )
        };
        // A row leaves the rest of its last page empty, and copies are many and small.
        let page_size = if header.contents { 1024 } else { 4096 };
        let header = v2::put_header(header);
        // Under another name until it has its header, so that no reader meets half a recording.
        let draft = draft(path, mode)?;
        let db = open(&draft)?;
        db.execute_batch(&format!(
            "PRAGMA page_size = {page_size};
             PRAGMA synchronous = OFF;
             PRAGMA journal_mode = MEMORY;
             BEGIN;
             PRAGMA application_id = {APPLICATION_ID};
             PRAGMA user_version = {FORMAT};
             {SCHEMA}"
        ))?;
        db.execute("INSERT INTO recording (header) VALUES (?)", [&header])?;
        db.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
        drop(db);
        draft.persist_noclobber(path)?;
        let identity = identity(path)?;

        let db = open(path)?;
        db.busy_timeout(Duration::from_secs(1))?;
        // Readers may lack the right to make the log's files again, so closing must leave them.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        // Without syncs a crash of the machine can cost the recording, and a crash of ours cannot.
        db.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = 64")?;
        // The read opens the log now, while we have the right to create it.
        db.query_row("SELECT count(*) FROM batches", [], |_| Ok(()))?;
        let (outline, files, index) = Default::default();
        Ok(Writer {
            db,
            identity,
            _lock: lock::take(path).context("cannot lock its log")?,
            digest: anchor(&header),
            first: 1,
            count: 0,
            outline,
            files,
            index,
            written: 0,
        })
    }

    /// Adds a fact to the batch in memory. [`Writer::flush`] stores it.
    pub fn append(&mut self, fact: &Fact) {
        if let Fact::Event(event) = fact
            && has_overlong_name(fact)
        {
            let (time, process, cause) = (event.time, Some(event.process), LossCause::NameTooLong);
            return self.append(&Fact::Loss(Loss {
                from: time,
                to: time,
                count: 1,
                process,
                cause,
            }));
        }
        let column = if fact.is_file_event() { &mut self.files } else { &mut self.outline };
        column.push(self.count, fact);
        if let Fact::Event(event) = fact {
            self.index.add(event);
        }
        self.count += 1;
    }

    /// The number that the next fact gets.
    pub fn next_seq(&self) -> Seq {
        self.first + Seq::from(self.count)
    }

    /// Stores a copy at once, and appends the fact that vouches for it. After a failure there is neither.
    pub fn keep(&mut self, Packed { stored, bytes }: Packed) -> Result<()> {
        let mut insert = self.db.prepare_cached("INSERT INTO copies VALUES (?, ?)")?;
        insert.execute(params![stored.version.0, bytes])?;
        drop(insert);
        self.written += bytes.len() as u64;
        self.append(&Fact::Stored(stored));
        Ok(())
    }

    /// Whether the batch in memory is large enough to store.
    pub fn is_due(&self) -> bool {
        self.unwritten() >= BATCH_BYTES
    }

    pub fn unwritten(&self) -> usize {
        self.outline.out.bytes.len() + self.files.out.bytes.len()
    }

    /// How many bytes of facts and copies are stored.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Stores what was appended. After a failure it is still in memory, for another try.
    pub fn flush(&mut self) -> Result<()> {
        if self.count > 0 { self.store(false) } else { Ok(()) }
    }

    fn store(&mut self, seal: bool) -> Result<()> {
        let (keys, outline, files) = (&self.index.pack(), &self.outline.pack(), self.files.pack());
        let (first, count, files_digest) = (self.first, self.count, blake3::hash(&files).into());
        let digest = Head { first, count, files_digest, keys, outline }.link(&self.digest);
        let row = params![first as i64, count, digest, files_digest, keys, outline, files];
        let transaction = self.db.transaction()?;
        transaction
            .prepare_cached("INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?, ?)")?
            .execute(row)?;
        if seal {
            transaction.execute("UPDATE recording SET digest = ?", [digest])?;
        }
        transaction.commit()?;
        self.written += (keys.len() + outline.len() + files.len()) as u64;
        (self.digest, self.first, self.count) = (digest, self.first + Seq::from(self.count), 0);
        self.outline.clear();
        self.files.clear();
        self.index = Index::default();
        Ok(())
    }

    /// Whether `path`, where it was made, no longer leads to the recording.
    pub fn is_removed(&self, path: &Path) -> bool {
        identity(path)
            .map_or_else(|it| it.kind() != ErrorKind::PermissionDenied, |it| it != self.identity)
    }

    /// Like [`Writer::finish`], for one that was removed: it is written to `path` again.
    pub fn finish_as(mut self, path: &Path, mode: u32) -> Result<String> {
        self.store(true)?;
        let draft = draft(path, mode)?;
        self.db.execute("VACUUM INTO ?", [draft.to_str().context("its path is not UTF-8")?])?;
        // What is left of the old file's log must not pass for the new one's.
        for suffix in ["-wal", "-shm"] {
            let _ = std::fs::remove_file(OsString::from_iter([path.as_os_str(), suffix.as_ref()]));
        }
        draft.persist(path)?;
        Ok(blake3::Hash::from(self.digest).to_string())
    }

    /// Stores the rest, which ends with the [`Fact::End`], seals the recording and gives its digest.
    pub fn finish(mut self) -> Result<String> {
        self.store(true)?;
        // This folds the log into the one file. It fails while a reader is at work, and the
        // recording is then just as whole with its log beside it.
        for _ in 0..100 {
            if self.db.execute_batch("PRAGMA journal_mode = MEMORY").is_ok() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(blake3::Hash::from(self.digest).to_string())
    }
}

/// A new, empty file beside `path`.
fn draft(path: &Path, mode: u32) -> Result<tempfile::TempPath> {
    let folder = path.parent().context("a recording needs a folder")?;
    let draft = tempfile::Builder::new().prefix(".new-").tempfile_in(folder)?.into_temp_path();
    std::fs::set_permissions(&draft, PermissionsExt::from_mode(mode))?;
    Ok(draft)
}

fn identity(path: &Path) -> std::io::Result<(u64, u64)> {
    std::fs::metadata(path).map(|it| (it.dev(), it.ino()))
}
