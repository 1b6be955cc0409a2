//! Where the verbs write.

use std::io::{BufWriter, IsTerminal, Write};

use anyhow::Result;

use crate::collector::front::run::Ended;
use crate::console::tell;
use crate::render::terminal::{self, Layout};
use crate::report::Report;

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

/// What `run` and `attach` say when a recording has ended.
pub fn summary(title: &str, (file, digest): &Ended) {
    let summary = Report::open(file).and_then(|report| {
        Ok(terminal::summary(&report.recording, report.quick_receipt()?.as_ref()))
    });
    let summary = summary.unwrap_or_else(|error| format!("warning: {error:#}"));
    for line in summary.lines().chain([&*format!("digest {digest}")]) {
        tell(&format!("{title}{line}"));
    }
}
