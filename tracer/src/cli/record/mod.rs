//! The verbs that load the probe.

mod attach;
mod child;
mod clients;
mod collect;
mod demo;
mod doctor;
mod invoker;
mod run;
mod settings;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

pub use self::doctor::Diagnosis;
pub use self::invoker::Invoker;
pub use self::run::FAILED;
use crate::journal::store::Store;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Run a command, and record what it and its descendants do
    Run(run::Run),
    /// Record containers, processes or cgroups that are already running
    Attach(attach::Attach),
    /// Watch a small scripted agent make claims, and see them checked
    #[command(display_order = 800)]
    Demo(demo::Demo),
    /// Say what this kernel and this user can do, and what to change if that is not enough
    #[command(display_order = 801)]
    Doctor(doctor::Doctor),
    #[command(hide = true, name = crate::collector::launch::VERB)]
    Collect,
}

impl Verb {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        match self {
            Verb::Run(run) => Ok(run.run(store)),
            Verb::Attach(attach) => attach.run(store),
            Verb::Demo(demo) => demo.run(store),
            Verb::Doctor(doctor) => doctor.run(store),
            Verb::Collect => collect::run(),
        }
    }
}

/// Says something on standard error, which may be a terminal that the agent has put into raw mode.
fn tell(message: &str) {
    let end = if rustix::termios::isatty(std::io::stderr()) { "\r\n" } else { "\n" };
    let _ = write!(std::io::stderr(), "turntrace: {message}{end}");
}
