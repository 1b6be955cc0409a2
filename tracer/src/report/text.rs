//! Words for people: safe, short and counted.

use std::fmt::Write;

use bstr::{BString, ByteSlice};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::facts::command::{basename, script};
use crate::facts::{Header, LossCause, Name, ProcessId, Seq};
use crate::receipt::Recording;
use crate::receipt::names::familiar;

/// Text from the traced side, with all that could move a cursor, reorder a line or hide escaped.
pub fn safe(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            let unseen = matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
                || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}');
            if c.is_control() || unseen { text.extend(c.escape_default()) } else { text.push(c) }
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text
}

/// Cuts safe text to `width` columns.
pub fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// A script or a message on one line.
pub fn one_line(text: &[u8]) -> String {
    let lines = text.lines().map(|line| line.trim()).filter(|line| !line.is_empty());
    lines.map(safe).collect::<Vec<_>>().join(" ⏎ ")
}

/// A command as it might be typed.
pub fn command(argv: &[BString]) -> String {
    let word = |word: &BString| match word.is_empty() || word.find_byteset(b" \t\n").is_some() {
        true => format!("'{}'", one_line(word)),
        false => safe(word),
    };
    argv.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// A command, less the `sh -c` around it.
pub fn shell(argv: &[BString]) -> String {
    script(b"", argv).map_or_else(|| command(argv), one_line)
}

/// Such as `4,812`.
pub fn number(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(|group| group.to_str_lossy());
    groups.collect::<Vec<_>>().join(",")
}

/// Such as `1 call` or `4,812 files`.
pub fn count(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { plural })
}

pub fn path(header: &Header, path: &[u8]) -> String {
    safe(familiar(header, path))
}

pub fn name(recording: &Recording, name: &Name) -> String {
    path(&recording.header, &recording.names.shown(name))
}

/// What a process was running at `seq`, less its program's folder.
pub fn process(recording: &Recording, process: ProcessId, seq: Seq) -> String {
    let Some(found) = recording.timeline.command_at(process, seq) else {
        return "a process".into();
    };
    let mut argv = found.exec.argv.clone();
    if let Some(program) = argv.first_mut() {
        *program = basename(program).into();
    }
    command(&argv)
}

pub fn loss(cause: LossCause) -> &'static str {
    match cause {
        LossCause::RingFull => "the kernel's buffer was full (--buffer makes it larger)",
        LossCause::MapFull => "a table of the probe was full",
        LossCause::ProgramSkipped => "the kernel skipped the probe",
        LossCause::NameTooLong => "a path was too long",
        LossCause::Undecoded => "the file that an operation touched could not be told",
        LossCause::JournalFull => "the recording was full, or could not be written",
        LossCause::Detached => "turntrace was not attached",
        LossCause::NewerRelease => "it takes a newer turntrace to read them",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_can_steer_the_terminal() {
        assert_eq!(safe(b"a\x1b[2J\n\xff\xc2\x9b"), r"a\u{1b}[2J\n\xff\u{9b}");
        assert_eq!(safe("txt.\u{202e}exe é 日本"), r"txt.\u{202e}exe é 日本");
    }

    #[test]
    fn clipping_counts_columns() {
        assert_eq!(clip("日本語です", 7), "日本語…");
        assert_eq!(clip("short", 5), "short");
    }

    #[test]
    fn counts_read_well() {
        let counts = [count(1, "file"), count(4812, "file"), count(1_000_000, "process")];
        assert_eq!(counts, ["1 file", "4,812 files", "1,000,000 processes"]);
    }
}
