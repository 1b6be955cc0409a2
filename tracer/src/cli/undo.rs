//! `turntrace undo`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;

use super::claims::filled;
use super::output;
use super::scope::ScopeArgs;
use crate::error::hinted;
use crate::host::invoker::Invoker;
use crate::journal::store::Store;
use crate::receipt::{Recording, Scope};
use crate::render::undo as render;
use crate::report::text::safe;
use crate::report::undo;

#[derive(clap::Args)]
#[command(
    after_help = "It needs a recording made with --contents. Later edits are kept. If any file \
    conflicts, nothing is changed and the status is 1. An undo can itself be undone."
)]
pub struct Undo {
    /// Only these files and folders
    #[arg(value_name = "PATH", value_parser = filled())]
    paths: Vec<OsString>,

    /// Print the whole plan, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Undo {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let (report, scope) = self.scope.open(store)?;
        if let Some(invoker) = Invoker::find()? {
            invoker.user.become_user()?;
        }
        let (recording, mut undo) =
            (&report.recording, undo::Undo::new(report, scope, &self.paths)?);
        let is_wanted = !self.dry_run && !undo.is_blocked() && !undo.plan.restores.is_empty();
        let plan = || render::plan(&undo, &recording.header, &name(recording, scope), self.dry_run);
        match self.json {
            true if is_wanted && !self.yes => write!(anstream::stderr(), "{}", plan())?,
            false if undo.running.is_none() => say(&plan())?,
            _ => {}
        }
        let is_declined = is_wanted && !self.yes && !ask()?;
        if !self.dry_run && !is_declined {
            undo.tidy(store);
        }
        if is_wanted && !is_declined {
            undo.carry_out(store, recording)?;
        }
        let back = undo.recording.as_ref().map(|id| undo::command(store, id));
        match self.json {
            true => output::json(&render::json(&undo, &recording.header))?,
            false => say(&render::outcome(&undo, back.as_deref()))?,
        }
        Ok(ExitCode::from(if undo.is_cut_short {
            2
        } else {
            u8::from(undo.is_blocked() || is_declined)
        }))
    }
}

/// A reader that went away must not make an undo that was never done pass for a success.
fn say(text: &str) -> Result<()> {
    output::text(text)
        .or_else(|it| if crate::error::is_closed_pipe(&it) { Ok(()) } else { Err(it) })
}

fn name(recording: &Recording, scope: Scope) -> String {
    let timeline = &recording.timeline;
    match (scope.call(), scope.turn(timeline)) {
        (Some(call), _) => format!("call {} of ", safe(&timeline.calls[call.0].id)),
        (None, Some(turn)) => format!("turn {} of ", timeline.label(turn)),
        (None, None) => String::new(),
    }
}

fn ask() -> Result<bool> {
    if !io::stdin().is_terminal() {
        return Err(hinted(
            "there is no terminal to ask on, so nothing was changed",
            "Give --yes to go ahead.",
        ));
    }
    write!(io::stderr(), "Go ahead? [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
