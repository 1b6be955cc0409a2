//! `turntrace export`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use super::scope::ScopeArgs;
use crate::error::hinted;
use crate::export::{Destination, Format, Job};
use crate::journal::store::Store;
use crate::report::Report;
use crate::report::follow::follow;

#[derive(clap::Args)]
pub struct Export {
    #[arg(long, value_enum)]
    format: Format,

    /// Write every event, instead of turns, calls and changes (jsonl, csv)
    #[arg(long)]
    events: bool,

    /// Add what changed in each file, redacted (html, markdown; record with --contents)
    #[arg(long)]
    diffs: bool,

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

impl Export {
    pub fn run(self, store: &Store) -> Result<()> {
        self.refuse_nonsense()?;
        let file = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let on_screen = file.is_none() && std::io::stdout().is_terminal();
        let endpoint = self.endpoint.as_ref().map(Option::as_deref);
        let mut job = Job::new(self.format, self.events, self.follow, endpoint, on_screen)?;
        job.diffs = self.diffs;
        // Found first, so that a wrong name does not cost the user the file's old contents.
        let recording = &self.scope.path(store)?;
        let opened = (!self.follow).then(|| self.scope.open(store)).transpose()?;
        Destination { file, atomic: !self.follow, recording }.write(|out| {
            job.begin(out)?;
            let mut step = |report: &Report, scope, last| job.step(out, report, scope, last);
            match &opened {
                Some((report, scope)) => step(report, *scope, true),
                None => follow(recording, |it| self.scope.find(it), step),
            }
        })?;
        job.finish()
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
            Jsonl | Csv | Otlp | Ocsf if self.diffs => {
                ("--diffs", "Use html or markdown. `turntrace diff` prints the patch alone.")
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
