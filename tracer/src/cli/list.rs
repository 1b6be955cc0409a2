//! `turntrace list`.

use anyhow::Result;

use super::output;
use crate::journal::store::Store;
use crate::render::json::receipt::{self as json, Listed, Unreadable};
use crate::render::terminal;
use crate::report::Report;

#[derive(clap::Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, store: &Store) -> Result<()> {
        let (mut recordings, mut unreadable) = (Vec::new(), Vec::new());
        for entry in store.entries()? {
            let listed = Report::peek(&entry.path).and_then(|report| {
                // One whose events are damaged is listed, and warned of.
                let summary = report.quick_summary();
                recordings.push(Listed::new(&report.recording, &entry.path, summary.as_ref().ok()));
                summary
            });
            unreadable.extend(listed.err().map(|error| Unreadable {
                file: entry.path.display().to_string(),
                error: format!("{error:#}"),
            }));
        }
        let list = json::List { schema: "turntrace.list/1", recordings, unreadable };
        match self.json {
            true => output::json(&list)?,
            false => output::text(&terminal::list(&list, &output::layout()))?,
        }
        Ok(())
    }
}
