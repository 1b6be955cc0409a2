//! Builds what a release is made of: a tarball and a Debian package.

mod notices;
pub mod trial;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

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
}

pub fn build() -> Result<Packages> {
    let (folder, name) = (host::target().join("dist"), format!("turntrace-{VERSION}-x86_64-linux"));
    fs::create_dir_all(&folder)?;
    let stage = tempfile::tempdir()?;
    let root = stage.path().join("root");
    lay_out(&root.join("usr"))?;
    // Whatever the builder's umask is.
    Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&root).run()?;

    let tarball = folder.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "--sort=name"]);
    tar.arg(format!("--transform=s/^usr/{name}/")).arg("-czf").arg(&tarball).arg("usr");
    tar.current_dir(&root).run()?;

    let deb = folder.join(format!("turntrace_{VERSION}_amd64.deb"));
    let size = Command::new("du").args(["-sk", "usr"]).current_dir(&root).read()?;
    let size = size.split_whitespace().next().context("du gave no size")?;
    let control = include_str!("control").replace("@VERSION@", VERSION).replace("@SIZE@", size);
    write(&root.join("DEBIAN/control"), control)?;
    Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(root.join("DEBIAN")).run()?;
    Command::new("dpkg-deb")
        .args(["--root-owner-group", "-Zgzip", "-b"])
        .args([&root, &deb])
        .read()?;
    println!("{}\n{}", tarball.display(), deb.display());
    Ok(Packages { tarball, deb })
}

/// Fills a folder that stands for `/usr` or `/usr/local`.
fn lay_out(prefix: &Path) -> Result<()> {
    let binary = build::binary()?;
    fs::create_dir_all(prefix.join("bin"))?;
    fs::copy(&binary, prefix.join("bin/turntrace"))?;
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
