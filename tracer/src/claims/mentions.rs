//! Whether words name a file at all, with or without a claim about it.

use bstr::ByteSlice;

use crate::paths::{normalize, split};
use crate::receipt::Recording;

/// `path` is absolute, as the recorded command sees it.
pub fn names_path(recording: &Recording, words: &str, path: &[u8]) -> bool {
    let header = &recording.header;
    let Some(last) = split(path).and_then(|(_, last)| last.to_str().ok()) else { return false };
    let in_name = |c: char| c.is_alphanumeric() || "_-.~@+".contains(c);
    words.match_indices(last).any(|(at, _)| {
        let (before, after) = (&words[..at], &words[at + last.len()..]);
        // No path is longer, and this keeps the search linear.
        let lead = before.chars().rev().take(4096).take_while(|&c| in_name(c) || c == '/');
        let start = at - lead.map(char::len_utf8).sum::<usize>();
        let name = &words[start..at + last.len()];
        let runs_on = after.trim_start_matches(['.', '/']).starts_with(in_name);
        // `build` and `test` are also words.
        let is_marked = name.contains(['.', '/']) || after.starts_with(['`', '/']);
        let meant = match (name.strip_prefix("~/"), &header.home) {
            (Some(rest), Some(home)) => normalize(home, rest.as_bytes()),
            _ => normalize(&header.cwd, name.as_bytes()),
        };
        let is_it = meant == path
            || in_project(recording, path)
                && ends_in(path, name.trim_start_matches("./").as_bytes());
        is_it && is_marked && !runs_on
    })
}

/// Whether `path` ends in the relative path `name`, in whole components.
pub fn ends_in(path: &[u8], name: &[u8]) -> bool {
    path.strip_suffix(name).is_some_and(|folder| folder.ends_with(b"/"))
}

pub fn in_project(recording: &Recording, path: &[u8]) -> bool {
    recording.timeline.project.holds(path)
}
