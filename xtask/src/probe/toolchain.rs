//! What building for the BPF target needs beyond stable Rust.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::host::{self, Run};

/// Another compiler or linker gives other bytes, so the checked-in object is tied to these.
const RUST: &str = "1.95.0";
const LINKER: &str = "0.13.0";
const LLVM: &str = "/usr/lib/llvm-22";
const LLVM_PACKAGES: &[&str] = &["llvm-22", "llvm-22-dev", "libpolly-22-dev"];

const LIBRARY: &str = "lib/rustlib/src/rust/library";

pub struct Toolchain {
    pub linker: PathBuf,
    pub objcopy: PathBuf,
    /// The sources of `core`, which has no prebuilt copy for this target.
    pub library: PathBuf,
}

impl Toolchain {
    /// Finds each part, and installs those that are missing.
    pub fn install() -> Result<Self> {
        let version = rustc().arg("--version").read()?;
        ensure!(
            version.split(' ').nth(1) == Some(RUST),
            "the probe is built with Rust {RUST}, and this is {version}. Try `cargo +{RUST} xtask probe`"
        );
        let objcopy = Path::new(LLVM).join("bin/llvm-objcopy");
        if !objcopy.exists() {
            host::install_packages("building the probe", LLVM_PACKAGES)?;
        }
        Ok(Self { linker: linker()?, objcopy, library: library()? })
    }
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

fn linker() -> Result<PathBuf> {
    let root = host::tool(&format!("bpf-linker-{LINKER}"))?;
    let linker = root.join("bin/bpf-linker");
    if linker.exists() {
        return Ok(linker);
    }
    let llvm = Path::new(LLVM);
    if !["include/llvm-c", "lib/libPolly.a"].iter().all(|part| llvm.join(part).exists()) {
        host::install_packages("building bpf-linker", LLVM_PACKAGES)?;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    host::cargo()
        .args(["install", "bpf-linker", "--version", LINKER, "--locked"])
        .args(["--no-default-features", "--features", "llvm-22"])
        // Its work is done inside LLVM, so optimising it would only slow this step.
        .arg("--debug")
        .arg("--root")
        .arg(&root)
        .env("LLVM_SYS_221_PREFIX", llvm)
        .env(
            "PATH",
            env::join_paths([llvm.join("bin")].into_iter().chain(env::split_paths(&path)))?,
        )
        .run()?;
    Ok(linker)
}

pub fn library() -> Result<PathBuf> {
    let prefix = host::tool(&format!("rust-src-{RUST}"))?;
    let sysroot = PathBuf::from(rustc().args(["--print", "sysroot"]).read()?);
    let find = || {
        [prefix.join(LIBRARY), sysroot.join(LIBRARY)].into_iter().find(|library| library.exists())
    };

    let mut micromamba = Command::new("micromamba");
    micromamba
        .args(["create", "-qy", "-c", "conda-forge", &format!("rust-src={RUST}"), "-p"])
        .arg(&prefix);
    let mut rustup = Command::new("rustup");
    rustup.args(["component", "add", "rust-src"]);
    for mut installer in [micromamba, rustup] {
        if find().is_none()
            && let Err(error) = installer.run()
        {
            eprintln!("rust-src: {error:#}");
        }
    }
    find().context("the sources of Rust's library are missing: run `rustup component add rust-src`")
}
