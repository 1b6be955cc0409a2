//! `turntrace show`.

use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use foldhash::HashMap;

use super::output;
use super::source::{ScopeArgs, Source};
use crate::facts::Seq;
use crate::journal::store::Store;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Scope};
use crate::render::json;
use crate::render::terminal::{self, Page};

#[derive(clap::Args)]
pub struct Show {
    /// Fold and hide nothing
    #[arg(long)]
    all: bool,

    /// Print each call as it ends, until the recording does
    #[arg(long, conflicts_with = "json")]
    follow: bool,

    /// Print JSON, which has everything
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Show {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        if self.follow {
            let mut follower = Follower { all: self.all, ..Follower::default() };
            self.scope.follow(store, |source, scope, last| follower.step(source, scope, last))?;
            return Ok(ExitCode::SUCCESS);
        }
        let (source, scope) = self.scope.open(store)?;
        let recording = &source.recording;
        if self.json {
            let parts = json::receipt::Receipt::parts(recording, scope);
            let receipt = source.receipt(scope.span(&recording.timeline), parts)?;
            output::json(&json::receipt::Receipt::new(recording, scope, &receipt))?;
        } else {
            let (parts, layout) = (Part::disjoint(recording, scope), &output::layout());
            let turns =
                if scope.call().is_none() { scope.turns(&recording.timeline) } else { Vec::new() };
            // Freeing millions of changes just before the exit would only take time.
            let whole =
                ManuallyDrop::new(source.annotated(|| source.disjoint(scope), &turns, &parts)?);
            let (receipt, annex) = &*whole;
            let page = Page {
                recording,
                scope,
                receipt,
                annex,
                all: self.all,
                layout,
                out: String::new(),
            };
            output::text(&page.whole())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// What `run` says at its end: a line or two, with no final newline.
pub fn summary(path: &Path) -> Result<String> {
    /// Netting more facts than this would keep the user waiting.
    const MOST: u64 = 100_000;
    let source = Source::open(path)?;
    let receipt = (source.journal.facts() <= MOST).then(|| source.disjoint(Scope::All));
    Ok(terminal::summary(&source.recording, receipt.transpose()?.as_ref()))
}

/// What `--follow` has printed.
#[derive(Default)]
struct Follower {
    all: bool,
    begun: bool,
    /// The turn whose heading came last.
    turn: Option<TurnIx>,
    /// For each part, how many facts there were when it was last printed, and whether it was over.
    printed: HashMap<Part, (Seq, bool)>,
}

impl Follower {
    fn step(&mut self, source: &Source, scope: Scope, last: bool) -> Result<()> {
        let (recording, timeline) = (&source.recording, &source.recording.timeline);
        // A part is printed when it ends, and again if its background jobs then did more.
        let mut due = Vec::new();
        for part in Part::disjoint(recording, scope) {
            let (turn, ended, whole) = match part {
                Part::Own(call) => {
                    (timeline.calls[call.0].turn, timeline.calls[call.0].ended, Scope::Call(call))
                }
                Part::NoCall(Some(turn)) => (turn, timeline.turns[turn.0].ended, Scope::Turn(turn)),
                Part::NoCall(None) | Part::Whole(_) => continue,
            };
            let over = whole.period(recording).1.is_some();
            let printed = self.printed.get(&part).copied();
            if last || printed.map_or(ended.is_some(), |(_, was_over)| over && !was_over) {
                due.push((turn, part, printed.map_or(0, |(facts, _)| facts)));
                self.printed.insert(part, (source.journal.facts(), over));
            }
        }
        if due.is_empty() && self.begun && !last {
            return Ok(());
        }
        let first = due.iter().map(|(turn, ..)| *timeline.turns[turn.0].span.start()).min();
        let net = || match last {
            true => source.disjoint(scope),
            false => source
                .receipt(first.unwrap_or(Seq::MAX)..=Seq::MAX, due.iter().map(|it| it.1).collect()),
        };
        let layout = &output::layout();
        let ends =
            due.iter().filter(|it| matches!(it, (_, Part::NoCall(_), 0)) && scope.call().is_none());
        let turns: Vec<_> = ends.map(|(turn, ..)| *turn).collect();
        let parts: Vec<_> = due.iter().map(|it| it.1).chain([Part::NoCall(None)]).collect();
        let (receipt, annex) = &source.annotated(net, &turns, &parts)?;
        let mut page =
            Page { recording, scope, receipt, annex, all: self.all, layout, out: String::new() };
        if !std::mem::replace(&mut self.begun, true) {
            page.heading();
        }
        for (turn, part, after) in due {
            let before = std::mem::take(&mut page.out);
            match part {
                Part::Own(call) => page.call(call, 0, after),
                _ if after == 0 => page.turn_ending(turn),
                _ if scope.call().is_some() => {}
                _ => page.no_call(Some(turn), after),
            }
            let piece = std::mem::replace(&mut page.out, before);
            if !piece.is_empty() && self.turn.replace(turn) != Some(turn) {
                page.turn_heading(turn);
            }
            page.out += &piece;
        }
        if last {
            page.outside_turns();
            page.footer();
        }
        output::text(&page.out)
    }
}
