//! A stand-in for Gemini CLI's home folder.
//!
//! Gemini CLI has no flag that adds a hook or an extension. So it is given a home that links to
//! everything in the real one and holds one extension more.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::agents::Setup;

pub const VARIABLE: &str = "GEMINI_CLI_HOME";

/// The folders that are the stand-in's own, and not links.
const LEVELS: [&str; 3] = ["", ".gemini", ".gemini/extensions"];

pub struct StandIn {
    pub folder: PathBuf,
    real: Option<PathBuf>,
}

impl StandIn {
    pub fn new(setup: &Setup) -> StandIn {
        let named = std::env::var_os(VARIABLE).and_then(|folder| std::path::absolute(folder).ok());
        StandIn {
            folder: setup.scratch.join("gemini-home"),
            real: named.or(setup.home.map(PathBuf::from)),
        }
    }

    pub fn extension(&self) -> PathBuf {
        self.folder.join(".gemini/extensions/turntrace")
    }

    pub fn link(&self) -> Result<()> {
        let Some(real) = &self.real else { return Ok(()) };
        for level in LEVELS {
            for entry in fs::read_dir(real.join(level)).into_iter().flatten().flatten() {
                match symlink(entry.path(), self.folder.join(level).join(entry.file_name())) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    linked => linked
                        .with_context(|| format!("cannot link to {}", entry.path().display()))?,
                }
            }
        }
        Ok(())
    }

    /// Copies to the real home what is not a link to it: Gemini CLI made it, or replaced the link.
    pub fn hand_back(&self) -> Result<()> {
        let Some(real) = &self.real else { return Ok(()) };
        let copied = self.copy(&self.folder, real);
        copied.with_context(|| {
            format!("cannot save Gemini CLI's state in {}", real.join(".gemini").display())
        })
    }

    fn copy(&self, from: &Path, to: &Path) -> io::Result<()> {
        let kind = from.symlink_metadata()?.file_type();
        if kind.is_dir() && from != self.extension() {
            // One file that cannot be saved is no reason to lose the others.
            let copy = |entry: io::Result<fs::DirEntry>| {
                entry.and_then(|entry| self.copy(&entry.path(), &to.join(entry.file_name())))
            };
            let outcomes: Vec<_> = fs::read_dir(from)?.map(copy).collect();
            return outcomes.into_iter().collect();
        }
        // Another session may have saved it since.
        let changed = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
        if kind.is_file() && changed(from) >= changed(to) {
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(from, to)?;
        }
        Ok(())
    }
}
