//! Keeps what still matters of a live recording from one look to the next.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tracing::debug;

use crate::facts::{Seq, Status};
use crate::journal::{Bookmark, Journal};
use crate::receipt::programs::Scripts;
use crate::receipt::{Recent, Scope};
use crate::report::open::{Report, journal};

/// A look has at least so many of the outline's latest facts, and so all of a short turn.
const TAIL: usize = 500;

/// A recording of which each look reads only the new facts, and may lack the old ones.
pub struct Growing {
    pub path: PathBuf,
    pub(super) tail: usize,
    /// How many facts it had at the last look.
    facts: Option<Seq>,
    recent: Option<Recent>,
    bookmark: Option<Bookmark>,
    scripts: Scripts,
    is_read_whole: bool,
}

impl Growing {
    pub fn new(path: &Path) -> Growing {
        let (facts, recent, bookmark, scripts, is_read_whole) = Default::default();
        Growing { path: path.into(), tail: TAIL, facts, recent, bookmark, scripts, is_read_whole }
    }

    /// The recording, unless it is live and has not grown since the last look. Once it is over it is
    /// whole, and so it is until a look has been [put back](Growing::put_back).
    pub fn look(&mut self) -> Result<Option<Report>> {
        self.read(journal(&self.path)?)
    }

    pub(super) fn read(&mut self, journal: Journal) -> Result<Option<Report>> {
        let is_live = journal.status() == Status::Live;
        if self.facts.replace(journal.facts()) == Some(journal.facts()) && is_live {
            return Ok(None);
        }
        let mut earlier = self.recent.take().zip(self.bookmark.take());
        while is_live && !self.is_read_whole {
            let (recent, bookmark) = earlier.take().unzip();
            let mut recent = recent
                .unwrap_or_else(|| Recent::new(journal.header(), crate::agents::habits, self.tail));
            journal.outline_after(bookmark, |seq, fact| {
                recent.push(seq, fact);
                Ok(())
            })?;
            if let Some(recording) = recent.recording() {
                self.is_read_whole = !recording.timeline.can_be_abridged();
                self.recent = Some(recent).filter(|_| !self.is_read_whole);
                return Report::of(journal.into(), recording, &self.scripts).map(Some);
            }
            debug!("a new fact leads back to an old one, so the recording is read from its start");
        }
        Report::new(journal.into()).map(Some)
    }

    /// Closes the file. All that is over in the report has been shown, and may be lacking from now on.
    pub fn put_back(&mut self, Report { journal, recording }: Report) {
        self.recent.iter_mut().for_each(|recent| recent.abridge(&recording));
        self.bookmark = Arc::into_inner(journal).and_then(Journal::into_bookmark);
        self.scripts = recording.scripts;
    }
}

impl Report {
    /// Runs `work` with the whole recording as it is at this look, and with the same scope in that.
    pub fn with_whole<T>(
        &self,
        scope: Scope,
        work: impl FnOnce(&Report, Scope) -> Result<T>,
    ) -> Result<T> {
        if self.is_whole() {
            return work(self, scope);
        }
        work(&Report::new(self.journal.clone())?, scope.in_whole(&self.recording.timeline))
    }

    pub fn is_whole(&self) -> bool {
        self.recording.timeline.abridgement.cut == 0
    }
}
