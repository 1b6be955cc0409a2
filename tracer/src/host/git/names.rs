//! Git's names for files, and the disk's.

use bstr::ByteSlice;

/// The folders above the relative path `name`, outermost first.
pub fn folders_above(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.find_iter("/").map(|slash| &name[..slash])
}

pub fn on_disk(path: &[u8]) -> std::path::PathBuf {
    path.to_path_lossy().into_owned()
}

/// Whether `path` is a pipe or a device, which a reader may wait on for ever.
pub fn is_special(path: &std::path::Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}
