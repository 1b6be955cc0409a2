//! `turntrace export`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use foldhash::HashSet;

use super::output;
use super::source::{ScopeArgs, Source};
use crate::facts::{Fact, Seq};
use crate::journal::store::Store;
use crate::receipt::Scope;
use crate::receipt::timeline::TurnIx;
use crate::render::json::event::Event;
use crate::render::jsonl::{self, EventRow};

#[derive(clap::Args)]
pub struct Export {
    #[arg(long, value_enum)]
    format: Format,

    /// Write every event, instead of turns, calls and changes
    #[arg(long)]
    events: bool,

    /// Write each turn as it ends, until the recording does
    #[arg(long)]
    follow: bool,

    /// Write to this file. Without --follow, it changes only once the export is whole
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One JSON object on each line
    Jsonl,
}

/// What an export has written so far.
#[derive(Default)]
struct Progress {
    turns: HashSet<TurnIx>,
    facts: Seq,
}

impl Export {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let Format::Jsonl = self.format;
        let mut progress = Progress::default();
        let mut step = |out: &mut dyn Write, source: &Source, scope, last| -> Result<()> {
            match self.events {
                true => events(out, source, scope, &mut progress)?,
                false => turns(out, source, scope, &mut progress, last)?,
            }
            Ok(out.flush()?)
        };
        let file = self.output.as_deref();
        if self.follow {
            // An unknown recording must not cost the user the file's old contents.
            self.scope.path(store)?;
            output::to(file, false, |out| {
                self.scope.follow(store, |source, scope, last| step(out, source, scope, last))
            })?;
        } else {
            let (source, scope) = self.scope.open(store)?;
            output::to(file, true, |out| step(out, &source, scope, true))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Writes the turns that are over. A turn with a background job is over once that is.
fn turns(
    out: &mut dyn Write,
    source: &Source,
    scope: Scope,
    progress: &mut Progress,
    last: bool,
) -> Result<()> {
    let recording = &source.recording;
    let mut due = scope.turns(&recording.timeline);
    due.retain(|&turn| {
        (last || Scope::Turn(turn).period(recording).1.is_some()) && progress.turns.insert(turn)
    });
    let mut write = |turn, receipt: &_| {
        jsonl::rows(recording, scope, turn, receipt, |row| jsonl::write(out, &row))
    };
    if last {
        let receipt = source.disjoint(scope)?;
        let outside = (scope == Scope::All).then_some(None);
        return due.into_iter().map(Some).chain(outside).try_for_each(|it| write(it, &receipt));
    }
    due.into_iter().try_for_each(|turn| write(Some(turn), &source.disjoint(Scope::Turn(turn))?))
}

fn events(
    out: &mut dyn Write,
    source: &Source,
    scope: Scope,
    progress: &mut Progress,
) -> Result<()> {
    let recording = &source.recording;
    let timeline = &recording.timeline;
    let losses: HashSet<_> = scope.losses(recording).map(|(seq, _)| *seq).collect();
    let written = std::mem::replace(&mut progress.facts, source.journal.facts());
    let mut placer = recording.placer();
    source.journal.all(|seq, fact| {
        let (complete, event) = match fact {
            _ if seq <= written => return Ok(()),
            Fact::Loss(loss) if losses.contains(&seq) => {
                (false, Some(Event::lost(recording, seq, &loss)))
            }
            Fact::Event(event) => {
                let placed = placer.place(seq, event);
                if !scope.holds(timeline, &placed.owner) {
                    return Ok(());
                }
                let missing =
                    Scope::innermost(placed.owner.turn, placed.owner.call).missing(timeline);
                (missing.is_complete(), Event::new(recording, &placed))
            }
            _ => return Ok(()),
        };
        let row =
            |event| EventRow { kind: "event", recording: &recording.header.id, complete, event };
        event.map_or(Ok(()), |event| jsonl::write(out, &row(event)))
    })
}
