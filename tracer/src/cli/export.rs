//! `turntrace export`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use jiff::Timestamp;

use super::prune::cutoff;
use super::scope::ScopeArgs;
use crate::error::hinted;
use crate::export::{Destination, Format, Job, Resume, every};
use crate::journal::store::Store;
use crate::report::Report;
use crate::report::follow::follow;

#[derive(clap::Args)]
pub struct Export {
    /// [default: by the extension of -o FILE]
    #[arg(long, value_enum)]
    format: Option<Format>,

    /// Write every recording of the store as one stream, oldest first (not html, markdown)
    #[arg(long, conflicts_with_all = ["recording", "turn", "call"])]
    every: bool,

    /// Only those that began within this time, such as 30d, 12h or 2w
    #[arg(long, value_name = "AGE", requires = "every", value_parser = cutoff)]
    since: Option<Timestamp>,

    /// Pass over the recordings that this file lists, and list each there once it is written whole
    #[arg(long, value_name = "FILE", requires = "every", conflicts_with = "output")]
    resume: Option<PathBuf>,

    /// Leave out the earlier recordings of its conversation, which only html has
    #[arg(long)]
    alone: bool,

    /// Write every event, instead of turns, calls and changes (jsonl, csv)
    #[arg(long)]
    events: bool,

    /// Add what changed in each file, redacted (html, markdown; record with --contents)
    #[arg(long)]
    diffs: bool,

    /// Write each turn as it ends, until the recording does; with --every, for good (not html, markdown)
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
        let format = self.format()?;
        self.refuse_nonsense(format)?;
        let file = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let on_screen = file.is_none() && std::io::stdout().is_terminal();
        let endpoint = self.endpoint.as_ref().map(Option::as_deref);
        let mut job = Job::new(format, self.events, self.follow, endpoint, on_screen)?;
        (job.diffs, job.alone) = (self.diffs, self.alone);
        // Found first, so that a wrong name does not cost the user the file's old contents.
        let recordings = &if self.every { store.files()? } else { vec![self.scope.path(store)?] };
        let opened = (!self.follow && !self.every).then(|| self.scope.open(store)).transpose()?;
        let resume = self.resume.as_deref().map(Resume::open).transpose()?;
        Destination { file, atomic: !self.follow, recordings }.write(|out| {
            job.begin(out)?;
            if self.every {
                return every(out, &mut job, store, self.since, self.follow, resume);
            }
            let mut walk = job.walk();
            let mut step =
                |report: &Report, scope, last| job.step(out, &mut walk, report, scope, last);
            match &opened {
                Some((report, scope)) => step(report, *scope, true),
                None => follow(&recordings[0], |it| self.scope.find(it), step),
            }
        })?;
        job.finish()
    }

    fn format(&self) -> Result<Format> {
        let implied = || self.output.as_deref().and_then(Format::of);
        let sent = self.endpoint.is_some().then_some(Format::Otlp);
        self.format.or_else(implied).or(sent).ok_or_else(|| {
            let message = match &self.output {
                Some(file) => format!("the name {} does not tell the format", file.display()),
                None => "the format is not given".into(),
            };
            let hint = "Give --format html, markdown, jsonl, csv, otlp or ocsf, \
                or a file that ends in .html, .md, .jsonl or .csv with -o.";
            hinted(message, hint)
        })
    }

    fn refuse_nonsense(&self, format: Format) -> Result<()> {
        use Format::*;
        let (flag, hint) = match format {
            Html | Markdown if self.every => (
                "--every",
                "Use jsonl, csv, otlp or ocsf. `turntrace list` shows what needs a look.",
            ),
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
        let format = format.to_possible_value();
        let format = format.as_ref().map_or("", |format| format.get_name());
        Err(hinted(format!("{flag} does not go with --format {format}"), hint))
    }
}
