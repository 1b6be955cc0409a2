//! The container image: one layer with the static binary, made without an engine or a registry.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{VERSION, notices};
use crate::arch::Arch;
use crate::build;
use crate::host::{self, Run};

const TYPE: &str = "application/vnd.oci.image";

/// Writes an archive that OCI's tools and `docker load` both take, and gives its path.
pub fn pack(arch: &Arch) -> Result<PathBuf> {
    let archive = host::target().join(format!("dist/turntrace-{VERSION}-{}-image.tar", arch.name));
    let (root, stage) = (tempfile::tempdir()?, tempfile::tempdir()?);
    super::write(&root.path().join("usr/share/doc/turntrace/copyright"), notices::gather()?)?;
    let mut install = Command::new("install");
    install
        .arg("-D")
        .arg(build::binary_for(arch)?)
        .arg(root.path().join("usr/bin/turntrace"))
        .run()?;
    fs::create_dir_all(host::target().join("dist"))?;
    tar(root.path(), &["usr"], &archive)?;

    let write = |name: &str, value: Value| fs::write(stage.path().join(name), value.to_string());
    let place = |blob: &Value| {
        format!("blobs/{}", blob["digest"].as_str().unwrap_or_default().replace(':', "/"))
    };
    let store = |kind: &str, bytes: Vec<u8>| -> Result<Value> {
        let digest: String = Sha256::digest(&bytes).iter().map(|it| format!("{it:02x}")).collect();
        let blob = json!({ "mediaType": format!("{TYPE}.{kind}"), "digest": format!("sha256:{digest}"), "size": bytes.len() });
        fs::write(stage.path().join(place(&blob)), bytes)?;
        Ok(blob)
    };
    fs::create_dir_all(stage.path().join("blobs/sha256"))?;

    let layer = store("layer.v1.tar", fs::read(&archive)?)?;
    let config = json!({
        "architecture": arch.debian,
        "os": "linux",
        "config": { "Entrypoint": ["turntrace"], "Env": ["PATH=/usr/bin"] },
        "rootfs": { "type": "layers", "diff_ids": [layer["digest"]] },
    });
    let config = store("config.v1+json", config.to_string().into())?;
    let name = format!("localhost/turntrace:{VERSION}");
    let for_docker =
        json!([{ "Config": place(&config), "RepoTags": [name], "Layers": [place(&layer)] }]);
    write("manifest.json", for_docker)?;
    let manifest = json!({ "schemaVersion": 2, "mediaType": format!("{TYPE}.manifest.v1+json"), "config": config, "layers": [layer] });
    let mut manifest = store("manifest.v1+json", manifest.to_string().into())?;
    manifest["annotations"] =
        json!({ "io.containerd.image.name": name, "org.opencontainers.image.ref.name": name });
    write("index.json", json!({ "schemaVersion": 2, "manifests": [manifest] }))?;
    write("oci-layout", json!({ "imageLayoutVersion": "1.0.0" }))?;
    tar(stage.path(), &["oci-layout", "index.json", "manifest.json", "blobs"], &archive)?;
    Ok(archive)
}

/// The same files give the same bytes.
fn tar(folder: &Path, paths: &[&str], archive: &Path) -> Result<()> {
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "--sort=name", "--mtime=@0"]);
    tar.args(["--mode=u=rwX,go=rX", "-cf"]).arg(archive).args(paths).current_dir(folder).run()
}
