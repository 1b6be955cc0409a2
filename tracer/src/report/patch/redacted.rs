//! A scope's patch as it is exported: for people to read, without secrets, and not for `git apply`.

use anyhow::Result;
use bstr::ByteSlice;
use foldhash::HashMap;
use serde::Serialize;

use crate::contents::patch::{Audience, Entry, FilePatch, Stat};
use crate::error::hinted;
use crate::receipt::names::familiar;
use crate::receipt::{Part, Scope};
use crate::redact;
use crate::report::open::Report;
use crate::report::text::{self, safe};

/// All text here is [`safe`], but for tabs.
#[derive(Serialize)]
pub struct Diffs {
    pub files: Vec<FileDiff>,
    /// The files that changed, and of which there is no patch.
    pub missing: Vec<String>,
}

#[derive(Serialize)]
pub struct FileDiff {
    pub path: String,
    /// Such as `+3 -1`.
    pub amount: String,
    pub lines: Vec<String>,
}

impl Report {
    pub fn diffs(&self, scope: Scope) -> Result<Diffs> {
        let header = &self.recording.header;
        if !header.contents {
            let hint = "Record with `run --contents` or `attach --contents`.";
            return Err(hinted(
                "--diffs needs copies of the files, and this recording has none",
                hint,
            ));
        }
        let patch = self.patch(scope, &[])?;
        Ok(Diffs {
            files: patch.files.into_iter().map(FileDiff::new).collect::<Result<_>>()?,
            missing: patch.gaps.keys().map(|path| text::path(header, path)).collect(),
        })
    }

    /// Those of each call, and of what no call did. Large files are left out.
    pub fn diffs_by_part(&self, scope: Scope) -> Result<HashMap<Part, Vec<FileDiff>>> {
        let (header, mut all) = (&self.recording.header, HashMap::<_, Vec<_>>::default());
        self.small_patches(
            scope,
            scope.span(&self.recording.timeline),
            &Part::disjoint(&self.recording, scope),
            &Default::default(),
            &mut |part, mut patch| {
                for path in [&mut patch.from, &mut patch.path] {
                    *path = familiar(header, path);
                }
                all.entry(part).or_default().push(FileDiff::new(patch));
            },
        )?;
        all.into_iter()
            .map(|(part, all)| Ok((part, all.into_iter().collect::<Result<_>>()?)))
            .collect()
    }
}

impl FileDiff {
    fn new(mut file: FilePatch) -> Result<FileDiff> {
        let amount = match file.stat() {
            Stat::Binary { .. } => "binary".into(),
            Stat::Lines { added, removed } => {
                // As a whole, since a hunk may hold a key without the line that says what it is.
                for side in [&mut file.before, &mut file.after] {
                    if let Entry::File { bytes, .. } | Entry::Link { target: bytes } = side {
                        *bytes = redact::bytes(bytes).into_owned().into();
                    }
                }
                format!("+{added} -{removed}")
            }
        };
        let mut lines = Vec::new();
        lines.extend(file.is_empty().then(|| "Only redacted text differs.".into()));
        file.write(Audience::Person, &mut |_, line| {
            let cells = line.strip_suffix(b"\r").unwrap_or(line).split_str("\t").map(safe);
            lines.push(cells.collect::<Vec<_>>().join("\t"));
            Ok(())
        })?;
        Ok(FileDiff { path: safe(&file.path), amount, lines })
    }
}
