//! Debian's kernels, unpacked without being installed, and the machine that boots each.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::arch::{ARM64, Arch, X86_64};
use crate::host;

pub struct Kernel {
    pub name: &'static str,
    pub arch: &'static Arch,
    /// The package that depends on the newest build.
    package: &'static str,
    /// QEMU's flags for it. A plain processor is the quickest to emulate.
    pub machine: &'static str,
    /// With `full`, one run of a program can interrupt another on the same processor.
    pub preempt: Option<&'static str>,
    /// The best that it has.
    pub witness: &'static str,
    /// The tests that it runs unless others are named.
    pub tests: &'static str,
}

const ON_X86_64: Kernel = Kernel {
    name: "6.1",
    arch: &X86_64,
    package: "linux-image-cloud-amd64",
    machine: "-cpu qemu64",
    preempt: Some("none"),
    witness: "fentry",
    tests: "kernel::",
};

const ON_ARM64: Kernel = Kernel {
    name: "6.12-arm64",
    arch: &ARM64,
    package: "linux-image-6.12-cloud-arm64",
    machine: "-M virt -cpu cortex-a72",
    preempt: None,
    ..ON_X86_64
};

pub const KERNELS: &[Kernel] = &[
    ON_X86_64,
    Kernel {
        name: "6.12",
        package: "linux-image-6.12-cloud-amd64",
        preempt: Some("full"),
        ..ON_X86_64
    },
    Kernel { name: "6.1-arm64", package: "linux-image-cloud-arm64", witness: "none", ..ON_ARM64 },
    ON_ARM64,
    Kernel {
        name: "6.12-arm64-16k",
        package: "linux-image-6.12-arm64-16k",
        machine: "-M virt -cpu cortex-a76",
        // Those that pages bear on: the ring, mappings, and long strings.
        tests: "exactly::on_tmpfs a_hole_whose a_long_wrapper past_4096",
        ..ON_ARM64
    },
];

/// What the packages depend on for booting a real machine.
const NEEDLESS: [&str; 3] = ["kmod", "linux-base", "initramfs-tools"];

const MODULES: &[&str] = &["drivers/block/loop.ko", "fs/overlayfs/overlay.ko"];

impl Kernel {
    /// A folder with `vmlinuz` and `modules/`, downloaded on first use.
    pub fn fetch(&self) -> Result<PathBuf> {
        host::kept(&format!("linux-{}", self.name), |kept| {
            let all = kept.with_file_name("all");
            self.arch.unpack(&[self.package], &NEEDLESS, &all)?;
            pick(&all, kept).with_context(|| format!("cannot use {}", self.package))
        })
    }
}

fn pick(all: &Path, kept: &Path) -> Result<()> {
    let mut names = fs::read_dir(all.join("boot"))?.flatten().map(|it| it.file_name());
    let release = names.find_map(|name| Some(name.to_str()?.strip_prefix("vmlinuz-")?.to_owned()));
    let release = release.context("it has no kernel")?;
    fs::rename(all.join(format!("boot/vmlinuz-{release}")), kept.join("vmlinuz"))?;
    fs::create_dir(kept.join("modules"))?;
    for module in MODULES {
        let places = ["lib", "usr/lib"].into_iter().flat_map(|lib| {
            ["", ".xz"].map(|end| all.join(format!("{lib}/modules/{release}/kernel/{module}{end}")))
        });
        let file = places.into_iter().find(|file| file.exists());
        let file = file.with_context(|| format!("it has no {module}"))?;
        let name = file.file_name().expect("it ends in the module's name");
        fs::rename(&file, kept.join("modules").join(name))?;
    }
    Ok(())
}
