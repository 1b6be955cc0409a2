//! The command line: one file for each verb.

mod attach;
mod check;
mod claims;
mod collect;
mod demo;
mod diff;
mod doctor;
mod export;
mod hook;
mod list;
mod mark;
mod network;
mod open;
mod output;
mod prune;
mod run;
mod scope;
mod settings;
mod show;
mod state;
mod stated;
mod tidy;
mod undo;
mod verify;
mod r#where;
mod words;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::collector::front;
use crate::host::invoker::{Invoker, invoking_user};
use crate::journal::store::Store;
use crate::{console, error, log};

/// A receipt, from the kernel, of what a coding agent really did.
#[derive(Parser)]
#[command(name = "turntrace", version, max_term_width = 100)]
#[command(after_help = "`turntrace claude …` is `turntrace run -- claude …`, and so for codex, \
    gemini, opencode, pi, copilot and qwen.")]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,

    /// The folder of recordings
    #[arg(
        long,
        global = true,
        env = "TURNTRACE_STORE",
        value_name = "DIR",
        hide_env_values = true,
        display_order = 900
    )]
    store: Option<std::ffi::OsString>,

    /// Say on standard error what is going on, and why each change went to its call. Twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count, display_order = 901)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Verb {
    /// Run a command, and record what it and its descendants do
    Run(run::Run),
    /// Record containers, processes or cgroups that are already running
    Attach(attach::Attach),
    /// Watch a small scripted agent make claims, and see them checked
    #[command(display_order = 800)]
    Demo,
    /// Say what this kernel and this user can do, and what to change if that is not enough
    #[command(display_order = 801)]
    Doctor(doctor::Doctor),
    #[command(hide = true, name = front::launch::VERB)]
    Collect,
    /// Print what was false, what needs a look, and what each tool call changed
    Show(show::Show),
    /// Show the same as a page, in the browser
    Open(open::Open),
    /// Say whether the agent's words are true, or whether some other claim is
    Check(check::Check),
    /// Print what a call, a turn or a recording changed, as a patch
    Diff(diff::Diff),
    /// Take back what a call, a turn or a recording changed
    Undo(undo::Undo),
    /// Write a receipt or its events for other programs
    Export(export::Export),
    /// Say where a file or a variable really lives: the chat, a shell, the disk or git
    Where(r#where::Where),
    /// Print the folder and the variables that each call started and ended with
    State(state::State),
    /// List the recordings, newest first, with what needs a look
    #[command(visible_alias = "log")]
    List(list::List),
    /// Say that a turn or a tool call begins or ends, or what the agent said
    Mark(mark::Mark),
    /// Take an agent's hook payload on standard input
    Hook(hook::Hook),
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
    Manual { folder: PathBuf },
    #[command(hide = true, name = front::scratch::VERB)]
    Tidy(tidy::Tidy),
}

pub fn main() -> ExitCode {
    if hook::relay_if_hook() {
        return ExitCode::SUCCESS;
    }
    let (words, verb) = words::read();
    // Any other status of `run` is its command's.
    let failed = if verb.as_deref() == Some("run") { front::run::FAILED } else { 2 };
    let is_no_verb = |word: &Option<String>| {
        word.as_ref().is_some_and(|it| it != "help" && Cli::command().find_subcommand(it).is_none())
    };
    let cli = match Cli::try_parse_from(words) {
        Ok(cli) => cli,
        Err(error) if error.kind() == ErrorKind::InvalidSubcommand && is_no_verb(&verb) => {
            let word = verb.unwrap_or_default();
            let advice = words::advice(&word, &Cli::command());
            console::report(&error::hinted(format!("there is no verb {word:?}"), advice));
            return ExitCode::from(failed);
        }
        Err(error) if error.use_stderr() => {
            let _ = error.print();
            return ExitCode::from(failed);
        }
        Err(error) => error.exit(),
    };
    match cli.run() {
        Ok(code) => code,
        Err(error) if error::is_closed_pipe(&error) && failed == 2 => ExitCode::SUCCESS,
        Err(error) => {
            console::report(&error);
            ExitCode::from(failed)
        }
    }
}

impl Cli {
    fn run(self) -> Result<ExitCode> {
        // A hook and a collector start logs of their own, which go to the front process.
        if !matches!(self.verb, Verb::Hook(_) | Verb::Collect) {
            log::wanted(self.verbose).map(|it| log::start(&it, console::tell)).transpose()?;
        }
        let named = self.store.filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let invoker = || Invoker::find().ok()??.home;
        // Finding it takes two programs, which a hook should not wait for.
        let home = (named.is_none()
            && !matches!(self.verb, Verb::Hook(_) | Verb::Mark(_) | Verb::Collect))
        .then(invoker);
        let store = &Store::new(named, invoking_user()).with_home(home.flatten());
        let done = match self.verb {
            Verb::Run(verb) => return verb.run(store),
            Verb::Attach(verb) => return verb.run(store),
            Verb::Demo => return demo::run(store),
            Verb::Doctor(verb) => return verb.run(store),
            Verb::Check(verb) => return verb.run(store),
            Verb::Diff(verb) => return verb.run(store),
            Verb::Undo(verb) => return verb.run(store),
            Verb::Verify(verb) => return verb.run(store),
            Verb::Collect => collect::run(),
            Verb::Show(verb) => verb.run(store),
            Verb::Open(verb) => verb.run(store),
            Verb::Export(verb) => verb.run(store),
            Verb::Where(verb) => verb.run(store),
            Verb::State(verb) => verb.run(store),
            Verb::List(verb) => verb.run(store),
            Verb::Mark(verb) => verb.run(store),
            Verb::Hook(verb) => verb.run(),
            Verb::Prune(verb) => verb.run(store),
            Verb::Tidy(verb) => verb.run(),
            Verb::Completions { shell } => {
                // Into memory first, because the generator panics on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "turntrace", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
            Verb::Manual { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
                .with_context(|| format!("cannot write to {}", folder.display())),
        };
        done.map(|()| ExitCode::SUCCESS)
    }
}
