//! `turntrace check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::claims::{Flags, glob, message};
use super::network::Network;
use super::scope::ScopeArgs;
use super::{output, stated};
use crate::claims::extract::{self, Outcome};
use crate::claims::{Answer, Verdict, flags};
use crate::console::tell;
use crate::error;
use crate::host::disk::current_folder;
use crate::journal::store::Store;
use crate::receipt::checks::OwnCheck;
use crate::render::json::verdicts::Verdicts;
use crate::render::terminal;
use crate::report::answers::Words;
use crate::report::suggest::suggestions;

const GATE: &str = "For --only-under, --untouched and --unchanged";
const OUTCOMES: &str = "Outcomes";
const MESSAGE: &str = "Claims in a message";

#[derive(clap::Args)]
#[command(after_help = "A folder stands for all that is under it. Exits 0 when every claim is \
    confirmed, 1 when any is contradicted, and 3 when the rest cannot be told.")]
pub struct Check {
    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Those in the agent's recorded words, each turn's against that turn [default]
    #[arg(long, help_heading = MESSAGE)]
    said: bool,

    /// Those in this file, or with `-` on standard input
    #[arg(long, value_name = "FILE", conflicts_with = "said", help_heading = MESSAGE)]
    text: Option<PathBuf>,

    /// Those that another program has read, as JSON on each line of this file, or of `-`
    #[arg(long = "claims", value_name = "FILE", conflicts_with_all = ["said", "text"], help_heading = MESSAGE)]
    listed: Option<PathBuf>,

    #[command(flatten)]
    claims: Flags,

    /// Its last run passed, and no source has changed since: tests, build, lint, typecheck or a command
    #[arg(long, value_name = "WHAT", value_parser = command, help_heading = OUTCOMES)]
    passed: Vec<String>,

    /// A call made a commit, and did not take it back
    #[arg(long, help_heading = OUTCOMES)]
    committed: bool,

    /// A call's push succeeded
    #[arg(long, help_heading = OUTCOMES)]
    pushed: bool,

    /// A command of the project's that is a check, such as tests=./verify
    #[arg(long, value_name = "KIND=COMMAND", help_heading = OUTCOMES)]
    own_check: Vec<OwnCheck>,

    /// Pass over changes to what fits this path or glob
    #[arg(long, value_name = "GLOB", value_parser = glob, help_heading = GATE)]
    ignore: Vec<String>,

    /// Pass over caches, build output and git's own files, but never what git tracks
    #[arg(long, help_heading = GATE)]
    ignore_generated: bool,

    #[command(flatten)]
    scope: ScopeArgs,

    #[command(flatten)]
    network: Network,
}

impl Check {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let claims = self.claims.read()?;
        let passed = self.passed.iter().map(|it| stated::passed(it, true));
        let git = [(self.committed, Outcome::Committed), (self.pushed, Outcome::Pushed)];
        let git = git.into_iter().filter(|it| it.0).map(|it| it.1);
        let outcomes: Vec<_> = passed.chain(git).chain(self.network.claims()).collect();
        let given = match (&self.text, &self.listed) {
            (Some(file), _) => Some(message(file, "message").map(|it| (extract::read(&it), it))?),
            (_, Some(file)) => {
                Some(message(file, "list of claims").and_then(|it| Ok((stated::read(&it)?, it)))?)
            }
            (None, None) => None,
        };
        let words = given.as_ref().map(|(reading, text)| Words::Given(text, reading));
        let is_bare = claims.is_empty() && outcomes.is_empty();
        let words = words.or((self.said || is_bare).then_some(Words::Recorded));
        let (report, scope) = self.scope.open(store)?;
        report.recording.own_checks.extend(self.own_check);
        let (ignored, caller) = (self.ignore, current_folder().unwrap_or_default());
        let flags =
            flags::Flags { claims, ignored, ignore_generated: self.ignore_generated, caller };
        let answers = report.answers(scope, flags, outcomes, words)?;
        let printed = match self.json {
            true => output::json(&Verdicts::new(&answers)),
            false => output::text(&terminal::answers(
                &answers,
                &report.unclaimed_in_git(&answers)?,
                &output::layout(),
            )),
        };
        // The status is the verdict, whether or not anyone reads the words.
        printed.or_else(|error| if error::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        let is_stray = |it: &&Verdict| it.finding.answer != Answer::Confirmed && it.path.is_some();
        let stray = answers.verdicts.iter().filter(is_stray).filter(|_| !self.json);
        let written = stray.map(|it| it.claim.subject.written.as_slice());
        suggestions(Some(report), written).iter().for_each(|question| tell(question));
        Ok(ExitCode::from(answers.status()))
    }
}

fn command(text: &str) -> Result<String, &'static str> {
    match shlex::split(text).as_deref() {
        None => Err("a quote is not closed"),
        Some([]) => Err("it is empty"),
        Some(_) => Ok(text.into()),
    }
}
