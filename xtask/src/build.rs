//! Building the binary and the tests, and finding what was built.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::host::{self, Run};

/// The package of the black-box tests, by its folder.
const BLACK_BOX: &str = "tests";

pub struct TestBinary {
    pub name: String,
    pub path: PathBuf,
    pub package: PathBuf,
    /// It runs the real probe.
    pub needs_root: bool,
}

pub struct Built {
    pub tests: Vec<TestBinary>,
    /// The programs that the black-box tests run, which they look for at this very path.
    pub programs: PathBuf,
}

impl Built {
    /// Builds the binary and all tests at once: any other choice of packages would
    /// give the dependencies other features, and compile them again.
    pub fn workspace() -> Result<Self> {
        Self::cargo(&["--workspace", "--bins", "--tests"])
    }

    /// Builds one black-box target alone.
    pub fn black_box(target: &str) -> Result<Self> {
        Self::cargo(&["--package", "turntrace-tests", "--test", target])
    }

    fn cargo(arguments: &[&str]) -> Result<Self> {
        let output = host::cargo()
            .args(["build", "--message-format=json-render-diagnostics"])
            .args(arguments)
            .read()?;
        let (mut programs, mut tests) = (None, Vec::new());
        for line in output.lines() {
            let message: Value = serde_json::from_str(line)?;
            let path = |field: &str| message[field].as_str().map(PathBuf::from);
            if message["package_id"].as_str().is_some_and(|id| id.contains("turntrace-tests")) {
                programs = path("out_dir").map(|folder| folder.join("bin")).or(programs);
            }
            let (Some(executable), Some(mut package)) = (path("executable"), path("manifest_path"))
            else {
                continue;
            };
            package.pop();
            let name = message["target"]["name"].as_str().unwrap_or_default().to_owned();
            if message["profile"]["test"] == true {
                let needs_root =
                    package.ends_with(BLACK_BOX) && message["target"]["kind"][0] == "test";
                tests.push(TestBinary { name, path: executable, package, needs_root });
            }
        }
        // The quick ones first.
        tests.sort_by_key(|test| (test.needs_root, test.name.clone()));
        Ok(Self { programs: programs.context("cargo built no test programs")?, tests })
    }

    pub fn test(&self, name: &str) -> Result<&TestBinary> {
        self.tests
            .iter()
            .find(|test| test.name == name)
            .with_context(|| format!("cargo built no test {name}"))
    }
}

/// The binary to test natively, which `Built::workspace` builds, unless `TURNTRACE` names another.
pub fn binary() -> PathBuf {
    chosen_binary().unwrap_or_else(|| host::target().join("debug/turntrace"))
}

/// The binary to test under emulation, where an unoptimised one takes too long.
pub fn optimised_binary() -> Result<PathBuf> {
    if let Some(binary) = chosen_binary() {
        return Ok(binary);
    }
    host::cargo().args(["build", "--release"]).run()?;
    Ok(host::target().join("release/turntrace"))
}

fn chosen_binary() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("TURNTRACE")?).ok()
}
