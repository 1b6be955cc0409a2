//! The search for the files that changed last.

use std::cmp::Reverse;

use bstr::BString;

use super::command::is_among;
use super::disk::Disk;
use super::generated::generated;
use super::sources::{Newest, Recent};
use crate::paths::join;

/// A hook waits for the search, so it stops after this many names.
const MOST_NAMES: usize = 30_000;

/// At most `most` of those that changed after `since`, less what is named as generated files are.
pub fn newest(disk: &dyn Disk, roots: &[BString], mut since: i128, most: usize) -> Newest {
    let (mut files, mut names) = (Vec::new(), 0);
    for root in roots.iter().filter(|root| *root != "/") {
        let mut note = |path: &dyn Fn() -> BString, is_folder, changed: Option<i128>| {
            let changed = changed.filter(|it| *it > since);
            let recent = |changed| Recent { path: path(), changed, is_folder, is_ignored: false };
            files.extend(changed.map(recent));
        };
        note(&|| root.clone(), true, disk.look(root).stat().map(|it| it.changed));
        let mut level = vec![root.clone()];
        while !level.is_empty() && names < MOST_NAMES {
            let lists = disk.list_dated(&level, is_source, MOST_NAMES - names);
            for (folder, list) in std::mem::take(&mut level).iter().zip(lists) {
                names += list.len();
                for (name, is_folder, changed) in list {
                    let path = || join(folder, &name);
                    if !is_folder || is_source(&name) && !roots.contains(&path()) {
                        note(&path, is_folder, changed);
                        level.extend(is_folder.then(path));
                    }
                }
            }
        }
    }
    files.sort_by_key(|it| Reverse(it.changed));
    since = files.get(most).map_or(since, |it| it.changed);
    files.truncate(most);
    Newest {
        files,
        since: if names < MOST_NAMES && !roots.iter().any(|it| it == "/") {
            since
        } else {
            i128::MAX
        },
    }
}

fn is_source(name: &[u8]) -> bool {
    // An agent keeps its notes and its other work trees in its own folder.
    let is_a_tools = name.starts_with(b".")
        && is_among(name, ".git .claude .codex .gemini .opencode .pi .qwen .idea .vscode");
    !is_a_tools && (name == b"bin" || generated(name).is_none())
}
