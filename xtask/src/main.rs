//! The project's own chores: `cargo xtask --help`.

mod host;
mod probe;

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
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Probe { check } => probe::rebuild(check),
        Task::LintProbe => probe::lint(),
    }
}
