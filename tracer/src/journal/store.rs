//! The folders that hold recordings, and finding one in them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::database::EXTENSION;
use super::reader::Journal;
use crate::error::hinted;
use crate::facts::{Header, Subject};

/// Holds a folder for each user, which root owns and that user can read.
pub const SYSTEM_STORE: &str = "/var/lib/turntrace";

pub fn system_folder(uid: u32) -> PathBuf {
    Path::new(SYSTEM_STORE).join(uid.to_string())
}

/// Where recordings go when the collector has the capabilities to trace, and is not root.
pub fn personal_folder() -> Option<PathBuf> {
    let state =
        std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("turntrace"))
}

pub struct Store {
    /// The folder from `--store` or `TURNTRACE_STORE`.
    named: Option<PathBuf>,
    /// Whose recordings it holds.
    user: u32,
    /// That user's home, where sudo has given us root's.
    home: Option<PathBuf>,
}

/// A file in the store, with its header or the reason why that cannot be read.
pub struct Entry {
    pub path: PathBuf,
    pub header: Result<Header>,
}

impl Store {
    pub fn new(named: Option<PathBuf>, user: u32) -> Store {
        Store { named, user, home: None }
    }

    pub fn with_home(self, home: Option<PathBuf>) -> Store {
        Store { home, ..self }
    }

    /// Where the user can put a recording without root.
    pub fn writable(&self) -> Option<PathBuf> {
        let is_theirs = |it: &PathBuf| self.home.as_ref().is_none_or(|home| it.starts_with(home));
        let usual = || Some(self.home.as_ref()?.join(".local/state/turntrace"));
        self.named.clone().or_else(|| personal_folder().filter(is_theirs)).or_else(usual)
    }

    pub fn named(&self) -> Option<&Path> {
        self.named.as_deref()
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        match &self.named {
            Some(folder) => vec![folder.clone()],
            None => {
                let theirs = self.writable().filter(|it| Some(it) != personal_folder().as_ref());
                [system_folder(self.user)]
                    .into_iter()
                    .chain(personal_folder())
                    .chain(theirs)
                    .collect()
            }
        }
    }

    /// Every recording, newest first. Files that cannot be read come last.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let header = |path: &Path| Ok(Journal::peek(path)?.header().clone());
        let mut entries: Vec<_> =
            self.files()?.into_iter().map(|path| Entry { header: header(&path), path }).collect();
        entries.sort_by_key(|entry| {
            std::cmp::Reverse(entry.header.as_ref().ok().map(|header| header.started_at))
        });
        Ok(entries)
    }

    /// The same without opening any, in no order that means anything.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for folder in self.folders() {
            let unreadable = || format!("cannot read the store {}", folder.display());
            let listing = match std::fs::read_dir(&folder) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                listing => listing.with_context(unreadable)?,
            };
            for entry in listing {
                files.push(entry.with_context(unreadable)?.path());
            }
        }
        files.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        files.sort();
        Ok(files)
    }

    /// The file of the recording that `--recording` names, else of this project's newest, else of the newest.
    pub fn find(&self, wanted: Option<&str>) -> Result<PathBuf> {
        match wanted {
            Some(wanted) => self.find_named(wanted),
            None => self.find_default(),
        }
    }

    fn find_named(&self, wanted: &str) -> Result<PathBuf> {
        if wanted.contains('/') {
            // A pod's container has slashes in its name.
            let all = (!Path::new(wanted).exists()).then(|| self.readable().ok()).flatten();
            let named = all.into_iter().flatten().find(|it| it.1.name.as_deref() == Some(wanted));
            return Ok(named.map_or(wanted.into(), |(path, _)| path));
        }
        if let Some(path) =
            self.files()?.into_iter().find(|path| path.file_stem().is_some_and(|id| id == wanted))
        {
            return Ok(path);
        }
        let recordings = self.readable()?;
        if let Some((path, _)) =
            recordings.iter().find(|(_, it)| it.id == wanted || it.name.as_deref() == Some(wanted))
        {
            return Ok(path.clone());
        }
        let fits: Vec<_> = recordings
            .iter()
            .filter(|(_, it)| !wanted.is_empty() && it.id.starts_with(wanted))
            .collect();
        match fits[..] {
            [(path, _)] => Ok(path.clone()),
            [] if Path::new(wanted).is_file() => Ok(wanted.into()),
            [] => Err(hinted(
                format!("there is no recording {wanted:?}"),
                "`turntrace list` shows the recordings.",
            )),
            _ => Err(hinted(
                format!("{} recordings have an ID that starts with {wanted:?}", fits.len()),
                "Give more of the ID. `turntrace list` shows them.",
            )),
        }
    }

    fn find_default(&self) -> Result<PathBuf> {
        let mut entries = self.entries()?;
        let is_undo = |header: &Header| matches!(header.subject, Subject::Undo { .. });
        entries.retain(|entry| !entry.header.as_ref().is_ok_and(is_undo));
        let here = std::env::current_dir().unwrap_or_default();
        let holds_us = |header: &Header| here.starts_with(header.project.to_path_lossy());
        let chosen = entries
            .iter()
            .find(|entry| entry.header.as_ref().is_ok_and(holds_us))
            .or(entries.first());
        chosen.map(|entry| entry.path.clone()).ok_or_else(|| {
            hinted(
                format!("there are no recordings in {}", self.folders()[0].display()),
                "Make one with `turntrace run -- COMMAND`, or try `turntrace demo`.",
            )
        })
    }

    fn readable(&self) -> Result<Vec<(PathBuf, Header)>> {
        Ok(self
            .entries()?
            .into_iter()
            .filter_map(|entry| Some((entry.path, entry.header.ok()?)))
            .collect())
    }
}
