//! Reading a recording, live or ended.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};

use super::batch::{self, Head};
use super::{APPLICATION_ID, FORMAT};
use crate::error::hinted;
use crate::facts::{BatchIndex, Fact, Header, Seq, Status};

/// A recording as it stood when it was opened. Facts that arrive later are not seen, so every pass
/// over it agrees. Keep it open briefly: a collector cannot fold its log while a reader is there.
pub struct Journal {
    db: Mutex<Connection>,
    path: PathBuf,
    header: Header,
    status: Status,
    /// The number of the last batch's first fact.
    last_batch: i64,
    facts: u64,
    anchor: [u8; 32],
    digest: String,
    /// Filled by the first pass over the batches.
    entries: OnceLock<Vec<Entry>>,
}

impl Journal {
    /// Opens a recording without asking its collector, so that a live one seems cut off.
    pub fn peek(path: &Path) -> Result<Journal> {
        Journal::open(path, |_| Ok(false))
    }

    /// `is_live` is asked about a recording that has no seal, before its facts are counted.
    pub fn open(path: &Path, is_live: impl Fn(&Header) -> Result<bool>) -> Result<Journal> {
        let db = connect(path)?;
        let damaged = || format!("{} is damaged", path.display());
        let header: String = db
            .query_row("SELECT header FROM recording", [], |row| row.get(0))
            .with_context(damaged)?;
        let anchor = batch::anchor(&header);
        let header: Header = serde_json::from_str(&header).with_context(damaged)?;
        let seal = || {
            db.query_row("SELECT digest FROM recording", [], |row| {
                row.get::<_, Option<[u8; 32]>>(0)
            })
        };
        let is_live = seal().with_context(damaged)?.is_none() && is_live(&header)?;
        // The collector may have ended it in between.
        let seal = seal().with_context(damaged)?;
        let status = match (seal, is_live) {
            (Some(_), _) => Status::Ended,
            (None, true) => Status::Live,
            (None, false) => Status::Cut,
        };
        let last = "SELECT first, count, digest FROM batches ORDER BY first DESC LIMIT 1";
        let (last_batch, count, digest): (i64, u32, [u8; 32]) = db
            .query_row(last, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
            .optional()
            .with_context(damaged)?
            .unwrap_or((1, 0, anchor));
        if seal.is_some_and(|seal| seal != digest) {
            return Err(broken(path));
        }
        let facts = (last_batch.max(1) as u64 - 1) + u64::from(count);
        let digest = blake3::Hash::from(digest).to_string();
        Ok(Journal {
            db: Mutex::new(db),
            path: path.to_owned(),
            header,
            status,
            last_batch,
            facts,
            anchor,
            digest,
            entries: OnceLock::new(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn status(&self) -> Status {
        self.status
    }

    /// How many facts it holds.
    pub fn facts(&self) -> u64 {
        self.facts
    }

    /// The end of the hash chain, in hexadecimal. It is final once the recording has ended.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The bytes of a version, which are read only now.
    pub fn copy(&self, stored: &crate::facts::version::Stored) -> Result<Vec<u8>> {
        super::copies::load(&self.db.lock().unwrap_or_else(|it| it.into_inner()), stored)
    }

    /// Visits, in order, every fact that is not a file event.
    pub fn outline(&self, visit: impl FnMut(Seq, Fact) -> Result<()>) -> Result<()> {
        self.scan(|_, head| batch::unpack(head.first, head.outline), visit)
    }

    /// Visits every fact, in order. `visit` must not read the journal.
    pub fn all(&self, visit: impl FnMut(Seq, Fact) -> Result<()>) -> Result<()> {
        let both = |db: &Connection, head: &Head| {
            let files = batch::files(db, head.first, &head.files_digest)?;
            let mut facts = batch::unpack(head.first, &files)?;
            facts.append(&mut batch::unpack(head.first, head.outline)?);
            facts.sort_by_key(|(seq, _)| *seq);
            Ok(facts)
        };
        self.scan(both, visit)
    }

    /// Visits, in order, the file events of each batch that is `wanted`.
    pub fn file_events(
        &self,
        wanted: impl Fn(BatchIndex) -> bool,
        mut visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        if self.entries.get().is_none() {
            self.scan(|_, _| Ok(Vec::new()), |_, _| Ok(()))?;
        }
        for Entry { first, end, files_digest, keys } in self.entries.get().into_iter().flatten() {
            if wanted(BatchIndex { first: *first, last: end - 1, keys }) {
                let files = batch::files(&self.db(), *first, files_digest);
                let facts = files.and_then(|files| batch::unpack(*first, &files));
                let facts = facts.with_context(|| self.damaged(*first))?;
                facts.into_iter().try_for_each(|(seq, fact)| visit(seq, fact))?;
            }
        }
        Ok(())
    }

    /// Each batch that is read is held against its digest, so damage never passes for a fact.
    fn scan(
        &self,
        read: impl Fn(&Connection, &Head) -> Result<Vec<(Seq, Fact)>>,
        mut visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        let query =
            format!("SELECT {} FROM batches WHERE first <= ? ORDER BY first", Head::COLUMNS);
        let db = self.db();
        let mut statement = db.prepare(&query).with_context(|| self.damaged(1))?;
        let mut rows = statement.query([self.last_batch])?;
        let (mut next, mut link, mut entries) = (1, self.anchor, Vec::new());
        while let Some(row) = rows.next().with_context(|| self.damaged(next))? {
            let step = |link| -> Result<_> {
                ensure!(row.get::<_, i64>(0)? == next as i64, "it is missing");
                let head = Head::read(row, next, link)?;
                Ok((read(&db, &head)?, head))
            };
            let (facts, head) = step(&mut link).with_context(|| self.damaged(next))?;
            let Head { first, files_digest, keys, .. } = head;
            next = head.end();
            if self.entries.get().is_none() {
                entries.push(Entry {
                    first,
                    end: next,
                    files_digest,
                    keys: keys.as_chunks().0.into(),
                });
            }
            facts.into_iter().try_for_each(|(seq, fact)| visit(seq, fact))?;
        }
        self.entries.get_or_init(|| entries);
        Ok(())
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        self.db.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn damaged(&self, first: Seq) -> String {
        format!("{} is damaged in the batch at fact {first}", self.path.display())
    }
}

/// What it takes to decide on a batch's file events, and to check them.
struct Entry {
    first: Seq,
    end: Seq,
    files_digest: [u8; 32],
    keys: Vec<[u8; 4]>,
}

fn broken(path: &Path) -> anyhow::Error {
    hinted(format!("{} is damaged", path.display()), "`turntrace verify` says how.")
}

/// Whether the error is the file's fault. If not, it cannot be reached, or was never a recording that
/// this release reads.
pub fn is_damage(error: &anyhow::Error, path: &Path) -> bool {
    let is_named_so = path.extension().is_some_and(|extension| extension == super::EXTENSION);
    match crate::error::hint(error) {
        Some(hint) => is_named_so && hint != UPGRADE,
        None => !error.is::<std::io::Error>(),
    }
}

const UPGRADE: &str = "Upgrade turntrace to read it.";

/// Opens the file for reading, once it is known to be a recording in a format that we read.
pub(super) fn connect(path: &Path) -> Result<Connection> {
    let shown = path.display();
    let foreign =
        || hinted(format!("{shown} is not a recording"), "`turntrace list` shows the recordings.");
    // SQLite says only "unable to open", and would wait for ever on a FIFO.
    if !std::fs::metadata(path).with_context(|| format!("cannot read {shown}"))?.is_file() {
        return Err(foreign());
    }
    std::fs::File::open(path).with_context(|| format!("cannot read {shown}"))?;
    let db = open(path).with_context(|| format!("cannot read {shown}"))?;
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    match pragma("application_id") {
        Ok(id) if id == i64::from(APPLICATION_ID) => {}
        Err(error) if error.sqlite_error_code() != Some(ErrorCode::NotADatabase) => {
            return Err(error).with_context(|| format!("cannot read {shown}"));
        }
        _ => return Err(foreign()),
    }
    match pragma("user_version")? {
        version if version == i64::from(FORMAT) => Ok(db),
        version => Err(hinted(
            format!(
                "{shown} is a recording of format {version}, and this turntrace reads format {FORMAT}"
            ),
            UPGRADE,
        )),
    }
}

fn open(path: &Path) -> Result<Connection> {
    let connect = |options: &str| -> Result<Connection> {
        let escaped: String = std::path::absolute(path)?
            .as_os_str()
            .as_bytes()
            .iter()
            .map(|byte| format!("%{byte:02X}"))
            .collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_NO_MUTEX
            | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("file:{escaped}{options}"), flags)?;
        db.busy_timeout(Duration::from_secs(10))?;
        // The file may come from anyone, and a view in a table's place could run without end.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        Ok(db)
    };
    let db = connect("")?;
    // A file that expects a log and has none cannot be opened where we may not make one. No collector
    // is writing to such a file.
    let failure =
        db.execute_batch("PRAGMA schema_version").err().and_then(|error| error.sqlite_error_code());
    let has_log = || Path::new(&OsString::from_iter([path.as_os_str(), "-wal".as_ref()])).exists();
    match failure {
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) if !has_log() => connect("?immutable=1"),
        _ => Ok(db),
    }
}
