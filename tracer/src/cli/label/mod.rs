//! The verbs that say which turn and call is running.

use std::process::ExitCode;

use anyhow::Result;

use crate::journal::store::Store;

#[derive(clap::Subcommand)]
pub enum Verb {}

impl Verb {
    pub fn run(self, _store: &Store) -> Result<ExitCode> {
        match self {}
    }
}
