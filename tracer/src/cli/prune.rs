//! `turntrace prune`.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{Span, Timestamp, Zoned};

use crate::collector::front::privilege::name_for_root;
use crate::error::hinted;
use crate::journal::store::Store;
use crate::journal::{conversations, is_being_written};
use crate::report::{self, text};

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("rule").required(true).multiple(true),
    after_help = "With --older-than and --keep, a recording goes only if both let it. A live recording always stays."
)]
pub struct Prune {
    /// Remove those that began longer ago than this, such as 30d, 12h or 2w
    #[arg(long, value_name = "AGE", group = "rule", value_parser = age)]
    older_than: Option<Span>,

    /// Keep this many of the newest
    #[arg(long, value_name = "N", group = "rule")]
    keep: Option<usize>,

    /// Whatever those say, remove the oldest until the rest take no more than this
    #[arg(long, value_name = "BYTES", group = "rule")]
    max_size: Option<u64>,

    /// Go on for good, and prune again after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    repeat: Option<u64>,

    /// Say what would be removed, and remove nothing
    #[arg(long, conflicts_with = "repeat")]
    dry_run: bool,
}

impl Prune {
    pub fn run(self, store: &Store) -> Result<()> {
        self.once(store, true)?;
        while let Some(seconds) = self.repeat {
            std::thread::sleep(Duration::from_secs(seconds));
            self.once(store, false)?;
        }
        Ok(())
    }

    fn once(&self, store: &Store, is_first: bool) -> Result<()> {
        let (mut readable, mut unreadable) = (Vec::new(), Vec::new());
        for entry in store.entries()? {
            match entry.header {
                Ok(header) => readable.push((entry.path, header.started_at)),
                Err(error) => unreadable.push(format!("kept {:#}", error)),
            }
        }
        let (total, mut lines) = (readable.len(), Vec::new());
        let verb = if self.dry_run { "would remove" } else { "removed" };
        let mut outcome = Ok(());
        for path in self.choose(&readable) {
            if !self.dry_run {
                outcome = remove(path);
            }
            if outcome.is_err() {
                break;
            }
            lines.push(format!("{verb} {}", path.display()));
        }
        if lines.is_empty() && !is_first {
            return outcome;
        }
        store.folders().iter().filter(|_| !self.dry_run).for_each(|it| conversations::tidy(it));
        if !self.dry_run && !lines.is_empty() {
            // It has the commands of what was removed.
            store.row_cache().inspect(|cache| _ = std::fs::remove_file(cache));
        }
        let summary = format!("{verb} {} of {total} recordings", lines.len());
        for line in lines.iter().chain(&unreadable).chain(outcome.is_ok().then_some(&summary)) {
            writeln!(std::io::stdout(), "{}", text::safe(line))?;
        }
        outcome
    }

    /// Those that are to go, of the recordings with their starts, newest first.
    fn choose<'a>(&self, all: &'a [(PathBuf, i64)]) -> Vec<&'a Path> {
        let cutoff = self.older_than.map(|age| ago(age).as_nanosecond());
        let has_rule = self.keep.is_some() || cutoff.is_some();
        let (mut size, mut chosen) =
            (all.iter().map(|it| bytes_in(&it.0)).sum::<u64>(), Vec::new());
        for (place, (path, started_at)) in all.iter().enumerate().rev() {
            let is_old = has_rule
                && place >= self.keep.unwrap_or(0)
                && cutoff.is_none_or(|cutoff| i128::from(*started_at) < cutoff);
            let is_due = is_old || self.max_size.is_some_and(|most| size > most);
            if is_due && !is_being_written(path) && !report::is_live(path) {
                size = size.saturating_sub(bytes_in(path));
                chosen.push(path.as_path());
            }
        }
        chosen.reverse();
        chosen
    }
}

/// The recording itself comes first: without its log it would open, and lack its end.
fn files_of(path: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|end| OsString::from_iter([path.as_os_str(), end.as_ref()]).into())
}

fn bytes_in(path: &Path) -> u64 {
    files_of(path).iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum()
}

fn remove(path: &Path) -> Result<()> {
    for file in files_of(path) {
        match std::fs::remove_file(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(hinted(
                    format!("cannot remove {}: permission denied", file.display()),
                    format!(
                        "Recordings belong to root, so that an agent cannot remove them. Use `sudo {} prune`, or doas.",
                        name_for_root()
                    ),
                ));
            }
            outcome => outcome.with_context(|| format!("cannot remove {}", file.display()))?,
        }
    }
    Ok(())
}

fn age(text: &str) -> Result<Span, &'static str> {
    let span: Span =
        text.parse().map_err(|_| "give a number and a unit, such as 30d, 12h or 2w")?;
    if span.is_negative() { Err("an age cannot be negative") } else { Ok(span) }
}

fn ago(age: Span) -> Timestamp {
    Zoned::now().saturating_sub(age).timestamp()
}

/// The moment that was so long ago.
pub fn cutoff(text: &str) -> Result<Timestamp, &'static str> {
    age(text).map(ago)
}
