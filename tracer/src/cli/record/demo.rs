//! `demo`: a scripted agent under the real probe, and what turntrace makes of it.

use std::io::Write;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use super::invoker::Invoker;
use crate::journal::store::Store;

const AGENT: &str = include_str!("demo.sh");
const NAME: &str = "demo";

/// What a reviewer would ask after reading the agent's words.
const QUESTIONS: [&[&str]; 4] = [
    &["show"],
    &["check", "--turn", "1", "--created", "retry_helper.py"],
    &["check", "--turn", "2", "--created", "retry_helper.py"],
    &["check", "--turn", "3", "--deleted", "tests/test_flaky.py", "--deleted", "build/cache"],
];

#[derive(clap::Args)]
pub struct Demo {}

impl Demo {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let scratch = tempfile::Builder::new()
            .prefix("turntrace-demo-")
            .tempdir()
            .context("cannot make a scratch folder")?;
        if let Some(invoker) = Invoker::find()? {
            std::os::unix::fs::chown(&scratch, Some(invoker.user.uid), Some(invoker.user.gid))?;
        }
        let project = scratch.path().join("shop");
        for (path, text) in [
            ("app.py", "import retry_helper\n"),
            ("tests/test_flaky.py", "assert False\n"),
            ("build/cache/index.db", ""),
        ] {
            let path = project.join(path);
            std::fs::create_dir_all(path.parent().unwrap_or(&project))?;
            std::fs::write(&path, text)?;
            let owner = std::os::unix::fs::MetadataExt::uid(&scratch.path().metadata()?);
            for made in path.ancestors().take_while(|made| made.starts_with(&project)) {
                std::os::unix::fs::chown(made, Some(owner), None)?;
            }
        }
        let (exe, store) =
            (std::env::current_exe()?, store.named().map(std::path::absolute).transpose()?);
        let turntrace = |arguments: &[&str]| {
            let mut command = Command::new(&exe);
            command
                .args(arguments)
                .current_dir(&project)
                .envs(store.iter().map(|store| ("TURNTRACE_STORE", store)));
            command
        };
        let script = scratch.path().join("agent.sh");
        std::fs::write(&script, AGENT)?;
        announce(&["run", "--name", NAME, "--", "sh", "../agent.sh"])?;
        if !turntrace(&["run", "--name", NAME, "--", "sh", "../agent.sh"])
            .env("TURNTRACE", &exe)
            .status()?
            .success()
        {
            // `run` has said why.
            return Ok(ExitCode::from(2));
        }
        for question in QUESTIONS {
            writeln!(std::io::stdout())?;
            announce(question)?;
            let status = turntrace(question).args(["--recording", NAME]).status()?;
            ensure!(status.code() != Some(2), "`turntrace {}` failed", question[0]);
        }
        writeln!(std::io::stdout(), "\nNow try your own: turntrace run -- claude")?;
        Ok(ExitCode::SUCCESS)
    }
}

fn announce(arguments: &[&str]) -> std::io::Result<()> {
    let bold = anstyle::Style::new().bold();
    writeln!(anstream::stdout(), "{bold}$ turntrace {}{bold:#}", arguments.join(" "))
}
