//! A stand-in for Gemini CLI's home folder.
//!
//! Gemini CLI has no flag that adds a hook or an extension. So it is given a home that links to
//! everything in the real one and holds one extension more.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::agents::adapter::{Setup, Unsaved};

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

    /// The files that are no links to the real home: they were made here, or replaced a link.
    pub fn unsaved(&self) -> Vec<Unsaved> {
        let folder = self.folder.clone();
        let mut left = Vec::from_iter(self.real.clone().map(|to| Unsaved { from: folder, to }));
        let mut files = Vec::new();
        while let Some(Unsaved { from, to }) = left.pop() {
            let Ok(kind) = from.symlink_metadata().map(|it| it.file_type()) else { continue };
            // Another session may have saved it since.
            let changed = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
            if kind.is_dir() && from != self.extension() {
                let entries = fs::read_dir(&from).into_iter().flatten().flatten();
                left.extend(
                    entries.map(|it| Unsaved { from: it.path(), to: to.join(it.file_name()) }),
                );
            } else if kind.is_file() && changed(&from) >= changed(&to) {
                files.push(Unsaved { from, to });
            }
        }
        files
    }
}
