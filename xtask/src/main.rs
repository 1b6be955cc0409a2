//! The project's own chores: `cargo xtask --help`.

mod agents;
mod arch;
mod bench;
mod build;
mod containers;
mod debian;
mod dist;
mod exports;
mod host;
mod kubernetes;
mod outcomes;
mod probe;
mod python;
mod test;
mod vm;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, tests, measures and packages turntrace")]
enum Task {
    /// Rebuild the probe's objects in tracer-ebpf, installing the BPF toolchain if it is missing
    Probe {
        /// Write nothing; fail if a checked-in object is stale
        #[arg(long)]
        check: bool,
    },
    /// Run clippy on the probe, for the BPF target
    LintProbe,
    /// Run the unit tests, and the black-box tests on this kernel
    Test(test::Options),
    /// Install what `test --all` needs, and run nothing
    Install {
        /// Leave out what this suite needs
        #[arg(long, value_name = "SUITE")]
        without: Vec<String>,
    },
    /// Run the black-box tests, or a command, on Debian's kernels in QEMU
    Vm(vm::Options),
    /// Record millions of events, and kill turntrace at random moments
    Soak,
    /// Measure what recording and reading cost, beside strace, fatrace and a shadow git repository
    Bench(bench::Options),
    /// Build a tarball, a Debian package, a wheel and an image for each architecture into target/dist
    Dist {
        /// Build only for this machine's architecture
        #[arg(long)]
        native: bool,
        /// Then install from the packages, from git and from the crates, and run the demo each time
        #[arg(long = "try")]
        trial: bool,
        /// Have pip compile the binary too, where it would take the one that is built
        #[arg(long, requires = "trial")]
        all: bool,
    },
}

fn main() -> anyhow::Result<()> {
    if std::env::var_os(probe::WRAPPING).is_some() {
        return probe::wrap_rustc();
    }
    match Task::parse() {
        Task::Probe { check } => probe::rebuild(check),
        Task::LintProbe => probe::lint(),
        Task::Test(options) => test::run(&options),
        Task::Install { without } => test::install_all(&without),
        Task::Vm(options) => vm::run(&options),
        Task::Soak => test::soak(),
        Task::Bench(options) => bench::run(&options),
        Task::Dist { native, trial: false, .. } => dist::build(native).map(drop),
        Task::Dist { native, trial: true, all } => dist::trial::run(&dist::build(native)?, !all),
    }
}
