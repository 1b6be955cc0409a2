//! `doctor`: what this kernel and this user can do. It loads the real probe to find out.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::{Result, bail};
use serde::Serialize;

use super::settings::store_folder;
use crate::capture::{self, Trial};
use crate::collector::launch::{Collector, Prompt, VERB, needs_sudo};
use crate::collector::orders::{Notice, Order};
use crate::facts::Witness;
use crate::journal::store::{Store, invoking_user, system_folder};

#[derive(clap::Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Diagnosis {
    schema: &'static str,
    /// Whether `run` works.
    ok: bool,
    /// The witness that `run` uses, if it works.
    witness: Option<&'static str>,
    witnesses: std::collections::BTreeMap<&'static str, bool>,
    checks: Vec<Check>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Check {
    name: &'static str,
    level: Level,
    finding: String,
    hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    Warning,
    Error,
}

impl Check {
    fn ok(name: &'static str, finding: impl Into<String>) -> Check {
        Check { name, level: Level::Ok, finding: finding.into(), hint: None }
    }

    fn warning(name: &'static str, finding: impl Into<String>, hint: impl Into<String>) -> Check {
        Check { level: Level::Warning, hint: Some(hint.into()), ..Check::ok(name, finding) }
    }

    fn error(name: &'static str, error: &anyhow::Error) -> Check {
        Check {
            level: Level::Error,
            hint: crate::error::hint(error).map(String::from),
            ..Check::ok(name, format!("{error:#}"))
        }
    }
}

impl Doctor {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let mut checks = Vec::new();
        let trial = examine(&mut checks);
        checks.extend(trial.iter().flat_map(abilities));
        checks.push(storage(store));
        let works = |witness| {
            trial
                .iter()
                .flat_map(|it| &it.tried)
                .any(|(tried, outcome)| *tried == witness && outcome.is_ok())
        };
        let diagnosis = Diagnosis {
            schema: "turntrace.doctor/1",
            ok: checks.iter().all(|check| check.level != Level::Error),
            witness: trial.as_ref().map(|trial| trial.witness.name()),
            witnesses: [Witness::Fentry, Witness::Ctime]
                .map(|witness| (witness.name(), works(witness)))
                .into(),
            checks,
        };
        let mut out = anstream::stdout();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&diagnosis)?)?;
        } else {
            print(&mut out, &diagnosis)?;
        }
        Ok(ExitCode::from(if diagnosis.ok { 0 } else { 2 }))
    }
}

fn print(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    for Check { name, level, finding, hint } in &diagnosis.checks {
        let (word, colour) = match level {
            Level::Ok => ("ok", AnsiColor::Green),
            Level::Warning => ("warning", AnsiColor::Yellow),
            Level::Error => ("error", AnsiColor::Red),
        };
        let colour = colour.on_default();
        writeln!(out, "{colour}{word:<8}{colour:#}{name:<11}{finding}")?;
        for line in hint.iter().flat_map(|hint| hint.lines()) {
            writeln!(out, "{:19}{line}", "")?;
        }
    }
    let verdict = if diagnosis.ok {
        "Ready to record. Try `turntrace demo`."
    } else {
        "turntrace cannot record here yet."
    };
    Ok(writeln!(out, "\n{verdict}")?)
}

/// Goes as far towards a loaded probe as it can.
fn examine(checks: &mut Vec<Check>) -> Option<Trial> {
    fn passed<T>(checks: &mut Vec<Check>, name: &'static str, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| checks.push(Check::error(name, error))).ok()
    }
    let system = rustix::system::uname();
    passed(checks, "kernel", capture::check_kernel())?;
    let (release, machine) =
        (system.release().to_string_lossy(), system.machine().to_string_lossy());
    checks.push(Check::ok("kernel", format!("Linux {release} on {machine}, with BTF")));
    let unattended = Collector::start(Prompt::Never);
    checks.extend(privilege(unattended.is_ok()));
    let mut collector =
        passed(checks, "privilege", unattended.or_else(|_| Collector::start(Prompt::Allowed)))?;
    let trial = collector.order(&Order::Examine).and_then(|()| match collector.notice()? {
        Some(Notice::Examined(trial)) => Ok(trial),
        _ => bail!("the collector ended without an answer"),
    });
    passed(checks, "probe", trial)
}

