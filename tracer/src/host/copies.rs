//! Where a file lives on besides under its own name.

use std::os::unix::ffi::OsStringExt;

use bstr::{BString, ByteSlice};

use crate::facts::disk::{Disk, Stat};
use crate::paths::{join, within};

/// How many entries are looked at in a search for hard links.
const MOST_ENTRIES: usize = 200_000;

/// A deleted file that a process has open.
pub struct Held {
    pub path: BString,
    pub pid: u32,
    pub program: BString,
    /// The file can be copied from here.
    pub descriptor: String,
}

/// The deleted files at or below any of `paths` that the processes which the caller may inspect
/// still have open.
pub fn held(paths: &[&[u8]]) -> Vec<Held> {
    let numbered = |folder: &str| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok())
            .collect::<Vec<_>>()
    };
    let mut found = Vec::new();
    for pid in numbered("/proc") {
        for number in numbered(&format!("/proc/{pid}/fd")) {
            let descriptor = format!("/proc/{pid}/fd/{number}");
            let Ok(target) = std::fs::read_link(&descriptor) else { continue };
            let target = target.into_os_string().into_vec();
            let Some(path) = target.strip_suffix(b" (deleted)") else { continue };
            if paths.iter().any(|wanted| within(path, wanted).is_some()) {
                let program = std::fs::read(format!("/proc/{pid}/comm")).unwrap_or_default();
                let program = program.trim_end().into();
                found.push(Held { path: path.into(), pid, program, descriptor });
            }
        }
    }
    found
}

/// The files below `folder`, nearest first, that `is_it` picks.
pub fn names_of(disk: &dyn Disk, folder: &[u8], is_it: impl Fn(&Stat) -> bool) -> Vec<BString> {
    let (mut found, mut left) = (Vec::new(), MOST_ENTRIES);
    let mut folders = std::collections::VecDeque::from([BString::from(folder)]);
    while let Some(folder) = folders.pop_front() {
        for (name, is_folder) in disk.list(&folder).into_iter().take(left) {
            left -= 1;
            let path = join(&folder, &name);
            if is_folder {
                folders.extend((left > 0).then_some(path));
            } else if disk.look(&path).stat().is_some_and(&is_it) {
                found.push(path);
            }
        }
    }
    found
}

pub fn has_other_names(path: &[u8]) -> bool {
    let metadata = std::fs::symlink_metadata(path.to_path_lossy());
    metadata.is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 1)
}
