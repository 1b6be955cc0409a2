//! A Kubernetes node and an OpenTelemetry Collector for the tests, from conda-forge.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::host::{self, Run};
use crate::{agents, containers};

/// otel-tui is a distribution of the Collector, whose exporter is a terminal's screen.
const PACKAGES: &str =
    "kubernetes-node=1.34.3 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd otel-tui=0.7.1";

/// Leaves them in `dir/conda`, and containerd in `dir/engines`.
pub fn install(dir: &Path) -> Result<()> {
    host::require("running a Kubernetes node", &[("ip", "iproute2"), ("openssl", "openssl")])?;
    let engines = host::tool("containers")?;
    containers::install(&engines)?;
    agents::once(dir, PACKAGES, |dir| {
        let mut conda = Command::new("micromamba");
        conda.args(["create", "-qy", "-c", "conda-forge", "-p"]).arg(dir.join("conda"));
        conda.args(PACKAGES.split(' ')).run()?;
        let _ = std::fs::remove_file(dir.join("engines"));
        Ok(symlink(engines, dir.join("engines"))?)
    })
}
