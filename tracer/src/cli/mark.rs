//! `turntrace mark`.

use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::collector::socket::client;
use crate::error::hinted;
use crate::facts::mark::{Outcome, Statement, ToolCall, WORDS_LIMIT};
use crate::journal::Journal;
use crate::journal::store::Store;

const PATIENCE: Duration = Duration::from_secs(30);
/// How long after its start a container's marks wait for a collector.
const NEW_CONTAINER: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Mark {
    #[command(subcommand)]
    what: What,

    /// The recording, for a harness that runs outside it [default: the one around this command]
    #[arg(long, global = true, value_name = "R")]
    recording: Option<String>,
}

#[derive(clap::Subcommand)]
enum What {
    /// A call begins, or without --call, a turn
    Begin {
        #[command(flatten)]
        scope: Scope,
        /// The turn's prompt, of which the first line is kept
        #[arg(long, value_name = "TEXT", conflicts_with = "call", allow_hyphen_values = true)]
        prompt: Option<String>,
    },
    /// A call ends, or without --call, a turn and all its calls
    End {
        #[command(flatten)]
        scope: Scope,
        /// The call was refused, and did not run
        #[arg(long, requires = "call")]
        denied: bool,
    },
    /// The agent's answer in a turn, on standard input
    Say {
        /// The turn's ID
        #[arg(long, value_name = "T", value_parser = NonEmptyStringValueParser::new())]
        turn: String,
    },
}

#[derive(clap::Args)]
struct Scope {
    /// The turn's ID
    #[arg(long, value_name = "T", value_parser = NonEmptyStringValueParser::new())]
    turn: String,
    /// The call's ID
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    call: Option<String>,
    /// The tool's name
    #[arg(long, value_name = "NAME", requires = "call")]
    tool: Option<String>,
    /// The command that the call runs. A new process that runs it belongs to the call
    #[arg(long, value_name = "TEXT", requires = "call", allow_hyphen_values = true)]
    command: Option<String>,
    /// The process that does the call's work [default: every process that is in no call]
    #[arg(long, requires = "call", value_parser = clap::value_parser!(u32).range(1..))]
    pid: Option<u32>,
}

impl Scope {
    fn into_call(self) -> ToolCall {
        let Scope { turn, call: id, tool, command, .. } = self;
        ToolCall { turn: Some(turn), id, tool, command, ..ToolCall::default() }
    }
}

impl Mark {
    pub fn run(self, store: &Store) -> Result<()> {
        let socket = match &self.recording {
            Some(wanted) => {
                let path = store.find(Some(wanted))?;
                let socket = Journal::peek(&path)?.header().socket.clone();
                anyhow::ensure!(crate::report::is_live(&path), "the recording's collector is not running");
                socket
            }
            None => client::enclosing_socket(NEW_CONTAINER).ok_or_else(|| {
                hinted(
                    "this command is not inside a recording",
                    "Start the harness with `turntrace run --`, or name a live recording with --recording.",
                )
            })?,
        };
        // An end needs no process, and its process may be gone.
        let pid = if let What::Begin { scope, .. } = &self.what { scope.pid } else { None };
        let mut statement = match self.what {
            What::Begin { scope, .. } if scope.call.is_some() => {
                Statement::CallBegan(scope.into_call())
            }
            What::Begin { scope, prompt } => {
                Statement::TurnBegan { turn: Some(scope.turn), prompt }
            }
            What::End { scope, denied } if scope.call.is_some() => {
                let outcome = Outcome { denied: denied.then_some(true), ..Outcome::default() };
                Statement::CallEnded(scope.into_call(), outcome)
            }
            What::End { scope, .. } => Statement::TurnEnded { turn: Some(scope.turn) },
            What::Say { turn } => Statement::Said { turn: Some(turn), text: words()? },
        };
        statement.clean();
        client::mark(&socket, vec![statement], pid, PATIENCE)
    }
}

fn words() -> Result<String> {
    let mut words = Vec::new();
    let read = io::stdin().take(WORDS_LIMIT as u64 + 1).read_to_end(&mut words);
    if read.context("cannot read the agent's words from standard input")? > WORDS_LIMIT {
        let message = format!("the agent's words are over {} KiB", WORDS_LIMIT >> 10);
        return Err(hinted(message, "Pass only its final answer."));
    }
    Ok(encoding_rs::UTF_8.decode(&words).0.trim_end().into())
}
