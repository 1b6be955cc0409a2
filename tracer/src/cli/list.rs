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
            match Report::peek(&entry.path) {
                Ok(report) => recordings.push(Listed::new(&report.recording, &entry.path)),
                Err(error) => unreadable.push(Unreadable {
                    file: entry.path.display().to_string(),
                    error: format!("{error:#}"),
                }),
            }
        }
        let list = json::List { schema: "turntrace.list/1", recordings, unreadable };
        match self.json {
            true => output::json(&list)?,
            false => output::text(&terminal::list(&list, &output::layout()))?,
        }
        Ok(())
    }
}
