//! Where an export's bytes go.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{BufWriter, ErrorKind, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::error::hinted;
use crate::host::invoker::Invoker;
use crate::journal::EXTENSION;

pub struct Destination<'a> {
    /// Without one, standard output.
    pub file: Option<&'a Path>,
    /// The file changes only once all is written.
    pub atomic: bool,
    /// The recordings that are being read.
    pub recordings: &'a [PathBuf],
}

impl Destination<'_> {
    pub fn write(&self, body: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let buffered = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(64 << 10, out);
            body(&mut out)?;
            Ok(out.flush()?)
        };
        let stdout = File::from(std::io::stdout().as_fd().try_clone_to_owned()?).metadata()?;
        // `/dev/stdout` is a link, which must not be replaced.
        let is_stdout = |path: &Path| path.is_symlink() && leads_to(path, &stdout);
        self.spare_recordings(&stdout)?;
        let Some(path) = self.file.filter(|path| !is_stdout(path)) else {
            return buffered(&mut std::io::stdout().lock());
        };
        let written = match Invoker::find()? {
            // Root's rights serve for reading alone: the user names the file, or an agent does.
            Some(Invoker { user, .. }) => {
                user.lend_rights()?;
                self.to_file(path, |out| user.as_root(|| buffered(out)))
            }
            None => self.to_file(path, buffered),
        };
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    fn to_file(&self, path: &Path, body: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        match fs::metadata(path) {
            // A pipe or a device such as /dev/null is to be written to, not replaced.
            Ok(it) if !it.is_file() => return body(&mut File::options().write(true).open(path)?),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
        // It has no name, so nothing is left behind if we are killed.
        let mut spool = tempfile::tempfile_in(folder)?;
        if !self.atomic {
            return body(&mut draft(folder, path)?.persist(path).map_err(|it| it.error)?);
        }
        body(&mut spool)?;
        spool.rewind()?;
        let mut draft = draft(folder, path)?;
        std::io::copy(&mut spool, draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(|it| it.error)?;
        Ok(())
    }

    fn spare_recordings(&self, stdout: &Metadata) -> Result<()> {
        let is_recording = |file: &Path| {
            ["", "-wal", "-shm"].iter().any(|suffix| {
                let own = |it: &PathBuf| {
                    fs::metadata([it.as_os_str(), suffix.as_ref()].join(OsStr::new("")))
                };
                self.recordings.iter().filter_map(|it| own(it).ok()).any(|own| leads_to(file, &own))
                    || file.extension().is_some_and(|it| *it == *format!("{EXTENSION}{suffix}"))
            })
        };
        let is_stdout = || self.recordings.iter().any(|it| leads_to(it, stdout));
        match self.file.map_or_else(is_stdout, is_recording) {
            true => Err(hinted("an export cannot take a recording's place", "Name another file.")),
            false => Ok(()),
        }
    }
}

fn leads_to(path: &Path, file: &Metadata) -> bool {
    fs::metadata(path).is_ok_and(|it| (it.dev(), it.ino()) == (file.dev(), file.ino()))
}

/// A new file to take the place of `path`, with the mode of the file that is there.
fn draft(folder: &Path, path: &Path) -> Result<NamedTempFile> {
    let old = fs::symlink_metadata(path).ok().filter(Metadata::is_file);
    let mode = Permissions::from_mode(old.as_ref().map_or(0o666, |old| old.mode() & 0o777));
    let draft = tempfile::Builder::new()
        .prefix(".turntrace-")
        .permissions(mode.clone())
        .tempfile_in(folder)?;
    if old.is_some() {
        // The umask is only for new files.
        draft.as_file().set_permissions(mode)?;
    }
    Ok(draft)
}
