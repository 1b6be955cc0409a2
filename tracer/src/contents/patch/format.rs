//! One file's part of a patch, as `git apply` reads it.

use std::fmt::Write;
use std::io;
use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::binary;
use super::entry::Entry;
use super::lines::{self, is_binary};

/// Lines of context on each side of an edit.
const CONTEXT: usize = 3;

/// The paths are from the project's root, and differ for a rename.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePatch {
    pub from: BString,
    pub path: BString,
    pub before: Entry,
    pub after: Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Git,
    /// Gets no binary data, and no digests: that of a short secret gives it away.
    Person,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Header,
    Range,
    Context,
    Removed,
    Added,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stat {
    Lines { added: usize, removed: usize },
    Binary { size_before: usize, size: usize },
}

/// Takes each line, without its line feed.
type Sink<'a> = &'a mut dyn FnMut(LineKind, &[u8]) -> io::Result<()>;

impl FilePatch {
    /// Whether git's format has nothing to say of it.
    pub fn is_empty(&self) -> bool {
        self.from == self.path
            && self.before.git_mode() == self.after.git_mode()
            && self.before.bytes() == self.after.bytes()
    }

    fn sides(&self) -> [&[u8]; 2] {
        [&self.before, &self.after].map(|it| it.bytes().map_or(&[][..], |bytes| bytes))
    }

    pub fn stat(&self) -> Stat {
        let [old, new] = self.sides();
        if old != new && (is_binary(old) || is_binary(new)) {
            return Stat::Binary { size_before: old.len(), size: new.len() };
        }
        let edits = lines::edits(&lines::split(old), &lines::split(new));
        Stat::Lines {
            added: edits.iter().map(|edit| edit.after.len()).sum(),
            removed: edits.iter().map(|edit| edit.before.len()).sum(),
        }
    }

    pub fn write(&self, audience: Audience, line: Sink) -> io::Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let modes = (self.before.git_mode(), self.after.git_mode());
        if modes.0.is_some() && modes.1.is_some() && !self.before.is_same_type(&self.after) {
            // The format has no change of type.
            let (path, from) = (self.from.clone(), self.path.clone());
            FilePatch { path, after: Entry::Absent, ..self.clone() }.write(audience, line)?;
            return FilePatch { from, before: Entry::Absent, ..self.clone() }.write(audience, line);
        }
        let mut header = |text: String| line(LineKind::Header, text.as_bytes());
        header(format!("diff --git {} {}", quote("a/", &self.from), quote("b/", &self.path)))?;
        match modes {
            (None, Some(mode)) => header(format!("new file mode {mode}"))?,
            (Some(mode), None) => {
                header(format!("deleted file mode {mode}"))?;
                // Without this, `git apply -R` of git 2.47 makes a plain file of a link or a program.
                if audience == Audience::Git && mode != "100644" {
                    header(format!("new mode {mode}"))?;
                }
            }
            (Some(old), Some(new)) if old != new => {
                header(format!("old mode {old}"))?;
                header(format!("new mode {new}"))?;
            }
            _ => {}
        }
        let [old, new] = self.sides();
        if self.from != self.path {
            if old == new {
                header("similarity index 100%".into())?;
            }
            header(format!("rename from {}", quote("", &self.from)))?;
            header(format!("rename to {}", quote("", &self.path)))?;
        }
        if audience == Audience::Git && self.before.bytes() != self.after.bytes() {
            let mode = modes.0.filter(|_| modes.0 == modes.1).map(|mode| format!(" {mode}"));
            let ids = (object_id(&self.before)?, object_id(&self.after)?);
            header(format!("index {}..{}{}", ids.0, ids.1, mode.unwrap_or_default()))?;
        }
        if old == new {
            return Ok(());
        }
        let [a, b] = [(modes.0, "a/", &self.from), (modes.1, "b/", &self.path)]
            .map(|(mode, side, path)| mode.map_or("/dev/null".into(), |_| quote(side, path)));
        if !is_binary(old) && !is_binary(new) {
            // `patch` takes a name to end at its first space, unless a tab follows it.
            let end = |name: &str| if name.contains(' ') { "\t" } else { "" };
            header(format!("--- {a}{}", end(&a)))?;
            header(format!("+++ {b}{}", end(&b)))?;
            return hunks(&lines::split(old), &lines::split(new), line);
        }
        if audience == Audience::Person {
            return header(format!("Binary files {a} and {b} differ"));
        }
        header("GIT binary patch".into())?;
        binary::literal(new, &mut |text| line(LineKind::Context, text))?;
        binary::literal(old, &mut |text| line(LineKind::Context, text))
    }
}

fn hunks(old: &[&[u8]], new: &[&[u8]], line: Sink) -> io::Result<()> {
    let edits = lines::edits(old, new);
    for hunk in edits.chunk_by(|a, b| b.before.start - a.before.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, trail) =
            (CONTEXT.min(first.before.start), CONTEXT.min(old.len() - last.before.end));
        let before = first.before.start - lead..last.before.end + trail;
        let after = first.after.start - lead..last.after.end + trail;
        line(LineKind::Range, format!("@@ -{} +{} @@", range(&before), range(&after)).as_bytes())?;
        let mut done = before.start;
        for edit in hunk {
            body(LineKind::Context, b" ", &old[done..edit.before.start], line)?;
            body(LineKind::Removed, b"-", &old[edit.before.clone()], line)?;
            body(LineKind::Added, b"+", &new[edit.after.clone()], line)?;
            done = edit.before.end;
        }
        body(LineKind::Context, b" ", &old[done..before.end], line)?;
    }
    Ok(())
}

fn range(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn body(kind: LineKind, sign: &[u8], lines: &[&[u8]], line: Sink) -> io::Result<()> {
    for text in lines {
        let ended = text.strip_suffix(b"\n");
        line(kind, &[sign, ended.unwrap_or(text)].concat())?;
        if ended.is_none() {
            line(LineKind::Context, br"\ No newline at end of file")?;
        }
    }
    Ok(())
}

/// Git applies a binary patch only between the versions that these name in full.
fn object_id(entry: &Entry) -> io::Result<gix::ObjectId> {
    let hash = gix::hash::Kind::Sha1;
    let id = |bytes| gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes);
    entry.bytes().map_or(Ok(hash.null()), |bytes| id(bytes).map_err(io::Error::other))
}

/// A name as it is, or as a string of C where it could be misread.
fn quote(side: &str, path: &[u8]) -> String {
    let mut text = String::from(side);
    let octal = |text: &mut String, bytes: &[u8]| {
        bytes.iter().for_each(|byte| _ = write!(text, "\\{byte:03o}"));
    };
    for chunk in path.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' | '\t' | '\n' | '\r' => text.extend(c.escape_default()),
                _ if c.is_control() => octal(&mut text, c.encode_utf8(&mut [0; 4]).as_bytes()),
                _ => text.push(c),
            }
        }
        octal(&mut text, chunk.invalid());
    }
    let is_plain = text.len() == side.len() + path.len() && path.trim() == path;
    if is_plain { text } else { format!("\"{text}\"") }
}
