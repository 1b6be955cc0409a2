//! `turntrace diff`.

use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;

use super::claims::filled;
use super::scope::ScopeArgs;
use crate::console::tell;
use crate::journal::store::Store;
use crate::render::diff;
use crate::report::suggest::suggestions;

#[derive(clap::Args)]
#[command(
    after_help = "It needs a recording made with --contents. The status is 3 if the patch lacks a file."
)]
pub struct Diff {
    /// Only these files and folders
    #[arg(value_name = "PATH", value_parser = filled())]
    paths: Vec<OsString>,

    /// Count the lines added and removed in each file
    #[arg(long)]
    stat: bool,

    /// On a terminal, do not use $PAGER or less
    #[arg(long)]
    no_pager: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Diff {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (report, scope) = self.scope.open(store)?;
        let patch = report.patch(scope, &self.paths)?;
        let is_terminal = io::stdout().is_terminal();
        let is_paged = is_terminal && !self.no_pager && !patch.files.is_empty();
        let mut pager = is_paged.then(pager).flatten();
        let out: Box<dyn Write> = match pager.as_mut().and_then(|pager| pager.stdin.take()) {
            Some(input) => Box::new(input),
            None => Box::new(io::stdout()),
        };
        let out: Box<dyn Write> = Box::new(BufWriter::with_capacity(64 << 10, out));
        let is_exact = !is_terminal && !self.stat;
        let colours =
            if is_exact { ColorChoice::AlwaysAnsi } else { AutoStream::choice(&io::stdout()) };
        let mut out = AutoStream::new(out, colours);
        let write = match is_exact {
            true => diff::exact,
            false if self.stat => diff::stat,
            false => diff::coloured,
        };
        let written = write(&patch.files, &mut out).and_then(|()| out.flush());
        drop(out);
        pager.map(|mut pager| pager.wait()).transpose()?;
        // A reader that has seen enough should still learn what the patch lacks.
        written
            .or_else(|it| if it.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(it) })?;
        diff::notes(&report.recording.header, &patch).iter().for_each(|note| tell(note));
        let unused = patch.unused.iter().map(|path| path.as_slice());
        suggestions(Some(report), unused).iter().for_each(|question| tell(question));
        Ok(ExitCode::from(if patch.gaps.is_empty() && !patch.is_partial { 0 } else { 3 }))
    }
}

fn pager() -> Option<Child> {
    let line = std::env::var("PAGER").unwrap_or_else(|_| "less".into());
    // Without a shell where none is needed, so that a missing pager is seen and done without.
    let words = match line.contains(|c| "|&;<>()$`\\\"'*?[#~=".contains(c)) {
        true => vec!["sh", "-c", &line],
        false => line.split_whitespace().collect(),
    };
    let mut command = Command::new(words.first()?);
    command.args(&words[1..]).stdin(Stdio::piped());
    // Git's settings: keep the colours, and end at once if all fits on the screen.
    command.envs(std::env::var_os("LESS").is_none().then_some(("LESS", "FRX")));
    let pager = command.spawn().ok()?;
    // Ctrl-C is the pager's, and the shell must not get the terminal back while that runs.
    let _ = signal_hook::flag::register(libc::SIGINT, Arc::new(AtomicBool::new(false)));
    Some(pager)
}
