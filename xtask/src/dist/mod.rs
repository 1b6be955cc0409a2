//! Builds what a release is made of: for each architecture a tarball, a Debian package, a wheel and an image.

pub mod image;
mod notices;
pub mod trial;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::arch::{self, Arch};
use crate::build;
use crate::host::{self, Run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/turntrace"),
    ("fish", "share/fish/vendor_completions.d/turntrace.fish"),
    ("zsh", "share/zsh/vendor-completions/_turntrace"),
];

const DOCUMENTS: &str = "README.md docs LICENSE-APACHE LICENSE-MIT tracer-ebpf/LICENSE-GPL2";

pub struct Packages {
    pub tarball: PathBuf,
    pub deb: PathBuf,
    pub wheel: PathBuf,
}

/// Builds for every architecture, or only for this machine's, and gives the latter's packages.
pub fn build(only_native: bool) -> Result<Packages> {
    for other in arch::ALL.iter().filter(|it| !it.is_native() && !only_native) {
        build_for(other)?;
    }
    build_for(arch::native())
}

fn build_for(arch: &Arch) -> Result<Packages> {
    let folder = host::target().join("dist");
    let name = format!("turntrace-{VERSION}-{}-linux", arch.name);
    fs::create_dir_all(&folder)?;
    let stage = tempfile::tempdir()?;
    let root = stage.path().join("root");
    lay_out(arch, &root.join("usr"))?;
    // Whatever the builder's umask is.
    Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&root).run()?;

    let tarball = folder.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "--sort=name"]);
    tar.arg(format!("--transform=s/^usr/{name}/")).arg("-czf").arg(&tarball).arg("usr");
    tar.current_dir(&root).run()?;

    let deb = folder.join(format!("turntrace_{VERSION}_{}.deb", arch.debian));
    let size = Command::new("du").args(["-sk", "usr"]).current_dir(&root).read()?;
    let size = size.split_whitespace().next().context("du gave no size")?;
    let control = include_str!("control").replace("@VERSION@", VERSION).replace("@SIZE@", size);
    write(&root.join("DEBIAN/control"), control.replace("@ARCH@", arch.debian))?;
    Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(root.join("DEBIAN")).run()?;
    Command::new("dpkg-deb")
        .args(["--root-owner-group", "-Zgzip", "-b"])
        .args([&root, &deb])
        .read()?;

    let image = image::pack(arch)?;
    let wheel = wheel::pack(&root.join("usr"))?;
    [&tarball, &deb, &image, &wheel].iter().for_each(|it| println!("{}", it.display()));
    Ok(Packages { tarball, deb, wheel })
}

/// Fills a folder that stands for `/usr` or `/usr/local`.
fn lay_out(arch: &Arch, prefix: &Path) -> Result<()> {
    fs::create_dir_all(prefix.join("bin"))?;
    fs::copy(build::binary_for(arch)?, prefix.join("bin/turntrace"))?;
    let binary = build::binary()?;
    for (shell, place) in COMPLETIONS {
        write(
            &prefix.join(place),
            Command::new(&binary).args(["completions", shell]).read()? + "\n",
        )?;
    }
    let manual = prefix.join("share/man/man1");
    Command::new(&binary).arg("manual").arg(&manual).run()?;
    Command::new("gzip").arg("-9nr").arg(manual).run()?;
    let documents = prefix.join("share/doc/turntrace");
    write(&documents.join("copyright"), notices::gather()?)?;
    let mut copy = Command::new("cp");
    copy.arg("-r").args(DOCUMENTS.split(' ')).arg(documents).current_dir(host::workspace()).run()
}

fn write(path: &Path, text: String) -> Result<()> {
    fs::create_dir_all(path.parent().context("it has no folder")?)?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
