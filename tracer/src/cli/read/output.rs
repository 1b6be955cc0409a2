//! Where the readers write.

use std::io::{BufWriter, IsTerminal, Write};

use anyhow::Result;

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
