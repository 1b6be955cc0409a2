//! Debian's packages, unpacked into a folder. It keeps lists of its own, and so leaves this machine's
//! as they are.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::host::{self, Run};

pub struct Apt {
    scratch: TempDir,
    settings: Vec<String>,
}

impl Apt {
    /// Its lists are kept under `name`, from one run to the next.
    pub fn new(name: &str) -> Result<Apt> {
        let (scratch, lists) = (tempfile::tempdir()?, host::tool(&format!("apt-{name}"))?);
        fs::create_dir_all(lists.join("partial"))?;
        fs::create_dir_all(scratch.path().join("archives/partial"))?;
        let cache = scratch.path().display().to_string();
        let apt = Apt { scratch, settings: Vec::new() }.set("APT::Sandbox::User", "root");
        Ok(apt.set("Dir::Cache", &cache).set("Dir::State::Lists", &lists.display().to_string()))
    }

    pub fn set(mut self, name: &str, value: &str) -> Apt {
        self.settings.extend(["-o".into(), format!("{name}={value}")]);
        self
    }

    /// Has a setting name a file with this text.
    pub fn with_file(self, name: &str, text: &str) -> Result<Apt> {
        let file = self.scratch.path().join(name.replace("::", "-") + ".list");
        fs::write(&file, text)?;
        Ok(self.set(name, &file.display().to_string()))
    }

    /// `verb` is how `apt-get` is to fetch them.
    pub fn unpack(&self, verb: &str, packages: &[&str], folder: &Path) -> Result<()> {
        let archives = self.scratch.path().join("archives");
        let apt = |words: &str| {
            let mut apt = Command::new("apt-get");
            apt.args(&self.settings).arg("-qqy").args(words.split(' ')).current_dir(&archives);
            apt
        };
        apt("update").run()?;
        let fetched = apt(verb).args(packages).read();
        fetched.with_context(|| format!("cannot get {} from Debian", packages.join(", ")))?;
        for package in fs::read_dir(&archives)? {
            let package = package?.path();
            if package.extension().is_some_and(|it| it == "deb") {
                Command::new("dpkg").arg("-x").arg(package).arg(folder).run()?;
            }
        }
        Ok(())
    }
}
