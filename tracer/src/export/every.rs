//! `export --every`: all the recordings of a store, as one stream.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashSet;
use jiff::Timestamp;

use super::job::Job;
use crate::console::interrupt;
use crate::facts::{Header, Seq, Status};
use crate::journal::is_damage;
use crate::journal::store::Store;
use crate::receipt::Scope;
use crate::report::follow::{POLL, grown};
use crate::report::text::safe;
use crate::report::walk::Walk;

/// How often a new file is tried while following: its collector may be just making it.
const TRIES: usize = 10;

/// A recording that is not yet written to its end.
struct Open {
    path: PathBuf,
    walk: Walk,
    facts: Option<Seq>,
    tries: usize,
}

/// Oldest first, from those that began at `since`. With `follow` it returns only on an error.
pub fn every(
    out: &mut dyn Write,
    job: &mut Job,
    store: &Store,
    since: Option<Timestamp>,
    follow: bool,
) -> Result<()> {
    let is_old =
        |it: &Header| since.is_some_and(|at| i128::from(it.started_at) < at.as_nanosecond());
    let start = |job: &Job, path, tries| Open { path, walk: job.walk(), facts: None, tries };
    let entries = store.entries()?;
    let mut known: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    let wanted = entries.into_iter().rev().filter(|entry| !entry.header.as_ref().is_ok_and(is_old));
    let tries = if follow { TRIES } else { 1 };
    let mut open: Vec<_> = wanted.map(|entry| start(job, entry.path, tries)).collect();
    loop {
        for mut recording in std::mem::take(&mut open) {
            if !advance(out, job, &mut recording, follow)? {
                open.push(recording);
            }
        }
        out.flush()?;
        if !follow {
            return Ok(());
        }
        std::thread::sleep(POLL);
        let new = store.files()?.into_iter().filter(|path| known.insert(path.clone()));
        open.extend(new.map(|path| start(job, path, TRIES)));
    }
}

/// Writes what is new, and says whether that was all. One bad file does not stop the others.
fn advance(out: &mut dyn Write, job: &mut Job, it: &mut Open, follow: bool) -> Result<bool> {
    let report = match grown(&it.path, &mut it.facts) {
        Ok(Some(report)) => report,
        Ok(None) => return Ok(false),
        Err(error) => {
            it.tries -= 1;
            if it.tries == 0 {
                pass_over(&it.path, &error);
            }
            return Ok(it.tries == 0);
        }
    };
    let last = !follow || report.journal.status() != Status::Live;
    match job.step(out, &mut it.walk, &report, Scope::All, last) {
        Err(error) if is_damage(&error, &it.path) && crate::journal::verify(&it.path).is_err() => {
            pass_over(&it.path, &error);
            Ok(true)
        }
        done => done.map(|()| last),
    }
}

fn pass_over(path: &Path, error: &anyhow::Error) {
    interrupt(&safe(format!("warning: this export lacks {}: {error:#}", path.display())));
}
