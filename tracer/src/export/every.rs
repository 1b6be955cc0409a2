//! `export --every`: all the recordings of a store, as one stream.

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use foldhash::HashSet;
use jiff::Timestamp;

use super::job::Job;
use super::resume::Resume;
use crate::console::interrupt;
use crate::facts::{Header, Status};
use crate::journal::store::Store;
use crate::journal::{is_being_written, is_damage};
use crate::receipt::Scope;
use crate::report::follow::{Growing, pause};
use crate::report::text::safe;
use crate::report::walk::Walk;

/// How often a new file is tried while following: its collector may be just making it.
const TRIES: usize = 10;

/// A recording that is not yet written to its end.
struct Open {
    growing: Growing,
    walk: Walk,
    tries: usize,
}

/// Oldest first, from those that began at `since`. With `follow` it returns only on an error.
pub fn every(
    out: &mut dyn Write,
    job: &mut Job,
    store: &Store,
    since: Option<Timestamp>,
    follow: bool,
    mut resume: Option<Resume>,
) -> Result<()> {
    let is_old =
        |it: &Header| since.is_some_and(|at| i128::from(it.started_at) < at.as_nanosecond());
    let start = |job: &Job, path: &Path, tries| Open {
        growing: Growing::new(path),
        walk: job.walk(),
        tries,
    };
    let entries = store.entries()?;
    let mut known: HashSet<_> = entries.iter().map(|entry| entry.path.clone()).collect();
    let wanted = entries.into_iter().rev().filter(|entry| !entry.header.as_ref().is_ok_and(is_old));
    let wanted = wanted.filter(|entry| !resume.as_ref().is_some_and(|it| it.has(&entry.path)));
    let tries = if follow { TRIES } else { 1 };
    let mut open: Vec<_> = wanted.map(|entry| start(job, &entry.path, tries)).collect();
    loop {
        let since = Instant::now();
        for mut recording in std::mem::take(&mut open) {
            match advance(out, job, &mut recording, follow)? {
                Progress::Waiting => open.push(recording),
                Progress::Whole => resume.iter_mut().for_each(|it| it.add(&recording.growing.path)),
                Progress::Left => {}
            }
        }
        out.flush()?;
        let stored = store.files()?;
        resume.iter_mut().try_for_each(|it| it.save(&stored))?;
        if !follow {
            return Ok(());
        }
        pause(since);
        let new = stored.iter().filter(|path| !known.contains(*path));
        open.extend(new.map(|path| start(job, path, TRIES)));
        known = stored.into_iter().collect();
    }
}

enum Progress {
    Waiting,
    /// It has ended, and all of it is written.
    Whole,
    /// No more of it is written, though there may be more.
    Left,
}

/// Writes what is new. One bad file does not stop the others.
fn advance(out: &mut dyn Write, job: &mut Job, it: &mut Open, follow: bool) -> Result<Progress> {
    let (look, path) = (it.growing.look(), &it.growing.path);
    let report = match look {
        Ok(Some(report)) => report,
        Ok(None) => return Ok(Progress::Waiting),
        Err(error) => {
            it.tries -= 1;
            return Ok(if it.tries == 0 { pass_over(path, &error) } else { Progress::Waiting });
        }
    };
    let is_over = report.journal.status() != Status::Live;
    let last = !follow || is_over;
    match job.step(out, &mut it.walk, &report, Scope::All, last) {
        Err(error) if is_damage(&error, path) && crate::journal::verify(path).is_err() => {
            Ok(pass_over(path, &error))
        }
        Err(error) => Err(error),
        Ok(()) if !last => {
            it.growing.put_back(report);
            Ok(Progress::Waiting)
        }
        // From another network namespace, a live recording seems cut off.
        Ok(()) if is_over && !is_being_written(path) => Ok(Progress::Whole),
        Ok(()) => Ok(Progress::Left),
    }
}

fn pass_over(path: &Path, error: &anyhow::Error) -> Progress {
    interrupt(&safe(format!("warning: this export lacks {}: {error:#}", path.display())));
    Progress::Left
}
