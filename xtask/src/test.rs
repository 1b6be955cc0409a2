//! Runs the tests: those that need root by way of sudo, so that cargo never runs as root.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::build::{self, Built, TestBinary};
use crate::host::{self, Run};
use crate::{agents, arch, containers, dist, exports, kubernetes, outcomes, python, vm};

/// The programs that the black-box tests run, and the Debian package of each.
const PROGRAMS: &[(&str, &str)] = &[
    ("btrfs", "btrfs-progs"),
    ("busybox", "busybox-static"),
    ("bwrap", "bubblewrap"),
    ("doas", "opendoas"),
    ("git", "git"),
    ("make", "make"),
    ("mkfs.ext4", "e2fsprogs"),
    ("mkfs.xfs", "xfsprogs"),
    ("python3", "python3"),
    ("sudo", "sudo"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Also run the kernel tests on Debian's kernels in QEMU
    #[arg(long)]
    vm: bool,
    /// Also install real coding agents and record them
    #[arg(long)]
    agents: bool,
    /// Also install Docker Engine and Podman, and attach to their containers
    #[arg(long)]
    containers: bool,
    /// Also install Chromium, DuckDB and other readers, and give them the exports
    #[arg(long)]
    exports: bool,
    /// Also install pytest, ruff, mypy, tsc and Go, and judge claims about their runs
    #[arg(long)]
    outcomes: bool,
    /// Also install a Kubernetes node, and run the DaemonSet on it
    #[arg(long)]
    kubernetes: bool,
    /// Also install the Claude and OpenAI agent SDKs and Inspect AI, and record them from Python
    #[arg(long)]
    frameworks: bool,
    /// Everything
    #[arg(long)]
    all: bool,
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
}

type Installer = fn(&Path) -> Result<()>;

/// The suites that need programs of their own: the variable that tells each their folder, and what
/// fills that.
const EXTRAS: [(&str, &str, Installer); 6] = [
    ("agents", "TURNTRACE_AGENTS", agents::install),
    ("containers", "TURNTRACE_CONTAINERS", containers::install),
    ("exports", "TURNTRACE_READERS", exports::install),
    ("outcomes", "TURNTRACE_CHECKERS", outcomes::install),
    ("kubernetes", "TURNTRACE_KUBERNETES", kubernetes::install),
    ("frameworks", "TURNTRACE_FRAMEWORKS", python::install),
];

/// Installs all that `--all` needs.
pub fn install_all(without: &[String]) -> Result<()> {
    install_programs()?;
    install_sudo_rs()?;
    let mut wanted = EXTRAS.iter().filter(|it| !without.iter().any(|suite| suite == it.0));
    wanted.try_for_each(|(suite, _, install)| install(&host::tool(suite)?))?;
    vm::install(&[]).map(drop)
}

pub fn run(options: &Options) -> Result<()> {
    install_programs()?;
    let sudo_rs = install_sudo_rs()?;
    let (built, binary) = (Built::workspace()?, build::binary()?);
    let image = dist::image::pack(arch::native())?;
    let mut failed = Vec::new();
    let mut note = |name: &str, outcome: Result<()>| {
        if let Err(error) = outcome {
            eprintln!("{error:#}");
            failed.push(name.to_owned());
        }
    };

    for test in &built.tests {
        let mut settings = settings();
        settings.push(("TURNTRACE".into(), binary.clone().into()));
        settings.push(("TURNTRACE_IMAGE".into(), image.clone().into()));
        settings.push(("TURNTRACE_SUDO_RS".into(), sudo_rs.clone().into()));
        let mut extras = EXTRAS.into_iter().zip([
            options.agents,
            options.containers,
            options.exports,
            options.outcomes,
            options.kubernetes,
            options.frameworks,
        ]);
        if let Some(((_, variable, install), is_asked_for)) =
            extras.find(|(it, _)| it.0 == test.name)
        {
            if !(is_asked_for || options.all) {
                continue;
            }
            let folder = host::tool(&test.name)?;
            install(&folder)?;
            settings.push((variable.into(), folder.into()));
        }
        eprintln!(
            "\n== {} ({})",
            test.name,
            test.package.strip_prefix(host::workspace())?.display()
        );
        let mut tests = command(test, &settings);
        if !options.all && options.filters.is_empty() {
            tests.args(["--skip", agents::THOROUGH]);
        }
        note(&test.name, tests.args(["--skip", vm::GUEST_ONLY]).args(&options.filters).run());
    }
    if options.vm || options.all {
        note("the guests", vm::test(&[], &options.filters));
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}

/// Runs the tests of load and kills at their full size, one at a time.
pub fn soak() -> Result<()> {
    install_programs()?;
    let built = Built::workspace()?;
    let settings =
        [("TURNTRACE".into(), build::binary()?.into()), ("TURNTRACE_TEST_SOAK".into(), "1".into())];
    command(built.test("faults")?, &settings)
        .args(["soak::", "--test-threads=1", "--nocapture"])
        .run()
}

pub fn install_programs() -> Result<()> {
    host::require("running the tests", PROGRAMS)
}

/// Debian 12 has no package of it. This copy has no rights: a test gives those to a copy in its own mounts.
fn install_sudo_rs() -> Result<std::path::PathBuf> {
    let folder = host::tool("sudo-rs")?;
    if !folder.join("bin/sudo").exists() {
        if !Path::new("/usr/include/security/pam_appl.h").exists() {
            host::install_packages("building sudo-rs", &["libpam0g-dev"])?;
        }
        let arguments = "install --quiet --locked --debug --bin sudo sudo-rs@0.2.15 --root";
        host::cargo().args(arguments.split(' ')).arg(&folder).run()?;
    }
    Ok(folder)
}

/// The caller's variables that steer the tests, which neither sudo nor a guest would pass on.
pub fn settings() -> Vec<(String, OsString)> {
    let named = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    named
        .filter(|(name, _)| name.starts_with("TURNTRACE_TEST_") || name == "RUST_TEST_THREADS")
        .collect()
}

fn command(test: &TestBinary, settings: &[(String, OsString)]) -> Command {
    let by_sudo = test.needs_root && !host::is_root();
    let mut command = Command::new(if by_sudo { Path::new("sudo") } else { &test.path });
    if by_sudo {
        let assignments = settings.iter().map(|(name, value)| {
            OsString::from_iter([name.as_ref(), "=".as_ref(), value.as_os_str()])
        });
        command.arg("env").args(assignments).arg(&test.path);
    } else {
        command.envs(settings.iter().cloned());
    }
    command.current_dir(&test.package).env("CARGO_MANIFEST_DIR", &test.package);
    command
}
