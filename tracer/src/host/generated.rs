//! Whether a file is a cache, build output or git's own, by its name and by what git says of it.

use bstr::ByteSlice;

use super::git::Git;
use crate::facts::generated::{Generated, generated};
use crate::paths::{upwards, within};

/// `root` is that of the project's work tree, and `path` may be outside it. A file that git tracks
/// is never generated.
pub fn is_generated(git: &mut Git, root: &[u8], path: &[u8], is_folder: bool) -> bool {
    let name = within(path, root).filter(|_| root != b"/").unwrap_or(path);
    // The Cache Directory Tagging Specification, which cargo and others follow.
    let is_tagged = || {
        let mut folders = upwards(path).take_while(|it| it.len() > root.len());
        folders.any(|it| it.to_path_lossy().join("CACHEDIR.TAG").exists())
    };
    match generated(name) {
        None => false,
        Some(Generated::Git) => true,
        Some(Generated::Cache) => git.tracks(path) != Some(true),
        Some(Generated::Output) => match git.tracks(path) {
            Some(true) => false,
            Some(false) => git.is_ignored(path, is_folder) || is_tagged(),
            // Without git, scripts in `bin` are likelier than programs.
            None => !name.starts_with(b"bin") && !name.contains_str("/bin/"),
        },
    }
}
