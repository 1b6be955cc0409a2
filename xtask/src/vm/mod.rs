//! Runs the black-box tests on other kernels, in QEMU.

mod image;
mod kernel;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::build::{self, Built};
use crate::{host, test};
use image::Image;
use kernel::{KERNELS, Kernel};

const SUITE: &str = "black_box";
/// The tests that depend on the kernel, and those among them whose filesystems the guest lacks.
const DEFAULT_FILTER: &str = "kernel::";
const NATIVE_ONLY: &str = "natively";
/// The tests that change the whole machine, and would disturb the others too.
pub const GUEST_ONLY: &str = "alone_in_a_guest";

/// A plain processor and fixed addresses halve the time: QEMU can reuse the code that it has translated.
/// Both processors share a thread: on two, one can run a stale translation of code that the other has
/// just patched to attach a program, and the guest panics.
const MACHINE: &str = "-accel tcg,thread=single -cpu qemu64 -smp 2 -m 3072 \
    -nodefaults -display none -serial stdio -no-reboot";
const BOOT: &str = "console=ttyS0 loglevel=3 panic=-1 mitigations=off norandmaps";

const VERDICT: &str = "turntrace-vm: exit ";
const TIME_LIMIT: &str = "20m";

#[derive(clap::Args)]
pub struct Options {
    /// Boot only this kernel
    #[arg(long, value_parser = KERNELS.iter().map(|kernel| kernel.name).collect::<Vec<_>>())]
    kernel: Option<String>,
    /// Run this shell command in the guest, instead of the tests
    #[arg(long, value_name = "COMMAND", conflicts_with = "filters")]
    sh: Option<String>,
    /// Run the tests whose names contain one of these [default: kernel::]
    filters: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    test::install_programs()?;
    let built = Built::workspace()?;
    let only = options.kernel.as_deref();
    match &options.sh {
        Some(command) => side_by_side(only, &built, |guest| guest.boot(command).map(drop)),
        None => side_by_side(only, &built, |guest| guest.test(&options.filters)),
    }
}

/// Installs QEMU and one kernel or all, and gives each kernel's folder.
pub fn install(only: Option<&str>) -> Result<Vec<(&'static Kernel, PathBuf)>> {
    host::require("booting another kernel", &[("qemu-system-x86_64", "qemu-system-x86")])?;
    let kernels = KERNELS.iter().filter(|kernel| only.is_none_or(|name| name == kernel.name));
    kernels.map(|kernel| Ok((kernel, kernel.fetch()?))).collect()
}

/// Runs the tests on every kernel.
pub fn test(built: &Built, filters: &[String]) -> Result<()> {
    side_by_side(None, built, |guest| guest.test(filters))
}

struct Guest<'a> {
    kernel: &'a Kernel,
    /// The folder of the kernel and its modules.
    files: PathBuf,
    binary: &'a Path,
    built: &'a Built,
}

fn side_by_side(
    only: Option<&str>,
    built: &Built,
    job: impl Fn(&Guest) -> Result<()> + Sync,
) -> Result<()> {
    let (kernels, binary) = (install(only)?, &build::binary()?);
    let guests: Vec<_> =
        kernels.into_iter().map(|(kernel, files)| Guest { kernel, files, binary, built }).collect();
    let failure = |guest: &Guest| {
        job(guest).err().map(|error| format!("Linux {}: {error:#}", guest.kernel.name))
    };
    let failed: Vec<_> = std::thread::scope(|scope| {
        let running: Vec<_> = guests.iter().map(|guest| scope.spawn(|| failure(guest))).collect();
        running.into_iter().filter_map(|it| it.join().expect("a guest's thread panicked")).collect()
    });
    ensure!(failed.is_empty(), "{}", failed.join("\n"));
    Ok(())
}

impl Guest<'_> {
    fn test(&self, filters: &[String]) -> Result<()> {
        let kernel = self.kernel;
        let mut words = [
            "env",
            "TURNTRACE=/turntrace/turntrace",
            "TURNTRACE_TEST_WITNESS=fentry",
            "TURNTRACE_TEST_GUEST=1",
            "TURNTRACE_TEST_SEEDS=20",
        ]
        .map(String::from)
        .to_vec();
        let settings =
            test::settings().into_iter().filter(|(name, _)| name != "TURNTRACE_TEST_WITNESS");
        words.extend(settings.map(|(name, value)| format!("{name}={}", value.display())));
        words.extend([SUITE, "--color=never", "--skip", NATIVE_ONLY].map(String::from));

        let suite = shlex::try_join(words.iter().map(String::as_str))?;
        let command = match filters {
            [] => format!(
                "{suite} {DEFAULT_FILTER} --skip {GUEST_ONLY} && {suite} {GUEST_ONLY} --test-threads=1"
            ),
            _ => format!("{suite} {}", shlex::try_join(filters.iter().map(String::as_str))?),
        };
        let output = self.boot(&command)?;
        let said = |text: &str| output.iter().any(|line| line.contains(text));
        ensure!(
            said(&format!("Dynamic Preempt: {}", kernel.preempt)),
            "it did not boot with preempt={}",
            kernel.preempt
        );
        ensure!(said("test result: ok.") && !said("test result: ok. 0 passed"), "no test ran");
        Ok(())
    }

    /// Runs a shell command in a guest, where it must succeed, and returns the lines of the console.
    fn boot(&self, command: &str) -> Result<Vec<String>> {
        let Guest { kernel, files, binary, built } = self;
        let mut image = Image::new(&files.join("modules"))?;
        image.add_program(binary, "turntrace/turntrace")?;
        image.add_program(&built.test(SUITE)?.path, format!("turntrace/{SUITE}"))?;
        for program in fs::read_dir(&built.programs)? {
            let program = program?.path();
            image.add_program(&program, &program)?;
        }
        image.write(
            "job",
            &format!(
                "PATH=$PATH:{}\n{command}\n",
                shlex::try_quote(&built.programs.to_string_lossy())?
            ),
        )?;

        eprintln!("\n== Linux {} in QEMU", kernel.name);
        let start = Instant::now();
        let mut qemu = Command::new("timeout")
            .args(["--foreground", TIME_LIMIT, "qemu-system-x86_64"])
            .args(MACHINE.split_whitespace())
            .arg("-kernel")
            .arg(files.join("vmlinuz"))
            .arg("-initrd")
            .arg(image.pack()?)
            .arg("-append")
            .arg(format!("{BOOT} preempt={}", kernel.preempt))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start QEMU")?;
        let mut lines = Vec::new();
        for line in BufReader::new(qemu.stdout.take().expect("it is piped")).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).trim_end().to_owned();
            println!("{:>4} | {line}", kernel.name);
            lines.push(line);
        }
        let status = qemu.wait()?;
        eprintln!("Linux {} took {} s", kernel.name, start.elapsed().as_secs());

        match lines.iter().rev().find_map(|line| line.strip_prefix(VERDICT)) {
            Some("0") => Ok(lines),
            Some(code) => bail!("the guest's command exited with {code}"),
            None => bail!(
                "the guest gave no verdict: it crashed, or ran for over {TIME_LIMIT} (QEMU: {status})"
            ),
        }
    }
}
