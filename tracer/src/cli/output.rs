//! Where the verbs write.

use std::io::{BufWriter, IsTerminal, Write};
use std::path::Path;

use anyhow::Result;

use crate::collector::front::run::Ended;
use crate::console::tell;
use crate::host::git::quote;
use crate::host::invoker::invoking_user;
use crate::journal::store::Store;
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
    let lines = Report::open(file).and_then(|report| {
        let mut lines = terminal::ending(&report.quick_summary()?, &layout());
        let recording = quote(name(file, &report.recording.header.id));
        lines.push(format!("next: turntrace show --recording {recording}"));
        Ok(lines)
    });
    let lines = lines.unwrap_or_else(|error| vec![format!("warning: {error:#}")]);
    for line in lines.iter().chain([&format!("digest {digest}")]) {
        tell(&format!("{title}{line}"));
    }
}

/// What finds a recording without `--store`: its ID, or else its file.
fn name<'a>(file: &'a Path, id: &'a str) -> &'a [u8] {
    let named = std::env::var_os("TURNTRACE_STORE").filter(|folder| !folder.is_empty());
    let folders = Store::new(named.map(Into::into), invoking_user()).folders();
    let is_found =
        folders.iter().any(|it| file.file_name().is_some_and(|name| it.join(name).exists()));
    if is_found { id.as_bytes() } else { file.as_os_str().as_encoded_bytes() }
}
