//! Installs the programs that the tests read exports with.

use std::path::Path;

use anyhow::Result;

use crate::agents::python_packages;
use crate::host;

const PROGRAMS: &[(&str, &str)] =
    &[("chromium", "chromium"), ("jq", "jq"), ("openssl", "openssl"), ("python3", "python3")];

/// The first has OTLP's official protobuf definitions.
const FROM_PYPI: &[&str] =
    &["opentelemetry-proto==1.46.1", "duckdb==2.0.1", "jsonschema==4.26.0", "pyyaml==6.0.5"];

pub fn install(folder: &Path) -> Result<()> {
    host::require("testing the exports", PROGRAMS)?;
    python_packages(folder, FROM_PYPI)
}
