//! Passes an agent's hook on to its collector. An agent waits for its hooks and takes exit status 2
//! for a refusal, so this ends soon and succeeds whatever happens.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::socket::client;
use super::socket::protocol::Reply;
use crate::agents::{self, Adapter};
use crate::facts::mark::{Statement, cut};

/// Payloads hold the files that a tool reads or writes. Models' contexts are far smaller than this.
const PAYLOAD_LIMIT: u64 = 32 << 20;

/// Below the 3 seconds after which Codex reports a hook as failed.
const PATIENCE: Duration = Duration::from_millis(2500);

/// How long after its start a container's hooks wait for a collector.
const NEW_CONTAINER: Duration = Duration::from_secs(2);

/// Holds the name of the collector's socket, so that a recording inside this one is left alone.
pub const FEEDBACK_VARIABLE: &str = "TURNTRACE_FEEDBACK";

/// The agents that go on when their stop hook says so.
pub const FEEDBACK_AGENTS: [&str; 6] =
    ["claude-code", "codex", "gemini-cli", "pi", "copilot-cli", "qwen-code"];

/// How long the log may take on top of that, and how many lines of how many bytes a hook may add.
const LOG_PATIENCE: Duration = Duration::from_millis(300);
const LOG_LIMITS: (usize, usize) = (8, 512);

/// This hook's lines for the log. An agent swallows its hooks' standard error.
static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn note(line: String) {
    NOTES.lock().iter_mut().for_each(|notes| notes.push(line.clone()));
}

/// With `--feedback`, `objection` gives the words with which to send the agent back, if any.
pub fn serve(
    adapter: Result<&'static dyn Adapter>,
    objection: fn(&Stop) -> Result<Option<String>>,
) {
    let (began, known) = (Instant::now(), adapter.as_ref().ok().copied());
    let outcome = within(PATIENCE, move || relay(adapter)).and_then(|stop| {
        let Some(stop) = stop else { return Ok(()) };
        let patience = stop.patience.unwrap_or(PATIENCE.saturating_sub(began.elapsed()));
        let Some(reason) = within(patience, move || objection(&stop))? else {
            note("nothing in the answer is to be sent back".into());
            return Ok(());
        };
        note("the answer is sent back".into());
        Ok(writeln!(io::stdout(), "{}", json!({ "decision": "block", "reason": reason }))?)
    });
    if let Err(error) = &outcome {
        let _ = writeln!(io::stderr(), "turntrace hook: {error:#}");
        // The error about an agent's name quotes an argument.
        note(known.map_or("it names no known agent".into(), |_| format!("{error:#}")));
    }
    if variable(known, crate::log::VARIABLE).is_some() {
        send_notes(known);
    }
}

/// One of `run`'s variables, also where the agent only passes it on under another name.
fn variable(adapter: Option<&dyn Adapter>, name: &str) -> Option<String> {
    let passed = || std::env::var(format!("{}{name}", adapter?.passes_variables()?)).ok();
    std::env::var(name).ok().or_else(passed).filter(|value| !value.is_empty())
}

fn socket(adapter: Option<&dyn Adapter>) -> Option<String> {
    variable(adapter, client::SOCKET_VARIABLE).or_else(|| client::enclosing_socket(NEW_CONTAINER))
}

/// The collector's filter decides what is shown, so the value of ours can do no harm.
fn send_notes(adapter: Option<&'static dyn Adapter>) {
    let lines = NOTES.lock().map(|notes| notes.clone()).unwrap_or_default();
    let sent = lines.clone();
    let logged = within(LOG_PATIENCE, move || match socket(adapter) {
        Some(socket) => client::log(&socket, sent, LOG_PATIENCE),
        None => Ok(false),
    });
    if !logged.unwrap_or(false) {
        lines.iter().for_each(|line| crate::console::tell(&format!("hook: {line}")));
    }
}

/// The collector's end of that. The lines come from the traced side.
pub(super) fn log(pid: u32, lines: Vec<String>) -> Reply {
    if !tracing::enabled!(tracing::Level::DEBUG) {
        return Reply::Refused { reason: "it keeps no log".into() };
    }
    for mut line in lines.into_iter().take(LOG_LIMITS.0) {
        cut(&mut line, LOG_LIMITS.1);
        tracing::debug!(pid, "hook: {}", line.escape_debug());
    }
    Reply::Done
}

/// On a thread, so that neither a panic nor input that never ends can hold the agent up.
fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (done, outcome) = std::sync::mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || done.send(work()).ok());
    outcome
        .recv_timeout(patience)
        .with_context(|| format!("gave up after {patience:.1?}"))
        .flatten()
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
    let Some(socket) = socket(Some(adapter)) else {
        note("it runs outside every recording".into());
        return Ok(None);
    };
    let (event, mut statements) =
        agents::read(adapter, &payload).context("the payload is not JSON")?;
    note(match event {
        Some(event) => format!("{} sent {event}", adapter.name()),
        None => format!(
            "{} sent a payload that is not understood: it has no known event",
            adapter.name()
        ),
    });
    // Cleaning cuts them to a size that the collector takes.
    statements.iter_mut().for_each(Statement::clean);
    let stop = Stop::of(adapter, &socket, &statements);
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
    /// `statements` are as the collector at `socket` stores them.
    fn of(adapter: &dyn Adapter, socket: &str, statements: &[Statement]) -> Option<Stop> {
        // An agent that has been sent back once may stop.
        if !FEEDBACK_AGENTS.contains(&adapter.name())
            || variable(Some(adapter), FEEDBACK_VARIABLE)? != socket
            || statements.iter().any(|it| matches!(it, Statement::SentBack { .. }))
        {
            return None;
        }
        // Codex gives our hooks 3 seconds, and the others half a minute or more.
        let patience = (adapter.name() != "codex").then_some(Duration::from_secs(20));
        statements.iter().find_map(|statement| match statement {
            Statement::Said { turn, text } => {
                Some(Stop { turn: turn.clone(), words: text.clone(), patience })
            }
            _ => None,
        })
    }
}
