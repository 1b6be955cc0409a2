//! What this kernel and this user can do. It loads the real probe to find out.

use anyhow::{Result, bail};
use serde::Serialize;

pub use super::check::{Check, Level};
use super::launch::{Collector, Prompt};
use super::privilege::{privilege, storage};
use crate::capture::{self, SelfTest};
use crate::collector::orders::{Notice, Order};
use crate::facts::Witness;
use crate::journal::store::Store;

#[derive(Serialize, schemars::JsonSchema)]
pub struct Diagnosis {
    pub schema: &'static str,
    /// Whether `run` works.
    pub ok: bool,
    /// The witness that `run` uses, if it works.
    pub witness: Option<&'static str>,
    pub witnesses: std::collections::BTreeMap<&'static str, bool>,
    pub checks: Vec<Check>,
}

pub fn diagnose(store: &Store) -> Diagnosis {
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
    Diagnosis {
        schema: "turntrace.doctor/1",
        ok: checks.iter().all(|check| check.level != Level::Error),
        witness: trial.as_ref().map(|trial| trial.witness.name()),
        witnesses: [Witness::Fentry, Witness::Ctime]
            .map(|witness| (witness.name(), works(witness)))
            .into(),
        checks,
    }
}

/// Goes as far towards a loaded probe as it can.
fn examine(checks: &mut Vec<Check>) -> Option<SelfTest> {
    fn passed<T>(checks: &mut Vec<Check>, name: &'static str, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| checks.push(Check::error(name, error))).ok()
    }
    let system = rustix::system::uname();
    passed(checks, "kernel", capture::check_kernel())?;
    let (release, machine) =
        (system.release().to_string_lossy(), system.machine().to_string_lossy());
    checks.push(Check::ok("kernel", format!("Linux {release} on {machine}, with BTF")));
    let unattended = Collector::start(Prompt::Never);
    checks.extend(privilege(unattended.as_ref().ok().and_then(|it| it.by)));
    let mut collector =
        passed(checks, "privilege", unattended.or_else(|_| Collector::start(Prompt::Allowed)))?;
    let trial = collector.order(&Order::Examine).and_then(|()| match collector.notice()? {
        Some(Notice::Examined(trial)) => Ok(trial),
        _ => bail!("the collector ended without an answer"),
    });
    passed(checks, "probe", trial)
}

fn abilities(trial: &SelfTest) -> Vec<Check> {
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
