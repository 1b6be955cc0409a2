//! Which of the project's files can bear on a check, and which of them changed last.

use bstr::{BString, ByteSlice};

use super::command::{basename, is_among};
use crate::paths::components;

const PROSE: &str = "adoc asciidoc bak diff log markdown md orig out patch rej rst swp tmp txt";
const PROSE_NAMES: &str = "AUTHORS CHANGELOG CHANGES CONTRIBUTORS COPYING LICENCE LICENSE NEWS NOTICE README TODO .gitignore";
/// A text file with one of these in its path is read by a program.
const DATA: &str = "CMakeLists constraints fixtures requirements snapshots __snapshots__ testdata";
const REPORTS: &str = "db html info json lcov map prof sqlite sqlite3 xml";
const LOCK_FILES: &str = "Cargo.lock Gemfile.lock Pipfile.lock bun.lock bun.lockb composer.lock deno.lock go.sum \
    go.work.sum package-lock.json packages.lock.json pdm.lock pnpm-lock.yaml poetry.lock uv.lock yarn.lock";

/// The project's files and folders that had changed last when the agent had its say, whoever
/// changed them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Newest {
    /// The newest comes first.
    pub files: Vec<Recent>,
    /// All that had changed after this are here, in nanoseconds since 1970.
    pub since: i128,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recent {
    pub path: BString,
    pub changed: i128,
    pub is_folder: bool,
    /// Git is known to ignore it.
    pub is_ignored: bool,
}

fn extension(path: &[u8]) -> &[u8] {
    basename(path).rsplit_once_str(".").map_or(b"", |it| it.1)
}

/// Whether it is written for people, or is a log or a leftover.
pub fn is_prose(path: &[u8]) -> bool {
    let is_data = |part: &[u8]| DATA.split(' ').any(|it| part.starts_with(it.as_bytes()));
    let is_prose = is_among(&extension(path).to_ascii_lowercase(), PROSE)
        || is_among(basename(path), PROSE_NAMES)
        || path.ends_with(b"~");
    is_prose && !components(path).any(is_data)
}

/// Whether a check's results would be written to such a file.
pub fn is_report(path: &[u8]) -> bool {
    is_among(extension(path), REPORTS) || is_lock_file(path)
}

pub fn is_lock_file(path: &[u8]) -> bool {
    is_among(basename(path), LOCK_FILES)
}
