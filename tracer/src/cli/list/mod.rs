//! `turntrace list`.

mod cache;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::cache::Cache;
use super::output;
use crate::facts::Status;
use crate::host::cores::side_by_side;
use crate::host::invoker::invoking_user;
use crate::journal::store::{Stamp, Store};
use crate::render::json::receipt::{self as json, Listed, Unreadable};
use crate::render::terminal::{self, Row};
use crate::report::Report;

/// How many of the newest the table searches. Each asks git, which is slow in a large repository.
const SEARCHED: usize = 50;
/// With this many times as many, the others' rows are kept in a cache.
const CACHED: usize = 4;
/// Each holds a recording in memory.
const MOST_THREADS: usize = 8;

#[derive(clap::Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Search every recording for what needs a look, as --json does [default: the newest 50]
    #[arg(long)]
    all: bool,
}

/// What one file of the store gave. One whose events are damaged is listed, and warned of.
struct Read<T> {
    /// When it began, and what is shown of it.
    listed: Option<(i64, T)>,
    /// It can no longer change.
    is_sealed: bool,
    error: Option<Unreadable>,
}

impl List {
    pub fn run(self, store: &Store) -> Result<()> {
        if self.json {
            let all = side_by_side(
                &store.files()?,
                MOST_THREADS,
                || true,
                |_, path| read(path, true, |it| it),
            );
            let (recordings, unreadable) = newest_first(all);
            return output::json(&json::List {
                schema: "turntrace.list/1",
                recordings,
                unreadable,
            });
        }
        let searched = if self.all { usize::MAX } else { SEARCHED };
        let (rows, unreadable) = newest_first(rows(store, searched)?);
        output::text(&terminal::list(&rows, &unreadable, searched, &output::layout()))
    }
}

/// The newest `searched` are looked into.
fn rows(store: &Store, searched: usize) -> Result<Vec<Read<Row>>> {
    let (files, row) = (store.stamped()?, |it: Listed| Row::new(&it));
    // Under sudo its folder is the user's, and root must write nothing through a link there.
    let is_ours = invoking_user() == rustix::process::getuid().as_raw();
    let cache =
        Cache::open(store.row_cache().filter(|_| is_ours && files.len() / CACHED >= searched));
    // Those that were written last are mostly the newest, and are never taken from the cache.
    let first = |at, (path, stamp): &(PathBuf, Stamp)| match cache.get(path, *stamp) {
        Some(known) if at >= searched => Read { listed: Some(known), is_sealed: true, error: None },
        _ => read(path, at < searched, row),
    };
    let mut all: Vec<_> =
        files.iter().zip(side_by_side(&files, MOST_THREADS, || true, first)).collect();
    let is_final = |it: &&(_, Read<_>)| it.1.is_sealed && it.1.error.is_none();
    cache.save(
        all.iter().filter(is_final).filter_map(|(file, it)| Some((*file, it.listed.as_ref()?))),
    );
    all.sort_by_key(|((path, _), it)| (Reverse(it.listed.as_ref().map(|it| it.0)), path));
    for (at, ((path, _), it)) in all.iter_mut().enumerate() {
        match &mut it.listed {
            Some((_, listed)) if at >= searched => listed.look = None,
            Some((_, Row { look: None, .. })) if it.error.is_none() => *it = read(path, true, row),
            _ => {}
        }
    }
    Ok(all.into_iter().map(|it| it.1).collect())
}

fn read<T>(path: &Path, is_searched: bool, shown: impl Fn(Listed) -> T) -> Read<T> {
    let unreadable =
        |error| Unreadable { file: path.display().to_string(), error: format!("{error:#}") };
    let report = match Report::peek(path) {
        Ok(report) => report,
        Err(error) => {
            return Read { listed: None, is_sealed: false, error: Some(unreadable(error)) };
        }
    };
    let (recording, summary) = (&report.recording, is_searched.then(|| report.quick_summary()));
    let listed = Listed::new(recording, path, summary.as_ref().and_then(|it| it.as_ref().ok()));
    Read {
        listed: Some((recording.header.started_at, shown(listed))),
        is_sealed: recording.status == Status::Ended,
        error: summary.and_then(Result::err).map(unreadable),
    }
}

fn newest_first<T>(mut all: Vec<Read<T>>) -> (Vec<T>, Vec<Unreadable>) {
    all.sort_by_key(|it| Reverse(it.listed.as_ref().map(|it| it.0)));
    let unreadable = all.iter_mut().filter_map(|it| it.error.take()).collect();
    (all.into_iter().filter_map(|it| Some(it.listed?.1)).collect(), unreadable)
}
