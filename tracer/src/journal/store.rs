//! The folders that hold recordings, and finding one in them.

use std::cmp::Reverse;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::database::EXTENSION;
use super::reader::Journal;
use crate::error::hinted;
use crate::facts::{Header, Subject};

/// Holds a folder for each user, which root owns and that user can read.
pub const SYSTEM_STORE: &str = "/var/lib/turntrace";

/// How long before its start a recording's file may have been made, in nanoseconds.
const SLACK: i64 = 60_000_000_000;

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

/// Differs once a file has been changed or replaced.
#[derive(Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    /// Nanoseconds since 1970.
    changed: i64,
    file: (u64, u64, u64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        let it = path.metadata().ok()?;
        let changed = it.ctime().saturating_mul(1_000_000_000).saturating_add(it.ctime_nsec());
        Some(Stamp { changed, file: (it.dev(), it.ino(), it.len()) })
    }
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

    /// Where `list` keeps the rows of older recordings, so that it need not open each again.
    pub fn row_cache(&self) -> Option<PathBuf> {
        let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let home = || Some(self.home.clone().or_else(std::env::home_dir)?.join(".cache"));
        let folder = std::path::absolute(&self.folders()[0]).ok()?;
        let name = blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex();
        let caches = named.filter(|path| path.is_absolute()).or_else(home)?;
        Some(caches.join(format!("turntrace/list-{}.json", &name[..16])))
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
            Reverse(entry.header.as_ref().ok().map(|header| header.started_at))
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

    /// The same, from the one that was changed last.
    pub fn stamped(&self) -> Result<Vec<(PathBuf, Stamp)>> {
        let stamped = |path: PathBuf| {
            let stamp = Stamp::of(&path).unwrap_or_default();
            (path, stamp)
        };
        let mut files: Vec<_> = self.files()?.into_iter().map(stamped).collect();
        files.sort_by_key(|(_, stamp)| Reverse(stamp.changed));
        Ok(files)
    }

    /// The newest that `fits`. It opens no file that was last changed before that one began.
    fn newest(&self, fits: impl Fn(&Header) -> bool) -> Result<Option<PathBuf>> {
        let mut newest = None;
        for (path, stamp) in self.stamped()? {
            if newest
                .as_ref()
                .is_some_and(|(start, _)| stamp.changed.saturating_add(SLACK) < *start)
            {
                break;
            }
            let journal = Journal::peek(&path).ok().filter(|it| fits(it.header()));
            newest = newest.max(journal.map(|it| (it.header().started_at, Reverse(path))));
        }
        Ok(newest.map(|(_, Reverse(path))| path))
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
            let named = || self.newest(|it| it.name.as_deref() == Some(wanted)).ok().flatten();
            return Ok((!Path::new(wanted).exists())
                .then(named)
                .flatten()
                .unwrap_or(wanted.into()));
        }
        if let Some(path) =
            self.files()?.into_iter().find(|path| path.file_stem().is_some_and(|id| id == wanted))
        {
            return Ok(path);
        }
        if let Some(path) =
            self.newest(|it| it.id == wanted || it.name.as_deref() == Some(wanted))?
        {
            return Ok(path);
        }
        let recordings = self.readable()?;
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
        let is_undo = |header: &Header| matches!(header.subject, Subject::Undo { .. });
        let here = std::env::current_dir().unwrap_or_default();
        let holds_us = |header: &Header| here.starts_with(header.project.to_path_lossy());
        if let Some(path) = self.newest(|it| !is_undo(it) && holds_us(it))? {
            return Ok(path);
        }
        // To open a damaged one says what is wrong with it.
        let damaged = || self.entries().ok()?.into_iter().find(|it| it.header.is_err());
        self.newest(|it| !is_undo(it))?.or_else(|| Some(damaged()?.path)).ok_or_else(|| {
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
