//! `turntrace list`.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::output;
use crate::journal::store::{Entry, Store};
use crate::render::json::receipt::{self as json, Listed, Unreadable};
use crate::render::terminal;
use crate::report::Report;

/// How many of the newest the table searches. Each asks git, which is slow in a large repository.
const SEARCHED: usize = 50;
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

impl List {
    pub fn run(self, store: &Store) -> Result<()> {
        let (mut recordings, mut unreadable) = (Vec::new(), Vec::new());
        let searched = if self.all || self.json { usize::MAX } else { SEARCHED };
        let work = |at, entry: &Entry| read(&entry.path, at < searched);
        for (listed, error) in side_by_side(&store.entries()?, work) {
            recordings.extend(listed);
            unreadable.extend(error);
        }
        let list = json::List { schema: "turntrace.list/1", recordings, unreadable };
        match self.json {
            true => output::json(&list)?,
            false => output::text(&terminal::list(&list, searched, &output::layout()))?,
        }
        Ok(())
    }
}

/// One whose events are damaged is listed, and warned of.
fn read(path: &Path, is_searched: bool) -> (Option<Listed>, Option<Unreadable>) {
    let (listed, error) = match Report::peek(path) {
        Ok(report) => {
            let summary = is_searched.then(|| report.quick_summary()).transpose();
            let found = summary.as_ref().ok().and_then(Option::as_ref);
            (Some(Listed::new(&report.recording, path, found)), summary.err())
        }
        Err(error) => (None, Some(error)),
    };
    let file = path.display().to_string();
    (listed, error.map(|error| Unreadable { file, error: format!("{error:#}") }))
}

/// The results in the order of the `items`, worked out on every core.
fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let share = || -> Vec<_> {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        places.map_while(|at| Some((at, work(at, items.get(at)?)))).collect()
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut done = std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..cores.min(MOST_THREADS).min(items.len()))
            .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, share).ok())
            .collect();
        let mut done = share();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        }
        done
    });
    done.sort_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
