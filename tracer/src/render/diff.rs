//! A patch: exact for a pipe, harmless and coloured for a terminal, or as counts.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use bstr::ByteSlice;
use unicode_width::UnicodeWidthStr;

use crate::contents::patch::{Audience, FilePatch, LineKind, Stat};
use crate::contents::restore::Reason;
use crate::facts::Header;
use crate::facts::version::LARGEST_VERSION;
use crate::paths::split;
use crate::report::patch::{Gap, PassedOver, Patch};
use crate::report::text::{self, count, number, safe};

const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();

/// The most signs in a line of `--stat`.
const BAR: usize = 40;

pub const PARTIAL: &str = "events were lost, so the scope may have changed more than this";
pub const RECORD_CONTENTS: &str =
    "copies are kept only with `run --contents` or `attach --contents`";

pub fn exact(files: &[FilePatch], out: &mut dyn Write) -> io::Result<()> {
    let mut line = |_, text: &[u8]| out.write_all(text).and_then(|()| out.write_all(b"\n"));
    files.iter().try_for_each(|file| file.write(Audience::Git, &mut line))
}

pub fn coloured(files: &[FilePatch], out: &mut dyn Write) -> io::Result<()> {
    let mut line = |kind, text: &[u8]| {
        let style = match kind {
            LineKind::Header => Style::new().bold(),
            LineKind::Range => AnsiColor::Cyan.on_default(),
            LineKind::Context => Style::new(),
            LineKind::Removed => RED,
            LineKind::Added => GREEN,
        };
        // The end of a line from Windows is news only where the line changed.
        let text = text.strip_suffix(b"\r").filter(|_| kind == LineKind::Context).unwrap_or(text);
        let cells: Vec<_> = text.split_str("\t").map(safe).collect();
        writeln!(out, "{style}{}{style:#}", cells.join("\t"))
    };
    files.iter().try_for_each(|file| file.write(Audience::Person, &mut line))
}

/// What is left of each path without the last components that they share, and then those.
pub fn common_end<'a>(mut from: &'a [u8], path: &'a [u8]) -> [&'a [u8]; 3] {
    let mut to = path;
    while let Some((old, new)) = split(from).zip(split(to)).filter(|(old, new)| old.1 == new.1) {
        (from, to) = (old.0, new.0);
    }
    [from, to, &path[to.len()..]]
}

pub fn stat(files: &[FilePatch], out: &mut dyn Write) -> io::Result<()> {
    let name = |it: &FilePatch| match it.from == it.path {
        true => safe(&it.path),
        false => match common_end(&it.from, &it.path) {
            [from, to, []] => format!("{} => {}", safe(from), safe(to)),
            [from, to, rest] => format!("{{{} => {}}}{}", safe(from), safe(to), safe(rest)),
        },
    };
    let rows: Vec<_> = files.iter().map(|it| (name(it), it.stat())).collect();
    let lines = rows.iter().map(|(_, stat)| match *stat {
        Stat::Lines { added, removed } => (added, removed),
        Stat::Binary { .. } => (0, 0),
    });
    let most = lines.clone().map(|it| it.0 + it.1).max().unwrap_or(0);
    let (added, removed) = lines.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let width = rows.iter().map(|it| it.0.width()).max().unwrap_or(0).min(60);
    let digits = most.to_string().len();
    for (name, stat) in &rows {
        write!(out, " {name}{} | ", " ".repeat(width.saturating_sub(name.width())))?;
        match *stat {
            Stat::Binary { size_before, size } => {
                writeln!(out, "Bin {size_before} -> {size} bytes")?
            }
            Stat::Lines { added: 0, removed: 0 } => writeln!(out, "{:digits$}", 0)?,
            Stat::Lines { added, removed } => {
                let bar =
                    |sign: &str, lines: usize| sign.repeat((lines * BAR).div_ceil(most.max(BAR)));
                let (all, plus, minus) = (added + removed, bar("+", added), bar("-", removed));
                writeln!(out, "{all:digits$} {GREEN}{plus}{GREEN:#}{RED}{minus}{RED:#}")?;
            }
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    let (added, removed) = (count(added, "insertion"), count(removed, "deletion"));
    writeln!(out, " {} changed, {added}(+), {removed}(-)", count(rows.len(), "file"))
}

/// What the patch does not say, for standard error.
pub fn notes(header: &Header, patch: &Patch) -> Vec<String> {
    let gap = |(path, gap): (&bstr::BString, &Gap)| {
        let why = match gap {
            Gap::Lacks(reason) => lack(reason),
            Gap::Tangled => {
                "its edits cannot be parted from those that someone else made in between".into()
            }
        };
        format!("left out {}: {why}", text::path(header, path))
    };
    let mut notes: Vec<_> = patch.gaps.iter().map(gap).collect();
    notes.extend((!header.contents && !patch.gaps.is_empty()).then(|| RECORD_CONTENTS.into()));
    notes.extend(patch.is_partial.then(|| PARTIAL.into()));
    notes
        .extend(patch.unused.iter().map(|it| format!("the scope changed nothing at {}", safe(it))));
    let tree = |root| format!("paths in the work tree {} are from its own root", safe(root));
    notes.extend(patch.work_trees.iter().map(tree));
    notes.extend(passed_over(&patch.passed_over, patch.passed_over.outside.len()));
    notes
}

/// Why the recording cannot give a file's versions.
pub fn lack(reason: &Reason) -> String {
    match reason {
        Reason::TooLarge => format!("no copy is kept of a file over {} MiB", LARGEST_VERSION >> 20),
        Reason::NotKnown => {
            "what it held is not certain; someone else may have written it at the same time".into()
        }
        _ => "the recording has no copy of it".into(),
    }
}

pub fn passed_over(it: &PassedOver, outside: usize) -> Option<String> {
    let places = [
        (it.in_git, "in .git"),
        (it.generated, "in caches and build output"),
        (it.special, "to sockets, FIFOs and devices"),
        (outside, "outside the project"),
    ];
    let places =
        places.into_iter().filter(|it| it.0 > 0).enumerate().map(|(at, (changes, place))| {
            format!(
                "{} {place}",
                if at == 0 { count(changes, "change") } else { number(changes as u64) }
            )
        });
    let places: Vec<_> = places.collect();
    (!places.is_empty()).then(|| format!("passed over {}", places.join(", ")))
}
