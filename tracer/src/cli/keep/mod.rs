//! The verbs that look after recordings and the installation.

mod prune;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;

pub use self::verify::Verification;
use crate::journal::store::Store;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Check that a recording is as its collector wrote it
    #[command(display_order = 700)]
    Verify(verify::Verify),
    /// Remove old recordings
    #[command(display_order = 701)]
    Prune(prune::Prune),
    /// Print a script that completes turntrace's verbs and flags
    #[command(display_order = 802)]
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: std::path::PathBuf },
    #[command(hide = true, name = super::scratch::VERB)]
    Tidy(super::scratch::Tidy),
}

impl Verb {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        match self {
            Verb::Verify(verify) => return verify.run(store),
            Verb::Prune(prune) => prune.run(store)?,
            Verb::Completions { shell } => {
                // Into memory first, because the generator panics on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut super::Cli::command(),
                    "turntrace",
                    &mut script,
                );
                std::io::stdout().write_all(&script)?;
            }
            Verb::Manual { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(super::Cli::command(), &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
            Verb::Tidy(tidy) => tidy.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
