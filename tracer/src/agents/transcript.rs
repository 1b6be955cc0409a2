//! The end of the file in which an agent keeps its conversation, one row of JSON on each line.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;
use serde_json::Value;

/// How much of it is read.
const TAIL: u64 = 4 << 20;

pub struct Transcript(Vec<u8>);

impl Transcript {
    /// The one that a hook's payload names.
    pub fn of(payload: &Value) -> Option<Transcript> {
        Transcript::at(Path::new(payload["transcript_path"].as_str()?))
    }

    pub fn at(path: &Path) -> Option<Transcript> {
        let length = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
        let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
        file.take(TAIL).read_to_end(&mut tail).ok()?;
        Some(Transcript(tail))
    }

    pub fn newest_first(&self) -> impl Iterator<Item = Value> {
        self.0.lines().rev().filter_map(|line| serde_json::from_slice(line).ok())
    }

    /// Whether the model has spoken in it. Within a string, these quotes would be escaped.
    pub fn has_an_answer(&self) -> bool {
        [r#""role":"assistant""#, r#""role":"model""#, r#""type":"gemini""#]
            .iter()
            .any(|it| self.0.contains_str(it))
    }
}
