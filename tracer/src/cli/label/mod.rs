//! The verbs that say which turn and call is running.

mod hook;
mod mark;

use std::process::ExitCode;

use anyhow::Result;

pub use self::hook::relay_if_hook;
use crate::journal::store::Store;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Say that a turn or a tool call begins or ends, or what the agent said
    Mark(mark::Args),
    /// Take an agent's hook payload on standard input
    Hook(hook::Args),
}

impl Verb {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        match self {
            Verb::Mark(args) => args.run(store)?,
            Verb::Hook(args) => args.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
