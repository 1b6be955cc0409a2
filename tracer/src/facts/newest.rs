//! The search for the files that changed last.

use std::cmp::Reverse;
use std::collections::VecDeque;

use bstr::BString;

use super::command::{basename, is_among};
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
        let mut open = VecDeque::from([(root.clone(), true)]);
        while let Some((path, is_folder)) = open.pop_front() {
            let changed = disk.look(&path).stat().map(|it| it.changed).filter(|it| *it > since);
            files.extend(changed.map(|changed| Recent {
                path: path.clone(),
                changed,
                is_folder,
                is_ignored: false,
            }));
            let inside =
                if is_folder && names < MOST_NAMES { disk.list(&path) } else { Vec::new() };
            names += inside.len();
            let is_source = |path: &BString| {
                let name = basename(path);
                // An agent keeps its notes and its other work trees in its own folder.
                !is_among(name, ".git .claude .codex .gemini .opencode .pi .qwen .idea .vscode")
                    && !roots.contains(path)
                    && (name == b"bin" || generated(name).is_none())
            };
            open.extend(
                inside
                    .into_iter()
                    .map(|(name, it)| (join(&path, &name), it))
                    .filter(|it| is_source(&it.0)),
            );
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
