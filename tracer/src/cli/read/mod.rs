//! The verbs that read recordings.

mod check;
mod export;
pub mod feedback;
mod list;
mod output;
mod review;
mod show;
mod source;
mod stores;

use std::process::ExitCode;

use anyhow::Result;

pub use show::summary;

use crate::journal::store::Store;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Print what each tool call changed
    Show(show::Show),
    /// Say whether a claimed thing happened
    Check(check::Check),
    /// Write a receipt or its events for other programs
    Export(export::Export),
    /// Say where a file or a variable really lives: the chat, a shell, the disk or git
    Where(stores::Where),
    /// Print the folder and the variables that each call started and ended with
    State(stores::State),
    /// List the recordings, newest first
    List(list::List),
}

impl Verb {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        match self {
            Verb::Show(show) => show.run(store),
            Verb::Check(check) => check.run(store),
            Verb::Export(export) => export.run(store),
            Verb::Where(place) => place.run(store),
            Verb::State(state) => state.run(store),
            Verb::List(list) => list.run(store),
        }
    }
}
