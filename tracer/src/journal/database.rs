//! The SQLite file, which may come from anyone.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::error::hinted;

/// The version of the format that this release writes, kept in `PRAGMA user_version`.
pub const FORMAT: u32 = 2;

/// `PRAGMA application_id`: "TTRC".
pub const APPLICATION_ID: u32 = 0x5454_5243;

pub const EXTENSION: &str = "turntrace";

pub const SCHEMA: &str = "
    CREATE TABLE recording (header BLOB NOT NULL, digest BLOB);
    CREATE TABLE batches (
        first INTEGER PRIMARY KEY,
        count INTEGER NOT NULL,
        digest BLOB NOT NULL,
        files_digest BLOB NOT NULL,
        keys BLOB NOT NULL,
        outline BLOB NOT NULL,
        files BLOB NOT NULL
    );
    CREATE TABLE copies (version INTEGER PRIMARY KEY, bytes BLOB NOT NULL);";

/// The most that SQLite may allocate in a reader, whatever sizes the file claims.
const HEAP_LIMIT: usize = 256 << 20;

/// Reading a recording's table definitions takes under a millisecond.
const SCHEMA_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    One,
    Two,
}

const UPGRADE: &str = "Upgrade turntrace to read it.";
const MORE_MEMORY: &str = "Read it with a higher limit on memory, or on a larger machine.";

pub fn too_large() -> anyhow::Error {
    hinted("it would take over half of the memory that this process may have", MORE_MEMORY)
}

/// Whether the error is the file's fault. If not, it cannot be reached, or was never a recording that
/// this release reads.
pub fn is_damage(error: &anyhow::Error, path: &Path) -> bool {
    let is_named_so = path.extension().is_some_and(|extension| extension == EXTENSION);
    match crate::error::hint(error) {
        Some(hint) => is_named_so && hint != UPGRADE && hint != MORE_MEMORY,
        None => !error.is::<std::io::Error>(),
    }
}

/// Names the file in an error that was met inside it.
pub fn blame(path: &Path, error: anyhow::Error) -> anyhow::Error {
    let shown = path.display();
    match crate::error::hint(&error) {
        Some(_) => error.context(format!("cannot read {shown}")),
        None => error.context(format!("{shown} is damaged")),
    }
}

/// Opens the file for reading, once it is known to be a recording in a format that we read.
pub fn connect(path: &Path) -> Result<(Connection, Format)> {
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
        1 => Ok((db, Format::One)),
        2 => Ok((db, Format::Two)),
        version => Err(hinted(
            format!(
                "{shown} is a recording of format {version}, and this turntrace reads formats 1 to {FORMAT}"
            ),
            UPGRADE,
        )),
    }
}

/// Refuses tables that compute what they hold, or that cannot find a batch or a copy by its number.
pub fn check_tables(db: &Connection) -> Result<()> {
    const ARE_PLAIN: &str = "SELECT CASE
        WHEN EXISTS (SELECT 1 FROM sqlite_schema WHERE sql NOT LIKE 'CREATE TABLE %'
            AND sql NOT LIKE 'CREATE INDEX %' AND sql NOT LIKE 'CREATE UNIQUE INDEX %') THEN 0
        WHEN EXISTS (SELECT 1 FROM sqlite_schema AS it, pragma_table_xinfo(it.name) WHERE hidden) THEN 0
        WHEN EXISTS (SELECT 1 FROM pragma_table_xinfo('copies')
            WHERE name = 'version' AND NOT (type = 'INTEGER' AND pk = 1)) THEN 0
        ELSE EXISTS (SELECT 1 FROM pragma_table_xinfo('batches')
            WHERE name = 'first' AND type = 'INTEGER' AND pk = 1) END";
    // Waits for a collector's lock first, which is not the file's fault.
    db.execute_batch("BEGIN; PRAGMA schema_version")?;
    // SQLite reads a file's statistics along with its definitions, before anything can be checked.
    let ((done, waiting), handle) = (channel::<()>(), db.get_interrupt_handle());
    std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        if waiting.recv_timeout(SCHEMA_PATIENCE) == Err(RecvTimeoutError::Timeout) {
            handle.interrupt();
        }
    })?;
    let are_plain = db.query_row(ARE_PLAIN, [], |row| row.get::<_, bool>(0));
    drop(done);
    ensure!(
        are_plain.context("its tables are unreadable")?,
        "its tables are not those of a recording"
    );
    Ok(db.execute_batch("COMMIT")?)
}

/// SQLite's log, which lies beside the file while it is being recorded.
pub fn log_of(path: &Path) -> PathBuf {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    OsString::from_iter([path.as_os_str(), "-wal".as_ref()]).into()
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
        // A view in a table's place could run without end.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        db.execute_batch(&format!(
            "PRAGMA hard_heap_limit = {HEAP_LIMIT}; PRAGMA cell_size_check = ON"
        ))?;
        Ok(db)
    };
    let db = connect("")?;
    // A file that expects a log and has none cannot be opened where we may not make one. No collector
    // is writing to such a file.
    let failure =
        db.execute_batch("PRAGMA schema_version").err().and_then(|error| error.sqlite_error_code());
    match failure {
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) if !log_of(path).exists() => {
            connect("?immutable=1")
        }
        _ => Ok(db),
    }
}
