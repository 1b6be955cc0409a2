//! Runs the black-box tests on other kernels, in QEMU.

mod image;
mod kernel;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::arch::ARM64;
use crate::build::{self, Built};
use crate::{host, test};
use image::Image;
use kernel::{KERNELS, Kernel};

const SUITE: &str = "black_box";
/// The tests whose filesystems the guest lacks.
const NATIVE_ONLY: &str = "natively";
/// The tests that change the whole machine, and would disturb the others too.
pub const GUEST_ONLY: &str = "alone_in_a_guest";

/// Both processors share a thread: on two, one can run a stale translation of code that the other has
/// just patched to attach a program, and the guest panics.
const MACHINE: &str =
    "-accel tcg,thread=single -smp 2 -m 3072 -nodefaults -display none -serial stdio -no-reboot";
/// With fixed addresses QEMU can reuse the code that it has translated. On a busy host the kernel would
/// take its timer for broken. It ignores the other architecture's console.
const BOOT: &str =
    "console=ttyS0 console=ttyAMA0 loglevel=3 panic=-1 mitigations=off norandmaps no_timer_check";

const VERDICT: &str = "turntrace-vm: exit ";
const TIME_LIMIT: &str = "60m";

#[derive(clap::Args)]
pub struct Options {
    /// Boot only these kernels
    #[arg(long, value_parser = KERNELS.iter().map(|kernel| kernel.name).collect::<Vec<_>>())]
    kernel: Vec<String>,
    /// Run this shell command in the guest, instead of the tests
    #[arg(long, value_name = "COMMAND", conflicts_with = "filters")]
    sh: Option<String>,
    /// Run the tests whose names contain one of these [default: kernel::]
    filters: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    test::install_programs()?;
    match &options.sh {
        Some(command) => side_by_side(&options.kernel, |guest| guest.boot(command).map(drop)),
        None => test(&options.kernel, &options.filters),
    }
}

/// Installs QEMU and these kernels, or all if none is named, and gives each kernel's folder.
pub fn install(only: &[String]) -> Result<Vec<(&'static Kernel, PathBuf)>> {
    let wanted = |kernel: &&Kernel| only.is_empty() || only.iter().any(|it| it == kernel.name);
    let install = |kernel: &'static Kernel| {
        let package = if *kernel.arch == ARM64 { "qemu-system-arm" } else { "qemu-system-x86" };
        host::require("booting another kernel", &[(&emulator(kernel), package)])?;
        image::system(kernel.arch)?;
        Ok((kernel, kernel.fetch()?))
    };
    KERNELS.iter().filter(wanted).map(install).collect()
}

fn emulator(kernel: &Kernel) -> String {
    format!("qemu-system-{}", kernel.arch.name)
}

/// Runs the tests on these kernels, or on all if none is named.
pub fn test(only: &[String], filters: &[String]) -> Result<()> {
    side_by_side(only, |guest| guest.test(filters))
}

struct Guest {
    kernel: &'static Kernel,
    /// The folder of the kernel and its modules.
    files: PathBuf,
    binary: PathBuf,
    built: Built,
}

/// As many at a time as there are processors.
fn side_by_side(only: &[String], job: impl Fn(&Guest) -> Result<()> + Sync) -> Result<()> {
    let mut guests = Vec::new();
    for (kernel, files) in install(only)? {
        let built = match kernel.arch.is_native() {
            true => Built::workspace()?,
            false => Built::tests(kernel.arch, &["--package=turntrace-tests", "--test", SUITE])?,
        };
        guests.push(Guest { kernel, files, binary: build::binary_for(kernel.arch)?, built });
    }
    let next = AtomicUsize::new(0);
    let failures = || -> Vec<_> {
        let taken = std::iter::from_fn(|| guests.get(next.fetch_add(1, Ordering::Relaxed)));
        let failure = |it: &Guest| Some(format!("Linux {}: {:#}", it.kernel.name, job(it).err()?));
        taken.filter_map(failure).collect()
    };
    let processors = std::thread::available_parallelism()?.get();
    let failed: Vec<_> = std::thread::scope(|scope| {
        let running: Vec<_> = (0..processors).map(|_| scope.spawn(failures)).collect();
        running.into_iter().flat_map(|it| it.join().expect("a guest's thread panicked")).collect()
    });
    ensure!(failed.is_empty(), "{}", failed.join("\n"));
    Ok(())
}

impl Guest {
    fn test(&self, filters: &[String]) -> Result<()> {
        let kernel = self.kernel;
        let mut words = [
            "env",
            "TURNTRACE=/turntrace/turntrace",
            &format!("TURNTRACE_TEST_WITNESS={}", kernel.witness),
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
                "{suite} {} --skip {GUEST_ONLY} && {suite} {GUEST_ONLY} --test-threads=1",
                kernel.tests
            ),
            _ => format!("{suite} {}", shlex::try_join(filters.iter().map(String::as_str))?),
        };
        let output = self.boot(&command)?;
        let said = |text: &str| output.iter().any(|line| line.contains(text));
        if let Some(preempt) = kernel.preempt {
            let has_it = said(&format!("Dynamic Preempt: {preempt}"));
            ensure!(has_it, "it did not boot with preempt={preempt}");
        }
        ensure!(said("test result: ok.") && !said("test result: ok. 0 passed"), "no test ran");
        Ok(())
    }

    /// Runs a shell command in a guest, where it must succeed, and returns the lines of the console.
    fn boot(&self, command: &str) -> Result<Vec<String>> {
        let Guest { kernel, files, binary, built } = self;
        let mut image = Image::new(kernel.arch, &files.join("modules"))?;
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
            .args(["--foreground", TIME_LIMIT, &emulator(kernel)])
            .args([MACHINE, kernel.machine].iter().flat_map(|it| it.split(' ')))
            .arg("-kernel")
            .arg(files.join("vmlinuz"))
            .arg("-initrd")
            .arg(image.pack()?)
            .arg("-append")
            .arg(kernel.preempt.map_or(BOOT.into(), |it| format!("{BOOT} preempt={it}")))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start QEMU")?;
        let mut lines = Vec::new();
        for line in BufReader::new(qemu.stdout.take().expect("it is piped")).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).trim_end().to_owned();
            println!("{:>14} | {line}", kernel.name);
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
