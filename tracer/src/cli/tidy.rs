//! `tidy`: clears up after an agent has ended. `run` starts it itself.

use std::path::PathBuf;

use anyhow::Result;

use crate::collector::front::scratch::{self, Step};
use crate::report::writers::writers;

#[derive(clap::Args)]
pub struct Tidy {
    agent: String,
    folder: PathBuf,
    home: Option<PathBuf>,
    #[arg(long, default_value = "wait")]
    step: Step,
}

impl Tidy {
    pub fn run(self) -> Result<()> {
        scratch::tidy(self.step, &self.agent, &self.folder, self.home.as_deref(), writers)
    }
}
