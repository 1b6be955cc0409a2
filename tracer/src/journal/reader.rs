//! Reading a recording, live or ended.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use foldhash::HashMap;

use super::chain::{Beginning, Chain, Entry, altered};
use super::column::Unpacker;
use super::database::{self, Format, blame};
use super::{copies, lock};
use crate::facts::version::Stored;
use crate::facts::{BatchIndex, Fact, Header, Loss, LossCause, Seq, Status, Time};

/// A recording as it stood when it was opened. Facts that arrive later are not seen, so every pass
/// over it agrees. Keep it open briefly: a collector cannot fold its log while a reader is there.
///
/// What a newer release stored and this one cannot read comes as a loss of the same number, in the
/// outline.
pub struct Journal {
    chain: Mutex<Chain>,
    path: PathBuf,
    beginning: Beginning,
    status: Status,
    facts: u64,
    digest: String,
    /// Set by the first pass over the outline.
    read: OnceLock<Bookmark>,
}

/// How far a recording's outline has been read. A later [`Journal`] of it can go on from there.
pub struct Bookmark {
    entries: Vec<Entry>,
    unpacker: Unpacker,
}

impl Journal {
    /// Opens a recording without asking its collector, so that a live one seems cut off.
    pub fn peek(path: &Path) -> Result<Journal> {
        Journal::open(path, |_| Ok(false))
    }

    /// `is_live` is asked about a recording that has no seal and may have a writer, before its facts are counted.
    pub fn open(path: &Path, is_live: impl Fn(&Header) -> Result<bool>) -> Result<Journal> {
        let (db, format) = database::connect(path)?;
        let (mut chain, beginning) = Chain::new(db, format).map_err(|error| blame(path, error))?;
        let mut status = Status::Ended;
        if chain.tail.seal.is_none() {
            // The collectors that wrote format 1 took no lock.
            let is_held = || format == Format::One || lock::is_held(path);
            let is_live = is_held() && is_live(&beginning.header)? && is_held();
            // The collector has stored more, and may have ended it.
            chain.find_tail().map_err(|error| blame(path, error))?;
            if chain.tail.seal.is_none() {
                status = if is_live { Status::Live } else { Status::Cut };
            }
        }
        let (facts, digest) = (chain.tail.facts, blake3::Hash::from(chain.tail.digest).to_string());
        let (chain, read) = (Mutex::new(chain), OnceLock::new());
        Ok(Journal { chain, path: path.to_owned(), beginning, status, facts, digest, read })
    }

    /// A test's writer is in its own process, and so holds no lock against it.
    #[cfg(test)]
    pub fn taken_for_live(self) -> Journal {
        Journal { status: Status::Live, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn header(&self) -> &Header {
        &self.beginning.header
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

    /// The bytes of a version, which are read only now.
    pub fn copy(&self, stored: &Stored) -> Result<Vec<u8>> {
        copies::load(&self.chain().db, stored).map_err(|error| blame(&self.path, error))
    }

    /// Visits, in order, every fact that is not a file event. They count only if this succeeds.
    pub fn outline(&self, visit: impl FnMut(Seq, Fact) -> Result<()>) -> Result<()> {
        self.outline_after(None, visit)
    }

    /// The same for those that an earlier journal did not have.
    pub fn outline_after(
        &self,
        bookmark: Option<Bookmark>,
        visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        let mut read =
            bookmark.unwrap_or_else(|| Bookmark { entries: Vec::new(), unpacker: self.unpacker() });
        let new = self.scan(read.entries.last(), &mut read.unpacker, false, visit)?;
        read.entries.extend(new);
        self.read.get_or_init(|| read);
        Ok(())
    }

    /// There is none before a batch has been read.
    pub fn into_bookmark(self) -> Option<Bookmark> {
        self.read.into_inner().filter(|it| !it.entries.is_empty())
    }

    /// Visits every fact, in order. `visit` must not read the journal.
    pub fn all(&self, visit: impl FnMut(Seq, Fact) -> Result<()>) -> Result<()> {
        self.all_after(0, visit)
    }

    /// The same for those that are numbered above `last`.
    pub fn all_after(
        &self,
        last: Seq,
        mut visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        let after = self.entries().iter().rfind(|it| it.numbers.end - 1 <= last);
        let new = |seq, fact| if seq > last { visit(seq, fact) } else { Ok(()) };
        self.scan(after, &mut self.unpacker(), true, new).map(drop)
    }

    /// Visits, in order, the file events of each batch that is `wanted`.
    pub fn file_events(
        &self,
        wanted: impl Fn(BatchIndex) -> bool,
        mut visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<()> {
        if self.read.get().is_none() {
            self.outline(|_, _| Ok(()))?;
        }
        let mut unpacker = self.unpacker();
        for entry @ Entry { numbers, keys, .. } in self.entries() {
            if wanted(BatchIndex { first: numbers.start, last: numbers.end - 1, keys }) {
                // Other threads go on reading while this one decodes.
                let packed = self.chain().packed_files(entry);
                let files = packed.and_then(|packed| entry.files(&packed, &mut unpacker));
                let files = files.map_err(|it| blame(&self.path, altered(numbers.start, it)))?;
                files.facts.into_iter().try_for_each(|(seq, fact)| visit(seq, fact))?;
            }
        }
        Ok(())
    }

    /// Gives the batches that it has read.
    fn scan(
        &self,
        after: Option<&Entry>,
        unpacker: &mut Unpacker,
        all: bool,
        mut visit: impl FnMut(Seq, Fact) -> Result<()>,
    ) -> Result<Vec<Entry>> {
        if self.beginning.skipped && after.is_none() {
            let cause = LossCause::NewerRelease;
            visit(1, Fact::Loss(Loss { from: 0, to: Time::MAX, count: 1, process: None, cause }))?;
        }
        let (chain, mut entries, mut visited) = (self.chain(), Vec::new(), Ok(()));
        // Only a look at a newer release's file events tells whether all of them can be read.
        let walked = chain.walk(after, unpacker, all || chain.is_newer, |entry, outline, files| {
            entries.push(entry);
            let skipped = outline.skipped.into_iter().chain(merged(files.skipped));
            let mut facts = outline.facts;
            facts.splice(..0, skipped.map(|(seq, loss)| (seq, Fact::Loss(loss))));
            facts.extend(if all { files.facts } else { Vec::new() });
            facts.sort_by_key(|(seq, _)| *seq);
            visited = facts.into_iter().try_for_each(|(seq, fact)| visit(seq, fact));
            Ok(visited.is_ok())
        });
        walked.map_err(|error| blame(&self.path, error)).and(visited)?;
        Ok(entries)
    }

    fn entries(&self) -> &[Entry] {
        self.read.get().map_or(&[], |it| &it.entries)
    }

    fn unpacker(&self) -> Unpacker {
        Unpacker::new(self.chain().format)
    }

    fn chain(&self) -> MutexGuard<'_, Chain> {
        self.chain.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One loss for each process, since a new field may be in millions of events.
fn merged(losses: Vec<(Seq, Loss)>) -> impl Iterator<Item = (Seq, Loss)> {
    let mut sums = HashMap::default();
    for (seq, loss) in losses {
        let (_, sum) = sums.entry(loss.process).or_insert((seq, Loss { count: 0, ..loss }));
        (sum.from, sum.to) = (sum.from.min(loss.from), sum.to.max(loss.to));
        sum.count += loss.count;
    }
    sums.into_values()
}
