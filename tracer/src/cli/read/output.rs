//! Where the readers write.

use std::io::{BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::render::terminal::Layout;

/// Prints one JSON document, indented if a person is reading.
pub fn json(value: &impl serde::Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, std::io::stdout().lock());
    match out.get_ref().is_terminal() {
        true => serde_json::to_writer_pretty(&mut out, value)?,
        false => serde_json::to_writer(&mut out, value)?,
    }
    writeln!(out)?;
    Ok(out.flush()?)
}

/// Prints text, and drops its colours unless they are wanted.
pub fn text(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

pub fn layout() -> Layout {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok();
    let width = size.map(|size| size.ws_col.into()).filter(|&width| width > 0);
    Layout { width, zone: jiff::tz::TimeZone::system() }
}

/// Runs `write` on standard output, or on a file. With `atomic`, the file changes only once all is
/// written.
pub fn to(
    file: Option<&Path>,
    atomic: bool,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let Some(path) = file.filter(|path| *path != Path::new("-")) else {
        return buffered(&mut std::io::stdout().lock());
    };
    let unwritable = || format!("cannot write {}", path.display());
    let existing = std::fs::metadata(path).ok();
    // A pipe or a device such as /dev/null is to be written to, not replaced.
    if !atomic || existing.as_ref().is_some_and(|it| !it.is_file()) {
        return buffered(&mut std::fs::File::create(path).with_context(unwritable)?);
    }
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mode = existing.map_or(std::fs::Permissions::from_mode(0o666), |it| it.permissions());
    let mut draft = tempfile::Builder::new()
        .prefix(".turntrace-")
        .permissions(mode)
        .tempfile_in(folder)
        .with_context(unwritable)?;
    buffered(draft.as_file_mut())?;
    draft.as_file().sync_all().with_context(unwritable)?;
    draft.persist(path).map_err(|it| it.error).with_context(unwritable)?;
    Ok(())
}
