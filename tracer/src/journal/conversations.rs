//! For each conversation, a file in the store that lists its recordings. Only collectors read it: a
//! recording names those before it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::EXTENSION;

const FOLDER: &str = "conversations";
/// Some tens of thousands of IDs.
const LONGEST: u64 = 1 << 20;

/// Adds the recording in `file`, and gives the IDs of those that were there, oldest first.
pub fn join(file: &Path, conversation: &str) -> io::Result<Vec<String>> {
    let folder = file.with_file_name(FOLDER);
    DirBuilder::new().recursive(true).mode(0o755).create(&folder)?;
    let path = folder.join(&blake3::hash(conversation.as_bytes()).to_hex()[..32]);
    let mut options = File::options();
    // The user's own store is within the agent's reach.
    options.read(true).append(true).create(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let mut list = options.open(path)?;
    let earlier = io::read_to_string((&list).take(LONGEST))?;
    list.write_all(format!("{}\n", file.file_stem().unwrap_or_default().display()).as_bytes())?;
    Ok(earlier.lines().map(String::from).collect())
}

/// The file of the recording `id` beside `file`. A recording may come from anyone, so an ID is no path.
pub fn beside(file: &Path, id: &str) -> Option<PathBuf> {
    let is_id = id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| file.with_file_name(format!("{id}.{EXTENSION}")))
}

/// Removes the lists of a store's folder whose recordings have all gone.
pub fn tidy(folder: &Path) {
    for list in fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten() {
        let is_there = |id: &str| beside(&folder.join(FOLDER), id).is_some_and(|it| it.exists());
        let ids =
            list.file_type().is_ok_and(|it| it.is_file()).then(|| fs::read_to_string(list.path()));
        if ids.is_some_and(|ids| ids.is_ok_and(|ids| !ids.lines().any(is_there))) {
            let _ = fs::remove_file(list.path());
        }
    }
}
