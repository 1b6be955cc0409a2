//! Passes an agent's hook on to its collector. An agent waits for its hooks and takes exit status 2
//! for a refusal, so this ends soon and succeeds whatever happens.

use std::io::{self, IsTerminal, Read, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::socket::client;
use crate::agents::{self, Adapter};
use crate::facts::mark::Statement;

/// Payloads hold the files that a tool reads or writes. Models' contexts are far smaller than this.
const PAYLOAD_LIMIT: u64 = 32 << 20;

/// Below the 3 seconds after which Codex reports a hook as failed.
const PATIENCE: Duration = Duration::from_millis(2500);

/// Holds the name of the collector's socket, so that a recording inside this one is left alone.
pub const FEEDBACK_VARIABLE: &str = "TURNTRACE_FEEDBACK";

/// The agents that go on when their stop hook says so.
pub const FEEDBACK_AGENTS: [&str; 3] = ["claude-code", "codex", "gemini-cli"];

/// With `--feedback`, `objection` gives the words with which to send the agent back, if any.
pub fn serve(
    adapter: Result<&'static dyn Adapter>,
    objection: fn(&Stop) -> Result<Option<String>>,
) {
    let began = Instant::now();
    let outcome = within(PATIENCE, move || relay(adapter)).and_then(|stop| {
        let Some(stop) = stop else { return Ok(()) };
        let patience = stop.patience.unwrap_or(PATIENCE.saturating_sub(began.elapsed()));
        let objection = within(patience, move || objection(&stop))?;
        let block = objection.map(|reason| json!({ "decision": "block", "reason": reason }));
        block.iter().try_for_each(|text| Ok(writeln!(io::stdout(), "{text}")?))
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

/// An agent's attempt to stop, which may yet be turned back.
pub struct Stop {
    pub turn: Option<String>,
    pub words: String,
    /// How long the check may take, if longer than a hook otherwise does.
    patience: Option<Duration>,
}

impl Stop {
    /// `statements` are what `payload` said, as the collector at `socket` stores them.
    fn of(
        adapter: &dyn Adapter,
        socket: &str,
        payload: &[u8],
        statements: &[Statement],
    ) -> Option<Stop> {
        if !FEEDBACK_AGENTS.contains(&adapter.name())
            || std::env::var(FEEDBACK_VARIABLE).ok()? != socket
        {
            return None;
        }
        // Codex gives our hooks 3 seconds, and the others a minute.
        let patience = (adapter.name() != "codex").then_some(Duration::from_secs(20));
        let stop = statements.iter().find_map(|statement| match statement {
            Statement::Said { turn, text } => {
                Some(Stop { turn: turn.clone(), words: text.clone(), patience })
            }
            _ => None,
        })?;
        // The agent says when it has been turned back already, and then it may stop.
        #[derive(serde::Deserialize)]
        struct Payload {
            stop_hook_active: Option<bool>,
        }
        let payload: Payload = serde_json::from_str(&String::from_utf8_lossy(payload)).ok()?;
        (payload.stop_hook_active != Some(true)).then_some(stop)
    }
}
