//! Sandboxes that have a kernel of their own, so that ours sees nothing of the work in them.

use anyhow::Result;
use bstr::ByteSlice;

use super::process::Process;
use crate::error::hinted;
use crate::facts::command::basename;

/// The name of an engine's runtime or of its program on the host, up to a dash.
const SIGNS: [(&str, &str); 9] = [
    ("runsc", "gVisor"),
    ("gvisor", "gVisor"),
    ("kata", "Kata Containers"),
    ("containerd-shim-kata", "Kata Containers"),
    ("firecracker", "Firecracker"),
    ("cloud-hypervisor", "Cloud Hypervisor"),
    ("qemu-system", "QEMU"),
    ("qemu-kvm", "QEMU"),
    ("krun", "libkrun"),
];

/// `runtime` is a name such as `runsc` or `io.containerd.kata.v2`, or a program's path.
pub fn check_runtime(runtime: &str) -> Result<()> {
    refuse(runtime.rsplit('/').next().unwrap_or(runtime).split('.').find_map(recognise))
}

/// Looks at the program of a target's first process.
pub fn check_process(process: Process) -> Result<()> {
    let command = process.read("cmdline");
    let program = command.split_str("\0").next().map(basename);
    refuse(program.and_then(|program| recognise(program.to_str().ok()?)))
}

fn recognise(name: &str) -> Option<&'static str> {
    let fits =
        |start| name.strip_prefix(start).is_some_and(|it| it.is_empty() || it.starts_with('-'));
    SIGNS.iter().find(|(start, _)| fits(*start)).map(|(_, product)| *product)
}

fn refuse(product: Option<&str>) -> Result<()> {
    product.map_or(Ok(()), |product| {
        Err(hinted(
            format!(
                "it runs under {product}, on a kernel of its own, which this one cannot see into"
            ),
            "Its receipt would be empty. In a virtual machine, run turntrace inside the guest. \
             gVisor's kernel has no eBPF, so use another runtime there.",
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runtimes_with_a_kernel_are_refused_by_name() {
        let refusal = |runtime| check_runtime(runtime).err().map(|error| error.to_string());
        for (runtime, product) in [
            ("runsc", "gVisor"),
            ("/usr/local/bin/runsc-kvm", "gVisor"),
            ("io.containerd.kata.v2", "Kata"),
            ("kata-qemu", "Kata"),
            ("aws.firecracker", "Firecracker"),
            ("krun", "libkrun"),
        ] {
            assert!(refusal(runtime).is_some_and(|it| it.contains(product)), "{runtime}");
        }
        for runtime in ["", "runc", "crun", "io.containerd.runc.v2", "sysbox-runc", "katago"] {
            assert_eq!(refusal(runtime), None);
        }
    }
}
