//! The architectures that turntrace records on, and building for the one that this machine is not.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::debian::Apt;
use crate::host;
use crate::probe;

#[derive(PartialEq)]
pub struct Arch {
    /// As `uname -m` has it.
    pub name: &'static str,
    pub debian: &'static str,
    /// The program that loads the others.
    pub loader: &'static str,
    /// The tests' compilers that `cc` is not, and their packages.
    compilers: &'static [(&'static str, &'static str)],
}

pub static X86_64: Arch =
    Arch { name: "x86_64", debian: "amd64", loader: "lib64/ld-linux-x86-64.so.2", compilers: &[] };

pub static ARM64: Arch = Arch {
    name: "aarch64",
    debian: "arm64",
    loader: "lib/ld-linux-aarch64.so.1",
    compilers: &[("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf")],
};

pub static ALL: [&Arch; 2] = [&X86_64, &ARM64];

pub fn native() -> &'static Arch {
    if cfg!(target_arch = "aarch64") { &ARM64 } else { &X86_64 }
}

/// A folder of its own: build scripts watch `RUSTC_BOOTSTRAP`, so each build would undo the other's.
fn cross() -> PathBuf {
    host::target().join("cross")
}

impl Arch {
    pub fn is_native(&self) -> bool {
        self == native()
    }

    pub fn triplet(&self) -> String {
        format!("{}-linux-gnu", self.name)
    }

    fn target(&self) -> String {
        format!("{}-unknown-linux-gnu", self.name)
    }

    /// Where cargo puts a release build.
    pub fn release(&self) -> PathBuf {
        let top = if self.is_native() { host::target() } else { cross().join(self.target()) };
        top.join("release")
    }

    pub fn install_test_compilers(&self) -> Result<()> {
        host::require("building the tests", self.compilers)
    }

    /// A `cargo VERB` that builds for it. The other architecture's standard library is built from source.
    pub fn cargo(&self, verb: &str) -> Result<Command> {
        let mut cargo = host::cargo();
        cargo.arg(verb);
        if self.is_native() {
            return Ok(cargo);
        }
        let (gcc, target) = (format!("{}-gcc", self.triplet()), self.target());
        if host::system_program(&gcc).is_none() {
            let compiler = format!("gcc-{}", self.triplet().replace('_', "-"));
            let library = format!("libc6-dev-{}-cross", self.debian);
            host::install_packages(&format!("building for {}", self.name), &[&compiler, &library])?;
        }
        cargo
            .args(["--target", &target, "-Zbuild-std=std", "--target-dir"])
            .arg(cross())
            .arg(format!("--config=target.{target}.linker='{gcc}'"))
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", probe::toolchain::library()?);
        Ok(cargo)
    }

    /// Unpacks Debian's packages of this architecture into `folder`, with what they depend on down to
    /// `but`.
    pub fn unpack(&self, packages: &[&str], but: &[&str], folder: &Path) -> Result<()> {
        let installed = |name: &&str| {
            format!(
                "Package: {name}\nStatus: install ok installed\nArchitecture: all\nVersion: 99\n\n"
            )
        };
        Apt::new(self.debian)?
            .set("APT::Architecture", self.debian)
            .set("APT::Architectures", self.debian)
            .with_file("Dir::State::status", &but.iter().map(installed).collect::<String>())?
            .unpack("install --download-only --no-install-recommends", packages, folder)
    }
}
