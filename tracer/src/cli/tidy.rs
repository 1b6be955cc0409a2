//! `tidy`: removes an agent's settings once it has ended. `run` starts it itself.

use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Tidy {
    agent: String,
    folder: PathBuf,
    home: Option<PathBuf>,
}

impl Tidy {
    pub fn run(self) -> anyhow::Result<()> {
        crate::collector::front::scratch::tidy(&self.agent, &self.folder, self.home.as_deref())
    }
}