fn privilege(unattended: bool) -> Vec<Check> {
    if !needs_sudo() {
        let how =
            if rustix::process::geteuid().is_root() { "root" } else { "CAP_BPF and CAP_PERFMON" };
        return vec![Check::ok("privilege", format!("{how}, so there is no sudo step"))];
    }
    let exe = std::env::current_exe().unwrap_or_default();
    let mut checks = vec![Check::ok("privilege", "sudo starts the collector, with no password")];
    let overwritable = exe.ancestors().find(|path| is_ours_to_change(path));
    if !unattended {
        let user = std::env::var("USER").unwrap_or_else(|_| format!("#{}", invoking_user()));
        let binary =
            if overwritable.is_some() { Path::new("/usr/local/bin/turntrace") } else { &exe };
        checks[0].finding = "sudo starts the collector, if it grants that".into();
        checks[0].hint = Some(format!(
            "For unattended runs, add this with visudo:\n{user} ALL=(root) NOPASSWD: {} {VERB}",
            binary.display()
        ));
    }
    checks.extend(overwritable.map(|path| {
        Check::warning(
            "binary",
            format!("you can change {}, so an agent could replace what sudo runs", path.display()),
            format!(
                "Use a copy that root owns: sudo install -m 755 {} /usr/local/bin/",
                exe.display()
            ),
        )
    }));
    checks
}

fn is_ours_to_change(path: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let writable = rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    std::fs::metadata(path).is_ok_and(|found| {
        found.uid() == rustix::process::getuid().as_raw()
            || (writable && found.mode() & STICKY == 0)
    })
}

fn abilities(trial: &Trial) -> Vec<Check> {
    let failures = trial.tried.iter().filter_map(|(witness, outcome)| {
        Some(format!("{}: {}", witness.name(), outcome.as_ref().err()?))
    });
    let failures: Vec<_> = failures.collect();
    let witness = match trial.witness {
        Witness::None => Check::warning(
            "witness",
            "none, so many paths are uncertain and their verdicts unknown",
            format!(
                "{}\nLinux 6.13 or later has one, and so has a kernel with CONFIG_SECURITY_PATH.",
                failures.join("\n")
            ),
        ),
        witness => Check {
            hint: failures.first().map(|failure| format!("Not needed, {failure}")),
            ..Check::ok("witness", format!("{}, so the kernel names each file", witness.name()))
        },
    };
    let uring = match trial.io_uring {
        true => Check::ok("io_uring", "requests are recorded"),
        false => Check::warning(
            "io_uring",
            "requests cannot be decoded, so any use counts as a loss",
            "Linux 6.0 or later shows them.",
        ),
    };
    let reading = if trial.direct { "directly" } else { "through a helper, which costs more" };
    let probe = Check::ok("probe", format!("reports syscalls, and reads the kernel {reading}"));
    vec![probe, witness, uring]
}

fn storage(store: &Store) -> Check {
    let exposed = |folder: PathBuf| {
        let finding = format!("{}, which an agent that runs as you can alter", folder.display());
        Check::warning(
            "store",
            finding,
            "Recordings are out of its reach in the default store, when sudo starts the collector.",
        )
    };
    match store_folder(store) {
        Ok(None) if invoking_user() == 0 => exposed(system_folder(0)),
        Ok(None) => Check::ok(
            "store",
            format!("{}, which only root can alter", system_folder(invoking_user()).display()),
        ),
        Ok(Some(folder)) => exposed(folder),
        Err(error) => Check::error("store", &error),
    }
}
