//! An export under way, in any format.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use super::send::Sender;
use super::{otel, review};
use crate::console::interrupt;
use crate::facts::Status;
use crate::receipt::Scope;
use crate::render::json::event::Event;
use crate::render::jsonl::{self, EventRow};
use crate::render::{csv, ocsf, otlp};
use crate::report::Report;
use crate::report::text::safe;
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

impl Format {
    /// The one that a file's extension stands for.
    pub fn of(file: &Path) -> Option<Format> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "htm" => Some(Format::Html),
            "md" => Some(Format::Markdown),
            "ndjson" => Some(Format::Jsonl),
            name => Format::from_str(name, false).ok(),
        }
    }
}

/// An export under way. With `--follow` it takes many steps.
pub struct Job {
    format: Format,
    events: bool,
    /// Add the scope's patch, to the page or the summary.
    pub diffs: bool,
    /// Leave the conversation's earlier recordings off the page.
    pub alone: bool,
    /// Show progress, if standard error is a terminal.
    watched: bool,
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
        let watched = !follow && (sender.is_some() || !on_screen);
        let spans = (format == Format::Otlp).then(otel::span_options).transpose()?;
        Ok(Job { format, events, diffs: false, alone: false, watched, spans, sender })
    }

    /// Each recording needs one of its own.
    pub fn walk(&self) -> Walk {
        let mut walk = Walk::default();
        (walk.watched, walk.nets) = (self.watched, self.format == Format::Markdown);
        walk.reviews = matches!(self.format, Format::Jsonl | Format::Csv | Format::Otlp);
        walk.reads = self.format == Format::Html;
        walk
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
        walk: &mut Walk,
        report: &Report,
        scope: Scope,
        last: bool,
    ) -> Result<()> {
        let excerpt = walk::excerpt(report, scope);
        let table = (self.format == Format::Csv).then(|| self.table());
        let Job { ref mut sender, diffs, alone, .. } = *self;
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
            (Format::Html, _) => review::page(out, walk, report, scope, diffs, alone)?,
            (Format::Markdown, _) => review::comment(out, walk, report, scope, diffs)?,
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
            let id = safe(&report.recording.header.id);
            interrupt(&format!(
                "this export is incomplete, since recording {id} lacks some events"
            ));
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
