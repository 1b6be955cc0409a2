//! Installs turntrace in each way that the README names, outside the checkout, and runs its demo.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{COMPLETIONS, Packages, VERSION, wheel};
use crate::host::{self, Run};

/// With `is_quick`, pip takes the binary that is built already.
pub fn run(packages: &Packages, is_quick: bool) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    type Way = fn(&Packages, &Path) -> Result<()>;
    let ways: [(&str, Way); 6] = [
        ("tarball", from_tarball),
        ("deb", from_deb),
        ("wheel", from_wheel),
        ("pip", if is_quick { by_pip } else { by_pip_and_cargo }),
        ("git", from_git),
        ("crates", from_crates),
    ];
    for (name, install) in ways {
        let root = scratch.path().join(name);
        fs::create_dir_all(root.join("usr"))?;
        install(packages, &root).and_then(|()| demo(&root)).with_context(|| name)?;
        println!("{name}: installed, and the demo holds");
    }
    Ok(())
}

fn demo(root: &Path) -> Result<()> {
    let mut demo = host::as_root(root.join("usr/bin/turntrace"));
    let said = demo.arg("demo").current_dir(root).read()?;
    ensure!(said.contains("confirmed") && said.contains("contradicted"), "the demo said:\n{said}");
    Ok(())
}

fn from_tarball(packages: &Packages, root: &Path) -> Result<()> {
    let mut tar = Command::new("tar");
    tar.args(["--strip-components=1", "-xf"]).arg(&packages.tarball);
    tar.current_dir(root.join("usr")).run()?;
    check_release(root)
}

/// Into a root of its own, so that this machine's packages stay as they are.
fn from_deb(packages: &Packages, root: &Path) -> Result<()> {
    fs::create_dir_all(root.join("var/lib/dpkg"))?;
    let mut dpkg = Command::new("dpkg");
    dpkg.args(["--force-not-root", "--force-bad-path", "--log=/dev/null", "--root"]).arg(root);
    dpkg.arg("--install").arg(&packages.deb).read()?;
    check_release(root)
}

fn check_release(root: &Path) -> Result<()> {
    let pages = ["share/man/man1/turntrace.1.gz", "share/man/man1/turntrace-check.1.gz"];
    for file in COMPLETIONS.map(|(_, place)| place).into_iter().chain(pages) {
        ensure!(root.join("usr").join(file).is_file(), "it lacks {file}");
    }
    // That root has no C library, so any image will do.
    let version = host::as_root("chroot").arg(root).args(["/usr/bin/turntrace", "-V"]).read()?;
    ensure!(version == format!("turntrace {VERSION}"), "its version is {version}");
    Ok(())
}

fn from_wheel(packages: &Packages, root: &Path) -> Result<()> {
    wheel::pip_install(root)?.arg("--no-index").arg(&packages.wheel).run()?;
    wheel::run_example(root)
}

fn by_pip(_: &Packages, root: &Path) -> Result<()> {
    let mut pip = wheel::pip_install(root)?;
    pip.arg(format!("git+{}", url())).env("TURNTRACE_BINARY", crate::build::binary()?).run()?;
    wheel::run_example(root)
}

fn by_pip_and_cargo(_: &Packages, root: &Path) -> Result<()> {
    // As in `cargo_install`. Cargo finds this above the clone, which pip makes in TMPDIR.
    let settings = "profile.release.package.turntrace.opt-level = 0";
    super::write(&root.join(".cargo/config.toml"), settings.into())?;
    let mut pip = wheel::pip_install(root)?;
    host::forget_package(&mut pip).env("TMPDIR", root).env("CARGO_TARGET_DIR", host::target());
    pip.arg(format!("git+{}", url())).run()?;
    wheel::run_example(root)
}

/// That of the last commit.
fn url() -> String {
    format!("file://{}", host::workspace().display())
}

fn from_git(_: &Packages, root: &Path) -> Result<()> {
    cargo_install(root).args(["--git", &url(), "turntrace"]).run()
}

fn from_crates(_: &Packages, root: &Path) -> Result<()> {
    let names = ["turntrace-ebpf", "turntrace"];
    let mut package = host::cargo();
    package.args(["package", "--quiet", "--locked", "--no-verify", "--allow-dirty"]);
    package.args(names.iter().flat_map(|name| ["--package", name])).run()?;
    for name in names {
        let file = host::target().join(format!("package/{name}-{VERSION}.crate"));
        Command::new("tar").arg("-xf").arg(file).current_dir(root).run()?;
    }
    // The registry has neither, so the one crate is shown where the other is.
    let patch = format!("patch.crates-io.turntrace-ebpf.path='turntrace-ebpf-{VERSION}'");
    let manifest = format!("--manifest-path=turntrace-{VERSION}/Cargo.toml");
    let mut update = host::cargo();
    update.args(["update", "--quiet", "--offline", &manifest, "--config", &patch, names[0]]);
    update.current_dir(root).run()?;
    cargo_install(root).args(["--path", &format!("turntrace-{VERSION}"), "--config", &patch]).run()
}

/// It reuses the built dependencies and does not optimise the rest, which takes minutes less.
fn cargo_install(root: &Path) -> Command {
    let mut cargo = host::cargo();
    cargo
        .args(["install", "--quiet", "--locked", "--root", "usr", "--target-dir"])
        .arg(host::target());
    cargo.args(["--config", "profile.release.package.turntrace.opt-level=0"]).current_dir(root);
    cargo
}
