//! `turntrace hook`. An agent waits for its hooks and takes exit status 2 for a refusal, so this
//! one ends soon and succeeds whatever happens.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::agents::{self, Adapter};
use crate::cli::read::feedback::Stop;
use crate::client;
use crate::facts::mark::Statement;

/// Payloads hold the files that a tool reads or writes. Models' contexts are far smaller than this.
const PAYLOAD_LIMIT: u64 = 32 << 20;

/// Below the 3 seconds after which Codex reports a hook as failed.
const PATIENCE: Duration = Duration::from_millis(2500);

#[derive(clap::Args)]
pub struct Args {
    /// claude-code, codex, gemini-cli or opencode
    #[arg(allow_hyphen_values = true)]
    agent: Option<OsString>,

    /// Print the settings that switch the agent's hooks on for good
    #[arg(long, overrides_with = "config")]
    config: bool,

    /// Words that this release does not know are no reason to deny the agent's tool.
    #[arg(hide = true, allow_hyphen_values = true)]
    unknown: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let name = self.agent.context("name the agent: turntrace hook AGENT");
        let adapter = name.and_then(|name| agents::named(&name.to_string_lossy()));
        if self.config {
            return print_config(adapter?);
        }
        serve(adapter);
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
    adapter.map(|adapter| serve(Ok(adapter))).is_some()
}

fn serve(adapter: Result<&'static dyn Adapter>) {
    let began = Instant::now();
    let outcome = within(PATIENCE, move || relay(adapter)).and_then(|stop| {
        let Some(stop) = stop else { return Ok(()) };
        let patience = stop.patience.unwrap_or(PATIENCE.saturating_sub(began.elapsed()));
        let objection = within(patience, move || stop.objection())?;
        objection.iter().try_for_each(|text| Ok(writeln!(io::stdout(), "{text}")?))
    });
    if let Err(error) = outcome {
        let _ = writeln!(io::stderr(), "turntrace hook: {error:#}");
    }
}

/// On a thread, so that neither a panic nor input that never ends can hold the agent up.
fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (done, outcome) = std::sync::mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || done.send(work()).ok());
    outcome.recv_timeout(patience).context("gave up").flatten()
}

fn print_config(adapter: &dyn Adapter) -> Result<()> {
    let (place, settings) = adapter.config(&std::env::current_exe()?)?;
    writeln!(io::stderr(), "Add these to {place}.")?;
    Ok(io::stdout().write_all(settings.as_bytes())?)
}

fn relay(adapter: Result<&dyn Adapter>) -> Result<Option<Stop>> {
    ensure!(
        !io::stdin().is_terminal(),
        "this is for an agent to run; --config prints the settings"
    );
    // Read even if it is not needed, or the agent would meet a broken pipe.
    let mut payload = Vec::new();
    io::stdin().take(PAYLOAD_LIMIT).read_to_end(&mut payload)?;
    if io::copy(&mut io::stdin(), &mut io::sink())? > 0 {
        bail!("the payload is over {} MiB", PAYLOAD_LIMIT >> 20);
    }
    let adapter = adapter?;
    let Some(socket) = client::enclosing_socket() else { return Ok(None) };
    let mut statements = agents::read(adapter, &payload).context("the payload is not JSON")?;
    // Cleaning cuts them to a size that the collector takes.
    statements.iter_mut().for_each(Statement::clean);
    let stop = Stop::of(adapter, &socket, &payload, &statements);
    client::mark(&socket, statements, None, PATIENCE)?;
    Ok(stop)
}
