//! The rows of sealed recordings, from one `list` to the next. Whatever goes wrong with the cache,
//! the recordings are read instead.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::journal::store::Stamp;
use crate::render::terminal::Row;

/// When a recording began, and its row.
type Known = (i64, Row);

pub struct Cache {
    file: Option<PathBuf>,
    rows: HashMap<PathBuf, (Stamp, Known)>,
}

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    /// Another release may read the same recording better.
    binary: Option<Stamp>,
    rows: Vec<T>,
}

fn binary() -> Option<Stamp> {
    Stamp::of(Path::new("/proc/self/exe"))
}

impl Cache {
    pub fn open(file: Option<PathBuf>) -> Cache {
        let load = |file: &PathBuf| -> Option<Saved<_>> {
            let bytes = file.is_file().then(|| std::fs::read(file).ok())??;
            serde_json::from_slice(&bytes).ok()
        };
        let saved = file.as_ref().and_then(load).filter(|it| it.binary == binary());
        Cache { file, rows: saved.into_iter().flat_map(|it| it.rows).collect() }
    }

    pub fn get(&self, path: &Path, stamp: Stamp) -> Option<Known> {
        self.rows.get(path).filter(|it| it.0 == stamp).map(|it| it.1.clone())
    }

    pub fn save<'a>(&self, rows: impl Iterator<Item = (&'a (PathBuf, Stamp), &'a Known)>) {
        let Some(file) = &self.file else { return };
        let rows: Vec<_> = rows.map(|((path, stamp), known)| (path, (*stamp, known))).collect();
        let is_known = |(path, (stamp, _)): &(&PathBuf, (Stamp, _))| {
            self.rows.get(*path).is_some_and(|it| it.0 == *stamp)
        };
        if rows.len() == self.rows.len() && rows.iter().all(is_known) {
            return;
        }
        let write = || -> Result<()> {
            let folder = file.parent().context("it has no folder")?;
            std::fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(&serde_json::to_vec(&Saved { binary: binary(), rows })?)?;
            Ok(draft.persist(file).map(drop)?)
        };
        if let Err(error) = write() {
            tracing::debug!("cannot write {file:?}: {error:#}");
        }
    }
}
