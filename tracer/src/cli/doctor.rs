//! `turntrace doctor`.

use std::io::Write;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::Result;

use crate::collector::front::diagnosis::{Check, Diagnosis, Level, diagnose};
use crate::journal::store::Store;

#[derive(clap::Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Doctor {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let diagnosis = diagnose(store);
        let mut out = anstream::stdout();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&diagnosis)?)?;
        } else {
            print(&mut out, &diagnosis)?;
        }
        Ok(ExitCode::from(if diagnosis.ok { 0 } else { 2 }))
    }
}

fn print(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    for Check { name, level, finding, hint } in &diagnosis.checks {
        let (word, colour) = match level {
            Level::Ok => ("ok", AnsiColor::Green),
            Level::Warning => ("warning", AnsiColor::Yellow),
            Level::Error => ("error", AnsiColor::Red),
        };
        let colour = colour.on_default();
        writeln!(out, "{colour}{word:<8}{colour:#}{name:<11}{finding}")?;
        for line in hint.iter().flat_map(|hint| hint.lines()) {
            writeln!(out, "{:19}{line}", "")?;
        }
    }
    let verdict = if diagnosis.ok {
        "Ready to record. Try `turntrace demo`."
    } else {
        "turntrace cannot record here yet."
    };
    Ok(writeln!(out, "\n{verdict}")?)
}
