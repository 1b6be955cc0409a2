//! The project's own chores: `cargo xtask --help`.

mod agents;
mod build;
mod containers;
mod exports;
mod host;
mod probe;
mod test;
mod vm;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds the probe and runs the tests")]
enum Task {
    /// Rebuild tracer-ebpf/probe.bpf.o, installing the BPF toolchain if it is missing
    Probe {
        /// Write nothing; fail if the checked-in object is stale
        #[arg(long)]
        check: bool,
    },
    /// Run clippy on the probe, for the BPF target
    LintProbe,
    /// Run the unit tests, and the black-box tests on this kernel
    Test(test::Options),
    /// Run the black-box tests, or a command, on Debian's kernels in QEMU
    Vm(vm::Options),
    /// Record millions of events, and kill turntrace at random moments
    Soak,
}

fn main() -> anyhow::Result<()> {
    if std::env::var_os(probe::WRAPPING).is_some() {
        return probe::wrap_rustc();
    }
    match Task::parse() {
        Task::Probe { check } => probe::rebuild(check),
        Task::LintProbe => probe::lint(),
        Task::Test(options) => test::run(&options),
        Task::Vm(options) => vm::run(&options),
        Task::Soak => test::soak(),
    }
}
