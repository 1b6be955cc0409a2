//! `export --resume`: the file that lists the recordings which are written whole.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The first line, by which no other file is taken for one and written over.
const TITLE: &str = "# The recordings that turntrace has exported";

pub struct Resume {
    file: PathBuf,
    /// The names of their files.
    done: BTreeSet<String>,
    is_saved: bool,
}

impl Resume {
    pub fn open(file: &Path) -> Result<Resume> {
        let bytes = match std::fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_ours = lines.next().is_none_or(|first| first == TITLE);
        ensure!(is_ours, "{} is not a file that --resume has written", file.display());
        Ok(Resume { file: file.into(), done: lines.map(String::from).collect(), is_saved: false })
    }

    pub fn has(&self, recording: &Path) -> bool {
        self.done.contains(&name(recording))
    }

    pub fn add(&mut self, recording: &Path) {
        self.is_saved &= !self.done.insert(name(recording));
    }

    /// Writes what is new, and leaves out the recordings that are no longer `stored`.
    pub fn save(&mut self, stored: &[PathBuf]) -> Result<()> {
        if std::mem::replace(&mut self.is_saved, true) {
            return Ok(());
        }
        self.done = stored.iter().map(|it| name(it)).filter(|it| self.done.contains(it)).collect();
        let text = self.done.iter().fold(format!("{TITLE}\n"), |text, name| text + name + "\n");
        let write = || -> Result<()> {
            let file = std::path::absolute(&self.file)?;
            let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
            draft.write_all(text.as_bytes())?;
            Ok(draft.persist(file).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", self.file.display()))
    }
}

fn name(recording: &Path) -> String {
    recording.file_name().unwrap_or_default().to_string_lossy().escape_debug().to_string()
}
