//! Finding a recording, and feeding its facts to the code that does no I/O.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::claims::Events;
use crate::facts::{Seq, Status};
use crate::journal::Journal;
use crate::journal::store::Store;
use crate::receipt::{Ledger, Outline, Part, Placed, Receipt, Recording, Scope};

#[derive(clap::Args)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// An ID or its start, a name, or a file [default: the one that you are in, else this
    /// project's newest, else the newest]
    #[arg(long, value_name = "R")]
    recording: Option<String>,

    /// A turn's ID or number, or `last`
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    turn: Option<String>,

    /// A tool call's ID
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    call: Option<String>,
}

/// How often `--follow` looks for new facts.
const POLL: Duration = Duration::from_millis(200);

impl ScopeArgs {
    pub fn open(&self, store: &Store) -> Result<(Source, Scope)> {
        let source = Source::open(&self.path(store)?)?;
        let scope = self.scope(&source.recording)?;
        Ok((source, scope))
    }

    /// Calls `step` whenever the recording has grown, until it or the scope is over. The flag says
    /// that this is the last time. A turn or call that has not begun is waited for.
    pub fn follow(
        &self,
        store: &Store,
        mut step: impl FnMut(&Source, Scope, bool) -> Result<()>,
    ) -> Result<()> {
        let path = self.path(store)?;
        let (mut facts, mut scope) = (None, None);
        loop {
            let journal = Journal::open(&path)?;
            let live = journal.status() == Status::Live;
            if !live || facts.replace(journal.facts()) != Some(journal.facts()) {
                let source = Source::new(journal)?;
                // Found once, so that `last` does not move on.
                scope = match scope.ok_or(()).or_else(|()| self.scope(&source.recording)) {
                    Err(_) if live => None,
                    found => Some(found?),
                };
                if let Some(scope) = scope {
                    let over = !live || scope.period(&source.recording).1.is_some();
                    step(&source, scope, over)?;
                    if over {
                        return Ok(());
                    }
                }
            } else {
                drop(journal);
            }
            std::thread::sleep(POLL);
        }
    }

    pub fn path(&self, store: &Store) -> Result<PathBuf> {
        store.find(self.recording.as_deref())
    }

    fn scope(&self, recording: &Recording) -> Result<Scope> {
        Scope::find(recording, self.turn.as_deref(), self.call.as_deref())
    }
}

pub fn current_folder() -> Result<bstr::BString> {
    let folder = std::env::current_dir().context("cannot tell the current folder")?;
    Ok(folder.into_os_string().into_encoded_bytes().into())
}

/// An open recording, with its outline read.
pub struct Source {
    pub journal: Journal,
    pub recording: Recording,
}

impl Source {
    pub fn open(path: &Path) -> Result<Source> {
        Source::new(Journal::open(path)?)
    }

    pub fn new(journal: Journal) -> Result<Source> {
        let mut outline = Outline::new(journal.header(), journal.status());
        journal.outline(|seq, fact| {
            outline.push(seq, fact);
            Ok(())
        })?;
        Ok(Source { recording: outline.finish(), journal })
    }

    pub fn file_events(
        &self,
        span: RangeInclusive<Seq>,
        mut visit: impl FnMut(Placed),
    ) -> Result<()> {
        self.each(&|run| run.overlaps(&span), &mut |placed| {
            if span.contains(&placed.seq) {
                visit(placed);
            }
        })
    }

    /// Nets the events in `span` for each of the parts.
    pub fn receipt(&self, span: RangeInclusive<Seq>, parts: Vec<Part>) -> Result<Receipt> {
        let mut ledger = Ledger::new(&self.recording, parts);
        self.file_events(span, |placed| ledger.push(&placed))?;
        Ok(ledger.finish())
    }

    /// The receipt in which each event counts once.
    pub fn disjoint(&self, scope: Scope) -> Result<Receipt> {
        self.receipt(scope.span(&self.recording.timeline), Part::disjoint(&self.recording, scope))
    }
}
