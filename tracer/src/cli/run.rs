//! `turntrace run`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use super::output;
use super::settings::Settings;
use crate::collector::front::run;
use crate::journal::store::Store;

#[derive(clap::Args)]
pub struct Run {
    /// The agent whose hooks to switch on, `acp` for any agent under an editor, or `none` [default: recognised from the command]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,

    /// When the agent tries to stop on a claim that is contradicted, send it the evidence, once
    #[arg(long)]
    feedback: bool,

    #[command(flatten)]
    settings: Settings,

    /// The command, with its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Run {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let Run { agent, feedback, settings, command } = self;
        let (status, ended) =
            run::Run { command, agent, feedback, plan: settings.plan(store)? }.record()?;
        ended.iter().for_each(|ended| output::summary("", ended));
        Ok(run::mirror(status))
    }
}
