//! Builds the eBPF objects that are checked in, so that users need no BPF toolchain.

#[path = "../../../tracer-ebpf/tests/sources/mod.rs"]
mod sources;
pub mod toolchain;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use object::{Architecture, Object, ObjectSection};

use crate::host::{self, Run};
use toolchain::Toolchain;

const TARGET: &str = "bpfel-unknown-none";

/// Each object, and the feature that builds it.
const VARIANTS: [(&str, &str); 2] = [("probe.bpf.o", "probe"), ("probe-direct.bpf.o", "direct")];

/// Set when cargo starts this program in the compiler's place.
pub const WRAPPING: &str = "XTASK_WRAPS_RUSTC";

/// Writes the objects and the digest of their sources, or with `check` compares them.
pub fn rebuild(check: bool) -> Result<()> {
    let package = host::workspace().join("tracer-ebpf");
    let tools = Toolchain::install()?;
    let mut files = Vec::new();
    for (name, feature) in VARIANTS {
        let object = build(&tools, feature)?;
        inspect(&object, &remapped_folders(&tools)?)
            .with_context(|| format!("{name} is not fit to ship"))?;
        files.push((name, object));
    }
    files.push(("probe.sources", sources::digest(&package)?.into_bytes()));

    for (name, fresh) in files {
        let path = package.join(name);
        // An equal file is left alone, so that cargo does not rebuild what embeds it.
        if fs::read(&path).ok().as_ref() != Some(&fresh) {
            ensure!(
                !check,
                "tracer-ebpf/{name} is stale: run `cargo xtask probe` and commit the result"
            );
            fs::write(&path, fresh).with_context(|| format!("cannot write {}", path.display()))?;
        }
        eprintln!("tracer-ebpf/{name} is up to date");
    }
    Ok(())
}

/// Runs clippy on the probe for its own target.
pub fn lint() -> Result<()> {
    cargo("clippy", &Toolchain::install()?, "direct")?.args(["--", "-D", "warnings"]).run()
}

/// Runs the compiler with a fixed `-C metadata`. Cargo derives that from the folder of Rust's sources,
/// and it ends up in the name of every symbol.
pub fn wrap_rustc() -> Result<()> {
    let mut words: Vec<_> = env::args_os().skip(1).collect();
    if words.iter().any(|word| word == TARGET) {
        let hashes =
            words.iter_mut().filter(|word| word.as_encoded_bytes().starts_with(b"metadata="));
        hashes.for_each(|word| *word = "metadata=probe".into());
    }
    let (compiler, arguments) = words.split_first().context("cargo named no compiler")?;
    Err(Command::new(compiler).args(arguments).exec().into())
}

/// A folder of its own, so that this build neither waits for the host's nor invalidates it.
fn build_folder() -> PathBuf {
    host::target().join("bpf")
}

/// The folders of this machine that the compiler sees, and what the object calls them. The last match wins.
fn remapped_folders(tools: &Toolchain) -> Result<[(PathBuf, &'static str); 3]> {
    let cargo_home = match env::var_os("CARGO_HOME") {
        Some(folder) => folder.into(),
        None => host::home()?.join(".cargo"),
    };
    Ok([(host::workspace().into(), "."), (cargo_home, "cargo"), (tools.library.clone(), "library")])
}

fn cargo(verb: &str, tools: &Toolchain, feature: &str) -> Result<Command> {
    let mut flags = [
        "--cfg",
        "bpf_target_arch=\"x86_64\"",
        "-Ctarget-cpu=v3",
        "-Cdebuginfo=2",
        "-Clink-arg=--btf",
        // With that expansion, LLVM leaves each zeroing to a function that goes byte by byte.
        "-Clink-arg=--disable-expand-memcpy-in-order",
    ]
    .map(String::from)
    .to_vec();
    flags.push(format!("-Clinker={}", tools.linker.display()));
    let folders = remapped_folders(tools)?;
    let mut remap =
        |from: &Path, to: &str| flags.push(format!("--remap-path-prefix={}={to}", from.display()));
    for (from, to) in &folders {
        remap(from, to);
    }
    // A registry's folder is named for its host, which differs behind a mirror.
    for registry in fs::read_dir(folders[1].0.join("registry/src")).into_iter().flatten() {
        remap(&registry?.path(), "registry");
    }

    let mut command = host::cargo();
    command
        .args([verb, "--package", "turntrace-ebpf", "--bin", "probe", "--features", feature])
        .args(["--profile", "probe", "--target", TARGET, "-Zbuild-std=core", "--target-dir"])
        .arg(build_folder())
        // The BPF target needs unstable options, which this unlocks on the stable compiler.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("__CARGO_TESTS_ONLY_SRC_ROOT", &tools.library)
        .env("RUSTC_WRAPPER", env::current_exe()?)
        .env(WRAPPING, "1")
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(command)
}

fn build(tools: &Toolchain, feature: &str) -> Result<Vec<u8>> {
    cargo("build", tools, feature)?.run()?;
    let linked = build_folder().join(TARGET).join("probe/probe");
    let stripped = linked.with_extension("stripped");
    Command::new(&tools.objcopy).arg("--strip-debug").arg(&linked).arg(&stripped).run()?;
    Ok(fs::read(stripped)?)
}

/// Checks what the loader and the kernel rely on.
fn inspect(bytes: &[u8], private: &[(PathBuf, &str)]) -> Result<()> {
    let file = object::File::parse(bytes)?;
    ensure!(file.architecture() == Architecture::Bpf, "it is built for {:?}", file.architecture());

    let licence = file.section_by_name("license").context("it has no `license` section")?.data()?;
    ensure!(
        [&b"GPL\0"[..], b"Dual MIT/GPL\0"].contains(&licence),
        "the kernel does not take {:?} for a GPL-compatible licence",
        String::from_utf8_lossy(licence)
    );

    let names = file.sections().map(|section| section.name()).collect::<Result<Vec<_>, _>>()?;
    for wanted in [".BTF", ".BTF.ext"] {
        ensure!(names.contains(&wanted), "it has no {wanted} section");
    }
    ensure!(!names.iter().any(|name| name.contains(".debug_")), "it still has DWARF");
    ensure!(names.iter().any(|name| name.starts_with("tp_btf")), "it has no programs");

    let text = String::from_utf8_lossy(bytes);
    for (folder, _) in private {
        // A string of the object starts after a NUL, which keeps a checkout in /src from matching `./src`.
        ensure!(
            !text.contains(&format!("\0{}", folder.display())),
            "it names {}",
            folder.display()
        );
    }
    Ok(())
}
