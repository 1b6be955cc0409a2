//! `turntrace open`.

use std::io::{BufWriter, ErrorKind};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::scope::ScopeArgs;
use crate::console::tell;
use crate::error::hinted;
use crate::export::{Format, Job};
use crate::host::invoker::Invoker;
use crate::journal::store::Store;

/// Tried after those of `$BROWSER`.
const OPENERS: [&str; 3] = ["xdg-open", "wslview", "sensible-browser"];

#[derive(clap::Args)]
#[command(after_help = "The page is a temporary file that only you can read. It is shown by \
    $BROWSER, else by xdg-open.")]
pub struct Open {
    /// The same as --turn
    #[arg(id = "number", value_name = "TURN", conflicts_with = "turn")]
    turn: Option<String>,

    /// Add what changed in each file, redacted (record with --contents)
    #[arg(long)]
    diffs: bool,

    /// Leave out the earlier recordings of its conversation
    #[arg(long)]
    alone: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Open {
    pub fn run(self, store: &Store) -> Result<()> {
        let (report, scope) = self.scope.or_turn(self.turn).open(store)?;
        // The page is the user's, and a browser must not run as root.
        let invoker = Invoker::find()?;
        invoker.iter().try_for_each(Invoker::step_down)?;
        let mut job = Job::new(Format::Html, false, false, None, false)?;
        (job.diffs, job.alone) = (self.diffs, self.alone);
        let page = tempfile::Builder::new().prefix("turntrace-").suffix(".html").tempfile();
        let page = page.context("cannot make a file for the page")?;
        job.step(&mut BufWriter::new(page.as_file()), &mut job.walk(), report, scope, true)?;
        // A browser reads it after its opener has ended, and again at each reload.
        let page = page.into_temp_path().keep()?;
        tell(&format!("the page is {}", page.display()));
        show(&page, invoker.as_ref())
    }
}

fn show(page: &Path, invoker: Option<&Invoker>) -> Result<()> {
    let chosen = std::env::var("BROWSER").unwrap_or_default();
    let hint = "Open that file in a browser, or name one in the variable BROWSER.";
    for line in chosen.split(':').chain(OPENERS) {
        let words = shlex::split(line).unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else { continue };
        let mut command = Command::new(program);
        command.args(arguments.iter().map(|word| word.replace("%s", &page.to_string_lossy())));
        command.args((!line.contains("%s")).then_some(page));
        invoker.iter().for_each(|invoker| invoker.restore(&mut command));
        match command.status() {
            Ok(status) if status.success() => return Ok(()),
            Ok(status) => return Err(hinted(format!("{program} ended with {status}"), hint)),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(hinted(format!("cannot run {program}: {error}"), hint)),
        }
    }
    Err(hinted("no browser was found", hint))
}
