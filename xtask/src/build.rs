//! Building the binary and the tests, and finding what was built.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::arch::{self, Arch};
use crate::host::Run;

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
    /// Builds all tests: our own code as in a debug build, on the libraries of the release build.
    /// Compiling those a second time would take minutes.
    pub fn workspace() -> Result<Self> {
        Self::tests(arch::native(), &["--workspace", "--tests"])
    }

    /// Builds those that cargo's flags in `which` select.
    pub fn tests(arch: &Arch, which: &[&str]) -> Result<Self> {
        arch.install_test_compilers()?;
        let mut cargo = arch.cargo("build")?;
        cargo.args(["--release", "--message-format=json-render-diagnostics"]).args(which);
        for package in ["turntrace", "turntrace-tests", "turntrace-fuzz", "xtask"] {
            for setting in ["opt-level=0", "debug-assertions=true", "overflow-checks=true"] {
                cargo.arg(format!("--config=profile.release.package.{package}.{setting}"));
            }
        }
        let output = cargo.read()?;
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

/// The binary that is tested, measured and released, unless `TURNTRACE` names another.
pub fn binary() -> Result<PathBuf> {
    binary_for(arch::native())
}

pub fn binary_for(arch: &Arch) -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os("TURNTRACE").filter(|_| arch.is_native()) {
        return Ok(std::path::absolute(chosen)?);
    }
    // Flags for the last step alone leave the libraries as `cargo build --release` has them.
    // Applying relocations would take a fifth of a hook's time.
    let build = "--quiet --release --package turntrace --bin turntrace -- \
        -C target-feature=+crt-static -C relocation-model=static -C strip=symbols";
    arch.cargo("rustc")?.args(build.split_whitespace()).run()?;
    // A copy, since the next build may link it in another way.
    let binary = arch.release().with_file_name("static").join("turntrace");
    let mut install = std::process::Command::new("install");
    install.arg("-CD").arg(arch.release().join("turntrace")).arg(&binary).run()?;
    Ok(binary)
}
