//! `demo`: a scripted agent under the real probe, and what turntrace makes of it.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};

use crate::host::invoker::Invoker;
use crate::journal::store::{Store, personal_folder};

const AGENT: &str = include_str!("demo.sh");
const NAME: &str = "demo";

/// What a reviewer would ask after reading the agent's words, and then do.
const QUESTIONS: [&[&str]; 7] = [
    &["show"],
    &["check", "--turn", "1", "--created", "retry_helper.py"],
    &["check", "--turn", "3", "--said"],
    &["state", "--turn", "3"],
    &["diff", "--turn", "3"],
    &["where", "notes.md"],
    &["undo", "--yes", "--turn", "3", "notes.md"],
];

pub fn run(store: &Store) -> Result<ExitCode> {
    let scratch = tempfile::Builder::new()
        .prefix("turntrace-demo-")
        .tempdir()
        .context("cannot make a scratch folder")?;
    if let Some(invoker) = Invoker::find()? {
        std::os::unix::fs::chown(&scratch, Some(invoker.user.uid), Some(invoker.user.gid))?;
    }
    let project = scratch.path().join("shop");
    for (path, text) in [
        ("app.py", "print(1)\n"),
        ("tests/test_flaky.py", "assert False\n"),
        ("tests/old.json", "{}\n"),
        ("notes.md", "Never committed.\n"),
    ] {
        let path = project.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(&project))?;
        std::fs::write(&path, text)?;
        let owner = scratch.path().metadata()?.uid();
        for made in path.ancestors().take_while(|made| made.starts_with(&project)) {
            std::os::unix::fs::chown(made, Some(owner), None)?;
        }
    }
    commit(&project)?;
    let (exe, store) =
        (std::env::current_exe()?, store.named().map(std::path::absolute).transpose()?);
    let turntrace = |arguments: &[&str]| {
        let mut command = Command::new(&exe);
        command
            .args(arguments)
            .current_dir(&project)
            // Short paths to read, and the recording still goes where the user's do.
            .env("HOME", scratch.path())
            .env("PAGER", "")
            .envs(
                personal_folder().and_then(|it| Some(("XDG_STATE_HOME", it.parent()?.to_owned()))),
            )
            .envs(store.iter().map(|store| ("TURNTRACE_STORE", store)));
        command
    };
    let script = scratch.path().join("agent.sh");
    std::fs::write(&script, AGENT)?;
    announce(&["run", "--contents", "--name", NAME, "--", "sh", "../agent.sh"])?;
    // Through pipes: if our output goes to a file, writing to it would be a change in the receipt.
    let run = turntrace(&["run", "--contents", "--name", NAME, "--", "sh", "../agent.sh"])
        .env("TURNTRACE", &exe)
        .stdin(Stdio::inherit())
        .output()?;
    std::io::stdout().write_all(&run.stdout)?;
    if !run.status.success() {
        std::io::stderr().write_all(&run.stderr)?;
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

/// Puts all but the notes in git. Without git, the demo only has less to tell.
fn commit(project: &Path) -> Result<()> {
    let owner = project.metadata()?.uid();
    let author = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"];
    for step in [&["init"][..], &["add", "app.py", "tests"], &["commit", "-m", "Start"]] {
        let mut git = Command::new("git");
        // The user's own settings might sign the commit, or run hooks.
        git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        git.env("GIT_CONFIG_NOSYSTEM", "1").args(author).args(step).current_dir(project);
        if owner != rustix::process::geteuid().as_raw() {
            git.uid(owner);
        }
        if !git.output().is_ok_and(|done| done.status.success()) {
            break;
        }
    }
    Ok(())
}

fn announce(arguments: &[&str]) -> std::io::Result<()> {
    let bold = anstyle::Style::new().bold();
    writeln!(anstream::stdout(), "{bold}$ turntrace {}{bold:#}", arguments.join(" "))
}
