//! `turntrace check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::claims::{Flags, glob, message};
use super::output;
use super::scope::ScopeArgs;
use crate::claims::flags;
use crate::error::{self, hinted};
use crate::host::disk::current_folder;
use crate::journal::store::Store;
use crate::render::json::verdicts::Verdicts;
use crate::render::terminal;
use crate::report::answers::Words;

const GATE: &str = "For --only-under, --untouched and --unchanged";
const MESSAGE: &str = "Claims in a message";

#[derive(clap::Args)]
#[command(after_help = "A folder stands for all that is under it. Exits 0 when every claim is \
    confirmed, 1 when any is contradicted, and 3 when the rest cannot be told.")]
pub struct Check {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Those in the agent's recorded words, each turn's against that turn
    #[arg(long, help_heading = MESSAGE)]
    said: bool,

    /// Those in this file, or with `-` on standard input
    #[arg(long, value_name = "FILE", conflicts_with = "said", help_heading = MESSAGE)]
    text: Option<PathBuf>,

    #[command(flatten)]
    claims: Flags,

    /// Pass over changes to what fits this path or glob
    #[arg(long, value_name = "GLOB", value_parser = glob, help_heading = GATE)]
    ignore: Vec<String>,

    /// Pass over caches, build output and git's own files, but never what git tracks
    #[arg(long, help_heading = GATE)]
    ignore_generated: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Check {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (claims, text) = (self.claims.read()?, self.text.as_deref().map(message).transpose()?);
        let words = text.as_deref().map(Words::Given).or(self.said.then_some(Words::Recorded));
        if claims.is_empty() && words.is_none() {
            let hint = "Give one, such as `--deleted FILE`, or `--said` for the agent's own. \
                `turntrace check --help` lists them.";
            return Err(hinted("there is no claim to check", hint));
        }
        let (report, scope) = self.scope.open(store)?;
        let (ignored, caller) = (self.ignore, current_folder().unwrap_or_default());
        let flags =
            flags::Flags { claims, ignored, ignore_generated: self.ignore_generated, caller };
        let answers = report.answers(scope, flags, words)?;
        let printed = match self.json {
            true => output::json(&Verdicts::new(&answers)),
            false => output::text(&terminal::answers(
                &answers,
                &report.unclaimed_in_git(&answers),
                &output::layout(),
            )),
        };
        // The status is the verdict, whether or not anyone reads the words.
        printed.or_else(|error| if error::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        Ok(ExitCode::from(answers.status()))
    }
}
