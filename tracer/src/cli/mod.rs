//! The command line: one file for each verb.

mod keep;
mod label;
mod read;
mod record;
mod scratch;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

pub use self::keep::Verification;
pub use self::record::Diagnosis;
use crate::error;
use crate::journal::store::Store;

/// A receipt, from the kernel, of what a coding agent really did.
#[derive(Parser)]
#[command(name = "turntrace", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,

    /// The folder of recordings
    #[arg(
        long,
        global = true,
        env = "TURNTRACE_STORE",
        value_name = "DIR",
        hide_env_values = true,
        display_order = 900
    )]
    store: Option<std::ffi::OsString>,
}

#[derive(Subcommand)]
enum Verb {
    #[command(flatten)]
    Record(record::Verb),
    #[command(flatten)]
    Read(read::Verb),
    #[command(flatten)]
    Label(label::Verb),
    #[command(flatten)]
    Keep(keep::Verb),
}

pub fn main() -> ExitCode {
    if label::relay_if_hook() {
        return ExitCode::SUCCESS;
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // Any other status of `run` is its command's.
        Err(error)
            if error.use_stderr()
                && std::env::args_os().nth(1).is_some_and(|verb| verb == "run") =>
        {
            let _ = error.print();
            return ExitCode::from(record::FAILED);
        }
        Err(error) => error.exit(),
    };
    let store = Store::new(cli.store.filter(|folder| !folder.is_empty()).map(PathBuf::from));
    let outcome: Result<ExitCode> = match cli.verb {
        Verb::Record(verb) => verb.run(&store),
        Verb::Read(verb) => verb.run(&store),
        Verb::Label(verb) => verb.run(&store),
        Verb::Keep(verb) => verb.run(&store),
    };
    match outcome {
        Ok(code) => code,
        Err(error) if error::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report(&error);
            ExitCode::from(2)
        }
    }
}

/// Prints an error with its causes and its hint.
fn report(error: &anyhow::Error) {
    let red = anstyle::AnsiColor::Red.on_default().bold();
    let bold = anstyle::Style::new().bold();
    // A message may quote a name from the traced side.
    let plain = |text: &str| -> String {
        text.chars()
            .map(|c| {
                if c.is_control() && c != '\n' { c.escape_default().to_string() } else { c.into() }
            })
            .collect()
    };
    let mut out = anstream::stderr();
    let _ = writeln!(out, "{red}error{red:#}: {}", plain(&format!("{error:#}")));
    if let Some(hint) = error::hint(error) {
        let _ = writeln!(out, "{bold}hint{bold:#}: {}", plain(hint));
    }
}
