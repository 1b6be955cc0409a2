//! `turntrace list`.

use std::process::ExitCode;

use anyhow::Result;

use super::output;
use super::source::Source;
use crate::journal::Journal;
use crate::journal::store::Store;
use crate::render::json::receipt::{self as json, Listed, Unreadable};
use crate::render::terminal;

#[derive(clap::Args)]
pub struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl List {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (mut recordings, mut unreadable) = (Vec::new(), Vec::new());
        for entry in store.entries()? {
            match Journal::peek(&entry.path).and_then(Source::new) {
                Ok(source) => recordings.push(Listed::new(&source.recording, &entry.path)),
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
        Ok(ExitCode::SUCCESS)
    }
}
