//! Takes a recording through a format, to a file or an endpoint.

mod destination;
mod otel;
mod proxy;
mod send;

use std::io::Write;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

pub use self::destination::Destination;
use self::send::Sender;
use crate::console::interrupt;
use crate::facts::Status;
use crate::receipt::Scope;
use crate::render::html::Page;
use crate::render::json::event::Event;
use crate::render::jsonl::{self, EventRow};
use crate::render::markdown::Summary;
use crate::render::{csv, ocsf, otlp};
use crate::report::Report;
use crate::report::findings::Findings;
use crate::report::walk::{self, Happening, Walk};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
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
pub struct Job {
    format: Format,
    events: bool,
    walk: Walk,
    spans: Option<otlp::Options>,
    sender: Option<Sender>,
}

impl Job {
    /// With an `endpoint` the spans are sent, to its URL or else the environment's. With
    /// `on_screen`, the export goes where a progress bar would.
    pub fn new(
        format: Format,
        events: bool,
        follow: bool,
        endpoint: Option<Option<&str>>,
        on_screen: bool,
    ) -> Result<Job> {
        let sender =
            endpoint.map(|it| Sender::new(otel::Settings::new(it)?, follow)).transpose()?;
        let mut walk = Walk::default();
        walk.nets = matches!(format, Format::Html | Format::Markdown);
        walk.watched = !follow && (sender.is_some() || !on_screen);
        let spans = (format == Format::Otlp).then(otel::span_options).transpose()?;
        Ok(Job { format, events, walk, spans, sender })
    }

    pub fn begin(&self, out: &mut dyn Write) -> Result<()> {
        if self.format == Format::Csv { self.table().head(out) } else { Ok(()) }
    }

    pub fn finish(&self) -> Result<()> {
        self.sender.as_ref().map_or(Ok(()), Sender::finish)
    }

    fn table(&self) -> csv::Table {
        if self.events { csv::EVENTS } else { csv::ROWS }
    }

    pub fn step(
        &mut self,
        out: &mut dyn Write,
        report: &Report,
        scope: Scope,
        last: bool,
    ) -> Result<()> {
        let excerpt = walk::excerpt(report, scope);
        let table = (self.format == Format::Csv).then(|| self.table());
        let Job { walk, sender, .. } = self;
        match (self.format, &self.spans) {
            (_, Some(options)) => {
                // A backend keeps the first span with an ID, so only a final one may be sent.
                let early = sender.is_some() && report.journal.status() == Status::Live;
                walk.sections(report, scope, last && !early, |section| {
                    otlp::requests(section, options, |request| match sender {
                        Some(sender) => sender.send(&request),
                        None => jsonl::write(out, &request),
                    })
                })?;
                let turn = scope.turn(&report.recording.timeline).map_or(scope, Scope::Turn);
                if last && early && turn.period(&report.recording).1.is_none() {
                    interrupt("the recording is live, so only the turns that are over were sent");
                }
            }
            (Format::Html, _) => {
                let mut page = Page::begin(out, findings(report, scope)?)?;
                walk.sections(report, scope, true, |section| page.add(out, section))?;
                page.end(out)?;
            }
            (Format::Markdown, _) => {
                let mut summary = Summary::new(findings(report, scope)?);
                walk.sections(report, scope, true, |section| {
                    summary.add(section);
                    Ok(())
                })?;
                out.write_all(summary.finish().as_bytes())?;
            }
            (Format::Ocsf, _) => walk.events(report, scope, |happening| {
                let event = match happening {
                    Happening::Event(placed, complete) => ocsf::event(&excerpt, complete, placed),
                    Happening::Loss(seq, loss) => Some(ocsf::lost(&excerpt, seq, loss)),
                };
                event.map_or(Ok(()), |event| jsonl::write(out, &event))
            })?,
            _ if self.events => walk.events(report, scope, |happening| {
                let recording = excerpt.recording;
                let (event, complete) = match happening {
                    Happening::Event(placed, complete) => (Event::new(recording, placed), complete),
                    Happening::Loss(seq, loss) => (Some(Event::lost(recording, seq, loss)), false),
                };
                event.map_or(Ok(()), |it| row(out, table, &EventRow::new(&excerpt, complete, it)))
            })?,
            _ => walk.sections(report, scope, last, |section| {
                jsonl::rows(section, |it| row(out, table, &it))
            })?,
        }
        // Where all was lost, no row is left to say so.
        if last && !excerpt.is_complete() {
            interrupt(
                "this export is incomplete, since not all was recorded: see `turntrace show`",
            );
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

fn findings(report: &Report, scope: Scope) -> Result<Findings<'_>> {
    let turns = scope.whole_turns(&report.recording.timeline);
    Ok(Findings::new(walk::excerpt(report, scope), report.reviews(&turns)?))
}
