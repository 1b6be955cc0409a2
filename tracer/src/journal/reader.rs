//! Reading a recording, live or ended.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};

use super::{APPLICATION_ID, FORMAT, batch};
use crate::error::hinted;
use crate::facts::{Fact, Header, Seq};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Its collector is at work.
    Live,
    /// Its collector stored a [`Fact::End`].
    Ended,
    /// Its collector is gone and did not end it: what followed its last fact was not recorded.
    Cut,
}

/// A recording as it stood when it was opened. Facts that arrive later are not seen, so every pass
/// over it agrees. Keep it open briefly: a collector cannot fold its log while a reader is there.
pub struct Journal {
    db: Connection,
    path: PathBuf,
    header: Header,
    status: Status,
    /// The number of the last batch's first fact.
    last_batch: i64,
    facts: u64,
    digest: String,
}

impl Journal {
    /// Opens a recording. Of a live one, it shows every event that happened before this call.
    pub fn open(path: &Path) -> Result<Journal> {
        Journal::open_with(path, crate::collector::client::flush)
    }

    /// Like [`Journal::open`], without waiting for a collector to store its latest events.
    pub fn peek(path: &Path) -> Result<Journal> {
        Journal::open_with(path, |header| Ok(crate::collector::client::is_listening(header)))
    }

    fn open_with(path: &Path, is_live: impl Fn(&Header) -> Result<bool>) -> Result<Journal> {
        let db = connect(path)?;
        let damaged = || format!("{} is damaged", path.display());
        let header: String = db
            .query_row("SELECT header FROM recording", [], |row| row.get(0))
            .with_context(damaged)?;
        let anchor = batch::anchor(&header);
        let header: Header = serde_json::from_str(&header).with_context(damaged)?;
        let sealed = || {
            db.query_row("SELECT digest IS NOT NULL FROM recording", [], |row| {
                row.get::<_, bool>(0)
            })
        };
        let status = if sealed().with_context(damaged)? {
            Status::Ended
        } else if is_live(&header)? {
            Status::Live
        } else if sealed().with_context(damaged)? {
            Status::Ended
        } else {
            Status::Cut
        };
        let last = "SELECT first, count, digest FROM batches ORDER BY first DESC LIMIT 1";
        let (last_batch, count, digest): (i64, u32, [u8; 32]) = db
            .query_row(last, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
            .optional()
            .with_context(damaged)?
            .unwrap_or((1, 0, anchor));
        let facts = (last_batch.max(1) as u64 - 1) + u64::from(count);
        let digest = blake3::Hash::from(digest).to_string();
        Ok(Journal { db, path: path.to_owned(), header, status, last_batch, facts, digest })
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

    /// Visits, in order, every fact that is not a file event.
    pub fn outline(&self, visit: impl FnMut(Seq, Fact) -> Result<()>) -> Result<()> {
        self.scan("outline", 1..=Seq::MAX, visit)
    }

    /// Visits, in order, the file events whose numbers are in `range`.
    pub fn file_events(
        &self,
        range: std::ops::RangeInclusive<Seq>,
        visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        self.scan("files", range, visit)
    }

    /// Visits every fact, in order.
    pub fn all(&self, visit: impl FnMut(Seq, Fact) -> Result<()>) -> Result<()> {
        self.scan("outline, files", 1..=Seq::MAX, visit)
    }

    fn scan(
        &self,
        columns: &str,
        range: std::ops::RangeInclusive<Seq>,
        mut visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        let damaged = || format!("{} is damaged", self.path.display());
        let query = format!(
            "SELECT first, {columns} FROM batches WHERE first <= ? AND first + count > ? ORDER BY first"
        );
        let mut statement = self.db.prepare(&query).with_context(damaged)?;
        let width = statement.column_count();
        let clamp = |seq: &Seq| i64::try_from(*seq).unwrap_or(i64::MAX);
        let mut rows =
            statement.query([clamp(range.end()).min(self.last_batch), clamp(range.start())])?;
        while let Some(row) = rows.next().with_context(damaged)? {
            let read = || -> Result<_> {
                let first = Seq::try_from(row.get::<_, i64>(0)?)?;
                let mut facts = batch::unpack(first, row.get_ref(1)?.as_blob()?)?;
                for column in 2..width {
                    facts.extend(batch::unpack(first, row.get_ref(column)?.as_blob()?)?);
                    facts.sort_by_key(|(seq, _)| *seq);
                }
                Ok(facts)
            };
            for (seq, fact) in read().with_context(damaged)? {
                if range.contains(&seq) {
                    visit(seq, fact)?;
                }
            }
        }
        Ok(())
    }
}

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
    let db = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    db.busy_timeout(Duration::from_secs(10))?;
    // The file may come from anyone, and a view in a table's place could run without end.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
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
            "Upgrade turntrace to read it.",
        )),
    }
}
