//! `turntrace export`.

mod destination;
mod otel;
mod send;
mod walk;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use self::destination::Destination;
use self::send::Sender;
use self::walk::{Happening, Walk};
use super::source::{ScopeArgs, Source};
use crate::error::hinted;
use crate::facts::Status;
use crate::journal::store::Store;
use crate::receipt::Scope;
use crate::render::findings::Findings;
use crate::render::html::Page;
use crate::render::json::event::Event;
use crate::render::jsonl::{self, EventRow};
use crate::render::markdown::Summary;
use crate::render::{csv, ocsf, otlp};

#[derive(clap::Args)]
pub struct Export {
    #[arg(long, value_enum)]
    format: Format,

    /// Write every event, instead of turns, calls and changes (jsonl, csv)
    #[arg(long)]
    events: bool,

    /// Write each turn as it ends, until the recording does (not html, markdown)
    #[arg(long)]
    follow: bool,

    /// Write to this file. Without --follow, it changes only once the export is whole
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Send the spans over OTLP/HTTP. Without a URL, to OTEL_EXPORTER_OTLP_ENDPOINT
    #[arg(long, value_name = "URL", conflicts_with = "output")]
    endpoint: Option<Option<String>>,

    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// One page for a reviewer, which needs no network
    Html,
    /// A summary that fits a pull request's comment
    Markdown,
    /// One JSON object on each line
    Jsonl,
    /// The same rows, for a spreadsheet
    Csv,
    /// OpenTelemetry traces, as lines of OTLP/JSON or sent to --endpoint
    Otlp,
    /// File and process events for a SIEM, one on each line
    Ocsf,
}

/// An export under way. With `--follow` it takes many steps.
struct Job {
    format: Format,
    events: bool,
    walk: Walk,
    spans: Option<otlp::Options>,
    sender: Option<Sender>,
}

impl Export {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        self.refuse_nonsense()?;
        let file = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let settings = self.endpoint.as_ref().map(|url| otel::Settings::new(url.as_deref()));
        let sender = settings.transpose()?.map(|settings| Sender::new(settings, self.follow));
        let mut walk = Walk::default();
        walk.nets = matches!(self.format, Format::Html | Format::Markdown);
        walk.watched = !self.follow
            && (file.is_some() || sender.is_some() || !std::io::stdout().is_terminal());
        let spans = (self.format == Format::Otlp).then(otel::span_options).transpose()?;
        let mut job = Job { format: self.format, events: self.events, walk, spans, sender };

        // Found first, so that a wrong name does not cost the user the file's old contents.
        let recording = &self.scope.path(store)?;
        let opened = (!self.follow).then(|| self.scope.open(store)).transpose()?;
        Destination { file, atomic: !self.follow, recording }.write(|out| {
            if job.format == Format::Csv {
                job.table().head(out)?;
            }
            let mut step = |source: &Source, scope, last| job.step(out, source, scope, last);
            match &opened {
                Some((source, scope)) => step(source, *scope, true),
                None => self.scope.follow(store, step),
            }
        })?;
        job.sender.as_ref().map_or(Ok(()), Sender::finish)?;
        Ok(ExitCode::SUCCESS)
    }

    fn refuse_nonsense(&self) -> Result<()> {
        use Format::*;
        let (flag, hint) = match self.format {
            Html | Markdown | Otlp if self.events => {
                ("--events", "Events can be written as jsonl, csv or ocsf.")
            }
            Html | Markdown if self.follow => {
                ("--follow", "It opens with what is known only at the end. Export it again then.")
            }
            format if format != Otlp && self.endpoint.is_some() => {
                ("--endpoint", "Only --format otlp is sent.")
            }
            _ => return Ok(()),
        };
        let format = self.format.to_possible_value();
        let format = format.as_ref().map_or("", |format| format.get_name());
        Err(hinted(format!("{flag} does not go with --format {format}"), hint))
    }
}

impl Job {
    fn table(&self) -> csv::Table {
        if self.events { csv::EVENTS } else { csv::ROWS }
    }

    fn step(
        &mut self,
        out: &mut dyn Write,
        source: &Source,
        scope: Scope,
        last: bool,
    ) -> Result<()> {
        let excerpt = walk::excerpt(source, scope);
        let table = (self.format == Format::Csv).then(|| self.table());
        let Job { walk, sender, .. } = self;
        match (self.format, &self.spans) {
            (_, Some(options)) => {
                // A backend keeps the first span with an ID, so only a final one may be sent.
                let early = sender.is_some() && source.journal.status() == Status::Live;
                walk.sections(source, scope, last && !early, |section| {
                    otlp::requests(section, options, |request| match sender {
                        Some(sender) => sender.send(&request),
                        None => jsonl::write(out, &request),
                    })
                })?;
                let turn = scope.turn(&source.recording.timeline).map_or(scope, Scope::Turn);
                if last && early && turn.period(&source.recording).1.is_none() {
                    tell("the recording is live, so only the turns that are over were sent");
                }
            }
            (Format::Html, _) => {
                let mut page = Page::begin(out, findings(source, scope)?)?;
                walk.sections(source, scope, true, |section| page.add(out, section))?;
                page.end(out)?;
            }
            (Format::Markdown, _) => {
                let mut summary = Summary::new(findings(source, scope)?);
                walk.sections(source, scope, true, |section| {
                    summary.add(section);
                    Ok(())
                })?;
                out.write_all(summary.finish().as_bytes())?;
            }
            (Format::Ocsf, _) => walk.events(source, scope, |happening| {
                let event = match happening {
                    Happening::Event(placed, complete) => ocsf::event(&excerpt, complete, placed),
                    Happening::Loss(seq, loss) => Some(ocsf::lost(&excerpt, seq, loss)),
                };
                event.map_or(Ok(()), |event| jsonl::write(out, &event))
            })?,
            _ if self.events => walk.events(source, scope, |happening| {
                let recording = excerpt.recording;
                let (event, complete) = match happening {
                    Happening::Event(placed, complete) => (Event::new(recording, placed), complete),
                    Happening::Loss(seq, loss) => (Some(Event::lost(recording, seq, loss)), false),
                };
                event.map_or(Ok(()), |it| row(out, table, &EventRow::new(&excerpt, complete, it)))
            })?,
            _ => walk.sections(source, scope, last, |section| {
                jsonl::rows(section, |it| row(out, table, &it))
            })?,
        }
        // Where all was lost, no row is left to say so.
        if last && !excerpt.is_complete() {
            tell("this export is incomplete, since not all was recorded: see `turntrace show`");
        }
        Ok(out.flush()?)
    }
}

fn row(out: &mut dyn Write, table: Option<csv::Table>, row: &impl Serialize) -> Result<()> {
    match table {
        Some(table) => table.row(out, row),
        None => jsonl::write(out, row),
    }
}

fn findings(source: &Source, scope: Scope) -> Result<Findings<'_>> {
    // A turn's words are about all of it, and say nothing of one call.
    let mut turns = scope.turns(&source.recording.timeline);
    turns.retain(|_| scope.call().is_none());
    Ok(Findings::new(walk::excerpt(source, scope), source.reviews(&turns)?))
}

fn tell(message: &str) {
    // On a terminal, the line may hold a progress bar.
    let wipe = if std::io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    let _ = writeln!(std::io::stderr(), "{wipe}turntrace: {message}");
}
