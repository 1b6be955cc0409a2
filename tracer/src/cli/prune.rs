//! `turntrace prune`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::{Span, Timestamp, Zoned};

use crate::collector::front::privilege::name_for_root;
use crate::error::hinted;
use crate::journal::conversations;
use crate::journal::store::Store;
use crate::report::{self, text};

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("rule").required(true).multiple(true),
    after_help = "With both rules, a recording goes only if both let it. A live recording always stays."
)]
pub struct Prune {
    /// Remove those that began longer ago than this, such as 30d, 12h or 2w
    #[arg(long, value_name = "AGE", group = "rule", value_parser = cutoff)]
    older_than: Option<Timestamp>,

    /// Keep this many of the newest
    #[arg(long, value_name = "N", group = "rule")]
    keep: Option<usize>,

    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub fn run(self, store: &Store) -> Result<()> {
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
        for (path, started_at) in readable.into_iter().skip(self.keep.unwrap_or(0)) {
            let is_old = self
                .older_than
                .is_none_or(|cutoff| i128::from(started_at) < cutoff.as_nanosecond());
            if !is_old || report::is_live(&path) {
                continue;
            }
            if !self.dry_run {
                outcome = remove(&path);
            }
            if outcome.is_err() {
                break;
            }
            lines.push(format!("{verb} {}", path.display()));
        }
        store.folders().iter().filter(|_| !self.dry_run).for_each(|it| conversations::tidy(it));
        let summary = format!("{verb} {} of {total} recordings", lines.len());
        for line in lines.iter().chain(&unreadable).chain(outcome.is_ok().then_some(&summary)) {
            writeln!(std::io::stdout(), "{}", text::safe(line))?;
        }
        outcome
    }
}

fn remove(path: &Path) -> Result<()> {
    // The recording itself goes first: without its log it would open, and lack its end.
    for suffix in ["", "-wal", "-shm"] {
        let file =
            PathBuf::from(std::ffi::OsString::from_iter([path.as_os_str(), suffix.as_ref()]));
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

/// The moment that was `age` ago.
pub fn cutoff(age: &str) -> Result<Timestamp, &'static str> {
    let span: Span = age.parse().map_err(|_| "give a number and a unit, such as 30d, 12h or 2w")?;
    if span.is_negative() {
        return Err("an age cannot be negative");
    }
    Ok(Zoned::now().saturating_sub(span).timestamp())
}
