//! `turntrace hook`.

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Context, Result};

use super::output;
use crate::agents::{self, Adapter};
use crate::collector::hook::{Stop, serve};
use crate::render::terminal;
use crate::report::feedback::Objection;

#[derive(clap::Args)]
pub struct Hook {
    /// claude-code, codex, gemini-cli, opencode, pi, copilot-cli or qwen-code
    #[arg(allow_hyphen_values = true)]
    agent: Option<OsString>,

    /// Print the settings that switch the agent's hooks on for good
    #[arg(long, overrides_with = "config")]
    config: bool,

    /// Words that this release does not know are no reason to deny the agent's tool.
    #[arg(hide = true, allow_hyphen_values = true)]
    unknown: Vec<OsString>,
}

impl Hook {
    pub fn run(self) -> Result<()> {
        let name = self.agent.context("name the agent: turntrace hook AGENT");
        let adapter = name.and_then(|name| agents::named(&name.to_string_lossy()));
        if self.config {
            return print_config(adapter?);
        }
        serve(adapter, objection);
        Ok(())
    }
}

/// Handles the plain `hook AGENT` of each tool call, without the time that it takes to build the parser.
pub fn relay_if_hook() -> bool {
    let words: Vec<_> = std::env::args_os().skip(1).take(3).collect();
    let adapter = match &words[..] {
        [verb, agent] if verb == "hook" => agents::named(&agent.to_string_lossy()).ok(),
        _ => None,
    };
    adapter.map(|adapter| serve(Ok(adapter), objection)).is_some()
}

fn print_config(adapter: &dyn Adapter) -> Result<()> {
    let (place, settings) = adapter.config(&std::env::current_exe()?)?;
    writeln!(io::stderr(), "Add these to {place}.")?;
    Ok(io::stdout().write_all(settings.as_bytes())?)
}

fn objection(stop: &Stop) -> Result<Option<String>> {
    Ok(Objection::to(stop)?.map(|objection| terminal::objection(&objection, &output::layout())))
}
