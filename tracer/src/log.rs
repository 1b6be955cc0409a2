//! The log behind `-v`, `-vv` and `TURNTRACE_LOG`.
//!
//! It may hold IDs, programs' names and paths. It never holds an argument, a prompt, the agent's
//! words or a variable's value, since those can hold secrets.

use std::sync::OnceLock;

use anyhow::Result;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::error::hinted;

pub const VARIABLE: &str = "TURNTRACE_LOG";

static FILTER: OnceLock<String> = OnceLock::new();

/// The filter that so many `-v` ask for, or else the variable.
pub fn wanted(verbosity: u8) -> Option<String> {
    match verbosity {
        0 => std::env::var(VARIABLE).ok().filter(|filter| !filter.is_empty()),
        1 => Some("debug".into()),
        _ => Some("trace".into()),
    }
}

/// The filter of this process's log, for those that it starts.
pub fn filter() -> Option<&'static String> {
    FILTER.get()
}

/// Hands each line to `sink` from now on. `filter` is a level, or a list such as `capture=trace,debug`.
pub fn start(filter: &str, sink: impl Fn(&str) + Clone + Send + Sync + 'static) -> Result<()> {
    // Libraries' logs are left out: an HTTP client's would show its headers.
    let own = |part: &str| match part.trim() {
        part if part.contains('=') => format!("turntrace::{part}"),
        level => format!("turntrace={level},probe={level}"),
    };
    let targets = filter.split(',').map(own).collect::<Vec<_>>().join(",").parse::<Targets>();
    let hint = "Give a level (debug or trace), or parts and levels such as capture=trace,debug.";
    let targets = targets.map_err(|_| hinted(format!("{VARIABLE} is {filter:?}"), hint))?;
    let lines = tracing_subscriber::fmt::layer().with_writer(move || Lines(sink.clone()));
    let _ = FILTER.set(filter.into());
    Ok(tracing_subscriber::registry().with(targets).with(lines).try_init()?)
}

/// Each write is one whole line.
struct Lines<F>(F);

impl<F: Fn(&str)> std::io::Write for Lines<F> {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        self.0(String::from_utf8_lossy(line).trim_end());
        Ok(line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
